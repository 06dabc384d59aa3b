"""What a real file or folder holds, and where the links in it lead."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from evalgate.base.paths import is_within
from evalgate.evidence.facts import State
from evalgate.repo.tree import Kind, Resolved, Tree

BUILD_OUTPUT = ("bin", "obj", ".vs")


@dataclass
class Scan:
    """One real folder or file, without following its links."""

    files: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    submodules: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)


class BadLink(NamedTuple):
    state: State
    link: str


class Linked(NamedTuple):
    """A folder together with all that its links lead to."""

    places: tuple[str, ...]
    untracked: list[str]
    bad_link: BadLink | None = None


class Scanner:
    def __init__(self, tree: Tree, is_generated: Callable[[str], bool]) -> None:
        self.tree = tree
        self.is_generated = is_generated
        self._scans: dict[str, Scan] = {}

    def scan(self, top: Resolved) -> Scan:
        if top.path not in self._scans:
            self._scans[top.path] = self._scan_folder(top.path) if top.kind is Kind.FOLDER else self._scan_file(top)
        return self._scans[top.path]

    def untracked_links(self, found: Resolved) -> list[str]:
        return [link for link in found.links if not self.tree.listing.get(link)]

    def follow_links(self, top: Resolved, boundary: str) -> Linked:
        """Each target is scanned once, however many links lead to it."""
        if not self.scan(top).links:
            return Linked((top.path,), self.scan(top).untracked)
        leads_to: dict[str, dict[str, str]] = {top.path: {}}  # for each place, the link to each of its targets
        dangling: dict[str, str] = {}  # the missing target of each link
        untracked: list[str] = []
        pending = [top]
        while pending:
            place = pending.pop()
            untracked += self.scan(place).untracked
            for link in self.scan(place).links:
                target = self.tree.resolve(link)
                if state := link_defect(target, boundary):
                    return Linked(tuple(leads_to), [], BadLink(state, target.links[-1] if target.is_absolute else link))
                untracked += self.untracked_links(target)
                if target.kind is Kind.MISSING and not self.is_generated(target.path):
                    dangling[link] = target.path
                elif target.kind not in (Kind.MISSING, Kind.SUBMODULE):
                    leads_to[place.path][target.path] = link
                    if target.path not in leads_to:
                        leads_to[target.path] = {}
                        pending.append(target)
        first_dangling = next((BadLink(State.LINK_DANGLES, link) for link in dangling), None)
        return Linked((*leads_to, *dangling.values()), untracked, _link_in_a_cycle(leads_to) or first_dangling)

    def _scan_file(self, file: Resolved) -> Scan:
        is_regular = file.kind is Kind.FILE
        reaches_ci = (is_regular and self.tree.listing.get(file.path)) or self.is_generated(file.path)
        return Scan(files=[file.path] if is_regular else [], untracked=[] if reaches_ci else [file.path])

    def _scan_folder(self, top: str) -> Scan:
        scan, tracked = Scan(), set(self.tree.listing.under(top))
        lists = {Kind.FILE: scan.files, Kind.LINK: scan.links, Kind.SUBMODULE: scan.submodules}
        for path, kind, is_build_output in sorted(self._entries(top)):
            if path not in tracked or kind is Kind.SPECIAL:
                if is_build_output or self.is_generated(path):
                    continue
                scan.untracked.append(path)
            if kind in lists:
                lists[kind].append(path)
        return scan

    def _entries(self, top: str) -> Iterator[tuple[str, Kind, bool]]:
        """All but folders, each with whether it lies in build output. Wholly untracked build output is left out."""
        pending = [(top, False)]
        while pending:
            folder, is_build_output = pending.pop()
            for name, kind in self.tree.children(folder).items():
                path = f"{folder}/{name}" if folder else name
                if kind is not Kind.FOLDER:
                    yield path, kind, is_build_output
                elif name not in BUILD_OUTPUT or self.tree.listing.holds(path):
                    pending.append((path, is_build_output or name in BUILD_OUTPUT))


def link_defect(found: Resolved, boundary: str) -> State | None:
    """What is wrong with the links on the way to `found`, which may not leave the folder `boundary`."""
    if found.kind is Kind.LOOP:
        return State.LINK_CYCLE
    if found.is_absolute:
        return State.LINK_ABSOLUTE
    return State.LINK_ESCAPES if found.kind is Kind.OUTSIDE or not is_within(found.path, boundary) else None


def _link_in_a_cycle(leads_to: dict[str, dict[str, str]]) -> BadLink | None:
    try:
        TopologicalSorter(leads_to).prepare()
    except CycleError as error:
        target, place, *_ = error.args[1]
        return BadLink(State.LINK_CYCLE, leads_to[place][target])
    return None
