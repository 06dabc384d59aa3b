"""A scratch git directory that borrows the checkout's objects.

Fetches and merges land here, so the checkout's `.git` is never written and its owner and settings do not matter.
"""

import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress

from evalgate.action.checkout import KEPT, borrow_checkout, git_settings
from evalgate.action.fetching import FetchError, fetch
from evalgate.action.job import ActionJob
from evalgate.action.runner import basic_credentials
from evalgate.base import limits
from evalgate.repo.git import Git, make_bare

_DEPTHS = (64, 1_024, 2**31 - 1)
_SETTINGS = (
    ("credential.helper", ""),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("http.lowSpeedLimit", "1000"),
    ("merge.directoryRenames", "false"),  # By default, a new file in a moved folder is a conflict.
    ("user.name", "evalgate"),
    ("user.email", "evalgate@example.invalid"),
)


class Mirror:
    """A method that fetches gives None for what the remote lacks, and raises FetchError if it cannot be asked."""

    def __init__(
        self, job: ActionJob, path: str, while_fetching: Callable[[], None], *, for_pull_request: bool
    ) -> None:
        self._while_fetching = while_fetching
        self._merges: dict[str, list[str]] = {}
        scratch = tempfile.mkdtemp(dir=job.scratch)
        self._directory = f"{scratch}/git"
        checkout = borrow_checkout(job.workspace, path, self._directory)
        if checkout is None:
            make_bare(self._directory, "sha256" if len(job.environment.get("GITHUB_SHA", "")) == 64 else "sha1")
        self.checked_out = checkout.commit if checkout else None

        origin = checkout.origin_url if checkout else ""
        # If a fork is checked out, its branches must not be taken for the base's.
        is_fork = for_pull_request and origin.startswith(f"{job.server_url}/") and not _is_own(job, origin)
        self._has_every_branch = bool(checkout) and not self._cuts() and not is_fork
        self._remotes = _remotes(job, "" if is_fork else origin)

        settings = _settings(job, self._remotes, is_partial=bool(checkout and checkout.is_partial))
        # A pull request that is read as data must not be merged or compared by the workspace's `.gitattributes`.
        top = checkout.top if checkout and not (for_pull_request and job.is_privileged) else scratch
        variables = {"GIT_DIR": self._directory, "GIT_WORK_TREE": top} | git_settings(settings)
        self.git = Git(top, variables | ({"GIT_SSL_CAINFO": job.ca_bundle} if job.ca_bundle else {}))

    def parents(self, commit: str) -> list[str]:
        """Read from the commit itself, since a shallow clone hides them from `git log`."""
        header = self.git.run("cat-file", "commit", commit).partition(b"\n\n")[0]
        return [line[7:].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]

    def commit(self, object_id: str) -> str | None:
        """The commit, fetched if need be."""
        if not is_commit_id(object_id):
            return None
        return self.git.commit(object_id) or (self.git.commit(object_id) if self._fetch([object_id], 1) else None)

    def fetch_together(self, object_ids: Sequence[str]) -> None:
        """Saves a request for each. Any that is still missing is fetched alone when it is needed."""
        request = "".join(f"{object_id}\n" for object_id in object_ids).encode()
        answers = self.git.attempt("cat-file", "--batch-check", request=request).text.splitlines()
        missing = [answer.split()[0] for answer in answers if answer.endswith(" missing")]
        if missing[1:]:
            self._fetch(missing, 1)

    def tip(self, name: str) -> str | None:
        """Where a branch or tag is on the remote now. A reused workspace remembers where it was in an earlier job."""
        if not self.git.attempt("check-ref-format", f"refs/{name}").ok:
            return None
        remembered = f"refs/remotes/origin/{name.removeprefix('refs/heads/')}"
        if not self._remotes:
            return self.git.commit(remembered)
        fetched = "refs/evalgate/fetched"
        try:
            return self.git.commit(fetched) if self._fetch([f"+{name}:{fetched}"], 1) else None
        except FetchError:
            # With `fetch-depth: 0`, the checkout step has just fetched every branch and tag.
            if self._has_every_branch and (commit := self.git.commit(remembered) or self.git.commit(name)):
                return commit
            raise

    def merge_base(self, first: str, second: str) -> str | None:
        """History is fetched until no cut in it can hide a later common commit."""
        for depth in (*_DEPTHS, None):
            found = self.git.attempt("merge-base", first, second)
            cuts = self._cuts()
            if not cuts or (
                found.ok and cuts.isdisjoint(self.git.attempt("rev-list", first, second, f"^{found.text}").text.split())
            ):
                break
            if depth is None or not self._fetch([first, second], depth):
                return None
        return found.text if found.ok else None

    def merge(self, base: str, head: str) -> str | None:
        """A commit like GitHub's test merge, or None if the two conflict. Their merge base must be here already."""
        tree = self.git.start("merge-tree", "--write-tree", "--no-messages", base, head).answer()
        if tree is None:
            return None
        merge = self.git.run("commit-tree", tree, "-p", base, "-p", head, "-m", "Merge").decode().strip()
        self._merges[merge] = [base, head]
        return merge

    def deepen(self, commit: str) -> None:
        if self._cuts():
            self._fetch([commit], _DEPTHS[0])

    def _cuts(self) -> set[str]:
        with suppress(FileNotFoundError), open(f"{self._directory}/shallow") as file:
            return set(file.read().split())
        return set()

    def _fetch(self, wanted: Sequence[str], depth: int) -> bool:
        # Asking a full clone for a depth would cut its history.
        limit = [f"--depth={depth}"] if self._cuts() or self.checked_out is None else []
        # The remote knows only the parents of a merge that was made here.
        known = [name for each in wanted for name in self._merges.get(each, [each])]
        refspecs = [f"{name}:{KEPT}/{name}" if is_commit_id(name) else name for name in dict.fromkeys(known)]
        return fetch(self.git, [*self._remotes], [*limit, *refspecs], self._while_fetching)


def is_commit_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", text) and text.strip("0"))


def _is_own(job: ActionJob, url: str) -> bool:
    return url.removesuffix(".git") == job.repository_url


def _remotes(job: ActionJob, origin: str) -> dict[str, str]:
    """Each address by its name, in the order to try them."""
    remotes = {}
    if origin.startswith(("https://", "http://", "file://", "/")) and not _is_own(job, origin):  # The image has no ssh.
        remotes["checkout"] = origin
    if job.repository:
        remotes["github"] = f"{job.repository_url}.git"
    return remotes


def _settings(job: ActionJob, remotes: dict[str, str], *, is_partial: bool) -> list[tuple[str, str]]:
    settings = [*_SETTINGS, ("http.lowSpeedTime", str(limits.FETCH_STALL_SECONDS))]
    if job.token:
        header = f"http.{job.server_url}/.extraheader"  # Scoped to the server, so the token reaches no other remote.
        settings += [(header, ""), (header, f"Authorization: Basic {basic_credentials(job.token)}")]
    for name, url in remotes.items():
        settings.append((f"remote.{name}.url", url))
        if is_partial:
            settings += [(f"remote.{name}.promisor", "true"), (f"remote.{name}.partialclonefilter", "blob:none")]
    return settings
