"""npm's version ranges, as the versions of Vally that they allow."""

import re

from evalgate.base.versions import Dialect
from evalgate.vally.versions import NEWEST, OLDEST

_BOUND = r"(?P<operator>[<>]=?|[~^=]?)v?(?P<major>\d{1,3})(?:\.(?P<minor>\d{1,3}|[xX*])(?:\.(?P<patch>\d{1,5}|[xX*])"
_BOUND += r"(?:[-+][\w.+-]+)?)?)?"
_UNKNOWN = NEWEST + 1


def dialect_of(written: str, origin: str) -> Dialect | None:
    """None for a range that fixes no version, such as `latest` or `^0`."""
    written = written.strip().removeprefix("npm:@microsoft/vally-cli@")
    allowed = [_allowed_by(alternative) for alternative in written[:200].split("||")]
    versions = {version for each in allowed for version in each}
    if not all(allowed):
        return None
    known = tuple(sorted({min(max(version, OLDEST), NEWEST) for version in versions}))
    return Dialect(known, origin, "" if versions.intersection(known) else written)


def _allowed_by(alternative: str) -> range:
    """Empty unless it is well formed and names a minor version."""
    joined = re.sub(r"(\S+) +- +(\S+)", r">=\1 <=\2", re.sub(r"([<>=~^]) +", r"\1", alternative))
    low, high = 0, _UNKNOWN
    for word in joined.split():
        bound = re.fullmatch(_BOUND, word, re.ASCII)
        if bound is None or not (int(bound["major"]) or (bound["minor"] or "").isdigit()):
            return range(0)
        operator, patch = bound["operator"], bound["patch"] or "x"
        version = _UNKNOWN if int(bound["major"]) else min(int(bound["minor"]), _UNKNOWN)
        if not operator.startswith("<"):
            low = max(low, min(version + (operator == ">" and not patch.isdigit()), _UNKNOWN))
        if not operator.startswith(">") and version < _UNKNOWN:
            high = min(high, version - (operator == "<" and not (patch.isdigit() and int(patch))))
    return range(low, high + 1) if (low, high) != (0, _UNKNOWN) else range(0)
