"""The part of GitHub that the Action talks to, on a loopback port: the API and git over HTTP."""

import base64
import json
import os
import re
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import loopback_json
from loopback_json import refusal
from loopback_reviews import Reviews
from sandbox import CLEAN_ENVIRONMENT, Repository

REPOSITORY = "octo/skills"
TOKEN = "ghs_loopbackTokenThatMustNotLeak"
BOT = "github-actions[bot]"
LONGEST_COMMENT = 65_536
HANG_UP, TRICKLE = 0, 1


class Exchange(NamedTuple):
    method: str
    path: str
    body: object
    status: int
    reply: object
    api_version: str | None


class NetworkFault(NamedTuple):
    """Fails the next request of a method, of `GraphQL` or of `git` whose address holds `path`."""

    method: str
    status: int
    """Or HANG_UP, or TRICKLE for a reply that never ends."""
    message: str = "Server Error"
    headers: tuple = ()
    after: bool = False
    """The request takes effect first."""
    path: str = ""
    errors: object = None


class LoopbackGitHub:
    def __init__(self, git_root, api_prefix="", certificate=None):
        """With `certificate`, a file that holds its key too, it speaks TLS."""
        self.git_root = git_root
        self.api_prefix = api_prefix
        self.api_versions = ["2022-11-28"] if api_prefix else ["2022-11-28", "2026-03-10"]
        self.pulls = {}
        self.comments = []
        self.reviews = Reviews(Repository(git_root))
        self.exchanges = []
        self.git_bytes_sent = 0
        self.faults = []
        self.on_fault = lambda: None
        self.login = BOT
        self.read_only = False
        self.has_graphql = True
        self.next_page_host = None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _GitHubHandler)
        self._server.github = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._server.server_port}"
        self.api_url = self.url + api_prefix
        self.graphql_url = f"{self.url}{api_prefix.removesuffix('/v3')}/graphql"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def writes(self):
        """The method of each write to a comment on the conversation."""
        return [each.method for each in self.exchanges if each.method != "GET" and "/issues/" in each.path]

    def add_comment(self, body, login, pull=1):
        number = max((comment["id"] for comment in self.comments), default=0) + 1
        self.comments.append(loopback_json.issue_comment(number, login, body) | {"issue_url": self._issue_url(pull)})
        return self.comments[-1]

    def answer(self, method, url, body):
        """The status, the reply and any headers."""
        path, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
        if self.url + path == self.graphql_url and self.has_graphql:
            return 200, {"data": {"viewer": {"login": self.login}}}, ()
        if path == f"{self.api_prefix}/user" and not self.login.endswith("[bot]"):
            return 200, loopback_json.profile(self.login), ()
        if path == f"{self.api_prefix}/user" or (self.read_only and method != "GET"):
            return 403, refusal("Resource not accessible by integration"), ()
        if body and any(len(each.get("body", "")) > LONGEST_COMMENT for each in [body, *body.get("comments", ())]):
            error = {"resource": "IssueComment", "code": "custom", "field": "body", "message": "body is too long"}
            return 422, refusal("Validation Failed", [error]), ()
        parts = path.removeprefix(f"{self.api_prefix}/repos/{REPOSITORY}/").split("/")
        status, reply = self._route(method, parts, query, body)
        if not isinstance(reply, list):
            return status, reply, ()
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        link = f'<{self.next_page_host or self.url}{path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        return status, reply[(page - 1) * size : page * size], [("Link", link)] * (page * size < len(reply))

    def _route(self, method, parts, query, body):
        pull = self.pulls.get(int(parts[1])) if parts[1:] and parts[1].isdecimal() else None
        match method, *parts:
            case "GET", "pulls":
                listed = [each for each in self.pulls.values() if each["state"] == query.get("state", "open")]
                return 200, [each for each in listed if query.get("head") in (None, each["head"]["label"])]
            case "GET", "pulls", _ if pull:
                return 200, pull
            case "GET", "pulls", _, "files" if pull:
                return 200, self.reviews.files(pull)
            case "GET", "pulls", _, "comments" if pull:
                self.reviews.carry_forward(pull["head"]["sha"])
                return 200, self.reviews.comments
            case "POST", "pulls", _, "reviews" if pull:
                return self.reviews.create(pull, self.login, body)
            case "GET", "issues", number, "comments" if pull:
                return 200, [each for each in self.comments if each["issue_url"] == self._issue_url(number)]
            case "POST", "issues", number, "comments" if pull:
                return 201, self.add_comment(body["body"], self.login, number)
            case "PATCH" | "DELETE", "issues" | "pulls" as kind, "comments", number:
                comments = self.comments if kind == "issues" else self.reviews.comments
                for comment in (each for each in comments if each["id"] == int(number)):
                    if method == "PATCH":
                        comment["body"] = body["body"]
                        return 200, comment
                    comments.remove(comment)
                    return 204, None
        return 404, refusal("Not Found")

    def _issue_url(self, number):
        return f"{self.api_url}/repos/{REPOSITORY}/issues/{number}"


class _GitHubHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle_request(self):
        github = self.server.github
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_git = re.match(rf"/{REPOSITORY}(\.git)?/(info/refs|git-upload-pack)", self.path)
        kind = "git" if is_git else "GraphQL" if "graphql" in self.path else self.command
        fault = next((each for each in github.faults if each.method == kind and each.path in self.path), None)
        if is_git and not fault:
            return self.serve_git(data)
        body = json.loads(data) if data and not is_git else None
        version = self.headers.get("X-GitHub-Api-Version")
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            status, reply, headers = 401, refusal("Bad credentials"), ()
        elif version not in (None, *github.api_versions):
            status, reply, headers = 400, refusal("Bad Request", f"{version} is not a supported version"), ()
        elif fault is None or fault.after:
            status, reply, headers = github.answer(self.command, self.path, body)
        if fault:
            github.faults.remove(fault)
            github.on_fault()
            status, reply, headers = fault.status, refusal(fault.message, fault.errors), fault.headers
        github.exchanges.append(Exchange(self.command, self.path, body, status, json.loads(json.dumps(reply)), version))
        if status == TRICKLE:
            self.trickle()
        elif status != HANG_UP:
            payload = b"" if reply is None else json.dumps(reply).encode()
            self.reply(status, payload, [("Content-Type", "application/json"), *headers])
        return None

    do_GET = do_POST = do_PATCH = do_DELETE = handle_request  # noqa: N815

    def trickle(self):
        self.send_response(200)
        self.end_headers()
        with suppress(OSError):  # until the client leaves
            while self.wfile.write(b" "):
                time.sleep(0.05)

    def serve_git(self, data):
        """A private repository, served by git's own CGI program."""
        credentials = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
        if self.headers.get_all("Authorization") != [f"Basic {credentials}"]:
            return self.reply(401, b"", [("WWW-Authenticate", 'Basic realm="GitHub"')])
        url = urlsplit(self.path)
        variables = {
            "GIT_PROJECT_ROOT": os.fspath(self.server.github.git_root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": re.sub(rf"^/{REPOSITORY}(\.git)?", "/.git", url.path),
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        done = subprocess.run(
            ["git", "http-backend"], env=CLEAN_ENVIRONMENT | variables, input=data, capture_output=True
        )
        head, _, payload = done.stdout.partition(b"\r\n\r\n")
        self.server.github.git_bytes_sent += len(payload)
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self.reply(int(headers.pop("Status", "200").split()[0]), payload, headers.items())

    def reply(self, status, payload, headers):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(payload))]:
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)
