"""A repository's skills, and which of them a suite measures."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from evalgate.base import limits
from evalgate.base.paths import is_absolute, lineage
from evalgate.layout.conventions import PLUGINS, SKILL_FILE, SPEC_NAME, conventional_target, is_sample
from evalgate.layout.files import Files
from evalgate.repo.tree import Kind
from evalgate.vally.model.suite import Suite, Target

_FRONT_MATTER = r"(?s)---[ \t]*\r?\n(.*?)\n---"
_BEFORE_VALUE = r"[ \t]*+(?:(?:[>|][-+]?)?[ \t]*\r?\n +)?"


class Skills:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.tree = files.tree
        self._by_home: dict[str, Target | None] = {}

    @cached_property
    def homes(self) -> list[str]:
        """The folder of each skill. One inside a suite's folder is a sample for the agent to work on."""
        suites = {posixpath.dirname(spec) for spec in self.files.named(SPEC_NAME) if conventional_target(spec)}
        homes = map(posixpath.dirname, self.files.named(SKILL_FILE))
        return [home for home in homes if suites.isdisjoint(lineage(home)) and not is_sample(home)]

    def at(self, home: str) -> Target | None:
        if home not in self._by_home:
            self._by_home[home] = self._read(home)
        return self._by_home[home]

    def named(self, name: object) -> list[Target]:
        return self._by_name.get(str(name), [])

    @cached_property
    def has_plugins(self) -> bool:
        return self.tree.resolve(PLUGINS).kind is Kind.FOLDER

    @property
    def plugins(self) -> set[str]:
        return set(self.tree.names_in(PLUGINS))

    def target_of(self, suite: Suite) -> Target | None:
        """The one skill that the first clue with only one names."""
        usual = conventional_target(suite.path)
        usual = usual and usual._replace(is_missing=self.has_plugins and not self.tree.exists(usual.path))
        if usual and (usual.is_agent or self._has_plugin_of(usual)):
            return usual if usual.is_agent else self.at(usual.home) or usual
        return next((skills[0] for skills in self._clues(suite) if len(set(skills)) == 1 and skills[0]), usual)

    def measured_by(self, suite: Suite) -> set[str]:
        """The folder of each skill that any clue names."""
        named = [skill for skills in self._clues(suite) for skill in skills]
        return {skill.home for skill in (*named, suite.target) if skill}

    def beside(self, target: Target | None) -> list[str]:
        """The folder names of the skills in the target's plugin."""
        folder = posixpath.dirname(posixpath.dirname(target.home)) + "/skills" if target else ""
        return [name for name in sorted(self.tree.names_in(folder)) if folder and self.at(f"{folder}/{name}")]

    def mounted_by(self, suite: Suite) -> list[Target]:
        paths = (suite.path_of(entry.value) for entry in suite.skills() if not is_absolute(entry.value))
        homes = dict.fromkeys(path.removesuffix(SKILL_FILE).rstrip("/") for path in paths)  # early Vally took the file
        return list(filter(None, (self.at(self.tree.resolve(home).path) for home in homes)))

    def _has_plugin_of(self, usual: Target | None) -> bool:
        return usual is not None and self.tree.exists("/".join(usual.path.split("/")[:2]))

    def _clues(self, suite: Suite) -> Iterator[Sequence[Target | None]]:
        """None stands for a skill from outside the repository."""
        yield list(filter(None, map(self.at, lineage(suite.folder))))[:1]
        if not self._has_plugin_of(conventional_target(suite.path)):
            yield self.named(posixpath.basename(suite.folder))
        for holders in ([suite.tags], [stimulus.tags for stimulus in suite.stimuli]):
            tags = [tags["skill"] for tags in holders if "skill" in tags]
            yield self._all_named(name.text for tag in tags for name in tag.items or [tag])
        yield self.mounted_by(suite)
        yield self._all_named(name.text for stimulus in suite.stimuli for name in stimulus.required_skills)

    def _all_named(self, names: Iterable[str | None]) -> list[Target | None]:
        return [skill for name in dict.fromkeys(names) for skill in self.named(name) or (None,)]

    @cached_property
    def _by_name(self) -> dict[str, list[Target]]:
        """A folder's name counts only where no front matter has it."""
        self.tree.prefetch(self.files.named(SKILL_FILE))
        by_name: dict[str, list[Target]] = {}
        by_folder: dict[str, list[Target]] = {}
        for skill in filter(None, map(self.at, self.homes)):
            by_name.setdefault(skill.name, []).append(skill)
            by_folder.setdefault(posixpath.basename(skill.home), []).append(skill)
        return by_folder | by_name

    def _read(self, home: str) -> Target | None:
        path = posixpath.join(home, SKILL_FILE)
        if self.tree.resolve(path).kind is not Kind.FILE:
            return None
        text = self.tree.read_start(path, limits.MEGABYTE // 16).decode("utf-8-sig", "replace")
        front_matter = found[1] if (found := re.match(_FRONT_MATTER, text)) else ""
        is_reference = _setting("disable-model-invocation", front_matter).lower() == "true"
        return Target(path, _setting("name", front_matter) or posixpath.basename(home), is_reference=is_reference)


def _setting(key: str, front_matter: str) -> str:
    """Read by line, since agents accept front matter that is not valid YAML."""
    found = re.search(rf"""(?m)^["']?{key}["']?[ \t]*:{_BEFORE_VALUE}["']?([^"'#\r\n]*)""", front_matter)
    return found[1].strip() if found else ""
