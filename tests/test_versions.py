"""What each version of Vally makes of a spec."""

import json

import pytest
from building import SPEC, files, grader

REFUSED, DROPPED = "vally-schema", "ignored-key"


def verdicts(repo, version, keys="", top=""):
    """Each finding as its level and rule, with its message."""
    repo.pin(version and f"0.{version}.0")
    repo.write(".evalgate.yaml", "preset: vally")
    repo.one(keys, top=top)
    report = repo.run("check", "--all", "--format", "json")
    return [(f"{each['severity']} {each['rule']}", each["message"]) for each in json.loads(report.out)["findings"]]


def error(rule):
    return [f"error {rule}"]


def warning(*rules):
    return [f"warning {rule}" for rule in rules]


def judge(more):
    return f"graders: [{{type: prompt, {more}}}]"


# The stimulus's keys, the top level, and the findings by version. None is a repository with no pin.
ROWS = [
    ("", "config: {runs: 3}", {6: [], 14: [], 15: error("config-alias"), None: error("config-alias")}),
    ("", "config: {runs: x}", {13: error(REFUSED)}),
    ("", "defaults: {runs: 0}", {6: warning(REFUSED), 19: error(REFUSED), None: error(REFUSED)}),
    ("", "defaults: {timeout: 300}", {6: error(REFUSED)}),
    ("", "defaults: {executor: ''}", {13: [], 14: error(REFUSED)}),
    ("", "defaults: {executor: null}", {13: [], 14: error(REFUSED)}),
    ("", "defaults: {executor: {name: mine}}", {12: error(REFUSED), 13: []}),
    ("", "defaults: {reasoning_effort: low}", {10: error(DROPPED), 11: []}),
    ("", "defaults: {reasoning_effort: max}", {10: error(DROPPED), 19: error(REFUSED), 20: [], None: []}),
    ("", "defaults: {judge_timeout: 2m}", {19: error(DROPPED), 20: [], None: []}),
    ("", "defaults: {backend: {name: docker}, exporter: [{name: a}]}", {21: [], None: []}),
    ("", "defaults: {owner: me}", {13: [], 19: error(DROPPED), 21: warning(DROPPED), None: warning(DROPPED)}),
    ("", "defaults: {timout: 2m}", {6: error(DROPPED), 21: error(DROPPED), None: error(DROPPED)}),
    ("", "area: cart", {14: [], 15: warning(REFUSED), 19: error(REFUSED), 21: warning(REFUSED)}),
    ("", "artifacts: {include: [a]}", {14: error(DROPPED), 21: error(REFUSED)}),
    ("", "skills: [cart]", {14: []}),
    ("", "executionShard: b", {14: [], 19: error("removed-field"), 22: error("removed-field")}),
    ("", "constraints: {max_turns: 3}", {13: error(DROPPED), 19: error(REFUSED), 22: error(REFUSED)}),
    ("", "scoring: {weights: {prompt: 2}}", {6: [], 7: error(REFUSED), 21: error(REFUSED), 22: warning(DROPPED)}),
    ("", "scoring: {threshold: 0.9}", {21: [], 22: warning(DROPPED), None: warning(DROPPED)}),
    ("", "scoring: {threshold: 80}", {13: error(REFUSED), 22: warning(DROPPED)}),
    ("", "scoring: {timeout: 5m}", {18: error(DROPPED), 19: []}),
    ("owner: me", "", {16: [], 17: error(REFUSED), 20: warning(REFUSED), None: warning(REFUSED)}),
    ("input: cart.py", "", {13: []}),
    ("rubrik: [Found it]", "", {16: error(DROPPED), 17: error(REFUSED), None: error(REFUSED)}),
    ("config: {runs: 1}", "", {13: error(DROPPED), 21: error(REFUSED)}),
    ("constraints: {runs: 2}", "", {13: error(DROPPED)}),
    ("timeout: 9m", "", {6: error("stimulus-timeout"), 22: error("stimulus-timeout")}),
    ("expect_activation: false", "", {16: [], 17: error("removed-field")}),
    ("constraints: {reject_tools: [edit]}", "", {14: warning("removed-field"), 15: error("removed-field")}),
    ("artifacts: {include: [a]}", "", {6: error(DROPPED), 7: []}),
    (files("gone"), "", {14: warning(DROPPED), 15: error("fixture-missing")}),
    ("agent_environment: {}\nenvironment: {}", "", {14: warning(DROPPED), 19: error(REFUSED), 21: error(REFUSED)}),
    (
        "environment: {commands: ['ls ${HOME}']}",
        "",
        {6: [], 13: warning("param-undefined"), 14: error("param-undefined")},
    ),
    ("environment: {git: {type: worktree, ref: a, source: ., depth: 1}}", "", {11: [], 12: error(REFUSED)}),
    ("environment: {git: {type: clone, url: 'https://example.com/a.git'}}", "", {8: error(REFUSED), 9: []}),
    ("environment: {mcpServers: {a: {type: stdio, command: a, tools: [b]}}}", "", {21: [], 22: warning(REFUSED)}),
    ("environment: {mcpServers: {a: {type: local, command: a}}}", "", {13: warning(REFUSED), 19: error(REFUSED)}),
    (judge("name: Names_It"), "", {15: [], 16: error(REFUSED)}),
    ("graders: [{type: prompt, name: a}, {type: prompt, name: a}]", "", {15: [], 16: error(REFUSED)}),
    (judge("weight: 1"), "", {14: []}),
    (judge("model: small"), "", {14: error(DROPPED)}),
    (judge("must_pass: true"), "", {21: error(DROPPED), 22: [], None: []}),
    (judge("oracle_baseline: allow-pass"), "", {19: error(DROPPED), 21: [], None: []}),
    (judge("config: {output_delivery: inline}"), "", {16: [], 17: error(REFUSED)}),
    (judge("config: {evidence: [repo]}"), "", {13: error(REFUSED), 14: []}),
    (judge("config: {evidence: [{source: repo, max_files: 9}]}"), "", {19: error(REFUSED), 21: [], None: []}),
    (judge("config: {evidence_read_budget: {max_tool_calls: 9}}"), "", {19: error(REFUSED), 21: []}),
    (judge("config: {reasoning_effort: low}"), "", {8: error(REFUSED), 9: []}),
    (judge("config: {tone: kind}"), "", {19: error(REFUSED), 21: warning(REFUSED)}),
    (grader("tool-call-count", "max: 3, tools: [bash]"), "", {12: error(REFUSED), 13: []}),
    (grader("step-count", "max: 3"), "", {14: error("unknown-grader"), 15: []}),
    (grader("pairwise"), "", {6: [], 7: error("unknown-grader"), 22: error("unknown-grader")}),
    (grader("screenshot"), "", {19: error("unknown-grader"), 20: warning("unknown-grader")}),
    (grader("output-match"), "", {21: error("unknown-grader"), None: error("unknown-grader")}),
    (files("gone", key="environment"), "", {6: error("fixture-missing")}),
]


