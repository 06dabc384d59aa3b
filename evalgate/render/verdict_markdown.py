"""The verdicts as a pull-request comment and a job summary."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from evalgate.base.signtest import Tally
from evalgate.base.source import Location
from evalgate.base.wording import count, quote
from evalgate.layout.conventions import short_name
from evalgate.render import verdict_outline as outline
from evalgate.render.markdown import SUMMARY, Context, PageLimit
from evalgate.render.markdown_text import cell, prose
from evalgate.render.outline import sentence
from evalgate.render.templates import template
from evalgate.verdict.report import Explanation, Step, Verdict, VerdictReport, VerdictState

_MOST_COLUMNS = 4
type Column = tuple[str, ...]


class SuiteSection(NamedTuple):
    """One suite on every model and treatment."""

    name: str
    verdicts: list[Verdict]
    """The most urgent first."""
    by_column: dict[Column, Verdict]
    explanations: dict[tuple[VerdictState, Explanation], list[Verdict]]
    causes: dict[tuple[str, str], dict[str | None, Location]]
    """For each cause and its remedy, the stimuli that show it in any arm."""

    @property
    def worst(self) -> Verdict:
        return self.verdicts[0]

    @property
    def commonest_causes(self) -> list[tuple[tuple[str, str], dict[str | None, Location]]]:
        return sorted(self.causes.items(), key=lambda cause: -len(cause[1]))


def render_verdict_markdown(report: VerdictReport, context: Context, limit: PageLimit = SUMMARY) -> str:
    """If it is too long, it loses the results by tag, then minor causes, then passing suites, then the least urgent."""
    page = template(
        "verdict.md.j2",
        prose=prose,
        sentence=sentence,
        code=quote,
        cell=cell,
        count=count,
        picture=_picture,
        cost=outline.cost,
    )
    arms = _columns(report.verdicts)
    sections = _sections(report, arms)
    columns = sorted(set(arms.values()))
    fields = {
        "report": report,
        "context": context,
        "headline": _headline(report),
        "states": outline.state_counts(report.verdicts),
        "steps": _steps(sections),
        "sections": sections,
        "columns": columns,
        "is_grid": 1 < len(columns) <= _MOST_COLUMNS,
        "column_of": lambda verdict: arms[outline.arm_name(verdict)],
        "common": [name for name in outline.arm_name(report.verdicts[0]) if all(name in arm for arm in arms)],
        "rates": outline.rates_paragraph(report),
        "most_lines": limit.lines,
    }
    rows, to_mend = min(len(sections), limit.rows), sum(bool(section.explanations) for section in sections)
    shown = {"sliced": rows, "in_full": 1, "listed": rows, "explained": min(rows, to_mend)}
    text = page.render(fields, **shown)
    cuts = (("sliced", 0), ("in_full", 0), ("listed", to_mend), ("explained", 10), ("listed", 0), ("explained", 0))
    for part, least in cuts:
        while (size := len(text.encode())) > limit.size and shown[part] > least:
            shown[part] = 0 if part == "sliced" else max(int(shown[part] * min(limit.size / size, 0.8)), least)
            text = page.render(fields, **shown)
    return text


def _picture(tally: Tally, width: int) -> str:
    return "".join(outline.picture(tally, "🟩⬜🟥", width))


def _headline(report: VerdictReport) -> str:
    total, failing = len(report.verdicts), sum(verdict.blocks for verdict in report.verdicts)
    passes = sum(verdict.state is VerdictState.PASS for verdict in report.verdicts)
    if total == 1:
        return f"{quote(short_name(report.verdicts[0].suite))} {_IN_WORDS[report.verdicts[0].state]}"
    if failing:
        return f"{failing:,} of {total:,} verdicts {'fails' if failing == 1 else 'fail'}"
    return f"all {total:,} verdicts pass" if passes == total else f"no verdict fails, and {passes:,} of {total:,} pass"


_IN_WORDS = {
    VerdictState.PASS: "beats its baseline",
    VerdictState.REGRESSION: "is worse than its baseline",
    VerdictState.GUARD_FAILED: "fails a dormancy guard",
    VerdictState.INCONCLUSIVE: "is inconclusive",
    VerdictState.UNDERPOWERED: "has too few stimuli",
    VerdictState.UNPROVEN: "is unproven",
}


def _columns(verdicts: Iterable[Verdict]) -> dict[Column, Column]:
    """Each arm without the names that all have in common."""
    arms = set(map(outline.arm_name, verdicts))
    counts = Counter(name for arm in arms for name in set(arm))
    return {arm: tuple(name for name in arm if counts[name] < len(arms)) for arm in arms}


def _sections(report: VerdictReport, arms: dict[Column, Column]) -> list[SuiteSection]:
    sections: dict[str, SuiteSection] = {}
    for verdict in sorted(report.verdicts, key=outline.urgency):
        section = sections.setdefault(verdict.suite, SuiteSection(short_name(verdict.suite), [], {}, {}, {}))
        section.verdicts.append(verdict)
        section.by_column[arms[outline.arm_name(verdict)]] = verdict
        if verdict.state is not VerdictState.PASS:
            section.explanations.setdefault((verdict.state, verdict.explanation), []).append(verdict)
    for finding in report.findings:
        sections[finding.home].causes.setdefault((finding.subject, finding.help), {})[finding.stimulus] = finding.at
    return list(sections.values())


def _steps(sections: list[SuiteSection]) -> dict[bool, dict[Step, list[SuiteSection]]]:
    """By whether it blocks, then by what to do. A suite is listed under its most urgent verdict."""
    steps: dict[bool, dict[Step, list[SuiteSection]]] = {}
    for section in sections:
        if step := section.worst.explanation.step:
            steps.setdefault(section.worst.blocks, {}).setdefault(step, []).append(section)
    return steps
