"""Runs Vally so that, however the run ends, nothing that it started is left."""

import os
import signal
import subprocess
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path

from evalgate.base import limits
from evalgate.base.process import uninterrupted

_POLL_SECONDS = 0.1
_GRACE_SECONDS = (0.3, 3.0)
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


class SilenceError(Exception):
    """The command has written no line for too long."""


def run_in(scratch: Path, words: Sequence[str], output: Path, errors: Path) -> Generator[int]:
    """Yields the number of lines of output so far, several times a second. Close it to stop the command."""
    workspaces = scratch / "tmp"
    workspaces.mkdir(exist_ok=True)
    environment = {name: value for name, value in os.environ.items() if name not in _GIT_PLACES} | {
        "DO_NOT_TRACK": "1",
        "TMPDIR": str(workspaces),
        # Inside a repository, `git apply` would skip the patch and report success.
        "GIT_CEILING_DIRECTORIES": str(workspaces),
    }
    with output.open("wb") as out, errors.open("wb") as err, output.open("rb") as written:
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=environment, start_new_session=True
        )
        try:
            lines, last_line_at = 0, time.monotonic()
            while not _ends_within(process, _POLL_SECONDS):
                if more := written.read().count(b"\n"):
                    lines, last_line_at = lines + more, time.monotonic()
                elif time.monotonic() - last_line_at > limits.ORACLE_SILENCE_SECONDS:
                    raise SilenceError
                yield lines
        finally:
            with uninterrupted():
                _stop(process)
                _remove_worktrees(workspaces, environment)


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Vally gives commands process groups of their own, which only it knows, and kills them at a second signal."""
    for grace in _GRACE_SECONDS if process.poll() is None else ():
        deadline = time.monotonic() + grace
        _signal_group(process, signal.SIGTERM)
        while _signal_group(process, 0) and time.monotonic() < deadline:
            time.sleep(0.01)
    _signal_group(process, signal.SIGKILL)
    process.wait()


def _signal_group(process: subprocess.Popen[bytes], number: int) -> bool:
    """Whether anything in the group still runs. Vally may be there behind a wrapper such as `pnpm exec`."""
    process.poll()
    try:
        os.killpg(process.pid, number)
    except ProcessLookupError, PermissionError:
        return False
    return True


def _remove_worktrees(workspaces: Path, environment: dict[str, str]) -> None:
    """An environment of `git: {type: worktree}` is registered in its repository, and a stopped Vally leaves it so."""
    for link in workspaces.glob("vally-oracle-*/.git"):
        if link.is_file():
            command = ["git", "-C", str(link.parent), "worktree", "remove", "--force", "--force", "."]
            subprocess.run(command, env=environment, capture_output=True, check=False)
