"""Builds suites with golden references, and runs `evalgate mutate` on them."""

import difflib
import json

from building import SPEC, atif

CART = "".join(f"{line}\n" for line in ["rate = 1", *(f"# line {number}" for number in range(2, 12)), "tax = 1"])
FIXED = CART.replace("= 1", "= 2")
STAGED = {"files": [{"src": "fixtures/app", "dest": "."}]}
JUDGE = {"type": "prompt"}


def diff(before, after, path="cart.py"):
    names = ("/dev/null" if before is None else f"a/{path}", "/dev/null" if after is None else f"b/{path}")
    return "".join(difflib.unified_diff((before or "").splitlines(True), (after or "").splitlines(True), *names))


def has(text, path="cart.py"):
    return {"type": "file-contains", "config": {"path": path, "value": text}}


def says(text, **keys):
    return {"type": "output-contains", "config": {"substring": text}, **keys}


def runs(command, **config):
    return {"type": "run-command", "config": {"command": command, **config}}


def greps(text, path="cart.py"):
    return runs(f"grep -q '{text}' {path}")


def case(*graders, name="Fix the cart", patch=diff(CART, FIXED), answer=None, **keys):  # noqa: B008
    """By default, a stimulus whose golden patch has one hunk for the rate and one for the tax."""
    stimulus = {"name": name, "prompt": "Why is the total wrong?", "agent_environment": STAGED, "graders": graders}
    stimulus["golden_patch"] = patch and {"inline": patch}
    stimulus["golden_trajectory"] = answer and {"inline": atif(*([answer] if isinstance(answer, str) else answer))}
    return {key: value for key, value in (stimulus | keys).items() if value is not None}


def write(repo, *stimuli, path=SPEC, **top):
    """With each key of a stimulus, and each grader, on a line of its own."""
    lines = ["name: totals", *(f"{key}: {json.dumps(value)}" for key, value in top.items()), "stimuli:"]
    for stimulus in stimuli:
        for index, (key, value) in enumerate(stimulus.items()):
            listed = "".join(f"\n      - {json.dumps(each)}" for each in value) if key == "graders" else ""
            lines.append(f"  {' ' if index else '-'} {key}:{listed or ' ' + json.dumps(value)}")
    repo.write(path, "\n".join(lines) + "\n")
    if not (repo.root / path).with_name("fixtures").exists():
        repo.write(f"{path.rpartition('/')[0]}/fixtures/app/cart.py", CART)


class Mutated:
    def __init__(self, repo, *arguments):
        repo.commit()
        self.repo = repo
        self.status, out, self.err = repo.run("mutate", "--all", "--format", "json", *map(str, arguments))
        assert out, self.err
        self.report = json.loads(out)
        assert self.report["passed"] == (self.status == 0)
        assert repo.git("status", "--porcelain", "--ignored") == ""
        self.stimuli, self.findings = self.report["stimuli"], self.report["findings"]
        self.goldens = [stimulus["golden"] for stimulus in self.stimuli]
        self.mutants = [mutant for stimulus in self.stimuli for mutant in stimulus["mutants"]]
        self.results = [mutant["result"] for mutant in self.mutants]
        self.kinds = [mutant["kind"] for mutant in self.mutants]
        self.survivors = [mutant["label"] for mutant in self.mutants if mutant["result"] == "survived"]

    def only(self, rule, severity):
        """The one finding, with the text of its line."""
        (finding,) = self.findings
        assert (finding["rule"], finding["severity"]) == (rule, severity)
        return finding | {"text": self.repo.read(finding["path"]).split("\n")[finding["line"] - 1]}
