"""Data with positions, as read from YAML or JSON."""

from collections.abc import Iterator, Mapping
from typing import Any, Final, NamedTuple

from evalgate.base import limits
from evalgate.base.source import Source, Span
from evalgate.readers.defects import Defect, OverLimit

PLAIN: Final = ""
BLOCK: Final = "block"
FLOW: Final = "flow"
ALIAS: Final = "alias"
BLOCK_SCALARS: Final = ("|", ">")
QUOTED: Final = ('"', "'")


UNKNOWN = sentinel("UNKNOWN")
"""The value of a node that depends on an undefined param."""


class Node:
    """A scalar, a list of nodes or a dict of nodes. A mapping's value also knows where its key stands."""

    __slots__ = ("end", "key_end", "key_start", "source", "start", "style", "value")

    def __init__(
        self, value: Any, source: Source, start: int, end: int, style: str, key_start: int = -1, key_end: int = -1
    ) -> None:
        self.value = value
        self.source = source
        self.start = start
        self.end = end
        self.style = style
        self.key_start = key_start
        self.key_end = key_end

    def holding(self, value: Any) -> Node:
        return Node(value, self.source, self.start, self.end, self.style, self.key_start, self.key_end)

    def key_node(self, key: str) -> Node:
        return Node(key, self.source, self.key_start, self.key_end, PLAIN)

    @property
    def text(self) -> str | None:
        return self.value if type(self.value) is str else None

    @property
    def items(self) -> list[Node]:
        return self.value if type(self.value) is list else []

    @property
    def fields(self) -> dict[str, Node]:
        return self.value if type(self.value) is dict else {}

    def get(self, key: str) -> Node | None:
        """The value under a key, with null taken as absent."""
        found: Node | None = self.value.get(key) if type(self.value) is dict else None
        return found if found is not None and found.value is not None else None

    def value_of(self, key: str) -> Any:
        found = self.value.get(key) if type(self.value) is dict else None
        return None if found is None else found.value

    def items_of(self, key: str) -> list[Node]:
        value = self.value_of(key)
        return value if type(value) is list else []

    def fields_of(self, key: str) -> dict[str, Node]:
        value = self.value_of(key)
        return value if type(value) is dict else {}

    def texts_of(self, key: str) -> list[Node]:
        """The strings in the list under a key."""
        return [item for item in self.items_of(key) if type(item.value) is str]

    @property
    def raw(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def extent(self) -> Span:
        return Span(self.source, self.start, self.end)

    @property
    def entry(self) -> Span:
        """The key, if there is one, the value, and the rest of the value's last line if a comment fills it."""
        has_comment = self.source.text[self.end : self.end + 80].lstrip(" \t").startswith("#") and self.raw[-1:] != "\n"
        return Span(self.source, self.key_span.start, self.source.end_of_line(self.end) if has_comment else self.end)

    @property
    def key_span(self) -> Span:
        return Span(self.source, self.key_start, self.key_end) if self.key_start >= 0 else self.extent

    @property
    def span(self) -> Span:
        """The text to point at: the value, or its key when the value is empty or starts on a later line."""
        if self.key_start >= 0 and (self.start == self.end or "\n" in self.source.text[self.key_end : self.start]):
            return self.key_span
        return self.extent

    def find(self, fragment: str) -> Span:
        """Where part of a string value is written, or the whole value if it is not written literally."""
        start = self.source.text.find(fragment, self.start, self.end)
        return Span(self.source, start, start + len(fragment)) if start >= 0 else self.span

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += node.items or node.fields.values()

    def data(self, replaced: Mapping[Node, Any] = frozendict()) -> Any:
        """The value without positions."""
        if replaced and self in replaced:
            return replaced[self]
        if type(self.value) is dict:
            return {key: node.data(replaced) for key, node in self.value.items()}
        if type(self.value) is list:
            return [node.data(replaced) for node in self.value]
        return self.value


class Document(NamedTuple):
    source: Source
    root: Node | None
    """None when the text cannot be read; `defects` then says why."""
    defects: list[Defect]
    size: int = 0
    """The number of nodes, with aliases expanded."""
    aliases: Mapping[Node, Node] = frozendict()
    tags: Mapping[Node, str] = frozendict()


class RefusedError(Exception):
    """Reading cannot go on."""

    def __init__(self, defect: Defect) -> None:
        self.defect = defect

    def document(self) -> Document:
        return Document(self.defect.span.source, None, [self.defect])


def too_deep(span: Span) -> RefusedError:
    return RefusedError(OverLimit(span, f"nesting passes the limit of {limits.DEPTH} levels", "flatten the data"))


def too_many_nodes(span: Span) -> RefusedError:
    reason = f"the file expands to more than {limits.NODES:,} values"
    return RefusedError(OverLimit(span, reason, "split the file, or use fewer aliases"))
