"""Runs `evalgate verdict` on a scripted run."""

import contextlib
import json
import shutil

from scripted_run import ScriptedRun

from evalgate.config.sides import Choices
from evalgate.engine.snapshot import open_snapshots
from evalgate.repo.git import open_repository
from evalgate.repo.revision import Revision

GOOD = ["++"] * 5
SUITE_PATH = "tests/shop/cart/eval.yaml"


def scripted(repo, script=None, *, suites=None, **options):
    shutil.rmtree(repo.root.parent / "out", ignore_errors=True)
    return ScriptedRun(repo, repo.root.parent / "out", suites or {"shop/cart": script}, **options)


def report_for(repo, *arguments):
    done = repo.run("verdict", *map(str, arguments), "--format=json")
    assert done.status != 2, done.err
    report = json.loads(done.out)
    assert done.status == (not report["passed"])
    return report


def report_of(repo, run, *, judged=True):
    return report_for(repo, *(run.write().judged if judged else run.write().arguments))


def verdict_of(repo, run, **options):
    (verdict,) = report_of(repo, run, **options)["verdicts"]
    return verdict


def states(repo, run, **options):
    return [verdict["state"] for verdict in report_of(repo, run, **options)["verdicts"]]


def refusal(repo, *arguments):
    done = repo.run("verdict", *map(str, arguments))
    assert (done.status, done.out) == (2, "")
    return done.err


def snapshot_of(repo):
    with contextlib.chdir(repo.root):
        return open_snapshots(Revision(open_repository(), None), Choices())[0]
