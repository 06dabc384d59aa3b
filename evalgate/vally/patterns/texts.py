"""Texts that many graders search, prepared once."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property

_GAP = "\0"
_BATCH_CHARACTERS = 64_000
_SEARCHES_WORTH_A_VOCABULARY = 20


class Texts:
    """A match lies within one text. A set of texts is searched as quickly as one text of the same length."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.distinct = list(dict.fromkeys(texts))
        self._searches = 0

    def contain(self, literal: str) -> bool:
        if not literal or _GAP in literal:
            return any(literal in text for text in self.distinct)
        self._searches += 1
        if self._searches > _SEARCHES_WORTH_A_VOCABULARY and not all(
            word in self._vocabulary for word in literal.split()
        ):
            return False
        return literal in self._joined

    @cached_property
    def _vocabulary(self) -> str:
        """Each word once. It is far shorter than the texts, and most searches that fail can fail here."""
        return " ".join(set(" ".join(self.distinct).split()))

    @cached_property
    def _joined(self) -> str:
        return _GAP.join(self.distinct)

    @cached_property
    def in_lower_case(self) -> Texts:
        return Texts(text.lower() for text in self.distinct)

    @cached_property
    def with_lf(self) -> Texts:
        return Texts(text.replace("\r\n", "\n") for text in self.distinct) if self.contain("\r\n") else self

    @cached_property
    def as_json(self) -> list[str]:
        """Arrays of a size that an ordinary regex gets through well within its time. ASCII keeps lone surrogates."""
        return list(map(json.dumps, self._batches()))

    def _batches(self) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for text in self.distinct:
            if batch and size + len(text) > _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
            batch.append(text)
            size += len(text)
        yield batch
