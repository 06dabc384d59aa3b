"""Short texts that a regex is likely to match. They are guesses, so test each before relying on it."""

import re
from collections.abc import Iterator
from itertools import islice, product

from evalgate.vally.patterns.regex import split_flags
from evalgate.vally.patterns.regex_traits import TOKEN

_MOST = 24
_LONGEST_PATTERN, _MOST_GROUPS = 2_000, 50
_QUANTIFIER = r"([?*+]|\{[0-9]+(?:,[0-9]*)?\})\??"
_STAND_INS = {"^": "", "$": "", r"\b": "", r"\B": "", ".": " ", r"\s": " ", r"\W": " ", r"\n": " ", r"\d": "1"}


def phrases_of(pattern: str) -> list[str]:
    """One for each of the first alternatives, with a space for each gap and without what is optional."""
    source = split_flags(pattern)[0]
    if len(source) > _LONGEST_PATTERN or source.count("(") > _MOST_GROUPS:
        return []
    tokens = (
        (found[1], found[2] or "")
        for found in re.finditer(rf"(?s)({TOKEN.removeprefix('(?s)')})(?:{_QUANTIFIER})?", source)
    )
    return list(dict.fromkeys(" ".join(phrase.split()) for phrase in _group(tokens)[0]))


def _group(tokens: Iterator[tuple[str, str]]) -> tuple[list[str], str]:
    """Reads up to the closing bracket, and also gives that one's quantifier."""
    done: list[str] = []
    current, quantifier = [""], ""
    for token, quantifier in tokens:
        if token == ")":
            break
        if token == "|":
            done, current = [*done, *current][:_MOST], [""]
            continue
        options, repeat = _group(tokens) if token[0] == "(" else ([_stand_in(token)], quantifier)
        is_optional = repeat.startswith(("?", "*", "{0"))
        if (token[0] == "(" and token[-1] in "=!") or (is_optional and options != [" "]):
            continue
        current = [start + end for start, end in islice(product(current, options), _MOST)]
    return [*done, *current][:_MOST], quantifier


def _stand_in(token: str) -> str:
    if token.startswith(("[^", r"[\s", "[ ")):
        return " "
    if token[0] == "[":
        return token.rstrip("]")[-1].lower()
    return _STAND_INS.get(token, "x" if token in (r"\w", r"\S") else token[-1])
