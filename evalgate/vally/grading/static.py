"""The static grader: what Vally would say of a response and a workspace, without running anything."""

from collections.abc import Callable, Mapping
from enum import Enum
from functools import partial
from typing import NamedTuple

from evalgate.readers.node import Node
from evalgate.vally.grading.scripts import effect_of
from evalgate.vally.grading.trajectory import Act, Trajectory
from evalgate.vally.grading.workspace import Workspace
from evalgate.vally.model.suite import Grader
from evalgate.vally.patterns.globs import parse_glob
from evalgate.vally.patterns.regex import InvalidRegexError, RegexEngine
from evalgate.vally.patterns.texts import Texts
from evalgate.vally.schema.graders import Reads

TOOL_LISTS = ("required", "disallowed", "sequence", "parallel")


class Grade(Enum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"
    """A failure that also fails the trial, whatever its score."""
    UNDECIDED = "undecided"

    @property
    def failed(self) -> bool:
        return self in (Grade.FAIL, Grade.ERROR)


class Attempt(NamedTuple):
    """What an agent leaves behind. A part that is not known is None."""

    trajectory: Trajectory | None
    workspace: Workspace | None
    diff: str | None
    may_be_built: bool = True
    """Whether to allow for what a command grader may do to files without naming them, as an error must."""


def grade(grader: Grader, attempt: Attempt, engine: RegexEngine) -> Grade:
    """Raises UndecidedError where a limit is reached or a file cannot be read."""
    if not grader.sound:
        return Grade.UNDECIDED
    turn, scope = grader.node.value_of("turn"), grader.node.value_of("scope")
    try:
        if grader.reads in (Reads.OUTPUT, Reads.TRANSCRIPT, Reads.EVENTS) and attempt.trajectory:
            return _grade_trajectory(grader, attempt.trajectory, engine)
        if turn is not None or scope is not None:
            return Grade.UNDECIDED
        if grader.reads is Reads.FILES and attempt.workspace:
            workspace = seen_by(grader, attempt.workspace, may_be_built=attempt.may_be_built)
            return grade_files(grader, workspace, engine)
        if grader.reads is Reads.DIFF and attempt.diff is not None:
            if grader.type == "diff-empty":
                return _verdict(not attempt.diff.strip())
            return _look_for(grader, Texts([attempt.diff]), engine)
    except InvalidRegexError:
        pass
    return Grade.UNDECIDED


def seen_by(grader: Grader, workspace: Workspace, *, may_be_built: bool) -> Workspace:
    """The workspace once the command graders before this one have run."""
    if not grader.after_scripts:
        return workspace
    effect = effect_of(grader.after_scripts)
    return workspace.after(effect if may_be_built else effect.as_named)


def grade_files(grader: Grader, workspace: Workspace, engine: RegexEngine) -> Grade:
    """Also raises InvalidRegexError."""
    glob = parse_glob(grader.text("path"))
    if glob is None or workspace.may_be_altered(glob):
        return Grade.UNDECIDED
    has_needle = partial(finds_needle, grader, engine)
    if grader.needle is None:
        found = any(workspace.select(glob))
    elif grader.uses_regex:
        has_needle(Texts([]))  # an invalid pattern decides nothing, even with no file to run it on
        found = workspace.search(glob, lambda texts: has_needle(texts.with_lf), skipping=("..",))
    else:
        found = workspace.search(glob, has_needle)
    return _verdict(found != grader.negated) if found or not workspace.may_hold_more(glob) else Grade.UNDECIDED


def score(verdicts: Mapping[Grader, Grade], weights: Mapping[str, float]) -> float:
    """The lowest score that Vally could give."""
    return weighted_score({grader: verdict is Grade.PASS for grader, verdict in verdicts.items()}, weights)


def weighted_score(scores: Mapping[Grader, float], weights: Mapping[str, float]) -> float:
    """The mean, or the weighted mean of the means by type."""
    by_type: dict[str, list[float]] = {}
    for grader, earned in scores.items():
        by_type.setdefault(grader.type if weights else "", []).append(earned)
    weighted = total = 0.0
    for kind, listed in by_type.items():
        weight = weights.get(kind, 0) if weights else 1
        weighted += weight * (sum(listed) / len(listed))
        total += weight
    return weighted / total if total else 0.0


def tool_name(entry: Node) -> Node:
    return entry.get("name") or entry


def is_name_only(entry: Node) -> bool:
    return len(entry.fields) <= 1


def _verdict(passed: bool | None) -> Grade:
    return Grade.UNDECIDED if passed is None else Grade.PASS if passed else Grade.FAIL


def finds_needle(grader: Grader, engine: RegexEngine, texts: Texts) -> bool:
    needle = grader.needle.value if grader.needle else ""
    if grader.uses_regex:
        return engine.search(needle, texts)
    return texts.in_lower_case.contain(needle.lower()) if grader.ignores_case else texts.contain(needle)


def _look_for(grader: Grader, texts: Texts, engine: RegexEngine) -> Grade:
    return _verdict(finds_needle(grader, engine, texts) != grader.negated)


def _grade_trajectory(grader: Grader, trajectory: Trajectory, engine: RegexEngine) -> Grade:
    turn, scope = grader.node.value_of("turn"), grader.node.value_of("scope")
    if turn is not None or scope is not None:
        if turn is not None and not trajectory.said(Act.USER):
            return Grade.UNDECIDED
        trajectory = trajectory.only(turn, scope)
        if scope is not None and not trajectory.events and not _asserts_absence(grader):
            return Grade.ERROR
    if grader.reads is Reads.OUTPUT:
        return _look_for(grader, trajectory.output_texts, engine)
    if grader.reads is Reads.TRANSCRIPT:
        return _look_for(grader, trajectory.texts(Act.MESSAGE), engine) if trajectory.said(Act.MESSAGE) else Grade.FAIL
    if grader.type == "tool-calls":
        return _grade_tool_calls(grader, trajectory, engine)
    if count := _COUNTS.get(grader.type):
        return _verdict(_within_budget(grader, count(trajectory), engine))
    decide = _EVENT_GRADERS.get(grader.type)
    return _verdict(decide(grader, trajectory) if decide else None)


def _asserts_absence(grader: Grader) -> bool:
    if grader.type in ("tool-calls", "skill-invocation"):
        return not any(grader.items(key) for key in TOOL_LISTS if key != "disallowed")
    if grader.type == "loop-outcome":
        return not _expects_loop(grader)
    return grader.type == "max-repeat" or (grader.reads is Reads.OUTPUT and grader.negated)


def _expects_loop(grader: Grader) -> bool:
    return "should_loop" in grader.config and bool(grader.config["should_loop"].value)


def _grade_tool_calls(grader: Grader, trajectory: Trajectory, engine: RegexEngine) -> Grade:
    """Decided by tool names. An entry that also looks at arguments is decided only when no name matches it."""
    required, disallowed, sequence, parallel = map(grader.items, TOOL_LISTS)
    called, finished = trajectory.texts(Act.CALL), trajectory.texts(Act.RESULT)

    def matches(entry: Node, names: Texts | str) -> bool:
        return engine.search(tool_name(entry).value, names)

    for entry in (*required, *disallowed, *sequence, *parallel):
        for part in entry.walk():
            engine.search(part.text or "", "")  # an invalid pattern decides nothing
        if not is_name_only(entry) and (matches(entry, called) or matches(entry, finished)):
            return Grade.UNDECIDED
    if trajectory.unanswered_calls is None or (trajectory.unanswered_calls and (sequence or parallel)):
        return Grade.ERROR
    fitting = ({name for name in called.distinct if matches(entry, name)} for entry in sequence)
    later_calls = iter(trajectory.said(Act.CALL))
    passed = (
        all(matches(entry, finished) for entry in required)
        and not any(matches(entry, finished) for entry in disallowed)
        and all(any(map(names.__contains__, later_calls)) for names in fitting)
        and all(matches(entry, called) for entry in parallel)
    )
    return Grade.UNDECIDED if passed and len(parallel) > 1 else _verdict(passed)


def _named_events(act: Act) -> Callable[[Grader, Trajectory], bool]:
    def decide(grader: Grader, trajectory: Trajectory) -> bool:
        seen = set(trajectory.texts(act).distinct)
        required, disallowed = ({item.value for item in grader.items(key)} for key in ("required", "disallowed"))
        return required <= seen and not disallowed & seen

    return decide


def _within_budget(grader: Grader, counts: Mapping[str, int] | None, engine: RegexEngine) -> bool | None:
    if counts is None:
        return None
    watched = [item.value for item in grader.items("tools")] or [""]
    total = sum(count for name, count in counts.items() if any(engine.search(tool, name) for tool in watched))
    return bool(total <= grader.config["max"].value)


def _turns(run: Trajectory) -> dict[str, int] | None:
    return None if run.has_subagents else {"": len(run.said(Act.MESSAGE))}


def _steps(run: Trajectory) -> dict[str, int] | None:
    only_talks = len(run.events) == len(run.said(Act.USER)) + len(run.said(Act.MESSAGE)) and not run.has_subagents
    return {"response": len(run.said(Act.MESSAGE))} if only_talks else None


_COUNTS: dict[str, Callable[[Trajectory], Mapping[str, int] | None]] = {
    "tool-call-count": lambda run: run.calls_by_tool,
    "turn-count": _turns,
    "step-count": _steps,
}
_EVENT_GRADERS: dict[str, Callable[[Grader, Trajectory], bool | None]] = {
    "exit-success": lambda _, run: bool(run.output),
    "completed": lambda _, run: bool(run.output and run.only(None, "parent").said(Act.MESSAGE)),
    "skill-invocation": _named_events(Act.SKILL),
    "system-event": _named_events(Act.SYSTEM),
    "error-count": lambda _, run: True,  # ATIF has no error events
    "max-repeat": lambda _, run: None if run.said(Act.CALL) else True,
    "loop-outcome": lambda grader, run: None if run.said(Act.CALL) else not _expects_loop(grader),
    "assistant-contains-tool-output": lambda _, run: None if run.said(Act.RESULT) else False,
}
