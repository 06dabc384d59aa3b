"""The files of a repository that say how it is laid out, and reading them."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from heapq import nsmallest

from evalgate.base import limits
from evalgate.base.errors import UndecidedError
from evalgate.base.paths import YAML_SUFFIXES
from evalgate.base.source import Source, top_of
from evalgate.layout.conventions import SKILL_FILE, SPEC_NAME, is_in_fixtures
from evalgate.readers.defects import LinkOutside, OverLimit
from evalgate.readers.node import Document, RefusedError
from evalgate.readers.yaml_reader import read_yaml
from evalgate.repo.tree import Kind, Tree

MANIFEST = "package.json"
SET_UP_FILES = (".sh", ".ps1", "devcontainer.json", "Dockerfile", "Makefile", "mise.toml")
_DESCRIPTIVE = (*YAML_SUFFIXES, *SET_UP_FILES, MANIFEST, SKILL_FILE)
_TOOLING_FOLDERS = ("bin", "build", "ci", "eng", "eval", "evals", "script", "scripts", "test", "tests", "tools")


class Files:
    """Outside fixtures. A tracked file that is deleted on disk is still listed."""

    def __init__(self, tree: Tree, untracked: Callable[[], Collection[str]] = tuple) -> None:
        """`untracked` gives the files that git does not list, and may have to wait for them."""
        self.tree = tree
        self._untracked = untracked
        self._texts: dict[str, bytes] = {}

    def ending(self, *suffixes: str) -> list[str]:
        return self._with_untracked(self._tracked(suffixes), suffixes)

    def of_other(self, tree: Tree, differing: Collection[str]) -> Files:
        """For a commit that is the same but for some paths, which spares a second pass over the repository."""
        other = Files(tree)
        kept = [path for path in self._tracked_descriptive if path not in differing]
        own = (path for path in differing if path.endswith(_DESCRIPTIVE) and not is_in_fixtures(path))
        other._tracked_descriptive = [*kept, *filter(tree.listing.get, own)]
        return other

    def read_ahead(self) -> None:
        """Most specs are searched in every check, and reading them fills the wait for git."""
        likely = [path for path in self._tracked_descriptive if path.endswith(SPEC_NAME)]
        self.tree.prefetch(likely)
        for path in likely:
            self.text(path)

    @cached_property
    def _tracked_descriptive(self) -> list[str]:
        """Found together, since each pass over a large repository takes time."""
        return self._tracked(_DESCRIPTIVE)

    @cached_property
    def _descriptive(self) -> list[str]:
        return self._with_untracked(self._tracked_descriptive, _DESCRIPTIVE)

    def _tracked(self, suffixes: tuple[str, ...]) -> list[str]:
        return [path for path in self.tree.listing.ending(*suffixes) if not is_in_fixtures(path)]

    def _with_untracked(self, tracked: list[str], suffixes: tuple[str, ...]) -> list[str]:
        untracked = (path for path in self._untracked() if path.endswith(suffixes) and not is_in_fixtures(path))
        return sorted(dict.fromkeys([*tracked, *untracked]))

    @cached_property
    def yaml(self) -> list[str]:
        return [path for path in self._descriptive if path.endswith(YAML_SUFFIXES)]

    @property
    def set_up(self) -> list[str]:
        return [path for path in self._descriptive if path.endswith(SET_UP_FILES)]

    @cached_property
    def tooling(self) -> list[str]:
        """The tracked files at the top, and in the folders where a repository usually keeps its scripts."""
        listing = self.tree.listing
        at_top = [name for name, _ in listing.children("")]
        folders = (name for name in at_top if name.startswith(".") or name in _TOOLING_FOLDERS)
        return at_top + [path for folder in folders for path in listing.under(folder)]

    def named(self, name: str) -> list[str]:
        """Takes `SKILL.md`, `package.json` or the name of a YAML file."""
        ending = f"/{name}"
        return [path for path in self._descriptive if path.endswith(ending) or path == name]

    def text(self, path: str) -> bytes:
        """For a search. Empty if the file cannot be read."""
        text = self._texts.get(path) or self.tree.read_start(path, limits.YAML_BYTES)
        if len(text) < limits.MEGABYTE:
            self._texts[path] = text
        return text

    def source(self, path: str) -> Source:
        """Raises RefusedError."""
        if (found := self.tree.resolve(path)).kind is Kind.OUTSIDE:
            raise RefusedError(LinkOutside(top_of(path), found.is_absolute))
        try:
            return Source.decode(path, self.tree.read(path, limits.YAML_BYTES))
        except UndecidedError as error:
            remedy = "commit it as an ordinary file, and split it if it is too large"
            raise RefusedError(OverLimit(top_of(path), str(error), remedy)) from error

    def document(self, path: str) -> Document:
        try:
            return read_yaml(self.source(path))
        except RefusedError as refused:
            return refused.document()


def nearest_top(paths: Iterable[str], most: int) -> list[str]:
    return nsmallest(most, paths, key=lambda path: path.count("/"))
