"""The Action, from the runner's environment to its exit code."""

import os
import sys
from collections.abc import Mapping
from functools import partial

from evalgate.action.change import EventChange
from evalgate.action.checking import report_check
from evalgate.action.events import is_about_a_pull_request, pull_requests_of
from evalgate.action.inputs import read_comment_inputs, read_inputs
from evalgate.action.job import ActionJob
from evalgate.action.publishing import Publisher
from evalgate.action.runner import Runner
from evalgate.base.process import CANNOT_CHECK, reason_for
from evalgate.github.client import PullRequest
from evalgate.render.markdown import comment_template, render_failure
from evalgate.render.workflow import defuse
from evalgate.repo.scratch import scratch_folder
lazy from evalgate.action.verdicts import report_verdicts


def main(environment: Mapping[str, str] = os.environ) -> int:
    runner = Runner(environment)
    try:
        with scratch_folder() as scratch:
            return _for_event(ActionJob(environment, scratch), runner)
    except Exception as error:
        _explain(error, runner)
        return CANNOT_CHECK


def _for_event(job: ActionJob, runner: Runner) -> int:
    if job.event_name == "push" and job.event("deleted"):
        runner.log("The push deleted its branch or tag, so there is nothing to check.")
        runner.outputs(passed=True)
        return 0
    if not is_about_a_pull_request(job):
        return _run(job, None, runner)
    pull_requests = pull_requests_of(job)
    if not pull_requests:
        runner.log("No open pull request ends at the first workflow's commit any more, so there is nothing to check.")
    return max((_run(job, pull_request, runner) for pull_request in pull_requests), default=0)


def _run(job: ActionJob, pull_request: PullRequest | None, runner: Runner) -> int:
    publisher = Publisher(job, pull_request, read_comment_inputs(job.environment), runner)
    try:
        inputs = read_inputs(job.environment)
        change = EventChange(job, pull_request, inputs, runner, partial(_warm_up, job, publisher))
        if inputs.results:
            return 0 if report_verdicts(job, inputs, change, runner, publisher) else 1
        return 0 if report_check(job, inputs, change, runner, publisher) else 1
    except Exception as error:
        markdown = _explain(error, runner, pull_request.head if pull_request else "")
    publisher.comment(lambda: markdown)  # An earlier pass must not be left standing.
    return CANNOT_CHECK


def _warm_up(job: ActionJob, publisher: Publisher) -> None:
    """The slowest parts to load, which can be done while git waits for the network."""
    comment_template()
    if publisher.can_write:
        _ = job.github.api.session


def _explain(error: Exception, runner: Runner, commit: str = "") -> str:
    """Say why nothing could be checked, and return the same as Markdown."""
    if isinstance(error, BrokenPipeError):
        raise error
    reason = runner.redact(reason_for(error))
    markdown = render_failure(reason, commit)
    runner.annotate("error", f"evalgate could not check: {reason}")
    print(defuse(f"evalgate: {reason}"), file=sys.stderr)
    runner.summary(markdown)
    runner.outputs(passed=False)
    return markdown
