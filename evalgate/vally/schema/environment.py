"""What an environment may hold, in a spec or under a name in `.vally.yaml`."""

from typing import NamedTuple

from evalgate.base.source import Span
from evalgate.base.versions import NEVER, Dialect
from evalgate.base.wording import nearest, quote
from evalgate.readers.node import UNKNOWN, Node
from evalgate.shapes.audit import Audit
from evalgate.shapes.records import Record, Variants
from evalgate.shapes.values import (
    ANYTHING,
    FLAG,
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
)
from evalgate.shapes.versioned import Aside, Widened
from evalgate.vally import versions
from evalgate.vally.schema.values import DURATION, POSITIVE_DURATION, TIMER, URL, VARIABLE_NAME, Unenforced
from evalgate.vally.versions import ADDED_KEYS


class MissingDest(NamedTuple):
    span: Span
    src: str
    remedy: str


class FileEntryShape(Record):
    """A missing `dest` has a rule of its own."""

    def check(self, node: Node, name: str, audit: Audit) -> None:
        dest = node.value_of("dest")
        if type(node.value) is dict and not (dest and type(dest) is str) and dest is not UNKNOWN:
            misnamed = [key for key in node.fields if key not in self.fields and nearest(key, ["dest"])]
            remedy = "add `dest:` with the path in the workspace; `.` is its top"
            if misnamed or dest not in (None, ""):
                remedy = f"rename {quote(misnamed[0])} to `dest`" if misnamed else "write `dest` as a quoted path"
            audit.add(MissingDest(node.extent, str(node.value_of("src") or "?"), remedy))
            node = node.holding({key: value for key, value in node.fields.items() if key not in misnamed})
        super().check(node, name, audit)

    def mismatch(self, node: Node, name: str, audit: Audit, remedy: str = "") -> None:
        super().mismatch(node, name, audit, "write `{src: PATH, dest: PATH}`")

    def schema(self, dialect: Dialect) -> Schema:
        schema: Schema = super().schema(dialect) | {"required": ["src", "dest"]}
        schema["properties"]["dest"] = NON_EMPTY.schema(dialect)
        return schema


_WORKTREE = {"type": TEXT, "ref": NON_EMPTY, "source": NON_EMPTY, "timeout": TIMER}
_CLONE = {
    "type": TEXT,
    "url": NON_EMPTY,
    "ref": NON_EMPTY,
    "shallow": Either(FLAG, Number(1, whole=True)),
    "sparse": ListOf(NON_EMPTY),
    "timeout": TIMER,
}
_GITS = {
    kind: Record(fields, required=required, not_null=fields, refuses_others=versions.REFUSES_UNKNOWN_GIT_KEYS)
    for kind, fields, required in (("worktree", _WORKTREE, ["ref", "source"]), ("clone", _CLONE, ["url"]))
}
GIT = Widened(Variants({"worktree": _GITS["worktree"]}), versions.GIT_CLONE, Variants(_GITS))


class _Server(Record):
    """Until a version refuses them, other keys are left to the agent's own client."""

    def __init__(self, required: str, **fields: Shape) -> None:
        fields |= {"type": TEXT, "timeout": DURATION}
        super().__init__(fields, required=[required], refuses_others=versions.REFUSES_UNKNOWN_SERVER_KEYS)

    def report_keys(self, node: Node, name: str, missing: list[str], others: list[str], audit: Audit) -> None:
        others = others if audit.dialect.may(versions.REFUSES_UNKNOWN_SERVER_KEYS) else []
        super().report_keys(node, name, missing, others, audit)


_REMOTE_SERVER = _Server("url", url=URL, headers=ANYTHING)
_SERVER = Variants(
    {
        "stdio": _Server("command", command=NON_EMPTY, args=ListOf(TEXT), env=ANYTHING, cwd=ANYTHING),
        "http": _REMOTE_SERVER,
        "sse": _REMOTE_SERVER,
    }
)


def _is_falsy_in_javascript(value: object) -> bool:
    return value in ("", 0)


def has_no_entries(value: object) -> bool:
    """Whether JavaScript's Object.entries finds nothing in a value that is not a mapping."""
    return not (value and isinstance(value, str | list))


ENVIRONMENT = Record(
    {
        "files": Unenforced(
            ListOf(
                FileEntryShape(
                    {"src": NON_EMPTY, "dest": ANYTHING, "dest_root": Choice("workdir", "assets")},
                    required=["src"],
                    not_null=["dest_root"],
                    refuses_others=NEVER,
                    synonyms={"source": "src", "path": "src"},
                )
            ),
            lambda value: value == "",
        ),
        "skills": Unenforced(ListOf(TEXT), lambda value: value == ""),
        "commands": Unenforced(ListOf(TEXT), _is_falsy_in_javascript),
        "commandTimeout": Aside(POSITIVE_DURATION),
        "git": GIT,
        "mcpServers": Aside(Unenforced(MapOf(_SERVER), has_no_entries), versions.OBSERVED),
        "env": Aside(MapOf(Pattern(r"[^\x00]*", "text in quotes"), VARIABLE_NAME), versions.OBSERVED),
    },
    not_null=["git", "env"],
    refuses_others=NEVER,
    added=ADDED_KEYS["environment"],
    synonyms={"setup": "commands"},
)

NAMED_ENVIRONMENT = Record(
    {**ENVIRONMENT.fields, **dict.fromkeys(("commandTimeout", "env"), ANYTHING)},
    refuses_others=NEVER,
    synonyms=ENVIRONMENT.synonyms,
)
"""Vally does not lint one in `.vally.yaml`, so only what is sure to stop set-up counts."""

GRADING_ENVIRONMENT = Record(
    {"files": ListOf(FileEntryShape({"src": NON_EMPTY, "dest": ANYTHING}, required=["src"]))}, not_null=["files"]
)
