"""Corners of scope, layout and versions, where a shortcut could give a wrong verdict."""

import pytest
from building import BROKEN, SPEC, files, grader, stimulus

HOME = "evals/cart/eval.yaml"
EXPERIMENT = "name: nightly\nbaseline: a\nvariants: {a: {}, b: {}}\nevals: "


@pytest.mark.parametrize("script", ["ops/run.mjs", "src/tools/deep/run.py", "eng/ci/templates/jobs/run.yml"])
def test_a_flag_counts_in_any_program_until_it_is_dropped(repo, script):
    repo.write(script, "run: vally eval --grader-plugin a.js")
    repo.one(grader("screenshot", mark="# <- unknown-grader"))
    assert repo.report()["passed"]
    repo.base()
    repo.write(script, "run: vally eval")
    repo.verify()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("config/ci/nightly.yaml", EXPERIMENT + "[../../cases/*.yaml]"),
        ("nightly.experiment.yaml", "evals: [cases/*.yaml]"),
        (".vally.yaml", r"suites: {ci: {evals: ['cases\refund.yaml']}}"),
    ],
)
def test_a_list_anywhere_makes_a_suite(repo, path, text):
    repo.suite(path=HOME)
    repo.one(f"{BROKEN} # <- stimulus-timeout", path="cases/refund.yaml")
    repo.base()
    repo.write(path, text)
    repo.verify()


@pytest.mark.parametrize(("other", "scope"), [("package-lock.json", "migration-only"), ("notes.md", "checked")])
def test_an_upgrade_whose_pin_lies_beside_the_spec(repo, other, scope):
    repo.pin("0.13.0", "evals/cart/package.json")
    repo.one(BROKEN, top="config: {runs: 2}", path=HOME)
    repo.base()
    repo.pin("0.19.0", "evals/cart/package.json")
    repo.write(f"evals/cart/{other}", "{}")
    repo.one(BROKEN, top="defaults: {runs: 2}", path=HOME)
    assert repo.scopes() == {HOME: scope}


def test_a_new_plugin_answers_for_the_target_that_it_takes_away(repo):
    repo.write("skills/loans/SKILL.md", "")
    repo.suite(path="tests/bank/loans/eval.yaml")
    repo.base()
    repo.write("plugins/bank/README.md", "")
    assert [each["rule"] for each in repo.report()["findings"]] == ["skill-without-eval", "target-missing"]


@pytest.mark.parametrize("name", ["name: >-\n  levy", "name:\r\n  'levy'"])
def test_a_skills_name_may_stand_on_the_next_line(repo, name):
    repo.write("skills/tax/SKILL.md", f"---\n{name}\n---\n")
    repo.suite(top="tags: {skill: levy}", path=HOME)
    assert repo.report()["suites"][0]["target"] == "skills/tax"


def test_a_new_pin_inherits_neither_ignored_files_nor_reworded_findings(repo):
    repo.write(".gitignore", "*.pyc")
    repo.file("fixtures/app/cart.pyc", "")
    repo.suite(stimulus(repo.cart()) + "- {name: Bare, prompt: Why?}")
    repo.base()
    repo.pin("0.22.0")
    repo.verify()
    found = [(each["rule"], each["new"]) for each in repo.report("--all", commit=False)["findings"]]
    assert found == [("fixture-untracked", False), ("no-graders", False)]


def test_an_environment_answers_for_an_ignored_file_that_it_begins_to_stage(repo):
    repo.write(".gitignore", "*.log")
    repo.file("build.log", "")
    repo.write(".vally.yaml", "environments: {shop: {}}")
    repo.one("environment: shop")
    repo.base()
    repo.write(".vally.yaml", "environments:\n  " + files("build.log -> a.log", key="shop").replace("\n", "\n  "))
    report = repo.report()
    assert [(each["rule"], each["suite"]) for each in report["findings"]] == [("fixture-untracked", SPEC)]


def test_a_newer_key_has_the_consequence_of_the_pins_that_lack_it(repo):
    repo.pin("0.13.0 || 0.19.0")
    repo.one("agent_environment: {commands: [git init]} # <- ignored-key")
    repo.verify()


def test_the_version_option_does_not_hide_an_upgrade(repo):
    repo.pin("0.13.0")
    repo.one(BROKEN, top="config: {runs: 2}")
    repo.base()
    repo.run("fix", "--vally-version", "0.19")
    repo.pin("0.19.0")
    assert repo.scopes("--base-ref", "base", "--vally-version", "0.19") == {SPEC: "migration-only"}


def test_a_defect_in_a_fixture_stays_old_when_another_stimulus_stages_it_first(repo):
    repo.file("fixtures/app/coverage.xml", "<coverage line-rate='x'/>")
    repo.one(files("fixtures/app"))
    repo.base()
    repo.suite(stimulus(files("fixtures/app -> app"), name="First") + stimulus(files("fixtures/app")))
    assert [(each["rule"], each["new"]) for each in repo.report()["findings"]] == [("coverage-unreadable", False)]


@pytest.mark.parametrize(
    ("pin", "graders", "levels"),
    [
        ("0.13.0", "{type: output-contains, config: {substring: a, flavour: b}}", ["warning"]),
        ("0.19.0", "{type: output-contains, config: {substring: a, flavour: b}}", ["error"]),
        ("0.13.0", "{type: output-contains, config: {substring: a, negat: true}}", ["error"]),
        ("0.22.0", "{type: file-exists, must_pass: false, config: {path: /a}}", ["warning"]),
        (
            "0.22.0",
            "{type: file-exists, config: {path: a}}, {type: file-not-exists, must_pass: false, config: {path: a}}",
            [],
        ),
    ],
)
def test_an_error_needs_a_sure_failure_in_that_version(repo, pin, graders, levels):
    repo.pin(pin)
    repo.one(f"graders: [{{type: prompt}}, {graders}]")
    assert [each["severity"] for each in repo.report()["findings"]] == levels


def test_a_skill_may_be_called_evals(repo):
    repo.write("plugins/shop/skills/evals/SKILL.md", "")
    repo.suite(more=2, mark="# <- underpowered", path="tests/shop/evals/eval.yaml")
    repo.verify()
