"""Strict JSON with positions."""

import json
import re
from typing import NoReturn

from evalgate.base import limits
from evalgate.base.source import Source, Span
from evalgate.readers.defects import BadSyntax
from evalgate.readers.node import FLOW, PLAIN, Document, Node, RefusedError, too_deep, too_many_nodes

_TOKEN_START = r"[^\s,:]"


def read_json(source: Source) -> Document:
    """Read what JavaScript's JSON.parse reads."""
    try:
        document = _locate_values(source)
        json.loads(source.text, parse_int=float)
    except RefusedError as refused:
        return refused.document()
    except json.JSONDecodeError as error:
        reason, remedy = (
            error.msg.lower().removesuffix(" at"),
            "correct the JSON; comments and final commas are not allowed",
        )
        if source.text.startswith("\ufeff"):
            reason, remedy = "it starts with a byte order mark", "save it as UTF-8 without a BOM"
        elif "\0" in source.text[:4]:
            reason, remedy = "it is saved as UTF-16", "save it as UTF-8 without a BOM"
        span = Span(source, error.pos, error.pos + 1)
        return RefusedError(BadSyntax(span, reason, remedy)).document()
    return document


def _locate_values(source: Source) -> Document:
    """Decode each scalar and note where it stands. Punctuation is left for json.loads to check."""
    text = source.text
    position = 0

    def refuse_constant(name: str) -> NoReturn:
        raise json.JSONDecodeError(f"{name} is not a number", text, position)

    decode = json.JSONDecoder(parse_int=float, parse_constant=refuse_constant).raw_decode
    find_token = re.compile(_TOKEN_START).search
    outermost = Node([], source, 0, 0, FLOW)
    open_nodes = [outermost]
    key: Node | None = None
    size = 0
    while open_nodes and (token := find_token(text, position)):
        position, char = token.start(), token[0]
        if char in "]}":
            position = open_nodes.pop().end = position + 1
            continue
        parent = open_nodes[-1]
        if char in "[{":
            node = Node([] if char == "[" else {}, source, position, position + 1, FLOW)
            open_nodes.append(node)
        else:
            value, end = decode(text, position)
            node = Node(value, source, position, end, '"' if char == '"' else PLAIN)
        position = node.end
        if type(parent.value) is list:
            parent.value.append(node)
        elif key is None:
            key = node
        else:
            node.key_start, node.key_end = key.start, key.end
            parent.value[key.text or ""] = node
            key = None
        size += 1
        if len(open_nodes) > limits.DEPTH:
            raise too_deep(node.extent)
        if size > limits.NODES:
            raise too_many_nodes(node.extent)
    return Document(source, outermost.value[0] if outermost.value else None, [], size)
