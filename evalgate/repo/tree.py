"""The checkout or a commit, behind one interface. Nothing outside the repository can be reached through it."""

import os
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cached_property
from io import BufferedReader
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.errors import FatalError, TooLargeError, UndecidedError
from evalgate.base.paths import lineage
from evalgate.base.wording import quote
from evalgate.repo.attributes import Attributes
from evalgate.repo.git import BatchCommand, Git
from evalgate.repo.listing import FOLDER_MODE, LINK_MODE, SUBMODULE_MODE, Listing

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class Kind(Enum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    SUBMODULE = "submodule"
    SPECIAL = "special"
    MISSING = "missing"
    OUTSIDE = "outside"
    LOOP = "loop"


KIND_OF_MODE = {LINK_MODE: Kind.LINK, SUBMODULE_MODE: Kind.SUBMODULE, FOLDER_MODE: Kind.FOLDER}


class Resolved(NamedTuple):
    path: str
    """Without links. For a missing path, up to and including the first part that is missing."""
    kind: Kind
    links: tuple[str, ...] = ()
    """The links that were followed, in order."""
    is_absolute: bool = False
    """Whether the last of them holds an absolute path. It counts as outside wherever it points."""


class Tree(ABC):
    """Paths are relative to the top of the repository, which is the empty path."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._children: dict[str, dict[str, Kind]] = {}
        self._blobs = BatchCommand(git, "cat-file", "--batch")
        self._attributes = Attributes(self._attributes_in)

    @property
    @abstractmethod
    def listing(self) -> Listing: ...

    @abstractmethod
    def _list(self, folder: str) -> dict[str, Kind]: ...

    def children(self, real_folder: str) -> dict[str, Kind]:
        if real_folder not in self._children:
            self._children[real_folder] = self._list(real_folder)
        return self._children[real_folder]

    def names_in(self, folder: str) -> Iterable[str]:
        found = self.resolve(folder)
        return self.children(found.path) if found.kind is Kind.FOLDER else ()

    def resolve(self, path: str) -> Resolved:
        """Follow the path's links, as the operating system would."""
        folder, _, name = path.rpartition("/")
        known = self._children.get(folder, {}).get(name)
        return self._walk(path) if known in (None, Kind.LINK) else Resolved(path, known)

    def _walk(self, path: str) -> Resolved:
        folder = ""
        links: tuple[str, ...] = ()
        ahead = deque(path.split("/"))
        while ahead:
            name = ahead.popleft()
            if name in ("", "."):
                continue
            if name == "..":
                if not folder:
                    return Resolved("", Kind.OUTSIDE, links)
                folder = folder.rpartition("/")[0]
                continue
            place = f"{folder}/{name}" if folder else name
            kind = self.children(folder).get(name, Kind.MISSING)
            if kind is Kind.FOLDER:
                folder = place
            elif kind is Kind.LINK:
                links += (place,)
                target = self.link_target(place)
                if len(links) > limits.LINK_HOPS:
                    return Resolved(folder, Kind.LOOP, links)
                if target.startswith("/"):
                    return Resolved(folder, Kind.OUTSIDE, links, is_absolute=True)
                ahead.extendleft(reversed(target.split("/")))
            else:
                is_taken_for_a_folder = ahead and kind in (Kind.FILE, Kind.SPECIAL)
                return Resolved(place, Kind.MISSING if is_taken_for_a_folder else kind, links)
        return Resolved(folder, Kind.FOLDER, links)

    def exists(self, path: str) -> bool:
        return self.resolve(path).kind is not Kind.MISSING

    def is_link(self, path: str) -> bool:
        parent, _, name = path.rpartition("/")
        folder = self.resolve(parent)
        return folder.kind is Kind.FOLDER and self.children(folder.path).get(name) is Kind.LINK

    def read(self, path: str, limit: int) -> bytes:
        """A whole file. Raises UndecidedError if it cannot be had."""
        size, data = self._read_file(path, limit, whole=True)
        if size > limit:
            raise TooLargeError(f"it is larger than the limit of {limit // limits.MEGABYTE} MB")
        if size > limits.LINES and data.count(b"\n") > limits.LINES:
            raise TooLargeError(f"it has more than {limits.LINES:,} lines")
        if data.startswith(_LFS_POINTER):
            raise UndecidedError("it is stored in Git LFS and was not fetched")
        return data

    def read_as_in_ci(self, path: str, limit: int) -> bytes:
        """The same, for a file whose line ends matter."""
        data, real_path = self.read(path, limit), self.resolve(path).path
        if b"\0" in data:
            return data
        with_lf = data.replace(b"\r\n", b"\n")
        if self._attributes.asks_for_crlf(real_path):
            return with_lf.replace(b"\n", b"\r\n")
        return with_lf if with_lf != data and self._is_stored_as(real_path, data, with_lf) else data

    def _attributes_in(self, real_folder: str) -> bytes:
        is_there = self.children(real_folder).get(".gitattributes") is Kind.FILE  # git follows no link here
        return self.read_start(f"{real_folder}/.gitattributes".lstrip("/"), limits.MEGABYTE) if is_there else b""

    def _is_stored_as(self, real_path: str, data: bytes, converted: bytes) -> bool:
        """Whether git turns `data` into `converted` when the file is added, as under `core.autocrlf`."""
        return False

    def read_start(self, path: str, length: int) -> bytes:
        """The start of a file, or nothing if it cannot be had."""
        try:
            return self._read_file(path, length, whole=False)[1]
        except UndecidedError:
            return b""

    def _read_file(self, path: str, limit: int, *, whole: bool) -> tuple[int, bytes]:
        found = self.resolve(path)
        if found.kind is not Kind.FILE:
            raise UndecidedError("it is not a regular file in the repository")
        return self._read(found.path, limit, whole=whole)

    def _read(self, real_path: str, limit: int, *, whole: bool) -> tuple[int, bytes]:
        """The file's size and at most `limit` of its bytes."""
        tracked = self.listing.get(real_path)
        if tracked is None:
            raise UndecidedError("it is not in git")
        size, answer = self._open_blob(tracked.object_id, real_path)
        data = answer.read(min(size, limit))
        unread = size + 1 - len(data)
        while unread and (skipped := len(answer.read(min(unread, 1 << 20)))):
            unread -= skipped
        return size, data

    def _open_blob(self, object_id: str, real_path: str) -> tuple[int, BufferedReader]:
        """Its size, and a stream at its start. In a partial clone git fetches it, which is worth more than one try."""
        for attempt in range(limits.NETWORK_TRIES):
            answer = self._blobs.ask(f"{object_id}\n".encode())
            if len(header := answer.readline().split()) == 3:
                return int(header[2]), answer
            failure = self._blobs.failure(f"the content of {real_path} is missing")
            if not self.git.is_partial:
                raise failure
            time.sleep(attempt)
        raise FatalError(
            f"git could not fetch {quote(real_path)} into this partial clone; check the network, and retry"
        )

    def link_target(self, real_path: str) -> str:
        return os.fsdecode(self._read(real_path, 4096, whole=False)[1])

    def ignore_rule(self, real_path: str) -> str | None:
        """The line of a .gitignore that hides a file, as `file:line:pattern`."""
        return None

    def nested_repository(self, real_path: str) -> str | None:
        """The folder at or above a path that is a repository of its own, but no submodule. No clone gets its files."""
        for folder in sorted(filter(None, lineage(real_path)), key=len):
            tracked = self.listing.get(folder)
            if tracked and tracked.mode == SUBMODULE_MODE:
                return None if folder in self._submodules else folder
            if not self.listing.holds(folder) and self._has_own_git(folder):
                return folder
        return None

    @cached_property
    def _submodules(self) -> set[str]:
        declarations = self.read_start(".gitmodules", limits.MEGABYTE)
        paths = self.git.attempt(
            "config", "--file=-", "-z", "--get-regexp", r"^submodule\..*\.path$", request=declarations
        )
        return {entry.partition("\n")[2] for entry in paths.text.split("\0")}

    def _has_own_git(self, real_folder: str) -> bool:
        return False

    def prefetch(self, paths: Iterable[str]) -> None:
        """In a partial clone, get the files that are not on disk in one request rather than one request each."""
        listed = map(self.listing.get, paths if self.git.is_partial else ())
        if wanted := {tracked.object_id for tracked in listed if tracked and tracked.mode != SUBMODULE_MODE}:
            # pack-objects fetches all that it lacks before it starts. The pack itself is not needed.
            self.git.attempt(
                "pack-objects", "--stdout", "--window=0", "--compression=0", request="\n".join([*wanted, ""]).encode()
            )


class CommitTree(Tree):
    def __init__(self, git: Git, commit: str, derive_listing: Callable[[], Listing] | None = None) -> None:
        super().__init__(git)
        self.commit = commit
        self._derive_listing = derive_listing

    @cached_property
    def listing(self) -> Listing:
        if self._derive_listing:
            return self._derive_listing()
        return Listing(self.git.run("ls-tree", "-r", "-z", "--full-tree", self.commit))

    def _list(self, folder: str) -> dict[str, Kind]:
        return {name: KIND_OF_MODE.get(tracked.mode, Kind.FILE) for name, tracked in self.listing.children(folder)}
