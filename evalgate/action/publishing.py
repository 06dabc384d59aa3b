"""What the Action writes on the pull request. Whatever goes wrong here, the verdict stands."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from evalgate.action import certificates
from evalgate.action.inputs import CommentInputs
from evalgate.action.job import ActionJob
from evalgate.action.runner import Runner
from evalgate.github.api import ApiError, CertificateError
from evalgate.github.client import OvertakenError, PullRequest
from evalgate.github.comment import publish_comment
from evalgate.github.review import LineComment, publish_review

_READ_ONLY = (
    "A fork's token is read-only, so this job cannot write on the pull request. "
    "A second workflow that runs evalgate on `workflow_run` can."
)


class Publisher:
    def __init__(self, job: ActionJob, pull_request: PullRequest | None, inputs: CommentInputs, runner: Runner) -> None:
        self._job = job
        self._pull_request = pull_request
        """None once it is clear that nothing more can or may be written."""
        self._runner = runner
        self._mode = inputs.mode
        self._suffix = f":{inputs.key}" if inputs.key else ""
        self._comment_name = "evalgate-verdict" if inputs.is_for_verdicts else "evalgate"
        stem = "verdicts" if inputs.is_for_verdicts else "report"
        self.report_name = f"{stem}-{inputs.key}.json" if inputs.key else f"{stem}.json"

    @property
    def can_write(self) -> bool:
        return bool(self._pull_request and self._job.token)

    def comment(self, render: Callable[[], str], *, failed: bool = False, is_relevant: bool = False) -> None:
        """An existing comment is always brought up to date. A new one needs one of the two reasons."""
        if not self._pull_request or self._mode == "never":
            return
        if not self._job.token:
            self._runner.log("No comment is posted, because the input `github-token` is empty.")
            return
        name, markdown = self._comment_name + self._suffix, self._runner.redact(render())
        may_create = failed or (is_relevant and self._mode == "always")
        task = partial(publish_comment, self._job.github, self._pull_request, name, markdown, may_create=may_create)
        self._attempt(task, "The comment was not posted", self._warn)

    def suggest(self, wanted: Sequence[LineComment]) -> None:
        if self._pull_request:
            name = f"evalgate-suggestion{self._suffix}"
            task = partial(publish_review, self._job.github, self._pull_request, name, wanted)
            self._attempt(
                task,
                "The suggestions, which `suggestions: false` turns off, were not updated",
                self._warn if wanted else self._runner.log,
            )

    def _attempt(self, task: Callable[[], str], failure: str, tell: Callable[[str], None]) -> None:
        is_read_only = not self._job.is_privileged and self._is_from_a_fork()
        try:
            self._runner.log(self._job.github.api.retrying(task))
            return
        except OvertakenError:
            self._runner.log("The pull request has a newer commit, so this run leaves its comments alone.")
        except ApiError as error:
            if is_read_only and error.status == 403 and error.wait is None:
                self._runner.annotate("notice", _READ_ONLY)
            else:
                tell(f"{failure} ({error}): {remedy_for(error)}.")
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            tell(f"{failure}: GitHub's answer is not as documented ({type(error).__name__}).")
        self._pull_request = None

    def _is_from_a_fork(self) -> bool:
        return self._pull_request is not None and self._pull_request.head_repository != self._job.repository

    def _warn(self, message: str) -> None:
        self._runner.annotate("warning", message)


def remedy_for(error: ApiError) -> str:
    if isinstance(error, CertificateError):
        return certificates.REMEDY
    message = str(error).lower()
    if error.wait is not None or re.search("too quickly|try again", message):  # temporary, despite status 422
        return "run the job again"
    if re.search(r"\blocked\b", message):
        return "unlock the conversation"
    if error.status in (400, 410) and "version" in message:
        return "upgrade evalgate, because GitHub does not support the API version of this release"
    if error.status in (403, 404):
        return "give the job `permissions: pull-requests: write`"
    if error.status == 401:
        return "check the `github-token` input"
    return "the error is permanent, so correct its cause or report it to evalgate's maintainers"
