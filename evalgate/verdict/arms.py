"""The records of a run, sorted into arms: the trials of one suite under one variant and one model."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from evalgate.base import limits
from evalgate.base.errors import FatalError
from evalgate.vally.results.fields import MalformedError, required
from evalgate.vally.results.plans import PlannedArm, read_plan, read_summary, without_graders
from evalgate.vally.results.trials import Origin, Trial, read_origin, read_trial
from evalgate.verdict.files import RunFolder, malformed, named, read_document, records_of

type Locate = Callable[[Origin], str]


@dataclass(eq=False)
class Arm:
    suite: str
    """Its path in the repository, or as the run has it if the repository has no such file."""
    variant: str
    model: str
    trials: dict[str, list[Trial]] = field(default_factory=dict)
    """By stimulus."""
    plans: list[PlannedArm] = field(default_factory=list)
    """Each shard has a copy."""
    baselines: set[str] = field(default_factory=set)
    """The variant that the experiment calls its baseline."""
    eval_hashes: set[str] = field(default_factory=set)

    def all_trials(self) -> Iterator[Trial]:
        return (trial for trials in self.trials.values() for trial in trials)

    @property
    def loaded(self) -> frozenset[str]:
        return frozenset().union(*{trial.loaded for trial in self.all_trials()})


def read_arms(folders: Iterable[RunFolder], locate: Locate) -> list[Arm]:
    arms: dict[tuple[str, str, str], Arm] = {}
    runner_paths: dict[str, str] = {}
    shared: dict[Any, Any] = {}

    def arm_of(origin: Origin, folder: RunFolder) -> Arm:
        key = (locate(origin), origin.variant, origin.model)
        arm = arms.setdefault(key, Arm(*key))
        arm.baselines.update(filter(None, (origin.baseline, folder.manifest.baseline)))
        arm.eval_hashes.update(filter(None, [origin.eval_hash]))
        return arm

    planned, total = [], 0
    for folder in folders:
        by_origin: dict[Origin, dict[str, list[Trial]]] = {}
        for origin, trial in (each for file in folder.results for each in _trials_in(file, shared)):
            if origin not in by_origin:
                by_origin[origin] = arm_of(origin, folder).trials
            if trial:
                by_origin[origin].setdefault(trial.stimulus, []).append(trial)
            if (total := total + 1) > limits.TRIALS:
                raise too_many_trials()
        own_paths = {origin.eval_file: origin.runner_path for origin in sorted(by_origin)}
        runner_paths |= own_paths
        if folder.plan:
            planned.append((folder, own_paths, read_document(folder.plan, read_plan, without_graders)))

    # A plan names a suite from the experiment's file. Only a trial, perhaps of another shard, says where that is.
    for folder, own_paths, entries in planned:
        for origin, plan in entries:
            runner_path = own_paths.get(origin.eval_file) or runner_paths.get(origin.eval_file, "")
            arm_of(origin._replace(runner_path=runner_path), folder).plans.append(shared.setdefault(plan, plan))
    return [arm for _, arm in sorted(arms.items())]


def too_many_trials() -> FatalError:
    return FatalError(f"the results hold or plan more than {limits.TRIALS:,} trials; give fewer suites at a time")


def _trials_in(file: str, shared: dict[Any, Any]) -> Iterator[tuple[Origin, Trial | None]]:
    """A suite that a summary lists comes without a trial."""
    is_known, line = False, 0
    for line, offset, record in records_of(file):
        try:
            kind = required(record, "type", str)
            if kind == "trial-result":
                yield read_origin(record), read_trial(record, file, offset, shared)
            elif kind == "run-summary":
                yield from ((origin, None) for origin in read_summary(record))
        except (MalformedError, RecursionError) as error:
            raise malformed(file, line, error) from None
        is_known = is_known or kind in ("trial-result", "run-summary")
    if line and not is_known:
        raise FatalError(f"{named(file)}, line 1, is not a trial, nor is any other; name the folder that Vally wrote")
