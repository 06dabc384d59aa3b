"""Each treatment with the baseline of the same suite and model. One pairing gets one verdict."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.errors import FatalError
from evalgate.base.wording import quote, series
from evalgate.vally.results.trials import Ending, Trial
from evalgate.verdict.arms import Arm, Locate, read_arms, too_many_trials
from evalgate.verdict.files import RunFolder, find_runs, named


class ResultPaths(NamedTuple):
    """Where Vally's output is: experiments in `runs`, or two plain runs."""

    runs: tuple[str, ...] = ()
    comparisons: tuple[str, ...] = ()
    baseline: str | None = None
    treatment: str | None = None


class Pairing:
    """An arm that did not run is there all the same, with no trials, and with no name if none is known."""

    def __init__(self, baseline: Arm, treatment: Arm) -> None:
        self.baseline, self.treatment = baseline, treatment
        self.arms = (baseline, treatment)
        self.suite, self.model = treatment.suite, treatment.model
        self.plans = baseline.plans + treatment.plans
        recorded = (trial.runs for arm in self.arms for trial in arm.all_trials())
        self.runs = max([1, *([plan.runs for plan in self.plans] or recorded)])

    @cached_property
    def names(self) -> set[str]:
        """Every stimulus that was planned or ran."""
        return {*self.baseline.trials, *self.treatment.trials}.union(*(plan.stimuli for plan in self.plans))

    def pairs_of(self, stimulus: str) -> dict[int, tuple[Trial, Trial]]:
        """The planned runs that finished exactly once in each arm."""
        baseline, treatment = (_single(arm.trials.get(stimulus, []), self.runs) for arm in self.arms)
        return {run: (baseline[run], treatment[run]) for run in sorted(baseline.keys() & treatment.keys())}

    def planned(self, in_spec: list[str]) -> list[str]:
        """By the plan, else the spec, and in the spec's order."""
        if self.plans:
            names = {name: None for plan in self.plans for name in plan.stimuli}
            in_spec = [name for name in in_spec if name in names] + sorted(names.keys() - set(in_spec))
        planned = list(dict.fromkeys(in_spec or sorted(self.names)))
        if len(planned) > limits.VOTES:
            raise FatalError(f"{named(self.suite)} has more than {limits.VOTES:,} stimuli; split the suite")
        if 2 * len(planned) * self.runs > limits.TRIALS:
            raise too_many_trials()
        return planned

    def left_out(self) -> list[str]:
        """The stimuli that the plan omits because the executor cannot run them."""
        skipped = {trial.stimulus for arm in self.arms for trial in arm.all_trials() if trial.ending is Ending.SKIPPED}
        return sorted(skipped.difference(*(plan.stimuli for plan in self.plans))) if self.plans else []


def read_pairings(paths: ResultPaths, locate: Locate) -> tuple[list[Pairing], list[RunFolder]]:
    if paths.baseline and paths.treatment:
        if os.path.realpath(paths.baseline) == os.path.realpath(paths.treatment):
            raise FatalError("`--baseline` and `--treatment` are the same run; name one run for each")
        sides = [find_runs([paths.baseline]), find_runs([paths.treatment])]
        folders = sides[0] + sides[1]
        pairings = list(_of_two_runs([paths.baseline, paths.treatment], [read_arms(each, locate) for each in sides]))
    else:
        folders = find_runs(list(paths.runs))
        pairings = list(_of_experiments(read_arms(folders, locate), folders))
    if not pairings:
        raise FatalError(f"{named(folders[0].path)} holds no trial; see Vally's log for why nothing ran")
    if sum(2 * each.runs * max(len(each.names), 1) for each in pairings) > 2 * limits.TRIALS:
        raise too_many_trials()
    return sorted(pairings, key=lambda each: (each.suite, each.model, each.treatment.variant)), folders


def _single(trials: list[Trial], runs: int) -> dict[int, Trial]:
    by_run: dict[int, Trial | None] = {}
    for trial in trials:
        by_run[trial.run] = None if trial.run in by_run else trial
    return {run: trial for run, trial in by_run.items() if trial and trial.is_finished and 0 <= run < runs}


def _of_two_runs(paths: list[str], sides: list[list[Arm]]) -> Iterator[Pairing]:
    labels = [os.path.basename(os.path.abspath(path)).removesuffix(".jsonl") for path in paths]  # as Vally has them
    if labels[0] == labels[1]:
        labels = ["baseline", "treatment"]
    for path, label, arms in zip(paths, labels, sides, strict=True):
        if len(variants := sorted({arm.variant for arm in arms})) > 1:
            raise FatalError(
                f"{named(path)} holds the variants {series(variants)}; name one variant's folder, or give the whole "
                "experiment without `--baseline` and `--treatment`"
            )
        for arm in arms:
            arm.variant = label
    baselines, treatments = ({(arm.suite, arm.model): arm for arm in arms} for arms in sides)
    for key in baselines.keys() | treatments.keys():
        suite, model = key
        yield Pairing(
            baselines.get(key) or Arm(suite, labels[0], model), treatments.get(key) or Arm(suite, labels[1], model)
        )


def _of_experiments(arms: list[Arm], folders: list[RunFolder]) -> Iterator[Pairing]:
    by_suite: dict[str, dict[str, list[Arm]]] = {}
    for arm in arms:
        by_suite.setdefault(arm.suite, {}).setdefault(arm.model, []).append(arm)
    for suite, by_model in by_suite.items():
        in_suite = [arm for of_model in by_model.values() for arm in of_model]
        for model, of_model in by_model.items():
            name = _baseline_name(of_model, folders)
            declared = next((arm for arm in in_suite if arm.variant == name), None)
            baseline = _baseline_among(of_model, name, declared) or Arm(suite, "" if declared else name, model)
            for treatment in [arm for arm in of_model if arm is not baseline] or [Arm(suite, "", model)]:
                yield Pairing(baseline, treatment)


def _baseline_name(arms: list[Arm], folders: list[RunFolder]) -> str:
    names = sorted({name for arm in arms for name in arm.baselines})
    if not names:
        file = next((trial.file for arm in arms for trial in arm.all_trials()), folders[0].path)
        raise FatalError(
            f"{named(file)} does not say which variant is the baseline, as with `vally eval`; "
            "name the two runs with `--baseline DIR --treatment DIR`"
        )
    if len(names) > 1:
        raise FatalError(
            f"the results for {quote(arms[0].suite)} have {series(names)} as the baseline; give one experiment only"
        )
    return names[0]


def _baseline_among(arms: list[Arm], name: str, declared: Arm | None) -> Arm | None:
    """An experiment has one baseline. For another model, it is the variant that differs from it in nothing else."""
    if same := [arm for arm in arms if arm.variant == name]:
        return same[0]
    alike = [arm for arm in arms if _differs_in_model_alone(arm, name, declared)]
    return alike[0] if len(alike) == 1 else None


def _differs_in_model_alone(arm: Arm, name: str, declared: Arm | None) -> bool:
    if "=" in name:  # a matrix, whose cells are named like `model=a,skill=none`
        axes = list(set(arm.variant.split(",")) - set(name.split(",")))
        return len(axes) == 1 and (declared is not None or axes[0].endswith(f"={arm.model}"))
    if declared and declared.plans and arm.plans:
        return arm.plans[0].environment == declared.plans[0].environment
    return declared is not None and arm.loaded == declared.loaded
