"""Review comments on lines of a pull request, kept in step with what is wanted now."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from evalgate.base import limits
from evalgate.base.wording import count
from evalgate.github.client import GitHub, PullRequest, field

_HUNK_HEADER = re.compile(r"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@")
# A submitted review cannot be deleted, so its body must remain true after its suggestions are removed.
_REVIEW_BODY = (
    "evalgate suggested repairs for commit {commit}, and removes each suggestion once it no longer applies. "
    "`evalgate fix` makes such repairs locally."
)
_WITHDRAWN = "evalgate has withdrawn this suggestion, because it no longer applies."


class LineComment(NamedTuple):
    path: str
    first_line: int
    last_line: int
    key: str
    """The same for as long as it says the same thing about the same text, wherever the lines move."""
    markdown: str


def publish_review(github: GitHub, pull_request: PullRequest, name: str, wanted: Sequence[LineComment]) -> str:
    """Post what is missing as one review, and remove what is stale. Returns what was done, and is safe to repeat."""
    pull = f"pulls/{pull_request.number}"
    existing = github.items(f"{pull}/comments")
    own = [each for each in existing if not each.get("in_reply_to_id") and github.is_own(each, f"<!-- {name} ")]
    missing, stale = _unmatched(wanted, own, name)
    room = max(limits.SUGGESTIONS - len(own) + len(stale), 0)
    new = _inside_the_diff(missing, github.items(f"{pull}/files"))[:room] if missing and room else []
    if not new and not stale:
        return "There is nothing new to suggest."

    github.require_newest(pull_request)  # after the listings, because they describe whatever the head is by now
    answered = {each.get("in_reply_to_id") for each in existing}
    for comment in stale:
        if comment["id"] in answered:  # People's replies keep their thread.
            github.send("PATCH", f"pulls/comments/{comment['id']}", {"body": _WITHDRAWN})
        else:
            github.delete(f"pulls/comments/{comment['id']}")
    if new:
        body = _REVIEW_BODY.format(commit=pull_request.head[:7])
        review = {"commit_id": pull_request.head, "event": "COMMENT", "body": body}
        github.send("POST", f"{pull}/reviews", review | {"comments": [_as_json(each, name) for each in new]})
    return f"Posted {count(len(new), 'suggestion')}, and removed {len(stale)} that no longer applied."


def _unmatched(wanted: Sequence[LineComment], own: list[Any], name: str) -> tuple[list[LineComment], list[Any]]:
    """What is wanted but not there, and what is there but not wanted. An outdated comment has no `line`."""
    missing, stale = list(wanted), list(own)
    for needs_same_line in (True, False):  # The same text can be in a file twice.
        for each in list(missing):
            for comment in stale:
                is_placed = comment.get("line") == each.last_line if needs_same_line else comment.get("line")
                if is_placed and comment["body"].startswith(_marker(each, name)):
                    missing.remove(each)
                    stale.remove(comment)
                    break
    return missing, stale


def _inside_the_diff(comments: list[LineComment], files: list[Any]) -> list[LineComment]:
    """GitHub refuses the whole review if one comment does not lie within one hunk."""
    patches = {file["filename"]: field(file, "patch") for file in files}
    return [
        each
        for each in comments
        if any(
            int(start) <= each.first_line and each.last_line < int(start) + int(length or 1)
            for start, length in _HUNK_HEADER.findall(patches.get(each.path, ""))
        )
    ]


def _marker(comment: LineComment, name: str) -> str:
    return f"<!-- {name} {comment.key} -->"


def _as_json(comment: LineComment, name: str) -> dict[str, object]:
    body = f"{_marker(comment, name)}\n{comment.markdown}"
    start = {"start_line": comment.first_line, "start_side": "RIGHT"} if comment.first_line < comment.last_line else {}
    return {"path": comment.path, "body": body, "line": comment.last_line, "side": "RIGHT", **start}
