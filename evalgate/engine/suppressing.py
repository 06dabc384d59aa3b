"""Which problems the inline suppressions cover."""

from evalgate.base.finding import Problem
from evalgate.base.source import Source
from evalgate.readers.node import Node
from evalgate.readers.suppressions import Suppression, read_suppressions
from evalgate.rules import RULES
from evalgate.rules.base import Rule


class Suppressions:
    """The suppression comments of a spec, and of the other files that problems are found in."""

    def __init__(self, source: Source | None = None, root: Node | None = None) -> None:
        self.own = read_suppressions(source, root) if source else []
        self.used: dict[Suppression, None] = {}
        self._by_line = {source: _by_line(self.own)} if source else {}

    @property
    def written(self) -> list[Suppression]:
        return list({each for lines in self._by_line.values() for each in lines.values()})

    def suppresses(self, rule: Rule, problem: Problem) -> bool:
        """A problem in another file can also be suppressed where the spec uses that file."""
        if rule.ratchet:
            return False
        spans = [problem.span]
        if problem.related and problem.related.span.source is not problem.span.source:
            spans.append(problem.related.span)
        for span in spans:
            if span.source not in self._by_line:
                self._by_line[span.source] = _by_line(read_suppressions(span.source))
            lines = self._by_line[span.source]
            if lines and (found := lines.get((rule.id, span.line)) or lines.get((rule.twin, span.line))):
                self.used[found] = None
                return True
        return False


def _by_line(suppressions: list[Suppression]) -> dict[tuple[str | None, int], Suppression]:
    valid = (each for each in suppressions if each.reason and each.rule in RULES)
    return {(each.rule, line): each for each in valid for line in each.lines}
