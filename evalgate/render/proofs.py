"""The report of `evalgate mutate`, in each format. Findings look as they do in the report of a check."""

from collections import Counter
from collections.abc import Iterator

from evalgate.base.finding import Severity
from evalgate.base.wording import count, series, visible
from evalgate.engine.proof_report import ProofReport
from evalgate.evidence.proofs import Fate, GoldenResult, Obstacle, SuiteProof
from evalgate.render import outline
from evalgate.render.json_report import dump, finding_fields
from evalgate.render.snippets import COLOURS, GOOD, Painter, finding_blocks
from evalgate.render.workflow import defuse

FORMAT_VERSION = 1


def render_text(report: ProofReport, *, colour: bool = False) -> str:
    paint = Painter(colour)
    lines = [f"{visible(path)}: {summary}" for path, summary in summaries(report)]
    lines += [f"note: {note}" for note in notes(report)]
    outcome = paint("Passed", GOOD) if report.passed else paint("Failed", COLOURS[Severity.ERROR])
    lines.append(f"{outcome}: {headline(report)}.")
    # Not grouped by rule, since each survivor has lines of its own to show.
    blocks = [block for finding in report.findings for block in finding_blocks([finding], paint)]
    return defuse("\n\n".join([*blocks, "\n".join(lines)])) + "\n"


def render_json(report: ProofReport) -> str:
    stimuli = [
        {
            "suite": suite.path,
            "stimulus": proof.stimulus.name,
            "golden": proof.golden,
            "unproven": proof.is_unproven,
            "mutants": [
                {"kind": tried.mutant.kind, "label": tried.mutant.label, "result": tried.fate}
                for tried in proof.mutants
            ],
        }
        for suite in report.suites
        for proof in suite.proofs
    ]
    return dump(
        {
            "version": FORMAT_VERSION,
            "passed": report.passed,
            "findings": [finding_fields(finding) for finding in report.findings],
            "stimuli": stimuli,
            "notes": list(notes(report)),
        }
    )


def summaries(report: ProofReport) -> list[tuple[str, str]]:
    return [(suite.path, "; ".join(_summary(suite))) for suite in report.suites if suite.proofs or suite.obstacle]


def headline(report: ProofReport) -> str:
    tried = [suite for suite in report.suites if suite.count(*Fate)]
    parts = [outline.tally(report.findings) or "no findings"]
    if tried:
        parts.append(f"{_rejected(tried)} in {count(len(tried), 'suite')}")
    if report.obstacles:
        parts.append("not everything could be tried")
    return "; ".join(parts if tried or report.obstacles else [*parts, "no mutant tried"])


def notes(report: ProofReport) -> Iterator[str]:
    for obstacle, paths in _by_obstacle(report).items():
        yield f"Undecided in {series(paths, most=3)}: {obstacle.cause}. {outline.sentence(obstacle.remedy)}"
    for suite in report.suites:
        if suite.without_reference:
            files = series(suite.without_reference, most=3)
            yield f"No golden reference was found to try {files} against. Give the stimulus one."
    if errors := sum(tried.only_errors for suite in report.suites for proof in suite.proofs for tried in proof.mutants):
        yield f"{count(errors, 'mutant was', 'mutants were')} rejected only because a grader timed out or broke."
    if bare := sum(not (suite.proofs or suite.obstacle) for suite in report.suites):
        yield f"{count(bare, 'suite has', 'suites have')} no `golden_patch` or other golden to make mutants from."
    if not report.suites:
        unchanged = "No suite has changed. `--all` takes every suite."
        yield "No suite contains, uses or lies under the given paths." if report.is_by_path else unchanged


def _by_obstacle(report: ProofReport) -> dict[Obstacle, list[str]]:
    paths: dict[Obstacle, list[str]] = {}
    for path, obstacle in report.obstacles:
        paths.setdefault(obstacle, []).append(path)
    return paths


def _summary(suite: SuiteProof) -> Iterator[str]:
    goldens = Counter(proof.golden for proof in suite.proofs if not proof.is_unproven)
    if suite.count(*Fate):
        undecided = suite.count(Fate.UNDECIDED)
        yield _rejected([suite]) + (f", {undecided:,} undecided" if undecided else "")
    else:
        yield "no mutant tried"
    for result in (GoldenResult.FAILED, GoldenResult.UNDECIDED):
        if goldens[result]:
            yield f"{count(goldens[result], 'golden reference')} {result}"
    if unproven := [proof.stimulus.name or "" for proof in suite.proofs if proof.is_unproven]:
        yield f"unproven, with only judges or no graders: {series(unproven)}"


def _rejected(suites: list[SuiteProof]) -> str:
    rejected, total = (sum(suite.count(*fates) for suite in suites) for fates in ([Fate.REJECTED], list(Fate)))
    return f"{rejected:,} of {count(total, 'mutant')} rejected"
