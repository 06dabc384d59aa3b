"""The verdicts for a terminal, and as annotations."""

from collections.abc import Iterator

from evalgate.base.finding import Finding, Severity
from evalgate.base.signtest import Tally
from evalgate.base.wording import series, visible
from evalgate.layout.conventions import short_name
from evalgate.render import verdict_outline as outline
from evalgate.render.annotations import annotate
from evalgate.render.snippets import Painter, finding_blocks
from evalgate.render.workflow import defuse
from evalgate.verdict.report import Verdict, VerdictReport, VerdictState

_BOLD, _DIM, _RED, _GREEN, _YELLOW = "1", "2", "1;31", "1;32", "1;33"
_MARKS = "▲·▼"
_PICTURE_WIDTH = 30
_PASSES_IN_FULL = 10


def render_verdict_text(report: VerdictReport, *, colour: bool = False) -> str:
    """The most urgent verdict comes last, where a terminal leaves it in view."""
    paint = Painter(colour)
    passes = [verdict for verdict in report.verdicts if verdict.state is VerdictState.PASS]
    brief = passes if len(passes) > _PASSES_IN_FULL else []
    in_full = [verdict for verdict in report.verdicts if not (brief and verdict.state is VerdictState.PASS)]
    blocks = [
        *finding_blocks(report.findings, paint),
        "\n".join(_heading(verdict, paint) for verdict in brief),
        *("\n".join(_block(verdict, paint)) for verdict in sorted(in_full, key=outline.urgency, reverse=True)),
        "\n".join(_closing(report, paint)),
    ]
    return defuse("\n\n".join(filter(None, blocks))) + "\n"


def render_verdict_annotations(report: VerdictReport) -> str:
    """Each verdict that is no pass on its spec's `stimuli`, and each cause on its stimulus."""
    verdicts = [
        Finding(
            rule=verdict.state,
            severity=Severity.ERROR if verdict.blocks else Severity.NOTICE,
            at=verdict.at,
            message=f"{verdict.tally} with {series(outline.arm_name(verdict))}: {verdict.explanation.reason}",
            help=f"{verdict.explanation.step}: {verdict.explanation.remedy}",
            related=None,
            suite=verdict.suite,
            stimulus=None,
            subject="",
        )
        for verdict in sorted(report.verdicts, key=outline.urgency)
        if verdict.at and verdict.state is not VerdictState.PASS
    ]
    return annotate(verdicts + report.findings)


def _picture(tally: Tally, paint: Painter) -> str:
    runs = zip(outline.picture(tally, _MARKS, _PICTURE_WIDTH), (_GREEN, _DIM, _RED), strict=True)
    return "".join(paint(marks, style) for marks, style in runs if marks)


def _heading(verdict: Verdict, paint: Painter) -> str:
    style = _GREEN if verdict.state is VerdictState.PASS else _RED if verdict.blocks else _YELLOW
    name = f"{paint(visible(short_name(verdict.suite)), _BOLD)} ({visible(', '.join(outline.arm_name(verdict)))})"
    parts = [f"{paint(verdict.state, style)}: {name}"]
    if sum(verdict.tally):
        so_far = " so far" * (verdict.state is VerdictState.INCONCLUSIVE)
        parts += [_picture(verdict.tally, paint), f"{verdict.tally}{so_far}", outline.cost(verdict.change)]
    return "  ".join(filter(None, parts))


def _block(verdict: Verdict, paint: Painter) -> Iterator[str]:
    reason, step, remedy = verdict.explanation
    yield _heading(verdict, paint)
    yield f"  why: {reason}"
    if step:
        yield f"  {paint(step, _BOLD)}: {remedy}"
    names = [f"{each.tag} {visible(each.value[:60])}" for each in verdict.slices]
    width = max(map(len, names), default=0)
    for name, each in zip(names, verdict.slices, strict=True):
        yield f"    {name:{width}}  {each.tally!s:10}  {outline.cost(each.change):22}  {_picture(each.tally, paint)}"


def _closing(report: VerdictReport, paint: Painter) -> Iterator[str]:
    yield from (f"note: {note}" for note in report.notes)
    states = ", ".join(f"{number:,} {state}" for state, number in outline.state_counts(report.verdicts))
    result = paint("Passed", _GREEN) if report.passed else paint("Failed", _RED)
    legend = f"{_MARKS[0]} win, {_MARKS[1]} tie, {_MARKS[2]} loss"
    yield f"{result}: {states}. The {report.verdicts[0].voted_by} voted ({legend})."
    yield outline.rates_paragraph(report)
