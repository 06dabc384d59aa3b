"""The edits that change one key or one piece of text in place, and the data that they should give."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from evalgate.base.repair import Operation, RepairStep
from evalgate.fix.edits import Edit
from evalgate.fix.yaml_writer import in_quotes, in_style, with_key
from evalgate.readers.node import Document, Node
from evalgate.readers.truncation import lost_text


class ScalarEdit(NamedTuple):
    edit: Edit
    node: Node
    meant: str | float
    is_key: bool = False


class Scalars:
    def __init__(self, root: Node) -> None:
        nodes = list(root.walk())
        self._by_key = {node.key_start: node for node in nodes}
        self._by_start = {node.start: node for node in nodes}
        self._by_lost_text = {lost.start: node for node in nodes if (lost := lost_text(node))}

    def edits_for(self, steps: Iterable[RepairStep]) -> list[ScalarEdit]:
        """Empty if a step's text is not there as written, as when a param supplies it."""
        try:
            return list(map(self._edit_for, steps))
        except LookupError:
            return []

    def _edit_for(self, step: RepairStep) -> ScalarEdit:
        operation, start, value = step
        if operation is Operation.RENAME:
            node = self._by_key[start]
            return ScalarEdit(with_key(node, str(value)), node, value, is_key=True)
        if operation is Operation.WRITE:
            node = self._by_start[start]
            return ScalarEdit(Edit(node.start, node.end, in_style(value, node)), node, value)
        node = self._by_lost_text.get(start) or self._by_start[start]
        last = next(reversed(node.fields.values()), node)  # a sentence with a colon reads as a mapping
        lost = lost_text(last)
        return _quote(node, start if node.start == node.end else node.start, lost.end if lost else node.end)


def data_after(document: Document, root: Node, edits: Iterable[ScalarEdit]) -> Any:
    values: dict[Node, object] = {}
    keys: dict[Node, object] = {}
    for each in edits:
        (keys if each.is_key else values)[each.node] = each.meant
    values |= {alias: values[target] for alias, target in document.aliases.items() if target in values}

    def data(node: Node) -> Any:
        if node in values:
            return values[node]
        if node.fields:
            return {keys.get(field, key): data(field) for key, field in node.fields.items()}
        return list(map(data, node.items)) if node.items else node.value

    return data(root)


def _quote(node: Node, start: int, end: int) -> ScalarEdit:
    """Line breaks fold alike with and without quotes, so the lines stay as they are. An anchor stays outside."""
    properties = re.compile(r"(?:[&!]\S*\s+)*").match(node.source.text, start)
    start = properties.end() if properties else start
    written = node.source.text[start:end]
    folded = "\n".join(line.strip(" \t\r") for line in written.split("\n"))
    meant = re.sub(r"\n(\n*)", lambda found: found[1] or " ", folded)
    return ScalarEdit(Edit(start, end, in_quotes(written)), node, meant)
