"""What a spec's bytes rule out, so that a small change need not parse every other suite."""

import math
import re

_CLIMB = re.compile(rb"\.\.(?<![.\w]\.\.)(?![.\w])")
_CLIMBING_PATH = re.compile(rb"""(?<=[\s"'\[,])(?:\./)?(?:\.\./)*\.\.(?:/[\w-][\w.-]*)*""")
_FIRST_STIMULUS = rb"\nstimuli:(?:[ \t]*+(?:#.*+)?\r?\n)++( *+-)\s"


def outside_paths(spec: bytes) -> list[str] | None:
    """How each path that leaves the spec's folder begins, or None if only parsing can tell."""
    if _has_placeholder(spec):
        return None
    paths, end = [], 0
    for climb in _CLIMB.finditer(spec):
        if climb.start() >= end:
            path = _CLIMBING_PATH.match(spec, climb.start()) or _CLIMBING_PATH.match(spec, max(climb.start() - 2, 0))
            if path and path.end() >= climb.end():
                paths.append(path[0].decode())
                end = path.end()
            elif spec[climb.start() - 1] == ord("/"):
                return None
    return paths


def may_name(spec: bytes, name: str) -> bool:
    """False if no path in it is, or holds, the file or folder of this name beside it."""
    return name.encode("utf-8", "surrogateescape") in spec or bool(re.search(rb"""[\s"'\[,]\.[./]*[\s"',\]}]""", spec))


def most_stimuli(spec: bytes) -> float:
    """Every item of a block list starts its line as the first one does."""
    first = None if _has_placeholder(spec) else re.search(_FIRST_STIMULUS, spec)
    return spec.count(b"\n" + first[1]) if first else math.inf


def _has_placeholder(spec: bytes) -> bool:
    return b"$" in spec and b"${" in spec  # a search for one byte is several times as fast
