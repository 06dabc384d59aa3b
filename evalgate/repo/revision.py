"""What is being checked, what it is compared with, and the files that differ."""

import os
from functools import cached_property

from evalgate.base import limits
from evalgate.base.paths import YAML_SUFFIXES
from evalgate.repo.git import Git
from evalgate.repo.listing import Listing, Tracked
from evalgate.repo.merge_base import default_base, merge_base_with
from evalgate.repo.tree import CommitTree, Tree
from evalgate.repo.work_tree import WorkTree

_YAML_PATTERNS = [f"*{suffix}" for suffix in YAML_SUFFIXES]
_YAML_RENAMES = ("-z", "--name-status", "-M", "--diff-filter=R", "--", *_YAML_PATTERNS)
_RECENT_COMMITS = 200
_FULL_INDEX = "index.sparse=false"  # a pattern of file names does not look into the folders of a sparse index


class Revision:
    """Git starts work on creation, and its answers are collected when first needed."""

    def __init__(self, git: Git, base: str | None, *, head: str | None = None, unstaged: bool = True) -> None:
        """`head` is a commit to check in place of the checkout. Without `unstaged`, only the index is compared."""
        self.git = git
        self._status = self._others = None
        if unstaged and not head:
            # Two commands side by side take little more than half the time of one `git status` that does both.
            self._others = git.start("ls-files", "--others", "--exclude-standard", "-z")
            # Unlike `git diff`, `git status` can compare content without rewriting the index.
            options = ("--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=dirty")
            self._status = git.start("status", *options) if base else None
        self.head: Tree = CommitTree(git, head) if head else WorkTree(git)
        self.base = CommitTree(git, base, self._base_listing) if base else None
        # Without `-r`, a sparse index gives a folder in place of the files in it.
        self._diff = ("diff-tree", "-r", str(base), head) if head else ("diff-index", "-r", "--cached", str(base))
        self._committed = (
            git.start(*self._diff, "-z", "--no-renames", "--ignore-submodules=none", "--") if base else None
        )

    @cached_property
    def _committed_changes(self) -> dict[str, tuple[str, Tracked | None]]:
        """Git's letter for each change, and what the base has at that path."""
        fields = _fields(self._committed.output()) if self._committed else []
        changes = {}
        for summary, path in zip(fields[::2], fields[1::2], strict=True):
            mode, _, object_id, _, letter = summary[1:].split()
            changes[path] = letter, Tracked(mode, object_id, False) if int(mode) else None
        return changes

    def _base_listing(self) -> Listing:
        """Undoing the changes is far cheaper than listing a large commit."""
        return self.head.listing.replacing({path: before for path, (_, before) in self._committed_changes.items()})

    @cached_property
    def _status_lines(self) -> list[str]:
        return _fields(self._status.output()) if self._status else []

    @cached_property
    def untracked(self) -> list[str]:
        """Files that are neither in the index nor ignored."""
        return [path.removesuffix("/") for path in _fields(self._others.output())] if self._others else []

    @property
    def untracked_yaml(self) -> list[str]:
        return [path for path in self.untracked if path.endswith(YAML_SUFFIXES)]

    @cached_property
    def unstaged(self) -> set[str]:
        """Files on disk that differ from the index, or are not in it."""
        return {*self.untracked, *(line[3:] for line in self._status_lines if line[1] != " ")}

    @cached_property
    def changed(self) -> set[str]:
        """Files that were added, edited, moved or deleted since the base."""
        undone = (line[3:] for line in self._status_lines if self._is_undone_on_disk(line[3:], line[:2]))
        return {*self._committed_changes, *self.unstaged}.difference(undone)

    def _is_undone_on_disk(self, path: str, status: str) -> bool:
        """Whether the index differs from the base, but the disk does not."""
        if path not in self._committed_changes or status[0] not in " MA" or not isinstance(self.head, WorkTree):
            return False
        before, staged = self._committed_changes[path][1], self.head.listing.get(path)
        if before is None or staged is None:
            return status[1] == "D"
        return status[1] == "M" and staged.mode == before.mode and self.head.object_id(path) == before.object_id

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The old path of each YAML file that git sees as moved, by its new path."""
        return self._staged_renames() | self._unstaged_renames()

    def _unstaged_renames(self) -> dict[str, str]:
        """Git does not look for these, so only an unchanged file is followed."""
        gone = [line[3:] for line in self._status_lines if line[1] == "D" and line.endswith(YAML_SUFFIXES)]
        if not (gone and self.base):
            return {}
        by_content = {self.base.read_start(path, limits.MEGABYTE): path for path in gone}
        found = {path: by_content.get(self.head.read_start(path, limits.MEGABYTE)) for path in self.untracked_yaml}
        return {new: old for new, old in found.items() if old}

    def _staged_renames(self) -> dict[str, str]:
        letters = {letter for path, (letter, _) in self._committed_changes.items() if path.endswith(YAML_SUFFIXES)}
        if not {"A", "D"} <= letters:
            return {}
        renames = self.git.start(*self._diff, "-l5000", *_YAML_RENAMES, setting=_FULL_INDEX)
        return {new: old for old, new in _renames(renames.output())}


def recent_renames(git: Git) -> list[tuple[str, str]]:
    """The old and new path of each YAML file that was moved in the last commits or in the index, oldest first."""
    commits = git.attempt("rev-list", "--reverse", f"--max-count={_RECENT_COMMITS}", "HEAD").output
    committed = git.attempt("diff-tree", "-r", "--stdin", "--no-commit-id", *_YAML_RENAMES, request=commits)
    staged = git.start("diff-index", "--cached", "HEAD", *_YAML_RENAMES, setting=_FULL_INDEX).result()
    return _renames(committed.output + staged.output)


def find_base(git: Git, reference: str | None) -> str | None:
    """The merge base of `reference` and HEAD, or the default base. None if there is no commit to compare with."""
    return default_base(git) if reference is None else merge_base_with(git, reference)


def _renames(output: bytes) -> list[tuple[str, str]]:
    fields = _fields(output)
    return list(zip(fields[1::3], fields[2::3], strict=True))


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
