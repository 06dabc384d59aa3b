"""JavaScript regexes, run in process under a time limit."""

import json
import re
import time
from functools import cached_property
from typing import Any

import _quickjs as quickjs  # The `quickjs` package only adds a thread, which is slow to start and unsafe to fork.

from evalgate.base import limits
from evalgate.base.errors import UndecidedError
from evalgate.vally.patterns.texts import Texts

_SPECIAL = frozenset(r"\^$.|?*+()[]{}")
_SLOW_CALL_SECONDS = 0.02
_CHARACTERS_PER_SECOND = 5e6
_NO_TIME_LIMIT = -1
_MATCHER = """
const compiled = new Map();
(source, flags, texts) => {
  const pattern = source + flags;
  let regex = compiled.get(pattern);
  if (!regex) {
    try { regex = new RegExp(JSON.parse(source), flags); } catch (error) { return error.message; }
    if (compiled.size > 500) compiled.clear();
    compiled.set(pattern, regex);
  }
  return JSON.parse(texts).some(text => regex.test(text));
}"""


class InvalidRegexError(Exception):
    pass


class JavaScript:
    """An interpreter. Suites share one, since starting it takes longer than most of their patterns do."""

    def match(self, source: str, flags: str, batch: str, seconds: float) -> bool | str | None:
        """Whether there is a match, or why the pattern is invalid, or None at a limit."""
        context, matcher = self._started
        context.set_time_limit(seconds)
        try:
            answer: bool | str = matcher(json.dumps(source), flags, batch)
        except quickjs.JSException, quickjs.StackOverflow, MemoryError:
            del self._started  # so that nothing of this pattern is left to hinder the next
            return None
        return answer

    @cached_property
    def _started(self) -> tuple[Any, Any]:
        context = quickjs.Context()
        context.set_memory_limit(256 << 20)
        return context, context.eval(_MATCHER)


class RegexEngine:
    """Each suite has its own, so that its slow patterns take no time from another's.

    Once slow patterns have used up the budget, the limit drops to what ordinary patterns still fit in.
    """

    def __init__(self, javascript: JavaScript | None = None) -> None:
        self._javascript = javascript or JavaScript()
        self._slow_seconds = 0.0
        self._too_slow: set[str] = set()
        self._answers: dict[tuple[str, str, int], bool] = {}

    def search(self, pattern: str, texts: Texts | str) -> bool:
        """Whether a pattern, as a spec gives it, matches any of the texts."""
        return self.test(*split_flags(pattern), texts)

    def test(self, source: str, flags: str, texts: Texts | str) -> bool:
        """Raises InvalidRegexError, or UndecidedError past a limit."""
        if not flags and _SPECIAL.isdisjoint(source):
            return source in texts if isinstance(texts, str) else texts.contain(source)
        for batch in [f"[{json.dumps(texts)}]"] if isinstance(texts, str) else texts.as_json:
            if (key := (source, flags, hash(batch))) not in self._answers:
                self._answers[key] = self._run(source, flags, batch)
            if self._answers[key]:
                return True
        return False

    def _run(self, source: str, flags: str, batch: str) -> bool:
        if len(source) > limits.PATTERN_CHARACTERS:
            raise UndecidedError("the pattern is too long")
        if source in self._too_slow and batch != '[""]':
            raise UndecidedError("the pattern ran out of time")
        reading_time = len(batch) / _CHARACTERS_PER_SECOND
        within_budget = self._slow_seconds < limits.SLOW_REGEX_BUDGET_SECONDS
        limit = limits.REGEX_SECONDS if within_budget else limits.REGEX_SECONDS_PAST_BUDGET
        started = time.process_time()
        answer = self._javascript.match(source, flags, batch, limit + reading_time)
        if (spent := time.process_time() - started) > _SLOW_CALL_SECONDS + reading_time:
            self._slow_seconds += spent
        if answer is None:  # whether it is valid must not depend on the time that is left
            answer = self._javascript.match(source, flags, "[]", _NO_TIME_LIMIT) or None
        if answer is None:
            self._too_slow.add(source)
            raise UndecidedError("the pattern ran out of time")
        if isinstance(answer, bool):
            return answer
        if answer.startswith(("too many", "stack overflow", "out of memory")):
            raise UndecidedError("the pattern is too complex")
        raise InvalidRegexError(answer)


def split_flags(pattern: str) -> tuple[str, str]:
    """Vally turns one leading group such as `(?im)` into flags."""
    group = re.match(r"\(\?([ims]+)\)", pattern) if pattern.startswith("(?") else None
    return (pattern[group.end() :], group[1]) if group else (pattern, "")
