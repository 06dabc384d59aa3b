"""The rules about the repository as a whole: the allowlist against the base's, and the skills that have no suite."""

import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.finding import Finding
from evalgate.base.parallel import parallel_map
from evalgate.base.paths import folders_of
from evalgate.base.source import Source
from evalgate.engine.change import Change
from evalgate.engine.comparison import Comparison, compare
from evalgate.engine.judging import judge_repository
from evalgate.engine.report import Ratchet, SuiteSummary
from evalgate.engine.selection import Selector
from evalgate.engine.snapshot import Snapshot
from evalgate.evidence.facts import Allowlist, RepositoryFacts, UncoveredSkill
from evalgate.layout.conventions import conventional_spec
from evalgate.vally.model.spec_text import most_stimuli

type Votes = Mapping[str, int | None]
"""By spec. None stands for a suite that cannot be read, or is plainly below the floor."""


class SuiteResult(NamedTuple):
    path: str
    votes: int | None
    votes_at_base: int | None
    skills: set[str]
    """The folders of those that it measures."""
    summary: SuiteSummary | None = None
    """None for a suite that is out of scope."""
    comparison: Comparison = Comparison()
    outdated_forms: int = 0


def check_repository(selector: Selector, results: Sequence[SuiteResult]) -> Comparison:
    head, change = selector.head, selector.change
    votes = votes_of(head, head.listed, {result.path: result.votes for result in results})
    at_stake = _skills_at_stake(change) if change else set()
    shown = _skills_shown(selector) if _minds_skills(head) else set()
    uncovered = _uncovered(head, shown | at_stake, {result.path: result.skills for result in results})
    allowlist = Allowlist(head.allowlist or [], votes, _inherited(change, votes) if change else None, head.test.floor)
    judgement = judge_repository(RepositoryFacts(allowlist, uncovered), head.config)
    if change is None:
        return Comparison(judgement.findings)

    base = change.base
    kept = [each for each in uncovered if each.target.home not in at_stake]
    known = {result.path: result.votes_at_base for result in results if result.path not in change.revision.renamed}
    old_votes = {path: count for path, count in {**votes, **known}.items() if path in base.listed}
    old_votes |= dict.fromkeys(base.listed.intersection(change.deleted_specs))
    before = RepositoryFacts(
        Allowlist(base.allowlist or [], old_votes, None, base.test.floor), kept + _uncovered(base, at_stake, {})
    )
    comparison = compare(judgement, judge_repository(before, base.config))

    def is_wanted(finding: Finding) -> bool:
        return finding.new or finding.at.path == head.config.allowlist or posixpath.dirname(finding.at.path) in shown

    return comparison._replace(findings=list(filter(is_wanted, comparison.findings)))


def ratchet_of(selector: Selector, results: Sequence[SuiteResult]) -> Ratchet:
    head, change = selector.head, selector.change
    now, before = head.listed, change.base.listed if change else head.listed
    old_paths = change.revision.renamed if change and now - before else {}
    renamed = {old_paths[path]: path for path in sorted(now - before) if old_paths.get(path) in before - now}
    added, removed = sorted(now - before - set(renamed.values())), sorted(before - now - renamed.keys())
    at_floor = {result.path for result in results if (result.votes or 0) >= head.test.floor}
    return Ratchet(head.config.allowlist, added, removed, renamed, len(now), sorted(at_floor.intersection(removed)))


def votes_of(snapshot: Snapshot, paths: Iterable[str], known: Votes) -> Votes:
    """For those of the paths that are suites. Only one that may have reached the floor is parsed."""
    votes = {spec: known.get(spec) for spec in set(paths).intersection(snapshot.specs)}
    text = snapshot.layout.files.text
    unread = [spec for spec in votes if spec not in known and most_stimuli(text(spec)) >= snapshot.test.floor]
    return votes | dict(zip(unread, parallel_map(lambda spec: snapshot.suite(spec).known_votes, unread), strict=True))


def _inherited(change: Change, votes: Votes) -> set[str]:
    """The entries that the base justifies."""
    head, base = change.head, change.base
    if base.allowlist is not None:
        return {*base.listed, *(path for path in head.listed if change.revision.renamed.get(path) in base.listed)}
    at_base = ((path, change.at_base(path)) for path in votes)
    return {path for path, suite in at_base if suite and suite.readable and suite.votes < head.test.floor}


def _minds_skills(head: Snapshot) -> bool:
    return bool(head.config.levels["skill-without-eval"] or head.config.levels["reference-skill"])


def _skills_shown(selector: Selector) -> set[str]:
    """Those that answer for old findings too: the ones that were asked for, or have changed."""
    skills, change = selector.head.layout.skills, selector.change
    if selector.takes_everything:
        return set(skills.homes)
    named = filter(selector.named.paths.overlaps, skills.homes if selector.named.paths.all else ())
    changed = folders_of(change.reach.paths.all) if change and selector.takes_changes else ()
    return {*named, *filter(skills.at, changed)}


def _skills_at_stake(change: Change) -> set[str]:
    """Those that the change may have given a suite, or left without one."""
    if not _minds_skills(change.head):
        return set()
    if change.affects_every_suite or change.changed_skills:
        return set(change.head.layout.skills.homes)
    base, paths = change.base, change.reach.with_links.all
    specs = {spec for folder in set(map(posixpath.dirname, paths)) for spec in base.layout.discovery.specs_in(folder)}
    edited = (spec for spec in specs if spec in paths or change.reach.in_folder_of(spec))
    return {home for spec in edited for home in base.layout.skills.measured_by(base.suite(spec))}


def _uncovered(snapshot: Snapshot, homes: Collection[str], known: Mapping[str, set[str]]) -> list[UncoveredSkill]:
    layout = snapshot.layout
    left = sorted(set(homes).difference(*known.values()))
    skills = [skill for skill in map(layout.skills.at, left) if skill and not layout.discovery.is_excluded(skill.path)]
    skills = [skill for skill in skills if not layout.discovery.is_suite(conventional_spec(skill) or "")]
    real = set(layout.skills.homes if skills else ())  # last, since it takes a pass over every suite
    skills = [skill for skill in skills if skill.home in real]
    for spec in snapshot.specs if skills else ():
        text = b"" if spec in known else spec.encode("utf-8", "replace") + layout.files.text(spec)
        names = (name for skill in skills for name in (skill.name, posixpath.basename(skill.home)))
        if text and (b"${" in text or any(name.encode("utf-8", "replace") in text for name in names)):
            measured = layout.skills.measured_by(snapshot.suite(spec))
            skills = [skill for skill in skills if skill.home not in measured]
    return [
        UncoveredSkill(skill, Source.decode(skill.path, snapshot.tree.read_start(skill.path, limits.MEGABYTE)))
        for skill in skills
    ]
