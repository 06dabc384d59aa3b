"""Keys that Vally does not know. Some places refuse them and some drop them, and that has changed between versions."""

from evalgate.base.finding import Problem
from evalgate.base.repair import Operation, repair_by
from evalgate.base.versions import ALWAYS, TESTED, Dialect, since
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts
from evalgate.readers.defects import of_type
from evalgate.rules.base import ERROR, Problems, rule
from evalgate.shapes.audit import DroppedValue, UnknownKey
from evalgate.vally.migration.forms import Use
from evalgate.vally.migration.labels import USUAL_LABELS, label_uses
from evalgate.vally.model.suite import Suite
from evalgate.vally.versions import IGNORES_SCORING, OBSERVED


@rule("ignored-key", ERROR, masks=True, twin="vally-schema", repairs=True)
def ignored_key(suite: Suite, facts: Facts) -> Problems:
    """Vally silently drops a key.

    Vally skips unknown keys under `defaults`, `scoring`, `constraints`, an environment or a grader, and it does not
    merge `<<`. The run then does something other than the spec says. For example, a `negate` outside `config` is
    dropped, so the grader checks the opposite of what you meant. Before Vally 0.19 only a typo or a misplaced setting
    is reported, because your own tools may read other keys.

    Remedy: Correct the spelling or the indentation, or remove the key.

    Fails:
        graders:
          - type: output-contains
            negate: true  # <-
            config: {substring: tax}
    Passes:
        graders:
          - type: output-contains
            config: {substring: tax, negate: true}
    """
    for span, reason, remedy in of_type(DroppedValue, facts.defects):
        yield Problem(span, f"{reason}, so Vally silently drops it", remedy)
    for unknown in of_type(UnknownKey, facts.defects):
        if not _is_refused(unknown, suite.dialect):
            yield _problem(unknown, suite, "Vally silently drops it")
    for key in ("threshold", "weights"):
        if setting := suite.scoring.node and suite.scoring.node.get(key):
            message = f"{quote(key)} is ignored, and every grader must pass"
            remedy = "to let a grader fail without failing the trial, give it `must_pass: false`"
            yield Problem(
                setting.key_span, message, remedy, is_contained=True, versions=IGNORES_SCORING, is_certain=False
            )


def refused_keys(suite: Suite, facts: Facts) -> Problems:
    """The part of `vally-schema` that is about keys."""
    unknown_keys = of_type(UnknownKey, facts.defects)
    labels = {use.node: use for use in label_uses(suite.root)} if unknown_keys else {}
    for unknown in unknown_keys:
        if _is_refused(unknown, suite.dialect):
            refusal = f"refuses the {'spec' if unknown.span.source is suite.source else 'file'}"
            effect = (
                suite.dialect.either(unknown.refused_in, refusal, "drops it")
                if unknown.is_mistake
                else f"Vally {refusal}"
            )
            problem, label = _problem(unknown, suite, effect), labels.get(unknown.field)
            yield _as_label(problem, label, suite) if label else problem


def _as_label(problem: Problem, use: Use, suite: Suite) -> Problem:
    """An unusual key stays where a Vally that evalgate knows too little about may read it."""
    key = use.form.key
    if use.obstacle() or not (key in USUAL_LABELS or suite.dialect.surely(problem.versions)):
        return problem
    lists = (each for project in suite.projects for each in project.section("suites").values())
    is_filtered = any(key in each.fields_of("filter") for each in lists)
    effect = f"{quote(key)} is now a tag, so the filters on it in `.vally.yaml` apply" if is_filtered else ""
    repair = repair_by(Operation.MOVE, use.node.key_start, key, effect)
    return problem._replace(help="move it under `tags:`, or make it a comment", repair=repair)


def _is_refused(unknown: UnknownKey, dialect: Dialect) -> bool:
    """A key for the repository's own tools matters only in the versions that refuse it, if there are any."""
    if added_in := unknown.added_in:
        return any(each in unknown.refused_in.holds for each in dialect.versions if each not in added_in.holds)
    return dialect.may(unknown.refused_in) if unknown.is_mistake else bool(unknown.refused_in.holds)


def _problem(unknown: UnknownKey, suite: Suite, effect: str) -> Problem:
    message = f"{unknown.reason}, so {effect}"
    problem = Problem(unknown.span, message, unknown.remedy, subject=unknown.key, is_contained=unknown.is_contained)
    if added_in := unknown.added_in:
        message = f"{quote(unknown.key)} came with Vally 0.{added_in.holds.start}, so an older {effect}"
        remedy = "upgrade Vally, or remove the key"
        is_certain = not _is_refused(unknown, suite.dialect) or suite.dialect.surely(unknown.refused_in)
        return problem._replace(
            message=message, help=remedy, is_contained=True, versions=added_in.earlier, is_certain=is_certain
        )
    if unknown.is_mistake:
        return problem._replace(repair=unknown.repair)
    # A version after the tested one may have keys that evalgate has not heard of.
    versions = unknown.refused_in if unknown.refused_in.holds else since(TESTED)
    return problem._replace(versions=(OBSERVED if versions is ALWAYS else versions).sure_in(0, TESTED))
