"""Builds suites in a real repository, and runs evalgate on it.

In any text that is written, `# <- rule other-rule` at the end of a line expects those findings there.
"""

import contextlib
import io
import json
import re
import subprocess
import sys
from textwrap import dedent, indent
from typing import NamedTuple

from sandbox import CLEAN_ENVIRONMENT, Repository

from evalgate import cli
from evalgate.base.errors import FatalError

SUITE = "tests/shop/cart-totals"
SPEC = f"{SUITE}/eval.yaml"
OTHER = "tests/shop/refunds/eval.yaml"
SKILL = "plugins/shop/skills/cart-totals/SKILL.md"
ALLOWLIST = "eng/eval-quality/underpowered-allowlist.txt"
COMMAND = [sys.executable, "-m", "evalgate"]
PATCH = "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-rate = 1\n+rate = 2\n"
BROKEN = "timeout: 5m"
JUDGE = "graders: [{type: prompt}]"
_MARK = re.compile(r"(?<! ) +# <- ([a-z -]+)$")


def block(text):
    return dedent(text).strip("\n").rstrip() + "\n" if text.strip() else ""


def healthy(count):
    return "".join(f"- name: Order {n}\n  prompt: Why is order {n} a cent off?\n  {JUDGE}\n" for n in range(count))


def spec_text(stimuli="", *, top="", more=8, mark=""):
    return f"name: totals\n{block(top)}{f'stimuli: {mark}'.rstrip()}\n{indent(block(stimuli) + healthy(more), '  ')}"


def stimulus(*keys, mark="", name="Subject"):
    body = "".join(map(block, keys))
    body += "" if "graders:" in body else f"{JUDGE}\n"
    return f"{f'- name: {name} {mark}'.rstrip()}\n  prompt: The total is wrong. Why?\n{indent(body, '  ')}"


def grader(kind, config="", mark=""):
    """One grader on one line, as a stimulus key."""
    return f"graders:\n  - {{type: {kind}, config: {{{config}}}}} {mark}".rstrip()


def files(*entries, key="agent_environment", more=""):
    """Each entry is `src`, or `src -> dest`, and may end in a mark."""
    lines = []
    for entry in entries:
        paths, mark = re.fullmatch(r"(.*?)( # <- .*)?", entry).groups("")
        src, _, dest = paths.partition(" -> ")
        lines.append(f"    - {{src: '{src}', dest: '{dest or '.'}'}}{mark}\n")
    return f"{key}:\n  files:\n{''.join(lines)}{indent(block(more), '  ')}"


def atif(*steps, **more):
    """Each step is an agent's message, or the step's own keys."""
    listed = [step if isinstance(step, dict) else {"message": step} for step in steps]
    numbered = [{"step_id": number, "source": "agent", **step} for number, step in enumerate(listed, 1)]
    return {
        "schema_version": "ATIF-v1.6",
        "session_id": "s",
        "agent": {"name": "a", "version": "1"},
        "steps": numbered,
        **more,
    }


def answer(*steps, mark=""):
    return f"golden_trajectory: {{inline: {json.dumps(atif(*steps))}}} {mark}".rstrip()


def patch(text=PATCH, mark=""):
    return f"golden_patch: {{inline: {json.dumps(text)}}} {mark}".rstrip()


class Done(NamedTuple):
    status: int
    out: str
    err: str


class Project(Repository):
    def __init__(self, root):
        super().__init__(root)
        self.marks = {}

    @classmethod
    def start(cls, root, *options):
        project = cls.create(root, *options)
        project.write(SKILL, "---\nname: cart-totals\n---\n")
        project.pin("0.19.0")
        project.base()
        return project

    def pin(self, version, path="package.json"):
        self.write(path, json.dumps({"devDependencies": {"@microsoft/vally-cli": version} if version else {}}))

    def base(self):
        commit = self.commit()
        self.git("tag", "--force", "base")
        return commit

    @contextlib.contextmanager
    def on(self, branch):
        """Commit what the block writes to another branch."""
        self.git("checkout", "--quiet", branch)
        yield
        self.commit()
        self.git("checkout", "--quiet", "-")

    def write(self, path, content):
        if isinstance(content, str):
            lines = content.split("\n")
            found = [(number, _MARK.search(line)) for number, line in enumerate(lines, 1)]
            self.marks[path] = [(rule, path, number) for number, mark in found if mark for rule in mark[1].split()]
            content = "\n".join(_MARK.sub("", line) for line in lines)
        super().write(path, content)

    def file(self, path, content):
        self.write(f"{SUITE}/{path}", content)

    def link(self, path, target):
        link = self.root / SUITE / path
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)

    def suite(self, stimuli="", *, path=SPEC, **options):
        self.write(path, spec_text(stimuli, **options))

    def one(self, *keys, mark="", top="", path=SPEC):
        self.suite(stimulus(*keys, mark=mark), top=top, path=path)

    def cart(self, text="rate = 1\n"):
        self.file("fixtures/app/cart.py", text)
        return files("fixtures/app")

    def run(self, *arguments, folder=""):
        """In this process, for speed."""
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", newline=""), io.StringIO()
        with contextlib.chdir(self.root / folder), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                status = cli.main(arguments)
            except FatalError as error:
                status = 2
                err.write(str(error))
        out.flush()
        return Done(status, out.buffer.getvalue().decode("utf-8", "surrogateescape"), err.getvalue())

    def spawn(self, *arguments, env=None, **options):
        environment = CLEAN_ENVIRONMENT | (env or {})
        done = subprocess.run(
            [*COMMAND, *arguments], cwd=self.root, env=environment, capture_output=True, text=True, **options
        )
        return Done(done.returncode, done.stdout, done.stderr)

    def report(self, *arguments, commit=True):
        if commit:
            self.commit()
        done = self.run("check", "--format", "json", *(arguments or ("--base-ref", "base")))
        assert done.status != 2, done.err
        report = json.loads(done.out)
        assert done.status == (not report["passed"])
        return report

    def verify(self, *arguments, commit=True, ignoring=()):
        """The findings must be exactly the marked ones."""
        report = self.report(*arguments, commit=commit)
        found = sorted(
            (each["rule"], each["path"], each["line"]) for each in report["findings"] if each["rule"] not in ignoring
        )
        assert found == sorted(mark for marks in self.marks.values() for mark in marks), [
            each["message"] for each in report["findings"]
        ]
        return report

    def scopes(self, *arguments, commit=True):
        return {suite["path"]: suite["scope"] for suite in self.report(*arguments, commit=commit)["suites"]}
