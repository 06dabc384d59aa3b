"""Scoring, bans, copied words, and how a suite is run."""

import random
import re

import pytest
from building import JUDGE, SKILL, files, grader, stimulus

from evalgate.vally.patterns.phrases import phrases_of
from evalgate.vally.patterns.regex import RegexEngine

WORDS = "".join(f"  - {{type: output-contains, config: {{substring: {word}}}}}\n" for word in ("tax", "line", "sum"))
ROUTING = "{type: skill-invocation, config: {required: [cart-totals]}}"
TOOLS = "{type: tool-calls, config: {required: [edit]}}"


@pytest.mark.parametrize(
    ("last", "scoring", "expected"),
    [
        ("{type: prompt}", "threshold: 0.75", "fails every judge can still pass, with a score of 0.75"),
        ("{type: prompt}", "threshold: 0.76", ""),
        (ROUTING, "threshold: 0.7", "every `skill-invocation` grader"),
        (TOOLS, "threshold: 0.8, weights: {output-contains: 0.9, tool-calls: 0.1}", "score of 0.90"),
        (TOOLS, "threshold: 0.7, weights: {output-contains: 0.5, tool-calls: 0.5}", ""),
        (TOOLS, "threshold: 0.8, weights: {output-contains: 1, tool-calls: 0}", ""),
        (TOOLS, "threshold: 0.8, weights: {output-contains: 1}", "a trial that fails it still scores 1.00"),
        (TOOLS, "weights: {output-contains: 1}", "left out of the score"),
        ("{type: file-exists, config: {path: a}}", "threshold: 0.7", ""),
    ],
)
def test_graders_that_cannot_fail_the_trial(repo, last, scoring, expected):
    mark = " # <- grader-not-binding" * bool(expected)
    repo.suite(stimulus(f"graders:\n{WORDS}  - {last}{mark}"), top=f"scoring: {{{scoring}}}", more=0)
    assert expected in str(repo.verify(ignoring=["underpowered"])["findings"])


@pytest.mark.parametrize(("version", "last"), [("0.22.0", "{type: prompt}"), ("", "{type: prompt, must_pass: false}")])
def test_no_threshold_binds_under_a_later_vally(repo, version, last):
    repo.pin(version)
    repo.one(f"graders:\n{WORDS}  - {last}", top="scoring: {threshold: 0.6}")
    assert "grader-not-binding" not in {each["rule"] for each in repo.report()["findings"]}


def test_a_refusal_that_passes_is_the_only_finding(repo):
    keys = "graders: [{type: exit-success}, {type: completed}, {type: prompt}]"
    repo.one(keys, top="scoring: {threshold: 0.6}", mark="# <- refusal-passes")
    repo.verify()


@pytest.mark.parametrize(
    ("kind", "config", "quoted"),
    [
        ("output-not-contains", "substring: thread.sleep", "Says that Thread.Sleep is flaky"),
        ("output-not-contains", "substring: thread.sleep, case_sensitive: true", ""),
        ("transcript-matches", "pattern: 'Sleep', negate: true", "Says that Thread.Sleep is flaky"),
        ("output-not-matches", r"pattern: 'using\s+Xunit;'", "using Xunit;"),
        ("output-not-matches", "pattern: 'hunter2'", ""),
        ("output-not-matches", r"pattern: '(?i)\b(?:oops|(re)?install(ing)?\s+[^.]{0,9}node)'", "Do not install node"),
        ("output-not-contains", "substring: Run as root", "Do not run as root"),
        ("output-not-matches", "pattern: '(?<!not )run as root'", ""),
        ("output-not-matches", "pattern: '(?m)^run as root'", ""),
        ("output-not-contains", "substring: release plan", ""),
        ("file-not-contains", "path: cart.py, value: Thread.Sleep", ""),
    ],
)
def test_bans(repo, kind, config, quoted):
    staged = repo.cart("// Tests\nusing Xunit;\npassword = 'hunter2'\n")
    ban = grader(kind, config, "# <- forbids-right-answer" * bool(quoted))
    repo.one(staged, f"{ban}\n  - type: prompt", "rubric: [Is short, Says that Thread.Sleep is flaky]")
    assert [f"`{quoted}`" in each["message"] for each in repo.verify()["findings"]] == [True] * bool(quoted)


