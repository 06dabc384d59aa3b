"""Wording that a spec has taken from its skill."""

import re
from collections.abc import Iterator, Sequence

from evalgate.base import limits
from evalgate.evidence.facts import CopiedWords
from evalgate.repo.tree import Tree
from evalgate.vally.model.suite import Suite

RUN = 10
"""Fewer words in a row are mostly product names."""
_PUNCTUATION = b"""!"'()*,.:;?[]_`"""
# Code, error messages and table cells are facts that the spec may well share with the skill.
_NOT_PROSE = rb"""(?ms)^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)|`[^`\n]*+`|"[^"\n]*+"|\|"""


def copied_words(tree: Tree, suite: Suite) -> Iterator[CopiedWords]:
    if suite.target is None or suite.is_for_agent:
        return
    skill = tree.read_start(suite.target.path, limits.MEGABYTE)
    words, half = _words(skill), RUN // 2
    # Any long run holds one of these short ones, which are quicker to collect than all the long ones.
    halves = set(zip(*[iter(words)] * half, strict=False)) if len(words) >= RUN else set()
    runs = None
    for stimulus in suite.stimuli if halves else ():
        for node in (*stimulus.prompts, *stimulus.rubric):
            text = (node.text or "").encode("utf-8", "replace")
            if halves.isdisjoint(_runs(own := _words(text), half)):
                continue
            if runs is None:
                runs = set(_runs(_words(re.sub(_NOT_PROSE, _kept_if_short, skill)), RUN))
            start = next((index for index, run in enumerate(_runs(own, RUN)) if run in runs), None)
            if start is not None:
                written = [word for word in text.split() if word.strip(_PUNCTUATION)][start : start + RUN]
                yield CopiedWords(node, b" ".join(written).decode(), node in stimulus.prompts)


def _words(text: bytes) -> list[bytes]:
    return text.lower().translate(None, _PUNCTUATION).split()


def _runs(words: Sequence[bytes], length: int) -> Iterator[tuple[bytes, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)


def _kept_if_short(found: re.Match[bytes]) -> bytes:
    """A name in the middle of a sentence is part of it. Anything else ends a run."""
    return found[0] if found[0] != b"|" and len(found[0].split()) <= 3 else b" \0 "
