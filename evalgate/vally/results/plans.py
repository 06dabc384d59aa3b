"""What Vally meant to run: an experiment's plan and manifest, and the last line of a plain run."""

from typing import NamedTuple

from evalgate.vally.results.fields import MalformedError, Record, digest, items, optional, required, section
from evalgate.vally.results.trials import Origin

RESULTS_FILE = "results.jsonl"
PLAN_FILE = "plan-snapshot.json"
MERGED_MANIFEST = "experiment-manifest.json"
SHARD_MANIFEST = "shard-manifest.json"


class PlannedArm(NamedTuple):
    stimuli: tuple[str, ...]
    """Empty if Vally refused the suite."""
    runs: int
    environment: int
    """A digest."""
    stimuli_in_spec: int
    """Before any filter."""


class Manifest(NamedTuple):
    run_id: str = ""
    plan_digest: str = ""
    baseline: str = ""
    variants: tuple[str, ...] = ()
    shard: int = 1
    shards: int = 1


def read_plan(plan: Record) -> list[tuple[Origin, PlannedArm]]:
    if plan.get("evals") is None:
        raise MalformedError("`evals` is missing")
    planned = []
    for entry in items(plan, "evals", dict):
        model = optional(entry, "model", str) or ""
        origin = Origin(required(entry, "evalFile", str), "", required(entry, "variant", str), model)
        names = tuple(items(entry, "plannedStimulusNames", str))
        # With neither, a filter left the whole suite out.
        if names or entry.get("failure") or entry.get("plannedStimulusCount") != 0:
            runs, total = required(entry, "runs", int), optional(entry, "inputStimulusCount", int) or len(names)
            planned.append((origin, PlannedArm(names, runs, digest(entry.get("environment")), total)))
    return planned


def without_graders(part: Record) -> Record:
    """A JSON object hook. A plan repeats every stimulus's graders for every variant, which is most of its size."""
    return {} if "graders" in part and "name" in part else part


def read_manifest(manifest: Record) -> Manifest:
    experiment, shard = required(manifest, "experiment", dict), section(manifest, "shard")
    return Manifest(
        optional(experiment, "runId", str) or "",
        optional(experiment, "planDigest", str) or "",
        required(experiment, "baseline", str),
        tuple(items(experiment, "variantNames", str)),
        optional(shard, "index", int) or 1,
        optional(shard, "total", int) or 1,
    )


def read_summary(summary: Record) -> list[Origin]:
    """The suites of a `vally eval` run, but for those that a filter left out."""
    return [
        Origin(
            "", required(each, "evalFilePath", str), required(each, "variant", str), optional(each, "model", str) or ""
        )
        for each in items(summary, "evals", dict)
        if each.get("stimuliRun") != 0 or each.get("error")
    ]
