"""Data as YAML text."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from evalgate.fix.edits import Edit
from evalgate.readers.node import PLAIN, QUOTED, Node
from evalgate.readers.yaml_dialect import resolve


class Verbatim(str):
    """A scalar as its author wrote it."""

    __slots__ = ()


class Habits(NamedTuple):
    """A file's habits."""

    newline: str
    step: int
    list_indent: int
    """How far a dash stands to the right of its key."""

    def indent_of(self, value: object) -> str:
        return " " * (self.list_indent if type(value) is list else self.step)


def as_written(node: Node) -> Any:
    """The node's data, with each one-line scalar in its own spelling if that is also safe inside brackets."""
    if type(node.value) is dict:
        return {key: as_written(field) for key, field in node.value.items()}
    if type(node.value) is list:
        return [as_written(item) for item in node.value]
    raw = node.raw
    is_safe = node.style in QUOTED or (
        node.style == PLAIN and not re.search(r"[,\[\]{}]|^[?:]", re.sub(r"\$\{[^}]*\}", "", raw))
    )
    return Verbatim(raw) if is_safe and raw[:1] not in "&!" and "\n" not in raw else node.value


def in_quotes(text: str) -> str:
    return "'" + text.replace("'", "''") + "'" if "\\" in text or '"' in text else f'"{text}"'


def in_style(value: str | float, old: Node) -> str:
    """A scalar to take another's place, with the same quotes if both are text."""
    if type(value) is str and old.style in QUOTED and value.isprintable() and not re.search(r"""["'\\]""", value):
        return f"{old.style}{value}{old.style}"
    return inline(value)


def with_key(entry: Node, key: str) -> Edit:
    old = entry.key_span.text
    return Edit(entry.key_start, entry.key_end, old.replace(old.strip("\"'"), key))


def inline(data: Any) -> str:
    if type(data) is dict:
        return "{" + ", ".join(f"{inline(key)}: {inline(value)}" for key, value in data.items()) + "}"
    if type(data) is list:
        return "[" + ", ".join(map(inline, data)) + "]"
    if type(data) is Verbatim or (
        type(data) is str and re.fullmatch(r"(?:[\w^]|\.\.?/)[\w.$^/\\-]*", data) and resolve(data) == data
    ):
        return str(data)
    return in_quotes(data) if type(data) is str and data.isprintable() else json.dumps(data)


def block(data: Any, layout: Habits) -> Iterator[str]:
    """The lines of a mapping or a list that is not empty, without indentation of their own."""
    if type(data) is list:
        for item in data:
            first, *rest = block(item, layout) if is_nested(item) else [inline(item)]
            yield f"- {first}"
            yield from (f"  {line}" for line in rest)
        return
    for key, value in data.items():
        if is_nested(value):
            yield f"{inline(key)}:"
            yield from (layout.indent_of(value) + line for line in block(value, layout))
        else:
            yield f"{inline(key)}: {inline(value)}"


def is_nested(data: Any) -> bool:
    return type(data) in (dict, list) and bool(data)
