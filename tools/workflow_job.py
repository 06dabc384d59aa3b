"""A GitHub job in miniature: a pull request on a remote, `actions/checkout`, and the runner's environment."""

import copy
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import loopback_json
from loopback_github import REPOSITORY, TOKEN
from sandbox import CLEAN_ENVIRONMENT, PROJECT, Repository

ENTRYPOINT = [sys.executable, "-I", str(PROJECT / "entrypoint.py")]


def hurried(**limits):
    """The entrypoint without its pauses between tries, and with other values for some limits."""
    prepare = f"vars(evalgate.base.limits).update({limits}); time.sleep = lambda _: None"
    script = (
        f"import evalgate.base.limits, runpy, time; {prepare}; runpy.run_path({ENTRYPOINT[-1]!r}, None, '__main__')"
    )
    return [*ENTRYPOINT[:-1], "-c", script]


class JobRun(NamedTuple):
    status: int
    log: str
    summary: str
    outputs: dict
    report: dict | None

    @property
    def annotations(self):
        """Each as its level, its properties and its message, the way the runner reads them."""
        commands = re.findall(r"(?m)^\s*::(\S+?)(?: (.*?))?::(.*)$", self.log)
        return [
            {"level": level, "message": message, **dict(pair.split("=", 1) for pair in properties.split(",") if pair)}
            for level, properties, message in commands
        ]


class WorkflowJob:
    def __init__(self, remote, github, folder):
        self.remote = remote
        self.github = github
        self.folder = Path(folder)
        self.workspace = self.folder / "workspace"
        self.event_name, self.event, self.sha = "", {}, ""
        for setting in ("uploadpack.allowFilter", "uploadpack.allowAnySHA1InWant"):
            remote.git("config", setting, "true")

    def pull_request(self, branch="topic", *, base=None, fork=False, event="pull_request", number=1):
        """Open or update one from a branch into main. `base` is what the event records, which may be stale."""
        git = self.remote.git
        head, tip = git("rev-parse", branch), git("rev-parse", "main")
        git("update-ref", f"refs/pull/{number}/head", head)
        self.sha = tip
        if event not in ("pull_request_target", "workflow_run"):  # which also run when the two conflict
            is_up_to_date = git("merge-base", tip, head) == tip
            tree = f"{head}^{{tree}}" if is_up_to_date else git("merge-tree", "--write-tree", tip, head)
            self.sha = git("commit-tree", tree, "-p", tip, "-p", head, "-m", "Merge")
            git("update-ref", f"refs/pull/{number}/merge", self.sha)
        source = loopback_json.branch("stranger/skills" if fork else REPOSITORY, branch, head)
        pull = loopback_json.pull_request(number, source, loopback_json.branch(REPOSITORY, "main", base or tip))
        self.github.pulls[number] = pull
        if event != "workflow_run":
            return self.trigger(event, number=number, pull_request=copy.deepcopy(pull))
        first_run = {"head_sha": head, "head_branch": branch, "head_repository": source["repo"], "pull_requests": []}
        return self.trigger(event, workflow_run={"event": "pull_request", **first_run})

    def trigger(self, event, **payload):
        self.event_name, self.event = event, {"repository": {"default_branch": "main"}, **payload}
        return self

    def checkout(self, reference="refs/pull/1/merge", *, path=".", depth=1, sparse=()):
        """As `actions/checkout` with `persist-credentials: false` leaves it."""
        shutil.rmtree(self.workspace, ignore_errors=True)
        self.sha = self.remote.git("rev-parse", reference)
        clone = Repository.create(
            self.workspace / path, f"--object-format={'sha256' if len(self.sha) == 64 else 'sha1'}"
        )
        clone.git("remote", "add", "origin", self.remote.root.as_uri())
        limits = [f"--depth={depth}"] * bool(depth) + ["--filter=blob:none"] * bool(sparse)
        clone.git(
            "fetch", "--quiet", *limits, "origin", self.sha, *["+refs/heads/*:refs/remotes/origin/*"] * (not depth)
        )
        if sparse:
            clone.git("sparse-checkout", "set", *sparse)
        clone.git("checkout", "--quiet", "--detach", self.sha)
        clone.git("remote", "set-url", "origin", f"{self.github.url}/{REPOSITORY}")
        return self

    def environment(self, workspace=None, files=None, **inputs):
        """`workspace` and `files` are where a container sees those folders."""
        (self.folder / "files").mkdir(parents=True, exist_ok=True)
        self.workspace.mkdir(parents=True, exist_ok=True)
        for name, text in (("event.json", json.dumps(self.event)), ("output", ""), ("summary", "")):
            (self.folder / "files" / name).write_text(text)
        files = files or self.folder / "files"
        return {
            "GITHUB_WORKSPACE": str(workspace or self.workspace),
            "GITHUB_EVENT_NAME": self.event_name,
            "GITHUB_EVENT_PATH": f"{files}/event.json",
            "GITHUB_OUTPUT": f"{files}/output",
            "GITHUB_STEP_SUMMARY": f"{files}/summary",
            "RUNNER_TEMP": str(files),
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_SHA": self.sha,
            "GITHUB_RUN_ID": "7",
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_API_URL": self.github.api_url,
            "GITHUB_GRAPHQL_URL": self.github.graphql_url,
            **{
                f"INPUT_{name.upper().replace('_', '-')}": value
                for name, value in ({"github_token": TOKEN} | inputs).items()
            },
        }

    def run(self, command=ENTRYPOINT, variables=(), **inputs):
        environment = CLEAN_ENVIRONMENT | self.environment(**inputs) | dict(variables)
        return self.collect(
            subprocess.run(command, cwd=self.workspace, env=environment, capture_output=True, text=True)
        )

    def collect(self, done):
        outputs = dict(line.split("=", 1) for line in (self.folder / "files/output").read_text().splitlines())
        report = json.loads((self.workspace / outputs["report"]).read_text()) if outputs.get("report") else None
        return JobRun(
            done.returncode, done.stdout + done.stderr, (self.folder / "files/summary").read_text(), outputs, report
        )
