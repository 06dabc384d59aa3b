"""What an eval spec may hold."""

from evalgate.base.repair import Operation, repair_by
from evalgate.base.versions import NEVER, Dialect
from evalgate.base.wording import quote
from evalgate.readers.node import Node
from evalgate.readers.truncation import is_sentence_with_colon, lost_code, lost_text
from evalgate.shapes.audit import Audit, BadValue
from evalgate.shapes.records import Breaches, Record, Switch
from evalgate.shapes.repairs import rewriting
from evalgate.shapes.values import (
    ANYTHING,
    FLAG,
    NON_BLANK,
    NON_EMPTY,
    TEXT,
    Choice,
    Either,
    ListOf,
    MapOf,
    Number,
    Pattern,
    Schema,
    Shape,
    Text,
    label,
)
from evalgate.shapes.versioned import Aside, Narrowed, Widened
from evalgate.vally import versions
from evalgate.vally.migration.forms import Place, refusals_at, tag_text
from evalgate.vally.schema.environment import ENVIRONMENT, GRADING_ENVIRONMENT, has_no_entries
from evalgate.vally.schema.grader_entry import GraderShape
from evalgate.vally.schema.values import (
    BARE_REGEX,
    DURATION,
    EFFORT,
    POSITIVE_DURATION,
    REGEX,
    TIMER,
    URL,
    VARIABLE_NAME,
    Unenforced,
)
from evalgate.vally.versions import ADDED_KEYS

ENVIRONMENT_KEYS = ("agent_environment", "environment")

# Where each setting belongs, for the places in which Vally drops it.
_TOP_LEVEL = dict.fromkeys(("stimuli", "scoring", *ENVIRONMENT_KEYS), "move it to the top level")
_STIMULUS_LEVEL = dict.fromkeys(
    ("graders", "rubric", "constraints", "prompt", "turns", "artifacts", "attachments", "simulation"),
    "move it into each stimulus",
)
_SUITE_WIDE = {
    key: f"set it for the whole suite, as `defaults.{key}`"
    for key in ("runs", "model", "judge_model", "executor", "reasoning_effort", "judge_reasoning_effort")
}
_LIMITS = {
    key: f"set it on a stimulus, as `constraints.{key}`"
    for key in ("max_turns", "max_tokens", "max_duration", "max_agent_duration")
}
_SCORING = {key: f"set it for the whole suite, as `scoring.{key}`" for key in ("threshold", "weights")}
_STAGING = dict.fromkeys(("files", "commands", "mcpServers"), "indent it under the environment's key")
# A repository's own tools may well have keys of these names.
_MAYBE_STAGING = dict.fromkeys(
    ("skills", "git", "env"), "if it is meant for Vally, indent it under the environment's key"
)


class RubricItem(Text):
    def mismatch(self, node: Node, name: str, audit: Audit, remedy: str = "") -> None:
        if is_sentence_with_colon(node):
            defect = f"the `: ` in this item makes YAML read {quote(next(iter(node.fields)), 60)} as a key"
            audit.refuse(node.span, defect, "put the whole item in quotes", repair_by(Operation.QUOTE, node.start))
        elif not (node.value is None and lost_code(node)):
            super().mismatch(node, name, audit, remedy)


class Prompt(Text):
    def mismatch(self, node: Node, name: str, audit: Audit, remedy: str = "") -> None:
        if not (node.value is None and lost_text(node)):
            super().mismatch(node, name, audit, remedy)


class Tag(Either):
    def mismatch(self, node: Node, name: str, audit: Audit, remedy: str = "") -> None:
        if type(node.value) in (bool, int, float):
            reason = f"{label(node, name)} is {quote(node.raw)} without quotes, and a tag must be text"
            audit.add(
                BadValue(node.span, reason, "put it in quotes", rewriting(node, tag_text(node)), versions.OBSERVED)
            )
        else:
            super().mismatch(node, name, audit, remedy)


class Blank(Shape):
    def check(self, node: Node, name: str, audit: Audit) -> None:
        if node.value is not None and (node.text is None or node.text.strip()):
            self.mismatch(node, name, audit)


class StimulusShape(Record):
    """Needs a prompt, unless it has turns."""

    def missing(self, node: Node) -> list[str]:
        return super().missing(node) + ([] if "prompt" in node.value or "turns" in node.value else ["prompt"])

    def schema(self, dialect: Dialect) -> Schema:
        return super().schema(dialect) | {"anyOf": [{"required": ["prompt"]}, {"required": ["turns"]}]}


