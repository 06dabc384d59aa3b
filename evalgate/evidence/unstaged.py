"""What a stimulus counts on and its workspace lacks: files that the prompt names, and the targets of links."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from evalgate.base.paths import is_within, lineage, normalise
from evalgate.evidence.facts import DeadLink, Fixture, State, UnstagedFile
from evalgate.layout.layout import Layout
from evalgate.readers.node import Node
from evalgate.repo.tree import Tree
from evalgate.vally.grading.workspace import Workspace
from evalgate.vally.model.suite import Stimulus, Suite
from evalgate.vally.patterns.globs import parse_glob

_PATH = r"(?<![\w./@:~\\-])[\w.@-]++(?:/[\w.@-]++)+"
_TO_BE_WRITTEN = (
    r"\b(?:(?:create|write|generate|add|scaffold|produce)\s+(?:(?:an?|the|new|file|called|named|at)\s+)*"
    r"|(?:save|write|output)\s[^.\n]{0,40}\b(?:to|as|in|into|at)\s+)[`'\"]?(?:\./)?$"
)


def unstaged_files(layout: Layout, suite: Suite, staged: Mapping[Stimulus, Workspace | None]) -> Iterator[UnstagedFile]:
    """Only tracked files count, since any other path in a prompt is mostly one to be written, or a made-up one."""
    listing = layout.files.tree.listing
    for stimulus, workspace in staged.items():
        if workspace is None or not workspace.complete or suite.has_custom_executor:
            continue
        seen = set()
        for prompt, path in _paths_in(stimulus):
            if path in seen or workspace.content(path) is not None:
                continue
            seen.add(path)
            source = next(filter(listing.get, (path, suite.path_of(path))), None)
            if source is None or _is_given(source, path, suite, stimulus, workspace):
                continue
            glob = parse_glob(path)
            if glob and not workspace.may_hold_more(glob) and _is_to_be_read(path, prompt.value):
                if layout.scripts.pass_flag("--in-place"):
                    return
                yield UnstagedFile(stimulus, prompt, path, source)


def _paths_in(stimulus: Stimulus) -> Iterator[tuple[Node, str]]:
    """Outside fenced code, where a path belongs to a pasted log or diff."""
    for prompt in (prompt for prompt in stimulus.prompts if "/" in (prompt.text or "")):
        words = " ".join(prompt.value.split("```")[::2]).split()
        for found in re.findall(_PATH, " ".join(word for word in words if "/" in word)):
            path = found.rstrip(".").removeprefix("./")
            if "/" in path and not path.startswith("../"):
                yield prompt, path


def _is_to_be_read(path: str, prompt: str) -> bool:
    start = prompt.find(path)
    return not re.search(_TO_BE_WRITTEN, prompt[max(start - 60, 0) : start].lower())


def _is_given(source: str, path: str, suite: Suite, stimulus: Stimulus, workspace: Workspace) -> bool:
    """In some other way: as an attachment or an asset, with a skill, or under a folder where a search finds it."""
    given = [*stimulus.attachments, *stimulus.skills]
    given += [entry.src for entry in stimulus.files if entry.src and entry.root == "assets"]
    if any(is_within(source, suite.path_of(node.value)) for node in given):
        return True
    folders = (folder for _, dest, _ in stimulus.files if dest for folder in lineage(normalise(dest.value)))
    return any(workspace.content(f"{folder}/{path}") is not None for folder in folders)


def dead_links(
    tree: Tree, copied: Mapping[Node, Fixture], staged: Mapping[Stimulus, Workspace | None]
) -> Iterator[DeadLink]:
    """The first of each `files` or `skills` entry. Vally copies a link's text, whatever it then leads to."""
    if not tree.listing.has_links:
        return
    judged = set()
    links_under = cache(lambda folder: list(filter(tree.is_link, tree.listing.under(folder))))
    for stimulus, workspace in staged.items():
        if workspace is None or stimulus.has_git:
            continue
        copies = [(src, dest.value) for src, dest, root in stimulus.files if src and dest and root == "workdir"]
        copies += [(skill, posixpath.basename(copied[skill].path)) for skill in stimulus.skills]
        setup = (*copies, *stimulus.commands)
        if setup in judged or any(copied[src].state is not State.FOUND for src, _ in copies):
            continue
        judged.add(setup)
        links = {
            place: (src, link) for src, dest in copies for place, link in _links(tree, copied[src], dest, links_under)
        }
        around_links = {folder for place in links for folder in lineage(place)}
        commands = "\n".join(command.value for command in stimulus.commands)
        dead: dict[Node, DeadLink] = {}
        for place, (src, link) in links.items():
            text = tree.link_target(link)
            target = normalise(posixpath.join(posixpath.dirname(place), text))
            is_there = (
                workspace.content(target) is not None
                or any(target in layer.folders for layer in workspace.layers)
                or target in around_links
                or any(folder in links for folder in lineage(target))
            )
            if not is_there and posixpath.basename(target) not in commands:
                dead.setdefault(src, DeadLink(src, link, text))
        yield from dead.values()


def _links(
    tree: Tree, fixture: Fixture, dest: str, links_under: Callable[[str], list[str]]
) -> Iterator[tuple[str, str]]:
    """Where each link lands in the workspace, with its path in the repository."""
    if fixture.is_link:
        folder, name = posixpath.split(fixture.path)
        yield normalise(dest), posixpath.join(tree.resolve(folder).path, name)
    elif fixture.is_folder and not fixture.complete:
        top = tree.resolve(fixture.path).path
        for link in links_under(top):
            yield normalise(f"{dest}/{link[len(top) :]}"), link
