"""What a change does to each suite.

A suite has changed if one of its own files has. It is affected if anything else that its findings rest on may have.
Every affected suite is judged on both sides, so the tests here only have to err toward yes.
"""

import posixpath
from enum import Enum
from functools import lru_cache

from evalgate.base.paths import YAML_SUFFIXES
from evalgate.engine.reach import Paths, Reach
from evalgate.engine.snapshot import Snapshot
from evalgate.layout.conventions import SKILL_FILE, conventional_target
from evalgate.layout.pins import Pins
from evalgate.repo.revision import Revision
from evalgate.vally.migration.equivalence import is_migration_only
from evalgate.vally.model.placeholders import read_as_written
from evalgate.vally.model.suite import Suite

_GIT_SETTINGS = (".gitattributes", ".gitignore", ".gitmodules")
_MOST_WORDS = 100
UNTRACKED_RULES = ("fixture-untracked", "golden-untracked")


class Scope(Enum):
    NONE = "none"
    AFFECTED = "affected"
    MIGRATED = "migration-only"
    CHANGED = "checked"


class Change:
    def __init__(self, revision: Revision, head: Snapshot, base: Snapshot, *, counts_untracked: bool = True) -> None:
        self.revision, self.head, self.base = revision, head, base
        self._counts_untracked = counts_untracked
        self._listed_yaml = set(head.layout.files.yaml)
        self.at_base = lru_cache(maxsize=1)(self._load_at_base)
        gone = (path for path in revision.changed if path.endswith(YAML_SUFFIXES) and not head.tree.exists(path))
        self.deleted_specs = list(filter(base.layout.discovery.is_suite, gone))
        self.reach = Reach(revision.changed, [*head.specs, *self.deleted_specs], head)
        self._other_files = Paths(self.reach.with_links.all.difference(revision.changed.intersection(head.specs)))
        files = self.reach.with_links.all
        if len(files) > 2:
            base.tree.prefetch(files)
        self.changed_skills = {posixpath.dirname(path) for path in files if posixpath.basename(path) == SKILL_FILE}
        self._words = self._words_for_changed_files()
        self._has_other_git_settings = any(posixpath.basename(path) in _GIT_SETTINGS for path in files)
        self.affects_every_suite = (
            head.config != base.config
            or head.layout.skills.plugins != base.layout.skills.plugins
            or len(self._words) > _MOST_WORDS
            or (self._has_other_skills() and head.layout.scripts.pass_flag("--skill-dir"))
            or self._has_other_git_settings
            or any(side.layout.is_shared_input(path) for path in files for side in (head, base))
        )

    def may_reach(self, spec: str) -> bool:
        """False for a suite that need not even be parsed."""
        if self._has_changed_around(spec) or self._has_changed_spec(spec):
            return True
        text = self.head.layout.files.text(spec)
        return self._may_affect(spec, text) or self.reach.may_be_used_by(spec, text)

    def effect_on(self, suite: Suite) -> Scope:
        is_used = self.reach.is_used_by(suite)
        if is_used and self._uses_more_than_specs_in_skills(suite):
            return Scope.CHANGED
        if self._has_changed_around(suite.path):
            is_upgrade = self._has_only_pins_around(suite.path) and self._is_migration(suite)
            return Scope.MIGRATED if is_upgrade else Scope.CHANGED
        if self._has_changed_spec(suite.path):
            return Scope.MIGRATED if self._is_migration(suite) else Scope.CHANGED
        is_affected = is_used or self._may_affect(suite.path, self.head.layout.files.text(suite.path))
        return Scope.AFFECTED if is_affected else Scope.NONE

    def may_expose_untracked(self, suite: Suite) -> bool:
        """Whether it may be why git lacks a file of a suite that has not changed."""
        head, base, old = self.head, self.base, self.at_base(suite.path)
        return (
            self._has_other_git_settings
            or head.config.generated != base.config.generated
            or any(head.config.levels[rule] != base.config.levels[rule] for rule in UNTRACKED_RULES)
            or old is None
            or head.evidence.references(suite) != base.evidence.references(old)
        )

    def _load_at_base(self, spec: str) -> Suite | None:
        path = self.revision.renamed.get(spec, spec)
        return self.base.suite(path) if self.base.layout.discovery.is_suite(path) else None

    def _uses_more_than_specs_in_skills(self, suite: Suite) -> bool:
        """A skill may keep its suites in its own folder. A change to those is none to a suite that loads the skill."""
        skills = {suite.path_of(entry.value) for entry in suite.skills()}
        used = self.head.evidence.references(suite)
        return any((self._other_files if path in skills else self.reach.paths).overlaps(path) for path in used)

    def _has_changed_spec(self, spec: str) -> bool:
        if spec in self.reach.with_links.all:
            return True
        return self._counts_untracked and spec not in self._listed_yaml and not self.base.tree.listing.get(spec)

    def _has_changed_around(self, spec: str) -> bool:
        return bool(self.reach.in_folder_of(spec)) or self._has_left_allowlist(spec)

    def _has_left_allowlist(self, spec: str) -> bool:
        return spec in self.base.listed and spec not in self.head.listed

    def _has_only_pins_around(self, spec: str) -> bool:
        """An upgrade changes the pin, which may lie in the suite's folder."""
        are_pins = all(map(Pins.may_hold_one, self.reach.in_folder_of(spec)))
        return are_pins and not self._has_left_allowlist(spec) and self._has_new_pin(spec)

    def _may_affect(self, spec: str, text: bytes) -> bool:
        usual = conventional_target(spec) if self._other_files.all else None
        return (
            self.affects_every_suite
            or (spec in self.head.exempt) != (spec in self.base.exempt)
            or self._other_files.overlaps(posixpath.dirname(spec))
            or bool(usual and self._other_files.covers(usual.path))
            or any(word in spec or word.encode("utf-8", "surrogateescape") in text for word in self._words)
            or (bool(self._words) and b"${" in text)
        )

    def _has_other_skills(self) -> bool:
        """Whether a skill has come, gone or been renamed."""
        head, base = self.head.layout.skills, self.base.layout.skills
        return any(head.at(home) != base.at(home) for home in self.changed_skills)

    def _words_for_changed_files(self) -> set[str]:
        """A suite can name a skill, and a prompt can give the path of a file that has just come or gone."""
        skills = [side.layout.skills.at(home) for home in self.changed_skills for side in (self.head, self.base)]
        words = {word for skill in skills if skill for word in (skill.name, posixpath.basename(skill.home))}
        head, base = self.head.tree.listing, self.base.tree.listing
        return words | {path for path in self.revision.changed if bool(head.get(path)) != bool(base.get(path))}

    def _is_migration(self, suite: Suite) -> bool:
        old = self.at_base(suite.path) if suite.readable and suite.path not in self.revision.renamed else None
        if old is None:
            return False
        before, after = (
            read_as_written(each.source) if "${" in each.source.text else each.document for each in (old, suite)
        )
        if not before.root or not after.root or before.defects or after.defects:
            return False
        skills = self.head.layout.skills.beside(suite.target)
        return is_migration_only(before.root, after.root, skills, is_upgrade=self._has_new_pin(suite.path))

    def _has_new_pin(self, spec: str) -> bool:
        """Also where an option gives both sides the same version."""
        head, base = self.head.layout.pins, self.base.layout.pins
        return any(of(head, spec).versions != of(base, spec).versions for of in (Pins.dialect_for, Pins.pinned_for))
