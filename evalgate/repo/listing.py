"""The files that git tracks in the index or in a commit."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
FOLDER_MODE = "040000"


class Tracked(NamedTuple):
    mode: str
    object_id: str
    sparse: bool
    """Left out of a sparse checkout."""


class Listing:
    """Records stay as git's sorted bytes and are found by bisection, so a large repository costs little."""

    def __init__(self, output: bytes) -> None:
        """From `git ls-files --stage -t -z` or `git ls-tree -r -z`."""
        self._records = output.split(b"\0")
        del self._records[-1]
        self.has_links = b"120000 " in output
        self.hides_files = b"160000 " in output or output.startswith(b"S ") or b"\0S " in output
        """Whether a submodule or a sparse checkout makes the disk differ from the listing."""

    def replacing(self, changes: Mapping[str, Tracked | None]) -> Listing:
        """A copy with other entries, or none, at some paths."""
        copy = Listing(b"")
        copy.has_links = self.has_links or any(each and each.mode == LINK_MODE for each in changes.values())
        kept_from = 0
        for path, tracked in sorted((_encode(path), tracked) for path, tracked in changes.items()):
            copy._records += self._records[kept_from : self._position(path)]
            if tracked:
                copy._records.append(f"{tracked.mode} blob {tracked.object_id}\t".encode() + path)
            kept_from = self._position(path + b"\0")
        copy._records += self._records[kept_from:]
        return copy

    def get(self, path: str) -> Tracked | None:
        encoded = _encode(path)
        index = self._position(encoded)
        if index < len(self._records) and _path(self._records[index]) == encoded:
            return _parse(self._records[index])
        return None

    def under(self, folder: str) -> list[str]:
        start, end = self._range(folder)
        paths = [record.partition(b"\t")[2] for record in self._records[start:end]]
        return os.fsdecode(b"\0".join(paths)).split("\0") if paths else []

    def holds(self, folder: str) -> bool:
        start, end = self._range(folder)
        return start < end

    def ending(self, *suffixes: str) -> list[str]:
        encoded = tuple(map(_encode, suffixes))
        return [os.fsdecode(_path(record)) for record in self._records if record.endswith(encoded)]

    def containing(self, *words: str) -> list[str]:
        """Searches all records as one text, which is much faster than each alone."""
        text = b"\0".join([b"", *self._records, b""])
        ends = {found.end() for word in words for found in re.finditer(re.escape(_encode(word)) + b"[^\0]*", text)}
        return [os.fsdecode(_path(text[text.rfind(b"\0", 0, end) + 1 : end])) for end in sorted(ends)]

    def links(self) -> list[str]:
        is_link = re.compile(rb"(?:. )?120000 ").match
        return [os.fsdecode(_path(record)) for record in self._records if is_link(record)] if self.has_links else []

    def children(self, folder: str) -> Iterator[tuple[str, Tracked]]:
        prefix = _encode(f"{folder}/" if folder else "")
        index, end = self._range(folder)
        while index < end:
            record = self._records[index]
            name, is_folder, _ = _path(record)[len(prefix) :].partition(b"/")
            tracked = _parse(record)
            if name not in (b"", b".", b"..") and name.lower() != b".git":
                yield os.fsdecode(name), tracked._replace(mode=FOLDER_MODE) if is_folder else tracked
            index = max(self._position(prefix + name + b"0") if is_folder else 0, index + 1)

    def _range(self, folder: str) -> tuple[int, int]:
        if not folder:
            return 0, len(self._records)
        encoded = _encode(folder)
        return self._position(encoded + b"/"), self._position(encoded + b"0")  # "0" is the byte after "/"

    def _position(self, path: bytes) -> int:
        return bisect_left(self._records, path, key=_path)


def _parse(record: bytes) -> Tracked:
    first, second, third, *stage = record.partition(b"\t")[0].decode().split()
    return Tracked(second, third, first == "S") if stage else Tracked(first, third, False)


def _path(record: bytes) -> bytes:
    return record.partition(b"\t")[2]


def _encode(path: str) -> bytes:
    try:
        return os.fsencode(path)
    except UnicodeEncodeError:
        return b"\0"  # no file has such a name
