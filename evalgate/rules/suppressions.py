"""Inline suppressions that do nothing."""

from collections.abc import Iterable

from evalgate.base.finding import Problem
from evalgate.base.wording import did_you_mean, quote
from evalgate.readers.suppressions import Suppression
from evalgate.rules.base import RULES, WARNING, Problems, Subject, rule


@rule("unused-suppression", WARNING, subject=Subject.SUPPRESSIONS)
def unused_suppression(unused: Iterable[Suppression]) -> Problems:
    """An `# evalgate: ignore[...]` comment suppresses nothing.

    Its finding is gone, it has no reason, or it names a rule that cannot be suppressed. Left in place, it could hide a
    later defect.

    Remedy: Remove it, or correct it. It goes on the finding's line, or alone on the line above.

    Fails:
        # evalgate: ignore[stimulus-timeout] read by our own runner  # <-
        constraints: {max_duration: 9m}
    Passes:
        # evalgate: ignore[stimulus-timeout] read by our own runner
        timeout: 9m
    """
    for suppression in unused:
        name = quote(suppression.rule)
        if suppression.rule not in RULES:
            defect, remedy = (
                f"{name} is no rule",
                did_you_mean(suppression.rule, RULES, "`evalgate explain` lists the rules"),
            )
        elif RULES[suppression.rule].ratchet:
            defect, remedy = f"{name} cannot be suppressed", "remove the comment"
        elif not suppression.reason:
            defect, remedy = f"no reason is given for ignoring {name}", "say why after the `]`"
        else:
            defect, remedy = f"{name} has no finding here", "remove the comment"
        yield Problem(suppression.span, f"{defect}, so this comment suppresses nothing", remedy)
