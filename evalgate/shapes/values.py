"""Shapes of scalars, lists and free mappings."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from evalgate.base.versions import Dialect
from evalgate.base.wording import did_you_mean, quote, series
from evalgate.readers.node import PLAIN, UNKNOWN, Node
from evalgate.shapes.audit import Audit
from evalgate.shapes.repairs import only_meaning, rewriting

type Schema = dict[str, Any]


def describe(node: Node) -> str:
    value = node.value
    if type(value) in (dict, list):
        noun = "mapping" if type(value) is dict else "list"
        return f"a {noun}" if value else f"an empty {noun}"
    if value is None:
        return "empty"
    if type(value) is str:
        return f"the text {quote(value, 60)}"
    return f"the {'boolean' if type(value) is bool else 'number'} {quote(node.raw, 60)}"


def label(node: Node, name: str) -> str:
    """`name` is the value's key or, for an item, the words for one."""
    return (quote(name) if node.key_start >= 0 else name) if name else "the file"


class Shape:
    """Accepts anything."""

    expected = "anything"
    types: tuple[type, ...] = ()

    def check(self, node: Node, name: str, audit: Audit) -> None:
        pass

    def schema(self, dialect: Dialect) -> Schema:
        return {}

    def mismatch(self, node: Node, name: str, audit: Audit, remedy: str = "") -> None:
        if node.value is UNKNOWN or audit.full:
            audit.doubts += 1
            return
        repair = rewriting(node, self.meant_by(node))
        if not remedy and str in self.types and type(node.value) in (bool, int, float):
            remedy = "put it in quotes"
        elif not remedy and float in self.types and re.fullmatch(r"[0-9.]+", node.text or ""):
            remedy = "remove the quotes"
        defect = f"{label(node, name)} is {describe(node)} and must be {self.expected}"
        audit.refuse(node.span, defect, remedy or f"write {self.expected}", repair)

    def meant_by(self, node: Node) -> str | float | None:
        """The value that a refused one surely stands for."""
        return None


class Text(Shape):
    types: tuple[type, ...] = (str,)

    def __init__(self, *, empty: bool = True, blank: bool = True) -> None:
        self.empty = empty
        self.blank = blank
        self.expected = "text" if empty and blank else "text that is not empty"

    def check(self, node: Node, name: str, audit: Audit) -> None:
        value = node.value
        if type(value) is not str or not (value or self.empty) or not (self.blank or value.strip()):
            self.mismatch(node, name, audit)

    def meant_by(self, node: Node) -> str | None:
        return node.raw if type(node.value) in (bool, int, float) and node.style == PLAIN else None

    def schema(self, dialect: Dialect) -> Schema:
        return {"type": "string"} | ({} if self.empty and self.blank else {"minLength": 1})


class Pattern(Shape):
    """Text of a given form. The regex must mean the same in Python and in JSON Schema."""

    types = (str,)

    def __init__(self, regex: str, expected: str, accepts: Callable[[str], bool] = lambda _: True) -> None:
        self.regex = regex
        self.expected = expected
        self.accepts = accepts

    def check(self, node: Node, name: str, audit: Audit) -> None:
        value = node.value
        if type(value) is not str or not re.fullmatch(self.regex, value) or not self.accepts(value):
            self.mismatch(node, name, audit, f"write {self.expected}")

    def schema(self, dialect: Dialect) -> Schema:
        return {"type": "string", "pattern": f"^(?:{self.regex})$"}


class Choice(Shape):
    types = (str,)

    def __init__(self, *choices: str) -> None:
        self.choices = choices
        self.expected = series(choices, "or")

    def check(self, node: Node, name: str, audit: Audit) -> None:
        if node.text not in self.choices:
            self.mismatch(node, name, audit, did_you_mean(node.text or "", self.choices, f"write {self.expected}"))

    def meant_by(self, node: Node) -> str | None:
        return only_meaning(node.text, self.choices) if node.text else None

    def schema(self, dialect: Dialect) -> Schema:
        return {"enum": list(self.choices)}


class Flag(Shape):
    types = (bool,)

    def __init__(self, *, only_true: bool = False) -> None:
        self.only_true = only_true
        self.expected = "`true`" if only_true else "`true` or `false`"

    def check(self, node: Node, name: str, audit: Audit) -> None:
        if node.value is not True and (self.only_true or node.value is not False):
            self.mismatch(node, name, audit, f"write {self.expected}, without quotes")

    def meant_by(self, node: Node) -> bool | None:
        return {"true": True, "false": None if self.only_true else False}.get((node.text or "").lower())

    def schema(self, dialect: Dialect) -> Schema:
        return {"const": True} if self.only_true else {"type": "boolean"}


