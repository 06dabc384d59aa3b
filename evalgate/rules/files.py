"""Files that cannot be read, or not all the way."""

from evalgate.base.errors import TooLargeError
from evalgate.base.finding import Problem, Related
from evalgate.base.wording import both_lines, quote
from evalgate.evidence.facts import BadTrajectory, Facts, Unchecked
from evalgate.readers.defects import BadSyntax, OverLimit, RepeatedKey, of_type
from evalgate.rules.base import ERROR, WARNING, Problems, rule
from evalgate.vally.model.suite import Suite


@rule("yaml-syntax", ERROR, masks=True)
def yaml_syntax(suite: Suite, facts: Facts) -> Problems:
    r"""The file is not valid YAML.

    Vally's parser refuses it, so nothing in the suite runs.

    Remedy: Correct the marked line. Most faults are a tab, an unquoted `: `, or a regex in double quotes.

    Fails:
        graders:
          - type: output-matches
            config: {pattern: "\d+ cents"}  # <-
    Passes:
        graders:
          - type: output-matches
            config: {pattern: '\d+ cents'}
    """
    for span, reason, remedy in of_type(BadSyntax, facts.defects):
        yield Problem(span, f"invalid YAML, so Vally cannot load the file: {reason}", remedy)


@rule("duplicate-key", ERROR, number=9, masks=True)
def duplicate_key(suite: Suite, facts: Facts) -> Problems:
    """The same key appears twice in one YAML mapping.

    Vally refuses the file, and more lenient tools keep only one of the values. Often a missing `- ` has joined two
    stimuli into one.

    Remedy: Keep one of the two, or restore the `- ` that starts a new list item.

    Fails:
        graders: [{type: prompt}]
        rubric: [Found the rounding step]
        rubric: [Explained the cent]  # <-
    Passes:
        graders: [{type: prompt}]
        rubric: [Found the rounding step, Explained the cent]
    """
    for span, key, first in of_type(RepeatedKey, facts.defects):
        yield Problem(
            span,
            f"{quote(key)} is {both_lines(first.line, span.line)}, so Vally refuses the file",
            "keep one of the two; if a new list item starts here, it has lost its `- `",
            Related(first, "first set here"),
            subject=key,
        )


@rule("input-limit", ERROR, masks=True)
def input_limit(suite: Suite, facts: Facts) -> Problems:
    """A file is too large or too deeply nested, or uses a rare YAML form that evalgate cannot read.

    evalgate could not check the file, so it does not let it pass. A YAML alias counts at its expanded size. The limits
    are far above what real suites need.

    Remedy: Split or flatten the file, or write the value in an ordinary form.

    Fails:
        tags: &cart.tags {area: cart}  # <-
    Passes:
        tags: &cart-tags {area: cart}
    """
    in_trajectories = [each.defect for each in of_type(BadTrajectory, facts.defects)]
    for span, reason, remedy in of_type(OverLimit, facts.defects + in_trajectories):
        yield Problem(span, f"the file is not checked, because {reason}", remedy)
    for span, what, cause in of_type(Unchecked, facts.defects):
        if isinstance(cause, TooLargeError):
            yield Problem(span, f"{what} is not checked, because {cause}", "make it smaller or simpler")


@rule("undecided", WARNING)
def undecided(suite: Suite, facts: Facts) -> Problems:
    """evalgate could not finish one of its checks.

    For example, a regex ran out of time, or a file could not be read. The marked part may be right or wrong.

    Remedy: Simplify the pattern or fetch the file. You can also try the stimulus with `evalgate mutate` or `vally
    oracle`.

    Fails:
        - name: Long prompt
          prompt: Why are these totals all a cent off in the checkout since the last release?
          graders:
            - type: output-matches
              config: {pattern: '^(.*.*)*!$'}  # <-
    Passes:
        - name: Long prompt
          prompt: Why are these totals all a cent off in the checkout since the last release?
          graders:
            - type: output-matches
              config: {pattern: '!$'}
    """
    for span, what, cause in of_type(Unchecked, facts.defects):
        if not isinstance(cause, TooLargeError):
            yield Problem(
                span, f"{what} is not checked, because {cause}", "remove the cause, or check this part by hand"
            )
