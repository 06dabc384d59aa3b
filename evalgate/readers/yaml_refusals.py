"""YAML that Vally refuses or that libyaml cannot read, each with its remedy."""

import re

from evalgate.base.source import Source, Span
from evalgate.readers.defects import BadSyntax, OverLimit
from evalgate.readers.node import BLOCK, FLOW, QUOTED, Node, RefusedError, too_deep


def from_libyaml(source: Source, problem: str, context: str, offset: int) -> RefusedError:
    """libyaml's complaint as a defect."""
    text = source.text
    offset = min(offset, len(text.rstrip()))
    span = Span(source, offset, offset + 1)
    if "nesting depth" in problem:
        return too_deep(span)
    if context == "while scanning an anchor" and text[offset - 1 : offset + 1].rstrip() != "&":
        return odd_anchor(span)
    colon = offset - (text[offset - 1 : offset + 1] in (":{", ":["))  # libyaml takes that one for text
    if text[colon : colon + 1] == ":" and ("unexpected" in problem or text[:colon].rstrip(" ")[-1:] in "\n[{,"):
        return unsupported(span, "a `:` without a key before it or a space after it", "quote the text")
    if text[offset : offset + 1] == "?":
        return question_mark_in_brackets(span)
    if "flow mapping" in context and text[offset : offset + 1] == ":":
        key = text[max(text.rfind("{", 0, offset), text.rfind(",", 0, offset)) + 1 : offset].lstrip()
        if ":" not in key and ("\n" in key or len(key) > 1024):
            return unsupported(span, "a key in braces that spans lines or is very long", "put it on one short line")
    line_above = source.start_of_line(max(source.start_of_line(offset) - 1, 0))
    remedy = "check the indentation here and above, and quote text that has `: `, ` #` or a leading symbol"
    if text[offset : offset + 1] == "\t":
        problem, context, remedy = "a tab is used for indentation", "", "indent with spaces"
    elif (space := text.find(":\xa0", line_above, source.end_of_line(offset))) >= 0:
        span, context = Span(source, space + 1, space + 2), ""
        problem, remedy = "a no-break space follows the colon", "type an ordinary space"
    elif text.startswith("```", offset):
        problem, context, remedy = "this is a Markdown fence", "", "remove the line"
    elif "escape" in problem or "hexdecimal" in problem:
        remedy = "use single quotes, which keep a backslash as it is"
    elif "mapping values" in problem:
        remedy = "quote the text that has `: ` in it, or line this key up with its siblings"
    elif "quoted scalar" in context:
        remedy = "close the quote"
    return invalid(span, f"{problem} {context}".strip().replace("<", "").replace(">", ""), remedy)


def invalid(span: Span, reason: str, remedy: str) -> RefusedError:
    return RefusedError(BadSyntax(span, reason, remedy))


def unsupported(span: Span, form: str, remedy: str) -> RefusedError:
    return RefusedError(OverLimit(span, f"evalgate cannot read {form}", remedy))


def odd_anchor(span: Span) -> RefusedError:
    return unsupported(span, "an anchor name with punctuation or accents", "use letters, digits, `-` and `_`")


def question_mark_in_brackets(span: Span) -> RefusedError:
    return unsupported(span, "unquoted text that opens with `?` in brackets", "quote it")


def check_anchor(node: Node, name: str) -> None:
    """libyaml ends a name at some punctuation that Vally takes as part of it."""
    end = node.source.text.find(name, node.start) + len(name)
    if node.source.text[end : end + 1] in tuple(":?%@`"):
        raise odd_anchor(node.extent)


def check_layout(node: Node, parent: Node | None, text: str) -> None:
    """Refuse a quoted scalar or flow collection that libyaml takes and Vally does not."""
    if text[node.end] == "#":
        span = Span(node.source, node.end, node.end + 1)
        raise invalid(span, "a comment touches the value before it", "put a space before the `#`")
    if parent is None or (parent.style == FLOW and node.style == FLOW) or text.find("\n", node.start, node.end) < 0:
        return
    if parent.style == FLOW and text.find("\n\t", node.start, node.end) < 0:
        return  # checked with the outermost bracket
    owner = node.key_start if node.key_start >= 0 else text.rfind("-", 0, node.start)
    indent = owner - text.rfind("\n", 0, owner) - 1 if parent.style == BLOCK else 0
    exempt = r" *\r?$" if node.style in QUOTED else r"[ \t]*(?:\r?$|#)"
    for found in re.compile(rf"(?m)^(?!{exempt})( {{0,{indent}}})[^ ]").finditer(text, node.start + 1, node.end):
        closes_in_line_with_key = node.style == FLOW and found.end() == node.end and len(found[1]) == indent
        if not closes_in_line_with_key:
            span = Span(node.source, found.end() - 1, node.source.end_of_line(found.start()))
            reason = "this line continues a value but is not indented past its key"
            raise invalid(span, reason, "indent it further, or close the quote or bracket above")
