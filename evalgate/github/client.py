"""One repository on GitHub, as one token sees it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlencode

from evalgate.github.api import Api, ApiError

_DEFAULT_AUTHOR = "github-actions[bot]"


class OvertakenError(Exception):
    """The pull request has a newer commit than the one that was checked."""


class PullRequest(NamedTuple):
    number: int
    head: str
    head_repository: str
    head_branch: str
    base: str
    base_branch: str

    @classmethod
    def from_json(cls, data: object) -> PullRequest:
        """Events and the API describe it alike."""
        return cls(
            int(field(data, "number") or 0),
            field(data, "head", "sha"),
            field(data, "head", "repo", "full_name"),
            field(data, "head", "ref"),
            field(data, "base", "sha"),
            field(data, "base", "ref"),
        )


class GitHub:
    """Each method makes one try and raises ApiError. Paths are below the repository's address."""

    def __init__(self, api: Api, api_url: str, graphql_url: str, repository: str) -> None:
        self.api = api
        self._api_url = api_url
        self._graphql_url = graphql_url
        self._url = f"{api_url}/repos/{repository}"

    def send(self, method: str, path: str, body: object = None) -> Any:
        return self.api.send(method, f"{self._url}/{path}", body).data

    def items(self, path: str, **query: str) -> list[Any]:
        return list(self.api.pages(f"{self._url}/{path}?{urlencode({**query, 'per_page': 100})}"))

    def delete(self, path: str) -> None:
        try:
            self.send("DELETE", path)
        except ApiError as error:
            if error.status != 404:
                raise

    def open_pull_requests(self, head: str, repository: str, branch: str) -> list[PullRequest]:
        """Those whose newest commit is `head`. Anyone can copy a commit, so the repository and branch count too."""
        query = {"head": f"{repository.partition('/')[0]}:{branch}"} if repository and branch else {}
        listed = map(PullRequest.from_json, self.items("pulls", state="open", **query))
        return [
            each
            for each in listed
            if each.head == head and (not repository or each.head_repository in ("", repository))
        ]

    def require_newest(self, pull_request: PullRequest) -> None:
        """Raises OvertakenError. A token that may comment but not read the pull request is given the benefit."""
        with _if_answered():
            if self.send("GET", f"pulls/{pull_request.number}")["head"]["sha"] != pull_request.head:
                raise OvertakenError

    def is_own(self, comment: object, marker: str) -> bool:
        """The author counts as well as the marker, so a copy that someone else posts is never touched."""
        if not field(comment, "body").startswith(marker):
            return False
        return field(comment, "user", "login") in (self._author, f"{self._author}[bot]")

    @cached_property
    def _author(self) -> str:
        """GraphQL answers for every kind of token, and `/user` only for a person's."""
        with _if_answered():
            answer = self.api.send("POST", self._graphql_url, {"query": "query { viewer { login } }"})
            return str(answer.data["data"]["viewer"]["login"])
        with _if_answered():
            return str(self.api.send("GET", f"{self._api_url}/user").data["login"])
        return _DEFAULT_AUTHOR


def field(data: object, *keys: str) -> Any:
    """A value in GitHub's JSON, or "" if it is not there."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data or ""


@contextmanager
def _if_answered() -> Iterator[None]:
    """Go on after a firm refusal. After a passing fault it is better to ask again than to guess."""
    try:
        with suppress(LookupError, TypeError):
            yield
    except ApiError as error:
        if error.wait is not None:
            raise
