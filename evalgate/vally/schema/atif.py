"""What an ATIF trajectory may hold."""

from evalgate.base.wording import quote
from evalgate.readers.node import Node
from evalgate.shapes.audit import Audit
from evalgate.shapes.records import Breaches, Record, Variants
from evalgate.shapes.values import (
    ANYTHING,
    NON_EMPTY,
    TEXT,
    Choice,
    Either,
    ListOf,
    MapOf,
    Number,
    Pattern,
    Shape,
    repeats,
)


def _open(required: dict[str, Shape], **optional: Shape) -> Record:
    return Record(required | optional, required=list(required), not_null=list(required), refuses_others=None)


def _names_a_trajectory(reference: Node) -> Breaches:
    if not (reference.get("trajectory_id") or reference.get("session_id")):
        yield reference, "the reference has neither `trajectory_id` nor `session_id`", "add one of them"


class _Extra(Shape):
    """Free-form, but for the type of a system event."""

    def check(self, node: Node, name: str, audit: Audit) -> None:
        management = node.get("context_management")
        if management and (kind := management.get("type")):
            TEXT.check(kind, "type", audit)


class _Subagents(Shape):
    def check(self, node: Node, name: str, audit: Audit) -> None:
        ListOf(_SUBAGENT).check(node, name, audit)
        identifiers = [found for child in node.items if (found := child.get("trajectory_id"))]
        for repeat in repeats(identifiers, lambda identifier: identifier.text):
            audit.refuse(repeat.span, f"two subagents have the id {quote(repeat.value)}", "give each its own")


_COUNT = Number(0, whole=True)
_TOKENS = ("prompt_tokens", "completion_tokens", "cached_tokens", "cache_write_tokens")
_IMAGE = _open({"path": TEXT, "media_type": Choice("image/jpeg", "image/png", "image/gif", "image/webp")})
_PART = Variants(
    {
        "text": _open({"text": TEXT}),
        "image": _open({"source": _IMAGE}),
        "image_url": _open({"image_url": _open({"url": TEXT})}),
    }
)
_CONTENT = Either(TEXT, ListOf(_PART))
_REFERENCE = Record(
    {"trajectory_id": NON_EMPTY, "session_id": NON_EMPTY, "trajectory_path": TEXT},
    refuses_others=None,
    constraints=[_names_a_trajectory],
)
_RESULT = _open({}, source_call_id=TEXT, content=_CONTENT, subagent_trajectory_ref=ListOf(_REFERENCE))
_STEP = _open(
    {"step_id": Number(), "source": Choice("system", "user", "agent"), "message": _CONTENT},
    model_name=TEXT,
    reasoning_content=TEXT,
    extra=_Extra(),
    tool_calls=ListOf(_open({"tool_call_id": TEXT, "function_name": TEXT, "arguments": MapOf(ANYTHING)})),
    observation=_open({"results": ListOf(_RESULT)}),
    metrics=_open({}, cost_usd=Number(), **dict.fromkeys(_TOKENS, _COUNT)),
)
_REQUIRED: dict[str, Shape] = {
    "schema_version": Pattern(r"ATIF-[\s\S]*", "a version such as `ATIF-v1.6`"),
    "agent": _open({"name": NON_EMPTY, "version": NON_EMPTY}, model_name=TEXT),
    "steps": ListOf(_STEP, empty=False, noun="a step"),
}
_OPTIONAL: dict[str, Shape] = {
    "final_metrics": _open(
        {}, total_cost_usd=Number(), total_steps=_COUNT, **{f"total_{key}": _COUNT for key in _TOKENS}
    ),
    "subagent_trajectories": _Subagents(),
}
_SUBAGENT = _open(_REQUIRED | {"trajectory_id": NON_EMPTY}, session_id=NON_EMPTY, **_OPTIONAL)
TRAJECTORY = _open(_REQUIRED | {"session_id": NON_EMPTY}, trajectory_id=NON_EMPTY, **_OPTIONAL)
