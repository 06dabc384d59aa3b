"""Where a repository would keep a new suite for a skill, learned from the suites that it has."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from evalgate.base.errors import FatalError
from evalgate.base.paths import climbs, is_absolute, is_within, normalise
from evalgate.base.wording import did_you_mean, quote, series
from evalgate.layout.conventions import (
    PLUGINS,
    SKILL_FILE,
    SPEC_NAME,
    SUITES,
    conventional_spec,
    conventional_target,
    short_name,
)
from evalgate.layout.layout import Layout
from evalgate.vally.model.suite import Target

_MOST_EXAMPLES = 200
_ENDINGS = ("eval.yaml", "eval.yml", "vally.yaml", "yaml", "yml")


class Placement(NamedTuple):
    path: str
    mounts: list[str]
    """The skills that the suite loads itself, as paths from its folder."""
    needs_skill_tag: bool
    """Its path does not tell which skill it measures."""
    unaware_project: str | None
    """The `.vally.yaml` that finds the suites like it, but will not find this one."""


class _Example(NamedTuple):
    spec: str
    skill: Target
    is_mounted: bool


def find_target(layout: Layout, wanted: str) -> Target:
    """`wanted` is a skill's name or `agent.NAME`, after any of the folders above it."""
    *folders, name = normalise(wanted.removesuffix(f"/{SKILL_FILE}")).split("/")
    known = [*filter(None, map(layout.skills.at, layout.skills.homes)), *_agents(layout)]
    matches = [each for each in known if name in _names_of(each) and set(folders) <= set(each.home.split("/")[:-1])]
    exact = [each for each in matches if "/".join((*folders, name)) == (each.home if folders else None)]
    distinct = list({layout.files.tree.resolve(each.path).path: each for each in exact or matches}.values())
    if len(distinct) > 1:
        raise FatalError(f"{quote(wanted)} could be {series([each.home for each in distinct], 'or')}; give its path")
    if not distinct:
        names = [short_name((folders and conventional_spec(each)) or _names_of(each)[0]) for each in known]
        remedy = did_you_mean(wanted, names, f"write its `{SKILL_FILE}` first")
        raise FatalError(f"the repository has no skill or agent {quote(wanted)}; {remedy}")
    return distinct[0]


def place(layout: Layout, target: Target) -> Placement:
    usual = conventional_spec(target)
    if usual and target.is_agent:
        beside = posixpath.dirname(posixpath.dirname(target.home))
        return Placement(
            usual, [_relative(f"{beside}/skills/{name}", usual) for name in layout.skills.beside(target)], False, None
        )
    specs = layout.discovery.specs()
    followers: dict[str, list[_Example]] = {}
    for example in _examples(layout, specs, target):
        if (path := _by_analogy(layout, example, target)) and _can_hold(layout, path, target):
            followers.setdefault(path, []).append(example)
    if followers:
        path = max(followers, key=lambda path: len({example.skill for example in followers[path]}))
    else:
        path = (
            usual if usual and (not specs or any(map(conventional_target, specs))) else _default(layout, specs, target)
        )
    like = followers.get(path, [])

    is_tied = path == usual or is_within(path, target.home)
    is_usually_mounted = 2 * sum(example.is_mounted for example in like) >= len(like)
    has_namesake = len(layout.skills.named(target.name)) > 1
    is_mounted = path != usual and (is_usually_mounted or (has_namesake and not is_tied))
    project = layout.lists.project_of(path)
    is_unseen = any(layout.lists.is_searched(each.spec) for each in like) and not layout.lists.is_searched(path)
    return Placement(
        path,
        [_relative(target.home, path)] if is_mounted else [],
        not is_tied and posixpath.basename(posixpath.dirname(path)) not in _names_of(target),
        project.path if project and is_unseen else None,
    )


def _agents(layout: Layout) -> Iterator[Target]:
    names_in = layout.files.tree.names_in
    for plugin in sorted(names_in(PLUGINS)):
        for file in sorted(names_in(f"{PLUGINS}/{plugin}/agents")):
            agent = conventional_target(f"{SUITES}/{plugin}/agent.{file.removesuffix('.agent.md')}/{SPEC_NAME}")
            if agent and agent.path.endswith(f"/{file}"):
                yield agent


