"""Which suites a set of paths concerns: the changed files, or those given on the command line."""

import posixpath
from bisect import bisect_left
from collections.abc import Collection, Iterable

from evalgate.base.paths import lineage, normalise
from evalgate.engine.snapshot import Snapshot
from evalgate.vally.model.spec_text import may_name, outside_paths
from evalgate.vally.model.suite import Suite


class Paths:
    def __init__(self, paths: Iterable[str]) -> None:
        self.all = set(paths)
        self._sorted = sorted(self.all)

    def covers(self, path: str) -> bool:
        """Whether it is one of them, or lies under one."""
        return not self.all.isdisjoint(lineage(path))

    def overlaps(self, path: str) -> bool:
        return bool(self.all) and (self.covers(path) or bool(self.starting(f"{path}/" if path else "", most=1)))

    def starting(self, prefix: str, most: int) -> list[str]:
        start = bisect_left(self._sorted, prefix)
        return [path for path in self._sorted[start : start + most] if path.startswith(prefix)]


class Reach:
    def __init__(self, paths: Iterable[str], specs: Collection[str], snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.paths = Paths(paths)
        self.with_links = self._with_links()
        folders = {posixpath.dirname(spec) for spec in specs}
        self._by_owner: dict[str | None, list[str]] = {}
        for path in self.paths.all.difference(specs):
            owner = next((folder for folder in lineage(path) if folder in folders), None)
            self._by_owner.setdefault(owner, []).append(path)

    def in_folder_of(self, spec: str) -> list[str]:
        """Its files there, other than specs. Where suites are nested, a file belongs to the nearest one."""
        return self._by_owner.get(posixpath.dirname(spec), [])

    def may_be_used_by(self, spec: str, text: bytes) -> bool:
        """False where the spec's text makes it plain that `is_used_by` is."""
        folder = posixpath.dirname(spec)
        prefix = f"{folder}/" if folder else ""
        for each in (
            text,
            *(self.snapshot.layout.files.text(p.path) for p in self.snapshot.layout.lists.projects_of(spec)),
        ):
            outside = outside_paths(each)
            if outside is None or any(self._has_path_starting(normalise(prefix + path)) for path in outside):
                return True
            beside = self.with_links.starting(prefix, most=10)
            if beside[9:] or any(may_name(each, path[len(prefix) :].partition("/")[0]) for path in beside):
                return True
        return False

    def is_used_by(self, suite: Suite) -> bool:
        """Whether the suite refers to one of the paths, its own spec aside."""
        used = self.snapshot.evidence.references(suite) if self.paths.all else ()
        return any(self.paths.covers(path) or self._holds_other(path, suite.path) for path in used)

    def _holds_other(self, folder: str, spec: str) -> bool:
        return any(path != spec for path in self.paths.starting(f"{folder}/" if folder else "", most=2))

    def _has_path_starting(self, start: str) -> bool:
        return self.with_links.covers(start) or bool(self.with_links.starting(start, most=1))

    def _with_links(self) -> Paths:
        """The paths, and the links that lead to them."""
        tree, reached = self.snapshot.tree, self.paths
        leads_to = {link: tree.resolve(link) for link in (tree.listing.links() if reached.all else ())}
        while found := [link for link, to in leads_to.items() if any(map(reached.overlaps, (to.path, *to.links)))]:
            reached = Paths([*reached.all, *found])
            leads_to = {link: to for link, to in leads_to.items() if link not in reached.all}
        return reached
