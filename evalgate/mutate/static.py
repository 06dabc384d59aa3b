"""Puts submissions to the static grader, which decides what it can without running anything."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache

from evalgate.base.errors import UndecidedError
from evalgate.base.paths import is_within, normalise
from evalgate.base.source import Source
from evalgate.evidence.gather import Evidence
from evalgate.evidence.golden import Goldens, Replay, replay_patches
from evalgate.evidence.staging import Stage
from evalgate.mutate.marks import Grading, Mark, is_called
from evalgate.mutate.patches import rewriting
from evalgate.mutate.submission import Submission
from evalgate.readers.node import Node
from evalgate.vally.grading.static import Attempt, Grade, grade
from evalgate.vally.grading.trajectory import from_atif
from evalgate.vally.grading.workspace import Layer, Workspace
from evalgate.vally.model.suite import Grader, Stimulus, Suite
from evalgate.vally.patterns.regex import RegexEngine
from evalgate.vally.schema.graders import Reads


class StaticGrader:
    def __init__(self, evidence: Evidence, suite: Suite) -> None:
        fixtures = evidence.survey(suite, suite.sources(), confined=False)
        self.stage = Stage(evidence.tree, fixtures, evidence.survey(suite, suite.skills(), confined=False))
        self.goldens = Goldens(evidence.tree, evidence.survey(suite, suite.golden_paths(), confined=True), [])
        self._staged = cache(self.stage.before_commands)
        self._engine = RegexEngine()
        self._events = cache(from_atif)

    def reference(self, stimulus: Stimulus) -> Submission | None:
        """None if one of its golden inputs cannot be read."""
        trajectory, patch = self.goldens.trajectory(stimulus), None
        if given := stimulus.golden_input("golden_patch"):
            with suppress(UndecidedError):
                patch = self.goldens.patch_text(stimulus, given)
        read = {
            "golden_trajectory": trajectory,
            "golden_patch": patch,
            "golden_custom_metrics": self._is_there(stimulus.golden_input("golden_custom_metrics")),
        }
        if not all(read[key] for key in stimulus.goldens):
            return None
        command = stimulus.node.get("golden_command")
        return Submission(stimulus, trajectory[0] if trajectory else None, patch, command.text if command else None)

    def patch_home(self, golden: Submission) -> Source | Node | None:
        """The file of the golden patch, or its value in the spec."""
        given = golden.stimulus.golden_input("golden_patch")
        file = self.goldens.files.get(given) if given else None
        return Source(file.path, golden.patch or "") if file else given

    def editable_files(self, stimulus: Stimulus) -> Iterator[str]:
        """The fixture files that have text to lose. Hidden ones come last, since they seldom matter."""
        if (staged := self._staged(stimulus)) is None:
            return
        graded = [normalise(entry.dest.value) for entry in stimulus.files if entry.dest and entry.root == "grading"]
        skills = [
            self.stage.skills[skill].path.rpartition("/")[2] for each in stimulus.environments for skill in each.skills
        ]
        for path in sorted(staged.paths(), key=lambda path: ("/." in f"/{path}", path)):
            with suppress(UndecidedError, UnicodeDecodeError):
                if not any(is_within(path, other) for other in graded + skills) and staged.data(path).decode().strip():
                    yield path

    def grade(self, submissions: Iterable[Submission]) -> dict[Submission, Grading]:
        """Each round of patches goes to git at once."""
        staged = {each: self._staged(each.stimulus) for each in submissions}
        replays = {each: Replay(None, workspace, "") for each, workspace in staged.items()}
        replays |= _patched({each: (each.patch, staged[each]) for each in staged if each.patch})
        changed_again = _patched(
            {
                each: (each.last_patch, None if each.command else replay.workspace)
                for each, replay in replays.items()
                if each.last_patch is not None
            }
        )
        for each, workspace in staged.items():
            if each.emptied_file is not None and workspace:
                changed_again[each] = Replay(None, workspace.plus(Layer({each.emptied_file: b""})))
        in_one_step = _patched(
            {
                each: (_rewriting(staged[each], replay.workspace), staged[each])
                for each, replay in changed_again.items()
                if each.stimulus.reading(Reads.DIFF)
            }
        )
        for each, replay in changed_again.items():
            replays[each] = replay._replace(diff=in_one_step.get(each, Replay()).diff)
        return {each: self._grading(each, replay) for each, replay in replays.items()}

    def _grading(self, submission: Submission, replay: Replay) -> Grading:
        stimulus, workspace = submission.stimulus, replay.workspace
        if replay.refusal:
            return Grading(refusal=replay.refusal)
        attempt = Attempt(self._events(submission.trajectory) if submission.trajectory else None, None, None)
        if workspace and not (stimulus.commands or submission.command):
            diff = replay.diff if workspace.complete or replay.diff == "" else None
            attempt = attempt._replace(workspace=self.stage.for_grading(stimulus, workspace), diff=diff)
        marks = {}
        for grader in filter(is_called, stimulus.graders):
            marks[grader] = _mark(grader, attempt, self._engine)
            if grader.script or grader.reads is None:  # which may change any file before the next grader reads it
                attempt = attempt._replace(workspace=None)
        has_patch = bool(submission.patch) or submission.last_patch is not None
        return Grading(marks, is_applied=workspace is not None or not has_patch)

    def _is_there(self, given: Node | None) -> bool:
        file = self.goldens.files.get(given) if given else None
        return bool(file.files.get("")) if file else bool(given and given.text is None)


def _mark(grader: Grader, attempt: Attempt, engine: RegexEngine) -> Mark:
    verdict = Grade.UNDECIDED
    with suppress(UndecidedError):
        verdict = grade(grader, attempt, engine)
    is_just_over_budget = verdict is Grade.FAIL and "max" in grader.config  # which earns part of the score
    return Mark(verdict, None if verdict is Grade.UNDECIDED or is_just_over_budget else float(verdict is Grade.PASS))


def _patched(wanted: Mapping[Submission, tuple[str | None, Workspace | None]]) -> dict[Submission, Replay]:
    """Submissions that put the same patch on the same workspace share the work."""
    tasks = {
        each: (patch, each.stimulus, workspace)
        for each, (patch, workspace) in wanted.items()
        if patch is not None and workspace
    }
    distinct = list(dict.fromkeys(tasks.values()))
    replays = dict(zip(distinct, replay_patches(distinct), strict=True))
    return {each: replays[tasks[each]] if each in tasks else Replay() for each in wanted}


def _rewriting(before: Workspace | None, after: Workspace | None) -> str | None:
    """Diff graders see all the changes together, so they are applied once more as a single patch."""
    if before is None or after is None:
        return None
    paths = {path for layer in after.layers[len(before.layers) :] for path in layer.files}
    return rewriting({path: (_data(before, path), _data(after, path)) for path in sorted(paths)}) or None


def _data(workspace: Workspace, path: str) -> bytes | None:
    return None if workspace.content(path) is None else workspace.data(path)
