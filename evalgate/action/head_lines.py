"""Findings moved from the test merge's lines to the pull request's, which is where GitHub draws them."""

import os
import re
from bisect import bisect_right
from typing import NamedTuple

from evalgate.base.finding import Finding
from evalgate.base.source import Location
from evalgate.base.wording import both_lines
from evalgate.repo.git import Git


class LineShift(NamedTuple):
    """Lines from `start` up to `end` in the merge stand for those from `head_start` up to `head_end`."""

    start: int
    end: int
    head_start: int
    head_end: int


class HeadLines(NamedTuple):
    differences: dict[str, tuple[str, list[LineShift]]]
    """For each file that differs, its path in the head and how its lines have moved."""

    def location(self, at: Location) -> Location:
        if at.path not in self.differences:
            return at
        path, shifts = self.differences[at.path]
        index = bisect_right(shifts, at.line, key=lambda shift: shift.start)
        shift = shifts[index - 1] if index else LineShift(0, 0, 0, 0)
        if at.line >= shift.end:
            return at._replace(path=path, line=at.line - shift.end + shift.head_end)
        # The base branch wrote this line, so the nearest one in the head has to do.
        return at._replace(path=path, line=max(min(shift.head_start + at.line - shift.start, shift.head_end - 1), 1))

    def finding(self, finding: Finding) -> Finding:
        at, related, message = self.location(finding.at), finding.related, finding.message
        if related:
            first = self.location(related[0])
            message = message.replace(both_lines(related[0].line, finding.at.line), both_lines(first.line, at.line))
            related = first, related[1]
        return finding._replace(at=at, related=related, message=message)


def places_of(findings: list[Finding]) -> list[Location]:
    return [*(finding.at for finding in findings), *(finding.related[0] for finding in findings if finding.related)]


def head_lines(git: Git, merge: str, head: str, paths: set[str]) -> HeadLines:
    compare = ("diff-tree", "-r", "-M", "--diff-filter=MR")
    listing = os.fsdecode(git.run(*compare, "-z", "--raw", merge, head))
    records = re.findall(r":\d+ \d+ (\w+) (\w+) (?:M|R\d+\0([^\0]*))\0([^\0]*)\0", listing)
    changed = {old or new: (new, f"{before}..{after}") for before, after, old, new in records if (old or new) in paths}
    if not changed:
        return HeadLines({})
    names = {f":(literal){name}" for path, (new, _) in changed.items() for name in (path, new)}
    # `-a` is `--text`, which GitPython rejects as an abbreviation of `--textconv`.
    patch = git.run(
        *compare, "-p", "-U0", "--full-index", "-a", merge, head, "--", *(names if len(names) < 1000 else ())
    )
    shifts: dict[str, list[LineShift]] = {}
    current: list[LineShift] = []
    for blobs, *numbers in re.findall(rb"(?m)^(?:index (\S+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)", patch):
        if blobs:
            current = shifts[blobs.decode()] = []
        else:
            current.append(LineShift(*_lines(*numbers[:2]), *_lines(*numbers[2:])))
    return HeadLines({path: (new, shifts.get(blobs, [])) for path, (new, blobs) in changed.items()})


def _lines(start: bytes, length: bytes) -> tuple[int, int]:
    """Git gives an empty range by the line before it."""
    first = int(start) + (length == b"0")
    return first, first + int(length or 1)
