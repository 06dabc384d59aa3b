"""What a rule yields (a Problem) and what a report holds (a Finding)."""

from enum import IntEnum
from typing import NamedTuple

from evalgate.base.repair import NO_REPAIR, Repair
from evalgate.base.source import Location, Span
from evalgate.base.versions import ALWAYS, Versions


class Severity(IntEnum):
    OFF = 0
    NOTICE = 1
    WARNING = 2
    ERROR = 3

    @property
    def label(self) -> str:
        return self.name.lower()


class Related(NamedTuple):
    span: Span
    label: str


class Problem(NamedTuple):
    span: Span
    message: str
    help: str
    related: Related | None = None
    subject: str | None = None
    """What identifies the problem across commits, where the message would change with lines or counts."""
    assumes: tuple[Span, ...] = ()
    """Text taken at face value. An error there that masks it explains this problem, which is then dropped."""
    repair: Repair = NO_REPAIR
    is_contained: bool = False
    """The text around it still means what it says, so it masks nothing."""
    stimulus: tuple[str | None, Span] | None = None
    """The name and extent of the one that it is about, where others may share the text through an alias."""
    versions: Versions = ALWAYS
    """In which it is true. It is an error only if it is sure in every version that may run the suite."""
    is_certain: bool = True
    """Otherwise it is a warning at most."""
    absent: str | None = None
    """The path of a file that is not in the repository, and that a set-up step might make."""

    @property
    def identity(self) -> str:
        return self.message if self.subject is None else self.subject


class Finding(NamedTuple):
    rule: str
    severity: Severity
    at: Location
    message: str
    help: str
    related: tuple[Location, str] | None
    suite: str | None
    stimulus: str | None
    subject: str
    repair: Repair = NO_REPAIR
    new: bool = True
    absent: str | None = None
    filed_under: str | None = None
    """A folder, for findings of several suites that have one cause."""

    @property
    def fixable(self) -> bool:
        return bool(self.repair.steps)

    @property
    def home(self) -> str:
        """Where reports list it: under its suite, or the file of a finding that has none."""
        return self.filed_under or self.suite or self.at.path

    @property
    def identity(self) -> tuple[str, str | None, str]:
        """What stays the same when lines move."""
        return self.rule, self.stimulus, self.subject
