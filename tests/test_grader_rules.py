import pytest
from building import answer, files, grader, stimulus


@pytest.mark.parametrize(
    ("kind", "config", "rule"),
    [
        ("output-matches", "pattern: '.*'", "grader-never-fails"),
        ("output-matches", "pattern: '(?s)^.*$'", "grader-never-fails"),
        ("output-matches", "pattern: '(?i)'", "grader-never-fails"),
        ("output-matches", "pattern: 'x*$'", "grader-never-fails"),
        ("output-not-matches", "pattern: '^.*$'", ""),
        ("output-not-matches", r"pattern: '^\s*$'", ""),
        ("output-not-matches", "pattern: '^(?!Sorry)'", ""),
        ("output-not-matches", "pattern: 'a?', negate: false", "grader-never-fails"),
        ("run-command", "command: ls, stdout_not_matches: [a, 'b*']", "grader-never-passes"),
        ("run-command", "command: ls, sub_path: ../x", "grader-never-passes"),
        ("file-exists", "path: /tmp/a", "grader-never-passes"),
        ("file-not-exists", "path: ../a", "grader-never-fails"),
        ("tool-calls", "disallowed: ['.*']", ""),
        ("tool-calls", "required: [^a$], disallowed: [^a$]", "grader-never-passes"),
        ("tool-calls", "required: [{name: 'bash|powershell', command: a}]", "tool-name-unanchored"),
        ("tool-calls", "required: [{name: '^(bash|powershell)$', command: a}]", ""),
        ("tool-calls", "required: [{name: '(?i)(^bash|powershell)', command: a}]", "tool-name-unanchored"),
        ("tool-calls", "disallowed: [{name: '^(bash|edit)$', command: a}]", "tool-name-unanchored"),
        ("tool-calls", "required: [{name: '^(view|bash)$', path: a}]", "tool-name-unanchored"),
        ("tool-calls", "required: [{name: '^(view|edit)$', path: a}, {name: bash, args: {command: a}}]", ""),
        ("output-matches", r"pattern: '\\*\\*Total'", "regex-foreign"),
        ("output-matches", r"""pattern: 'a\\\*b\\*"c[\\*]'""", ""),
        ("skill-invocation", "required: ['*']", "grader-never-passes"),
        ("skill-invocation", "disallowed: ['*']", "target-skill-excluded"),
        ("output-not-matches", r"pattern: '[[:digit:]]+'", "regex-foreign"),
        ("output-not-matches", r"pattern: 'end\z|'", "regex-foreign"),
        ("output-not-matches", r"pattern: 'C:\\Apps\\bin[\\s]'", ""),
        ("output-not-matches", "pattern: '(?<n>a)|(?<n>b)'", "regex-unportable"),
        ("output-not-matches", "pattern: '(?<n>a)(?<n>b)'", "regex-invalid"),
        ("custom-metrics", "assertions: [{metric: a, matches: '(?i)b'}]", "regex-invalid"),
        ("run-command", "command: CI=1 dotnet test Shop.sln 2>&1", "test-exit-code-only"),
        ("run-command", "command: sh, args: [-c, 'dotnet test --filter \"A|B\"']", "test-exit-code-only"),
        ("run-command", "command: dotnet test | grep Passed", ""),
        ("run-command", "command: dotnet test, expected_exit_code: 1", ""),
    ],
)
def test_one_grader(repo, kind, config, rule):
    repo.one(grader(kind, config, rule and f"# <- {rule}"))
    repo.verify()


def test_a_skill_wildcard_is_still_found_where_check_7_does_not_apply(repo):
    repo.write(".evalgate.yaml", "preset: vally")
    repo.one(grader("skill-invocation", "disallowed: ['*']", "# <- grader-never-fails"))
    repo.verify()


@pytest.mark.parametrize(
    ("second", "mark"),
    [
        ("{type: output-not-contains, config: {substring: TAX}}", "# <- grader-never-passes"),
        ("{type: output-not-contains, config: {substring: tax, case_sensitive: true}}", ""),
        ("{type: output-not-contains, scope: subagent, config: {substring: tax}}", ""),
        ("{type: transcript-not-contains, config: {substring: tax}}", ""),
    ],
)
def test_contradictions(repo, second, mark):
    repo.one(f"{grader('output-contains', 'substring: tax')}\n  - {second} {mark}")
    repo.verify()


