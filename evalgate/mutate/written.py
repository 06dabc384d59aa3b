"""The author's own mutants, in `mutants/<stimulus>/` beside the spec."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.errors import UndecidedError
from evalgate.base.paths import is_within
from evalgate.base.source import Source
from evalgate.base.wording import quote
from evalgate.repo.tree import Kind, Tree
from evalgate.vally.model.suite import Stimulus, Suite

_SUFFIXES = (".patch", ".md")


class WrittenMutant(NamedTuple):
    """A patch and a response that share a name are two halves of one wrong result."""

    folder: str
    patch: Source | None
    response: Source | None

    @property
    def files(self) -> list[Source]:
        return [file for file in (self.patch, self.response) if file]

    @property
    def owner(self) -> str | None:
        """Its folder in the form of `folder_names`."""
        return unicodedata.normalize("NFC", self.folder).strip("-") if self.folder else None


def folder_for(stimulus_name: str) -> str:
    return re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", stimulus_name).lower())


def folder_names(stimulus: Stimulus) -> set[str]:
    """A name without its params stands for every combination of them, and a `-` at either end may be left out."""
    names = (stimulus.name, stimulus.node.value_of("name"))
    return {folder_for(name).strip("-") for name in names if type(name) is str}


def read_written(tree: Tree, suite: Suite) -> list[WrittenMutant]:
    """Raises UndecidedError if one cannot be read."""
    top = suite.path_of("mutants")
    staged = [path for node in suite.sources() if is_within(path := suite.path_of(node.value), top)]
    halves: dict[str, dict[str, Source]] = {}
    for path in _files_in(tree, top):
        stem, suffix = posixpath.splitext(path)
        is_other_file = path == f"{top}/README.md" or any(is_within(path, fixture) for fixture in staged)
        if suffix in _SUFFIXES and not is_other_file:
            halves.setdefault(stem, {})[suffix] = _read(tree, path)
    return [
        WrittenMutant(posixpath.dirname(stem[len(top) + 1 :]).partition("/")[0], *map(files.get, _SUFFIXES))
        for stem, files in halves.items()
    ]


def _read(tree: Tree, path: str) -> Source:
    try:
        return Source.decode(path, tree.read_as_in_ci(path, limits.PATCH_BYTES))
    except UndecidedError as error:
        raise UndecidedError(f"{quote(path)} cannot be read: {error}") from error


def _files_in(tree: Tree, folder: str, depth: int = 3) -> Iterator[str]:
    for name in sorted(tree.names_in(folder)):
        path = f"{folder}/{name}"
        if tree.resolve(path).kind is not Kind.FOLDER:
            yield path
        elif depth:
            yield from _files_in(tree, path, depth - 1)
