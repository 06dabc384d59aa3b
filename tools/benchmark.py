"""Times evalgate beside `vally lint`, and prints Markdown tables with ratios and peak memory."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import workloads
from benchmark_mutate import mutate
from benchmark_verdict import results
from building import Project
from hostile import CASES
from loopback_github import LoopbackGitHub
from measuring import Command, measure
from sandbox import PROJECT, Repository
from workflow_job import ENTRYPOINT, WorkflowJob

from evalgate.commands.check import FORMATS

EVALGATE = str(Path(sys.executable).with_name("evalgate"))
VALLY = str(PROJECT / "tools/external/node_modules/.bin/vally")
SCALES = {
    "suites": (workloads.suites, 990),
    "stimuli in one suite": (workloads.stimuli, 5_000),
    "stimuli with golden patches and trajectories": (workloads.goldens, 1_000),
    "stimuli that share a trajectory of twenty times as many steps": (workloads.shared_trajectory, 200),
    "graders on one fixture of as many files": (workloads.shared_fixture, 2_000),
    "files in a fixture": (workloads.fixture_files, 10_000),
    "MB of Cobertura report": (workloads.coverage_megabytes, 50),
    "files beside 99 suites": (workloads.other_files, 200_000),
}


def commands(scratch, options):
    """Every command on 99 generated suites, or on a clone of the given repository."""
    if options.repository:
        Repository(scratch).git("clone", "--quiet", options.repository.resolve(), "repo")
        repo = Repository(scratch / "repo")
    else:
        repo = workloads.build(scratch / "repo", workloads.suites, 99)
    header("Command", "evalgate", "`vally lint`", "Ratio")
    on_all = [*(f"check --all --format {style}" for style in FORMATS), "fix --diff"]
    compare(repo, "tests", {f"`{words}`": evalgate(repo, words) for words in on_all}, options.runs)

    specs = sorted(repo.root.glob("tests/*/*/eval.yaml"), key=lambda spec: spec.stat().st_size)
    median_spec = str(specs[len(specs) // 2].relative_to(repo.root))
    workloads.edit(repo, median_spec)
    with LoopbackGitHub(repo.root) as github:
        small = {"`check`, one changed suite": evalgate(repo, "check")}
        small["The Action, one changed suite"] = action(repo, github, scratch)
        compare(repo, median_spec, small, options.runs)


def scale(scratch, options):
    """Each input at a tenth of its size and in full."""
    header("Input", "`check --all`", "`vally lint`", "Ratio", "`check`, one changed suite", "The Action")
    for name, (workload, largest) in SCALES.items():
        for size in (largest // 10, largest):
            repo = workloads.build(scratch / "repo", workload, size)
            peer, own = measure([vally(repo, "tests"), evalgate(repo, "check --all")], options.runs)
            workloads.edit(repo, workloads.FIRST_SPEC)
            with LoopbackGitHub(repo.root) as github:
                changed = measure([evalgate(repo, "check"), action(repo, github, scratch)], options.runs)
            row(f"{size:,} {name}", own, peer, ratio(peer, own), *changed)
            shutil.rmtree(repo.root)


def hostile(scratch, options):
    header("Hostile input", "`check --all`")
    for name, (write, _) in CASES.items():
        repo = Project.start(scratch / name)
        write(repo)
        row(name, *measure([evalgate(repo, "check --all")], options.runs))


def evalgate(repo, words):
    return Command([EVALGATE, *words.split()], repo.root)


def vally(repo, path):
    return Command([VALLY, "lint", "-e", path], repo.root)


def action(repo, github, scratch):
    job = WorkflowJob(repo, github, scratch / "job").pull_request().checkout()
    return Command(ENTRYPOINT, job.workspace, job.environment())


def compare(repo, linted, named, runs):
    peer, *costs = measure([vally(repo, linted), *named.values()], runs)
    for name, cost in zip(named, costs, strict=True):
        row(name, cost, peer, ratio(peer, cost))


def ratio(peer, own):
    return f"{peer.seconds / own.seconds:.1f}x"


def header(*titles):
    print()
    row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, scale, hostile, results, mutate)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--repository", type=Path, help="time the commands on this one, which has tests/*/*/eval.yaml")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    for name in [options.only] if options.only else ["commands"] if options.repository else parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), options)
