"""Asks the repository's own `vally oracle` what the static grader cannot tell."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from evalgate.base import limits
from evalgate.base.paths import lineage
from evalgate.base.wording import count, quote
from evalgate.evidence.proofs import Obstacle
from evalgate.mutate.marks import Grading, Mark, is_called
from evalgate.mutate.processes import SilenceError, run_in
from evalgate.mutate.scratch_spec import NOT_CALLED, Plugin, ScratchSpec
from evalgate.mutate.submission import Submission
from evalgate.repo.scratch import scratch_folder
from evalgate.vally.grading.static import Grade
from evalgate.vally.model.suite import Stimulus, Suite, is_unknown

PATCH_REFUSED = "Failed to apply golden patch: "
SEE_CHECK = "mend what `evalgate check` reports for it"
_NAME_ANOTHER = "name a working Vally with `--vally`"
_NOT_INSTALLED = Obstacle(
    "some graders can only be run by Vally, which is neither in the repository's `node_modules` nor on `PATH`",
    "install it, for example with `npm ci`, or name it with `--vally`",
)
_IGNORES_COMMANDS = Obstacle(
    "this Vally ignores `golden_command`, which `mutate` needs to make some mutants",
    "name Vally 0.17 or later with `--vally`",
)


class Setup(NamedTuple):
    """What the caller says about running Vally."""

    root: str
    """The top of the repository."""
    command: list[str]
    """Empty for the Vally that is installed."""
    plugins: list[Plugin]
    show_progress: Callable[[str], None]


class Oracle:
    def __init__(self, setup: Setup, suite: Suite, pins: Sequence[str]) -> None:
        """`pins` are the `package.json` files that name the suite's Vally."""
        self.setup = setup
        self.suite = suite
        self.command = setup.command or _installed_vally(setup.root, [*pins, suite.path])
        self.plugins = list(dict.fromkeys([*_listed_plugins(setup.root, suite), *setup.plugins]))

    def grade(self, submissions: Sequence[Submission], *, are_mutants: bool) -> dict[Submission, Grading]:
        obstacles = {each: self._obstacle(each.stimulus) for each in submissions}
        gradings = {each: Grading(obstacle=obstacle) for each, obstacle in obstacles.items()}
        if asked := [each for each in submissions if not obstacles[each]]:
            gradings.update(zip(asked, self._ask(asked, are_mutants), strict=True))
        return gradings

    def _obstacle(self, stimulus: Stimulus) -> Obstacle | None:
        """What would make Vally refuse the whole scratch spec, and so every other stimulus too."""
        name = quote(stimulus.name)
        if any(map(is_unknown, [stimulus.node, *(each.node for each in stimulus.environments)])):
            return Obstacle(f"{name} uses a param that has no value", "give it a default, as in `${NAME=value}`")
        if not all(each.readable for each in stimulus.environments):
            return Obstacle(f"the environment of {name} cannot be read", SEE_CHECK)
        if (custom := stimulus.reading(None)) and not self.plugins:
            remedy = "list its plugin under `plugins.grader` in `.vally.yaml`, or name it with `--grader-plugin`"
            return Obstacle(f"the grader type {quote(custom[0].type)} is not built in", remedy)
        if os.name != "posix":
            return Obstacle("evalgate runs Vally only on Linux and macOS", "run it under WSL")
        return None if self.command else _NOT_INSTALLED

    def _ask(self, submissions: list[Submission], are_mutants: bool) -> list[Grading]:
        """All in one process and one after another, so that commands never compete for a port or for time."""
        with scratch_folder() as folder:
            scratch = Path(folder).resolve()
            spec = ScratchSpec(scratch, self.setup.root, self.suite)
            needs_plugins = any(each.stimulus.reading(None) for each in submissions)
            arguments = spec.write(submissions, self.plugins if needs_plugins else (), are_mutants=are_mutants)
            words = [*self.command, "oracle", "--output", "jsonl", *arguments]
            total = count(len(submissions), "mutant" if are_mutants else "golden reference")
            records, obstacle = self._run(scratch, words, total)
            return [
                _grading(each, record, spec.log_of(index))
                if (record := records.get(spec.name_of(index, each)))
                else Grading(obstacle=obstacle)
                for index, each in enumerate(submissions)
            ]

    def _run(self, scratch: Path, words: list[str], total: str) -> tuple[dict[str, Any], Obstacle]:
        """Vally's records by stimulus, and the obstacle to any that is missing."""
        output, errors = scratch / "stdout", scratch / "stderr"
        try:
            with closing(run_in(scratch, words, output, errors)) as run:
                for done in run:
                    self.setup.show_progress(f"Vally has tried {done:,} of {total} in {self.suite.path}")
            obstacle = _complaint(errors.read_text("utf-8", "replace"))
        except SilenceError:
            minutes = limits.ORACLE_SILENCE_SECONDS // 60
            obstacle = Obstacle(f"Vally gave no result for {minutes} minutes", "give each command a shorter `timeout`")
        except OSError as error:
            obstacle = Obstacle(f"{quote(words[0])} cannot be started ({error.strerror})", _NAME_ANOTHER)
        records = {}
        with output.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError, KeyError):  # A plugin or a wrapper may print lines of its own.
                    record = json.loads(line)
                    records[record["stimulus"]] = record
        return records, obstacle


