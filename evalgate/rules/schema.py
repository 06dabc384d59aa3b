"""Specs that Vally refuses, or reads otherwise than they are written."""

from itertools import chain

from evalgate.base.finding import Problem, Related
from evalgate.base.source import Span
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts
from evalgate.readers.defects import of_type
from evalgate.rules.base import ERROR, Problems, rule
from evalgate.rules.conflicts import conflicts, grader_renamings
from evalgate.rules.setup_failures import setup_failures
from evalgate.rules.staging_conflicts import staging_conflicts
from evalgate.rules.unknown_keys import refused_keys
from evalgate.shapes.audit import BadValue
from evalgate.vally.model.params import UndefinedParam, literal
from evalgate.vally.model.suite import Stimulus, Suite
from evalgate.vally.versions import PARAMS


@rule("vally-schema", ERROR, masks=True, stops_loading=True, twin="ignored-key", repairs=True)
def vally_schema(suite: Suite, facts: Facts) -> Problems:
    """Vally would refuse the spec, or fail while it sets up a trial.

    This rule reports everything that `vally lint` calls an error, all at once. It also reports failures that `vally
    lint` misses: the same `dest` or command on both the suite and a stimulus, a file copied onto a folder, `turn` or
    `scope` on a file grader, a clone `url` that is not a URL, a local plugin that does not exist, and a broken
    `.vally.yaml`.

    Remedy: Follow the finding, which names the nearest valid key or the form that Vally expects.

    Fails:
        defaults:
          timeout: 300  # <-
    Passes:
        defaults:
          timeout: 5m
    """
    renamings = grader_renamings(suite)
    for span, reason, remedy, repair, versions, is_contained in of_type(BadValue, facts.defects):
        message = f"{reason}, so Vally refuses the {'spec' if span.source is suite.source else 'file'}"
        repair = renamings.get(span, repair)
        yield Problem(span, message, remedy, repair=repair, is_contained=is_contained, versions=versions)
    yield from refused_keys(suite, facts)
    first_by_place: dict[Span, Problem] = {}
    for problem in chain(conflicts(suite, renamings), staging_conflicts(suite, facts), setup_failures(suite, facts)):
        first_by_place.setdefault(problem.span, problem)
    yield from first_by_place.values()


@rule("param-undefined", ERROR)
def param_undefined(suite: Suite, facts: Facts) -> Problems:
    """A `${NAME}` has no default and no definition in the repository.

    Vally fills in `${NAME}` from its params and never from environment variables, so it refuses the spec. If one of
    your scripts passes `--param`, that may supply the value, and this is only a warning. evalgate cannot check text
    that depends on the value.

    Remedy: Write `$${NAME}` for the literal text, or give a default as `${NAME=value}`.

    Fails:
        agent_environment:
          commands:
            - mkdir ${HOME}/cache  # <-
    Passes:
        agent_environment:
          commands:
            - mkdir $${HOME}/cache
    """
    for span, written in of_type(UndefinedParam, facts.defects):
        unless = " unless `--param` gives it" if facts.has_param_flag else ""
        yield Problem(
            span,
            f"{quote(written)} has no default and no definition, so Vally refuses the spec{unless}",
            f"write {quote(literal(written))} for the literal text, or {quote(written[:-1] + '=value}')} for a default",
            subject=written,
            versions=PARAMS,
            is_certain=not facts.has_param_flag,
        )


@rule("duplicate-stimulus-name", ERROR, number=11, stops_loading=True)
def duplicate_stimulus_name(suite: Suite, facts: Facts) -> Problems:
    """Two stimuli share a name.

    Vally uses the name to pair the trials with and without the skill, so it refuses the spec.

    Remedy: Rename one, or delete it if it is a leftover copy.

    Fails:
        - {name: Rounding, prompt: Why is order 7 a cent off?}
        - {name: Rounding, prompt: Why is the refund a cent off?}  # <-
    Passes:
        - {name: Rounding, prompt: Why is order 7 a cent off?}
        - {name: Refund rounding, prompt: Why is the refund a cent off?}
    """
    first: dict[str, Stimulus] = {}
    for stimulus in suite.stimuli:
        if stimulus.name and (original := first.setdefault(stimulus.name, stimulus)) is not stimulus:
            yield Problem(
                stimulus.node.fields["name"].span,
                f"the name {quote(stimulus.name)} is used twice, so its trials cannot be paired",
                "rename one stimulus, or delete it if it is a leftover copy",
                Related(original.node.fields["name"].span, "first used here"),
                subject="",
            )
