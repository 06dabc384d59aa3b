"""Paths as text. The top of a repository or workspace is the empty path."""

import posixpath
from collections.abc import Iterable, Iterator

from evalgate.base import limits

YAML_SUFFIXES = (".yaml", ".yml")


def is_absolute(written: str) -> bool:
    """On any system."""
    return written.startswith(("/", "\\")) or (written[1:2] == ":" and written[0].isascii() and written[0].isalpha())


def climbs(written: str) -> bool:
    return ".." in written and ".." in written.replace("\\", "/").split("/")


def normalise(written: str) -> str:
    path = posixpath.normpath(written)
    return "" if path == "." else path


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def lineage(path: str) -> Iterator[str]:
    """The path and each folder above it, nearest first, ending with the top. It skips folders past the depth limit."""
    if path.count("/") > limits.DEPTH:
        yield path
        path = "/".join(path.split("/", limits.DEPTH)[:-1])
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield ""


def folders_of(files: Iterable[str]) -> set[str]:
    return {folder for parent in {path.rpartition("/")[0] for path in files} for folder in lineage(parent)}
