"""Windows paths and line endings, simulated with `ntpath` and with a stream that translates line endings."""

import json
import ntpath
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from scripted_run import ScriptedRun

from evalgate.base.errors import FatalError
from evalgate.commands import arguments
from evalgate.verdict import split

WINDOWS_OS = SimpleNamespace(**vars(os) | {"path": ntpath, "sep": "\\"})


@pytest.fixture
def split_arguments(repo, tmp_path):
    run = ScriptedRun(repo, tmp_path / "results", {"shop/cart": ["+"], "shop/tax": ["+"]}).write()
    return ["verdict", *run.arguments, "--split=pairs"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [(r"C:\repo\tests\eval.yaml", "tests/eval.yaml"), (r"D:\repo\eval.yaml", None), (r"\\host\share\eval.yaml", None)],
)
def test_windows_path_is_made_relative_only_on_same_drive(monkeypatch, path, expected):
    monkeypatch.setattr(arguments, "os", WINDOWS_OS)
    assert arguments.in_repository(r"C:\repo", path) == expected


def test_path_on_another_drive_is_outside_repository(monkeypatch):
    monkeypatch.setattr(arguments, "os", WINDOWS_OS)
    with pytest.raises(FatalError, match="is outside the repository"):
        arguments.paths_in(r"C:\repo", [r"D:\evals"])


def test_split_paths_use_forward_slashes(repo, monkeypatch, split_arguments):
    monkeypatch.setattr(split, "os", WINDOWS_OS)
    pairs = json.loads(repo.run(*split_arguments, "--format=json").out)
    assert [path[:6] for pair in pairs for path in pair.values()] == ["pairs/"] * 6


def test_split_commands_end_with_lf(repo, split_arguments):
    script = "import sys, evalgate.cli; sys.stdout.reconfigure(newline='\\r\\n'); evalgate.cli.run()"
    output = subprocess.check_output([sys.executable, "-c", script, *split_arguments], cwd=repo.root)
    assert (output.count(b"\n"), output.count(b"\r")) == (2, 0)
