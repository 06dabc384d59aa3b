"""Vally's built-in graders: what each reads, and the config that it takes."""

from enum import Enum
from typing import NamedTuple

from evalgate.base.versions import NEVER
from evalgate.base.wording import quote, series
from evalgate.readers.node import Node
from evalgate.shapes.records import Breaches, Record
from evalgate.shapes.values import (
    ANYTHING,
    FLAG,
    NON_BLANK,
    NON_EMPTY,
    TEXT,
    Choice,
    Either,
    Flag,
    ListOf,
    MapOf,
    Number,
    Pattern,
    Shape,
    repeats,
)
from evalgate.shapes.versioned import Aside, Widened
from evalgate.vally import versions
from evalgate.vally.schema.values import BARE_REGEX, DURATION, EFFORT, POSITIVE_DURATION, REGEX, Regex
from evalgate.vally.versions import ADDED_KEYS


class Reads(Enum):
    OUTPUT = "output"
    TRANSCRIPT = "transcript"
    EVENTS = "events"
    FILES = "files"
    DIFF = "diff"
    COMMAND = "command"
    JUDGE = "judge"


class GraderType(NamedTuple):
    reads: Reads
    config: Record
    needs: tuple[str, ...] = ()
    needs_one_of: tuple[str, ...] = ()


def _pattern_or_value(config: Node) -> Breaches:
    if all((config.value_of(key) or "").strip() for key in ("pattern", "value")):
        yield config.fields["value"], "the grader has both `pattern` and `value`", "keep one of them"


def _disjoint_lists(config: Node) -> Breaches:
    required = {item.value for item in config.items_of("required")}
    for item in config.items_of("disallowed"):
        if item.value in required:
            yield item, f"{quote(item.value)} is both required and disallowed", "keep it in one list"


def _tool_matcher(entry: Node) -> Breaches:
    roles = [key for key in ("write_only", "read_only") if entry.value_of(key)]
    if len(roles) == 2:
        yield entry.fields["read_only"], "`write_only` and `read_only` exclude each other", "keep one of them"
    if roles and not entry.get("pattern"):
        yield entry.fields[roles[0]], f"{quote(roles[0])} has no `pattern` to apply to", "add `pattern`"
    if entry.get("at_step") and entry.get("before_step") and entry.value_of("at_step") >= entry.value_of("before_step"):
        yield entry.fields["at_step"], "`at_step` is not before `before_step`", "lower `at_step`"


def _tool_list(**more_fields: Shape) -> ListOf:
    name = Regex(flags_alone=False)
    fields = {"name": name, "command": REGEX, "path": REGEX, "args": MapOf(REGEX), "pattern": name, **more_fields}
    fields |= {"write_only": FLAG, "read_only": FLAG}
    hints = dict.fromkeys(("min_count", "final", "at_step", "before_step"), "only `required` entries take it")
    hints["result"] = "only `required` and `disallowed` entries take it"
    entry = Record(
        fields,
        required=["name"],
        not_null=fields,
        added=ADDED_KEYS["tool call"],
        misplaced=hints,
        constraints=[_tool_matcher],
    )
    return ListOf(Either(name, entry))


_BOUNDS = ("min", "max", "gt", "lt")
_CONDITIONS = (*_BOUNDS, "equals", "tolerance", "matches", "contains", "present", "absent")
_EXCLUDES = {
    "absent": _CONDITIONS[:-1],
    "matches": _BOUNDS,
    "contains": (*_BOUNDS, "equals", "tolerance", "matches"),
}