@pytest.mark.parametrize(
    ("prompt", "name", "fires"),
    [
        ("Move to MSTest and fix the build", "a.cs", True),
        ("Write a haiku", "a.cs", False),
        ("Fix the build", "notes.md", False),
        ("Read notes.md", "notes.md", True),
        ("Fix the build, and do not mention old frameworks", "a.cs", False),
        (r"Convert this:\n```cs\nusing Xunit;\n```", "notes.md", True),
    ],
)
def test_a_ban_on_what_the_answer_has_to_discuss(repo, prompt, name, fires):
    repo.file(f"fixtures/app/{name}", "using Xunit;")
    ban = grader("output-not-contains", "substring: Xunit", "# <- forbids-right-answer" * fires)
    repo.suite(stimulus(files("fixtures/app"), ban).replace("The total is wrong. Why?", f'"{prompt}"'))
    repo.verify()


def test_a_phrase_matches_the_pattern_that_it_is_made_from():
    chance, engine = random.Random(1), RegexEngine()

    def pattern(depth):
        atoms = ["ab", "c", "[de]", r"\d", r"\.", r"x\s+y", "x.{0,9}y", r"\w+", "z?"]
        parts = (f"(?:{pattern(depth - 1)}){chance.choice(['', '?', '+'])}" for _ in range(2 * bool(depth)))
        return "|".join([chance.choice(atoms) + "".join(parts), chance.choice(atoms)])

    for source in (f"^(?:{pattern(2)})$" for _ in range(60)):
        assert phrases_of(source)
        assert all(engine.search(source, phrase) and re.search(source, phrase) for phrase in phrases_of(source))


SENTENCE = "round each line with `round()` before you add the lines up"


@pytest.mark.parametrize(
    ("skill", "item", "fires"),
    [
        ("Always **Round each line** with `round()`,\r\nbefore you add the lines up.", SENTENCE, True),
        (f"One two three {SENTENCE}", SENTENCE.removesuffix(" up"), True),
        (f"Always {SENTENCE}", SENTENCE.removesuffix(" lines up"), False),
        (f"```\n{SENTENCE}\n```", SENTENCE, False),
        (f'It prints "{SENTENCE}".', SENTENCE, False),
    ],
)
def test_copied_words(repo, skill, item, fires):
    repo.write(SKILL, f"---\nname: cart-totals\n---\n{skill}\n")
    repo.one(JUDGE, f"rubric:\n  - Said to {item}" + " # <- copies-skill" * fires)
    repo.verify()


def test_a_skill_that_takes_words_from_a_prompt_affects_its_suite(repo):
    repo.suite(f"- name: A\n  {JUDGE}\n  prompt: |\n    Help.\n    Do I {SENTENCE}? # <- copies-skill")
    repo.base()
    repo.write(SKILL, f"---\nname: cart-totals\n---\n{SENTENCE}")
    repo.verify()


@pytest.mark.parametrize(
    ("own", "evals", "fires"),
    [
        ("runs: 5", "tests/*/*/eval.yaml", True),
        ("runs: 1", "tests/**", False),
        ("", "tests/**", False),
        ("runs: 5", "a", False),
    ],
)
def test_runs_overridden(repo, own, evals, fires):
    repo.suite(top=f"defaults: {{{own}}}")
    repo.base()
    mark = " # <- runs-overridden" * fires
    repo.write("ci.experiment.yaml", f"evals: ['{evals}']\noverrides: {{runs: 1}}{mark}\nvariants: {{a: {{}}}}")
    repo.verify()


@pytest.mark.parametrize(
    ("name", "path", "text", "fires"),
    [
        ("a.eval.yaml", "run.sh", "vally eval -e evals/cart/a.eval.yaml", False),
        ("a.eval.yaml", "run.sh", "vally eval -e evals/cart/data.eval.yaml -e evals/tax/a.eval.yaml", True),
        ("a.eval.yaml", "run.sh", "# vally eval -e evals/cart/a.eval.yaml\nyamllint **/*.yaml", True),
        ("a.eval.yaml", "run.sh", "vally eval -e evals/cart/*.yaml", False),
        ("a.eval.yaml", "run.ps1", r"vally eval -e evals\$skill\${name}.eval.yaml", False),
        ("a.eval.yaml", "scripts/run.js", "files.filter(file => file.endsWith('.eval.yaml'))", False),
        ("a.eval.yaml", ".vally.yaml", "suites: {all: {evals: [evals/*/*.yaml]}}", False),
        ("eval.yaml", ".vally.yaml", "paths: {evalFilenames: ['*.eval.yaml']}", True),
    ],
)
def test_specs_that_never_run(repo, name, path, text, fires):
    repo.write(path, text)
    repo.suite(path=f"evals/cart/{name}")
    found = [(each["path"], each["line"]) for each in repo.report()["findings"] if each["rule"] == "spec-not-run"]
    assert found == [(f"evals/cart/{name}", 1)] * fires
