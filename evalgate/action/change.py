"""The change that an event is about, fetched and ready to be read."""

import os
from collections.abc import Callable, Iterable

from evalgate.action.events import Commits, commit_of, commits_for
from evalgate.action.fetching import FetchError
from evalgate.action.head_lines import HeadLines, head_lines
from evalgate.action.inputs import Inputs
from evalgate.action.job import ActionJob
from evalgate.action.mirror import Mirror
from evalgate.action.runner import Runner
from evalgate.base.errors import FatalError
from evalgate.base.paths import climbs, is_absolute, normalise
from evalgate.base.source import Location
from evalgate.base.wording import quote
from evalgate.config.sides import Choices
from evalgate.engine.snapshot import Snapshot, open_head
from evalgate.github.client import PullRequest
from evalgate.render.markdown import Context
from evalgate.repo.revision import Revision
from evalgate.repo.tree import CommitTree


class EventChange:
    def __init__(
        self,
        job: ActionJob,
        pull_request: PullRequest | None,
        inputs: Inputs,
        runner: Runner,
        while_fetching: Callable[[], None],
    ) -> None:
        self._job, self._runner = job, runner
        self._mirror = mirror = Mirror(job, inputs.path, while_fetching, for_pull_request=bool(pull_request))
        if inputs.results and not pull_request:
            self.commits = Commits(commit_of(job, mirror), None)  # Verdicts need no base.
        else:
            self.commits = commits_for(job, pull_request, inputs.base_ref, mirror)
        head, base, trusted = self.commits.head, self.commits.base, self.commits.trusted
        self.commit = pull_request.head if pull_request else head
        """The one that a reviewer sees. What is checked may be its merge into the base."""

        is_checked_out = head == mirror.checked_out and trusted is None
        how = "" if is_checked_out else ", read as data,"
        runner.log(f"Checking {head[:12]}{how} " + (f"against {base[:12]}." if base else "without a base."))
        # What earlier steps left in the workspace is not part of the change.
        self.revision = Revision(mirror.git, base, head=None if is_checked_out else head, unstaged=False)
        trusted_tree = CommitTree(mirror.git, trusted) if trusted else None
        self.choices = Choices(inputs.preset, _config_path(job, inputs), trusted_tree, inputs.vally_version)

    def context(self, reproduce: str) -> Context:
        blob_url = f"{self._job.repository_url}/blob/{self.commit}"
        return Context(blob_url=blob_url, base_name=self.commits.base_name, reproduce=reproduce, commit=self.commit)

    def head_snapshot(self) -> Snapshot:
        """The pull request's own commit, without the base's later changes."""
        self._mirror.commit(self.commit)
        revision = Revision(self._mirror.git, self.commits.base, head=self.commit)
        return open_head(revision, self.choices)

    def head_lines(self, places: Iterable[Location]) -> HeadLines:
        paths = {at.path for at in places}
        if self.commit == self.commits.head or not paths:
            return HeadLines({})
        try:
            if self._mirror.commit(self.commit):
                return head_lines(self._mirror.git, self.commits.head, self.commit, paths)
        except FetchError as error:
            self._runner.log(f"evalgate: {error}")
        self._runner.log("The pull request's own commit could not be fetched, so line numbers are those of the merge.")
        return HeadLines({})


def _config_path(job: ActionJob, inputs: Inputs) -> str | None:
    """From the top of the checkout. The runner turns a path under `github.workspace` into an absolute one."""
    path = inputs.config.removeprefix(os.path.normpath(os.path.join(job.workspace, inputs.path)) + "/")
    if is_absolute(path) or climbs(path):
        raise FatalError(f"the input `config` is {quote(inputs.config)}; give a path inside the repository")
    return normalise(path) or None
