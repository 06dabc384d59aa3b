"""Golden patches, applied by real git in a scratch directory."""

import errno
import os
import re
import signal
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evalgate.base.errors import FatalError
from evalgate.readers.patch import Section, plain_sections
from evalgate.repo.git import Git, GitResult, make_bare
from evalgate.repo.scratch import scratch_folder

_BATCH_ROUNDS = 2
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_SURE_TO_APPLY = b"--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+a\n"
_UNUSABLE_NAME = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ)
_DISK_TROUBLE = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS)),
    "Out of diskspace",
    "new index file",
)
_FREE_SPACE = "free some space in the temporary folder, or set TMPDIR to another"


class PatchTask(NamedTuple):
    patch: str
    files: Mapping[str, bytes]
    """The staged files that the patch may touch."""
    wants_diff: bool


class PatchResult(NamedTuple):
    refusal: str | None = None
    """Git's reason, if the patch does not apply."""
    files: Mapping[str, bytes] | None = None
    """What is there afterwards, if that is known."""
    diff: str | None = None


def try_patches(tasks: Sequence[PatchTask]) -> list[PatchResult]:
    """Regular patches share one `git apply`, each moved into a folder of its own. Any other runs alone, as written."""
    if not tasks:
        return []
    outcomes: dict[int, PatchResult] = {}
    batch = {
        index: sections
        for index, task in enumerate(tasks)
        if (sections := plain_sections(task.patch)) and not any(".gitattributes" in path for path in task.files)
    }
    with scratch_folder() as scratch:
        for attempt in range(_BATCH_ROUNDS):
            if len(batch) > 1:
                outcomes |= _ScratchRepository(f"{scratch}/batch-{attempt}").apply_together(tasks, batch)
                batch = {index: sections for index, sections in batch.items() if index not in outcomes}
        for index, task in enumerate(tasks):
            if index not in outcomes:
                outcomes[index] = _ScratchRepository(f"{scratch}/{index}").apply_alone(task)
    return [outcomes[index] for index in range(len(tasks))]


def isolated_git(directory: str) -> Git:
    """An empty work tree with its git directory beside it, cut off from every other repository and setting."""
    work, git_dir = f"{directory}/work", f"{directory}/git"
    os.makedirs(work)
    make_bare(git_dir)
    environment = {
        **dict.fromkeys(("GIT_DIR", "GIT_COMMON_DIR", "HOME", "XDG_CONFIG_HOME"), git_dir),
        **dict.fromkeys(("GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM"), "1"),
        "GIT_WORK_TREE": work,
        "GIT_INDEX_FILE": f"{git_dir}/index",
        "GIT_OBJECT_DIRECTORY": f"{git_dir}/objects",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_COUNT": "0",
        "GIT_CONFIG_PARAMETERS": "",
    }
    return Git(work, environment)


