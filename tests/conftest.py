import os

import pytest
from building import BROKEN, OTHER, Project
from loopback_github import LoopbackGitHub
from sandbox import CLEAN_ENVIRONMENT
from workflow_job import WorkflowJob


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in os.environ.keys() - CLEAN_ENVIRONMENT.keys():
        monkeypatch.delenv(name)
    for name, value in CLEAN_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def repo(tmp_path):
    """A repository with one skill and one commit, tagged `base`."""
    return Project.start(tmp_path / "repo")


@pytest.fixture
def github(repo):
    with LoopbackGitHub(repo.root) as server:
        yield server


@pytest.fixture
def job(repo, github, tmp_path):
    return WorkflowJob(repo, github, tmp_path)


@pytest.fixture
def topic(repo):
    """Main has a sound suite and a broken one. The branch `topic`, which is checked out, breaks the first on line 5."""
    repo.write("plugins/shop/skills/refunds/SKILL.md", "")
    repo.suite()
    repo.one(BROKEN, path=OTHER)
    repo.base()
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.one(BROKEN)
    repo.commit()
    return repo


@pytest.fixture
def pull(topic, job):
    """The job for that branch's pull request, with the default checkout."""
    return job.pull_request().checkout()
