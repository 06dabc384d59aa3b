"""`# evalgate: ignore[rule-id] reason` comments."""

import re
from bisect import bisect_right
from itertools import islice
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.source import Source, Span
from evalgate.readers.node import BLOCK_SCALARS, Node

_DIRECTIVE = r"(?:#|//|<!--)[ \t]*evalgate:[ \t]*ignore\[([^\]\n]{0,500})\]([^\r\n]*)"
_MOST_RULES = 10


class Suppression(NamedTuple):
    span: Span
    rule: str
    reason: str
    lines: range


def read_suppressions(source: Source, root: Node | None = None) -> list[Suppression]:
    """Given a YAML file's root, text inside a value is no comment, and a comment covers the whole value on its line."""
    if "evalgate:" not in source.text:
        return []
    texts = {node for node in root.walk() if node.text is not None} if root else set()
    extents = sorted((_body_start(node), node.end) for node in texts)
    last_lines = {node.span.line: source.line_of(node.end - 1) for node in texts}

    suppressions = []
    covered_from: dict[int, int] = {}
    for found in reversed(list(islice(re.finditer(_DIRECTIVE, source.text), limits.DEFECTS_PER_FILE))):
        index = bisect_right(extents, (found.start(), len(source.text) + 1))
        if index and found.start() < extents[index - 1][1]:
            continue
        span = Span(source, *found.span())
        line = span.line
        if not source.text[source.start_of_line(span.start) : span.start].strip():
            line = covered_from[span.line] = covered_from.get(line + 1, line + 1)
        # A finding about a whole file stands on line 1, which has no line above it.
        lines = range(1 if span.line == 1 else line, max(last_lines.get(line, line), line) + 1)
        reason = found[2].strip().removesuffix("-->").strip(" \t:-")
        rules = found[1].split(",")[:_MOST_RULES]
        suppressions += [Suppression(span, rule.strip(), reason, lines) for rule in reversed(rules)]
    return suppressions[::-1]


def is_suppression(comment: str) -> bool:
    return bool(re.search(_DIRECTIVE, comment))


def _body_start(node: Node) -> int:
    """A block scalar's header line may carry a comment."""
    return node.source.end_of_line(node.start) if node.style in BLOCK_SCALARS else node.start
