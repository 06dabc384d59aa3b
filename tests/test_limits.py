"""Hostile input ends in a located finding within a memory cap, and the other suites are still checked.

The time limit here only stops a hang. The benchmark has the timings.
"""

import json
import os
import resource

import pytest
from building import BROKEN, OTHER, SPEC
from hostile import CASES

from evalgate.base import limits


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


@pytest.mark.parametrize("name", CASES)
def test_hostile_input(repo, name):
    write, rules = CASES[name]
    repo.one(BROKEN, path=OTHER)
    write(repo)
    done = repo.spawn("--all", "--format", "json", preexec_fn=cap_memory, timeout=60)
    assert (done.status, done.err) == (1, "")
    findings = json.loads(done.out)["findings"]
    assert {each["rule"] for each in findings if each["suite"] == SPEC} == set(rules)
    assert any(each["rule"] == "stimulus-timeout" and each["path"] == OTHER for each in findings)


@pytest.mark.parametrize("command", ["text", "github", "markdown", "sarif", "fix"])
def test_odd_file_names_in_every_format(repo, command):
    for name in ("new\nline", "-dash", os.fsdecode(b"caf\xe9"), ":(glob)*", 'a "b" \\c'):
        repo.one(BROKEN, path=f"{name}/eval.yaml")
    repo.commit()
    done = repo.spawn(*(["fix"] if command == "fix" else ["--format", command]))
    assert (done.status, done.err) == (command != "fix", "")
    assert done.out.count("repair\n" if command == "fix" else "is not a key") >= 5


def test_nesting_at_the_limit_is_read(repo):
    repo.suite(top=f"description: {'[' * (limits.DEPTH - 1)}{']' * (limits.DEPTH - 1)}")
    assert repo.verify()["passed"]
