"""The verdicts of a run, which every renderer reads."""

from enum import StrEnum
from typing import NamedTuple

from evalgate.base.finding import Finding
from evalgate.base.signtest import SignTest, Tally
from evalgate.base.source import Location


class VerdictState(StrEnum):
    """The most urgent first."""

    REGRESSION = "regression"
    GUARD_FAILED = "guard-failed"
    INCONCLUSIVE = "inconclusive"
    UNDERPOWERED = "underpowered"
    UNPROVEN = "unproven"
    PASS = "pass"


class Step(StrEnum):
    """What a maintainer does next."""

    SKILL = "mend the skill"
    FIXTURE = "mend the fixture"
    EVAL = "mend the eval"
    RUN = "run again"
    COMPARE = "compare again"
    STIMULI = "add stimuli"


class Explanation(NamedTuple):
    reason: str
    step: Step | None = None
    remedy: str = ""


class StimulusVote(NamedTuple):
    name: str
    vote: str | None
    """`win`, `tie` or `loss`. A guard has none, nor has a stimulus of which no run was decided."""
    runs: Tally
    is_guard: bool


class CostChange(NamedTuple):
    """The median, over pairs of trials, of the treatment less the baseline."""

    tokens: float | None
    milliseconds: float | None


class Slice(NamedTuple):
    """The stimuli with one value of a tag."""

    tag: str
    value: str
    tally: Tally
    change: CostChange


class Verdict(NamedTuple):
    suite: str
    model: str
    baseline: str
    treatment: str
    state: VerdictState
    explanation: Explanation
    blocks: bool
    voted_by: str
    """`judge` or `graders`."""
    tally: Tally
    stimuli: list[StimulusVote]
    change: CostChange
    slices: list[Slice]
    at: Location | None
    """None if the repository does not have the suite."""

    @property
    def p_value(self) -> float:
        """In the direction that the votes lean."""
        return min(self.tally.p_value, self.tally.mirrored.p_value)


class Rates(NamedTuple):
    """Measured over the verdicts that are not inconclusive."""

    tally: Tally
    win_rate: float | None
    tie_rate: float | None
    stimuli_needed: int | None


class VerdictReport(NamedTuple):
    verdicts: list[Verdict]
    findings: list[Finding]
    rates: Rates
    notes: list[str]
    test: SignTest

    @property
    def passed(self) -> bool:
        return not any(verdict.blocks for verdict in self.verdicts)
