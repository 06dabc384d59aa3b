"""YAML 1.2 values with positions, built from the events of PyYAML's C parser."""

from typing import Any

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent
from yaml.cyaml import CBaseLoader

from evalgate.base import limits
from evalgate.base.source import Source, Span
from evalgate.base.wording import quote
from evalgate.readers import yaml_dialect as dialect
from evalgate.readers import yaml_refusals as refusals
from evalgate.readers.defects import Defect, OverLimit, RepeatedKey
from evalgate.readers.node import (
    ALIAS,
    BLOCK,
    FLOW,
    QUOTED,
    Document,
    Node,
    RefusedError,
    too_deep,
    too_many_nodes,
)

_MOST_MENDS = 30
_MOST_ANCHOR_USES = 100  # Vally's parser refuses more
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}


def read_yaml(source: Source, text: str | None = None) -> Document:
    """Read a file, or in its place `text` of the same length."""
    if source.text.count("\0", 0, 16) > 3:
        return refusals.invalid(source.line(1), "it is saved as UTF-16 or is not text", "save it as UTF-8").document()
    if source.text.find("\n", 0, -1) < 0 and source.text.count("\r") > 1:
        return refusals.invalid(source.line(1), "its lines end in CR alone", "save it with LF or CRLF").document()
    parser_input = dialect.ParserInput(source.text if text is None else text)
    mends = 0
    while True:
        try:
            return _Builder(source, parser_input).build()
        except RefusedError as refused:
            return refused.document()
        except yaml.MarkedYAMLError as error:
            problem, context = error.problem or "", error.context or ""
            opened_earlier = "end of stream" in problem or "simple key" in context
            mark = error.context_mark if opened_earlier and error.context_mark else error.problem_mark
            offset = mark.index if mark else 0
            if not parser_input.mend(problem, offset):
                return refusals.from_libyaml(source, problem, context, offset).document()
            mends += 1
            if mends > _MOST_MENDS:
                span = Span(source, offset, offset + 1)
                return refusals.unsupported(span, "so many stray tabs and colons", "tidy the file").document()
        except UnicodeDecodeError:
            return refusals.unsupported(source.line(1), "a tag with percent escapes", "remove the tag").document()


class _Anchor:
    def __init__(self, node: Node, first_alias: int, size_before: int) -> None:
        self.node = node
        self.first_alias = first_alias
        self.size_before = size_before
        self.inner: list[_Anchor] = []
        self.size = 0  # stays 0 while the node is still being read
        self.uses = 1
        self.weight = 0


