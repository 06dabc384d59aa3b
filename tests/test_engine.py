"""Small facts about scope, newness, levels and suppressions that the larger tests do not pin down."""

import pytest
from building import ALLOWLIST, BROKEN, OTHER, SKILL, SPEC, SUITE, answer, files, grader, spec_text, stimulus

from evalgate.base.finding import Finding, Severity
from evalgate.config.sides import Choices
from evalgate.engine.check import check
from evalgate.engine.proof_report import ProofReport
from evalgate.engine.selection import Selection
from evalgate.repo.git import open_repository
from evalgate.repo.revision import Revision

TAX = "evals/tax/eval.yaml"
LEVY = "skills/levy/SKILL.md"
REFUNDS = "plugins/shop/skills/refunds/SKILL.md"
REFERENCE = "---\nname: levy\ndisable-model-invocation: true\n---\n"
OLD, MIGRATED = "config: {runs: 2}", "defaults: {runs: 2}"


def ages(repo, *arguments, commit=True):
    return [(each["rule"], each["new"]) for each in repo.report(*arguments, commit=commit)["findings"]]


def test_an_edit_beside_a_migration_is_no_migration(repo):
    repo.one(top=OLD)
    repo.base()
    repo.one(top=MIGRATED)
    assert repo.scopes() == {SPEC: "migration-only"}
    repo.one(top="defaults: {runs: 3}")
    assert repo.scopes() == {SPEC: "checked"}
    repo.one(top=f"{MIGRATED}\n{MIGRATED}")
    assert repo.scopes() == {SPEC: "checked"}


def test_a_migration_is_compared_with_its_placeholders_as_written(repo):
    repo.one("rubric: ['${A=same}']", top=OLD)
    repo.base()
    repo.one("rubric: ['${A=same}']", top=MIGRATED)
    assert repo.scopes() == {SPEC: "migration-only"}
    repo.one("rubric: ['${B=same}']", top=MIGRATED)
    assert repo.scopes() == {SPEC: "checked"}


def test_a_moved_spec_keeps_its_findings_and_is_checked(repo):
    repo.one(BROKEN, path=TAX)
    repo.base()
    repo.git("mv", "evals/tax", "evals/fee")
    assert ages(repo) == [("stimulus-timeout", False)]
    assert repo.scopes() == {"evals/fee/eval.yaml": "checked"}


def test_a_prompt_that_names_a_new_file_is_affected(repo):
    repo.suite("- {name: Plan, prompt: Review docs/plan.md, graders: [{type: prompt}]}")
    repo.base()
    repo.write("docs/plan.md", "Plan")
    assert (ages(repo), repo.scopes()) == ([("file-not-staged", True)], {SPEC: "affected"})


def test_an_untracked_spec_is_checked(repo):
    repo.suite()
    repo.base()
    repo.one(BROKEN, path=TAX)
    assert ages(repo, commit=False) == [("stimulus-timeout", True)]


@pytest.mark.parametrize("top", ["tags: {skill: levy}", "tags: {skill: '${A}'}", ""], ids=["tag", "param", "folder"])
def test_a_changed_skill_affects_the_suites_that_name_it(repo, top):
    spec = TAX if top else "evals/levy/eval.yaml"
    repo.write(".evalgate.yaml", "preset: skills")
    repo.write(".vally.yaml", "params: {A: levy}")
    repo.write(LEVY, "---\nname: levy\n---\n")
    repo.suite(top=top, path=spec)
    repo.base()
    repo.write(LEVY, REFERENCE)
    assert ages(repo) == [("reference-skill-with-eval", True)]


def test_a_deleted_agent_affects_its_suite(repo):
    repo.write("plugins/shop/agents/clerk.agent.md", "")
    repo.suite(path="tests/shop/agent.clerk/eval.yaml")
    repo.base()
    repo.git("rm", "plugins/shop/agents/clerk.agent.md")
    assert ages(repo) == [("target-missing", True)]


def test_an_edited_attributes_file_affects_every_suite(repo):
    repo.one(repo.cart(), answer("Done"), grader("file-not-contains", r'path: cart.py, value: "1\r"'))
    repo.write(".gitattributes", "")
    repo.base()
    before = repo.report("--all")["findings"]
    repo.write(".gitattributes", "*.py text eol=crlf")
    caused = [each for each in repo.report("--all")["findings"] if each["new"]]
    assert caused and not [each for each in before if each["rule"] == caused[0]["rule"]]
    assert repo.report()["findings"] == caused


