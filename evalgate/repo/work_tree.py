"""The checkout on disk as a `Tree`."""

import hashlib
import os
from collections.abc import Iterable
from functools import cached_property

from evalgate.base.errors import UndecidedError
from evalgate.repo.git import BatchCommand, Git
from evalgate.repo.listing import SUBMODULE_MODE, Listing
from evalgate.repo.tree import KIND_OF_MODE, Kind, Resolved, Tree


class WorkTree(Tree):
    """The disk, with what a sparse checkout leaves out read from git."""

    def __init__(self, git: Git) -> None:
        super().__init__(git)
        self._root = git.directory
        self._index = git.start("ls-files", "--stage", "-t", "-z")
        self._ignore_rules = BatchCommand(
            git, "check-ignore", "--stdin", "-z", "--verbose", "--non-matching", "--no-index"
        )
        self._hashes = BatchCommand(git, "hash-object", "--stdin-paths")
        self._not_on_disk: set[str] = set()

    @cached_property
    def listing(self) -> Listing:
        return Listing(self._index.output())

    def _list(self, folder: str) -> dict[str, Kind]:
        try:
            with os.scandir(f"{self._root}/{folder}") as entries:
                children = {entry.name: _kind_on_disk(entry) for entry in entries if entry.name != ".git"}
        except OSError as error:
            if isinstance(error, PermissionError) and self.listing.holds(folder):
                raise
            children = {}
        if not self.listing.hides_files:
            return children
        for name, tracked in self.listing.children(folder):
            if tracked.mode == SUBMODULE_MODE or (tracked.sparse and name not in children):
                children[name] = KIND_OF_MODE.get(tracked.mode, Kind.FILE)
                self._not_on_disk.add(f"{folder}/{name}" if folder else name)
        return children

    def _read(self, real_path: str, limit: int, *, whole: bool) -> tuple[int, bytes]:
        if real_path in self._not_on_disk:
            return super()._read(real_path, limit, whole=whole)
        try:
            file = os.open(f"{self._root}/{real_path}", os.O_RDONLY | getattr(os, "O_BINARY", 0))
            try:
                size = os.fstat(file).st_size
                return size, b"" if whole and size > limit else os.read(file, min(size, limit))
            finally:
                os.close(file)
        except OSError as error:
            raise UndecidedError(f"it cannot be opened ({error.strerror})") from error

    def link_target(self, real_path: str) -> str:
        on_disk = real_path not in self._not_on_disk
        return os.readlink(f"{self._root}/{real_path}") if on_disk else super().link_target(real_path)

    def ignore_rule(self, real_path: str) -> str | None:
        file, line, pattern, _ = self._ignore_rules.ask_about(real_path, fields=4)
        return f"{file}:{line}:{pattern}" if pattern and not pattern.startswith("!") else None

    def _has_own_git(self, real_folder: str) -> bool:
        return os.path.lexists(f"{self._root}/{real_folder}/.git")

    def object_id(self, real_path: str) -> str | None:
        """The id that a regular file on disk would get if it were added."""
        is_regular = self.resolve(real_path) == Resolved(real_path, Kind.FILE) and real_path not in self._not_on_disk
        if not is_regular or "\n" in real_path:
            return None
        if not (answer := self._hashes.ask(os.fsencode(f"./{real_path}\n")).readline()):
            raise self._hashes.failure()
        return answer.decode().strip()

    def _is_stored_as(self, real_path: str, data: bytes, converted: bytes) -> bool:
        tracked = self.listing.get(real_path)
        if tracked and _is_blob(data, tracked.object_id):
            return False
        return _is_blob(converted, self.object_id(real_path) or "")

    def prefetch(self, paths: Iterable[str]) -> None:
        if self.listing.hides_files:
            super().prefetch(path for path in paths if self.resolve(path).path in self._not_on_disk)


def _is_blob(data: bytes, object_id: str) -> bool:
    algorithm = "sha256" if len(object_id) == 64 else "sha1"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest() == object_id


def _kind_on_disk(entry: os.DirEntry[str]) -> Kind:
    if entry.is_file(follow_symlinks=False):
        return Kind.FILE
    if entry.is_symlink():
        return Kind.LINK
    return Kind.FOLDER if entry.is_dir() else Kind.SPECIAL
