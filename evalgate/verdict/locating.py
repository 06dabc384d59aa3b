"""Which file of the repository a run's suite is. The run may have happened anywhere on another machine."""

import posixpath
from collections.abc import Callable, Iterable

from evalgate.base import limits
from evalgate.repo.tree import Kind, Tree
from evalgate.vally.results.trials import Origin


def locate(origin: Origin, tree: Tree, specs: Callable[[], Iterable[str]]) -> str:
    """Its path in the repository, or else the path that the run gives."""
    relative, absolute = _parts(origin.eval_file), _parts(origin.runner_path)
    # A bare `eval.yaml` at the top of the repository would match every suite, so it must be the last resort.
    for length in range(len(absolute), max(len(relative), 1) - 1, -1):
        if tree.resolve(path := "/".join(absolute[-length:])).kind is Kind.FILE:
            return path
    path = "/".join(relative)
    if path and tree.resolve(path).kind is not Kind.FILE:
        below = [spec for spec in specs() if spec.endswith(f"/{path}")]
        return below[0] if len(below) == 1 and not absolute else origin.eval_file
    return path or origin.runner_path


def _parts(path: str) -> list[str]:
    parts = posixpath.normpath(path.replace("\\", "/")).split("/")[-limits.DEPTH :]
    return [part for part in parts if part not in ("", ".", "..")]