@pytest.mark.parametrize(("keys", "top", "expected"), ROWS, ids=[row[0] or row[1] for row in ROWS])
def test_a_form_by_version(repo, keys, top, expected):
    assert {version: [kind for kind, _ in verdicts(repo, version, keys, top)] for version in expected} == expected


@pytest.mark.parametrize(
    ("version", "keys", "top", "words"),
    [
        (13, "timeout: 9m", "", "Vally ignores it"),
        (19, "timeout: 9m", "", "Vally refuses the spec"),
        (13, "runs: 5", "", "Vally silently drops it"),
        (19, "runs: 5", "", "Vally refuses the spec"),
        (13, "constraints: {expect_tools: [bash]}", "", "has no effect in Vally 0.13"),
        (None, "", "scoring: {threshold: 0.9}", "(in Vally 0.22)"),
        (None, "owner: me", "", "(not confirmed for Vally 0.20 to 0.22)"),
        (19, "graders: []", "", "Vally leaves it out of the score"),
        (21, "graders: []", "", "Vally counts it as passed"),
    ],
)
def test_a_message_is_true_for_the_version(repo, version, keys, top, words):
    [(_, message)] = verdicts(repo, version, keys, top)
    assert words in message


@pytest.mark.parametrize(("version", "level"), [("0.13.0", "warning"), ("0.19.0", "error")])
def test_a_missing_name_is_certain_only_where_it_was_observed(repo, version, level):
    repo.pin(version)
    repo.suite()
    repo.write(SPEC, repo.read(SPEC).removeprefix("name: totals\n"))
    assert [each["severity"] for each in repo.report()["findings"]] == [level]


@pytest.mark.parametrize(
    ("project", "expected"),
    [
        ("cache: {enabled: false}", {7: warning(REFUSED), 19: error(REFUSED), 21: warning(REFUSED)}),
        ("defaults: {engine: mock}", {7: warning(REFUSED), 19: error(REFUSED)}),
        ("environments: {unused: {git: {type: worktree}}}", {11: [], 12: error(REFUSED)}),
        ("suites: {all: {filter: {}}}\npaths: {skills: [], results: out}", {6: [], 22: []}),
    ],
)
def test_the_project_file_by_version(repo, project, expected):
    repo.write(".vally.yaml", project)
    assert {version: [kind for kind, _ in verdicts(repo, version)] for version in expected} == expected


def test_pins_that_disagree_give_a_warning_that_names_the_version(repo):
    repo.pin("0.13.0", "a/package.json")
    repo.pin("0.19.0", "b/package.json")
    [(kind, message)] = verdicts(repo, None, top="config: {runs: 3}")
    assert (kind, message.endswith("(in Vally 0.19)")) == ("warning config-alias", True)


def test_a_level_in_the_config_makes_no_error_of_what_only_some_versions_do(repo):
    repo.pin(None)
    repo.write(".evalgate.yaml", "rules: {ignored-key: error}")
    repo.one(top="scoring: {threshold: 0.9}\ndefaults: {owner: me}")
    levels = {each["line"]: each["severity"] for each in repo.report()["findings"] if each["rule"] == DROPPED}
    assert levels == {2: "warning", 3: "error"}


def test_one_note_counts_what_a_newer_vally_refuses(repo):
    assert verdicts(repo, 13, f"expect_activation: false\n{judge('name: A_b')}", "config: {runs: 3}\narea: cart") == []
    out = repo.run("check", "--all").out
    assert out.count("4 forms") == 1
    assert "--vally-version" in out


@pytest.mark.parametrize(
    ("version", "keys", "rule"),
    [(13, "runs: 5", REFUSED), (13, "owner: me", REFUSED), (13, "expect_activation: false", "removed-field")],
)
def test_a_suppression_written_for_another_version_still_serves(repo, version, keys, rule):
    assert verdicts(repo, version, f"{keys}  # evalgate: ignore[{rule}] our own tool reads it") == []


@pytest.mark.parametrize(
    ("version", "has", "lacks"), [("0.13", "config", "grading_environment"), ("0.19", "grading_environment", "config")]
)
def test_the_editor_schema_follows_the_version(repo, version, has, lacks):
    by_option = repo.run("schema", "eval", "--vally-version", version).out
    repo.pin(f"{version}.0")
    assert repo.run("schema", "eval").out == by_option
    schema = json.loads(by_option)
    assert has in schema["properties"]
    assert lacks not in schema["properties"]
    assert schema["additionalProperties"] == (version == "0.13")
