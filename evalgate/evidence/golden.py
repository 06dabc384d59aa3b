"""Golden references: read from the spec or their files, and patches replayed on the staged fixtures."""

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.errors import TooLargeError, UndecidedError
from evalgate.base.paths import climbs, lineage
from evalgate.base.source import Source
from evalgate.base.wording import quote
from evalgate.evidence.facts import BadTrajectory, Fixture, State, Unchecked
from evalgate.readers.defects import Defect
from evalgate.readers.json_reader import read_json
from evalgate.readers.node import Node
from evalgate.readers.patch import added_bytes, created_paths, edited_paths, mentioned_paths
from evalgate.repo.patching import PatchResult, PatchTask, try_patches
from evalgate.repo.tree import Tree
from evalgate.shapes.audit import Audit
from evalgate.vally.grading.scripts import names_any
from evalgate.vally.grading.trajectory import Trajectory, from_atif
from evalgate.vally.grading.workspace import Content, Layer, Workspace
from evalgate.vally.model.suite import Stimulus
from evalgate.vally.schema.atif import TRAJECTORY
from evalgate.vally.schema.graders import Reads
from evalgate.vally.versions import UNPINNED

_MALFORMED = ("corrupt patch", "No valid patches", "unrecognized input", "invalid path", "patch fragment")


class Replay(NamedTuple):
    refusal: str | None = None
    workspace: Workspace | None = None
    diff: str | None = None
    doubt: str | None = None
    """Why nothing is known, although the patch was tried."""


class Goldens:
    def __init__(self, tree: Tree, files: Mapping[Node, Fixture], defects: list[Defect]) -> None:
        self.tree = tree
        self.files = files
        self.defects = defects
        self._trajectories: dict[object, tuple[Node, Trajectory] | None] = {}

    def trajectory(self, stimulus: Stimulus) -> tuple[Node, Trajectory] | None:
        """The ATIF document and its events, if it is valid."""
        given = stimulus.golden_input("golden_trajectory")
        if given is None:
            return None
        key = given.text or given
        if key not in self._trajectories:
            try:
                self._trajectories[key] = self._read_trajectory(given)
            except UndecidedError as error:
                self.defects.append(Unchecked(given.span, "the trajectory", error))
                self._trajectories[key] = None
        return self._trajectories[key]

    def _read_trajectory(self, given: Node) -> tuple[Node, Trajectory] | None:
        root, defects = given if type(given.value) is dict else None, []
        if (text := self._file_text(given, limits.TRAJECTORY_BYTES)) is not None:
            document = read_json(Source(self.files[given].path, text))
            root, defects = document.root, document.defects
        audit = Audit(UNPINNED)
        if root:
            TRAJECTORY.check(root, "inline" if root is given else "", audit)
        used_at = None if root is given else given.span
        self.defects += [BadTrajectory(defect, used_at) for defect in defects + audit.defects]
        return (root, from_atif(root)) if root and not audit.doubts else None

    def replay(self, staged: Mapping[Stimulus, Workspace | None]) -> dict[Stimulus, Replay]:
        patched: dict[Stimulus, tuple[Node, Workspace]] = {}
        tasks = []
        for stimulus, workspace in staged.items():
            if given := stimulus.golden_input("golden_patch"):
                try:
                    patch = self.patch_text(stimulus, given)
                    if patch is not None and workspace and _is_replayable(patch, stimulus, workspace):
                        tasks.append(_task(patch, stimulus, workspace))
                        patched[stimulus] = given, workspace
                except UndecidedError as error:
                    self.defects.append(Unchecked(given.span, "the patch", error))
        replays = {}
        for (stimulus, (given, workspace)), task, result in zip(
            patched.items(), tasks, try_patches(tasks), strict=True
        ):
            replays[stimulus] = replay = _replayed(workspace, task, result)
            if replay.doubt:
                self.defects.append(Unchecked(given.span, "the patch", UndecidedError(replay.doubt)))
        return replays

    def patch_text(self, stimulus: Stimulus, given: Node) -> str | None:
        if given is not stimulus.goldens["golden_patch"].get("inline"):
            return self._file_text(given, limits.PATCH_BYTES)
        if len((given.text or "").encode("utf-8", "replace")) > limits.PATCH_BYTES:
            raise TooLargeError(f"it is larger than the limit of {limits.PATCH_BYTES // limits.MEGABYTE} MB")
        return given.text if (given.text or "").strip() else None

    def _file_text(self, path: Node, limit: int) -> str | None:
        file = self.files.get(path)
        if file is None or file.is_folder or file.state not in (State.FOUND, State.UNTRACKED) or climbs(path.value):
            return None
        return self.tree.read_as_in_ci(file.path, limit).decode("utf-8", "replace")


