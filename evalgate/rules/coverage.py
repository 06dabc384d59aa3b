"""Cobertura fixtures that contradict themselves."""

import posixpath
from collections.abc import Callable, Iterator
from functools import partial

from evalgate.base.finding import Problem, Related
from evalgate.base.source import Span
from evalgate.base.wording import quote
from evalgate.evidence.facts import CoverageReport, Facts
from evalgate.readers.cobertura import Mismatch
from evalgate.rules.base import ERROR, Problems, rule
from evalgate.rules.variants import variants_by_node
from evalgate.vally.model.suite import Suite


@rule("coverage-method-rate", ERROR, number=3)
def coverage_method_rate(suite: Suite, facts: Facts) -> Problems:
    """In a Cobertura coverage report, a method's `line-rate` disagrees with its lines.

    One agent may trust the rate while another counts the lines. They start from different numbers, so the judge ends up
    scoring that difference and not the skill. A difference of less than 0.011 is allowed.

    Remedy: Make the rate and the lines agree, and update any prompt or rubric that quotes the figure.

    Fails:
        # file: coverage.xml
        <coverage><class><method name="Total" line-rate="0.8">  # <-
          <line number="1" hits="3"/><line number="2" hits="0"/>
        </method></class></coverage>
    Passes:
        # file: coverage.xml
        <coverage><class><method name="Total" line-rate="0.5">
          <line number="1" hits="3"/><line number="2" hits="0"/>
        </method></class></coverage>
    """
    return _mismatches(suite, facts, lambda mismatch: mismatch.element == "method")


@rule("coverage-totals", ERROR, number=4)
def coverage_totals(suite: Suite, facts: Facts) -> Problems:
    """In a Cobertura coverage report, the totals disagree with the overall rate.

    `lines-covered` divided by `lines-valid` should equal `line-rate`, and the same goes for branches. Otherwise two
    agents can both read the report correctly and give different figures. If the lines agree with the totals, only this
    rule reports the wrong rate.

    Remedy: Make the totals agree with the rate and with the lines.

    Fails:
        # file: coverage.xml
        <coverage line-rate="0.5" lines-covered="7" lines-valid="10"/>  # <-
    Passes:
        # file: coverage.xml
        <coverage line-rate="0.7" lines-covered="7" lines-valid="10"/>
    """
    return _mismatches(suite, facts, lambda mismatch: mismatch.basis != "lines")


@rule("coverage-aggregate-rate", ERROR, number=5)
def coverage_aggregate_rate(suite: Suite, facts: Facts) -> Problems:
    """In a Cobertura coverage report, the `line-rate` of a class, a package or the report disagrees with its lines.

    Prompts usually quote this figure, so the stimulus asks about a number that the fixture does not support. A line
    that is listed under both its method and its class counts once. A class's rate may also match the class's own list
    of lines.

    Remedy: Make the rate and the lines agree, and update any prompt or rubric that quotes the figure.

    Fails:
        # file: coverage.xml
        <coverage>
          <class name="Cart" line-rate="0.75">  # <-
            <line number="1" hits="3"/><line number="2" hits="0"/>
          </class>
        </coverage>
    Passes:
        # file: coverage.xml
        <coverage>
          <class name="Cart" line-rate="0.5">
            <line number="1" hits="3"/><line number="2" hits="0"/>
          </class>
        </coverage>
    """
    return _mismatches(suite, facts, lambda mismatch: mismatch.element != "method" and mismatch.basis == "lines")


@rule("coverage-unreadable", ERROR)
def coverage_unreadable(suite: Suite, facts: Facts) -> Problems:
    """A Cobertura coverage report is not valid XML, or a rate in it is not a number.

    The agent has to guess at the figures, and the eval measures the guess.

    Remedy: Correct the XML. If the stimulus is about a broken report, suppress this rule on its `src` line.

    Fails:
        # file: coverage.xml
        <coverage line-rate="0,5"/>  # <-
    Passes:
        # file: coverage.xml
        <coverage line-rate="0.5"/>
    """
    for report, problem_at in _reports(suite, facts):
        for part in report.coverage.unreadable:
            reason = part.reason + (f" ({quote(part.value, 40)})" if part.value else "")
            message = f"the report cannot be read, so the agent must guess its figures: {reason}"
            yield problem_at(part.line, part.column, message, "correct the XML", part.reason)


def _mismatches(suite: Suite, facts: Facts, is_wanted: Callable[[Mismatch], bool]) -> Problems:
    for report, problem_at in _reports(suite, facts):
        for mismatch in filter(is_wanted, report.coverage.mismatches):
            element = (
                "the report" if mismatch.element == "coverage" else f"{mismatch.element} {quote(mismatch.name or '?')}"
            )
            basis = "its lines give" if mismatch.basis == "lines" else f"{quote(mismatch.basis)} gives"
            actual = f"{mismatch.covered / mismatch.total:.2f}"
            message = (
                f"{element} declares {quote(mismatch.attribute)} {mismatch.declared:g} but {basis} {actual} "
                f"({mismatch.covered:.0f}/{mismatch.total:.0f}), so an agent could rightly report either"
            )
            remedy = f"set the rate to {actual} or change the counts, and update any rubric that quotes the figure"
            yield problem_at(mismatch.line, mismatch.column, message, remedy, f"{element} {mismatch.attribute}")


def _reports(suite: Suite, facts: Facts) -> Iterator[tuple[CoverageReport, Callable[..., Problem]]]:
    """Each report, with a function that makes a problem in it."""
    variants = variants_by_node(suite) if facts.coverage else {}
    for report in facts.coverage:
        yield report, partial(_problem, report, variants.get(report.staged_by) if report.staged_by else None)


def _problem(
    report: CoverageReport,
    stimulus: tuple[str | None, Span] | None,
    line: int,
    column: int,
    message: str,
    remedy: str,
    subject: str,
) -> Problem:
    related = Related(report.staged_by.span, "staged here") if report.staged_by else None
    name = posixpath.basename(report.source.path)
    return Problem(
        report.source.line(line, column), message, remedy, related, subject=f"{name} {subject}", stimulus=stimulus
    )
