"""Real git repositories for the tests, the example and the benchmark."""

import os
import shutil
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
CLEAN_ENVIRONMENT = {
    **{
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GIT_", "GITHUB_", "INPUT_", "RUNNER_")) and not name.endswith("_COLOR")
    },
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "evalgate" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "evalgate@example.invalid" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_DATE": "2027-01-01T00:00:00Z" for role in ("AUTHOR", "COMMITTER")},
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
    "DO_NOT_TRACK": "1",
}


class Repository:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, *options):
        Path(root).mkdir(parents=True, exist_ok=True)
        repository = cls(root)
        repository.git("init", "--quiet", "--template=", "--initial-branch=main", *options)
        return repository

    @classmethod
    def copy_project(cls, root):
        """Return a new repository with one commit of the project's files on disk, without the ignored ones."""
        repository = cls.create(root)
        for path in cls(PROJECT).git("ls-files", "--cached", "--others", "--exclude-standard", "-z").split("\0"):
            if path and os.path.lexists(PROJECT / path):
                (repository.root / path).parent.mkdir(parents=True, exist_ok=True)
                (PROJECT / path).copy(repository.root / path, follow_symlinks=False)
        repository.commit()
        return repository

    def git(self, *arguments, text=None):
        command = ["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, env=CLEAN_ENVIRONMENT, input=text, capture_output=True)
        if done.returncode:
            raise RuntimeError(f"{command}: {done.stderr.decode(errors='replace')}")
        return os.fsdecode(done.stdout).strip()

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def overlay(self, folder):
        shutil.copytree(folder, self.root, dirs_exist_ok=True, copy_function=shutil.copy)

    def commit(self, message="Change"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")
