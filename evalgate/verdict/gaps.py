"""Accounts for every planned trial. Any gap makes a verdict inconclusive."""

import os
from collections import Counter
from collections.abc import Iterator

from evalgate.base.wording import count, quote, series
from evalgate.vally.model.suite import Suite
from evalgate.vally.results.trials import Ending
from evalgate.vally.results.votes import StimulusRuns
from evalgate.verdict.changes import changes_since, is_same_text
from evalgate.verdict.files import named
from evalgate.verdict.matching import Match
from evalgate.verdict.pairing import Pairing
from evalgate.verdict.report import Explanation, Step

_NAMED_STIMULI = 5
_NAMED_RUNS = 5
_SPLIT = "run `evalgate verdict` with `--split DIR`, then the commands that it prints, and pass `--comparison DIR`"
_AGAIN = "run the suite again"
# What befell a trial, said of one and of several, with the way out.
_MISSING = ("is missing", "are missing", Step.RUN, f"{_AGAIN} to its end, and give every shard and variant of the run")
_REPEATED = ("is repeated", "are repeated", Step.RUN, "give one run of the suite, and do not join the files of two")
_UNPLANNED = ("was not planned", "were not planned", Step.RUN, "give one run of the suite, as Vally wrote it")
_UNFINISHED = {
    Ending.CRASHED: ("crashed", "crashed", Step.RUN, f"read the `error` of each in `results.jsonl`, and {_AGAIN}"),
    Ending.TIMED_OUT: ("timed out", "timed out", Step.EVAL, f"raise `timeout` or shrink the task, and {_AGAIN}"),
    Ending.SKIPPED: ("was skipped", "were skipped", Step.RUN, f"{_AGAIN} with an executor that supports it"),
}

type Places = dict[tuple[str, str], list[int]]
"""The runs of each stimulus, and in which arm."""


def gaps_in(
    pairing: Pairing, suite: Suite | None, stimuli: list[StimulusRuns], match: Match | None
) -> list[Explanation]:
    """A defect of the whole comes alone, as it explains those of the trials."""
    if whole := next(_of_the_whole(pairing, suite), None):
        return [whole]
    gaps = list(_of_trials(pairing, stimuli))
    if match is None:
        return gaps + list(_of_graders(stimuli))
    if match.preferences:
        return gaps + list(_of_the_judge(stimuli, match))
    return gaps or [Explanation(match.why_empty, Step.COMPARE, _SPLIT)]


def _of_the_whole(pairing: Pairing, suite: Suite | None) -> Iterator[Explanation]:
    checkout = "check out the commit that was run, or run the suite again"
    if suite is None:
        yield Explanation(
            "the repository has no such spec, so it was moved or deleted after the run", Step.RUN, checkout
        )
    elif not suite.stimuli:
        yield Explanation("the spec does not load, so its guards are unknown", Step.EVAL, "`evalgate check` says why")
    elif any(not plan.stimuli for plan in pairing.plans):
        remedy = "`evalgate check` or Vally's log says why"
        yield Explanation("Vally refused the suite, and ran none of it", Step.EVAL, remedy)
    elif not is_same_text(suite, pairing) and (changes := list(changes_since(suite, pairing))):
        yield Explanation(f"the spec has changed since the run: {'; '.join(changes)}", Step.RUN, checkout)
    for role, arm in zip(("baseline", "treatment"), pairing.arms, strict=True):
        if not arm.trials:
            which = f"the {role} {quote(arm.variant)}" if arm.variant else f"a {role}"
            where = f" on {quote(pairing.model)}" if pairing.model else ""
            remedy = "run both arms on the same model, and give the results of both"
            yield Explanation(f"every trial of {which} is missing{where}", Step.RUN, remedy)