def _inline_or_path(golden: Node) -> Breaches:
    given = golden.fields.keys() & {"inline", "path"}
    if len(given) != 1:
        defect = "both `inline` and `path` are given" if given else "neither `inline` nor `path` is given"
        yield golden, defect, "give exactly one of them"


def _golden(inline: Shape) -> Record:
    fields = {"inline": inline, "path": NON_BLANK}
    return Record(fields, not_null=fields, refuses_others=None, constraints=[_inline_or_path])


def _has_selector(pattern: Node) -> Breaches:
    if not any(map(pattern.get, ("match", "args", "pattern"))):
        yield pattern, "the entry has no `match`, `args` or `pattern`", "add one of them"


def _executor_config(executor: Node) -> Breaches:
    if executor.value_of("name") == "mock" and "config" in executor.fields:
        yield executor.fields["config"], "the `mock` executor takes no `config`", "remove it"


class Executor(Record):
    def check(self, node: Node, name: str, audit: Audit) -> None:
        super().check(node, name, audit)
        if node.value_of("name") == "copilot-sdk" and "config" in node.fields:
            Record({"provider": _PROVIDER}, not_null=["provider"], added=ADDED_KEYS["executor config"]).check(
                node.fields["config"], "config", audit
            )


_POSITIVE = Number(0, exclusive=True)
_TAGS = MapOf(Tag(TEXT, ListOf(Tag(TEXT))))
_NAMED_OR_INLINE = dict.fromkeys(ENVIRONMENT_KEYS, Either(TEXT, ENVIRONMENT))
_ARTIFACT = Pattern(
    r"[\s\S]*", "a glob that names files", lambda text: not set(text.strip().replace("\\", "/").split("/")) <= {"", "."}
)

_PROVIDER_FIELDS = {
    "baseUrl": Pattern(r"\s*[Hh][Tt][Tt][Pp][Ss]?:/*[^/@]+(/[\s\S]*)?", "an HTTP URL without credentials", URL.accepts),
    "type": Choice("openai", "azure", "anthropic"),
    "wireApi": Choice("completions", "responses"),
    "transport": Choice("http", "websockets"),
    "apiKeyEnv": VARIABLE_NAME,
    "bearerTokenEnv": VARIABLE_NAME,
    "azure": Record({"apiVersion": TEXT}, not_null=["apiVersion"]),
    "headers": MapOf(TEXT),
    "modelId": TEXT,
    "wireModel": TEXT,
    "maxPromptTokens": Number(1, whole=True),
    "maxOutputTokens": Number(1, whole=True),
}
_PROVIDER = Record(_PROVIDER_FIELDS, required=["baseUrl"], not_null=_PROVIDER_FIELDS)

_EXECUTOR = Executor({"name": NON_BLANK, "config": ANYTHING}, required=["name"], constraints=[_executor_config])
_NAMED_EXECUTOR = Widened(NON_BLANK, versions.EXECUTOR_CONFIG, Either(NON_BLANK, _EXECUTOR))
_DEFAULTS = Record(
    {
        "runs": Narrowed(Number(0, whole=True), versions.OBSERVED, Number(1, whole=True)),
        "timeout": DURATION,
        "baseline": ANYTHING,
        "model": ANYTHING,
        "executor": Narrowed(Blank(), versions.REFUSES_BLANK_EXECUTOR, _NAMED_EXECUTOR),
        "judge_model": ANYTHING,
        "judge_timeout": Aside(POSITIVE_DURATION, ADDED_KEYS["defaults"]["judge_timeout"]),
        "judge_provider": Switch("source", Record({"source": Choice("copilot-env")}, not_null=["source"]), _PROVIDER),
        "reasoning_effort": EFFORT,
        "judge_reasoning_effort": EFFORT,
    },
    not_null=["runs", "executor", "judge_provider", "reasoning_effort", "judge_reasoning_effort"],
    refuses_others=NEVER,
    added=ADDED_KEYS["defaults"],
    synonyms={"trials": "runs"},
    misplaced={**_TOP_LEVEL, **_STIMULUS_LEVEL, **_LIMITS, **_SCORING},
)

_REPLY_FIELDS = {"output": TEXT, "is_error": FLAG, "structured_output": MapOf(ANYTHING)}
_REPLY = Record(_REPLY_FIELDS, required=["output"], not_null=["structured_output"], refuses_others=None)
_REPLY_BY_PATTERN = Record(
    {"match": BARE_REGEX, "args": MapOf(REGEX, NON_BLANK, empty=False), "pattern": REGEX, **_REPLY_FIELDS},
    required=["output"],
    not_null=["structured_output"],
    refuses_others=None,
    constraints=[_has_selector],
)
_REPLIES = Record(
    {"patterns": ListOf(_REPLY_BY_PATTERN, empty=False), "default": Either(TEXT, _REPLY)},
    not_null=["patterns"],
    refuses_others=None,
)
_SIMULATION = Record(
    {
        "max_iterations": _POSITIVE,
        "tool_overrides": MapOf(Either(TEXT, Switch("patterns", _REPLIES, _REPLY)), NON_BLANK),
    },
    refuses_others=None,
)

