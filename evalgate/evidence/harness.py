"""How the repository runs a suite: whether at all, with which skills, and with which plugins."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from evalgate.base.paths import normalise
from evalgate.evidence.facts import Fixture, State, UnmountedSkill
from evalgate.evidence.fixtures import FixtureFinder
from evalgate.layout.conventions import SKILL_FILE, conventional_target
from evalgate.layout.layout import Layout
from evalgate.readers.node import Node
from evalgate.vally.model.suite import Stimulus, Suite

_BUILT = r"(?:^|/)(?:dist|build|out|lib|bin|artifacts|node_modules)(?:/|$)"


def is_run(layout: Layout, suite: Suite) -> bool:
    path, lists = suite.path, layout.lists
    return bool(
        lists.has_spec_name(path) or path in lists.listed or conventional_target(path) or layout.scripts.mention(path)
    )


def unmounted_skills(
    layout: Layout, suite: Suite, skills: Mapping[Node, Fixture], fixtures: Mapping[Node, Fixture]
) -> Iterator[UnmountedSkill]:
    stimuli = [each for each in suite.stimuli if any(grader.type == "skill-invocation" for grader in each.graders)]
    if not stimuli or suite.has_custom_executor:
        return
    supplied = _supplied_names(layout, suite)
    folders = {fixture.path: fixture.files for fixture in fixtures.values()}
    with_skills = {path for path, files in folders.items() if any(name.endswith(SKILL_FILE) for name in files)}
    holding_skills = {src for src, fixture in fixtures.items() if fixture.path in with_skills}
    for stimulus in stimuli:
        found = (layout.skills.at(layout.files.tree.resolve(skills[entry].path).path) for entry in stimulus.skills)
        mounted = list(filter(None, found))
        if len(mounted) < len(stimulus.skills) or _may_stage_skills(stimulus, holding_skills):
            continue
        # The suites in `tests/<plugin>/<name>` leave it to their runner to mount skills.
        is_open = supplied is None or bool(conventional_target(suite.path) and not mounted)
        known = {"*", *(skill.name for skill in mounted)}
        for grader in (grader for grader in stimulus.graders if grader.type == "skill-invocation" and grader.sound):
            listed = ((name, key) for key in ("required", "disallowed") for name in grader.items(key))
            for name, key in ((name, key) for name, key in listed if name.value not in known):
                near = layout.skills.named(name.value)
                homes = [skill.home for skill in near if skill.name == name.value]
                is_folder_name = near and not homes
                if is_folder_name or not (
                    is_open or name.value in (supplied or ()) or _flag_may_mount(layout, name.value)
                ):
                    yield UnmountedSkill(stimulus, name, key == "required", mounted + near, homes)


def _supplied_names(layout: Layout, suite: Suite) -> set[str] | None:
    """The skills that its experiments or its own runner mount. None if they may mount any."""
    names = {suite.target.name} if suite.target and conventional_target(suite.path) else set()
    for experiment in layout.lists.experiments_of(suite.path):
        fields = (field for node in experiment.root.walk() for field in node.fields.items())
        lists = (value for key, value in fields if key.endswith("skills"))
        for entry in (node.value for value in lists for node in value.walk() if node.text):
            home = normalise(posixpath.join(posixpath.dirname(experiment.path), entry))
            if "${" in entry or (skill := layout.skills.at(home)) is None:
                return None
            names.add(skill.name)
    return names


def _may_stage_skills(stimulus: Stimulus, holding_skills: set[Node]) -> bool:
    """The agent also loads the skills that it finds in its workspace."""
    return (
        (stimulus.has_git and not stimulus.skills)
        or not all(environment.readable for environment in stimulus.environments)
        or any(re.search("(?i)skill|plugin|clone", command.value) for command in stimulus.commands)
        or any(src in holding_skills or (dest and "skills" in dest.value) for src, dest, _ in stimulus.files)
    )


def _flag_may_mount(layout: Layout, name: str) -> bool:
    """A script that is named after one skill, such as `cart-totals-nightly.yml`, is taken to mount only that one."""
    for script in layout.scripts.passing("--skill-dir"):
        words = re.split(r"[-/.]", script)[-20:]
        phrases = ("-".join(words[start:end]) for end in range(len(words) + 1) for start in range(end - 1))
        if name in script or not any(map(layout.skills.named, phrases)):
            return True
    return layout.scripts.pass_flag("--in-place")


def skills_known_by_name(layout: Layout, suite: Suite) -> set[Node]:
    """The runner of an agent's suite goes by the last part of a `skills` entry."""
    names = set(map(posixpath.basename, layout.skills.homes)) if suite.is_for_agent else ()
    return {entry for entry in suite.skills() if posixpath.basename(normalise(entry.value)) in names}


def missing_plugins(finder: FixtureFinder, suite: Suite) -> Iterator[Node]:
    """One that a build would write is not missing."""
    for project in suite.projects:
        for plugin, path in project.local_plugins.items():
            if finder.survey(plugin.value, path, "").state is State.MISSING and not re.search(_BUILT, path):
                stem = posixpath.splitext(path)[0]
                if not any(finder.tree.exists(stem + suffix) for suffix in (".ts", ".mts", ".cts")):
                    yield plugin