def _of_trials(pairing: Pairing, stimuli: list[StimulusRuns]) -> Iterator[Explanation]:
    found: dict[tuple[str, str, Step, str], Places] = {
        kind: {} for kind in (*_UNFINISHED.values(), _MISSING, _REPEATED, _UNPLANNED)
    }
    planned = {each.name: range(pairing.runs) for each in stimuli}
    names = [*planned, *sorted(pairing.names.difference(planned, pairing.left_out()))]
    for name, arm in ((name, arm) for name in names for arm in pairing.arms):
        trials, expected = arm.trials.get(name, []), planned.get(name, range(0))
        records = Counter(trial.run for trial in trials)
        defects = [(_UNFINISHED[trial.ending], trial.run) for trial in trials if not trial.is_finished]
        defects += [(_MISSING, run) for run in expected if run not in records]
        defects += [(_REPEATED, run) for run, times in records.items() if times > 1]
        defects += [(_UNPLANNED, run) for run in records if run not in expected]
        for kind, run in defects:
            found[kind].setdefault((name, f" in {quote(arm.variant)}"), []).append(run)

    if broken := [each.name for each in stimuli if each.always_crashes]:
        remedy = f"the `error` of each trial in `results.jsonl` says what broke; then {_AGAIN}"
        yield Explanation(f"every trial of {series(broken, most=3)} crashed in both arms", Step.FIXTURE, remedy)
        crashes = found[_UNFINISHED[Ending.CRASHED]]
        found[_UNFINISHED[Ending.CRASHED]] = {place: runs for place, runs in crashes.items() if place[0] not in broken}
    for kind, places in found.items():
        one, several, step, remedy = kind
        if kind is _REPEATED and places and (folders := _folders_of(pairing, next(iter(places))[0])):
            remedy = f"name only one of the runs {folders}"
        yield from _gap(places, "trial", one, several, step, remedy)


def _folders_of(pairing: Pairing, stimulus: str) -> str:
    for arm in pairing.arms:
        if len(files := sorted({trial.file for trial in arm.trials.get(stimulus, ())})) > 1:
            return "that wrote " + " and ".join(named(os.path.dirname(file)) for file in files[:2])
    return ""


def _of_graders(stimuli: list[StimulusRuns]) -> Iterator[Explanation]:
    """With no judge, a trial that was not graded would hand its run to the other arm."""
    ungraded: Places = {}
    broken: Places = {}
    for each in stimuli:
        for baseline, treatment in () if each.is_guard else each.pairs:
            if baseline.broken_graders or treatment.broken_graders:
                if not each.is_settled:
                    broken.setdefault((each.name, ""), []).append(baseline.run)
            elif baseline.passed is None or treatment.passed is None:
                ungraded.setdefault((each.name, ""), []).append(baseline.run)
    yield from _gap(
        broken, "run", "has a grader error", "have a grader error", Step.EVAL, f"mend the grader, and {_AGAIN}"
    )
    remedy = "give each stimulus a grader and run with grading, or let a judge decide with `--comparison`"
    yield from _gap(ungraded, "run", "was not graded", "were not graded", Step.EVAL, remedy)


def _of_the_judge(stimuli: list[StimulusRuns], match: Match) -> Iterator[Explanation]:
    failed: Places = {}
    absent: Places = {}
    repeated: Places = {}
    for each in stimuli:
        signs: dict[int, list[int | None]] = {}
        for preference in match.preferences.get(each.name, ()):
            signs.setdefault(preference.run, []).append(preference.sign)
        for run in (baseline.run for baseline, _ in each.pairs):
            given = signs.get(run, [])
            if len(given) != 1 or given[0] is None:
                (repeated if given[1:] else failed if given else absent).setdefault((each.name, ""), []).append(run)
    yield from _gap(failed, "judgment", "failed", "failed", Step.COMPARE, "run `vally compare` for this suite again")
    yield from _gap(absent, "judgment", "is missing", "are missing", Step.COMPARE, _SPLIT)
    yield from _gap(
        repeated, "judgment", "is repeated", "are repeated", Step.COMPARE, "give one comparison of the suite"
    )


def _gap(places: Places, noun: str, one: str, several: str, step: Step, remedy: str) -> Iterator[Explanation]:
    if total := sum(map(len, places.values())):
        listed = [f"{quote(name)} {_trials(runs)}{arm}" for (name, arm), runs in [*places.items()][:_NAMED_STIMULI]]
        if more := sum(map(len, [*places.values()][_NAMED_STIMULI:])):
            listed.append(f"and {more:,} more")
        yield Explanation(f"{count(total, noun)} {one if total == 1 else several}: {', '.join(listed)}", step, remedy)


def _trials(runs: list[int]) -> str:
    """Counted from 0, as in Vally's records and folders."""
    numbers = ", ".join(map(str, sorted(runs)[:_NAMED_RUNS])) + ("…" if runs[_NAMED_RUNS:] else "")
    return f"({'trials' if runs[1:] else 'trial'} {numbers})"