@pytest.mark.parametrize(("before", "after", "is_new"), [("warning", "error", True), ("error", "warning", False)])
def test_only_a_rise_in_level_is_new(repo, before, after, is_new):
    repo.one(BROKEN)
    repo.write(".evalgate.yaml", f"rules: {{stimulus-timeout: {before}}}")
    repo.base()
    repo.write(".evalgate.yaml", f"rules: {{stimulus-timeout: {after}}}")
    assert ages(repo, "--all") == [("stimulus-timeout", is_new)]


def test_a_defect_that_moves_to_another_stimulus_is_new(repo):
    repo.suite(stimulus(BROKEN, name="A") + stimulus(name="B").replace("Why?", "How?"))
    repo.base()
    repo.suite(stimulus(name="A") + stimulus(BROKEN, name="B").replace("Why?", "How?"))
    assert (ages(repo), repo.report()["fixed"]) == ([("stimulus-timeout", True)], 1)


def test_renamed_stimuli_with_one_prompt_are_paired_in_order(repo):
    def two(first, second):
        repo.suite(stimulus(BROKEN, name=first) + stimulus("deny_shell: true", grader("completed"), name=second))

    two("A", "B")
    repo.base()
    two("C", "D")
    assert ages(repo) == [("stimulus-timeout", False), ("removed-field", False)]
    two("A", "D")
    assert ages(repo) == [("stimulus-timeout", False), ("removed-field", False)]


def test_nothing_is_fixed_in_a_spec_that_can_no_longer_be_read(repo):
    repo.one(BROKEN)
    repo.base()
    repo.write(SPEC, "stimuli: [")
    assert (ages(repo), repo.report()["fixed"]) == ([("yaml-syntax", True)], 0)


def test_a_shared_defect_is_fixed_only_once_no_suite_has_it(repo):
    repo.write("shared/coverage.xml", "<coverage line-rate='x'/>")
    for path in (TAX, "evals/fee/eval.yaml"):
        repo.one(files("../../shared"), path=path)
    repo.base()
    repo.one(path=TAX)
    assert (ages(repo, "--all"), repo.report("--all")["fixed"]) == ([("coverage-unreadable", False)], 0)
    repo.one(path="evals/fee/eval.yaml")
    assert (ages(repo), repo.report()["fixed"]) == ([], 1)


def test_a_second_suppression_with_the_same_reason_is_listed(repo):
    line = f"{BROKEN} # evalgate: ignore[stimulus-timeout] ours"
    repo.one(line)
    repo.base()
    repo.suite(stimulus(line) + stimulus(line, grader("completed"), name="Next"))
    assert [each["line"] for each in repo.verify()["new_suppressions"]] == [9]


def test_a_defect_in_a_fixture_can_be_suppressed_where_it_is_staged(repo):
    repo.cart("# BUG: rate\n")
    staged = "agent_environment: {files: [{src: fixtures/app, dest: .}]}"
    repo.one(staged)
    assert [(each["rule"], each["stimulus"]) for each in repo.report()["findings"]] == [
        ("fixture-leaks-answer", "Subject")
    ]
    repo.one(f"{staged} # evalgate: ignore[fixture-leaks-answer] the task")
    repo.verify()


@pytest.mark.parametrize(
    ("rule", "mark"), [("near-floor", ""), ("mutant-survives", ""), ("no-such-rule", "# <- unused-suppression")]
)
def test_a_suppression_is_unused_only_if_this_run_could_have_used_it(repo, rule, mark):
    repo.write(".evalgate.yaml", "rules: {near-floor: off}")
    repo.one(f"rubric: [Was brief] # evalgate: ignore[{rule}] why {mark}".strip())
    repo.verify()


def test_a_finding_belongs_to_the_stimulus_around_it(repo):
    repo.write(SPEC, spec_text(stimulus(BROKEN), top=OLD) + "  - {name: Last, prompt: Hi}\nscoring: {treshold: 1}\n")
    assert [each["stimulus"] for each in repo.report()["findings"]] == [None, "Subject", "Last", None]


