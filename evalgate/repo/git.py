"""Git commands, through GitPython's command wrapper.

Its `Repo`, index and object classes fail on valid repositories and on older versions of git, so output stays bytes.
"""

import os
import subprocess
from collections.abc import Mapping
from functools import cached_property
from io import BufferedReader
from typing import NamedTuple

lazy import git as gitpython

from evalgate.base.errors import FatalError
from evalgate.base.parallel import before_fork
from evalgate.base.wording import visible

_ALWAYS = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_FLUSH": "1", "GIT_LITERAL_PATHSPECS": "0"}
_NO_GIT = "git cannot be started; install it and put it on PATH"


class GitResult(NamedTuple):
    status: int
    output: bytes
    errors: str

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def text(self) -> str:
        return os.fsdecode(self.output).removesuffix("\n")

    @property
    def reason(self) -> str:
        lines = self.errors.splitlines() or ["no message"]
        fatal = next((line for line in lines if line.startswith(("fatal: ", "error: "))), lines[0])
        return visible(fatal.removeprefix("fatal: ").removeprefix("error: "))[:300]


class GitProcess:
    """A command that runs while Python does something else."""

    def __init__(self, name: str, handle: gitpython.Git.AutoInterrupt) -> None:
        assert handle.proc
        self.name = name
        self._handle = handle  # GitPython ends the process when this is dropped
        self.process: subprocess.Popen[bytes] = handle.proc
        self._result: GitResult | None = None
        before_fork(self.result)  # two workers that read one pipe would each get a part of the answer

    @property
    def is_finished(self) -> bool:
        return self._result is not None

    def result(self, request: bytes = b"", timeout: float | None = None) -> GitResult:
        if self._result is None:
            try:
                output, errors = self.process.communicate(request, timeout)
                self._result = GitResult(self.process.returncode, output, errors.decode("utf-8", "replace"))
            except subprocess.TimeoutExpired:
                self.process.kill()
                self._result = GitResult(-1, b"", f"no answer in {timeout:g} seconds")
        return self._result

    def require_status(self, *expected_statuses: int, request: bytes = b"") -> GitResult:
        """Return the result, or raise FatalError if its exit status is not in `expected_statuses`."""
        result = self.result(request)
        if result.status not in expected_statuses:
            raise self.failure(result)
        return result

    def output(self, request: bytes = b"") -> bytes:
        return self.require_status(0, request=request).output

    def answer(self) -> str | None:
        """The text of a command that says "there is none" with status 1."""
        result = self.require_status(0, 1)
        return result.text if result.ok else None

    def failure(self, result: GitResult) -> FatalError:
        remedy = "check that `git status` and `git fsck` work here"
        if "dubious ownership" in result.errors:
            remedy = "if you trust it, add it to git's `safe.directory` setting"
        return FatalError(f"`git {self.name}` failed: {result.reason}; {remedy}")


class Git:
    """Runs git in one directory."""

    def __init__(self, directory: str, environment: Mapping[str, str] = frozendict()) -> None:
        self.directory = directory
        self.environment = dict(environment)
        try:
            self._commands = gitpython.Git()  # triggers the lazy import, which runs `git version`
        except ImportError as error:
            raise FatalError(_NO_GIT) from error
        # GitPython silently ignores a working directory that it cannot enter, and `-C` fails.
        self._commands.set_persistent_git_options(C=directory)

    def start(
        self, name: str, *arguments: str, setting: str | None = None, allow_unsafe_options: bool = False
    ) -> GitProcess:
        """`allow_unsafe_options` disables GitPython's option check, so pass it only with constant `arguments`."""
        command = getattr(self._commands(c=setting), name)
        try:
            handle = command(
                *arguments,
                as_process=True,
                istream=subprocess.PIPE,
                env=_ALWAYS | self.environment,
                allow_unsafe_options=allow_unsafe_options,
            )
        except gitpython.GitCommandNotFound as error:
            raise FatalError(_NO_GIT) from error
        except gitpython.GitError as error:  # The options that GitPython rejects change between its releases.
            raise FatalError(
                f"GitPython {gitpython.__version__} rejected `git {name}` ({visible(str(error))[:200]}); "
                "upgrade evalgate, or install the GitPython version in its requirements.txt"
            ) from error
        return GitProcess(name, handle)

    def attempt(self, *arguments: str, request: bytes = b"", timeout: float | None = None) -> GitResult:
        return self.start(*arguments).result(request, timeout)

    def run(self, *arguments: str, request: bytes = b"") -> bytes:
        return self.start(*arguments).output(request)

    @cached_property
    def is_partial(self) -> bool:
        return self.attempt("config", "--get-regexp", r"^remote\..*\.promisor$").ok

    def commit(self, revision: str) -> str | None:
        found = self.attempt("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return found.text if found.ok else None


class BatchCommand:
    """A command that answers each request as it reads it. It starts on first use, and again after a fork."""

    def __init__(self, git: Git, *arguments: str) -> None:
        self._git = git
        self._arguments = arguments
        self._running: GitProcess | None = None

    def ask(self, request: bytes) -> BufferedReader:
        if self._running is None or self._running.is_finished:
            self._running = self._git.start(*self._arguments)
        process = self._running.process
        assert process.stdin and isinstance(process.stdout, BufferedReader)
        try:
            os.write(process.stdin.fileno(), request)
        except BrokenPipeError:
            raise self.failure() from None
        return process.stdout

    def ask_about(self, path: str, *, fields: int) -> list[str]:
        """The same, for a command that reads and writes fields that end in NUL."""
        stream, reply = self.ask(os.fsencode(f"./{path}\0")), b""
        while reply.count(b"\0") < fields:
            if not (more := stream.read1()):
                raise self.failure()
            reply += more
        return os.fsdecode(reply).split("\0")[:fields]

    def failure(self, reason: str | None = None) -> FatalError:
        assert self._running
        result = self._running.result()
        return self._running.failure(result._replace(errors=reason or result.errors))


def open_repository(directory: str = ".") -> Git:
    """Return the checkout that contains `directory`, or the one that GIT_DIR and GIT_WORK_TREE specify."""
    # A git hook sets these relative to its own directory.
    variables = {name: os.path.abspath(path) for name in ("GIT_DIR", "GIT_WORK_TREE") if (path := os.environ.get(name))}
    git = Git(directory, variables)
    process = git.start("rev-parse", "--show-toplevel")
    result = process.result()
    if result.ok:
        root = os.path.realpath(result.text)
        if not os.path.lexists(f"{root}/.git"):  # as under `core.worktree`: a search from `root` would miss it
            variables["GIT_DIR"] = git.start("rev-parse", "--absolute-git-dir").require_status(0).text
        return Git(root, variables)
    if "not a git repository" in result.errors:
        raise FatalError("there is no git repository here; run evalgate inside a git checkout")
    if "must be run in a work tree" in result.errors:
        raise FatalError("this is a bare repository or a `.git` directory; run evalgate inside a git checkout")
    raise process.failure(result)


def make_bare(directory: str, object_format: str = "sha1") -> None:
    """An empty repository with no hooks and no settings."""
    for folder in ("objects/info", "refs"):
        os.makedirs(f"{directory}/{folder}")
    config = "[core]\nrepositoryformatversion = 1\nfilemode = false\nquotepath = false\n"
    if object_format != "sha1":
        config += f"[extensions]\nobjectformat = {object_format}\n"
    for name, text in (("HEAD", "ref: refs/heads/main\n"), ("config", config)):
        with open(f"{directory}/{name}", "w") as file:
            file.write(text)
