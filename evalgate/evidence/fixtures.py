"""What lies at the paths that a spec names, and whether CI will get it."""

import posixpath
import re
from collections.abc import Iterable

from evalgate.base.paths import folders_of, is_absolute, is_within
from evalgate.base.wording import nearest
from evalgate.evidence.facts import Fixture, State
from evalgate.evidence.scanning import Scanner, link_defect
from evalgate.repo.tree import Kind, Resolved, Tree
from evalgate.vally.patterns.globs import Glob

_MOST_NAMES_COMPARED = 200


class FixtureFinder:
    def __init__(self, tree: Tree, generated: Iterable[Glob]) -> None:
        self.tree = tree
        self.generated = list(generated)
        self._scanner = Scanner(tree, self._is_generated)
        self._fixtures: dict[tuple[str, str], Fixture] = {}

    def survey(self, written: str, path: str, boundary: str) -> Fixture:
        """`path` is where `written` leads. Links may not leave the folder `boundary`."""
        if is_absolute(written):
            return Fixture(written, State.ABSOLUTE)
        if path == ".." or path.startswith("../"):
            return Fixture(path, State.ESCAPES)
        if (path, boundary) not in self._fixtures:
            self._fixtures[path, boundary] = self._survey(path, boundary)
        fixture = self._fixtures[path, boundary]
        if fixture.state is State.MISSING and self.tree.exists(from_top := re.sub(r"^(\.\.?/)+", "", written)):
            return fixture._replace(detail=fixture.detail or from_top)
        return fixture

    def _survey(self, path: str, boundary: str) -> Fixture:
        found = self.tree.resolve(path)
        if found.links and (state := link_defect(found, boundary)):
            culprit = found.links[-1] if found.is_absolute else found.links[0]
            return Fixture(path, state, (culprit,), reach=(path, *found.links))
        reach = (path, *found.links, found.path) if found.links else (path,)
        if self._is_generated(path):
            return Fixture(path, State.OPAQUE, reach=reach)
        if found.kind is Kind.MISSING:
            return Fixture(path, State.MISSING, detail=self._near_name(path), reach=reach)
        if found.kind is Kind.SUBMODULE:
            return self._with_nested_repository(Fixture(path, State.OPAQUE, reach=reach), [found.path])
        return self._examine(Fixture(path, State.FOUND, reach=reach), found, boundary)

    def _examine(self, fixture: Fixture, found: Resolved, boundary: str) -> Fixture:
        """Give a file or folder that is there its contents and its state."""
        scan, linked = self._scanner.scan(found), self._scanner.follow_links(found, boundary)
        is_folder, is_link = found.kind is Kind.FOLDER, bool(found.links) and self.tree.is_link(fixture.path)
        start = len(f"{found.path}/") if found.path else 0
        files = {} if is_link else {file[start:]: file for file in scan.files}
        fixture = fixture._replace(
            is_folder=is_folder,
            is_link=is_link,
            files=files,
            folders=folders_of(files) if is_folder else (),
            reach=fixture.reach + linked.places if scan.links else fixture.reach,
        )
        if linked.bad_link:
            return fixture._replace(state=linked.bad_link.state, culprits=(linked.bad_link.link,))
        if untracked := sorted({*self._scanner.untracked_links(found), *linked.untracked}):
            ignore_rule = self.tree.ignore_rule(untracked[0])
            fixture = fixture._replace(state=State.UNTRACKED, culprits=tuple(untracked), detail=ignore_rule)
            return self._with_nested_repository(fixture, [*scan.submodules, *sorted(folders_of(untracked))])
        may_gain_files = is_folder and self._may_gain_files(fixture.path)
        if is_folder and not (scan.files or scan.links or scan.submodules):
            return fixture._replace(state=State.OPAQUE if may_gain_files else State.EMPTY)
        fixture = fixture._replace(complete=not (is_link or scan.links or scan.submodules or may_gain_files))
        return self._with_nested_repository(fixture, scan.submodules)

    def _with_nested_repository(self, fixture: Fixture, suspects: Iterable[str]) -> Fixture:
        for folder in filter(None, map(self.tree.nested_repository, suspects)):
            if not self._is_generated(folder):
                return fixture._replace(state=State.NESTED_REPOSITORY, culprits=(folder,), detail=None)
        return fixture

    def _is_generated(self, path: str) -> bool:
        return any(glob.covers(path) for glob in self.generated)

    def _may_gain_files(self, folder: str) -> bool:
        return any(
            is_within(glob.prefix, folder) or (glob.regex and folder.startswith(glob.prefix)) for glob in self.generated
        )

    def _near_name(self, path: str) -> str | None:
        """The path with each missing part replaced by the nearest name that exists."""
        corrected = ""
        for part in re.split(r"[/\\]+", path)[:100]:
            names = list(self.tree.names_in(corrected))
            if len(names) >= _MOST_NAMES_COMPARED:
                names = [name for name in names if name.lower() == part.lower()]
            match = part if part in names else nearest(part, names)
            if match is None:
                return None
            corrected = posixpath.join(corrected, match)
        return corrected if corrected != path else None
