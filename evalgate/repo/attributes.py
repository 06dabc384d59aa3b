"""Which files `.gitattributes` gives CRLF line ends.

`git check-attr` would mix in this machine's settings, and before git 2.40 it cannot read a commit.
"""

import os
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from glob import escape
from typing import NamedTuple

from evalgate.base.paths import lineage
from evalgate.readers.patch import unquoted

_LONGEST_LINE = 2_047  # git's own limit
_LINE = r'[ \t\r]*("(?:[^"\\]|\\.)*"|[^ \t\r]+)(.*)'
_CLASSES = {"space": " \t\r\n", "blank": " \t", "digit": "0-9", "lower": "a-z", "upper": "A-Z", "alpha": "a-zA-Z"}
_CLASSES |= {"alnum": "a-zA-Z0-9", "xdigit": "a-fA-F0-9"}

type _Settings = list[tuple[str, str | bool | None]]
"""Each attribute with its value: True for `name`, False for `-name` and None for `!name`."""


class _Line(NamedTuple):
    pattern: list[str]
    """One `fnmatch` pattern for each part of a path, or `**`."""
    settings: _Settings

    def matches(self, parts: list[str]) -> bool:
        if len(self.pattern) == 2 and self.pattern[0] == "**":
            return fnmatchcase(parts[-1], self.pattern[1])
        matched = {0}  # each count of the path's parts that the pattern so far can cover
        for each in self.pattern:
            if each == "**":
                matched = set(range(min(matched, default=len(parts)), len(parts)))
            else:
                matched = {count + 1 for count in matched if count < len(parts) and fnmatchcase(parts[count], each)}
        return len(parts) in matched


class _File(NamedTuple):
    lines: list[_Line]
    macros: dict[str, _Settings]
    crlf_lines: list[_Line]
    """The few lines that may ask for CRLF. They spare most files the others."""


class Attributes:
    def __init__(self, read: Callable[[str], bytes]) -> None:
        """`read` gives the `.gitattributes` of a folder, which is empty if there is none."""
        self._read = read
        self._files: dict[str, _File] = {}

    def asks_for_crlf(self, path: str) -> bool:
        folders = sorted({"", *lineage(path)} - {path}, key=len, reverse=True)
        files = [(self._file(folder), _bytewise(path[len(folder) :]).lstrip("/").split("/")) for folder in folders]
        if not any(line.matches(parts) for file, parts in files for line in file.crlf_lines):
            return False
        lines = [line for file, parts in reversed(files) for line in file.lines if line.matches(parts)]
        pending = [setting for line in lines for setting in line.settings]
        macros, values = self._file("").macros, {}
        while pending:  # the last word on each attribute counts
            name, value = pending.pop()
            if name not in values:
                values[name] = value
                pending += macros.get(name, []) if value is True else []
        text = values.get("crlf") if values.get("text") is None else values["text"]
        return values.get("eol") == "crlf" and text is not False

    def _file(self, folder: str) -> _File:
        if folder not in self._files:
            lines, macros = [], dict[str, _Settings](binary=[("text", False)])
            for pattern, settings in _entries(self._read(folder)):
                if pattern.startswith("[attr]"):
                    macros[pattern.removeprefix("[attr]")] = settings
                elif not pattern.startswith("!") and not pattern.endswith("/"):
                    lines.append(_Line(_pattern_parts(pattern), settings))
            own_macros = (self._file("").macros if folder else macros).keys() - {"binary"}
            triggers = {("eol", "crlf"), *((name, True) for name in own_macros)}
            self._files[folder] = _File(lines, macros, [line for line in lines if triggers & set(line.settings)])
        return self._files[folder]


def _entries(data: bytes) -> Iterator[tuple[str, _Settings]]:
    for line in os.fsdecode(data).removeprefix("\ufeff").split("\n"):
        if len(line) <= _LONGEST_LINE and (found := re.match(_LINE, line)) and not found[1].startswith("#"):
            yield unquoted(found[1]), list(map(_setting, found[2].split()))


def _setting(word: str) -> tuple[str, str | bool | None]:
    name, has_value, value = word.partition("=")
    if name.startswith(("-", "!")):
        return name[1:], False if name[0] == "-" else None
    return name, value if has_value else True


def _pattern_parts(pattern: str) -> list[str]:
    """A pattern without a slash matches at any depth."""
    pattern = re.sub(r"\\(.)|\[\^|\[:(\w+):\]", _for_fnmatch, _bytewise(pattern))
    parts = pattern.removeprefix("/").split("/") if "/" in pattern else ["**", pattern]
    return [*parts, "*"] if parts[-1] == "**" else parts


def _bytewise(text: str) -> str:
    """To git, `?` and `[...]` stand for one byte."""
    return os.fsencode(text).decode("latin-1")


def _for_fnmatch(special: re.Match[str]) -> str:
    escaped, class_name = special.groups()
    return escape(escaped) if escaped else _CLASSES.get(class_name, "") if class_name else "[!"
