"""A file's text, and places in it."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

EXCERPT_WIDTH = 140


class Location(NamedTuple):
    """A stretch of one line, counted in characters from 1. `end_column` is the first column after it."""

    path: str
    line: int
    column: int
    end_column: int
    excerpt: str
    excerpt_column: int


class Source:
    __slots__ = ("_line_starts", "path", "text")

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self._line_starts: list[int] = []

    @classmethod
    def decode(cls, path: str, data: bytes) -> Source:
        return cls(path, data.decode("utf-8-sig", "replace"))

    @property
    def line_starts(self) -> list[int]:
        """The offset of each line, then one past the end of the text."""
        if not self._line_starts:
            self._line_starts = [0, *accumulate([len(line) + 1 for line in self.text.split("\n")])]
        return self._line_starts

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, min(offset, len(self.text)))

    def start_of_line(self, offset: int) -> int:
        return self.line_starts[self.line_of(offset) - 1]

    def end_of_line(self, offset: int) -> int:
        """The offset of the line break that ends this line."""
        return self.bounds(self.line_of(offset))[1]

    def bounds(self, line: int) -> tuple[int, int]:
        start, after = self.line_starts[line - 1 : line + 1]
        return start, after - 1 - (self.text[after - 2 : after - 1] == "\r")

    def line(self, number: int, column: int = 1) -> Span:
        """A line from `column` to its end."""
        start = self.line_starts[min(number, len(self.line_starts) - 1) - 1]
        end = self.end_of_line(start)
        return Span(self, min(start + column - 1, end), end)


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.line_of(self.start)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def locate(self) -> Location:
        """The span's first line, in a form that no longer needs the file."""
        source, start, end = self
        line = source.line_of(start)
        line_start, line_end = source.bounds(line)
        start = min(start, line_end)
        end = max(min(end, line_end), start + 1)
        shown = line_start if start - line_start < EXCERPT_WIDTH - 20 else start - 20
        excerpt = source.text[shown : min(line_end, shown + EXCERPT_WIDTH)]
        return Location(
            source.path, line, start - line_start + 1, end - line_start + 1, excerpt, shown - line_start + 1
        )


def top_of(path: str) -> Span:
    """Line 1 of a file that is not read."""
    return Span(Source(path, ""), 0, 0)
