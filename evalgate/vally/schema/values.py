"""Shapes of single values that recur across Vally's files."""

import re
from collections.abc import Callable

from evalgate.base.versions import Dialect
from evalgate.readers.defects import of_type
from evalgate.readers.node import UNKNOWN, Node
from evalgate.shapes.audit import Audit, BadValue, DroppedValue
from evalgate.shapes.values import (
    NON_BLANK,
    Choice,
    Pattern,
    Schema,
    Shape,
    Text,
)
from evalgate.shapes.versioned import Widened
from evalgate.vally import versions

_DURATION = r"\s*([0-9]+(?:\.[0-9]*)?)\s*(ms|s|m|h|d)\s*"
_MILLISECONDS = {"ms": 1, "s": 1_000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
_LONGEST_TIMER = 2**31 - 1


def milliseconds(duration: object) -> float | None:
    found = re.fullmatch(_DURATION, duration) if type(duration) is str else None
    return float(found[1]) * _MILLISECONDS[found[2]] if found else None


def _is_url(text: str) -> bool:
    scheme, _, rest = re.sub(r"[\t\r\n]", "", text.strip()).partition(":")
    host = re.split(r"[/\\?#]", rest.lstrip("/\\"))[0].rpartition("@")[2]
    return scheme.lower() not in ("http", "https") or bool(
        re.fullmatch(r"(\[.*\]|[^\s:<>^|%\[\]\\\x00-\x1f\x7f-\x9f]+)(:[0-9]*)?", host)
    )


class Regex(Text):
    """Text that Vally compiles. With `flags`, a leading group such as `(?i)` sets the flags."""

    def __init__(self, *, flags: bool = True, empty: bool = True, blank: bool = True, flags_alone: bool = True) -> None:
        super().__init__(empty=empty, blank=blank)
        self.flags = flags
        self.flags_alone = flags_alone

    def check(self, node: Node, name: str, audit: Audit) -> None:
        doubts = audit.doubts
        super().check(node, name, audit)
        if audit.doubts > doubts:
            return
        if not self.flags_alone and node.value[:1] in "(" and re.fullmatch(r"(\(\?[ims]+\))?(\(\?:\))?", node.value):
            audit.refuse(node.span, "the pattern is empty", "write the name or pattern to look for")
        else:
            audit.marked[node] = self


class Unenforced(Shape):
    """A shape that Vally does not insist on: it skips some values of the wrong type without a word."""

    def __init__(self, shape: Shape, is_skipped: Callable[[object], bool] = lambda _: True) -> None:
        self.shape = shape
        self.is_skipped = is_skipped

    def check(self, node: Node, name: str, audit: Audit) -> None:
        if type(node.value) in self.shape.types or node.value is UNKNOWN or not self.is_skipped(node.value):
            self.shape.check(node, name, audit)
            return
        skipped = Audit(audit.dialect)
        self.shape.mismatch(node, name, skipped)
        for defect in of_type(BadValue, skipped.defects):
            audit.add(DroppedValue(defect.span, defect.reason, defect.remedy))

    def schema(self, dialect: Dialect) -> Schema:
        return self.shape.schema(dialect)


DURATION = Pattern(_DURATION, "a duration such as `90s` or `5m`")
POSITIVE_DURATION = Pattern(
    _DURATION, "a duration above zero, such as `90s` or `5m`", lambda text: bool(milliseconds(text))
)
TIMER = Pattern(
    _DURATION,
    "a duration above zero and under 24 days, such as `5m`",
    lambda text: 0 < (milliseconds(text) or 0) <= _LONGEST_TIMER,
)
URL = Pattern(r"\s*[A-Za-z][A-Za-z0-9+.-]*:[\s\S]*", "an absolute URL", _is_url)
VARIABLE_NAME = Pattern(r"[^\s=\x00-\x1f\x7f-\x9f]+", "a variable name without spaces or `=`")
EFFORT = Widened(Choice("low", "medium", "high", "xhigh"), versions.ANY_EFFORT, NON_BLANK)
REGEX = Regex()
BARE_REGEX = Regex(flags=False)
