"""What the checkout step left in the workspace."""

import glob
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from evalgate.base.errors import FatalError
from evalgate.base.wording import quote
from evalgate.repo.git import Git, make_bare

KEPT = "refs/evalgate/kept"
"""Git tells the server only of commits that have a reference. Without one, it is sent all their files again."""


class Checkout(NamedTuple):
    top: str
    commit: str
    origin_url: str
    is_partial: bool


def borrow_checkout(workspace: str, path: str, directory: str) -> Checkout | None:
    """Make `directory` a git directory that reads the checkout's objects. Without a checkout, nothing is made."""
    folder = os.path.realpath(os.path.join(workspace, path))
    if not os.path.isdir(folder) or not f"{folder}/".startswith(f"{workspace}/"):
        raise FatalError(
            f"the input `path` is {quote(path)}, which is no folder in the workspace; give that of the checkout"
        )
    trusted = git_settings([("safe.directory", top) for top in {folder, workspace}])
    git = Git(folder, trusted | {"GIT_CEILING_DIRECTORIES": os.path.dirname(workspace)})
    places = ("--show-toplevel", "--absolute-git-dir", "--path-format=absolute", "--git-common-dir")
    found = git.attempt("rev-parse", *places, "--show-object-format", "HEAD")
    if not found.ok:
        if os.path.lexists(f"{folder}/.git"):
            raise FatalError(f"git cannot open the checkout: {found.reason}; check the checkout step")
        return None
    top, git_dir, common_dir, object_format, commit = found.text.split("\n")

    make_bare(directory, object_format)
    references = git.attempt("for-each-ref", "--format=%(objectname) %(refname)").text
    references = f"{commit} {KEPT}/{commit}\n{references}".rstrip("\n")
    files = {"objects/info/alternates": f"{common_dir}/objects", "HEAD": commit, "packed-refs": references}
    for name, text in files.items():
        with open(f"{directory}/{name}", "wb") as file:
            file.write(os.fsencode(f"{text}\n"))
    for source in (f"{common_dir}/shallow", f"{git_dir}/index", *glob.glob(f"{glob.escape(git_dir)}/sharedindex.*")):
        with suppress(FileNotFoundError):
            shutil.copy2(source, directory)

    settings = git.attempt("config", "--get-regexp", r"^remote\.origin\.(url|promisor)$").text
    origin = dict(line.partition(" ")[::2] for line in settings.splitlines())
    return Checkout(top, commit, origin.get("remote.origin.url", "").rstrip("/"), "remote.origin.promisor" in origin)


def git_settings(settings: Sequence[tuple[str, str]]) -> dict[str, str]:
    """As variables, which keeps them off the command line. They follow any that the job has set the same way."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    environment = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment
