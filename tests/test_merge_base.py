"""The base of a local run is the one that its pull request would have."""

import pytest
from building import Project

from evalgate.repo.git import Git
from evalgate.repo.revision import find_base


def base_of(repo, reference=None):
    return find_base(Git(str(repo.root)), reference)


def advance(repo, commits=2):
    """Gives the last of some new commits."""
    for number in range(commits):
        repo.write(f"{repo.git('rev-parse', 'HEAD')}.txt", str(number))
        last = repo.commit()
    return last


def branch_off(repo):
    """Gives the commit where the branch `topic` starts."""
    repo.git("checkout", "--quiet", "-b", "topic")
    return repo.git("rev-parse", "HEAD")


def previous(repo):
    return repo.git("rev-parse", "HEAD~1")


@pytest.fixture
def copy(repo, tmp_path):
    advance(repo)
    repo.git("clone", "--quiet", repo.root, tmp_path / "copy")
    return Project(tmp_path / "copy")


@pytest.mark.parametrize("name", ["main", "master", "trunk"])
def test_a_branch_starts_where_it_left_the_local_default(repo, name):
    repo.git("branch", "--move", name)
    repo.git("config", "init.defaultBranch", "trunk")
    advance(repo)
    assert base_of(repo) == previous(repo)
    fork = branch_off(repo)
    assert base_of(repo) == fork  # the default branch's last commit is not this branch's work
    advance(repo)
    with repo.on(name):
        repo.write("later.txt", "")
    assert base_of(repo) == fork


def test_without_a_default_branch_it_is_the_previous_commit(repo):
    repo.git("branch", "--move", "other")
    assert base_of(repo) is None
    branch_off(repo)
    advance(repo)
    assert base_of(repo) == previous(repo)


def test_the_remotes_own_default_wins_over_main(repo, tmp_path):
    repo.git("checkout", "--quiet", "-b", "release/next")
    advance(repo)
    repo.git("clone", "--quiet", repo.root, tmp_path / "copy")
    copy = Project(tmp_path / "copy")
    assert base_of(copy) == previous(copy)
    fork = branch_off(copy)
    advance(copy)
    assert base_of(copy) == fork


def test_unpushed_commits_of_main_belong_to_the_pull_request(copy):
    pushed = copy.git("rev-parse", "HEAD")
    advance(copy)
    assert base_of(copy) == previous(copy)
    branch_off(copy)
    advance(copy)
    assert base_of(copy) == pushed


def test_a_fork_that_lags_behind_upstream(repo, copy):
    fork = advance(repo)
    copy.git("remote", "add", "--fetch", "upstream", repo.root)
    copy.git("checkout", "--quiet", "-b", "topic", "upstream/main")
    advance(copy)
    assert base_of(copy) == fork


def test_a_detached_head(copy):
    fork = copy.git("rev-parse", "HEAD")
    copy.git("checkout", "--quiet", "--detach")
    assert base_of(copy) == previous(copy)
    advance(copy)
    assert base_of(copy) == fork


@pytest.mark.parametrize("reference", [None, "origin/main"])
@pytest.mark.parametrize("is_on_a_branch", [True, False])
def test_a_merge_in_progress_counts_as_made(repo, copy, reference, is_on_a_branch):
    if is_on_a_branch:
        branch_off(copy)
    copy.write("own.txt", "")
    copy.commit()
    merged = advance(repo)
    copy.git("pull", "--quiet", "--no-rebase", "--no-commit", "origin", "main")
    assert base_of(copy, reference) == merged


def test_a_rebase_that_stopped_at_its_first_commit(topic):
    with topic.on("main"):
        topic.one("rubric: [a]")
    with pytest.raises(RuntimeError):
        topic.git("rebase", "main")
    assert base_of(topic) == topic.git("rev-parse", "main")
