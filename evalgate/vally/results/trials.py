"""A `trial-result` record, cut down to what a verdict needs. No transcript, prompt or error text is kept."""

import re
import zlib
from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

from evalgate.vally.model.suite import means_dormant
from evalgate.vally.results.fields import Record, digest, items, measure, optional, required, section

type Slot = tuple[str, int]
"""A stimulus's name and a trial's index, which is all that `vally compare` pairs by."""
_TIMEOUT = re.compile(r"timed out after \d")


class Ending(Enum):
    COMPLETED = "completed"
    CUT_SHORT = "reached `max_agent_duration`, and was graded as it stood"
    TIMED_OUT = "reached `timeout`"
    CRASHED = "crashed"
    SKIPPED = "was skipped"


class Origin(NamedTuple):
    """What the trials of one suite, variant and model have in common. What a record does not say is empty."""

    eval_file: str
    """From the experiment's file."""
    runner_path: str
    variant: str
    model: str
    baseline: str = ""
    eval_hash: str = ""


class Definition(NamedTuple):
    """Digests of what a stimulus asks and how it is graded."""

    prompt: int
    rubric: int
    graders: int


class Trial(NamedTuple):
    stimulus: str
    run: int
    runs: int
    ending: Ending
    file: str
    offset: int
    passed: bool | None = None
    """None if it was not graded."""
    broken_graders: tuple[str, ...] = ()
    loaded: frozenset[str] = frozenset()
    activated: frozenset[str] = frozenset()
    """Skills, as `skill_key` spells them."""
    tokens: float | None = None
    milliseconds: float | None = None
    checksum: int = 0
    """Tells it from another attempt at the same slot."""
    definition: Definition | None = None
    was_guard: bool = False

    @property
    def is_finished(self) -> bool:
        return self.ending is Ending.COMPLETED or self.ending is Ending.CUT_SHORT


def read_origin(record: Record) -> Origin:
    experiment = section(record, "experiment")
    eval_file = optional(experiment, "evalFile", str) or ""
    return Origin(
        eval_file,
        (optional(record, "evalFilePath", str) or "") if eval_file else required(record, "evalFilePath", str),
        required(record, "variant", str),
        optional(record, "model", str) or "",
        optional(experiment, "baseline", str) or "",
        optional(experiment, "evalHash", str) or "",
    )


def read_trial(record: Record, file: str, offset: int, shared: dict[Any, Any]) -> Trial:
    """`shared` holds one copy of each value that many trials have."""
    name, status = required(record, "stimulus", str), required(record, "status", str)
    name = shared.setdefault(name, name)
    run, runs = optional(record, "trialIndex", int) or 0, optional(record, "totalTrials", int) or 1
    if status != "success":
        timed_out = _TIMEOUT.search(str(record.get("error")))
        ending = Ending.SKIPPED if status == "skipped" else Ending.TIMED_OUT if timed_out else Ending.CRASHED
        return Trial(name, run, runs, ending, file, offset)

    trajectory, grade = required(record, "trajectory", dict), section(record, "gradeResult")
    metrics, stimulus = section(trajectory, "metrics"), section(trajectory, "stimulus")
    was_guard = means_dormant(section(stimulus, "tags").get("expect_activation"))
    loaded = items(section(trajectory, "metadata"), "skillsLoaded", str)
    counts = optional(metrics, "skillActivationBreakdown", dict)
    activated = [name for name, times in counts.items() if times] if counts else []
    # The events are many, so they are searched only where the counts could hide something that matters.
    if was_guard or counts is None or (loaded and not activated):
        activated += _activations_in(required(trajectory, "events", list))
    definition = definition_of(stimulus) if run == 0 else None  # every run has the same
    return Trial(
        name,
        run,
        runs,
        Ending.CUT_SHORT if trajectory.get("endReason") == "agent_timeout" else Ending.COMPLETED,
        file,
        offset,
        optional(grade, "passed", bool),
        _broken_graders(grade),
        _skill_set(loaded, shared),
        _skill_set(activated, shared),
        measure(section(metrics, "tokenUsage"), "totalTokens"),
        measure(metrics, "wallTimeMs"),
        zlib.crc32(ascii(trajectory.get("id")).encode()),
        shared.setdefault(definition, definition),
        was_guard,
    )


def definition_of(stimulus: Record) -> Definition | None:
    prompt = stimulus.get("turns") or stimulus.get("prompt")
    if not prompt:
        return None
    graders = [[each.get("type"), each.get("config") or {}] for each in items(stimulus, "graders", dict)]
    return Definition(digest(prompt), digest(stimulus.get("rubric") or []), digest(graders))


def skill_key(name: str) -> str:
    """Without letter case, and without the `plugin:` that some agents put first."""
    return name.rpartition(":")[2].lower()


def _skill_set(names: list[str], shared: dict[Any, Any]) -> frozenset[str]:
    key = tuple(names)
    skills: frozenset[str] = shared[key] if key in shared else shared.setdefault(key, frozenset(map(skill_key, names)))
    return skills


def _broken_graders(grade: Record) -> tuple[str, ...]:
    broken = [each for each in items(grade, "details", dict) if each.get("status") == "error"]
    if broken:
        return tuple(optional(each, "graderType", str) or "grader" for each in broken)
    return ("grader",) if grade.get("status") == "error" else ()


def _activations_in(events: list[Any]) -> Iterator[str]:
    for event in events:
        if type(event) is dict and event.get("type") == "skill_activation":
            data = section(event, "data")
            yield required(data, "name", str)
            # A suite may know its skill only by the folder.
            *folders, file = (optional(data, "path", str) or "").replace("\\", "/").split("/")
            yield from folders[-1:] if file == "SKILL.md" else ()
