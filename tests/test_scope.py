"""Which files are suites, and which of them a change or a path puts in scope."""

import pytest
from building import OTHER, SKILL, SPEC, SUITE, files, grader, spec_text, stimulus

CHECKED = {SPEC: "checked"}


@pytest.mark.parametrize(
    ("path", "text", "is_suite"),
    [
        (".github/evals/a.eval.yml", spec_text(), True),
        ("evals/eval.yaml", '{"name": "a", "stimuli": []}', True),
        ("evals/eval.yaml", "name: a\nscenarios: []", True),
        ("evals/eval.yaml", "name: [\nstimuli:", True),
        ("evals/eval.yaml", spec_text().encode("utf-16"), True),
        ("evals/cart.spec.yaml", spec_text(), True),
        ("further/a.yaml", "name: a", True),
        ("evals/cart.yaml", spec_text(), False),
        ("evals/eval.yaml", "tool:\n  stimuli: []", False),
        ("evals/fixtures/eval.yaml", spec_text(), False),
        ("node_modules/a/eval.yaml", spec_text(), False),
        ("samples/a/eval.yaml", spec_text(), False),
    ],
)
def test_discovery(repo, path, text, is_suite):
    repo.suite()
    repo.write(".evalgate.yaml", "{include: [further/*.yaml], exclude: [./samples/]}")
    repo.write("evals/.vally.yaml", "paths: {evalFilenames: '*.spec.yaml'}")
    repo.write(path, text)
    assert (path in repo.scopes("--all")) == is_suite


def test_a_suite_that_loses_its_stimuli_stays_one(repo):
    repo.suite(path="evals/eval.yaml")
    repo.base()
    repo.write("evals/eval.yaml", "name: totals # <- vally-schema\n")
    assert repo.verify()["suites"][0]["eligibility"] == "unreadable"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (f"{SUITE}/notes.md", CHECKED),
        ("tests/common/cart.py", CHECKED),
        ("tests/linked/cart.py", CHECKED),
        (f"{SUITE}/ignored.log", {}),
        (f"{SUITE}/nested/notes.md", {f"{SUITE}/nested/eval.yaml": "checked"}),
        (f"{SUITE}-v2/notes.md", {}),
        (".vally.yaml", {}),
        (SKILL, {}),
    ],
)
@pytest.mark.parametrize("commit", [True, False], ids=["committed", "not even staged"])
def test_a_changed_file(repo, path, expected, commit):
    repo.write(".gitignore", "*.log")
    repo.write("tests/linked/old.py", "")
    repo.link("fixtures/link", "../../../linked")
    repo.one(files("../../common -> a", "fixtures -> b"))
    repo.suite(path=f"{SUITE}/nested/eval.yaml")
    repo.suite(path=OTHER)
    repo.base()
    repo.write(path, "# Edited")
    assert repo.scopes(commit=commit) == expected


def test_a_named_environment_ties_a_suite_to_the_project_file(repo):
    repo.write(".vally.yaml", "environments: {shop: {}}")
    repo.suite(top="environment: shop # <- vally-schema")
    repo.suite(path=OTHER)
    repo.base()
    repo.write(".vally.yaml", "environments: {store: {}}")
    assert [suite["path"] for suite in repo.verify()["suites"]] == [SPEC]


@pytest.mark.parametrize(
    ("folder", "path", "expected"),
    [
        ("", "tests", {SPEC, OTHER}),
        (SUITE, ".", {SPEC}),
        ("tests", "shop/cart-totals/fixtures/app/cart.py", {SPEC}),
        ("", SKILL, {SPEC}),
        ("", "tests/common", {OTHER}),
        ("", "README.md", set()),
    ],
)
def test_paths(repo, folder, path, expected):
    repo.one(repo.cart())
    repo.one(files("../../common"), path=OTHER)
    repo.write("tests/common/cart.py", "")
    repo.write("README.md", "")
    repo.base()
    repo.commit()
    out = repo.run("--format", "json", path, folder=folder).out
    assert {spec for spec in (SPEC, OTHER) if f'{{"path": "{spec}"' in out} == expected


OLD = "constraints: {reject_skills: ['*'], expect_tools: [a.b], max_turns: 3}\ngraders: [{type: prompt}]"
SKILLS = "{type: skill-invocation, config: {disallowed: [%s]}}"
TOOLS = r"{type: tool-calls, config: {required: ['^a\.b$']}}"


