"""Patterns that JavaScript refuses or misreads."""

from evalgate.base.finding import Problem
from evalgate.base.source import Span
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts
from evalgate.readers.node import Node
from evalgate.readers.truncation import lost_text
from evalgate.rules.base import ERROR, WARNING, Problems, rule
from evalgate.vally.model.suite import Suite

_REMEDIES = {
    "(?P<": "write `(?<name>...)`",
    "(?>": "JavaScript has no atomic groups; write `(?:...)`",
    "++": "escape a literal `+` as `\\+`; JavaScript has no possessive quantifiers",
    "(?i)": "put all flags in one group at the very start, as in `(?im)`",
    "(?x": "remove it; only the flags `i`, `m` and `s` exist",
}


@rule("regex-invalid", ERROR, number=19, masks=True)
def regex_invalid(suite: Suite, facts: Facts) -> Problems:
    """A pattern is not a valid JavaScript regex.

    `vally lint` lets most of these through. The grader then errors in every trial, and a grader error fails the trial.

    Remedy: Use JavaScript syntax. Flags go in one group at the very start, as in `(?im)`.

    Fails:
        graders:
          - type: output-matches
            config: {pattern: 'cents(?i)'}  # <-
    Passes:
        graders:
          - type: output-matches
            config: {pattern: '(?i)cents'}
    """
    for node, traits in facts.regexes.items():
        if traits.error:
            hints = (remedy for fragment, remedy in _REMEDIES.items() if fragment in node.value.removeprefix("(?i)"))
            remedy = next(hints, "balance its brackets, and put a backslash before a literal symbol")
            pattern = quote(node.value, 80)
            message = f"{pattern} is not a JavaScript regex ({quote(traits.error)}), so it errors in every trial"
            yield Problem(node.span, message, remedy, assumes=_if_cut(node))


@rule("regex-foreign", ERROR, masks=True)
def regex_foreign(suite: Suite, facts: Facts) -> Problems:
    r"""A regex uses syntax that means something else in JavaScript, which is how Vally reads it.

    `\A`, `\Z`, `\z`, `\h`, `\p{..}` and `[[:alpha:]]` are literal text in Vally, `"\b"` in double quotes is a
    backspace, and `'\\s'` or `'\\*'` in single quotes looks for backslashes. The grader then matches other texts than
    its author meant, or none.

    Remedy: Use `^`, `$` and plain character sets, in single quotes with single backslashes.

    Fails:
        graders:
          - type: output-matches
            config: {pattern: 'total\\s+is'}  # <-
    Passes:
        graders:
          - type: output-matches
            config: {pattern: 'total\s+is'}
    """
    for node, traits in facts.regexes.items():
        if foreign := traits.foreign:
            message = f"Vally reads {quote(foreign.written)} as {foreign.reading}, so it matches the wrong text"
            yield Problem(node.span, message, foreign.remedy)


@rule("regex-unportable", WARNING)
def regex_unportable(suite: Suite, facts: Facts) -> Problems:
    """A pattern is valid on Node 24 but not on Node 22.

    Vally supports both, so `(?i:...)` or a repeated group name works on one machine and errors on another.

    Remedy: Set flags for the whole pattern with a leading `(?i)`, and give each group its own name.

    Fails:
        graders:
          - type: output-matches
            config: {pattern: '(?i:rounding) error'}  # <-
    Passes:
        graders:
          - type: output-matches
            config: {pattern: '(?i)rounding error'}
    """
    for node, traits in facts.regexes.items():
        if construct := traits.unportable:
            remedy = (
                "give each group its own name" if "<" in construct else "set flags for the whole pattern, as in `(?i)`"
            )
            yield Problem(node.span, f"{quote(construct)} here needs Node 24, so the grader errors on Node 22", remedy)


def _if_cut(node: Node) -> tuple[Span, ...]:
    """A pattern cut short at `#` is often invalid for that reason alone."""
    return tuple(filter(None, [lost_text(node)]))
