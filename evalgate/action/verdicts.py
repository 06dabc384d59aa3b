"""The verdicts of a Vally run, in place of a check."""

import os
import shlex
from functools import partial

from evalgate.action.change import EventChange
from evalgate.action.head_lines import places_of
from evalgate.action.inputs import Inputs
from evalgate.action.job import ActionJob
from evalgate.action.publishing import Publisher
from evalgate.action.runner import Runner
from evalgate.base.errors import FatalError
from evalgate.base.wording import quote
from evalgate.engine.snapshot import open_snapshots
from evalgate.render.markdown import COMMENT, SUMMARY
from evalgate.render.verdict_json import render_verdict_json
from evalgate.render.verdict_markdown import render_verdict_markdown
from evalgate.render.verdict_text import render_verdict_annotations, render_verdict_text
from evalgate.verdict.report import VerdictReport
from evalgate.verdict.verdicts import ResultPaths, give_verdicts


def report_verdicts(job: ActionJob, inputs: Inputs, change: EventChange, runner: Runner, publisher: Publisher) -> bool:
    """Whether no verdict fails."""
    paths = _result_paths(job, inputs)
    report = give_verdicts(paths, open_snapshots(change.revision, change.choices)[0], strict=inputs.strict)

    shown, context = _on_head_lines(report, change), change.context(_command(paths, inputs))
    runner.write(render_verdict_annotations(shown) + render_verdict_text(shown))
    runner.summary(render_verdict_markdown(shown, context, SUMMARY))
    runner.outputs(
        passed=report.passed,
        errors=sum(verdict.blocks for verdict in report.verdicts),
        warnings=len(report.findings),
        suites=len({verdict.suite for verdict in report.verdicts}),
        report=runner.save_report(job.workspace, publisher.report_name, render_verdict_json(report)),
    )
    publisher.comment(
        partial(render_verdict_markdown, shown, context._replace(summary_url=job.run_url), COMMENT),
        failed=not report.passed,
        is_relevant=True,
    )
    return report.passed


def _result_paths(job: ActionJob, inputs: Inputs) -> ResultPaths:
    results = tuple(_allowed(job, "results", path) for path in inputs.results)
    comparisons = tuple(_allowed(job, "comparison", path) for path in inputs.comparisons)
    if not inputs.baseline_results:
        return ResultPaths(results, comparisons)
    if len(results) > 1:
        raise FatalError("with `baseline-results`, the input `results` must name one run: the one with the skill")
    return ResultPaths((), comparisons, _allowed(job, "baseline-results", inputs.baseline_results), results[0])


def _allowed(job: ActionJob, name: str, path: str) -> str:
    """A pull request can put a link where the results should be, so it counts where the path leads."""
    real = os.path.realpath(os.path.join(job.workspace, path))
    if f"{real}/".startswith(f"{job.workspace}/"):
        return os.path.relpath(real)
    temporary = job.environment.get("RUNNER_TEMP")
    is_temporary = temporary and f"{real}/".startswith(f"{os.path.realpath(temporary)}/")
    is_workflows_choice = real == os.path.normpath(path) and os.path.exists(real)  # absolute, and through no link
    if is_temporary or is_workflows_choice:
        return real
    raise FatalError(
        f"the input {quote(name)} is {quote(path)}, which leads out of the workspace; "
        "put the results in the workspace or in `runner.temp`"
    )


def _command(paths: ResultPaths, inputs: Inputs) -> str:
    words = ["--baseline", paths.baseline, "--treatment", paths.treatment] if paths.baseline else [*paths.runs]
    words += [word for path in paths.comparisons for word in ("--comparison", path)]
    return shlex.join(["evalgate", "verdict", *map(str, words), *inputs.options()])


def _on_head_lines(report: VerdictReport, change: EventChange) -> VerdictReport:
    lines = change.head_lines([*places_of(report.findings), *(each.at for each in report.verdicts if each.at)])
    return report._replace(
        findings=list(map(lines.finding, report.findings)),
        verdicts=[each._replace(at=each.at and lines.location(each.at)) for each in report.verdicts],
    )