class _ScratchRepository:
    """A scratch repository in which each task has a folder, or one task has the top, whose name is empty."""

    def __init__(self, directory: str) -> None:
        self.git = isolated_git(directory)
        self.work = self.git.directory

    def apply_alone(self, task: PatchTask) -> PatchResult:
        if not self._stage("", task):
            return PatchResult()
        result = self._apply(task.patch, {"": task})
        if not isinstance(result, str):
            return result[""]
        if not (reason := _reason(result.splitlines())):
            _require_working_git(f"{self.work}-probe")
        return PatchResult(reason or None)

    def apply_together(self, tasks: Sequence[PatchTask], batch: Mapping[int, list[Section]]) -> dict[int, PatchResult]:
        """Git applies all or nothing, so after a refusal only the patches that it names are settled."""
        staged = {str(index): tasks[index] for index in batch if self._stage(str(index), tasks[index])}
        patch = "".join(section.moved_into(folder) for folder in staged for section in batch[int(folder)])
        result = self._apply(patch, staged)
        if not isinstance(result, str):
            return {int(folder): outcome for folder, outcome in result.items()}
        complaints: dict[int, list[str]] = {}
        for opening, folder, rest in re.findall(r"(?m)^(error: (?:patch failed: )?)(\d+)/(.*)", result):
            complaints.setdefault(int(folder), []).append(opening + rest)
        return {index: PatchResult(_reason(lines)) for index, lines in complaints.items()}

    def _stage(self, folder: str, task: PatchTask) -> bool:
        """False if a name cannot be used on this file system."""
        try:
            for parent in {"", *(path.rpartition("/")[0] for path in task.files)}:
                os.makedirs(f"{self.work}/{folder}/{parent}", exist_ok=True)
            for path, data in task.files.items():
                with open(f"{self.work}/{folder}/{path}", "xb") as file:
                    file.write(data)
        except ValueError:
            return False
        except OSError as error:
            if error.errno in _UNUSABLE_NAME:
                return False
            raise FatalError(f"a golden patch cannot be tried: {error.strerror}; {_FREE_SPACE}") from error
        return True

    def _run(self, *arguments: str, request: bytes = b"") -> GitResult:
        """A failure of the machine is never a verdict on a patch."""
        result = self.git.attempt(*arguments, request=request)
        trouble = [line for line in result.errors.splitlines() if line.endswith(_DISK_TROUBLE)]
        if result.status < 0:
            trouble.append(signal.strsignal(-result.status) or "it was killed")
        if trouble:
            raise FatalError(f"`git {arguments[0]}` failed: {result._replace(errors=trouble[0]).reason}; {_FREE_SPACE}")
        return result

    def _apply(self, patch: str, staged: Mapping[str, PatchTask]) -> dict[str, PatchResult] | str:
        """The outcome in each folder, or git's complaints."""
        wanting_diff = [folder for folder, task in staged.items() if task.wants_diff]
        before = self._snapshot() if wanting_diff else None
        result = self._run("apply", "--whitespace=nowarn", request=patch.encode("utf-8", "replace"))
        if not result.ok:
            return result.errors
        diffs = self._diffs(wanting_diff, before) if before else {}
        return {folder: PatchResult(None, _files_in(f"{self.work}/{folder}"), diffs.get(folder)) for folder in staged}

    def _snapshot(self) -> dict[str, str] | None:
        """The tree id of the top and of each folder in it."""
        added, top = self._run("add", "--all"), self._run("write-tree")
        listed = self._run("ls-tree", top.text)
        trees = {name: tree for tree, name in re.findall(r"tree (\w+)\t(.+)", listed.text)}
        return trees | {"": top.text} if added.ok and listed.ok else None

    def _diffs(self, folders: list[str], before: Mapping[str, str]) -> dict[str, str]:
        if (after := self._snapshot()) is None:
            return {}
        pairs = "".join(f"{before.get(each, _EMPTY_TREE)} {after.get(each, _EMPTY_TREE)}\n" for each in folders)
        result = self._run("diff-tree", "--stdin", "--patch", "--find-renames", request=pairs.encode())
        diffs = re.split(r"(?m)^[0-9a-f]{40} [0-9a-f]{40}\n", result.output.decode("utf-8", "replace"))[1:]
        return dict(zip(folders, diffs, strict=True)) if result.ok else {}


def _files_in(top: str) -> dict[str, bytes] | None:
    """None if there is a link, which is never followed."""
    files = {}
    pending = [""] if os.path.isdir(top) else []
    while pending:
        parent = pending.pop()
        for entry in list(os.scandir(f"{top}/{parent}")):
            if entry.is_symlink():
                return None
            if entry.is_dir():
                pending.append(f"{parent}{entry.name}/")
            else:
                with open(entry, "rb", buffering=0) as file:
                    files[parent + entry.name] = file.read()
    return files


def _reason(lines: list[str]) -> str:
    """Git calls a patch's faults errors. Anything else that stops it is no verdict on the patch."""
    return "; ".join([line.removeprefix("error: ") for line in lines if line.startswith("error: ")][:2])


def _require_working_git(directory: str) -> None:
    probe = isolated_git(directory).start("apply")
    if not (result := probe.result(_SURE_TO_APPLY)).ok:
        raise probe.failure(result)