@pytest.mark.parametrize(("config", "level"), [("", "warning"), ("rules: {param-undefined: error}", "error")])
def test_a_doubtful_error_is_a_warning_unless_the_config_sets_its_level(repo, config, level):
    repo.write("run.sh", 'vally eval --param "$NAME=a"')
    repo.write(".evalgate.yaml", config)
    repo.one("rubric: ['${A}']")
    assert [(each["rule"], each["severity"]) for each in repo.report()["findings"]] == [("param-undefined", level)]


@pytest.mark.parametrize(("level", "rules"), [("error", []), ("notice", ["golden-output-rejected"])])
def test_only_a_finding_as_severe_hides_what_rests_on_it(repo, level, rules):
    repo.write(".evalgate.yaml", f"rules: {{text-truncated: {level}}}")
    repo.one(answer("Fine"), "graders:\n  - type: output-contains\n    config:\n      substring: Use #if")
    assert [rule for rule, _ in ages(repo) if rule != "text-truncated"] == rules


@pytest.mark.parametrize(("flags", "passed"), [((), True), (("--strict",), False)])
def test_a_warning_fails_only_under_strict(repo, flags, passed):
    repo.suite(more=6, mark="# <- near-floor")
    assert repo.verify("--all", *flags)["passed"] == passed


def test_the_report_names_its_base_and_counts_every_suite(repo):
    repo.suite()
    repo.suite(path=TAX)
    base = repo.base()
    repo.one("tags: {expect_activation: 'false'}", top=MIGRATED)
    report = repo.report()
    assert (report["base"], report["total_suites"]) == (base, 2)
    (suite,) = report["suites"]
    counts = [suite[key] for key in ("votes", "votes_at_base", "dormancy_guards", "runs", "eligibility", "vally")]
    assert counts == [8, 8, 1, 2, "eligible", ["0.19"]]


def test_a_skill_with_no_suite_is_old_news_until_it_is_touched_or_named(repo):
    repo.suite()
    repo.write(REFUNDS, "")
    repo.base()
    repo.one()
    assert ages(repo) == []
    assert ages(repo, "--all") == ages(repo, REFUNDS, "--base-ref", "base") == [("skill-without-eval", False)]
    repo.write(SKILL, "---\nname: cart-totals\n---\nMore")
    assert ages(repo) == []
    repo.write("plugins/shop/skills/refunds/notes.md", "")
    assert ages(repo) == [("skill-without-eval", False)]


@pytest.mark.parametrize("rule", ["skill-without-eval", "reference-skill"])
def test_each_rule_about_skills_works_with_the_other_off(repo, rule):
    repo.suite()
    repo.write(REFUNDS, "")
    repo.write(LEVY, REFERENCE)
    repo.write(".evalgate.yaml", f"rules: {{{rule}: off}}")
    assert {name for name, _ in ages(repo)} == {"skill-without-eval", "reference-skill"} - {rule}


@pytest.mark.parametrize(
    "top", ["tags: {skill: duty}", "tags: {skill: '${A}'}", "environment: {skills: [../../skills/levy]}"]
)
def test_an_unchanged_suite_elsewhere_covers_a_skill(repo, top):
    repo.write(".vally.yaml", "params: {A: duty}")
    repo.write(LEVY, "---\nname: duty\n---\n")
    repo.suite()
    repo.suite(top=top, path=TAX)
    repo.write("skills/levy/notes.md", "")
    repo.base()
    repo.write("skills/levy/notes.md", "Edited")
    assert ages(repo) == []


def test_deleting_a_listed_suite_leaves_a_new_stale_entry(repo):
    repo.suite()
    repo.suite(more=2, path=TAX)
    repo.write(ALLOWLIST, f"{TAX}\nevals/gone/eval.yaml\n")
    repo.base()
    repo.git("rm", TAX)
    assert ages(repo) == [("allowlist-stale", True), ("allowlist-stale", False)]


def test_reaching_the_floor_makes_an_entry_newly_unneeded(repo):
    repo.suite(more=4)
    repo.write(ALLOWLIST, SPEC)
    repo.base()
    repo.suite(more=5)
    assert ("allowlist-unneeded", True) in ages(repo)
    repo.base()
    repo.suite(more=8)
    assert ages(repo) == [("allowlist-unneeded", False)]


@pytest.mark.parametrize(("votes_before", "is_growth"), [(4, False), (5, True)])
def test_a_first_allowlist_may_list_only_what_was_below_the_floor(repo, votes_before, is_growth):
    repo.suite(more=votes_before)
    repo.base()
    repo.suite(more=3)
    repo.write(ALLOWLIST, SPEC)
    assert (("allowlist-growth", True) in ages(repo)) == is_growth


