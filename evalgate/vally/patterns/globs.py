"""Globs as Vally's picomatch reads them. They become regexes that never backtrack far, and so need no time limit."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.paths import lineage

_SPECIAL = frozenset('*?[]{}()|\\"')
_TOKEN = r"(?s)(?P<globstar>(?<![^/])\*\*(?:/\*\*)*(?:/|\Z))|\*+|\[\^?(?:a-z|A-Z|0-9|[A-Za-z0-9_])+\](?!\+)|\.\.|\}\+|."
_ANY_NAME = "[^/]*"
_ANY_FOLDERS = "(?:[^/]+/)*"
_MOST_ALTERNATIVES = 256


class Glob(NamedTuple):
    """`*`, `?`, `**` as a whole segment, `{a,b}` and simple `[sets]`. Dot files match like any other."""

    text: str
    regex: str | None
    """None for a plain path."""
    prefix: str
    suffix: str
    """Every match starts with the one and ends with the other."""

    def select(self, paths: Collection[str]) -> list[str]:
        if self.regex is None:
            return [self.text] if self.text in paths else []
        prefix, suffix = self.prefix, self.suffix
        likely = [path for path in paths if path.endswith(suffix) and path.startswith(prefix)]
        if not likely:
            return []
        fits = re.compile(self.regex).fullmatch
        return [path for path in likely if fits(path) or path == self.text]

    def matches(self, path: str) -> bool:
        return bool(self.select([path]))

    def covers(self, path: str) -> bool:
        """Whether it matches the path or a folder above it."""
        return bool(self.select(list(lineage(path))[:-1]))


@lru_cache(maxsize=4096)
def parse_glob(written: str) -> Glob | None:
    """None for picomatch's exotic forms, such as extglobs and ranges, which are left undecided."""
    text = written.removeprefix("./")
    if text.startswith(("!", "./")) or "**//" in text:
        return None
    if _SPECIAL.isdisjoint(text):
        return Glob(text, None, text.rstrip("/"), text.lstrip("/"))
    pieces = _pieces(text) if len(text) <= limits.PATTERN_CHARACTERS else None
    alternatives = _without_braces(pieces) if pieces else None
    if alternatives is None:
        return None
    regex = "|".join(map(_regex, alternatives))
    literal_parts = re.split(r"(?s)[*?\[{](?:.*[*?\]}])?", text)
    return Glob(text, regex, literal_parts[0].rstrip("/"), literal_parts[-1].lstrip("/"))


def parse_globs(written: Iterable[str]) -> list[Glob]:
    """The globs of a setting, where a final slash only marks a folder."""
    return [glob for text in written if (glob := parse_glob(text.rstrip("/")))]


def _pieces(text: str) -> list[str] | None:
    """A regex for each token, but for the braces and their commas, which stay as they are."""
    pieces: list[str] = []
    has_comma: list[bool] = []  # for each open brace
    first_gap, last_gap = text.find("*"), text.rfind("*")
    for found in re.finditer(_TOKEN, text):
        token = found[0]
        if found["globstar"] and not has_comma:
            _add_globstar(token, pieces)
        elif token == "{":
            has_comma.append(False)
            pieces.append(token)
        elif token == "," and has_comma:
            has_comma[-1] = True
            pieces.append(token)
        elif token == "}" and has_comma and has_comma.pop():
            pieces.append(token)
        elif token in ("*", "?"):
            pieces.append(_ANY_NAME if token == "*" else "[^/]")
        elif token[0] == "[" and len(token) > 1:
            pieces += _set(token, is_between_gaps=first_gap < found.start() < last_gap)
        elif token[0] in _SPECIAL or token == "..":
            return None
        else:
            pieces.append("[,]" if token == "," else re.escape(token))
    return None if has_comma else pieces


def _set(token: str, *, is_between_gaps: bool) -> list[str]:
    """A plain set also matches itself as text. `_with_gaps` needs parts of one length, so there the two are choices."""
    member, literal = f"(?!/){token}", re.escape(token)
    if "-" in token or "^" in token:
        return [member]
    return ["{", literal, ",", member, "}"] if is_between_gaps else [f"(?:{literal}|{member})"]


def _add_globstar(token: str, pieces: list[str]) -> None:
    if token.endswith("/"):
        pieces.append(_ANY_FOLDERS)
    elif len(pieces) > 1 and pieces[-2] != _ANY_NAME:
        pieces[-1] = "(?s:/.*)?"  # `a/**` also matches a file `a`
    else:
        pieces.append("(?s:.*)")


def _without_braces(pieces: list[str]) -> list[list[str]] | None:
    """Each way to choose among the braces, or None if there are too many."""
    current: list[list[str]] = [[]]
    enclosing: list[tuple[list[list[str]], list[list[str]]]] = []  # what precedes each open brace, and its choices
    for piece in pieces:
        if piece == "{":
            enclosing.append((current, []))
            current = [[]]
        elif piece == ",":
            enclosing[-1][1].extend(current)
            current = [[]]
        elif piece == "}":
            starts, choices = enclosing.pop()
            choices += current
            if len(starts) * len(choices) > _MOST_ALTERNATIVES:
                return None
            current = [start + choice for start in starts for choice in choices]
        else:
            for each in current:
                each.append(piece)
    return current if sum(map(len, current)) <= limits.PATTERN_CHARACTERS else None


def _regex(pieces: list[str]) -> str:
    stretches = [
        _with_gaps(_ANY_NAME, list(map("".join, _split(each, _ANY_NAME)))) for each in _split(pieces, _ANY_FOLDERS)
    ]
    return _with_gaps(_ANY_FOLDERS, stretches)


def _with_gaps(gap: str, parts: list[str]) -> str:
    """Between two gaps, the first place where a part fits is as good as any, so no other is tried."""
    first, *others = parts
    return first + "".join(f"(?>{gap}?{part})" for part in others[:-1]) + "".join(gap + last for last in others[-1:])


def _split(pieces: list[str], separator: str) -> list[list[str]]:
    groups: list[list[str]] = [[]]
    for piece in pieces:
        if piece == separator:
            groups.append([])
        else:
            groups[-1].append(piece)
    return groups
