"""Phrases for messages. Text from a repository enters a message only through `quote`."""

import re
from collections.abc import Iterable
lazy from difflib import SequenceMatcher, get_close_matches


def visible(text: str) -> str:
    """The text on one line, with control characters and undecodable bytes spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quote(value: object, limit: int = 120) -> str:
    """The value as a Markdown code span that nothing inside it can close."""
    text = str(value)
    text = visible(text if len(text) <= limit else text[: limit - 1] + "…")
    if "`" not in text:
        return f"`{text}`" if text.strip() else f'`"{text}"`'
    fence = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{fence} {text} {fence}"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def series(words: Iterable[str], conjunction: str = "and", most: int = 12) -> str:
    """`a`, `b` and `c`."""
    listed = list(words)
    quoted = [quote(word) for word in listed[:most]]
    if len(listed) > most:
        quoted.append(f"{len(listed) - most:,} more")
    return f" {conjunction} ".join(filter(None, (", ".join(quoted[:-1]), *quoted[-1:])))


def both_lines(first: int, second: int) -> str:
    """The one way in which a message names lines, so that the Action can renumber them."""
    return f"on line {first} and again on line {second}"


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a slip for."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word[:100].lower(), by_lower_case, n=1, cutoff=0.72)
    close = close or [choice for choice in by_lower_case if len(choice) > 3 and word.lower().startswith(choice)]
    return by_lower_case[close[0]] if close else None


def is_slip(word: str, known: str) -> bool:
    """Whether the word is so near the known one that it can hardly be meant as another."""
    word, known = (re.sub("[-_ ]", "", each.lower()) for each in (word[:100], known))
    if abs(len(word) - len(known)) > 2:
        return False
    edits = [edit for edit in SequenceMatcher(None, word, known).get_opcodes() if edit[0] != "equal"]
    changed = sum(max(end - start, known_end - known_start) for _, start, end, known_start, known_end in edits)
    return changed <= (1 if len(known) < 7 else 2) or (changed == 2 and sorted(word) == sorted(known))


def did_you_mean(word: str, choices: Iterable[str], otherwise: str) -> str:
    match = nearest(word, choices)
    return f"did you mean {quote(match)}?" if match else otherwise