def test_a_suite_that_the_change_excludes_answers_only_to_the_floor(repo):
    repo.suite()
    repo.write(ALLOWLIST, "")
    repo.write(".evalgate.yaml", "exclude: [evals/old]")
    repo.base()
    repo.write(".evalgate.yaml", "exclude: [evals]")
    for path in (TAX, "evals/old/eval.yaml"):
        repo.suite(stimulus(BROKEN), more=2, path=path)
    assert [(each["rule"], each["path"]) for each in repo.report()["findings"]] == [("underpowered", TAX)]


def test_a_path_leaves_the_other_changes_alone(repo):
    repo.write(REFUNDS, "")
    repo.suite()
    repo.suite(path=OTHER)
    repo.base()
    repo.one(BROKEN, path=OTHER)
    assert repo.scopes(SUITE, "--base-ref", "base") == {SPEC: "checked"}


def test_naming_a_skill_checks_the_suite_that_measures_it(repo):
    repo.write(LEVY, "---\nname: levy\n---\n")
    repo.suite(top="tags: {skill: levy}", path=TAX)
    repo.suite(path="evals/fee/eval.yaml")
    assert repo.scopes("skills/levy") == {TAX: "checked"}


@pytest.mark.parametrize(
    ("src", "changed", "is_checked"),
    [
        ("../../common", "common/deep/a.py", True),
        ("../../common/deep/a.py", "common/deep/a.py", True),
        ("../../common", "common-two/a.py", False),
        ("${FROM}", "common/deep/a.py", True),
        ("inner/a.py", "evals/tax/inner/a.py", True),
        ("../../first", "common/deep/a.py", True),
    ],
)
def test_a_suite_is_checked_when_a_file_that_it_stages_changes(repo, src, changed, is_checked):
    repo.write(".vally.yaml", "params: {FROM: ../../common}")
    repo.write("common/deep/a.py", "")
    repo.write("evals/tax/inner/a.py", "")
    (repo.root / "first").symlink_to("second")
    (repo.root / "second").symlink_to("common")
    repo.suite(path="evals/tax/inner/eval.yaml")
    repo.one(files(f"{src} -> a"), path=TAX)
    repo.base()
    repo.write(changed, "a = 1\n")
    assert (repo.scopes().get(TAX) == "checked") == is_checked


def test_a_percent_sign_is_escaped_in_an_annotation(repo):
    repo.one(files("a%0Ab"), path="evals/50%25/eval.yaml")
    repo.commit()
    out = repo.run("--format", "github").out
    assert "file=evals/50%2525/eval.yaml," in out
    assert "a%250Ab" in out


def test_a_finding_that_a_new_pin_puts_in_doubt_is_not_new(repo):
    repo.write(SPEC, spec_text().removeprefix("name: totals\n"))
    repo.base()
    repo.pin("0.13.0")
    (finding,) = repo.report("--all")["findings"]
    assert (finding["severity"], finding["new"]) == ("warning", False)


def test_a_skill_that_a_params_file_leaves_with_no_suite_is_reported(repo):
    repo.write(LEVY, "--- # <- skill-without-eval\nname: levy\n---\n")
    repo.suite()
    repo.suite(top="tags: {skill: '${A}'}", path=TAX)
    repo.write("evals/tax/eval.params.yaml", "params: {A: levy}")
    repo.base()
    repo.write("evals/tax/eval.params.yaml", "params: {A: other}")
    assert repo.verify()["findings"][0]["new"]


def test_an_excluded_skill_needs_no_suite(repo):
    repo.suite()
    repo.write(REFUNDS, " # <- skill-without-eval")
    repo.write(LEVY, "")
    repo.write(".evalgate.yaml", "exclude: [skills]")
    repo.verify()


@pytest.mark.parametrize("folder", ["", "evals/"])
@pytest.mark.parametrize("src", ["inner/deep/a.py", "inner", "."])
def test_naming_a_nested_suites_file_checks_the_outer_suite_that_stages_it(repo, folder, src):
    repo.write(f"{folder}inner/deep/a.py", "")
    repo.suite(path=f"{folder}inner/eval.yaml")
    repo.one(files(f"{src} -> a"), path=f"{folder}eval.yaml")
    assert list(repo.scopes(f"{folder}inner/deep/a.py")) == [f"{folder}eval.yaml", f"{folder}inner/eval.yaml"]


