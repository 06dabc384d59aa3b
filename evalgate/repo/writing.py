"""Changes to the checkout, and the same changes as a patch."""

import os
import posixpath
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import NamedTuple

from evalgate.base.paths import lineage
from evalgate.repo.patching import isolated_git
from evalgate.repo.scratch import scratch_folder


class Rewrite(NamedTuple):
    path: str
    """Without links."""
    before: bytes
    after: bytes


def obstacle_to_writing(root: str, path: str) -> str | None:
    """The mode decides as well as the system, which lets root write to anything."""
    file = f"{root}/{path}"
    if not os.path.isfile(file):
        return "the file is outside the sparse checkout; add it, and run this again"
    if not (os.stat(file).st_mode & 0o222 and os.access(file, os.W_OK) and os.access(os.path.dirname(file), os.W_OK)):
        return "the file or its folder is read-only; make it writable, and run this again"
    return None


def create(root: str, path: str, data: bytes) -> None:
    """A new file with the folders that it needs, or on any failure nothing at all."""
    with ExitStack() as undo:
        for folder in sorted(lineage(posixpath.dirname(path)), key=len):
            if not os.path.isdir(f"{root}/{folder}"):
                os.mkdir(f"{root}/{folder}")
                undo.callback(os.rmdir, f"{root}/{folder}")
        with open(f"{root}/{path}", "xb") as file:
            undo.callback(os.unlink, file.name)
            file.write(data)
        undo.pop_all()


def replace_atomically(root: str, rewrite: Rewrite) -> None:
    path = f"{root}/{rewrite.path}"
    handle, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".evalgate-")
    try:
        with open(handle, "wb") as file:
            file.write(rewrite.after)
        shutil.copymode(path, temporary)
        with suppress(PermissionError, AttributeError):
            status = os.stat(path)
            os.chown(temporary, status.st_uid, status.st_gid)
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def as_patch(rewrites: Iterable[Rewrite]) -> bytes:
    """Git writes it, so that names and line ends are as `git apply` expects them."""
    with scratch_folder() as scratch:
        git = isolated_git(scratch)
        for path, *versions in rewrites:
            for side, data in zip("ab", versions, strict=True):
                os.makedirs(os.path.dirname(f"{git.directory}/{side}/{path}"), exist_ok=True)
                with open(f"{git.directory}/{side}/{path}", "wb") as file:
                    file.write(data)
        options = ("--no-index", "--no-prefix", "--no-renames", "--text")
        process = git.start("diff", *options, "a", "b", allow_unsafe_options=True)
        return process.require_status(0, 1).output  # 1 means that the files differ
