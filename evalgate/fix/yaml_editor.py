"""Edits to the structure of a YAML file, in block or flow style, that leave the rest of its text alone."""

import re
from collections.abc import Sequence
from typing import Any

from evalgate.fix.edits import Edit
from evalgate.fix.yaml_writer import Habits, block, inline, is_nested
from evalgate.readers.node import BLOCK, BLOCK_SCALARS, FLOW, Node
from evalgate.readers.suppressions import is_suppression


class Editor:
    def __init__(self, root: Node) -> None:
        self.source = root.source
        self.text = root.source.text
        self.layout = self._layout(root)

    def remove(self, mapping: Node, entry: Node, *, with_comments_above: bool) -> tuple[Edit, list[str]]:
        """The edit, and the comments that it takes away."""
        if mapping.style == FLOW:
            return self._remove_from_flow(mapping, entry), []
        start, end = self.start_of(entry, with_comments_above), self.end_of(entry)
        line_start = self.source.start_of_line(start)
        comments = self.comments(entry, start, end)
        if line_start and not self.text[line_start:start].strip():
            return Edit(self.source.end_of_line(line_start - 1), end, ""), comments
        following = re.compile(r"\s*").match(self.text, end)
        return Edit(start, following.end() if following else end, ""), comments

    def leave_comments(self, removal: Edit, entry: Node, comments: Sequence[str]) -> Edit:
        """The same removal, with its comments kept where the entry was."""
        margin = self._margin(entry.key_start)
        if self.text[removal.start] in "\r\n":
            return removal._replace(text="".join(margin + comment for comment in comments))
        return removal._replace(text="".join(comment + margin for comment in comments))

    def replace(self, mapping: Node, entry: Node, entries: dict[str, Any]) -> Edit:
        if mapping.style == FLOW:
            kept = self._kept_in_flow(entry, entry.key_start, entry.end)
            return Edit(entry.key_start, entry.end, inline(entries)[1:-1] + kept)
        end = self.end_of(entry)
        lines = self._lines(entries, self.comments(entry, entry.key_start, end))
        return Edit(entry.key_start, end, self._margin(entry.key_start).join(lines))

    def add(self, collection: Node, data: Any, comments: Sequence[str] = (), after: Node | None = None) -> Edit:
        """Add entries to a mapping or items to a list, at the end or after one entry."""
        last = after or self._last(collection)
        if collection.style == FLOW or last is None:
            position = last.end if last else collection.end - 1
            margin = self._margin(collection.start + 1)
            above = "".join(margin + comment for comment in comments) + margin if comments else " " * bool(last)
            return Edit(position, position, "," * bool(last) + above + inline(data)[1:-1])
        margin = self._margin(
            last.key_start if last.key_start >= 0 else self.text.rfind("-", 0, collection.items[0].start)
        )
        position = self.end_of(last)
        return Edit(position, position, "".join(margin + line for line in self._lines(data, comments)))

    def write_out(self, alias: Node, data: Any, parent: Node) -> Edit:
        """Put the data in place of an alias."""
        on_key_line = alias.key_start >= 0 and "\n" not in self.text[alias.key_start : alias.start]
        if parent.style != BLOCK or not (on_key_line and is_nested(data)):
            return Edit(alias.start, alias.end, inline(data))
        margin = self._margin(alias.key_start) + self.layout.indent_of(data)
        end = self.source.end_of_line(alias.end)
        body = "".join(margin + line for line in block(data, self.layout))
        return Edit(self.text.rfind(":", 0, alias.start) + 1, end, self.text[alias.end : end].rstrip() + body)

    def start_of(self, entry: Node, with_comments_above: bool) -> int:
        start, column = entry.key_start, self._column(entry.key_start)
        while with_comments_above and self.text[start - column : start].isspace() and start > column:
            above = self.source.start_of_line(start - column - 1)
            if not self.text.startswith(" " * column + "#", above):
                break
            start = above + column
        return start

    def end_of(self, node: Node) -> int:
        """The end of the last line that has a part of the node."""
        return self.source.end_of_line(node.start + max(len(node.raw.rstrip()) - 1, 0))

    def comments(self, node: Node, start: int, end: int) -> list[str]:
        """The comments between two offsets, where `node` is the only value."""
        if self.text.find("#", start, end) < 0:
            return []
        scalars = (each for each in node.walk() if each.text is not None and start <= each.start < end)
        gaps, position = [], start
        for scalar in sorted(scalars, key=lambda each: each.start):
            gaps.append(
                self.text[
                    position : self.source.end_of_line(scalar.start) if scalar.style in BLOCK_SCALARS else scalar.start
                ]
            )
            position = scalar.end
        return [
            comment.rstrip() for gap in (*gaps, self.text[position:end]) for comment in re.findall(r"(?<!\S)#.*", gap)
        ]

    def _remove_from_flow(self, mapping: Node, entry: Node) -> Edit:
        siblings = list(mapping.fields.values())
        index = siblings.index(entry)
        if index + 1 < len(siblings):
            start, end = entry.key_start, siblings[index + 1].key_start
        else:
            start, end = (siblings[index - 1].end, entry.end) if index else (entry.key_start, mapping.end - 1)
        return Edit(start, end, self._kept_in_flow(entry, start, end))

    def _kept_in_flow(self, entry: Node, start: int, end: int) -> str:
        return "".join(f" {comment}{self._margin(entry.key_start)}" for comment in self.comments(entry, start, end))

    def _lines(self, data: Any, comments: Sequence[str]) -> list[str]:
        lines = list(block(data, self.layout))
        if len(comments) == 1 and len(lines) <= 2:
            return [*lines[:-1], f"{lines[-1]} {comments[0]}"]
        # A suppression must stay right above the key that its finding points at.
        last_key = max((index for index, line in enumerate(lines) if line.endswith(":")), default=0)
        margin = " " * (len(lines[last_key]) - len(lines[last_key].lstrip()))
        remarks = [comment for comment in comments if not is_suppression(comment)]
        suppressions = [margin + comment for comment in comments if is_suppression(comment)]
        return [*remarks, *lines[:last_key], *suppressions, *lines[last_key:]]

    def _last(self, collection: Node) -> Node | None:
        return next(reversed(collection.items or list(collection.fields.values())), None)

    def _column(self, offset: int) -> int:
        return offset - self.source.start_of_line(offset)

    def _margin(self, offset: int) -> str:
        """What starts a new line in the same column."""
        return self.layout.newline + " " * self._column(offset)

    def _layout(self, root: Node) -> Habits:
        first_break = self.text.find("\n")
        newline = "\r\n" if self.text[first_break - 1 : first_break] == "\r" else "\n"
        stimuli = root.get("stimuli")
        list_indent = 2
        if stimuli and stimuli.items and stimuli.style == BLOCK:
            list_indent = max(
                self._column(self.text.rfind("-", 0, stimuli.items[0].start)) - self._column(stimuli.key_start), 0
            )
        return Habits(newline, max(list_indent, 2), list_indent)
