"""The one comment on a pull request, which is edited in place."""

from contextlib import suppress

from evalgate.github.api import ApiError
from evalgate.github.client import GitHub, PullRequest


def publish_comment(github: GitHub, pull_request: PullRequest, name: str, markdown: str, *, may_create: bool) -> str:
    """`name` tells it from evalgate's other comments. Returns what was done, and is safe to repeat."""
    marker, comments = f"<!-- {name} -->", f"issues/{pull_request.number}/comments"
    body = f"{marker}\n{markdown}"
    own = [comment for comment in github.items(comments) if github.is_own(comment, marker)]
    if not own and not may_create:
        return "No comment is needed."
    if [comment["body"].replace("\r\n", "\n").strip() for comment in own] == [body.strip()]:
        return "The comment is up to date."

    github.require_newest(pull_request)
    if own and _edit(github, own[0]["id"], body):
        for twin in own[1:]:  # left by runs that raced
            with suppress(ApiError):
                github.delete(f"issues/comments/{twin['id']}")
        return "Updated the comment."
    github.send("POST", comments, {"body": body})
    return "Posted the comment."


def _edit(github: GitHub, comment_id: int, body: str) -> bool:
    """False if someone has deleted the comment meanwhile."""
    try:
        github.send("PATCH", f"issues/comments/{comment_id}", {"body": body})
    except ApiError as error:
        if error.status != 404:
            raise
        return False
    return True
