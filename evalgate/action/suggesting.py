"""The repairs of `evalgate fix` that GitHub can commit with one click."""

import hashlib
from collections.abc import Callable

from evalgate.action.change import EventChange
from evalgate.base import limits
from evalgate.base.finding import Finding
from evalgate.fix.suggestions import Suggestion, suggestions_for
from evalgate.github.review import LineComment
from evalgate.render.markdown import COMMENT
from evalgate.render.suggestion import render_suggestion
from evalgate.repo.tree import Tree


def line_comments(change: EventChange, findings: list[Finding], redact: Callable[[str], str]) -> list[LineComment]:
    """The findings are on the lines of the pull request's own commit, whose text is what a suggestion replaces."""
    snapshot = change.head_snapshot()
    comments = []
    for suggestion in suggestions_for(snapshot, findings):
        markdown = render_suggestion(suggestion)
        # Cutting the text, or masking the token in it, would change what is committed.
        if len(markdown) < COMMENT.size and redact(markdown) == markdown:
            place = suggestion.path, suggestion.first_line, suggestion.last_line
            comments.append(LineComment(*place, _key(suggestion, snapshot.tree), markdown))
    return comments


def _key(suggestion: Suggestion, tree: Tree) -> str:
    lines = tree.read(suggestion.path, limits.YAML_BYTES).split(b"\n")
    old = lines[suggestion.first_line - 1 : suggestion.last_line]
    return hashlib.sha256(ascii((suggestion.path, old, suggestion.text)).encode()).hexdigest()[:20]