def _installed_vally(root: str, files: Sequence[str]) -> list[str]:
    """The first beside or above one of the files, as Node would find it, or else on PATH."""
    folders = (above for file in files for above in lineage(os.path.dirname(file)))
    places = [*(os.path.join(root, folder, "node_modules/.bin") for folder in folders), *os.get_exec_path()]
    found = shutil.which("vally", path=os.pathsep.join(places))
    return [found] if found else []


def _listed_plugins(root: str, suite: Suite) -> Iterator[Plugin]:
    for project in suite.projects[:1]:
        folder = os.path.join(root, os.path.dirname(project.path))
        yield from (Plugin(each.text, folder) for each in project.grader_plugins if each.text)


def _complaint(errors: str) -> Obstacle:
    lines = [line for line in map(str.strip, re.sub(r"\x1b\[[0-9;]*m", "", errors).splitlines()) if line]
    said = next((line for line in lines if re.match(r"(?i)\w*error\b", line)), lines[-1] if lines else "")
    if re.search(r"(?i)unknown (command|option)|too many arguments|argument 'jsonl' is invalid", said):
        cause = f"this Vally has no `oracle --output jsonl`: {quote(said)}"
        return Obstacle(cause, "name a newer one with `--vally`, such as 0.19")
    if "eval spec validation failed" in errors:
        return Obstacle(f"Vally refuses the suite: {quote(said, 300)}", SEE_CHECK)
    return Obstacle("Vally gave no result that can be read" + (said and f": {quote(said, 300)}"), _NAME_ANOTHER)


def _grading(submission: Submission, record: dict[str, Any], log: Path) -> Grading:
    has_last_change = submission.last_patch is not None or submission.emptied_file is not None
    if record.get("status") == "error":
        error = str(record.get("error"))
        if error.startswith(PATCH_REFUSED):
            return Grading(refusal=error)
        if error.startswith("golden_command failed") and (log.exists() or not has_last_change):
            return Grading(refusal=log.read_text("utf-8", "replace").strip() if has_last_change else error)
        cause = f"Vally cannot grade {quote(submission.stimulus.name)}: {quote(error.strip(), 300)}"
        return Grading(obstacle=Obstacle(cause, "mend its set-up, or install what its commands need"))
    if has_last_change and not log.exists():
        return Grading(obstacle=_IGNORES_COMMANDS)
    try:
        details = zip(filter(is_called, submission.stimulus.graders), record["gradeResult"]["details"], strict=True)
        return Grading({grader: _mark(detail) for grader, detail in details if detail.get("evidence") != NOT_CALLED})
    except ValueError, TypeError, KeyError, AttributeError:
        return Grading(obstacle=Obstacle("Vally's results are in a form that evalgate cannot read", _NAME_ANOTHER))


def _mark(detail: dict[str, Any]) -> Mark:
    passed, score = detail["passed"], detail["score"]
    if type(passed) is not bool or not 0 <= score <= 1:
        raise ValueError(detail)
    verdict = Grade.ERROR if _has_error(detail) else Grade.PASS if passed else Grade.FAIL
    return Mark(verdict, score, _evidence(detail))


def _has_error(detail: dict[str, Any]) -> bool:
    return detail.get("status") == "error" or any(map(_has_error, detail.get("details") or ()))


def _evidence(detail: dict[str, Any]) -> str:
    """What failed, without the command that the spec shows anyway, and the end of what the command printed."""
    reasons = [each.get("evidence") for each in detail.get("details") or () if not each.get("passed")]
    said = "; ".join(str(reason).partition("\n--- std")[0] for reason in reasons or [detail.get("evidence")])
    printed = detail.get("metadata") or {}
    last_lines = str(printed.get("stderr") or printed.get("stdout") or "").strip().splitlines()[-3:]
    return " ".join([said + ":" * bool(last_lines), *" ".join(last_lines)[-200:].split()])
