"""The hook under real pre-commit, which installs evalgate and downloads its dependencies."""

import os
import shutil
import subprocess
import sys

from building import BROKEN, OTHER, SUITE, patch
from sandbox import Repository


def run_command(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def test_real_pre_commit(repo, tmp_path):
    release = Repository.copy_project(tmp_path / "release")
    environment = {**os.environ, "PRE_COMMIT_HOME": str(tmp_path / "hooks")}
    pre_commit = [sys.executable, "-m", "pre_commit"]

    def commit_all(directory=repo.root):
        return run_command("git", "commit", "--all", "--message=Change", cwd=directory, env=environment)

    revision = release.git("rev-parse", "HEAD")
    repo.write(
        ".pre-commit-config.yaml", f"repos: [{{repo: {release.root}, rev: '{revision}', hooks: [{{id: evalgate}}]}}]"
    )
    repo.one(repo.cart())
    repo.one(BROKEN, path=OTHER)
    repo.commit()
    run_command(*pre_commit, "install", cwd=repo.root, env=environment, check=True)

    repo.one(repo.cart("rate = 5\n"), patch())
    assert "golden-patch-stale" in commit_all().stderr
    repo.one(repo.cart(), patch())
    assert commit_all().returncode == 0
    assert "stimulus-timeout" in run_command(*pre_commit, "run", "--all-files", cwd=repo.root, env=environment).stdout

    linked = tmp_path / "linked"
    repo.git("worktree", "add", "--quiet", "--detach", linked)
    shutil.rmtree(linked / SUITE / "fixtures")
    assert "fixture-missing" in commit_all(linked).stderr
