"""Installs evalgate as a user does, and runs every command outside the checkout.

It installs from a wheel and from a git URL, with the latest libraries that pyproject.toml allows. It needs only Python
and git, on Linux, macOS or Windows.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import traceback
import venv
from pathlib import Path

from example import example_job
from sandbox import CLEAN_ENVIRONMENT, PROJECT, Repository
from scripted_run import ScriptedRun

SPEC_PATH = "evals/rates/eval.yaml"
SPEC = """\
name: rates
stimuli:
  - name: Café rate
    prompt: The rate is out of date. Double it.
    agent_environment: {files: [{src: fixtures/rate.txt, dest: rate.txt}]}
    golden_patch: {inline: "--- a/rate.txt\\n+++ b/rate.txt\\n@@ -1 +1 @@\\n-rate = 1\\n+rate = 2\\n"}
    graders: [{type: file-contains, config: {path: rate.txt, value: rate = 2}}]
"""


class Installation:
    """A virtual environment that contains evalgate."""

    def __init__(self, directory, requirement):
        venv.create(directory, with_pip=True)
        self.scripts_directory = directory / ("Scripts" if os.name == "nt" else "bin")
        self.environment = CLEAN_ENVIRONMENT
        self.tested_commands = set()
        pip = [self.scripts_directory / "python", "-m", "pip", "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "--quiet", requirement], cwd=directory, check=True)
        print(*subprocess.check_output([*pip, "list", "--format=freeze"], cwd=directory, text=True).split())

    def select_git(self, git_directory):
        """Put `git_directory` first on the PATH of evalgate, and return the version of that git."""
        path = os.pathsep.join(filter(None, [git_directory, os.environ["PATH"]]))
        self.environment = CLEAN_ENVIRONMENT | {"PATH": path}
        return subprocess.check_output([shutil.which("git", path=path), "--version"], text=True).strip()

    def run_command(self, repo, *arguments, expected_status=0):
        """Return the standard output, with its line endings unchanged."""
        self.tested_commands.add(arguments[0])
        command = [self.scripts_directory / "evalgate", *arguments]
        process = subprocess.run(command, cwd=repo.root, env=self.environment, capture_output=True)
        assert process.returncode == expected_status, process
        assert b"\r" not in process.stdout, process
        return process.stdout.decode()


def create_repository(directory):
    """Return a repository with a valid suite on `main`, and one staged error on the branch `topic`."""
    repo = Repository.create(directory)
    repo.write("skills/rates/SKILL.md", "---\nname: rates\n---\n")
    repo.write("skills/refunds/SKILL.md", "---\nname: refunds\n---\n")
    repo.write("evals/rates/fixtures/rate.txt", "rate = 1\n")
    repo.write(SPEC_PATH, SPEC)
    repo.commit()
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.write(SPEC_PATH, f"{SPEC}    timeout: 5m\n")
    repo.git("add", "--all")
    return repo


def test_check(installation, repo):
    for scope in ([], ["--all"], ["--base-ref", "main"], ["evals"]):
        report = json.loads(installation.run_command(repo, "check", *scope, "--format=json", expected_status=1))
        findings = [(finding["rule"], finding["path"], finding["line"]) for finding in report["findings"]]
        assert findings == [("stimulus-timeout", SPEC_PATH, 8)], findings
    for output_format in ("text", "github", "markdown", "sarif"):
        output = installation.run_command(repo, "check", "--format", output_format, expected_status=1)
        assert "stimulus-timeout" in output, output


def test_config_outside_repository(installation, repo):
    # The checkout and the temporary directory are on different drives on GitHub's Windows runners.
    output = installation.run_command(repo, "check", "--config", PROJECT / ".evalgate.yaml")
    assert "warning[stimulus-timeout]" in output, output


def test_pre_commit(installation, repo):
    assert "stimulus-timeout" in installation.run_command(repo, "pre-commit", expected_status=1)


def test_fix(installation, repo):
    patch = installation.run_command(repo, "fix", "--diff")
    assert "Made 1 repair" in installation.run_command(repo, "fix")
    installation.run_command(repo, "check")
    repo.git("apply", "--reverse", text=patch.encode())
    assert repo.git("diff") == ""


def test_new(installation, repo):
    installation.run_command(repo, "new", "refunds")
    assert "placeholder" in installation.run_command(repo, "check", "evals/refunds", expected_status=1)


def test_mutate(installation, repo):
    repo.write(SPEC_PATH, SPEC)
    (stimulus,) = json.loads(installation.run_command(repo, "mutate", "--all", "--format=json"))["stimuli"]
    assert (stimulus["golden"], {mutant["result"] for mutant in stimulus["mutants"]}) == ("passed", {"rejected"})
    assert "rejected" in installation.run_command(repo, "mutate", "--all", "--format=markdown")


def test_verdict(installation, repo):
    run = ScriptedRun(repo, repo.root / "results", {"shop/cart": ["+"] * 6}).write()
    for output_format in ("text", "markdown"):
        assert "6W/0T/0L" in installation.run_command(repo, "verdict", *run.judged, "--format", output_format)
    command = shlex.split(installation.run_command(repo, "verdict", *run.arguments, "--split", "pairs"))
    assert len(repo.read(command[command.index("--treatment") + 1]).splitlines()) == 6


def test_reference_commands(installation, repo):
    assert json.loads(installation.run_command(repo, "power", "--record=5/0/0", "--format=json"))["p_value"] == 1 / 32
    assert "stimulus-timeout" in installation.run_command(repo, "explain")
    assert "stimuli" in json.loads(installation.run_command(repo, "schema", "eval"))["properties"]


def test_action(installation, repo):
    entrypoint = [installation.scripts_directory / "python", "-I", shutil.copy(PROJECT / "entrypoint.py", repo.root)]
    with example_job() as job:
        # The base branch moves the lines, so the Action also has to compare the merge with the head.
        job.remote.git("checkout", "--quiet", "main")
        job.remote.write(
            "tests/web/caching/eval.yaml", "# A comment\n" + job.remote.read("tests/web/caching/eval.yaml")
        )
        job.remote.commit()
        run = job.pull_request().checkout().run(entrypoint, {"PATH": installation.environment["PATH"]})
        assert (run.status, len(job.github.comments)) == (1, 1), run.log
        assert "**fixture-missing**" in job.github.comments[0]["body"]


def test_every_command_was_run(installation, repo):
    commands = set(re.findall(r"(?m)^    ([a-z-]+) ", installation.run_command(repo, "--help")))
    assert commands == installation.tested_commands - {"--help"}, commands


def run_tests(installation, temp_directory):
    """Yield whether each test passed. They run in the order of their definition."""
    for name, test in globals().items():
        if name.startswith("test_") and (test is not test_action or sys.platform == "linux"):
            try:
                test(installation, create_repository(tempfile.mkdtemp(dir=temp_directory)))
            except Exception:
                print(f"FAILED {name}\n{traceback.format_exc()}")
                yield False
            else:
                yield True


def create_installations(temp_directory):
    """Return an installation for each origin. The source is deleted afterwards, so that none can depend on it."""
    with tempfile.TemporaryDirectory(dir=temp_directory) as source_directory:
        source = Repository.copy_project(source_directory)
        pip_wheel = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", temp_directory]
        subprocess.run([*pip_wheel, source.root], check=True)
        (wheel,) = temp_directory.glob("*.whl")
        requirements = {"wheel": wheel, "git-url": f"git+{source.root.as_uri()}"}
        return {origin: Installation(temp_directory / origin, requirements[origin]) for origin in requirements}


def main(temp_directory):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "git_directories", nargs="*", type=os.path.abspath, help="directories that contain a git to test with"
    )
    git_directories = parser.parse_args().git_directories
    if missing := [directory for directory in git_directories if not shutil.which("git", path=directory)]:
        parser.error(f"there is no git in {', '.join(missing)}")
    results = []
    for origin, installation in create_installations(temp_directory).items():
        for git_directory in git_directories or [None]:
            print(f"{origin}, {installation.select_git(git_directory)}")
            results += run_tests(installation, temp_directory)
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temp_directory:
        sys.exit(main(Path(temp_directory).resolve()))