_CONSTRAINTS = Record(
    {
        "max_duration": POSITIVE_DURATION,
        "max_agent_duration": POSITIVE_DURATION,
        "max_turns": _POSITIVE,
        "max_tokens": _POSITIVE,
    },
    refuses_others=NEVER,
    removed=refusals_at(Place.CONSTRAINTS),
    synonyms={"timeout": "max_duration"},
    misplaced={**_SUITE_WIDE, **_SCORING},
)

STIMULUS = StimulusShape(
    {
        "name": NON_EMPTY,
        "prompt": Prompt(),
        "turns": ListOf(Prompt(blank=False), empty=False),
        "attachments": ListOf(NON_BLANK, empty=False),
        "tags": _TAGS,
        **_NAMED_OR_INLINE,
        "grading_environment": GRADING_ENVIRONMENT,
        "artifacts": Record(
            {"include": ListOf(_ARTIFACT, empty=False), "exclude": ListOf(_ARTIFACT)},
            required=["include"],
            not_null=["exclude"],
            refuses_others=None,
        ),
        "graders": ListOf(GraderShape(), noun="a grader"),
        "rubric": ListOf(RubricItem(blank=False)),
        "constraints": Unenforced(_CONSTRAINTS),
        "supported_executors": ListOf(NON_BLANK, empty=False),
        "simulation": Unenforced(_SIMULATION),
        "golden_patch": _golden(NON_BLANK),
        "golden_trajectory": _golden(MapOf(ANYTHING)),
        "golden_custom_metrics": _golden(MapOf(ANYTHING)),
        "golden_command": NON_BLANK,
    },
    required=["name"],
    not_null=["prompt", "turns", "attachments", *ENVIRONMENT_KEYS, "supported_executors", "golden_command"],
    refuses_others=versions.REFUSES_UNKNOWN_STIMULUS_KEYS,
    added=ADDED_KEYS["stimulus"],
    removed=refusals_at(Place.STIMULUS),
    synonyms={"assertions": "graders", "input": "prompt"},
    misplaced={
        **_SUITE_WIDE,
        **_LIMITS,
        **_SCORING,
        **_STAGING,
        **dict.fromkeys(
            ("config", "defaults"),
            "move it to the top-level `defaults`; one stimulus's time limit is `constraints.max_duration`",
        ),
        "scoring": "move it to the top level; it applies to the whole suite",
    },
    hints={**_MAYBE_STAGING, "description": "make it a YAML comment", "setup": "did you mean `agent_environment`?"},
)
SPEC = Record(
    {
        "name": NON_BLANK,
        "description": ANYTHING,
        "version": ANYTHING,
        "type": ANYTHING,
        "tags": _TAGS,
        "defaults": _DEFAULTS,
        "config": _DEFAULTS,
        "scoring": Unenforced(
            Record(
                {
                    "weights": Aside(Unenforced(MapOf(Number(0)), has_no_entries), versions.READS_SCORING),
                    "threshold": Aside(Number(0, 1), versions.READS_SCORING),
                    "timeout": TIMER,
                },
                not_null=["threshold", "timeout"],
                added=ADDED_KEYS["scoring"],
                refuses_others=NEVER,
            )
        ),
        **_NAMED_OR_INLINE,
        "grading_environment": GRADING_ENVIRONMENT,
        "stimuli": ListOf(STIMULUS, empty=False, noun="a stimulus"),
    },
    required=["name", "stimuli"],
    required_in={"name": versions.REFUSES_NO_NAME},
    not_null=ENVIRONMENT_KEYS,
    refuses_others=versions.REFUSES_UNKNOWN_TOP_KEYS,
    added=ADDED_KEYS["top"],
    removed=refusals_at(Place.SUITE),
    synonyms={"scenarios": "stimuli"},
    misplaced={
        **_STIMULUS_LEVEL,
        **_SUITE_WIDE,
        **_LIMITS,
        **_SCORING,
        **_STAGING,
        "timeout": "move it under `defaults:`",
    },
    hints=_MAYBE_STAGING | dict.fromkeys(("area", "metadata"), "move it under `tags:`, or make it a comment"),
)
