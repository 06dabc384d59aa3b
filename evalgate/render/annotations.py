"""Findings as annotations on their lines."""

from collections import Counter

from evalgate.base.finding import Finding, Severity
from evalgate.engine.report import Report
from evalgate.render.outline import sentence, tally
from evalgate.render.workflow import command

SHOWN_PER_LEVEL = 10
"""GitHub drops the rest."""


def render_annotations(report: Report) -> str:
    return annotate(report.findings, has_base=bool(report.base))


def annotate(findings: list[Finding], *, has_base: bool = False) -> str:
    chosen, left_out = choose(findings)
    lines = [_annotation(finding, has_base=has_base) for finding in chosen]
    if left_out:
        lines.append(
            f"{len(left_out):,} annotations were left out ({tally(left_out)}); GitHub shows {SHOWN_PER_LEVEL} a level."
        )
    return "".join(f"{line}\n" for line in lines)


def choose(findings: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    """New findings first, and every rule once before any repeats."""
    seen: Counter[tuple[str, bool]] = Counter()
    rank = {}
    for index, finding in enumerate(findings):
        rank[index] = (not finding.new, seen[finding.rule, finding.new])
        seen[finding.rule, finding.new] += 1
    chosen, left_out = [], []
    for severity in reversed(Severity):
        ranked = sorted(
            (index for index, finding in enumerate(findings) if finding.severity is severity), key=rank.__getitem__
        )
        chosen += [findings[index] for index in ranked[:SHOWN_PER_LEVEL]]
        left_out += [findings[index] for index in ranked[SHOWN_PER_LEVEL:]]
    return chosen, left_out


def _annotation(finding: Finding, *, has_base: bool) -> str:
    message = sentence(finding.message)
    if finding.related:
        at, label = finding.related
        message += f" {label.capitalize()}: " + (
            f"line {at.line}." if at.path == finding.at.path else f"{at.path}:{at.line}."
        )
    message += "\n" + sentence(finding.help)
    if finding.fixable:
        message += " `evalgate fix` does this for you."
    if has_base and not finding.new:
        message += "\nThe base has this finding too."
    return command(
        finding.severity.label,
        message,
        file=finding.at.path,
        line=finding.at.line,
        endLine=finding.at.line,
        col=finding.at.column,
        endColumn=finding.at.end_column,
        title=f"evalgate ({finding.rule})",
    )
