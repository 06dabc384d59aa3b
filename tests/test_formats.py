"""What each output format says."""

import json
import os
import pty
import subprocess

import pytest
from building import ALLOWLIST, BROKEN, COMMAND, OTHER, SPEC, block, grader, stimulus

SWITCH = "(or turn this policy rule off in `.evalgate.yaml`, with `rules: {near-floor: off}`)"


def test_text(repo):
    repo.suite()
    repo.base()
    repo.suite(stimulus(BROKEN) + stimulus(BROKEN, "rubrik: [a]"), more=4)
    assert repo.run("--base-ref", "base").out == block(
        f"""
        {SPEC}:2:1: warning[near-floor] the suite has 6 votes, so a single loss fails the sign test
          2 | stimuli:
            | ^^^^^^^
          help: add 2 more stimuli to survive a loss; `evalgate power` says how many give good odds {SWITCH}

        {SPEC}:5:5: error[stimulus-timeout] [*] `timeout` is not a key of a stimulus, so Vally refuses the spec
          5 |     timeout: 5m
            |     ^^^^^^^
          help: use `constraints.max_duration`
          also: line 9

        {SPEC}:7:11: error[duplicate-stimulus-name] the name `Subject` is used twice, so its trials cannot be paired
          3 |   - name: Subject
            |           ------- first used here
          7 |   - name: Subject
            |           ^^^^^^^
          help: rename one stimulus, or delete it if it is a leftover copy

        {SPEC}:10:5: error[vally-schema] [*] `rubrik` is not a key of a stimulus, so Vally refuses the spec
          10 |     rubrik: [a]
             |     ^^^^^^
          help: did you mean `rubric`?

        Sign test                  votes  guards  runs  least needed to pass         a good skill passes
        shop/cart-totals  fragile  8 → 6       0     1  5W/1T/0L; one loss fails it  6%; 21 votes reach 80%

        Judged by Vally 0.19, from `package.json`.
        Failed: 4 errors, 1 warning (5 new); 1 changed suite checked. `evalgate fix` repairs the 3 marked [*].
        """
    )


def test_a_clean_run_is_a_few_lines(repo):
    for number in range(30):
        repo.suite(path=f"evals/{number}/eval.yaml")
    done = repo.run("--all", "--preset", "vally")
    assert (done.status, len(done.out.splitlines())) == (0, 4)


def test_a_repeat_with_another_remedy_shows_it(repo):
    repo.one("rubrik: [a]\ntagz: {}")
    assert "did you mean `tags`?" in repo.run("--all").out


def test_the_underline_allows_for_wide_characters(repo):
    repo.suite("- {name: 合計, prompt: a, timeout: 5m, graders: [{type: prompt}]}")
    excerpt, underline = repo.run("--all").out.splitlines()[1:3]
    assert underline.index("^") == excerpt.index("timeout") + 2


@pytest.mark.parametrize(
    ("variables", "has_colour"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_on_a_terminal(repo, variables, has_colour):
    repo.one(BROKEN)
    screen, terminal = pty.openpty()
    subprocess.run(COMMAND, cwd=repo.root, env={**os.environ, "TERM": "xterm", **variables}, stdout=terminal)
    assert (b"\x1b[" in os.read(screen, 4096)) == has_colour
    assert "\x1b[" not in repo.spawn().out


def test_the_ten_annotations_are_new_findings_and_distinct_rules(repo):
    old = "".join(stimulus("rubrik: []", name=f"Old {n}") for n in range(12))
    repo.suite(old)
    repo.base()
    repo.suite(old + "".join(stimulus(BROKEN, name=f"New {n}") for n in range(12)) + stimulus(grader("nonesuch")))
    out = repo.run("--base-ref", "base", "--format", "github", "--preset", "vally").out
    rules = [line.partition("(")[2].partition(")")[0] for line in out.splitlines() if line.startswith("::error")]
    assert rules == ["stimulus-timeout", "unknown-grader", *["stimulus-timeout"] * 8]
    assert "(15 errors" in out


def test_markdown(repo):
    repo.suite(more=3, path=OTHER)
    repo.write(ALLOWLIST, OTHER)
    repo.one(BROKEN, "rubrik: []")
    repo.base()
    repo.suite(more=16, path=OTHER)
    repo.write(ALLOWLIST, "")
    repo.write(".evalgate.yaml", "rules: {target-missing: off}")
    repo.one(BROKEN, "tagz: {}", "description: a # evalgate: ignore[vally-schema] ours")
    out = repo.run("--base-ref", "base", "--format", "markdown").out
    for part in (
        "### ❌ evalgate: 2 errors in 1 of 2 changed suites",
        "1 new, 1 already at the base",
        "- 🆕 `eval.yaml:6` **vally-schema**",
        "- `eval.yaml:5` **stimulus-timeout** 🔧",
        "2 findings fixed",
        "| 3 → 16 | 0 | 1 | 5W/11T/0L<br>survives 4 losses (12W/4L) | 67%<br>21 votes reach 80% |",
        "**Allowlist ratchet** (the list may only shrink): 1 → 0: `shop/refunds` reached the floor; nothing added.",
        "`target-missing` goes from warning to off",
        "suppresses **vally-schema**: `ours`",
        "Reproduce: `evalgate check --base-ref base`",
    ):
        assert part in out


def test_sarif_fingerprints_survive_moved_lines_and_tell_repeats_apart(repo):
    def results():
        return json.loads(repo.run("--all", "--format", "sarif").out)["runs"][0]["results"]

    repo.suite(stimulus(BROKEN) * 2, path="größe und maß/eval.yaml")
    before = results()
    repo.suite(stimulus(BROKEN) * 2, path="größe und maß/eval.yaml", top="description: moved")
    fingerprints = [[each["partialFingerprints"]["evalgateFinding/v1"] for each in run] for run in (before, results())]
    assert fingerprints[0] == fingerprints[1]
    assert len(set(fingerprints[0])) == len(before) > 2
    assert before[0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "gr%C3%B6%C3%9Fe%20und%20ma%C3%9F/eval.yaml"},
        "region": {"startLine": 5, "startColumn": 5, "endLine": 5, "endColumn": 12},
    }


def test_output_does_not_depend_on_hashing_or_on_workers(repo):
    for number in range(40):
        repo.one(BROKEN, "rubrik: []\ntagz: {}", path=f"tests/shop/s{number}/eval.yaml")
    one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, list(os.sched_getaffinity(0))[:1])}
    options = one_core if hasattr(os, "sched_setaffinity") else {}
    first = repo.spawn("--format", "json", env={"PYTHONHASHSEED": "1"})
    assert first == repo.spawn("--format", "json", env={"PYTHONHASHSEED": "2"}, **options)
    assert len(json.loads(first.out)["suites"]) == 40
