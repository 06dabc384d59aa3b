"""Which pull request an event is about, what to check, and what to compare it with."""

import re
from functools import partial
from typing import NamedTuple

from evalgate.action.job import ActionJob
from evalgate.action.mirror import Mirror, is_commit_id
from evalgate.action.publishing import remedy_for
from evalgate.base.errors import FatalError
from evalgate.base.wording import quote
from evalgate.github.api import ApiError
from evalgate.github.client import PullRequest


class Commits(NamedTuple):
    """The commit to check, and those that it is judged by."""

    head: str
    base: str | None
    base_name: str = ""
    """The branch that the base is on, if it is known."""
    trusted: str | None = None
    """The commit whose config is used, where the change's own cannot be trusted."""
    conflicts: bool = False


def is_about_a_pull_request(job: ActionJob) -> bool:
    first_event: str = job.event("workflow_run", "event") or job.event_name
    return first_event.startswith("pull_request") or bool(job.event("pull_request"))


def pull_requests_of(job: ActionJob) -> list[PullRequest]:
    """After another workflow there are none if that run is out of date, and several if they share one branch."""
    if job.event("pull_request"):
        described = PullRequest.from_json(job.event("pull_request"))
        return [
            described._replace(
                number=described.number or int(job.event("number") or 0),
                base_branch=described.base_branch or job.environment.get("GITHUB_BASE_REF", ""),
            )
        ]
    # GitHub writes these three. The run's own list of pull requests is empty for a fork.
    head, branch = job.event("workflow_run", "head_sha"), job.event("workflow_run", "head_branch")
    repository = job.event("workflow_run", "head_repository", "full_name")
    if not head:
        raise FatalError("the event does not describe its pull request; check GITHUB_EVENT_PATH")
    try:
        return job.github.api.retrying(partial(job.github.open_pull_requests, head, repository, branch))
    except ApiError as error:
        raise FatalError(f"the pull request could not be looked up ({error}); {remedy_for(error)}") from error


def commit_of(job: ActionJob, mirror: Mirror) -> str:
    """For an event that has no pull request."""
    return mirror.checked_out or _needed(mirror.commit(job.environment.get("GITHUB_SHA", "")), "the commit to check")


def commits_for(job: ActionJob, pull_request: PullRequest | None, base_ref: str, mirror: Mirror) -> Commits:
    if pull_request:
        commits = _for_pull_request(job, pull_request, mirror, needs_base=not base_ref)
    else:
        head = commit_of(job, mirror)
        commits = Commits(head, None) if base_ref else _for_commit(job, head, mirror)
    if base_ref:
        return commits._replace(base=_from_reference(base_ref, commits.head, mirror), base_name="")
    return commits


def _for_pull_request(job: ActionJob, pull_request: PullRequest, mirror: Mirror, *, needs_base: bool) -> Commits:
    head, branch = pull_request.head, pull_request.base_branch
    checked_out = None if job.is_privileged else mirror.checked_out
    parents = mirror.parents(checked_out) if checked_out else []
    if checked_out and head in (checked_out, *parents[1:2]) and not needs_base:
        return Commits(checked_out, None)
    if checked_out and parents[1:] == [head]:
        # This is the test merge. The event's `base.sha` goes stale when the base branch moves, but this does not.
        mirror.fetch_together(parents)
        return Commits(checked_out, _needed(mirror.commit(parents[0]), "the pull request's base"), branch)

    _needed(mirror.commit(head), "the pull request's head")
    tip = mirror.tip(f"refs/heads/{branch}") or _needed(mirror.commit(pull_request.base), "the pull request's base")
    trusted = tip if job.is_privileged else None
    fork_point = mirror.merge_base(tip, head)
    if fork_point in (None, head) and tip != pull_request.base and (recorded := mirror.commit(pull_request.base)):
        tip, fork_point = recorded, mirror.merge_base(recorded, head)  # It is merged already.
    if fork_point is None:
        raise FatalError(f"the pull request and {quote(branch)} have no commit in common; rebase it on that branch")
    if head == checked_out or fork_point == tip:
        return Commits(head, fork_point, branch, trusted)
    if merge := mirror.merge(tip, head):
        return Commits(merge, tip, branch, trusted)
    return Commits(head, fork_point, branch, trusted, conflicts=True)


def _for_commit(job: ActionJob, head: str, mirror: Mirror) -> Commits:
    if job.event_name == "merge_group":
        base = _needed(mirror.commit(job.event("merge_group", "base_sha")), "the merge group's base")
        return Commits(head, base, job.event("merge_group", "base_ref").removeprefix("refs/heads/"))
    return _for_push(job, head, mirror) if job.event_name == "push" else Commits(head, None)


def _for_push(job: ActionJob, head: str, mirror: Mirror) -> Commits:
    """A new or rewritten branch has no usable `before`, and is compared with the default branch."""
    before, default = job.event("before"), job.event("repository", "default_branch")
    if not job.event("forced") and (base := mirror.commit(before)):
        return Commits(head, base)
    if default and job.event("ref") != f"refs/heads/{default}" and (tip := mirror.tip(f"refs/heads/{default}")):
        base = mirror.merge_base(tip, head)
        if base == head:  # It has no commit of its own, and gets the verdict that this commit got.
            base = next(map(mirror.commit, mirror.parents(head)), None)
        if base:
            return Commits(head, base, default)
    base = mirror.merge_base(before, head) if job.event("forced") and mirror.commit(before) else None
    return Commits(head, None if base == head else base)


def _from_reference(reference: str, head: str, mirror: Mirror) -> str:
    name = re.split("[~^]", reference)[0]
    steps_back = reference.removeprefix(name)
    start = _resolve(name, mirror)
    if start and steps_back:
        mirror.deepen(start)
        start = mirror.git.commit(start + steps_back)
    base = start and mirror.merge_base(start, head)
    if not base:
        cause = "has no commit in common with the change" if start else "is not a branch, tag or commit"
        raise FatalError(f"the base {quote(reference)} {cause}; correct the input `base-ref`")
    return base


def _resolve(name: str, mirror: Mirror) -> str | None:
    if is_commit_id(name):
        return mirror.commit(name)
    if name == "HEAD" or name.endswith("/HEAD"):
        return mirror.git.commit(name)
    on_remote = name.removeprefix("refs/remotes/").removeprefix("origin/")
    # What the remote lacks may be a short commit id, or a tag that an earlier step made.
    return mirror.tip(on_remote) or (mirror.git.commit(name) if name == on_remote else None)


def _needed(commit: str | None, what: str) -> str:
    if not commit:
        raise FatalError(
            f"{what} is neither in the checkout nor on the remote; push again, or check out with `fetch-depth: 0`"
        )
    return commit