def _names_of(target: Target) -> tuple[str, ...]:
    """First the one to use in a path, since front matter can hold any text."""
    if target.is_agent:
        return (f"agent.{target.name}",)
    return posixpath.basename(target.home) or re.sub(r"[^\w-]+", "-", target.name) or "skill", target.name


def _examples(layout: Layout, specs: list[str], target: Target) -> list[_Example]:
    """The suites that measure one skill, where most beside them do. Those of the target's neighbours come first."""
    examples, sample = [], specs[:: len(specs) // _MOST_EXAMPLES + 1]
    for suite in map(layout.load, sample):
        if (skill := suite.target) and not skill.is_agent and layout.files.tree.exists(skill.path):
            examples.append(_Example(suite.path, skill, skill in layout.skills.mounted_by(suite)))
    sizes, tied = Counter(map(_group_of, sample)), Counter(_group_of(each.spec) for each in examples)
    examples = [each for each in examples if 2 * tied[_group_of(each.spec)] >= sizes[_group_of(each.spec)]]
    folder = posixpath.dirname(target.home)
    neighbours = [each for each in examples if posixpath.dirname(each.skill.home) == folder]
    return neighbours if any(_by_analogy(layout, each, target) for each in neighbours) else examples


def _by_analogy(layout: Layout, example: _Example, target: Target) -> str | None:
    """The path that is to the target what the example's is to its skill. None if that has nothing of its skill."""
    old_home, name = example.skill.home, _names_of(target)[0]
    is_inside = bool(old_home) and is_within(example.spec, old_home)
    old_parts, new_parts = old_home.split("/"), target.home.split("/")
    swaps = dict(zip(old_parts, new_parts, strict=True)) if len(old_parts) == len(new_parts) and not is_inside else {}
    swaps |= dict.fromkeys(_names_of(example.skill), name)

    *folders, file = example.spec.removeprefix(f"{old_home}/" if is_inside else "").split("/")
    folder = posixpath.join(target.home if is_inside else "", *(swaps.get(part, part) for part in folders))
    named = (re.match(rf"{re.escape(each)}([._-].*)", file) for each in _names_of(example.skill))
    if ending := next((found[1] for found in named if found), None):
        return posixpath.join(folder, name + ending)
    if not is_inside and set(folders).isdisjoint(_names_of(example.skill)):
        return None
    return posixpath.join(folder, file) if file.startswith("eval.") else _spec_in(layout, folder, name)


def _default(layout: Layout, specs: list[str], target: Target) -> str:
    """Where Vally looks by itself, unless the repository plainly keeps its suites elsewhere."""
    name = _names_of(target)[0]
    project = next(filter(None, map(layout.lists.project_of, (target.path, *specs))), None)
    folders = layout.lists.folders_searched_by(project)
    if specs and not any(map(layout.lists.is_searched, specs)):
        folders = [folder for folder, _ in Counter(map(_group_of, specs)).most_common() if folder] + folders
    paths = (_spec_in(layout, posixpath.join(folder, name), name) for folder in folders)
    return next((path for path in paths if _can_hold(layout, path, target)), f"evals/{name}/{SPEC_NAME}")


def _spec_in(layout: Layout, folder: str, name: str) -> str:
    """With a file name that Vally looks for there."""
    paths = [posixpath.join(folder, file) for file in (SPEC_NAME, "eval.yml", *(f"{name}.{end}" for end in _ENDINGS))]
    return next(filter(layout.lists.has_spec_name, paths), paths[0])


def _can_hold(layout: Layout, path: str, target: Target) -> bool:
    """Whether a suite there would be checked, and not be taken for another skill's."""
    usual = conventional_target(path) if layout.skills.has_plugins else None
    homes = (home for home in layout.skills.homes if home and not is_within(target.home, home))
    is_anothers = (usual and usual.path != target.path) or any(is_within(path, home) for home in homes)
    return not (is_anothers or is_absolute(path) or climbs(path) or layout.discovery.is_excluded(path))


def _group_of(spec: str) -> str:
    """The folder that holds the suite and those beside it."""
    return posixpath.dirname(spec.removesuffix(f"/{SPEC_NAME}"))


def _relative(folder: str, spec: str) -> str:
    return posixpath.relpath(f"/{folder}", posixpath.dirname(f"/{spec}"))
