"""The small repairs that are sure: a scalar written anew, and a word that can only be a typo for one other."""

import re
from collections.abc import Iterable
from itertools import takewhile

from evalgate.base.repair import NO_REPAIR, Operation, Repair, repair_by
from evalgate.base.wording import is_slip, quote
from evalgate.readers.node import BLOCK_SCALARS, Node


def rewriting(node: Node, value: str | float | None, effect: str = "") -> Repair:
    """No repair for a value that comes from a param, or that an anchor shares with other places."""
    if value is None or not _is_literal(node.raw) or node.style in BLOCK_SCALARS:
        return NO_REPAIR
    return repair_by(Operation.WRITE, node.start, value, effect)


def renaming(mapping: Node, key: str, known: Iterable[str]) -> Repair:
    """Of a key that is a typo for one which the mapping lacks."""
    meant, field = only_meaning(key, known), mapping.fields[key]
    if meant is None or not _is_literal(field.key_span.text):
        return NO_REPAIR
    if any(other != key and is_slip(other, meant) for other in mapping.fields):
        return NO_REPAIR
    return repair_by(Operation.RENAME, field.key_start, meant, f"{quote(key)} is now {quote(meant)}, and takes effect")


def only_meaning(word: str, known: Iterable[str]) -> str | None:
    """The one known word that is near, if no more than one wrong letter, two swapped ones or a plural part them."""
    near = {each: _letters(each) for each in known if is_slip(word, each)}
    typed = _letters(word)
    near = {each: letters for each, letters in near.items() if letters == typed} or near
    if len(near) != 1:
        return None
    ((meant, letters),) = near.items()
    wrong, right = _difference(typed, letters)
    is_typo = max(len(wrong), len(right)) <= 1 or wrong == right[::-1] or letters == f"{typed}es"
    return meant if is_typo and not re.search("[0-9]", wrong + right) else None


def _is_literal(written: str) -> bool:
    return "${" not in written and written[:1] not in "&!"


def _letters(word: str) -> str:
    return re.sub("[-_ ]", "", word.lower())


def _difference(first: str, second: str) -> tuple[str, str]:
    """What is left of each without their common start and end."""
    for _ in ("start", "end"):
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
        first, second = first[shared:][::-1], second[shared:][::-1]
    return first, second
