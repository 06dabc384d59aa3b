"""Graders whose outcome does not depend on the agent."""

import re
from collections.abc import Iterator

from evalgate.base.finding import Problem, Related
from evalgate.base.paths import climbs, is_absolute, normalise
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts
from evalgate.readers.node import Node
from evalgate.rules.base import ERROR, Problems, rule
from evalgate.vally.grading.static import is_name_only, tool_name
from evalgate.vally.model.suite import Grader, Stimulus, Suite
from evalgate.vally.schema.graders import Reads

_OF_TEXT = (Reads.OUTPUT, Reads.TRANSCRIPT, Reads.FILES, Reads.DIFF)


@rule("grader-never-fails", ERROR, masks=True)
def grader_never_fails(suite: Suite, facts: Facts) -> Problems:
    """A grader passes whatever the agent does.

    Such a grader raises every score and tests nothing. This happens if its regex matches every text, or if it forbids a
    path that no file can have. It also happens if it disallows the skill `*`, because Vally reads that as a name and
    not as a wildcard.

    Remedy: Remove the empty alternative or the optional group, or name what must not happen.

    Fails:
        graders:
          - type: output-matches
            config: {pattern: rounding|}  # <-
    Passes:
        graders:
          - type: output-matches
            config: {pattern: rounding|precision}
    """
    return _constant_graders(suite, facts, always=True)


@rule("grader-never-passes", ERROR, masks=True)
def grader_never_passes(suite: Suite, facts: Facts) -> Problems:
    """A grader fails whatever the agent does.

    The agent then fails with and without the skill, so the stimulus is always a tie. This happens if the grader forbids
    a regex that matches every text, if its path is absolute or contains `..`, or if another grader demands the
    opposite.

    Remedy: Make the pattern match only some texts, keep paths inside the workspace, or remove one of the two graders
    that contradict each other.

    Fails:
        graders:
          - type: output-not-matches
            config: {pattern: (tax)?}  # <-
    Passes:
        graders:
          - type: output-not-matches
            config: {pattern: tax}
    """
    yield from _constant_graders(suite, facts, always=False)
    for stimulus in suite.stimuli:
        if any(grader.negated or grader.type == "tool-calls" for grader in stimulus.graders):
            yield from _contradictions(stimulus)


def _constant_graders(suite: Suite, facts: Facts, *, always: bool) -> Problems:
    outcome = "fail" if always else "pass"
    universal = {node for node, traits in facts.regexes.items() if traits.matches_everything}
    for grader in suite.graders:
        if not grader.sound or (grader.reads is Reads.OUTPUT and not universal):
            continue
        for node, passes, defect, remedy in _constants(grader, universal):
            if passes == always:
                listed = (field.key_span for field in grader.config.values() if node in field.items)
                message = f"{quote(node.value, 80)} {defect}, so this check can never {outcome}"
                if grader.reads is Reads.FILES and node is grader.needle:
                    message += " while the file exists"
                yield Problem(
                    node.span, message, remedy, assumes=(node.entry, *listed), is_certain=not grader.is_advisory
                )


def _constants(grader: Grader, universal: set[Node]) -> Iterator[tuple[Node, bool, str, str]]:
    """Each value that fixes the outcome, with whether that outcome is a pass, the defect and the remedy."""
    needs_text = "make the pattern need some text; look for an empty alternative, or `?` or `*` over the whole"
    if grader.reads is Reads.FILES and _leaves_workspace(grader.text("path")):
        yield (
            grader.config["path"],
            grader.negated,
            "is outside what a glob can match",
            "write a path from the top of the workspace",
        )
    elif grader.reads in _OF_TEXT and (pattern := grader.needle) in universal:
        remedy = needs_text + (
            "; `file-exists` checks only that a file is there" if grader.reads is Reads.FILES else ""
        )
        yield pattern, not grader.negated, "matches every text", remedy
    elif grader.reads is Reads.COMMAND:
        for key, passes in (("stdout_matches", True), ("stdout_not_matches", False)):
            for pattern in universal.intersection(grader.items(key) or [grader.config.get(key)]):
                yield pattern, passes, "matches every text", needs_text
        if (folder := grader.text("sub_path")).startswith("/") or climbs(normalise(folder)):
            yield grader.config["sub_path"], False, "leaves the workspace", "write a folder inside the workspace"
    elif grader.type == "skill-invocation":
        for key, passes in (("disallowed", True), ("required", False)):
            for name in (name for name in grader.items(key) if name.value == "*"):
                yield name, passes, "is read as a skill's name and not as a wildcard", "list the skills by name"


def _leaves_workspace(glob: str) -> bool:
    opens_with_escape = re.match(r"\\[^\w\\.]", glob)
    return (is_absolute(glob) and not opens_with_escape) or climbs(glob)


def _contradictions(stimulus: Stimulus) -> Problems:
    earlier: dict[object, tuple[Node, bool]] = {}
    for grader in (grader for grader in stimulus.graders if grader.sound and not grader.is_advisory):
        for claim, node, is_forbidden in _claims(grader):
            scope = grader.node.get("scope")
            key = (claim, grader.node.value_of("turn"), scope and str(scope.data()))
            first, first_is_forbidden = earlier.setdefault(key, (node, is_forbidden))
            if first_is_forbidden != is_forbidden:
                yield Problem(
                    node.span,
                    f"{quote(node.value, 80)} is both required and forbidden, so no response passes both checks",
                    "remove or correct one of them",
                    Related(first.span, "forbidden here" if first_is_forbidden else "required here"),
                    assumes=(grader.node.entry, first.entry),
                )


def _claims(grader: Grader) -> Iterator[tuple[object, Node, bool]]:
    """What a grader says must be there, or must not."""
    if grader.reads in _OF_TEXT and (node := grader.needle or grader.config.get("path")):
        text = node.value.lower() if grader.ignores_case and not grader.uses_regex else node.value
        place = (grader.text("path").removeprefix("./"), grader.after_scripts) if grader.reads is Reads.FILES else None
        yield (
            (grader.reads, place, grader.needle and text, grader.uses_regex, grader.ignores_case),
            node,
            grader.negated,
        )
    elif grader.type == "tool-calls":
        for key in (key for key in grader.config if key in ("required", "disallowed")):
            for entry in filter(is_name_only, grader.items(key)):
                yield tool_name(entry).value, tool_name(entry), key == "disallowed"
