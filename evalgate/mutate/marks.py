"""From the marks of single graders to the fate of a mutant, under Vally's scoring."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evalgate.evidence.proofs import Fate, NarrowPass, Obstacle
from evalgate.vally.grading.static import Grade, weighted_score
from evalgate.vally.model.suite import Grader, Suite
from evalgate.vally.schema.graders import Reads
from evalgate.vally.versions import TRIAL_THRESHOLD


class Mark(NamedTuple):
    verdict: Grade
    score: float | None
    """From 0 to 1, if it is known. A grader that fails may still give part of it."""
    evidence: str = ""


class Grading(NamedTuple):
    """What became of one submission."""

    marks: Mapping[Grader, Mark] = frozendict()
    """A grader that is never called, such as a judge, has none."""
    refusal: str | None = None
    """Why its changes cannot be made."""
    obstacle: Obstacle | None = None
    is_applied: bool = True
    """False while nobody has made its changes, so that they may yet be refused."""


class PassRule(NamedTuple):
    threshold: float | None
    weights: Mapping[str, float]


def pass_rules(suite: Suite) -> list[PassRule]:
    """How each version of Vally that may run the suite decides whether a trial passes."""
    scoring, dialect = suite.scoring, suite.dialect
    rules = [PassRule(scoring.threshold, scoring.weights)] if dialect.may(TRIAL_THRESHOLD) else []
    return rules if dialect.always(TRIAL_THRESHOLD) else [*rules, PassRule(None, {})]


def is_called(grader: Grader) -> bool:
    """Judges cost money, and the oracle has no diff for a single turn."""
    return grader.reads is not Reads.JUDGE and not (grader.reads is Reads.DIFF and grader.node.get("turn"))


def failing(marks: Mapping[Grader, Mark]) -> list[Grader]:
    """An advisory grader cannot fail a trial."""
    return [grader for grader, mark in marks.items() if mark.verdict.failed and not grader.is_advisory]


def fate_under(rules: Sequence[PassRule], marks: Mapping[Grader, Mark]) -> tuple[Fate, NarrowPass | None]:
    """Where several versions of Vally may run the suite, a mutant is rejected only if each of them rejects it."""
    fates = [_fate(marks, rule) for rule in rules]
    return min(fates, key=lambda each: (Fate.SURVIVED, Fate.UNDECIDED, Fate.REJECTED).index(each[0]))


def _fate(marks: Mapping[Grader, Mark], rule: PassRule) -> tuple[Fate, NarrowPass | None]:
    """Judges have no mark, so the score is that of the other graders alone."""
    failed = failing(marks)
    is_open = any(mark.verdict is Grade.UNDECIDED for mark in marks.values())
    if rule.threshold is None:
        return Fate.REJECTED if failed else Fate.UNDECIDED if is_open else Fate.SURVIVED, None
    worst, best = (_score(marks, rule.weights, unknown) for unknown in (0.0, 1.0))
    if best < rule.threshold or any(marks[grader].verdict is Grade.ERROR for grader in failed):
        return Fate.REJECTED, None
    if is_open or worst < rule.threshold:
        return Fate.UNDECIDED, None
    return Fate.SURVIVED, NarrowPass(failed[0], worst, rule.threshold) if failed else None


def _score(marks: Mapping[Grader, Mark], weights: Mapping[str, float], unknown: float) -> float:
    if weights and not any(weights.get(grader.type) for grader in marks):
        return 1.0  # The judges have all the weight, so no other grader can lower the score.
    scores = {grader: unknown if mark.score is None else mark.score for grader, mark in marks.items()}
    return weighted_score(scores, weights)