@pytest.mark.parametrize(
    ("graders", "constraints", "is_exempt"),
    [
        ([TOOLS, "{type: prompt}", SKILLS % "'*'"], "max_turns: 3", True),
        (["{type: prompt}", SKILLS % "cart-totals", TOOLS], "max_turns: 3", True),
        (["{type: prompt}", TOOLS], "max_turns: 3, reject_skills: ['*']", True),
        (["{type: prompt}", TOOLS], "max_turns: 3", False),
        (["{type: prompt}", SKILLS % "other", TOOLS], "max_turns: 3", False),
        ([SKILLS % "'*'", TOOLS], "max_turns: 3", False),
        (["{type: prompt}", SKILLS % "'*'", TOOLS], "max_turns: 4", False),
    ],
)
def test_migration(repo, graders, constraints, is_exempt):
    repo.one(OLD)
    repo.base()
    repo.one(f"constraints: {{{constraints}}}\ngraders: [{', '.join(graders)}]")
    assert repo.scopes() == {SPEC: "migration-only" if is_exempt else "checked"}


def test_findings_are_new_inherited_or_fixed(repo):
    repo.one("timeout: 5m\ndeny_shell: true")
    repo.base()
    repo.git("mv", SUITE, "tests/shop/refunds")
    repo.one("timeout: 5m", top="# Two more\n# lines\nconfig: {}", path=OTHER)
    report = repo.report("--base-ref", "base", "--only-new")
    ages = {each["rule"]: each["new"] for each in report["findings"]}
    assert ages == {"config-alias": True, "target-missing": True, "stimulus-timeout": False, "skill-without-eval": True}
    assert (report["fixed"], report["passed"]) == (1, False)


def test_only_new_passes_with_inherited_errors(repo):
    repo.one("timeout: 5m # <- stimulus-timeout")
    repo.base()
    repo.file("notes.md", "")
    assert repo.verify("--only-new")["passed"]
    assert not repo.report("--base-ref", "base")["passed"]


def test_a_large_suite_is_compared_with_its_base_too(repo):
    repo.suite(stimulus("timeout: 5m", name="Old"), more=2_000)
    repo.base()
    repo.suite(stimulus("timeout: 5m", name="Old") + stimulus("timeout: 5m", grader("prompt")), more=2_000)
    report = repo.report()
    assert [each["new"] for each in report["findings"]] == [False, True]
    assert report["suites"][0]["votes_at_base"] == 2_001


@pytest.mark.parametrize("other", [f"{SUITE}/more.eval.yaml", f"{SUITE}/inner/eval.yaml"])
def test_deleting_a_suite_does_not_change_its_neighbour(repo, other):
    repo.suite()
    repo.suite(path=other)
    repo.base()
    repo.git("rm", other)
    assert repo.scopes() == {}


def test_deleting_the_project_file(repo):
    repo.write(".vally.yaml", "environments: {shop: {}}")
    repo.suite(top="environment: shop # <- vally-schema")
    repo.base()
    repo.git("rm", ".vally.yaml")
    assert repo.verify()["findings"][0]["new"]


def test_a_suite_that_is_renamed_and_broken_stays_one(repo):
    repo.suite()
    repo.suite(path="a.eval.yaml")
    repo.base()
    repo.git("mv", "a.eval.yaml", "b.eval.yaml")
    repo.write("b.eval.yaml", spec_text(mark="# <- vally-schema").replace("stimuli:", "stimulus:"))
    repo.verify(ignoring=["spec-not-run"])


def test_a_spec_whose_link_dangles_is_reported(repo):
    repo.write("specs/real.yaml", spec_text())
    repo.link("eval.yaml", "../../../specs/real.yaml")
    repo.base()
    repo.git("mv", "specs", "moved")
    assert [(each["rule"], each["path"]) for each in repo.report()["findings"]] == [("input-limit", SPEC)]


@pytest.mark.parametrize("text", [spec_text().replace("\n", "\r"), "# " + "a" * 33_000_000], ids=["cr", "huge"])
def test_an_unreadable_spec_outside_the_layout_is_reported(repo, text):
    repo.write("a.eval.yaml", text.encode())
    assert repo.scopes() == {"a.eval.yaml": "checked"}


def test_a_linked_settings_file_ties_a_suite_to_its_target(repo):
    repo.write("shared.yaml", "params: {A: b}")
    repo.link("eval.params.yaml", "../../../shared.yaml")
    repo.one("rubric: ['${A}']")
    repo.base()
    repo.write("shared.yaml", "params: [")
    assert [(each["rule"], each["new"]) for each in repo.report()["findings"]] == [("yaml-syntax", True)]


def test_dropping_a_declaration_makes_a_new_finding(repo):
    repo.write(".evalgate.yaml", "custom-graders: [json-shape]")
    repo.one(grader("json-shape"))
    repo.base()
    repo.git("rm", ".evalgate.yaml")
    assert not repo.report("--all", "--only-new")["passed"]


def test_a_shared_defect_is_new_if_it_is_new_to_any_suite(repo):
    repo.write("shared/coverage.xml", "<coverage line-rate='x'/>")
    staged = files("../../../shared")
    repo.one(staged)
    repo.base()
    repo.one(staged, top="description: edited")
    repo.one(staged, path=OTHER)
    assert not repo.report("--base-ref", "base", "--only-new", "--preset", "vally")["passed"]
