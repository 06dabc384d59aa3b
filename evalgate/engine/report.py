"""The result of a check, which every renderer reads."""

from typing import NamedTuple

from evalgate.base.finding import Finding, Severity
from evalgate.base.signtest import SignTest
from evalgate.base.source import Location
from evalgate.base.versions import Dialect


class SuiteSummary(NamedTuple):
    path: str
    scope: str
    """`checked`, `affected` or `migration-only`."""
    votes: int
    dormancy_guards: int
    runs: int
    eligibility: str
    votes_at_base: int | None
    vally: Dialect
    target: str | None


class Ratchet(NamedTuple):
    path: str
    added: list[str]
    removed: list[str]
    renamed: dict[str, str]
    """Each new path by its old one."""
    remaining: int
    paid_off: list[str]
    """The removed entries whose suites now meet the floor."""

    @property
    def moved(self) -> bool:
        return bool(self.added or self.removed or self.renamed)


class NewSuppression(NamedTuple):
    """An inline suppression that the base does not have."""

    at: Location
    rule: str
    reason: str


class Report(NamedTuple):
    findings: list[Finding]
    fixed: list[Finding]
    """What the base had in the checked suites and the change does not."""
    suites: list[SuiteSummary]
    total_suites: int
    selection: str
    """`all`, `changed` or `paths`."""
    base: str | None
    ratchet: Ratchet
    loosened: list[str]
    new_suppressions: list[NewSuppression]
    notes: list[str]
    test: SignTest
    has_floor: bool
    """Whether too few votes are a finding. Otherwise the sign test is only advice."""
    strict: bool
    only_new: bool

    def blocks(self, finding: Finding) -> bool:
        lowest = Severity.WARNING if self.strict else Severity.ERROR
        return finding.severity >= lowest and (finding.new or not self.only_new)

    @property
    def passed(self) -> bool:
        return not any(map(self.blocks, self.findings))

    @property
    def checked(self) -> int:
        return sum(suite.scope == "checked" for suite in self.suites)

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)