def _metric_assertion(assertion: Node) -> Breaches:
    given = assertion.fields
    if not given.keys() & _CONDITIONS:
        yield assertion, "the assertion has no condition", f"add {series(_CONDITIONS, 'or')}"
    for key, excluded in _EXCLUDES.items():
        if key in given and (clash := [other for other in excluded if other in given]):
            yield given[key], f"{quote(key)} cannot be combined with {series(clash)}", "write separate assertions"
    if "min" in given and "max" in given and given["min"].value > given["max"].value:
        yield given["min"], "`min` is above `max`", "swap them"
    equals_number = type(assertion.value_of("equals")) in (int, float)
    if "tolerance" in given and not equals_number:
        yield given["tolerance"], "`tolerance` has no numeric `equals`", "add one, or remove `tolerance`"
    if "equals" in given and given.keys() & _BOUNDS and not equals_number:
        yield given["equals"], "`equals` is not a number, but the bounds beside it need one", "remove one or the other"
    if "equals" in given and "matches" in given and given["equals"].text is None:
        yield given["equals"], "`equals` is not text, but `matches` needs text", "remove one or the other"


def _panel(config: Node) -> Breaches:
    def judge(model: Node) -> tuple[str, str | None]:
        return (model.text or model.value_of("model")).strip(), model.value_of("reasoning_effort")

    for model in repeats(config.items_of("models"), judge):
        yield model, "the same judge is listed twice", "remove the repeat, or give it another reasoning effort"
    criteria = config.items_of("criteria")
    for criterion in repeats(criteria, lambda criterion: criterion.value_of("name").strip().lower() or None):
        yield criterion, "two criteria have the same name", "rename one"
    if criteria and all(criterion.value_of("weight") == 0 for criterion in criteria):
        yield config.fields["criteria"], "every criterion has weight 0", "give one of them a weight"


def _program_environment(config: Node) -> Breaches:
    reserved = ("WORKSPACE", "GRADER_INPUT", "ASSETS", "ARTIFACT_DIR", "ARTIFACT_DIR_STRICT")
    for name, value in (config.value_of("env") or {}).items():
        if name.upper() in (f"EVALUATE_{suffix}" for suffix in reserved):
            yield value, f"{quote(name)} is reserved", "remove it; the grader sets it"


_COUNT = Number(0, whole=True)
_FRACTION = Number(0, 1)
_SCALE = Choice("binary", "scale_1_5", "scale_1_10")
_NAMES = ListOf(NON_BLANK, empty=False, unique=True)
_TOOLS = ListOf(Regex(blank=False, flags_alone=False), empty=False)
_LITERALS = Widened(NON_EMPTY, versions.LISTS_OF_LITERALS, Either(NON_EMPTY, ListOf(NON_EMPTY, empty=False)))
_PATTERNS = Either(Regex(empty=False), ListOf(Regex(empty=False), empty=False))
_LOOP = {
    "max_cycle_period": Number(1, 10, whole=True),
    "match": Choice("observation", "name", "name-args"),
    "tools": _TOOLS,
}
_PROCESS = {"args": ListOf(TEXT), "sub_path": TEXT, "timeout": Aside(POSITIVE_DURATION), "env": MapOf(TEXT)}
_EVIDENCE = ("trajectory", "diff", "golden_patch")
_EVIDENCE_KINDS = Widened(Choice(*_EVIDENCE), versions.REPO_EVIDENCE, Choice(*_EVIDENCE, "repo"))
_EVIDENCE_ITEM = Widened(TEXT, versions.EVIDENCE_OPTIONS, Either(_EVIDENCE_KINDS, MapOf(ANYTHING)))
_JUDGE = {
    "prompt": TEXT,
    "scoring": _SCALE,
    "threshold": _FRACTION,
    "output_delivery": Aside(Choice("workspace"), versions.REFUSES_INLINE_DELIVERY),
    "evidence": ListOf(_EVIDENCE_ITEM, unique=True),
}
_JUDGE_NOT_NULL = ("output_delivery", "evidence")
_ASSERTION = {
    "metric": NON_BLANK,
    **dict.fromkeys(_BOUNDS, Number()),
    "equals": Either(Number(), FLAG, TEXT),
    "tolerance": Number(0),
    "matches": BARE_REGEX,
    "contains": NON_EMPTY,
    **dict.fromkeys(("present", "absent"), Flag(only_true=True)),
}
_CRITERION = {
    "name": TEXT,
    "description": TEXT,
    "weight": Number(0),
    "pass_threshold": _FRACTION,
    "required": FLAG,
    "scoring": _SCALE,
}

