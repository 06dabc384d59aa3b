"""The shape of one grader, which depends on its type."""

from typing import NamedTuple

from evalgate.base.repair import NO_REPAIR, Repair
from evalgate.base.source import Span
from evalgate.base.versions import ALWAYS, Dialect
from evalgate.base.wording import nearest, quote, series
from evalgate.readers.node import UNKNOWN, Node
from evalgate.readers.truncation import lost_text
from evalgate.shapes.audit import Audit
from evalgate.shapes.repairs import renaming
from evalgate.shapes.values import (
    ANYTHING,
    Either,
    ListOf,
    MapOf,
    Schema,
    Shape,
    or_null,
)
from evalgate.vally import versions
from evalgate.vally.schema.graders import GRADER_ENTRY, GRADER_TYPES, GraderType

_CUSTOM_CONFIG = Either(MapOf(ANYTHING), ListOf(ANYTHING))
_CONFUSED_KEYS = ("pattern", "substring", "value")


class MissingConfig(NamedTuple):
    span: Span
    type: str
    keys: tuple[str, ...]
    remedy: str
    repair: Repair


class GraderShape(Shape):
    def check(self, node: Node, name: str, audit: Audit) -> None:
        doubts = audit.doubts
        type_name, config = node.value_of("type"), node.get("config")
        grader = GRADER_TYPES.get(type_name) if type(type_name) is str else None
        entry = node
        if grader and config and config.value == []:
            config = None
        if grader and (absent := _absent_keys(grader, config)):
            entry, config = _report_absent(node, grader, absent, audit)
        GRADER_ENTRY.check(entry, name, audit)
        if config:
            (grader.config if grader else _CUSTOM_CONFIG).check(config, "config", audit)
        if audit.doubts > doubts:
            audit.unsound.add(node)

    def schema(self, dialect: Dialect) -> Schema:
        cases = []
        types = {
            name: each for name, each in GRADER_TYPES.items() if dialect.has(versions.ADDED_GRADERS.get(name, ALWAYS))
        }
        for type_name, grader in types.items():
            config = grader.config.schema(dialect) | ({"required": list(grader.needs)} if grader.needs else {})
            if grader.needs_one_of:
                config["anyOf"] = [{"required": [key]} for key in grader.needs_one_of]
            then: Schema = {"properties": {"config": config}, "required": ["config"]}
            if not (grader.needs or grader.needs_one_of):
                then = {"properties": {"config": or_null(config)}}
            cases.append({"if": {"properties": {"type": {"const": type_name}}}, "then": then})
        schema: Schema = GRADER_ENTRY.schema(dialect) | {"allOf": cases}
        schema["properties"]["type"] = {"anyOf": [{"enum": list(types)}, {"type": "string"}]}
        return schema


def _absent_keys(grader: GraderType, config: Node | None) -> tuple[str, ...]:
    if config is None:
        return grader.needs or grader.needs_one_of
    fields = config.value
    if type(fields) is not dict:
        return ()
    if grader.needs_one_of:
        given = (fields[key].value for key in grader.needs_one_of if key in fields)
        has_one = any(value.strip() if type(value) is str else value not in (None, []) for value in given)
        return () if has_one else grader.needs_one_of
    return tuple([key for key in grader.needs if key not in fields or fields[key].value in (None, "")])


def _report_absent(node: Node, grader: GraderType, absent: tuple[str, ...], audit: Audit) -> tuple[Node, Node | None]:
    """Report the absence, and return the entry and its config without the keys that explain it."""
    type_name, config = node.value_of("type"), node.get("config")
    given = config.fields if config else {}
    misplaced = [key for key in node.fields if key in grader.config.fields]
    misnamed = [
        key
        for key in given
        if key not in grader.config.fields
        and (key == "<<" or nearest(key, absent) or (key in _CONFUSED_KEYS and set(absent) & set(_CONFUSED_KEYS)))
    ]
    misnamed_config = [key for key in node.fields if key != "config" and not config and nearest(key, ["config"])]

    keys, repair = series(absent, "or"), NO_REPAIR
    if misplaced:
        remedy = f"indent {series(misplaced)} under `config:`"
    elif misnamed_config:
        remedy = f"rename {quote(misnamed_config[0])} to `config`"
        holds_keys = not node.fields_of(misnamed_config[0]).keys().isdisjoint(absent)
        repair = renaming(node, misnamed_config[0], ["config"]) if holds_keys else NO_REPAIR
    elif misnamed and "<<" not in misnamed:
        remedy = f"write {keys} in place of {series(misnamed)}"
        is_only_one = (len(absent) == 1 or grader.needs_one_of) and given[misnamed[0]].value
        repair = renaming(config, misnamed[0], absent) if config and is_only_one else NO_REPAIR
    else:
        remedy = (
            f"set {series(absent, 'or' if grader.needs_one_of else 'and')} under `config:`, and check its indentation"
        )
    cut_short = any(key in given and key in _CONFUSED_KEYS and lost_text(given[key]) for key in absent)
    if cut_short or any(value.value is UNKNOWN for value in node.fields.values()):
        audit.doubts += 1
    else:
        audit.add(MissingConfig(node.extent, type_name, absent, remedy, repair))
    rest = _without(config, [*absent, *misnamed]) if config and given else None
    return _without(node, misplaced + misnamed_config), rest


def _without(mapping: Node, keys: list[str]) -> Node:
    return mapping.holding({key: value for key, value in mapping.fields.items() if key not in keys})
