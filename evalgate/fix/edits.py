"""Replacements of text."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    parts, position = [], 0
    for start, end, replacement in sorted(set(edits)):
        parts += [text[position:start], replacement]
        position = end
    return "".join(parts) + text[position:]


def overlap(edits: Sequence[Edit]) -> bool:
    return any(later.start < earlier.end for earlier, later in pairwise(sorted(set(edits))))