_CONTAINS = Record(
    {"substring": TEXT, "value": TEXT, "case_sensitive": FLAG, "negate": FLAG},
    misplaced={"ignore_case": "remove it; letter case is ignored unless `case_sensitive: true` is set"},
)
_MATCHES = Record(
    {"pattern": REGEX, "negate": FLAG},
    misplaced=dict.fromkeys(("ignore_case", "case_sensitive", "flags"), "start the pattern with `(?i)` to ignore case"),
)
_NO_CONFIG = Record({})
_BUDGET = GraderType(Reads.EVENTS, Record({"max": _COUNT}), ("max",))
_TOOL_BUDGET = {"max": _COUNT, "tools": _TOOLS}
_NAMED_EVENTS = GraderType(
    Reads.EVENTS,
    Record({"required": _NAMES, "disallowed": _NAMES}, constraints=[_disjoint_lists]),
    needs_one_of=("required", "disallowed"),
)


def _with_negation(subject: str, verb: str, grader: GraderType) -> dict[str, GraderType]:
    return {f"{subject}-{verb}": grader, f"{subject}-not-{verb}": grader}


GRADER_TYPES: dict[str, GraderType] = {
    **_with_negation("output", "contains", GraderType(Reads.OUTPUT, _CONTAINS, ("substring",))),
    **_with_negation("output", "matches", GraderType(Reads.OUTPUT, _MATCHES, ("pattern",))),
    **_with_negation("transcript", "contains", GraderType(Reads.TRANSCRIPT, _CONTAINS, ("substring",))),
    **_with_negation("transcript", "matches", GraderType(Reads.TRANSCRIPT, _MATCHES, ("pattern",))),
    **_with_negation("file", "exists", GraderType(Reads.FILES, Record({"path": TEXT, "negate": FLAG}), ("path",))),
    **_with_negation(
        "file",
        "contains",
        GraderType(Reads.FILES, Record({"path": TEXT, "value": TEXT, "negate": FLAG}), ("path", "value")),
    ),
    **_with_negation(
        "file",
        "matches",
        GraderType(Reads.FILES, Record({"path": TEXT, "pattern": REGEX, "negate": FLAG}), ("path", "pattern")),
    ),
    **_with_negation(
        "diff",
        "contains",
        GraderType(
            Reads.DIFF,
            Record({"pattern": REGEX, "value": TEXT, "negate": FLAG}, constraints=[_pattern_or_value]),
            needs_one_of=("pattern", "value"),
        ),
    ),
    "diff-empty": GraderType(Reads.DIFF, _NO_CONFIG),
    "exit-success": GraderType(Reads.EVENTS, _NO_CONFIG),
    "completed": GraderType(Reads.EVENTS, _NO_CONFIG),
    "tool-calls": GraderType(
        Reads.EVENTS,
        Record(
            {
                "required": _tool_list(
                    result=REGEX,
                    min_count=Number(1, whole=True),
                    final=FLAG,
                    at_step=_COUNT,
                    before_step=Number(1, whole=True),
                ),
                "disallowed": _tool_list(result=REGEX),
                "sequence": _tool_list(),
                "parallel": _tool_list(),
            }
        ),
        needs_one_of=("required", "disallowed", "sequence", "parallel"),
    ),
    "skill-invocation": _NAMED_EVENTS,
    "system-event": _NAMED_EVENTS,
    "assistant-contains-tool-output": GraderType(
        Reads.EVENTS,
        Record({"tools": ListOf(NON_BLANK, empty=False), "pattern": Regex(blank=False)}),
        ("tools", "pattern"),
    ),
    "token-budget": _BUDGET,
    "turn-count": _BUDGET,
    "error-count": _BUDGET,
    "tool-call-count": GraderType(Reads.EVENTS, Record(_TOOL_BUDGET, added=ADDED_KEYS["tool count config"]), ("max",)),
    "step-count": GraderType(Reads.EVENTS, Record(_TOOL_BUDGET), ("max",)),
    "wall-time": GraderType(Reads.EVENTS, Record({"max": DURATION}), ("max",)),
    "max-repeat": GraderType(
        Reads.EVENTS, Record({"max": Number(1, whole=True), **_LOOP}, added=ADDED_KEYS["loop config"]), ("max",)
    ),
    "loop-outcome": GraderType(
        Reads.EVENTS,
        Record({"max_acceptable_retries": _COUNT, "should_loop": FLAG, **_LOOP}, added=ADDED_KEYS["loop config"]),
        ("max_acceptable_retries",),
    ),
    "custom-metrics": GraderType(
        Reads.COMMAND,
        Record(
            {
                "path": NON_BLANK,
                "assertions": ListOf(
                    Record(
                        _ASSERTION,
                        required=["metric"],
                        not_null=_ASSERTION,
                        refuses_others=None,
                        constraints=[_metric_assertion],
                    ),
                    empty=False,
                ),
            }
        ),
        ("assertions",),
    ),
    "run-command": GraderType(
        Reads.COMMAND,
        Record(
            {
                "command": TEXT,
                "expected_exit_code": Number(),
                "stdout_contains": _LITERALS,
                "stderr_contains": _LITERALS,
                "stdout_matches": _PATTERNS,
                "stdout_not_matches": _PATTERNS,
                **_PROCESS,
                "env": Aside(MapOf(TEXT)),
            },
        ),
        ("command",),
    ),
    "program": GraderType(
        Reads.COMMAND,
        Record({"program": TEXT, "shell": FLAG, **_PROCESS}, constraints=[_program_environment]),
        ("program",),
    ),
    "prompt": GraderType(
        Reads.JUDGE,
        Record(
            {"model": TEXT, "reasoning_effort": EFFORT, **_JUDGE},
            not_null=_JUDGE_NOT_NULL,
            added=ADDED_KEYS["judge config"] | ADDED_KEYS["prompt config"],
        ),
    ),
    "panel": GraderType(
        Reads.JUDGE,
        Record(
            {
                "models": ListOf(
                    Either(NON_BLANK, Record({"model": NON_BLANK, "reasoning_effort": EFFORT}, required=["model"])),
                    empty=False,
                ),
                "aggregation": Choice("majority", "unanimous", "mean", "median", "min"),
                "criteria": ListOf(Record(_CRITERION, required=["name"]), empty=False),
                "overall_threshold": _FRACTION,
                **_JUDGE,
            },
            not_null=_JUDGE_NOT_NULL,
            added=ADDED_KEYS["judge config"],
            constraints=[_panel],
        ),
        ("models",),
    ),
}

GRADER_ENTRY = Record(
    {
        "type": TEXT,
        "name": Aside(
            Pattern("[a-z0-9][a-z0-9-]{0,59}", "at most 60 lowercase letters, digits and hyphens"),
            versions.REFUSES_GRADER_NAMES,
        ),
        "oracle_baseline": Aside(Choice("allow-pass"), ADDED_KEYS["grader"]["oracle_baseline"]),
        "must_pass": FLAG,
        "config": ANYTHING,
        "turn": _COUNT,
        "scope": Either(
            Choice("parent", "subagent"), Record({"agent": NON_BLANK}, required=["agent"], refuses_others=None)
        ),
    },
    required=["type"],
    refuses_others=NEVER,
    added=ADDED_KEYS["grader"],
    hints={"weight": "weights go in `scoring.weights`, by grader type"},
    misplaced={
        **{key: "indent it under `config:`" for grader in GRADER_TYPES.values() for key in grader.config.fields},
        "rubric": "move it out of the grader, to the stimulus",
    },
)
