"""The allowlist: one spec path a line, with `#` comments and blank lines."""

import posixpath
from typing import NamedTuple

from evalgate.base.source import Source, Span


class Entry(NamedTuple):
    path: str
    span: Span


def read_allowlist(source: Source) -> list[Entry]:
    entries = []
    offset = 0
    for line in source.text.replace("\r", "\n").split("\n"):
        written = line.replace("\t", " ").partition(" #")[0].strip()
        if written and not written.startswith("#"):
            start = offset + len(line) - len(line.lstrip())
            path = posixpath.normpath(written.replace("\\", "/"))
            entries.append(Entry(path, Span(source, start, start + len(written))))
        offset += len(line) + 1
    return entries
