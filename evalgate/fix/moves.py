"""The edits that move one removed form to where it now belongs."""

from functools import cached_property
from typing import Any

from evalgate.fix.edits import Edit
from evalgate.fix.yaml_editor import Editor
from evalgate.fix.yaml_writer import Verbatim, as_written, in_quotes, with_key
from evalgate.readers.node import BLOCK, Document, Node
from evalgate.readers.suppressions import is_suppression
from evalgate.vally.migration.forms import Place, Use


class Mover:
    def __init__(self, document: Document, root: Node) -> None:
        self.root = root
        self.editor = Editor(root)
        self.targets = document.aliases
        self.aliases_of: dict[Node, list[Node]] = {}
        for alias, target in document.aliases.items():
            self.aliases_of.setdefault(target, []).append(alias)

    def next_step(self, use: Use) -> list[Edit]:
        """Edits that make the move, or clear the way for it."""
        form, owner, editor = use.form, use.owner, self.editor
        target = owner.fields.get(form.into)
        if target is None and not form.new_key and use.node.value is not None:
            return [with_key(use.node, form.into)]
        # An edit to something shared would also change the other places that use it.
        if aliases := [alias for alias in self._aliases_in_the_way(use, target) if alias in self._parents]:
            return [editor.write_out(alias, as_written(alias), self._parents[alias]) for alias in aliases]
        if target and target.value is None:
            return [self._remove_leaving_comments(owner, target)]

        empties_holder = use.holder is not owner and len(use.holder.fields) == 1
        mapping, entry = (owner, use.holder) if empties_holder else (use.holder, use.node)
        gained = self._gained(use, target)
        if not gained:
            return [self._remove_leaving_comments(mapping, entry)]
        if target is None and mapping is owner:
            return [editor.replace(owner, entry, {form.into: gained})]
        home, data = (target, gained) if target else (owner, {form.into: gained})
        after = None if target else use.holder
        removal, comments = editor.remove(mapping, entry, with_comments_above=form.place is not Place.SUITE)
        if home.style == BLOCK or any(map(is_suppression, comments)):
            return [removal, editor.add(home, data, comments, after)]
        return [self._remove_leaving_comments(mapping, entry), editor.add(home, data, after=after)]

    def _gained(self, use: Use, target: Node | None) -> Any:
        form = use.form
        if form.grader:
            return [{"type": form.grader, "config": {form.new_key: use.names()}}] if use.names() else []
        moved = use.moved() if form.new_key else as_written(use.node) or {}
        if form.into == "tags":
            moved = {
                key: Verbatim(in_quotes(str(text))) if use.node.text is None else as_written(use.node)
                for key, text in moved.items()
            }
        return {key: value for key, value in moved.items() if not (target and key in target.fields)}

    def _remove_leaving_comments(self, mapping: Node, entry: Node) -> Edit:
        removal, comments = self.editor.remove(mapping, entry, with_comments_above=False)
        return self.editor.leave_comments(removal, entry, comments) if comments else removal

    def _aliases_in_the_way(self, use: Use, target: Node | None) -> list[Node]:
        if not self.targets:
            return []
        edited = [node for node in (use.owner, use.holder, target) if node]
        if own := [node for node in edited if node in self.targets]:
            return own[:1]
        removed = [use.node] if use.node in self.targets else use.node.walk()
        return [alias for node in (*edited, *removed) for alias in self.aliases_of.get(node, ())]

    @cached_property
    def _parents(self) -> dict[Node, Node]:
        """Of each alias that is a value. One that is a key, or stands under a repeated key, has none."""
        written = (node for node in self.root.walk() if node not in self.targets)
        return {
            child: node for node in written for child in node.items or node.fields.values() if child in self.targets
        }