class _Builder:
    def __init__(self, source: Source, parser_input: dialect.ParserInput) -> None:
        self.source = source
        self.parser_input = parser_input
        self.next_event: Any = CBaseLoader(parser_input.text).get_event
        self.defects: list[Defect] = []
        self.anchors: dict[str, _Anchor] = {}
        self.anchors_used: list[_Anchor] = []
        self.aliases: dict[Node, Node] = {}
        self.tags: dict[Node, str] = {}
        self.size = 0

    def build(self) -> Document:
        self.next_event()
        start = self.next_event()
        if type(start) is not yaml.DocumentStartEvent:
            return Document(self.source, Node(None, self.source, 0, 0, ""), [])
        if start.version == (1, 1):
            raise refusals.unsupported(self.source.line(1), "YAML 1.1", "remove the `%YAML` line")
        root = self.node(self.next_event(), None, -1, -1, 0)
        self.next_event()
        second = self.next_event()
        if type(second) is yaml.DocumentStartEvent:
            raise refusals.invalid(self.span(second), "a second document starts here", "remove this `---` line")
        return Document(self.source, root, self.defects, self.size, self.aliases, self.tags)

    def span(self, event: Any) -> Span:
        return Span(self.source, event.start_mark.index, event.end_mark.index)

    def node(self, event: Any, parent: Node | None, key_start: int, key_end: int, depth: int) -> Node:
        kind = type(event)
        node = Node(None, self.source, event.start_mark.index, event.end_mark.index, ALIAS, key_start, key_end)
        anchor = None
        if event.anchor:
            if kind is AliasEvent:
                return self.alias(node, event.anchor, depth)
            refusals.check_anchor(node, event.anchor)
            anchor = self.anchors[event.anchor] = _Anchor(node, len(self.anchors_used), self.size)
        self.size += 1
        if kind is ScalarEvent:
            value = event.value
            node.style = style = event.style
            if self.parser_input.originals:
                value = self.parser_input.restore(value, style)
            if event.tag in _TYPED_TAGS if event.tag else not style and value[:1] in dialect.MAY_BE_TYPED:
                value = dialect.resolve(value)
            node.value = value
            if style in QUOTED:
                refusals.check_layout(node, parent, self.parser_input.text)
        else:
            self.collection(node, event, parent, depth + 1)
        if anchor:
            anchor.size = self.size - anchor.size_before
            anchor.inner = self.anchors_used[anchor.first_alias :]
        return node

    def collection(self, node: Node, event: Any, parent: Node | None, depth: int) -> None:
        if depth > limits.DEPTH:
            raise too_deep(node.extent)
        if event.tag:
            self.tags[node] = event.tag
        node.style = FLOW if event.flow_style else BLOCK
        closing = self.mapping(node, depth) if type(event) is MappingStartEvent else self.sequence(node, depth)
        if event.flow_style and closing.end_mark.index > closing.start_mark.index:
            node.end = closing.end_mark.index
            refusals.check_layout(node, parent, self.parser_input.text)

    def sequence(self, node: Node, depth: int) -> Any:
        node.value = items = []
        while type(event := self.next_event()) is not SequenceEndEvent:
            item = self.node(event, node, -1, -1, depth)
            items.append(item)
            node.end = item.end
            if self.size > limits.NODES:
                raise too_many_nodes(item.extent)
        return event

    def mapping(self, node: Node, depth: int) -> Any:
        fields: dict[str, Node] = {}
        node.value = fields
        next_event = self.next_event
        while (kind := type(event := next_event())) is not MappingEndEvent:
            key_start = event.start_mark.index
            if node.style == FLOW and self.source.text[key_start - 1] == "?":
                raise refusals.question_mark_in_brackets(self.span(event))
            if kind is ScalarEvent and not (event.anchor or event.tag or self.parser_input.originals):
                key, key_end = event.value, event.end_mark.index
            else:
                key, key_end = self.unusual_key(event, node, depth)
            field = self.node(next_event(), node, key_start, key_end, depth)
            node.end = field.end
            if key in fields:
                self.repeat(key, fields[key], field)
            else:
                fields[key] = field
            if self.size > limits.NODES:
                raise too_many_nodes(field.extent)
        return event

    def unusual_key(self, event: Any, mapping: Node, depth: int) -> tuple[str, int]:
        if getattr(event, "tag", None) == "tag:yaml.org,2002:merge":
            raise refusals.unsupported(self.span(event), "a `!!merge` key", "write the merged keys out")
        key = self.node(event, mapping, -1, -1, depth)
        return key.raw if key.text is None else key.text, key.end

    def repeat(self, key: str, first: Node, repeat: Node) -> None:
        quoted = {self.source.text[node.key_start] in QUOTED for node in (first, repeat)}
        if len(quoted) == 2 and type(dialect.resolve(key)) is not str:
            return  # 1 and "1" are different keys
        if len(self.defects) < limits.DEFECTS_PER_FILE:
            self.defects.append(RepeatedKey(repeat.key_span, key, first.key_span))

    def alias(self, node: Node, name: str, depth: int) -> Node:
        anchor = self.anchors.get(name)
        if anchor is None:
            reason = f"{quote('*' + name)} is read as an alias, and no anchor has that name"
            raise refusals.invalid(node.extent, reason, "quote the value, or define the anchor above")
        refusals.check_anchor(node, name)
        if not anchor.size:
            raise refusals.unsupported(node.extent, "an alias inside its own anchor", "write the value out")
        anchor.uses += 1
        anchor.weight = anchor.weight or max((inner.uses * inner.weight for inner in anchor.inner), default=1)
        self.size += anchor.size
        if anchor.uses * anchor.weight > _MOST_ANCHOR_USES and anchor.node.value not in ([], {}):
            reason = f"the aliases of {quote(name)} expand more than {_MOST_ANCHOR_USES} times"
            remedy = "move what the stimuli share to the top level, or repeat the anchor under a second name"
            if anchor.inner:
                raise RefusedError(OverLimit(node.extent, f"{reason}, which Vally refuses too", remedy))
            raise refusals.invalid(node.extent, reason, remedy)
        self.anchors_used.append(anchor)
        if anchor.inner and depth + _height(anchor.node) > limits.DEPTH:
            raise too_deep(node.extent)
        self.aliases[node] = anchor.node
        node.value = anchor.node.value
        return node


def _height(node: Node) -> int:
    return 1 + max(map(_height, node.items or node.fields.values()), default=0)
