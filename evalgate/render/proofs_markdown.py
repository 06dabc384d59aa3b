"""The report of `evalgate mutate` as Markdown, for a job summary."""

from evalgate.base.finding import Finding
from evalgate.engine.proof_report import ProofReport
from evalgate.render import outline, proofs
from evalgate.render.markdown import FILTERS, SUMMARY, Context
from evalgate.render.templates import template


def render_markdown(report: ProofReport, context: Context) -> str:
    """If it is too long for a job summary, the least severe findings are dropped."""
    shown = sorted(report.findings, key=lambda finding: -finding.severity)
    while len((page := _page(report, shown, context)).encode()) > SUMMARY.size and shown:
        del shown[len(shown) // 2 :]
    return page


def _page(report: ProofReport, findings: list[Finding], context: Context) -> str:
    by_suite: dict[str, list[outline.Group]] = {}
    for group in outline.groups_of(findings):
        by_suite.setdefault(group.home, []).append(group)
    return template("mutate.md.j2", **FILTERS).render(
        passed=report.passed,
        headline=proofs.headline(report),
        notes=list(proofs.notes(report)),
        by_suite=by_suite.items(),
        omitted=len(report.findings) - len(findings),
        summaries=proofs.summaries(report),
        context=context,
        limit=SUMMARY,
    )