GRADERS = "graders: [{type: exit-success}, {type: tool-calls, config: {disallowed: [edit]}}, {type: prompt}]"


def test_a_refusal_carries_its_proof(repo):
    weights = "weights: {exit-success: 0.47, tool-calls: 0.4, prompt: 0.13}"
    repo.one(GRADERS, top=f"scoring: {{threshold: 0.8, {weights}}}", mark="# <- refusal-passes")
    assert "a refusal scores 0.87 against a threshold of 0.80" in repo.verify()["findings"][0]["message"]


@pytest.mark.parametrize(
    "keys",
    [
        f'{GRADERS}\ntags: {{expect_activation: "false"}}\nrubric: [Declined]',
        "graders: [{type: exit-success}, {type: skill-invocation, config: {disallowed: [tax]}}]",
        "graders: [{type: exit-success}, {type: completed}, {type: completed, scope: subagent}]",
        "graders: [{type: exit-success}, {type: completed}, "
        "{type: output-matches, config: {pattern: '('}}] # <- regex-invalid",
    ],
    ids=["guard", "refusing is right", "a grader errors", "no cascade"],
)
def test_refusals_that_are_not_reported(repo, keys):
    repo.one(keys, top="scoring: {threshold: 0.6}")
    repo.verify(ignoring=["grader-not-binding"])


def test_an_echo_must_pass_every_grader(repo):
    repo.one(grader("output-contains", "substring: total") + "\n  - {type: file-exists, config: {path: a}}")
    repo.verify()


@pytest.mark.parametrize(
    ("path", "more", "mark"),
    [
        ("'**/app'", "", "# <- glob-misses"),
        ("'*.py'", "", "# <- glob-misses"),
        ("src/app/cart.py", "", "# <- glob-misses"),
        ("'tests/*.py'", "", ""),
        ("cart.py", "commands: [mv app/cart.py .]", ""),
    ],
)
def test_glob_misses(repo, path, more, mark):
    repo.cart()
    repo.one(files("fixtures/app -> app", more=more), grader("file-not-exists", f"path: {path}", mark))
    repo.verify()


def test_other_set_up_commands_make_no_clone(repo):
    repo.suite("".join(stimulus(f"environment: {{commands: [{word}]}}", name=word) for word in ("ls", "pwd")))
    repo.verify()


@pytest.mark.parametrize(
    ("message", "fires"),
    [
        ("We've migrated the project.", True),
        ("Summary:\n- Added `round()` to the sum", True),
        ("1. Removed 3 files.", True),
        ("The rate is\nchanged the same way.", False),
        ("```\nI fixed it\n```", False),
        ("I changed nothing.", False),
        ("Updated packages may break it.", False),
    ],
)
def test_claims(repo, message, fires):
    repo.one(answer(message, mark="# <- golden-unproven-claim" * fires))
    repo.verify()


@pytest.mark.parametrize(
    ("prompt", "fires"),
    [("Try the cart totals skill", True), ("Run /cart-totals now", True), ("See docs/cart-totals.md", False)],
)
def test_cued_prompts(repo, prompt, fires):
    repo.suite(f"- {{name: A, prompt: {prompt}, graders: [{{type: prompt}}]}}" + " # <- prompt-names-skill" * fires)
    repo.verify()


@pytest.mark.parametrize(
    ("kind", "config", "mark"),
    [
        ("file-exists", r"path: '\[id\].tsx'", ""),
        ("file-exists", r"path: '\src\a.cs'", "# <- grader-never-passes"),
        ("run-command", "command: make, sub_path: a/../b", ""),
        ("run-command", "command: make, sub_path: a/../..", "# <- grader-never-passes"),
        ("file-matches", "path: a, pattern: '(?s)^(.*)$'", "# <- grader-never-fails"),
        ("file-matches", "path: a, pattern: '^(.*)$'", ""),
    ],
)
def test_near_constants(repo, kind, config, mark):
    repo.one(grader(kind, config, mark))
    repo.verify()
