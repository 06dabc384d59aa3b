"""Which suites a run is about."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalgate.engine.change import Change, Scope
from evalgate.engine.reach import Reach
from evalgate.engine.snapshot import Snapshot
from evalgate.layout.conventions import conventional_target
from evalgate.repo.revision import Revision
from evalgate.vally.model.suite import Suite


class Selection(NamedTuple):
    everything: bool = False
    changes: bool = True
    paths: Sequence[str] = ()
    untracked: bool = True
    """Whether a spec that git does not have counts as changed."""


class Selector:
    def __init__(self, revision: Revision, head: Snapshot, base: Snapshot | None, selection: Selection) -> None:
        self.head = head
        self.change = Change(revision, head, base, counts_untracked=selection.untracked) if base else None
        self.takes_everything = selection.everything or (base is None and selection.changes and not selection.paths)
        self.takes_changes = selection.changes
        self.named = Reach(selection.paths, head.specs, head)
        homes = head.layout.skills.homes if selection.paths else ()
        self._names_a_skill = any(map(self.named.paths.overlaps, homes))

    def candidates(self) -> list[str]:
        """The specs that may be in scope, as far as that can be told without parsing them."""
        specs = self.head.specs if self.takes_everything else filter(self._may_take, self.head.specs)
        specs = list(filter(self.head.layout.discovery.could_be_suite, specs)) + list(self._held_to_floor())
        tree, folders = self.head.tree, {posixpath.dirname(spec) for spec in specs} - {""}
        tree.prefetch(path for folder in folders for path in tree.listing.under(folder))
        return specs

    def effect_on(self, suite: Suite) -> Scope:
        return self.change.effect_on(suite) if self.change else Scope.NONE

    def scope_of(self, suite: Suite, effect: Scope) -> Scope:
        """What the suite answers for: everything if it was asked for, and otherwise by what the change does to it."""
        is_named = bool(self.named.paths.all) and (
            self._lies_at_named_path(suite.path)
            or self.named.is_used_by(suite)
            or bool(suite.target and self.named.paths.overlaps(suite.target.home))
        )
        return Scope.CHANGED if self.takes_everything or is_named else effect if self.takes_changes else Scope.NONE

    def checked_suites(self) -> Iterator[Suite]:
        """Those that must meet every rule."""
        suites = (self.head.suite(spec) for spec in self.candidates() if spec not in self.head.floor_only)
        return (suite for suite in suites if self.scope_of(suite, self.effect_on(suite)) is Scope.CHANGED)

    def _may_take(self, spec: str) -> bool:
        if self.change and self.takes_changes and self.change.may_reach(spec):
            return True
        if not self.named.paths.all:
            return False
        usual = conventional_target(spec) if self.head.layout.skills.has_plugins else None
        return (
            self._lies_at_named_path(spec)
            or (self.named.paths.overlaps(usual.home) if usual else self._names_a_skill)
            or self.named.may_be_used_by(spec, self.head.layout.files.text(spec))
        )

    def _lies_at_named_path(self, spec: str) -> bool:
        return self.named.paths.covers(spec) or bool(self.named.in_folder_of(spec))

    def _held_to_floor(self) -> Iterator[str]:
        excluded = filter(self.head.layout.discovery.is_excluded, sorted(self.head.floor_only))
        return (spec for spec in excluded if self.takes_everything or self._may_take(spec))
