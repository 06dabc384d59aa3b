"""A Vally that is missing, old, broken or stuck decides nothing. Shell scripts play its part."""

import io
import json
import os

import pytest
from building import SUITE
from proving import Mutated, case, greps, has, write
from sandbox import PROJECT
from test_architecture import imports_of

from evalgate.render.progress import ProgressLine


def printing(*details):
    record = {"status": "success", "stimulus": "Fix the cart #0", "gradeResult": {"details": details}}
    return f"echo '{json.dumps(record)}'"


def install(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def suite(repo):
    write(repo, case(has("rate = 2"), greps("tax = 2")))
    return repo


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo \"error: unknown command 'oracle'\" >&2; exit 1", "has no `oracle"),
        ("echo 'TypeError: old Node' >&2; echo '    at x' >&2; exit 1", "TypeError: old Node"),
        ("kill -9 $$", "no result"),
        ('printf \'\\377 not json\\n[]\\n1\\n{"stimulus": []}\\n{"status\'', "no result"),
        (printing(), "cannot read"),
        (printing({"passed": False, "score": 0}), "cannot read"),
        (printing({"passed": "no", "score": 0}, {"passed": False, "score": 0}), "cannot read"),
        (printing({"passed": True, "score": None}, 1), "cannot read"),
        ("sleep 60", "no result for"),
    ],
)
def test_a_failing_vally(suite, tmp_path, monkeypatch, script, words):
    if "sleep" in script:
        monkeypatch.setattr("evalgate.base.limits.ORACLE_SILENCE_SECONDS", 0)
    run = Mutated(suite, "--vally", install(tmp_path / "my vally", script))
    assert (run.status, run.goldens, set(run.results), run.findings) == (2, ["undecided"], {"undecided"}, [])
    assert words in run.err


def test_a_vally_that_fails_after_the_golden(suite, tmp_path):
    script = f"test -e {tmp_path}/ran && exit 1; : > {tmp_path}/ran; " + printing(*[{"passed": True, "score": 1}] * 2)
    run = Mutated(suite, "--vally", install(tmp_path / "vally", script))
    assert (run.status, run.results) == (2, ["rejected", "rejected", "undecided"])


@pytest.mark.parametrize("command", ["no-such-vally --flag", "'unclosed", "/"])
def test_a_command_that_cannot_start(suite, command):
    suite.commit()
    done = suite.run("mutate", "--all", "--vally", command)
    assert done.status == 2
    assert "`--vally`" in done.err


def test_a_file_that_is_no_program(suite, tmp_path):
    install(tmp_path / "vally", "").write_bytes(b"\0")
    run = Mutated(suite, "--vally", tmp_path / "vally")
    assert (run.status, run.goldens, "`--vally`" in run.err) == (2, ["undecided"], True)


def test_which_vally_runs(suite, tmp_path, monkeypatch):
    def announcing(name):
        return f'echo "Error: {name} $DO_NOT_TRACK $1 $2 $3" >&2'

    monkeypatch.delenv("DO_NOT_TRACK")
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    install(tmp_path / "bin/vally", announcing("on-path"))
    assert "on-path 1 oracle --output jsonl" in Mutated(suite).err
    install(suite.root / "node_modules/.bin/vally", announcing("at-the-top"))
    assert "at-the-top" in Mutated(suite).err
    install(suite.root / "eng/tools/node_modules/.bin/vally", announcing("pinned"))
    suite.git("mv", "package.json", "eng/tools")
    assert "pinned" in Mutated(suite).err
    assert "given" in Mutated(suite, "--vally", f"sh {install(tmp_path / 'other', announcing('given'))}").err


def test_check_runs_nothing(suite, tmp_path):
    install(suite.root / "node_modules/.bin/vally", f": > {tmp_path}/ran")
    suite.write(f"{SUITE}/mutants/fix-the-cart/no.md", "No.")
    suite.report("--all")
    assert not (tmp_path / "ran").exists()
    Mutated(suite)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(("is_terminal", "expected"), [(False, "b\nd\n"), (True, "\r\x1b[K".join(["", *"bcd", ""]))])
def test_progress(monkeypatch, is_terminal, expected):
    stream, now = io.StringIO(), 0
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("time.monotonic", lambda: now)
    line = ProgressLine(stream)
    for now, text in [(1, "a"), (3, "b"), (4, "c"), (20, "d"), (40, "d")]:  # noqa: B007
        line.show(text)
    line.close()
    assert stream.getvalue() == expected


def test_only_its_own_command_can_reach_mutate():
    """No other module names it in an import, and none imports that command."""
    sources = [*(PROJECT / "evalgate").rglob("*.py"), PROJECT / "entrypoint.py"]
    outside = [path for path in sources if path.parent != PROJECT / "evalgate/mutate"]
    importers = {path for path in outside for names in imports_of(path) if "mutate" in names}
    assert importers == {PROJECT / "evalgate/commands/mutate.py"}
