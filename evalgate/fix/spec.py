"""Repairs one spec: judges it as `check` does, makes the repairs that its findings carry, and judges it again."""

from typing import NamedTuple

from evalgate.base.finding import Finding, Severity
from evalgate.base.source import Source
from evalgate.engine.judging import judge_for_repairs
from evalgate.engine.snapshot import Snapshot
from evalgate.fix.draft import Draft, is_move
from evalgate.readers.node import Document, Node
from evalgate.rules import RULES
from evalgate.vally.migration.forms import FORMS
from evalgate.vally.model.placeholders import read_as_written

_MOST_ROUNDS = 40


class Repaired(NamedTuple):
    text: str
    done: list[Finding]
    left: list[tuple[int, str]]
    """The line of each defect that stays, with the reason."""


def examine(snapshot: Snapshot, spec: Source | Document) -> tuple[Document, list[Finding]]:
    """The spec with its placeholders as written, and the findings that concern `fix`."""
    source = spec if isinstance(spec, Source) else spec.source
    has_placeholders = "${" in source.text
    suite = snapshot.suite(source.path, source if has_placeholders else spec)
    findings = judge_for_repairs(suite, snapshot.path_facts(suite), snapshot.config)
    document = read_as_written(source) if has_placeholders else suite.document
    return document, [finding for finding in findings if finding.at.path == source.path]


def repair_spec(snapshot: Snapshot, source: Source, *, is_upgrade: bool = False) -> Repaired:
    """An upgrade also lists the other errors that keep the spec from loading."""
    document, findings = examine(snapshot, source)
    if document.root is None:
        return Repaired(
            source.text, [], [(document.defects[0].span.line, "the file cannot be read; `evalgate check` says why")]
        )
    draft, done = Draft(document, document.root), []
    for _ in range(_MOST_ROUNDS):
        fixable = [finding for finding in findings if finding.fixable]
        # A corrected key, such as `weights`, may stand in the way of a move.
        repaired = draft.repair([each for each in fixable if not is_move(each)]) or draft.repair(
            [*filter(is_move, fixable)]
        )
        if not repaired:
            break
        done += repaired
        is_finished = len(repaired) == len(findings) and not _may_lead_on(repaired, draft.root)
        findings = [] if is_finished else examine(snapshot, draft.document)[1]
    left = {(finding.at.line, reason) for finding in findings if (reason := _why_left(finding, is_upgrade))}
    return Repaired(draft.document.source.text, done, sorted(left))


def _may_lead_on(repaired: list[Finding], root: Node) -> bool:
    """Whether more may now need repair. Few moves can cause that: that of a guard's tag, or one that adds a grader
    whose type is another's name.
    """
    graders = (grader for stimulus in root.items_of("stimuli") for grader in stimulus.items_of("graders"))
    quiet_keys = [form.key for form in FORMS if form.key != "expect_activation"]
    new_types = [form.grader for form in FORMS if form.grader]
    are_quiet = all(is_move(each) and each.repair.steps[0].value in quiet_keys for each in repaired)
    return not are_quiet or any(grader.value_of("name") in new_types for grader in graders)


def _why_left(finding: Finding, is_upgrade: bool) -> str:
    if finding.fixable:
        return f"an edit there would change other data; {finding.help}"
    stops_loading = finding.severity is Severity.ERROR and RULES[finding.rule].stops_loading
    return finding.repair.obstacle or (f"{finding.message}; {finding.help}" if is_upgrade and stops_loading else "")