class Number(Shape):
    types = (int, float)

    def __init__(
        self, low: float = -math.inf, high: float = math.inf, *, whole: bool = False, exclusive: bool = False
    ) -> None:
        self.low, self.high, self.whole, self.exclusive = low, high, whole, exclusive
        self.expected = "a whole number" if whole else "a number"
        if high < math.inf:
            self.expected += f" between {low} and {high}" if exclusive else f" from {low} to {high}"
        elif low > -math.inf:
            self.expected += f" above {low}" if exclusive else f" of at least {low}"

    def check(self, node: Node, name: str, audit: Audit) -> None:
        if not self._accepts(node.value):
            self.mismatch(node, name, audit)

    def meant_by(self, node: Node) -> float | None:
        if not re.fullmatch(r"[0-9]{1,15}(\.[0-9]{1,4})?", node.text or ""):
            return None
        number = float(node.value) if "." in node.value else int(node.value)
        return number if self._accepts(number) else None

    def _accepts(self, value: Any) -> bool:
        return (
            type(value) in self.types
            and math.isfinite(value)
            and (self.low < value < self.high if self.exclusive else self.low <= value <= self.high)
            and not (self.whole and value % 1)
        )

    def schema(self, dialect: Dialect) -> Schema:
        keywords = ("exclusiveMinimum", "exclusiveMaximum") if self.exclusive else ("minimum", "maximum")
        bounds = {
            key: bound for key, bound in zip(keywords, (self.low, self.high), strict=True) if math.isfinite(bound)
        }
        return {"type": "integer" if self.whole else "number", **bounds}


class ListOf(Shape):
    types = (list,)

    def __init__(self, item: Shape, *, empty: bool = True, unique: bool = False, noun: str = "") -> None:
        self.item, self.empty, self.unique, self.noun = item, empty, unique, noun
        self.expected = "a list" if empty else "a list that is not empty"

    def check(self, node: Node, name: str, audit: Audit) -> None:
        if type(node.value) is not list or not (node.value or self.empty):
            self.mismatch(node, name, audit, f"write {self.expected}, with `- ` before each item")
            return
        noun = self.noun or f"an item of {quote(name)}"
        for item in node.value:
            self.item.check(item, noun, audit)
        if self.unique:
            for item in repeats(node.value, lambda item: item.text):
                audit.refuse(item.span, f"{quote(name)} lists {quote(item.value)} twice", "remove the repeat")

    def schema(self, dialect: Dialect) -> Schema:
        bounds = ({} if self.empty else {"minItems": 1}) | ({"uniqueItems": True} if self.unique else {})
        return {"type": "array", "items": self.item.schema(dialect), **bounds}


class MapOf(Shape):
    """A mapping whose keys are the author's own."""

    types = (dict,)

    def __init__(self, value: Shape, keys: Shape | None = None, *, empty: bool = True) -> None:
        self.value, self.keys, self.empty = value, keys, empty
        self.expected = "a mapping" if empty else "a mapping that is not empty"

    def check(self, node: Node, name: str, audit: Audit) -> None:
        if type(node.value) is not dict or not (node.value or self.empty):
            self.mismatch(node, name, audit)
            return
        for key, field in node.value.items():
            if self.keys:
                self.keys.check(field.key_node(key), f"a key of {quote(name)}", audit)
            self.value.check(field, key, audit)

    def schema(self, dialect: Dialect) -> Schema:
        names = {"propertyNames": self.keys.schema(dialect)} if self.keys else {}
        return {"type": "object", "additionalProperties": self.value.schema(dialect), **names}


class Either(Shape):
    """One of several shapes, told apart by the type of the value."""

    def __init__(self, *shapes: Shape) -> None:
        self.shapes = shapes
        self.by_type = {kind: shape for shape in shapes for kind in shape.types}
        self.types = tuple(self.by_type)
        self.expected = " or ".join(shape.expected for shape in shapes)

    def check(self, node: Node, name: str, audit: Audit) -> None:
        shape = self.by_type.get(type(node.value))
        if shape:
            shape.check(node, name, audit)
        else:
            self.mismatch(node, name, audit)

    def schema(self, dialect: Dialect) -> Schema:
        return {"anyOf": [shape.schema(dialect) for shape in self.shapes]}


def or_null(schema: Schema) -> Schema:
    """Editors explain a list of types better than alternatives."""
    if "type" in schema and "allOf" not in schema:
        return schema | {"type": [schema["type"], "null"]}
    return {"anyOf": [schema, {"type": "null"}]} if schema else schema


def repeats(nodes: Iterable[Node], key: Callable[[Node], object]) -> Iterable[Node]:
    """The nodes whose key, if they have one, was seen before."""
    seen = set()
    for node in nodes:
        identity = key(node)
        if identity in seen:
            yield node
        elif identity is not None:
            seen.add(identity)


ANYTHING = Shape()
TEXT = Text()
NON_EMPTY = Text(empty=False)
NON_BLANK = Text(blank=False)
FLAG = Flag()
