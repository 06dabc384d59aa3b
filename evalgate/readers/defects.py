"""What reading a file can meet. Rules put these into words."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from evalgate.base.source import Span


class Defect(Protocol):
    @property
    def span(self) -> Span: ...


def of_type[SomeDefect: Defect](kind: type[SomeDefect], defects: Iterable[Defect]) -> list[SomeDefect]:
    return [defect for defect in defects if isinstance(defect, kind)]


class BadSyntax(NamedTuple):
    span: Span
    reason: str
    remedy: str


class OverLimit(NamedTuple):
    """The file may be sound, but evalgate cannot read it."""

    span: Span
    reason: str
    remedy: str


class LinkOutside(NamedTuple):
    """The file is a link that leaves the repository, or whose target is an absolute path."""

    span: Span
    is_absolute: bool


class RepeatedKey(NamedTuple):
    span: Span
    key: str
    first: Span
