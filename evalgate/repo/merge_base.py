"""The commit that a checkout is compared with."""

from collections.abc import Sequence
from typing import NamedTuple

from evalgate.base.errors import FatalError
from evalgate.base.wording import quote
from evalgate.repo.git import Git

_USUAL_NAMES = ("main", "master")
_USUAL_REMOTES = ("origin", "upstream")


class _Branch(NamedTuple):
    reference: str
    remote: str | None
    name: str
    points_to: str
    """For a remote's HEAD, the reference of that remote's default branch."""
    is_current: bool


def merge_base_with(git: Git, reference: str) -> str:
    """A merge in progress counts as made."""
    merge_lookup = git.start("rev-parse", "--quiet", "--verify", "MERGE_HEAD")
    # Resolved first, because GitPython parses an argument that starts with `-` as an option.
    resolved = git.attempt("rev-parse", "--quiet", "--verify", "--end-of-options", reference)
    merge_head = merge_lookup.answer()
    heads = ["HEAD", merge_head] if merge_head else ["HEAD"]
    if resolved.ok and (merge_base := git.attempt("merge-base", resolved.text, *heads)).ok:
        return merge_base.text
    if git.commit(resolved.text) is None:
        raise FatalError(f"the base {quote(reference)} is not a commit here; fetch it, or name another with --base-ref")
    raise FatalError(
        f"{quote(reference)} and HEAD share no commit; in a shallow clone run `git fetch --unshallow`, or use --all"
    )


def default_base(git: Git) -> str | None:
    """Where the branch left the default branch. On that branch, or without one, it is the previous commit."""
    listing = git.start("for-each-ref", "--format=%(refname) %(symref) %(HEAD)", "refs/heads", "refs/remotes")
    head, previous, merging, rebasing = _commits(git, "HEAD", "HEAD~1", "MERGE_HEAD", "REBASE_HEAD")
    if head is None:
        return None
    branches = list(map(_parse_branch, listing.output().decode("utf-8", "surrogateescape").split("\n")[:-1]))
    default = _default_branch(git, branches)
    tips = [branch.reference for branch in default]
    if merging:
        return _latest_shared(git, tips, [head, merging]) or head
    current = next((branch.name for branch in branches if branch.is_current), None)
    if any(branch.name == current for branch in default):
        return previous
    fork = _latest_shared(git, tips, [head])
    is_detached_on_default = fork == head and current is None and not rebasing
    return previous if fork is None or is_detached_on_default else fork


def _commits(git: Git, *names: str) -> list[str | None]:
    lines = git.run("cat-file", "--batch-check=%(objectname)", request="\n".join([*names, ""]).encode()).splitlines()
    return [None if line.endswith(b" missing") else line.decode() for line in lines]


def _parse_branch(line: str) -> _Branch:
    reference, points_to, mark = line.split(" ", 2)
    _, kind, rest = reference.split("/", 2)
    remote, _, name = rest.partition("/") if kind == "remotes" else (None, "", rest)
    return _Branch(reference, remote, name, points_to, mark == "*")


def _default_branch(git: Git, branches: list[_Branch]) -> list[_Branch]:
    """Its copies. A remote's come first, because a pull request holds every commit that the remote lacks."""
    remote = [branch for branch in branches if branch.remote in _USUAL_REMOTES]
    remote = remote or [branch for branch in branches if branch.remote]
    local = [branch for branch in branches if not branch.remote]
    pointed_to = {branch.points_to for branch in remote}
    declared = [branch.name for branch in remote if branch.reference in pointed_to]
    usual = sorted(_USUAL_NAMES, key=lambda name: not any(each.is_current and each.name == name for each in local))
    if found := _first_named(remote, [*declared, *_USUAL_NAMES]) or _first_named(local, usual):
        return found
    configured = [git.start("config", "init.defaultBranch").answer() or ""]
    return _first_named(remote, configured) or _first_named(local, configured)


def _first_named(branches: list[_Branch], names: Sequence[str]) -> list[_Branch]:
    return next(filter(None, ([branch for branch in branches if branch.name == name] for name in names)), [])


def _latest_shared(git: Git, tips: list[str], heads: list[str]) -> str | None:
    """In a fork, either `origin` or `upstream` may lag behind the other."""
    lookups = [git.start("merge-base", tip, *heads) for tip in tips]
    shared = sorted({commit for lookup in lookups if (commit := lookup.answer())})
    if len(shared) > 1:
        shared = git.run("merge-base", "--independent", *shared).decode().split()
    return shared[0] if shared else None
