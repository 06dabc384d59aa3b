"""The report for a terminal."""

from collections.abc import Iterator

from evalgate.base.finding import Severity
from evalgate.base.wording import count, quote, visible
from evalgate.engine.report import Report
from evalgate.render import outline
from evalgate.render.snippets import BOLD, COLOURS, GOOD, Painter, finding_blocks, place
from evalgate.render.workflow import defuse

_FEW_FINDINGS = 10
_ROWS_ALWAYS_SHOWN = 10


def render_text(report: Report, *, colour: bool = False) -> str:
    paint = Painter(colour)
    most = None if report.selection == "paths" else outline.FEW_VARIANTS
    is_survey = report.selection == "all" and len(report.findings) > _FEW_FINDINGS
    blocks = []
    for is_blocking in (False, True):  # what blocks comes last, where a long output ends
        findings = [finding for finding in report.findings if report.blocks(finding) == is_blocking]
        blocks += finding_blocks(findings, paint, has_base=bool(report.base), most_variants=most)
    versions = [f"Judged by {phrase}."] if (phrase := outline.version_phrase(report)) else []
    notes = [f"note: {note}" for note in report.notes]
    closing = [
        *versions,
        *_ratchet(report),
        *notes,
        _closing_line(report, paint),
        *(_next_step(report) if is_survey else ()),
    ]
    blocks += map("\n".join, (_table(report, paint), _count_by_rule(report, paint) if is_survey else (), closing))
    return defuse("\n\n".join(filter(None, blocks))) + "\n"


def _count_by_rule(report: Report, paint: Painter) -> Iterator[str]:
    counts = outline.by_rule(report.findings)
    width = max(len(each.rule) for each in counts)
    for rule, severity, findings, suites, fixable in counts:
        level = paint(f"{severity.label:7}", COLOURS[severity])
        repairs = f", {fixable:,} [*]" if fixable else ""
        yield f"{findings:6,}  {level}  {rule:{width}}  in {count(suites, 'suite')}{repairs}"


def _next_step(report: Report) -> Iterator[str]:
    blocking = list(filter(report.blocks, report.findings))
    top = outline.by_rule(blocking or report.findings)[0].rule
    if any(finding.fixable for finding in blocking):
        yield f"Next: run `{outline.fix_command(report)}`, and then this check again."
    else:
        yield f"Next: start with `evalgate explain {top}`. `evalgate check PATH` shows every finding of one suite."
    if blocking:
        yield (
            "You can add the workflow today. Old errors fail a pull request only in the suites that it changes, "
            "and never with `--only-new`."
        )


def _closing_line(report: Report, paint: Painter) -> str:
    checked = f"{outline.scope_phrase(report)} checked"
    if report.checked < report.total_suites:
        checked += f" of {report.total_suites:,}"
    checked = ", ".join([checked, *outline.other_scopes(report)])
    parts = [outline.tally(report.findings) or "no findings"]
    if report.base and report.findings:
        parts[0] += f" ({sum(finding.new for finding in report.findings):,} new)"
    if report.fixed:
        parts.append(f"{len(report.fixed):,} fixed")
    verdict = paint("Passed", GOOD) if report.passed else paint("Failed", COLOURS[Severity.ERROR])
    line = f"{verdict}: {'; '.join(parts)}; {checked}."
    if fixable := sum(finding.fixable for finding in report.findings):
        line += f" `{outline.fix_command(report)}` repairs the {fixable:,} marked [*]."
    elif not report.suites and report.selection == "changed":
        line += " `--all` checks every suite."
    return line


def _table(report: Report, paint: Painter) -> Iterator[str]:
    rows = outline.rows_of(report)
    is_long = len(rows) > _ROWS_ALWAYS_SHOWN
    shown = [row for row in rows if not is_long or row.level]
    title = "Sign test" if report.has_floor else "Sign test (advice)"
    cells = [(title, "", "votes", "guards", "runs", "least needed to pass", "a good skill passes")]
    for row in shown:
        standing = row.eligibility if row.scope == "checked" else f"{row.eligibility} ({row.scope.replace('-', ' ')})"
        cells.append((visible(row.name), standing, row.votes, str(row.guards), str(row.runs), row.record, row.chance))
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for index, line in enumerate(cells if shown else ()):
        aligned = (
            cell.rjust(width) if 2 <= column <= 4 else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        text = "  ".join(aligned).rstrip()
        yield text if index else paint(text, BOLD)
    if is_long:
        yield f"{title}, {count(len(rows), 'suite')}: {outline.eligibility_tally(rows)}."


def _ratchet(report: Report) -> Iterator[str]:
    if report.ratchet.remaining or report.ratchet.moved:
        yield f"Allowlist: {outline.ratchet_sentence(report)}"
    yield from (f"Config loosened: {change}." for change in report.loosened)
    for each in report.new_suppressions:
        yield f"New suppression: {place(each.at)} ignores {quote(each.rule)}: {quote(each.reason)}"
