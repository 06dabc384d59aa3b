"""A record of `vally compare --output`, without the judge's words."""

from collections import Counter
from typing import NamedTuple

from evalgate.vally.results.fields import MalformedError, Record, items, measure, optional, required, section
from evalgate.vally.results.trials import Trial

_SIGNS = {"treatment": 1, "tie": 0, "baseline": -1}


class Preference(NamedTuple):
    """The judge's answer for one pair of trials."""

    run: int
    sign: int | None
    """1 for the treatment, -1 for the baseline, 0 for a tie, and None if the judge failed."""
    flipped: bool
    """It changed with the order of the two answers, which Vally makes a tie."""
    passed: tuple[bool | None, bool | None]
    more_tokens: float | None
    more_milliseconds: float | None

    def is_about(self, baseline: Trial, treatment: Trial) -> bool:
        """A comparison names no suite, model or run. What it repeats of the two trials is all that ties it to them."""
        return (
            all(said in (None, trial.passed) for said, trial in zip(self.passed, (baseline, treatment), strict=True))
            and _is_difference(self.more_tokens, baseline.tokens, treatment.tokens)
            and _is_difference(self.more_milliseconds, baseline.milliseconds, treatment.milliseconds)
        )


class ComparisonRecord(NamedTuple):
    file: str
    baseline: str
    treatment: str
    """Two variants, or the base names of the two paths that Vally was given."""
    stimuli: dict[str, list[Preference]]
    adds_up: bool
    """Its summary agrees with its trials."""


def read_comparison(record: Record, file: str) -> ComparisonRecord:
    stimuli: dict[str, list[Preference]] = {}
    for stimulus in items(record, "stimuli", dict):
        name = required(stimulus, "stimulusName", str)
        stimuli.setdefault(name, []).extend(map(_preference, items(stimulus, "trials", dict)))
    signs = Counter(each.sign for preferences in stimuli.values() for each in preferences)
    counted = {"wins": signs[1], "ties": signs[0], "losses": signs[-1], "erroredCount": signs[None]}
    summary = section(record, "summary")
    adds_up = all(summary.get(key, number) == number for key, number in counted.items())
    return ComparisonRecord(
        file, required(record, "baseline", str), required(record, "treatment", str), stimuli, adds_up
    )


def _preference(trial: Record) -> Preference:
    # A failed judgment is written as a tie.
    failed = optional(trial, "errored", bool) or trial.get("failure")
    if not failed and required(trial, "winner", str) not in _SIGNS:
        raise MalformedError("`winner` is not `treatment`, `baseline` or `tie`")
    deltas = section(trial, "metricDeltas")
    return Preference(
        required(trial, "trialIndex", int),
        None if failed else _SIGNS[trial["winner"]],
        str(trial.get("evidence")).startswith("Position-swap inconsistent"),
        (optional(trial, "baselinePassed", bool), optional(trial, "treatmentPassed", bool)),
        measure(deltas, "totalTokens"),
        measure(deltas, "wallTimeMs"),
    )


def _is_difference(difference: float | None, before: float | None, after: float | None) -> bool:
    return difference is None or before is None or after is None or abs(after - before - difference) < 1e-3
