"""The runs of one stimulus in both arms, the vote that they make, and what they show about it."""

from typing import NamedTuple

from evalgate.base.signtest import Tally
from evalgate.base.source import Span
from evalgate.vally.results.trials import Ending, Trial


class StimulusRuns(NamedTuple):
    name: str
    span: Span | None
    """Its name in the spec."""
    is_guard: bool
    planned: int
    baseline: list[Trial]
    treatment: list[Trial]
    """Every record of each arm, with crashes and repeats."""
    pairs: list[tuple[Trial, Trial]]
    """The runs that finished once in each arm."""
    tally: Tally
    """Of runs."""
    flips: int
    """Runs on which the judge's answer changed with the order of the two arms."""
    activations: int | None
    """Runs of the treatment in which the target activated. None for an agent, which is not activated."""
    is_loaded: bool
    """False if the treatment is known not to have had the target."""

    @property
    def vote(self) -> str | None:
        wins, _, losses = self.tally
        if self.is_guard or not sum(self.tally):
            return None
        return "win" if wins > losses else "loss" if wins < losses else "tie"

    @property
    def is_settled(self) -> bool:
        """Its vote would be the same however its undecided runs had gone."""
        return abs(self.tally.wins - self.tally.losses) > self.planned - sum(self.tally)

    def _arms_with(self, ending: Ending) -> str:
        arms = {"the baseline": self.baseline, "the treatment": self.treatment}
        found = [name for name, trials in arms.items() if any(trial.ending is ending for trial in trials)]
        return "both arms" if found[1:] else "".join(found)

    @property
    def broken_graders(self) -> list[str]:
        return sorted({kind for trial in self.baseline + self.treatment for kind in trial.broken_graders})

    @property
    def timeouts(self) -> dict[str, str]:
        """Each limit that ran out, and in which arms."""
        endings = {"timeout": Ending.TIMED_OUT, "max_agent_duration": Ending.CUT_SHORT}
        return {limit: arms for limit, ending in endings.items() if (arms := self._arms_with(ending))}

    @property
    def crashes(self) -> str:
        """In which arms, if any."""
        return self._arms_with(Ending.CRASHED)

    @property
    def always_crashes(self) -> bool:
        return self.crashes == "both arms" and all(
            each.ending is Ending.CRASHED for each in self.baseline + self.treatment
        )

    @property
    def breaks_guard(self) -> bool:
        return self.is_guard and bool(self.activations)

    @property
    def has_mishap(self) -> bool:
        """Something went wrong, whatever its vote."""
        return bool(self.breaks_guard or self.timeouts or self.broken_graders or len(self.pairs) < self.planned)

    @property
    def never_activates(self) -> bool:
        return not self.is_guard and self.activations == 0 and any(trial.is_finished for trial in self.treatment)

    @property
    def is_too_easy(self) -> bool:
        all_tie = self.vote == "tie" and not self.tally.wins
        return all_tie and all(baseline.passed for baseline, _ in self.pairs)

    @property
    def always_fails(self) -> bool:
        failed = [trial.passed is False and not trial.broken_graders for pair in self.pairs for trial in pair]
        return not self.is_guard and bool(failed) and all(failed)

    @property
    def disagrees(self) -> bool:
        return not self.is_guard and bool((self.tally.wins and self.tally.losses) or self.flips)
