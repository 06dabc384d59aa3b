"""Requests to GitHub, with limits on time, size and retries."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from http import HTTPStatus
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, NamedTuple
from urllib.parse import urlsplit

lazy import requests

from evalgate import __version__
from evalgate.base import limits

API_VERSION = "2026-03-10"


class ApiError(Exception):
    def __init__(self, reason: str, status: int = 0, wait: float | None = None) -> None:
        super().__init__(reason)
        self.status = status
        self.wait = wait
        """Seconds until it is worth another try, or None if it never is."""


class CertificateError(ApiError):
    pass


class ApiReply(NamedTuple):
    data: Any
    next_page: str


class Api:
    def __init__(self, token: str, ca_bundle: str | None, version: str | None) -> None:
        """If `version` is None, the server uses its default REST API version."""
        self._token = token
        self._version = version
        self._ca_bundle = ca_bundle
        self._last_request = ("", "")
        self._seconds_waited = 0.0

    @cached_property
    def session(self) -> requests.Session:
        session = requests.Session()
        session.auth = self._authorise  # as `auth`, so that a .netrc cannot replace it
        session.headers["Accept"] = "application/vnd.github+json"
        if self._version:
            session.headers["X-GitHub-Api-Version"] = self._version
        session.headers["User-Agent"] = f"evalgate/{__version__}"
        return session

    def send(self, method: str, url: str, body: object = None) -> ApiReply:
        """One try. Raises ApiError."""
        self._last_request = method, url
        try:
            return _within(limits.REQUEST_SECONDS, partial(self._exchange, self.session, method, url, body))
        except Empty:
            raise ApiError(f"GitHub did not finish its answer in {limits.REQUEST_SECONDS} seconds", wait=1) from None

    def pages(self, url: str) -> Iterator[Any]:
        origin = urlsplit(url)[:2]
        for _ in range(limits.API_PAGES):
            page, url = self.send("GET", url)
            if not isinstance(page, list):
                raise ApiError("GitHub's answer is not a list")
            yield from page
            if not url:
                return
            if urlsplit(url)[:2] != origin:
                raise ApiError("the next page is on another host, which must not get the token")
        raise ApiError(f"GitHub's list has more than {limits.API_PAGES} pages")

    def retrying[T](self, task: Callable[[], T]) -> T:
        """Run the whole task again after a passing fault.

        A write may have happened although its answer was lost, so a task looks before it writes.
        """
        failures: Counter[tuple[str, str]] = Counter()
        while True:
            try:
                return task()
            except ApiError as error:
                failures[self._last_request] += 1
                if error.wait is None or failures[self._last_request] >= limits.NETWORK_TRIES:
                    raise
                pause = max(error.wait, failures[self._last_request])
                if self._seconds_waited + pause > limits.API_WAIT_SECONDS:
                    raise
                self._seconds_waited += pause
                time.sleep(pause)

    def _exchange(self, session: requests.Session, method: str, url: str, body: object) -> ApiReply:
        try:
            with session.request(
                method, url, json=body, timeout=limits.REQUEST_SECONDS, verify=self._ca_bundle or True, stream=True
            ) as response:
                data = _read_json(response)
        except OSError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise CertificateError("the server's certificate is not trusted") from error
            if isinstance(error, ValueError):  # an invalid URL or header, which no retry changes
                raise ApiError(f"the request is invalid ({type(error).__name__})") from error
            raise ApiError(f"GitHub did not answer ({type(error).__name__})", wait=1) from error
        if not response.ok:
            raise _refusal(response, data if isinstance(data, dict) else {})
        return ApiReply(data, response.links.get("next", {}).get("url", ""))

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def select_api_version(api_url: str) -> str | None:
    """Return None for GitHub Enterprise Server, whose releases reject an API version that is newer than they are."""
    return None if api_url.endswith("/api/v3") else API_VERSION


def _within[T](seconds: float, task: Callable[[], T]) -> T:
    """Raises Empty when the time is up. The timeout of `requests` starts afresh with each byte that arrives."""
    outcomes: SimpleQueue[T | Exception] = SimpleQueue()

    def work() -> None:
        try:
            outcomes.put(task())
        except Exception as error:
            outcomes.put(error)

    Thread(target=work, daemon=True).start()
    outcome = outcomes.get(timeout=seconds)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _read_json(response: requests.Response) -> Any:
    content = bytearray()
    for chunk in response.iter_content(1 << 16):
        content += chunk
        if len(content) > limits.API_REPLY_BYTES:
            raise ApiError(f"GitHub's answer is larger than {limits.API_REPLY_BYTES // limits.MEGABYTE} MB")
    try:
        return json.loads(content)
    except ValueError:
        return None


def _refusal(response: requests.Response, data: dict[str, Any]) -> ApiError:
    status, headers = response.status_code, response.headers
    # The `message` of a 422 is generic, and its cause is in `errors`.
    errors = data["errors"] if isinstance(data.get("errors"), list) else [data.get("errors")]
    causes = "; ".join(dict.fromkeys(filter(None, map(_format_error, errors))))
    message = ": ".join(filter(None, (_format_error(data.get("message")), causes)))
    is_temporary = status == HTTPStatus.REQUEST_TIMEOUT or (status >= 500 and status != HTTPStatus.NOT_IMPLEMENTED)
    wait = 1.0 if is_temporary else None
    if status in (403, 429) or wait:
        if headers.get("retry-after", "").isdecimal():
            wait = float(headers["retry-after"])
        elif headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
            wait = max(float(headers["x-ratelimit-reset"]) - time.time(), 1)
        elif status == 429 or "rate limit" in message.lower():
            wait = 60
    return ApiError(f"GitHub answered {status} {message[:200]}".rstrip(), status, wait)


def _format_error(error: object) -> str:
    """An entry of `errors` is a string, or an object that has a `code` and may have a `message` and a `field`."""
    match error:
        case str(message) | {"message": str(message)} if message:
            return message
        case {"field": str(field), "code": str(code)}:
            return f"{field} ({code})"
        case {"code": str(code)}:
            return code
    return ""
