"""Usage, failure and interruption: one line and an exit code, and nothing left behind."""

import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from building import BROKEN, COMMAND, OTHER, SPEC, SUITE, files, patch

from evalgate import __version__
from evalgate.base.errors import FatalError
from evalgate.base.process import reason_for
from evalgate.cli import COMMANDS
from evalgate.repo.git import Git


def assert_refused(done, reason):
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1), done
    assert reason in done.err


@pytest.fixture
def git_wrapper(tmp_path):
    """Gives the variables that put shell text in front of every git command. `$3` is the command's name."""

    def install(script):
        wrapper = tmp_path / "bin/git"
        wrapper.parent.mkdir()
        wrapper.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which("git")} "$@"\n')
        wrapper.chmod(0o755)
        return {"PATH": f"{wrapper.parent}:{os.environ['PATH']}"}

    return install


def test_version_and_help(repo):
    assert repo.spawn("--version").out == f"evalgate {__version__}\n"
    for command in COMMANDS:
        assert command in repo.run("--help").out
        assert repo.run(command, "--help")[::2] == (0, "")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--all --base-ref base", "not allowed with"),
        ("--format xml", "invalid choice"),
        ("--base-ref nonesuch", "`nonesuch` is not a commit"),
        ("--base-ref=--output=planted", "is not a commit"),
        ("--base-ref=-o", "is not a commit"),
        ("--base-ref HEAD:package.json", "is not a commit"),
        ("--config nonesuch.yaml", "does not exist"),
        ("--config /nonesuch.yaml", "nonesuch.yaml"),
        ("chekc", "did you mean `evalgate check`?"),
        ("tests/nonesuch", "does not exist"),
        ("..", "outside the repository"),
        ("explain fixture-mising", "did you mean `fixture-missing`?"),
    ],
)
def test_bad_usage(repo, arguments, reason):
    repo.suite()
    assert_refused(repo.spawn(*arguments.split()), reason)


def test_no_suite_no_repository_and_no_git(repo):
    assert_refused(repo.spawn(), "has no eval suite")
    assert_refused(repo.spawn(env={"PATH": ""}), "install it")
    shutil.rmtree(repo.root / ".git")
    assert_refused(repo.spawn(), "inside a git checkout")


def test_bare_repository_is_rejected(repo):
    repo.git("config", "core.bare", "true")
    assert_refused(repo.spawn(), "bare repository")


def test_repository_of_another_owner_reports_safe_directory(repo):
    assert_refused(repo.spawn(env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}), "`safe.directory`")


def test_option_rejected_by_gitpython_is_not_internal_error(repo):
    with pytest.raises(FatalError) as raised:
        Git(str(repo.root)).start("diff-tree", "--textconv", "HEAD")
    assert re.fullmatch(
        r"GitPython \S+ rejected `git diff-tree` \(--textconv .*\); upgrade .*", reason_for(raised.value)
    )


@pytest.mark.parametrize("reference", ["-old", "annotated", ":/Add the suite", "HEAD~1"])
def test_base_ref_is_resolved_to_commit(repo, reference):
    repo.suite()
    base = repo.commit("Add the suite")
    repo.git("update-ref", "refs/tags/-old", base)
    repo.git("tag", "--message=Annotated", "annotated")
    repo.one(BROKEN)
    assert repo.report(f"--base-ref={reference}")["base"] == base


def test_core_worktree_selects_its_own_repository(repo):
    repo.suite()
    base = repo.commit()
    repo.one(BROKEN)
    repo.commit()
    repo.git("config", "core.worktree", repo.root)
    (repo.root / "metadata").mkdir()
    (repo.root / ".git").move_into(repo.root / "metadata")
    repo.create(repo.root.parent)
    result = repo.run("check", "--format=json", folder="metadata")
    assert (result.status, json.loads(result.out)["base"]) == (1, base)


def test_failing_git_diff_is_not_empty_patch(repo, git_wrapper):
    repo.one(BROKEN)
    variables = git_wrapper('[ "$3" = diff ] && echo "fatal: broken" >&2 && exit 128')
    assert_refused(repo.spawn("fix", "--diff", env=variables), "`git diff` failed")


def test_lazy_imports_mode_does_not_change_report(repo):
    repo.one(BROKEN)
    expected = repo.spawn("--all")
    assert expected.status == 1
    assert repo.spawn("--all", env={"PYTHON_LAZY_IMPORTS": "all"}) == expected


