"""What checking data against its shape can meet. Rules put these into words."""

from collections.abc import Collection
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.repair import NO_REPAIR, Repair
from evalgate.base.source import Span
from evalgate.base.versions import ALWAYS, Dialect, Versions
from evalgate.base.wording import quote, series
from evalgate.readers.defects import Defect
from evalgate.readers.node import Node


class BadValue(NamedTuple):
    span: Span
    reason: str
    remedy: str
    repair: Repair = NO_REPAIR
    versions: Versions = ALWAYS
    is_contained: bool = False
    """The mapping around it still means what it says."""


class DroppedValue(NamedTuple):
    """A value of the wrong type that its reader skips without a word."""

    span: Span
    reason: str
    remedy: str


class UnknownKey(NamedTuple):
    field: Node
    key: str
    owner: str
    """The mapping, in words."""
    known: Collection[str]
    refused_in: Versions
    """Where the key stops the file from loading. Elsewhere it is dropped."""
    meant: str | None = None
    """The known key that it most resembles."""
    hint: str | None = None
    is_mistake: bool = False
    """It is a slip for a known key, or a setting in the wrong place, and so is not meant for some other tool."""
    added_in: Versions | None = None
    """For a key that only later versions know."""
    repair: Repair = NO_REPAIR

    @property
    def span(self) -> Span:
        return self.field.key_span

    @property
    def reason(self) -> str:
        return f"{quote(self.key)} is not a key of {self.owner}"

    @property
    def remedy(self) -> str:
        if self.hint or self.meant:
            return self.hint or f"did you mean {quote(self.meant)}?"
        return f"remove it; the keys here are {series(self.known, most=20)}" if self.known else "remove it"

    @property
    def is_contained(self) -> bool:
        return not (self.is_mistake or self.meant or type(self.field.value) in (dict, list))


class Audit:
    """One walk over a document."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.defects: list[Defect] = []
        self.doubts = 0
        """How many defects and unknown values so far leave the meaning of their mapping in doubt."""
        self.unsound: set[Node] = set()
        """The mappings with such a doubt somewhere inside."""
        self.marked: dict[Node, object] = {}
        """Values that a shape has set aside for a closer look, with that shape."""

    def add(self, defect: Defect, *, is_contained: bool = False) -> None:
        self.doubts += not is_contained
        if not self.full:
            self.defects.append(defect)

    def refuse(self, span: Span, reason: str, remedy: str, repair: Repair = NO_REPAIR) -> None:
        self.add(BadValue(span, reason, remedy, repair))

    @property
    def full(self) -> bool:
        return len(self.defects) >= limits.DEFECTS_PER_FILE
