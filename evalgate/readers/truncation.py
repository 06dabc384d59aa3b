"""Unquoted text that YAML cuts short by reading ` #` as the start of a comment."""

import re

from evalgate.base.source import Span
from evalgate.readers.node import PLAIN, Node

_CODE_TOKEN = r"#(?::|(?:if|elif|else|endif|region|endregion|pragma|nullable|define|undef|error|warning|line)\b)"
# On a line of its own it is far more often a comment, unless it opens like code or a number.
_LOST = re.compile(rf"(?:[ \t]+|[ \t]*\r?\n(?P<margin> +)(?={_CODE_TOKEN}|#[0-9]+ ))(?P<lost>#(?!evalgate:)\S[^\r\n]*)")


def lost_text(node: Node) -> Span | None:
    """What follows the value after a `#` that no space follows, up to any real comment."""
    text = node.source.text
    found = _LOST.match(text, node.end) if node.style == PLAIN else None
    if not found or (found["margin"] is not None and len(found["margin"]) <= _indentation(node)):
        return None
    lost = found["lost"].replace("\t", " ").partition(" # ")[0].rstrip()
    return Span(node.source, found.start("lost"), found.start("lost") + len(lost))


def _indentation(node: Node) -> int:
    """Of its key or its dash, past which a line continues the value."""
    owner = node.key_start if node.key_start >= 0 else max(node.source.text.rfind("-", 0, node.start), 0)
    return owner - node.source.start_of_line(owner)


def lost_code(node: Node) -> Span | None:
    """The same, where it opens with a C# directive such as `#if`."""
    lost = lost_text(node)
    return lost if lost and re.compile(_CODE_TOKEN).match(node.source.text, lost.start) else None


def is_surely_text(node: Node, lost: Span) -> bool:
    """Before any other word than a number or a directive, the `#` may be a comment that lacks its space."""
    return node.value is None or lost.text[1].isdigit() or lost_code(node) is not None


def is_sentence_with_colon(node: Node) -> bool:
    """Whether a list item that reads as a mapping was meant as `some text: more text`."""
    if len(node.fields) != 1 or node.raw[:1] in "{&*!?\"'":
        return False
    (value,) = node.fields.values()
    return (
        type(value.value) not in (dict, list) and value.style in (PLAIN, '"', "'") and value.span.line == node.span.line
    )
