"""Forms that newer versions of Vally no longer load."""

from evalgate.base.finding import Problem
from evalgate.base.repair import Operation, Repair, repair_by
from evalgate.base.versions import ALWAYS, Versions
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts
from evalgate.rules.base import ERROR, Problems, rule
from evalgate.vally.migration.forms import CONFIG, TIMEOUT, Use
from evalgate.vally.model.suite import Suite
from evalgate.vally.versions import IGNORES_SCORING, TRIAL_THRESHOLD


@rule("config-alias", ERROR, number=10, stops_loading=True, repairs=True)
def config_alias(suite: Suite, facts: Facts) -> Problems:
    """The spec has a top-level `config:`.

    Vally has renamed this key to `defaults:`. From 0.15 on it refuses the old name, and no version accepts both at
    once.

    Remedy: Rename it, or merge it into `defaults:`. `evalgate fix` does both.

    Fails:
        config:  # <-
          timeout: 5m
    Passes:
        defaults:
          timeout: 5m
    """
    for use in (use for use in suite.removed if use.form is CONFIG):
        if use.owner.get(CONFIG.into):
            yield _problem(
                suite, use, "`config` is the old name of `defaults` and both are set, so the spec does not load"
            )
        else:
            yield _problem(
                suite, use, "`config` is no longer a top-level key, so the spec does not load", CONFIG.refused_in
            )


@rule("stimulus-timeout", ERROR, number=12, repairs=True)
def stimulus_timeout(suite: Suite, facts: Facts) -> Problems:
    """A stimulus has a `timeout`.

    Vally has no such key on a stimulus. From 0.17 on it refuses the spec. Older versions ignore the key and use the
    suite's time limit.

    Remedy: Use `constraints.max_duration` for one stimulus, as `evalgate fix` does, or `defaults.timeout` for all.

    Fails:
        timeout: 10m  # <-
    Passes:
        constraints:
          max_duration: 10m
    """
    effect = suite.dialect.either(TIMEOUT.refused_in, "refuses the spec", "ignores it and uses the suite's time limit")
    for use in (use for use in suite.removed if use.form is TIMEOUT):
        yield _problem(suite, use, f"`timeout` is not a key of a stimulus, so {effect}")


@rule("removed-field", ERROR, stops_loading=True, repairs=True)
def removed_field(suite: Suite, facts: Facts) -> Problems:
    """The spec uses a key that Vally has removed.

    These keys are `executionShard`, `expect_activation`, `deny_shell`, and the constraints `expect_tools`,
    `reject_tools`, `expect_skills` and `reject_skills`. Vally refuses them from 0.15 or 0.17 on, depending on the key.
    Older versions accept the four constraints but ignore them, so there you get a warning.

    Remedy: Run `evalgate fix`. The first three become tags, and the constraints become graders.

    Fails:
        constraints:
          reject_tools: [edit]  # <-
    Passes:
        graders:
          - type: tool-calls
            config: {disallowed: [^edit$]}
    """
    for use in (use for use in suite.removed if use.form not in (CONFIG, TIMEOUT)):
        key, refused_in = quote(use.form.key), use.form.refused_in
        if use.form.grader and not suite.dialect.may(refused_in):
            message = f"{key} has no effect in {suite.dialect.name()}, so nothing checks it"
            yield _problem(suite, use, message)._replace(is_certain=False)
        else:
            yield _problem(suite, use, f"{key} was removed from Vally, so the spec does not load", refused_in)


def _problem(suite: Suite, use: Use, message: str, versions: Versions = ALWAYS) -> Problem:
    form, names = use.form, use.names()
    obstacle = use.obstacle() or (_against_a_grader(use, names, suite) if names else None)
    if obstacle:
        remedy = f"use {form.replacement}; this one must be moved by hand, because {obstacle}"
        repair = Repair(obstacle=f"{quote(form.key)} must be moved to {form.replacement} by hand, because {obstacle}")
    else:
        remedy = f"use {form.replacement}"
        repair = repair_by(Operation.MOVE, use.node.key_start, form.key, _effect(use, names, suite))
    return Problem(use.node.key_span, message, remedy, subject=form.key, repair=repair, versions=versions)


def _against_a_grader(use: Use, names: list[str], suite: Suite) -> str | None:
    """Why the new grader would not check what the constraint asks for."""
    weights = suite.scoring.weights
    if weights and not weights.get(use.form.grader) and not suite.dialect.always(IGNORES_SCORING):
        return f"`scoring.weights` gives {quote(use.form.grader)} no weight"
    if use.form.new_key == "required" and "*" in names:
        return "the grader takes no `*`, and needs the skills' names"
    contradicted = use.contradicted()
    return f"{quote(contradicted[0])} would be both required and disallowed" if contradicted else None


def _effect(use: Use, names: list[str], suite: Suite) -> str:
    key, threshold = quote(use.form.key), suite.scoring.threshold
    if use.form is TIMEOUT and use.moved():
        return f"{key} had no effect, and now ends a trial after {quote(use.moved()[TIMEOUT.new_key])}"
    if not names:
        return ""
    effect = f"{key} had no effect, and is now a {quote(use.form.grader)} grader"
    if names == ["*"]:
        return f"{effect}. It always passes until you put skills' names in place of `*`"
    if threshold is not None and suite.dialect.may(TRIAL_THRESHOLD):
        return f"{effect}. It counts toward the score, so check that the threshold of {threshold:g} still fits"
    return f"{effect} that can fail a trial"
