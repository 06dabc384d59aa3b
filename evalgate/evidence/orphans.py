"""Folders under `fixtures/` that no spec uses."""

import re
from collections.abc import Iterable

from evalgate.base.paths import folders_of, lineage
from evalgate.repo.tree import Tree
from evalgate.vally.model.suite import Suite
from evalgate.vally.schema.graders import Reads


def find_orphans(tree: Tree, top: str, users: Iterable[tuple[Suite, set[str]]]) -> dict[str, str]:
    """The first file of each. `users` gives each spec with its paths, and is read only as far as needed."""
    first_files = {}
    for path in reversed(tree.listing.under(top)):
        name, is_folder, _ = path[len(top) + 1 :].partition("/")
        if is_folder:
            first_files[f"{top}/{name}"] = path
    if not first_files:
        return {}
    commands: list[str] = []
    for suite, paths in users:
        may_hide_a_use = not suite.readable or not all(environment.readable for environment in suite.environments)
        if may_hide_a_use or not paths.isdisjoint(lineage(top)):
            return {}
        for folder in folders_of(paths) | paths:
            first_files.pop(folder, None)
        if not first_files:
            return {}
        commands += _command_texts(suite)
    text = "\n".join(commands)
    return {folder: file for folder, file in first_files.items() if tree.exists(file) and not _mentions(text, folder)}


def _command_texts(suite: Suite) -> list[str]:
    holders = [environment.node for environment in suite.environments if environment.node]
    holders += [grader.node for grader in suite.graders if grader.reads in (Reads.COMMAND, None)]
    holders += [command for stimulus in suite.stimuli if (command := stimulus.node.get("golden_command"))]
    parts = (part for holder in holders for key, part in (holder.fields or {"": holder}).items() if key != "files")
    return [node.text for part in parts for node in part.walk() if node.text]


def _mentions(text: str, folder: str) -> bool:
    name = folder.rpartition("/")[2]
    return name in text and bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", text))