def test_a_file_that_a_named_environment_stages_counts_as_the_suites(repo):
    repo.write("evals/.vally.yaml", "environments: {shop: {files: [{src: ../../common, dest: a}]}}")
    repo.write("common/a.py", "")
    repo.suite(top="environment: shop", path=TAX)
    repo.base()
    repo.write("common/a.py", "a = 1\n")
    assert repo.scopes() == {TAX: "checked"}


def test_a_path_takes_no_changed_suite_that_only_might_use_it(repo):
    repo.suite()
    repo.base()
    repo.one("rubric: ['${A=a}']", path=TAX)
    assert repo.scopes(SPEC, "--base-ref", "base") == {SPEC: "checked"}


def test_a_first_commit_has_no_base(repo):
    repo.suite(more=2)
    repo.write(ALLOWLIST, f"{SPEC}\nevals/gone/eval.yaml")
    repo.git("add", "--all")
    repo.git("commit", "--amend", "--no-edit")
    report = repo.report("--format", "json", commit=False)
    assert (report["base"], report["passed"], report["suites"][0]["votes_at_base"]) == (None, False, None)
    assert [each["rule"] for each in report["findings"]] == ["allowlist-stale", "allowlisted"]


def test_a_suite_that_include_loses_is_listed_once(repo):
    repo.suite()
    repo.write(".evalgate.yaml", "include: [cases/*.yaml]")
    repo.base()
    repo.write(".evalgate.yaml", "")
    repo.suite(more=2, mark="# <- underpowered", path="cases/a.yaml")
    assert [suite["path"] for suite in repo.verify()["suites"]] == ["cases/a.yaml"]


def test_an_exemption_that_the_trusted_branch_has_since_granted_holds(repo, monkeypatch):
    repo.suite(more=2)
    repo.suite(more=2, path=TAX)
    repo.write(ALLOWLIST, TAX)
    base = repo.base()
    repo.write(ALLOWLIST, f"{TAX}\n{SPEC}")
    later = repo.commit()
    repo.git("checkout", "--quiet", base)
    repo.suite(more=3)
    repo.suite(more=3, path=TAX)
    monkeypatch.chdir(repo.root)
    git = open_repository()
    passed = [
        check(Revision(git, base), Selection(), Choices(trusted=Revision(git, each).base)).passed
        for each in (base, later)
    ]
    assert passed == [False, True]


def test_a_version_past_the_known_ones_is_named_in_a_note(repo):
    repo.suite()
    repo.pin("0.99.0")
    assert "0.99" in repo.report()["notes"][0]


def test_the_skill_at_the_top_of_a_repository_is_a_target(repo):
    repo.write("SKILL.md", "---\nname: levy\n---\n")
    repo.suite(top="tags: {skill: levy}", path=TAX)
    assert repo.report()["suites"][0]["target"] == "."


@pytest.mark.parametrize(("strict", "passing"), [(False, ["notice", "warning"]), (True, ["notice"])])
def test_the_levels_that_fail_mutate(strict, passing):
    def passes(level):
        finding = Finding("mutant-survives", level, None, "", "", None, None, None, "")
        return ProofReport([finding], [], False, strict).passed

    assert [level.label for level in Severity if level and passes(level)] == passing


def test_naming_an_agent_checks_its_suite(repo):
    repo.write("plugins/shop/agents/clerk.agent.md", "")
    repo.suite(path="tests/shop/agent.clerk/eval.yaml")
    assert repo.scopes("plugins/shop/agents/clerk.agent.md") == {"tests/shop/agent.clerk/eval.yaml": "checked"}


def test_a_new_allowlist_line_affects_its_suite(repo):
    repo.suite(more=2)
    repo.write(ALLOWLIST, "")
    repo.base()
    repo.write(ALLOWLIST, SPEC)
    assert ages(repo) == [("allowlist-growth", True), ("allowlisted", True)]


def test_a_first_plugin_affects_the_suites_whose_skills_it_lacks(repo):
    repo.suite()
    repo.git("rm", "-r", "plugins")
    repo.write(".evalgate.yaml", "preset: skills")
    repo.base()
    repo.write("plugins/README.md", "")
    assert ages(repo) == [("target-missing", True)]
