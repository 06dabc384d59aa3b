"""Runs the real entrypoint on the pull request in examples/, against a loopback GitHub, and shows the result."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from loopback_github import LoopbackGitHub
from sandbox import PROJECT, Repository
from workflow_job import WorkflowJob


@contextmanager
def example_job():
    with tempfile.TemporaryDirectory() as scratch:
        remote = Repository.create(Path(scratch, "remote"))
        remote.overlay(PROJECT / "examples/main")
        remote.commit("Add the web skills")
        remote.git("checkout", "--quiet", "-b", "topic")
        remote.overlay(PROJECT / "examples/pull-request")
        remote.commit("Extend the evals")
        with LoopbackGitHub(remote.root) as github:
            yield WorkflowJob(remote, github, scratch).pull_request().checkout()


def show(run, github):
    print(f"──── The job's log ────\n{run.log}")
    print(f"──── The comment ────\n{github.comments[0]['body']}")
    print(f"──── Outputs ────\n{run.outputs}\nThe Action exits with {run.status}: this pull request has defects.")


if __name__ == "__main__":
    with example_job() as job:
        show(job.run(), job.github)
