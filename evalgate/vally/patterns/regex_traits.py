"""What can be said of a regex without a text to run it on."""

import re
from typing import NamedTuple

from evalgate.vally.patterns.regex import InvalidRegexError, RegexEngine, split_flags

TOKEN = r"(?s)\\.|\[(?:\\.|[^\]\\])*+\]?|\(\?<?[=!]|\(\?<[^>]{1,100}>|\(\?[ims]*-?[ims]*:|."
_MAY_BE_FOREIGN = re.compile(r"\\[AZzhpP\\]|\[:|\x08")
_MAY_BE_UNPORTABLE = re.compile(r"\(\?[<ims-]")
_ANY_CHARACTER = (r"[\s\S]", r"[\S\s]", r"[\d\D]", r"[\w\W]", "[^]", r"(.|\s)", r"(?:.|\s)")
_FOREIGN_ESCAPES = {
    r"\A": "write `^`",
    r"\Z": "write `$`",
    r"\z": "write `$`",
    r"\h": "write `[ \\t]`",
}


class Foreign(NamedTuple):
    written: str
    reading: str
    remedy: str


class Traits(NamedTuple):
    error: str | None = None
    foreign: Foreign | None = None
    unportable: str | None = None
    matches_everything: bool = False


_ORDINARY = Traits()


def traits_of(pattern: str, engine: RegexEngine, *, leading_flags: bool = True) -> Traits:
    """Raises UndecidedError past a limit."""
    source, flags = split_flags(pattern) if leading_flags else (pattern, "")
    unportable, portable = _unportable(source) if _MAY_BE_UNPORTABLE.search(source) else (None, source)
    try:
        matches_empty = engine.test(portable, flags, "")
    except InvalidRegexError as error:
        return Traits(error=str(error))
    foreign = _foreign(source) if _MAY_BE_FOREIGN.search(source) else None
    if not (foreign or unportable or matches_empty):
        return _ORDINARY
    return Traits(None, foreign, unportable, matches_empty and _matches_everything(portable, flags, engine))


def _unportable(source: str) -> tuple[str | None, str]:
    """A construct that Node 22 refuses and Node 24 takes, and the pattern without it."""
    found, tokens = None, re.findall(TOKEN, source)
    branch: list[tuple[int, int]] = [(-1, 0)]  # for each open group: where it opened, and which alternative this is
    named: dict[str, list[tuple[int, int]]] = {}
    for index, token in enumerate(tokens):
        if token == "|":
            branch[-1] = (branch[-1][0], branch[-1][1] + 1)
        elif token == ")" and len(branch) > 1:
            branch.pop()
        elif token.startswith("("):
            letters = token[2:-1].replace("-", "")
            is_modifier = token.endswith(":") and 0 < len(letters) == len(set(letters))
            # A name may recur only in another alternative of a group that holds both.
            forks = (a[0] == b[0] for a, b in zip(named.get(token, ()), branch, strict=False) if a != b)
            if is_modifier or next(forks, False):
                found, tokens[index] = token, "(?:"
            if token.endswith(">"):
                named[token] = branch.copy()
            branch.append((index, 0))
    return found, "".join(tokens)


def _foreign(source: str) -> Foreign | None:
    if "\b" in source:
        return Foreign("\\b", "a backspace, because it stands in double quotes", "use single quotes around the pattern")
    for token in re.finditer(TOKEN, source):
        text, rest = token[0], source[token.end() : token.end() + 40]
        if text in _FOREIGN_ESCAPES:
            return Foreign(text, f"the letter `{text[1]}`", _FOREIGN_ESCAPES[text])
        if text == "\\\\" and re.match(r"[sdwb](?![^\W\d_])", rest):
            remedy = "write one backslash; only double quotes need two"
            return Foreign(text + rest[0], f"a backslash and the letter `{rest[0]}`", remedy)
        # Before a quote or another symbol, any number of backslashes is a way to allow for escaping.
        if text == "\\\\" and re.match(r"""\*(?![`"'_/]|\\[^\w\\]|\[[`"'])""", rest):
            remedy = "write `\\*` for a star; only double quotes need two backslashes"
            return Foreign(text + "*", "any number of backslashes", remedy)
        if text[0] in "\\[" and (
            unicode := re.match(r"(?:\\.|[^\\])*?(\\[pP]\{[\w=]+\})", text + rest * (text[0] == "\\"))
        ):
            return Foreign(
                unicode[1], "literal text, because Vally never sets the `u` flag", "list the characters in `[...]`"
            )
        if text[0] == "[" and (posix := re.search(r"(?<=.)\[:[a-z]{4,6}:\]$", text)):
            return Foreign(posix[0], "a set of those characters", "list the characters, as in `[A-Za-z]`")
    return None


def _matches_everything(source: str, flags: str, engine: RegexEngine) -> bool:
    """Whether a pattern that matches the empty text does so at the start, or at the end, of any text."""
    whole_text = re.fullmatch(r"\^(?:(.+?)\*\??|\((?:\?:)?(.+?)\*\??\))\$", source) if len(source) < 40 else None
    repeated = whole_text and (whole_text[1] or whole_text[2])
    if repeated in _ANY_CHARACTER or (repeated == "." and ("s" in flags or "m" in flags)):
        return True
    tokens = re.findall(TOKEN, source)
    for other_end in "$^":
        without_assertions = (
            "(?!)(?:"
            if token[-1] in "=!" and token[0] == "("
            else "(?!)"
            if token in (other_end, r"\b", r"\B")
            else token
            for token in tokens
        )
        if engine.test("".join(without_assertions), flags, ""):
            return True
    return False
