"""Suites that a change reaches without touching, and what counts as new."""

import pytest
from building import ALLOWLIST, BROKEN, OTHER, SKILL, SPEC, SUITE, files, grader, patch, spec_text, stimulus


def reported(repo, *arguments):
    report = repo.report(*arguments)
    return [(each["rule"], each["new"]) for each in report["findings"]], [each["scope"] for each in report["suites"]]


@pytest.mark.parametrize(
    ("path", "text", "rule"),
    [
        (".evalgate.yaml", "alpha: 0.05", "fixture-missing"),
        (".evalgate.yaml", "generated: ['**/made']\nalpha: 0.001", "underpowered"),
        (".gitattributes", "*.py text eol=crlf", "golden-patch-stale"),
        (SKILL, "---\ndisable-model-invocation: true\n---\n", "reference-skill-with-eval"),
        ("package.json", '{"dependencies": {"@microsoft/vally-cli": "0.17.0"}}', "config-alias"),
        ("run.sh", "vally lint", "unknown-grader"),
    ],
)
def test_an_affected_suite_answers_for_new_findings_only(repo, path, text, rule):
    repo.write(".evalgate.yaml", "generated: ['**/made']")
    repo.write("run.sh", "vally lint --grader-plugin a.js")
    repo.pin("0.13.0")
    stimuli = stimulus(BROKEN, repo.cart(), patch(), grader("json-shape")) + stimulus(files("made"), name="Made")
    stimuli = stimuli.replace("agent_environment", "environment")  # the key that 0.13 reads
    repo.suite(stimuli, top="config: {runs: 2}", more=6)
    repo.base()
    repo.write(path, text)
    assert reported(repo) == ([(rule, True)], ["affected"])
    assert "1 affected" in repo.run("--base-ref", "base").out


def test_a_harmless_change_of_settings_lists_no_suite(repo):
    repo.one(BROKEN)
    repo.base()
    repo.write(".evalgate.yaml", "rules: {stimulus-timeout: off}")
    assert reported(repo) == ([], [])
    assert repo.report("--all")["fixed"] == 0


def test_a_finding_that_becomes_an_error_is_new(repo):
    repo.suite(more=6)
    repo.base()
    repo.write(".evalgate.yaml", "rules: {near-floor: error}")
    assert reported(repo) == ([("near-floor", True)], ["affected"])


def test_a_migration_answers_for_the_errors_that_it_adds(repo):
    top, rounding = "scoring: {threshold: 0.5}", grader("output-contains", "substring: rounding")
    repo.one(BROKEN, "constraints: {reject_tools: [edit]}", rounding, top=top)
    repo.base()
    repo.one(BROKEN, rounding + "\n  - {type: tool-calls, config: {disallowed: [^edit$]}}", top=top)
    assert reported(repo) == ([("refusal-passes", True)], ["migration-only"])


@pytest.mark.parametrize(("prompt", "is_new"), [("Why?", False), ("Is this another case?", True)])
def test_a_renamed_stimulus_keeps_its_findings(repo, prompt, is_new):
    repo.suite(stimulus(BROKEN, name="Old"))
    repo.base()
    repo.write(SPEC, spec_text(stimulus(BROKEN, name="New").replace("Why?", prompt)))
    assert reported(repo)[0] == [("stimulus-timeout", is_new)]


def test_a_second_defect_like_an_old_one_is_new(repo):
    repo.one(files("gone -> a"))
    repo.base()
    repo.one(files("gone -> b", "gone -> a"))
    assert reported(repo)[0] == [("fixture-missing", True), ("fixture-missing", False)]


def test_removing_an_allowlist_line_checks_the_suite(repo):
    repo.suite(stimulus(BROKEN), more=2)
    repo.write(ALLOWLIST, SPEC)
    repo.base()
    repo.write(ALLOWLIST, "")
    assert reported(repo) == ([("underpowered", True), ("stimulus-timeout", False)], ["checked"])


def test_the_floor_cannot_be_suppressed(repo):
    repo.suite(more=2, mark="# evalgate: ignore[underpowered] later # <- underpowered unused-suppression")
    repo.verify()


def test_a_notice_never_fails(repo):
    repo.suite()
    repo.write("plugins/shop/skills/codes/SKILL.md", "--- # <- reference-skill\ndisable-model-invocation: true\n---\n")
    assert repo.verify("--all", "--strict")["passed"]


def test_a_skill_that_loses_its_only_suite_is_reported(repo):
    repo.write("skills/levy/SKILL.md", "--- # <- skill-without-eval\nname: levy\n---\n")
    repo.suite()
    repo.suite(top="tags: {skill: levy}", path="evals/tax/eval.yaml")
    repo.base()
    repo.suite(path="evals/tax/eval.yaml")
    assert repo.verify()["findings"][0]["new"]


def test_a_skill_may_be_called_fixtures(repo):
    repo.suite()
    repo.write("plugins/shop/skills/fixtures/SKILL.md", "")
    repo.suite(more=2, mark="# <- underpowered", path="tests/shop/fixtures/eval.yaml")
    assert repo.verify()["suites"][1]["target"] == "plugins/shop/skills/fixtures"


def test_a_suppression_in_a_fixture_moves_with_its_suite(repo):
    repo.one(repo.cart("# evalgate: ignore[fixture-leaks-answer] the task\n# BUG: rate\n"))
    repo.base()
    repo.git("mv", SUITE, OTHER.removesuffix("/eval.yaml"))
    assert repo.report()["new_suppressions"] == []


def test_a_bad_grader_name_hides_nothing(repo):
    named = "\n  - {type: output-contains, name: twin, config: {substring: total}}"
    repo.one(f"graders:{named}{named} # <- vally-schema", mark="# <- echo-passes")
    repo.verify()


def test_vally_does_not_stage_an_agent_suite(repo):
    repo.write("tests/shop/agent.clerk/a.txt", "a")
    both = files("a.txt -> .")
    repo.one(both, top=both, path="tests/shop/agent.clerk/eval.yaml")
    assert repo.report()["passed"]


@pytest.mark.parametrize(
    ("value", "mark", "guards"), [("'False'", "", 1), ("'TRUE'", "", 0), ("'no'", "# <- guard-tag", 0)]
)
def test_the_guard_tag(repo, value, mark, guards):
    repo.one(f"tags: {{expect_activation: {value}}} {mark}".strip())
    assert repo.verify(ignoring=["dormancy-rubric"])["suites"][0]["dormancy_guards"] == guards


def test_a_wrong_setting_is_quoted_as_written(repo):
    repo.write(".evalgate.yaml", "preset: Vally")
    assert "is the text `Vally`" in repo.run().err
