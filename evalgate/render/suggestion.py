"""A repair as the text of a review comment, from which GitHub can commit it."""

import re

from evalgate.fix.suggestions import Suggestion
from evalgate.render.markdown_text import prose
from evalgate.render.outline import sentence

_MOST_REASONS = 5


def render_suggestion(suggestion: Suggestion) -> str:
    """The text in the fence is committed as it stands, so nothing in it is escaped."""
    reasons = dict.fromkeys(f"**{each.rule}** {prose(sentence(each.message))}" for each in suggestion.findings)
    effects = dict.fromkeys(
        f"Note: {prose(sentence(each.repair.effect))}" for each in suggestion.findings if each.repair.effect
    )
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", suggestion.text))])
    return "\n\n".join(
        [
            *list(reasons)[:_MOST_REASONS],
            *list(effects)[:_MOST_REASONS],
            f"{fence}suggestion\n{suggestion.text}{fence}\n",
        ]
    )
