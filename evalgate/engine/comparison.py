"""Findings of the change against those of the base."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from evalgate.base.finding import Finding
from evalgate.engine.judging import Judgement
from evalgate.engine.report import NewSuppression
from evalgate.vally.model.suite import Stimulus, Suite


class Comparison(NamedTuple):
    findings: Sequence[Finding] = ()
    fixed: Sequence[Finding] = ()
    new_suppressions: Sequence[NewSuppression] = ()


def compare(
    change: Judgement, base: Judgement | None, new_names: Mapping[str | None, str | None] = frozendict()
) -> Comparison:
    """A finding is new if the base lacks it, or has it at a lower level. A suppressed one is not fixed."""
    before = [
        each._replace(stimulus=new_names.get(each.stimulus, each.stimulus)) for each in (base.findings if base else ())
    ]
    partners = zip(change.findings, _partners(change.findings, before), strict=True)
    findings = [finding._replace(new=old is None or old.severity < finding.severity) for finding, old in partners]
    heirs = zip(before, _partners(before, change.findings + change.suppressed), strict=True)

    written = Counter((each.rule, each.reason) for each in (base.suppressions_written if base else ()))
    added = []
    for span, rule, reason, _ in change.suppressions_used:
        written[rule, reason] -= 1
        if written[rule, reason] < 0:
            added.append(NewSuppression(span.locate(), rule, reason))
    return Comparison(findings, [old for old, heir in heirs if heir is None], added)


def unchanged(judgement: Judgement) -> Comparison:
    return Comparison([finding._replace(new=False) for finding in judgement.findings])


def inheriting(comparison: Comparison, rules: Container[str]) -> Comparison:
    """No finding of these rules is new."""
    findings = [each._replace(new=False) if each.rule in rules else each for each in comparison.findings]
    return comparison._replace(findings=findings)


def renamed_stimuli(before: Suite | None, after: Suite) -> dict[str | None, str | None]:
    """The new name by the old, where a name has gone and a new one has come with the same prompt."""
    old = before.stimuli if before else []
    old_names, new_names = ({stimulus.name for stimulus in stimuli} for stimuli in (old, after.stimuli))
    arrivals: dict[object, list[str | None]] = {}
    for stimulus in reversed(after.stimuli):
        if stimulus.name not in old_names:
            arrivals.setdefault(_request(stimulus), []).append(stimulus.name)
    gone = (stimulus for stimulus in old if stimulus.name not in new_names)
    return {stimulus.name: names.pop() for stimulus in gone if (names := arrivals.get(_request(stimulus)))}


def in_order(comparisons: Sequence[Comparison]) -> tuple[list[Finding], list[Finding], list[NewSuppression]]:
    """All of them together. A defect in a file that several suites share is kept once, and is new if it is to any."""
    findings = _by_place(finding for each in comparisons for finding in each.findings)
    fixed = _by_place(finding for each in comparisons for finding in each.fixed)
    return (
        list(findings.values()),
        [finding for place, finding in fixed.items() if finding.at.path == finding.suite or place not in findings],
        sorted({suppression for each in comparisons for suppression in each.new_suppressions}),
    )


def _partners(findings: Sequence[Finding], others: Sequence[Finding]) -> list[Finding | None]:
    """For each finding, one of the others that is alike. The closest likeness pairs first."""
    partners: dict[int, int] = {}
    for likeness in (_same_line, _same_line_of_fixture, attrgetter("identity")):
        taken = set(partners.values())
        waiting: dict[object, list[int]] = {}
        for index in reversed(range(len(others))):
            if index not in taken:
                waiting.setdefault(likeness(others[index]), []).append(index)
        for index, finding in enumerate(findings):
            if index not in partners and (alike := waiting.get(likeness(finding))):
                partners[index] = alike.pop()
    return [others[partners[index]] if index in partners else None for index in range(len(findings))]


def _same_line(finding: Finding) -> object:
    return finding.identity, finding.at.excerpt


def _same_line_of_fixture(finding: Finding) -> object:
    """A defect in a file that stimuli share is filed under the first of them, which may be another one now."""
    is_in_spec = finding.at.path == finding.suite
    return _same_line(finding) if is_in_spec else (finding.rule, finding.subject, finding.at.path, finding.at.excerpt)


def _request(stimulus: Stimulus) -> tuple[str | None, ...]:
    return tuple(prompt.text for prompt in stimulus.prompts)


def _by_place(findings: Iterable[Finding]) -> dict[object, Finding]:
    ordered = sorted(findings, key=lambda finding: (finding.at[:3], finding.rule, finding.message, not finding.new))
    distinct: dict[object, Finding] = {}
    for finding in ordered:
        distinct.setdefault((finding.at[:3], finding.rule, finding.message), finding)
    return distinct