def replay_patches(wanted: Sequence[tuple[str, Stimulus, Workspace]]) -> list[Replay]:
    """Any patches, each on its own workspace. One that cannot be tried gives an empty replay."""
    tasks: dict[int, PatchTask] = {}
    for index, each in enumerate(wanted):
        with suppress(UndecidedError):
            tasks |= {index: _task(*each)} if _is_replayable(*each) else {}
    replays = [Replay()] * len(wanted)
    for (index, task), result in zip(tasks.items(), try_patches([*tasks.values()]), strict=True):
        replays[index] = _replayed(wanted[index][2], task, result)
    return replays


def _replayed(workspace: Workspace, task: PatchTask, result: PatchResult) -> Replay:
    is_about_the_files = result.refusal and not result.refusal.startswith(_MALFORMED)
    if is_about_the_files and workspace.effect.may_alter(task.files):
        return Replay(doubt="it does not apply to the staged files, but a set-up command may change them first")
    if result.refusal:
        return Replay(result.refusal + _line_end_hint(task.patch, task.files))
    if result.files is None:
        return Replay(doubt="it creates a link, or git cannot set up its files")
    changes: dict[str, Content] = dict.fromkeys(task.files) | dict(result.files)
    edits_ignore_rules = any(
        path.endswith(".gitignore") and task.files.get(path) != data for path, data in changes.items()
    )
    return Replay(None, workspace.plus(Layer(changes)), None if edits_ignore_rules else result.diff)


def _is_replayable(patch: str, stimulus: Stimulus, workspace: Workspace) -> bool:
    """Not if a set-up step may supply or change a file that the patch edits."""
    if workspace.complete and not stimulus.commands:
        return True
    commands = "\n".join(command.value for command in stimulus.commands)
    edited, created = edited_paths(patch), created_paths(patch)
    in_the_way = (path for path in created if workspace.content(path) is not None)
    cleared = {place for path in in_the_way for place in lineage(path)} | created
    return all(workspace.content(path) is not None for path in edited) and not names_any(commands, edited | cleared)


def _task(patch: str, stimulus: Stimulus, workspace: Workspace) -> PatchTask:
    files = _files_for(patch, workspace)
    if added_bytes(patch, max(map(len, files.values()), default=0)) > limits.GRADED_FILE_BYTES:
        raise TooLargeError(f"it unpacks to more than {limits.GRADED_FILE_BYTES // limits.MEGABYTE} MB")
    return PatchTask(patch, files, bool(stimulus.reading(Reads.DIFF)))


def _files_for(patch: str, workspace: Workspace) -> dict[str, bytes]:
    """The staged files that git may open for a patch: those it names, those in their way, and git's own settings."""
    places = {place for path in mentioned_paths(patch) for place in lineage(path)}
    places |= {posixpath.join(place, name) for place in places for name in (".gitattributes", ".gitignore")}
    staged = [path for path in places if workspace.content(path) is not None]
    if any(part.lower() == ".git" for path in staged for part in path.split("/")):
        raise UndecidedError(f"it edits a file in {quote('.git')}")
    return {path: workspace.data(path) for path in staged}


def _line_end_hint(patch: str, files: Mapping[str, bytes]) -> str:
    patch_has_crlf, files_have_crlf = "\r\n" in patch, any(b"\r\n" in data for data in files.values())
    if files and patch_has_crlf != files_have_crlf:
        return f" (only the {'patch' if patch_has_crlf else 'fixture'} has CRLF line ends)"
    return "" if patch.endswith("\n") else " (the patch has no final newline)"
