"""Writes submissions as a spec outside the repository, with one stimulus for each and no judges."""

import hashlib
import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evalgate.mutate.marks import is_called
from evalgate.mutate.submission import NO_RUN, Submission
from evalgate.readers.node import Node
from evalgate.vally.model.suite import Environment, Suite
from evalgate.vally.schema.spec import ENVIRONMENT_KEYS

NOT_CALLED = "evalgate does not call judges"
# Only a plugin knows which of its graders are judges, so they are disarmed once it has registered them.
_PLUGIN_LOADER = """export async function registerGraders(registry) {
  for (const [specifier, cwd] of %s) await registry.registerFromPackage(specifier, { cwd });
  for (const grader of registry.getAll().filter((each) => each.metadata.behavior.requiresLlmClient)) {
    grader.metadata.behavior.requiresLlmClient = false;
    grader.grade = async () => ({ name: grader.metadata.name, kind: "code", passed: true, score: 1, evidence: %s });
  }
}
"""


class Plugin(NamedTuple):
    specifier: str
    folder: str
    """Where the specifier is resolved from."""


class ScratchSpec:
    def __init__(self, scratch: Path, root: str, suite: Suite) -> None:
        self.scratch = scratch
        self.suite = suite
        self.home = os.path.join(root, suite.folder)

    def write(self, submissions: Sequence[Submission], plugins: Sequence[Plugin], *, are_mutants: bool) -> list[str]:
        """Returns the arguments that make `vally oracle` read it."""
        scoring = self.suite.root.get("scoring")
        spec = {
            "name": "mutants",
            **_picked(self.suite.root, "tags"),
            "scoring": _picked(scoring, "timeout") if scoring else {},
            **self._environments(self.suite.root, self.suite.environment),
            "stimuli": [self._stimulus(index, each, are_mutants) for index, each in enumerate(submissions)],
        }
        # Params are filled in already, so no `${` may be taken for one.
        (self.scratch / "eval.yaml").write_text(json.dumps(spec).replace("${", "$${"))
        (self.scratch / ".vally.yaml").touch()  # which ends Vally's search for one
        arguments = ["--eval-spec", str(self.scratch / "eval.yaml")]
        if plugins:
            loader = self._file(_PLUGIN_LOADER % (json.dumps(plugins), json.dumps(NOT_CALLED)), ".mjs")
            arguments += ["--grader-plugin", str(self.scratch / loader)]
        return arguments

    def name_of(self, index: int, submission: Submission) -> str:
        return f"{submission.stimulus.name} #{index}"

    def log_of(self, index: int) -> Path:
        """What the last change of a submission wrote to stderr. It exists only if that change was tried."""
        return self.scratch / f"{index}.log"

    def _stimulus(self, index: int, submission: Submission, is_mutant: bool) -> dict[str, Any]:
        stimulus = submission.stimulus
        goldens: dict[str, Any] = {}
        if submission.trajectory:
            goldens["golden_trajectory"] = {"path": self._file(json.dumps(submission.trajectory.data()), ".json")}
        if submission.patch:
            goldens["golden_patch"] = {"path": self._file(submission.patch, ".patch")}
        if script := self._script(index, submission, is_mutant):
            goldens["golden_command"] = script
        if metrics := stimulus.golden_input("golden_custom_metrics"):
            goldens["golden_custom_metrics"] = self._metrics(metrics)
        return {
            "name": self.name_of(index, submission),
            **_picked(stimulus.node, "prompt", "turns", "tags", "rubric"),
            **self._environments(stimulus.node, stimulus.environment),
            "graders": [
                _picked(each.node, "type", "config", "turn", "scope") for each in stimulus.graders if is_called(each)
            ],
            **(goldens or {"golden_trajectory": {"inline": NO_RUN}}),
        }

    def _script(self, index: int, submission: Submission, is_mutant: bool) -> str | None:
        """A golden command that fails on a mutant is part of that wrong result, which the graders must still see."""
        if not is_mutant:
            return submission.command
        steps = [f"(\n{submission.command}\n) || true"] if submission.command else []
        log = shlex.quote(str(self.log_of(index)))
        if submission.last_patch is not None:
            patch = shlex.quote(str(self.scratch / self._file(submission.last_patch, ".patch")))
            steps.append(f"git apply --whitespace=nowarn {patch} 2> {log}")
        if submission.emptied_file is not None:
            file = shlex.quote(f"./{submission.emptied_file}")
            steps.append(f"{{ test -s {file} && : > {file}; }} 2> {log}")
        return "\n".join(steps)

    def _metrics(self, given: Node) -> dict[str, Any]:
        if given.text is None:
            return {"inline": given.data()}
        return {"path": self._file(Path(self._absolute(given.text)).read_text("utf-8", "replace"), ".json")}

    def _environments(self, owner: Node, environment: Environment) -> dict[str, Any]:
        """Paths are made absolute, and a named environment is written out."""
        paths = [*(entry.src for entry in environment.files), *environment.skills]
        if environment.node and (git := environment.node.get("git")):
            paths.append(git.get("source"))
        absolute = {path: self._absolute(path.text) for path in paths if path and path.text}
        written = {}
        if environment.node:
            key = next(key for key in ENVIRONMENT_KEYS if key in owner.fields)
            written[key] = environment.node.data(absolute)
        if grading := owner.get("grading_environment"):
            written["grading_environment"] = grading.data(absolute)
        return written

    def _absolute(self, written: str) -> str:
        return os.path.normpath(os.path.join(self.home, written))

    def _file(self, text: str, suffix: str) -> str:
        """Named by its content, since most mutants share their patch or their trajectory with others."""
        data = text.encode("utf-8", "replace")
        file = self.scratch / (hashlib.sha256(data).hexdigest()[:24] + suffix)
        if not file.exists():
            file.write_bytes(data)
        return file.name


def _picked(mapping: Node, *keys: str) -> dict[str, Any]:
    return {key: node.data() for key in keys if (node := mapping.get(key))}
