"""The check that an event calls for, and all that is written about it."""

from functools import partial

from evalgate.action.change import EventChange
from evalgate.action.events import Commits
from evalgate.action.head_lines import places_of
from evalgate.action.inputs import Inputs
from evalgate.action.job import ActionJob
from evalgate.action.publishing import Publisher
from evalgate.action.runner import Runner
from evalgate.base.finding import Finding, Severity
from evalgate.base.process import reason_for
from evalgate.base.wording import quote
from evalgate.engine.check import check
from evalgate.engine.report import Report
from evalgate.engine.selection import Selection
from evalgate.render.annotations import render_annotations
from evalgate.render.json_report import render_json
from evalgate.render.markdown import COMMENT, SUMMARY, render_markdown
from evalgate.render.sarif import render_sarif
from evalgate.render.text import render_text
lazy from evalgate.action.suggesting import line_comments


def report_check(job: ActionJob, inputs: Inputs, change: EventChange, runner: Runner, publisher: Publisher) -> bool:
    """Whether the change passed."""
    commits, selection = change.commits, Selection(inputs.everything)
    report = check(change.revision, selection, change.choices, strict=inputs.strict, only_new=inputs.only_new)
    report.notes.extend(_notes(job, inputs, commits, report))

    shown = _on_head_lines(report, change)
    base = f"origin/{commits.base_name}" if commits.base_name else inputs.base_ref or (commits.base or "")[:12]
    context = change.context(inputs.check_command(base))
    runner.write(render_annotations(shown) + render_text(shown))
    runner.summary(render_markdown(shown, context, SUMMARY))
    if inputs.sarif_file:
        runner.save(job.workspace, inputs.sarif_file, render_sarif(report))
    runner.outputs(
        passed=report.passed,
        errors=report.count(Severity.ERROR),
        warnings=report.count(Severity.WARNING),
        suites=report.checked,
        report=runner.save_report(job.workspace, publisher.report_name, render_json(report)),
    )
    publisher.comment(
        partial(render_markdown, shown, context._replace(summary_url=job.run_url), COMMENT),
        failed=not report.passed,
        is_relevant=bool(report.suites or report.findings or report.ratchet.moved or report.loosened),
    )
    if inputs.suggestions and publisher.can_write:
        # Only a file that the change touches has a diff to suggest in.
        repairable = [
            on_head
            for finding, on_head in zip(report.findings, shown.findings, strict=True)
            if finding.fixable and report.blocks(finding) and finding.at.path in change.revision.changed
        ]
        _suggest(repairable, change, runner, publisher)
    return report.passed


def _suggest(findings: list[Finding], change: EventChange, runner: Runner, publisher: Publisher) -> None:
    wanted = []
    if findings:
        try:
            wanted = line_comments(change, findings, runner.redact)
        except Exception as error:  # The verdict stands, whatever it is.
            runner.annotate("warning", f"No repairs could be suggested: {reason_for(error)}.")
            return
    publisher.suggest(wanted)


def _notes(job: ActionJob, inputs: Inputs, commits: Commits, report: Report) -> list[str]:
    event, notes = quote(job.event_name or "unnamed"), []
    if commits.base is None and not inputs.everything:
        notes.append(f"This {event} event has no base to compare with, so every suite was checked.")
    if commits.conflicts:
        notes.append("The pull request conflicts with its base branch, so it was checked without the base's changes.")
    if commits.trusted and report.loosened:
        notes.append(f"Under {event} the base branch's config applies, not the change's.")
    return notes


def _on_head_lines(report: Report, change: EventChange) -> Report:
    lines = change.head_lines([*places_of(report.findings), *(each.at for each in report.new_suppressions)])
    return report._replace(
        findings=list(map(lines.finding, report.findings)),
        new_suppressions=[each._replace(at=lines.location(each.at)) for each in report.new_suppressions],
    )