@pytest.mark.parametrize("command", ["rev-parse", "merge-base", "ls-files", "diff-index", "status", "cat-file"])
def test_a_failing_git_is_never_a_pass(repo, git_wrapper, command):
    repo.suite()
    repo.base()
    repo.one()
    variables = git_wrapper(f'[ "$3" = {command} ] && echo "fatal: broken" >&2 && exit 128')
    assert_refused(repo.spawn("--base-ref", "base", env=variables), "; ")


@pytest.mark.parametrize(
    "failure", ["kill -9 $$", "echo 'fatal: unable to write: No space left on device' >&2; exit 128"]
)
def test_a_failing_git_apply_does_not_blame_the_patch(repo, git_wrapper, failure):
    repo.one(repo.cart(), patch())
    repo.commit()
    assert_refused(repo.spawn(env=git_wrapper(f'if [ "$3" = apply ]; then {failure}; fi')), "`git apply` failed")


def test_a_failing_lookup_of_the_previous_commit_is_not_taken_for_its_absence(repo, git_wrapper):
    repo.suite()
    repo.commit()
    variables = git_wrapper('case "$*" in *--batch-check*) echo "fatal: broken" >&2; exit 128; esac')
    assert_refused(repo.spawn(env=variables), "broken")


def test_a_corrupt_index(repo):
    repo.suite()
    repo.commit()
    repo.write(".git/index", b"junk" * 20)
    assert_refused(repo.spawn("--all"), "git fsck")


def test_the_count_of_git_processes_does_not_grow_with_the_suites(repo, git_wrapper, tmp_path):
    for top in ("", "description: changed"):
        for number in range(100):
            repo.write(f"tests/shop/s{number}/cart.py", top)
            repo.one(files("cart.py -> cart.py"), BROKEN, top=top, path=f"tests/shop/s{number}/eval.yaml")
        repo.commit()
    assert repo.spawn(env=git_wrapper(f"echo >> {tmp_path}/calls") | {"PYTHON_CPU_COUNT": "4"}).status == 1
    assert len((tmp_path / "calls").read_text()) <= 14  # ten, and one for each of the four cores


def test_check_writes_nothing(repo, tmp_path):
    def state():
        return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in tmp_path.rglob("*")}

    repo.one(repo.cart(), patch())
    repo.commit()
    os.utime(repo.root / SPEC, (1, 1))  # which makes `git status` want to refresh the index
    before = state()
    assert repo.spawn(env={"TMPDIR": str(tmp_path)}).status == 0
    assert state() == before


def test_a_yaml_py_in_the_working_directory_is_not_imported(repo):
    repo.suite()
    repo.write("yaml.py", "raise SystemExit(7)")
    assert repo.spawn().status == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_traceback_and_no_scratch_files(repo, git_wrapper, tmp_path, number):
    for suite in range(20):
        repo.one(patch(), path=f"tests/shop/s{suite}/eval.yaml")
    scratch, waiting = tmp_path / "scratch", tmp_path / "waiting"
    scratch.mkdir()
    variables = git_wrapper(f'[ "$3" = apply ] && touch {waiting} && exec sleep 60') | {"TMPDIR": str(scratch)}
    process = subprocess.Popen(
        COMMAND, cwd=repo.root, env={**os.environ, **variables}, stderr=subprocess.PIPE, start_new_session=True
    )
    while not waiting.exists() and process.poll() is None:
        time.sleep(0.01)
    assert list(scratch.iterdir())
    os.killpg(process.pid, number)
    assert (process.communicate()[1], process.returncode, list(scratch.iterdir())) == (b"", 130, [])


def test_a_closed_pipe(repo):
    repo.one(BROKEN)
    process = subprocess.Popen(COMMAND, cwd=repo.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_the_hook_checks_what_is_staged(repo):
    repo.one(repo.cart())
    repo.one(BROKEN, path=OTHER)
    repo.commit()
    assert repo.run("pre-commit").status == 0
    assert repo.run("pre-commit", OTHER).status == 1
    repo.git("rm", "-r", f"{SUITE}/fixtures")
    out = repo.run("pre-commit").out
    assert ("fixture-missing" in out, "stimulus-timeout" in out) == (True, False)


def test_the_hook_leaves_untracked_suites_and_merged_work_alone(topic):
    topic.one(BROKEN, path="tests/shop/draft/eval.yaml")
    assert topic.run("pre-commit").status == 0
    topic.git("checkout", "--quiet", "main")
    topic.git("merge", "--no-ff", "--no-commit", "topic")
    assert (topic.run("pre-commit").status, topic.run("pre-commit", SPEC).status) == (0, 1)


def test_closed_streams(repo):
    repo.suite()
    assert repo.spawn(preexec_fn=lambda: os.close(1)) == (0, "", "")
    assert repo.spawn("nonesuch", preexec_fn=lambda: os.close(2)) == (2, "", "")
