"""From the trials of a pairing to one vote for each stimulus, and their sums by tag."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median

from evalgate.base.signtest import Tally
from evalgate.vally.model.suite import SLICE_TAGS, Stimulus, Suite
from evalgate.vally.results.trials import Trial, skill_key
from evalgate.vally.results.votes import StimulusRuns
from evalgate.verdict.matching import Match
from evalgate.verdict.pairing import Pairing
from evalgate.verdict.report import CostChange, Slice


def runs_by_stimulus(pairing: Pairing, suite: Suite | None, match: Match | None) -> list[StimulusRuns]:
    """The judge decides each run if there is a comparison, and the graders do otherwise."""
    in_spec = _stimuli_of(suite)
    target = suite.target if suite else None
    names = {skill_key(target.name), skill_key(posixpath.basename(target.home))} if target else set()
    loaded = pairing.treatment.loaded
    # Where the treatment adds no skill, it has another version of one that the baseline has.
    bystanders = pairing.baseline.loaded if loaded - pairing.baseline.loaded else frozenset()

    def activates(trial: Trial) -> bool:
        """Where the layout names no target, it is whatever the treatment adds to the baseline."""
        return bool(trial.activated & names if target else trial.activated - bystanders)

    has_skill = not (target and target.is_agent)
    stimuli = []
    for name in pairing.planned(list(in_spec)):
        stimulus, pairs = in_spec.get(name), pairing.pairs_of(name)
        baseline, treatment = (arm.trials.get(name, []) for arm in pairing.arms)
        judged = {each.run: each for each in match.preferences.get(name, ()) if each.run in pairs} if match else {}
        if match and len(judged) < sum(each.run in pairs for each in match.preferences.get(name, ())):
            judged = {}  # of two judgments of one run, neither is the better
        signs = Counter(
            [each.sign for each in judged.values()] if match else [_graded(*pair) for pair in pairs.values()]
        )
        stimuli.append(
            StimulusRuns(
                name,
                stimulus.node.fields["name"].span if stimulus else None,
                stimulus.is_guard if stimulus else any(trial.was_guard for trial in treatment),
                pairing.runs,
                baseline,
                treatment,
                list(pairs.values()),
                Tally(signs[1], signs[0], signs[-1]),
                sum(each.flipped for each in judged.values()),
                sum(map(activates, treatment)) if has_skill else None,
                is_loaded=not (target and loaded) or bool(names & loaded),
            )
        )
    return stimuli


def tally_of(stimuli: Iterable[StimulusRuns]) -> Tally:
    votes = Counter(each.vote for each in stimuli)
    return Tally(votes["win"], votes["tie"], votes["loss"])


def change_in(stimuli: Iterable[StimulusRuns]) -> CostChange:
    pairs = [pair for each in stimuli if not each.is_guard for pair in each.pairs]
    return CostChange(
        _median_change((baseline.tokens, treatment.tokens) for baseline, treatment in pairs),
        _median_change((baseline.milliseconds, treatment.milliseconds) for baseline, treatment in pairs),
    )


def slices_of(stimuli: list[StimulusRuns], suite: Suite | None) -> Iterator[Slice]:
    in_spec = _stimuli_of(suite)
    for tag in SLICE_TAGS:
        by_value: dict[str, list[StimulusRuns]] = {}
        for each in stimuli:
            node = in_spec[each.name].tags.get(tag) if each.vote and each.name in in_spec else None
            for value in {item.text for item in node.items or [node] if item.text} if node else ():
                by_value.setdefault(value, []).append(each)
        for value, members in sorted(by_value.items()):
            yield Slice(tag, value, tally_of(members), change_in(members))


def _stimuli_of(suite: Suite | None) -> dict[str, Stimulus]:
    return {stimulus.name: stimulus for stimulus in (suite.stimuli if suite else ()) if stimulus.name}


def _graded(baseline: Trial, treatment: Trial) -> int | None:
    if baseline.passed is None or treatment.passed is None or baseline.broken_graders or treatment.broken_graders:
        return None
    return treatment.passed - baseline.passed


def _median_change(measures: Iterable[tuple[float | None, float | None]]) -> float | None:
    changes = [after - before for before, after in measures if before is not None and after is not None]
    return median(changes) if changes else None
