"""The part of `vally-schema` that depends on what is at a spec's paths."""

from evalgate.base.finding import Problem
from evalgate.base.paths import climbs, is_absolute, is_within, lineage, normalise
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts, Fixture, State
from evalgate.rules.base import Problems
from evalgate.vally.model.suite import Stimulus, Suite
from evalgate.vally.versions import OBSERVED


def staging_conflicts(suite: Suite, facts: Facts) -> Problems:
    for stimulus in suite.stimuli:
        if not suite.is_for_agent:  # an agent's suite is staged by its repository's own runner
            yield from (problem._replace(versions=OBSERVED) for problem in _skill_clashes(stimulus, facts))
            yield from _impossible_copies(stimulus, facts)
        if any(entry.root == "grading" for entry in stimulus.files):
            yield from _visible_grading_files(suite, stimulus, facts)
    for node, attachment in facts.attachments.items():
        if attachment.state is State.MISSING or attachment.is_folder:
            defect = "is a folder" if attachment.is_folder else "does not exist"
            message = f"the attachment {quote(node.value)} {defect}, so Vally refuses the spec"
            yield Problem(node.span, message, "name a file, relative to the spec")


def _skill_clashes(stimulus: Stimulus, facts: Facts) -> Problems:
    """Each skill is copied to the top of the workspace, under its folder's name."""
    first_by_name: dict[str, str] = {}
    for entry in stimulus.skills:
        skill = facts.skills[entry]
        if not skill.is_folder:
            continue
        name = skill.path.rpartition("/")[2]
        destinations = (dest.value for _, dest, root in stimulus.files if dest and root == "workdir")
        if first_by_name.setdefault(name, skill.path) != skill.path:
            yield Problem(
                entry.span, f"two skills have the folder name {quote(name)}, so set-up fails", "keep one of them"
            )
        elif any(is_within(normalise(dest), name) for dest in destinations):
            message = f"the skill is copied to {quote(name)}, where a fixture is staged, so set-up fails"
            yield Problem(entry.span, message, "give the fixture another `dest`")


def _impossible_copies(stimulus: Stimulus, facts: Facts) -> Problems:
    files: set[str] = set()
    folders = {""}
    staged_folders: list[tuple[str, Fixture]] = []
    for src, dest, root in stimulus.files:
        if root != "workdir" or src is None or dest is None or is_absolute(dest.value) or climbs(dest.value):
            continue
        fixture, path = facts.fixtures[src], normalise(dest.value)
        is_file = "" in fixture.files or fixture.is_link
        above = list(lineage(path))[is_file:]
        if is_file and (
            path in folders or dest.value.endswith(("/", "/.")) or _is_staged(path, staged_folders, as_folder=True)
        ):
            name = f"{path}/{fixture.path.rpartition('/')[2]}".lstrip("/")
            kind = "link" if fixture.is_link else "file"
            message = f"the {kind} {quote(src.value)} is copied onto the folder {quote(dest.value)}, so set-up fails"
            yield Problem(dest.span, message, f"`dest` is the new file's name; write {quote(name)}")
        elif (is_file or fixture.is_folder) and (
            any(each in files or _is_staged(each, staged_folders, as_folder=False) for each in above)
            or (not is_file and any(_is_staged(file, [(path, fixture)], as_folder=True) for file in files))
        ):
            message = f"{quote(dest.value)} needs a folder where a file is staged, so set-up fails"
            yield Problem(dest.span, message, "move one of them")
        elif is_file or fixture.is_folder:
            folders.update(above)
            if not is_file:
                staged_folders = [*staged_folders[-20:], (path, fixture)]
            elif not fixture.is_link:
                files.add(path)


def _is_staged(path: str, staged_folders: list[tuple[str, Fixture]], *, as_folder: bool) -> bool:
    return any(
        is_within(path, dest) and path[len(dest) :].lstrip("/") in (fixture.folders if as_folder else fixture.files)
        for dest, fixture in staged_folders
    )


def _visible_grading_files(suite: Suite, stimulus: Stimulus, facts: Facts) -> Problems:
    own = [each for each in stimulus.environments if each.node is None or each.node.source is suite.source]
    seen = [entry.src for each in own for entry in each.files if entry.src and entry.root != "grading"]
    seen += [*stimulus.attachments, *(skill for each in own for skill in each.skills)]
    gits = [git for each in own if each.node and (git := each.node.get("git"))]
    seen += [source for git in gits[-1:] if (source := git.get("source")) and source.text]
    visible = {suite.path_of(node.value) for node in seen if not is_absolute(node.value)}
    entered = {folder for path in visible for folder in lineage(path)}
    for src, _, root in stimulus.files:
        if src and root == "grading" and facts.fixtures[src].state not in (State.ABSOLUTE, State.ESCAPES):
            path = facts.fixtures[src].path
            if path in entered or not visible.isdisjoint(lineage(path)):
                message = (
                    f"the grading file {quote(src.value)} overlaps what the agent is given, so Vally refuses the spec"
                )
                yield Problem(
                    src.span, message, "keep grading files in a folder that the agent's environment does not stage"
                )
