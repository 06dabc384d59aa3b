"""All that the Action tells the runner: the log, the job summary, outputs and files."""

import base64
import os
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress

from evalgate.action.inputs import text_input
from evalgate.base.errors import FatalError
from evalgate.base.wording import quote, visible
from evalgate.render.workflow import command, defuse

REPORT_FOLDER = "evalgate-report"
_IGNORE_ALL = "# Written by evalgate.\n*\n"


def basic_credentials(token: str) -> str:
    return base64.b64encode(f"x-access-token:{token}".encode()).decode()


class Runner:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        token = text_input(environment, "github-token")
        # A stand-in of a few letters is no secret, and masking it would garble the report.
        self._secrets = [token, basic_credentials(token)] if len(token) >= 8 else []

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text

    def write(self, text: str) -> None:
        """For text from a renderer, which has made it safe."""
        sys.stdout.write(self.redact(text))
        sys.stdout.flush()

    def log(self, line: str) -> None:
        self.write(defuse(visible(line)) + "\n")

    def annotate(self, level: str, message: str) -> None:
        self.write(command(level, message, title="evalgate") + "\n")

    def summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", markdown)

    def outputs(self, *, passed: bool, errors: int = 0, warnings: int = 0, suites: int = 0, report: str = "") -> None:
        values = {
            "passed": str(passed).lower(),
            "errors": errors,
            "warnings": warnings,
            "suites-checked": suites,
            "report": report,
        }
        self._append("GITHUB_OUTPUT", "".join(f"{name}={visible(str(value))}\n" for name, value in values.items()))

    def save_report(self, workspace: str, name: str, text: str) -> str:
        """In a folder that git ignores, unless the checkout has something of its own by that name."""
        folder = f"{workspace}/{REPORT_FOLDER}"
        if os.path.lexists(folder) and not _is_ours(folder):
            folder = tempfile.mkdtemp(prefix=f"{REPORT_FOLDER}-", dir=workspace)
            os.chmod(folder, 0o755)
            _hand_over(folder, workspace)
        self.save(workspace, f"{folder}/.gitignore", _IGNORE_ALL)
        return self.save(workspace, f"{folder}/{name}", text)

    def save(self, workspace: str, path: str, text: str) -> str:
        """Write a file that the workspace's owner owns, following no link. Returns its path in the workspace."""
        target = os.path.normpath(os.path.join(workspace, path))
        folder = os.path.dirname(target)
        allowed = [workspace, *filter(None, [self.environment.get("RUNNER_TEMP")])]
        if os.path.realpath(folder) != folder or not any(target.startswith(f"{top}/") for top in allowed):
            raise FatalError(f"{quote(path)} is behind a link or outside the workspace; choose another path")
        _make_folders(folder, workspace)
        with suppress(FileNotFoundError):
            os.unlink(target)
        with open(target, "x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(self.redact(text))
        _hand_over(target, workspace)
        return os.path.relpath(target, workspace)

    def _append(self, variable: str, text: str) -> None:
        if path := self.environment.get(variable):
            with open(path, "a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(self.redact(text))


def _is_ours(folder: str) -> bool:
    marker = f"{folder}/.gitignore"
    return os.path.realpath(marker) == marker and os.path.isfile(marker) and os.path.getsize(marker) == len(_IGNORE_ALL)


def _make_folders(folder: str, workspace: str) -> None:
    if not os.path.isdir(folder):
        _make_folders(os.path.dirname(folder), workspace)
        os.mkdir(folder)
        _hand_over(folder, workspace)


def _hand_over(path: str, workspace: str) -> None:
    """The container runs as root, and a file left to root breaks the next checkout on a self-hosted runner."""
    owner = os.stat(workspace)
    with suppress(PermissionError):
        os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
