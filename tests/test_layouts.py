"""Which files are suites, which skill each measures, and how the repository runs Vally."""

import pytest
from building import ALLOWLIST, SPEC, grader, spec_text

HOME = "evals/cart/eval.yaml"
SOUND = spec_text(more=1)
WAZA = "name: a\nconfig: {trials_per_task: 1}\ngraders: [{type: text}]\ntasks: [tasks/*.yaml]\n"
EXPERIMENT = "name: a\nbaseline: a\nvariants: {a: {}, b: {}}\nevals: "


def write_all(repo, files):
    for path, text in files.items():
        repo.write(path, text)


def skill(repo, home, name=""):
    repo.write(f"{home}/SKILL.md", f"---\r\nname: '{name or home.split('/')[-1]}'\r\n---\r\n")


def invocation(config):
    return grader("skill-invocation", config)


@pytest.mark.parametrize(
    ("path", "text", "others", "is_suite"),
    [
        ("evals/tax/eval.yml", "name: tax\nstimulus: []", {}, True),
        ("evals/tax/eval.yaml", "name: tax\ndefaults: {}\ntests: []", {}, True),
        ("evals/tax/eval.yaml", "name: [", {}, True),
        ("evals/tax/eval.yaml", "", {}, True),
        ("evals/tax/eval.yaml", WAZA, {}, False),
        ("evals/tax/eval.yaml", "prompts: [a]\nproviders: [b]", {}, False),
        ("evals/.cache/eval.yaml", "name: tax", {}, False),
        ("checks/tax/eval.yaml", "name: tax", {}, False),
        ("checks/tax/eval.yaml", "name: tax", {".vally.yaml": "paths: {evals: ./checks/}"}, True),
        ("a/evals/tax/eval.yaml", "name: tax", {"a/.vally.yaml": ""}, True),
        ("evals/tax.case.yaml", "name: tax", {".vally.yaml": "paths: {evalFilenames: '*.case.yaml'}"}, True),
        ("evals/stimuli/tax.yaml", SOUND, {}, False),
        (".github/skills/a/tests/tokens.vally.yaml", SOUND, {}, True),
        ("a/eval.yaml", "scenarios: []", {}, True),
        ("a/eval.yaml", "scenarios: []", {"a/eval.vally.yaml": SOUND}, False),
        ("tests/shop/waza/eval.yaml", WAZA, {}, False),
        ("tests/shop/fixtures/eval.yaml", SOUND, {}, True),
        ("evals/cart/fixtures/app/eval.yaml", SOUND, {}, False),
        ("runner/testdata/eval.yaml", SOUND, {}, False),
        ("runner/testdata/eval.yaml", SOUND, {".evalgate.yaml": "include: [runner/**]"}, True),
        ("cases/tax.yaml", "name: tax", {".vally.yaml": "suites: {ci: {evals: ['cases/**/*.yaml']}}"}, True),
        ("cases/fixtures/tax.yaml", SOUND, {".vally.yaml": "suites: {ci: {evals: ['cases/**/*.yaml']}}"}, False),
        ("cases/fixtures/tax.yaml", SOUND, {".vally.yaml": "suites: {ci: {evals: [cases/fixtures/tax.yaml]}}"}, True),
        ("cases/tax.yaml", SOUND, {"runs/nightly.yaml": EXPERIMENT + "[../cases/*.yaml]"}, True),
        ("cases/tax.yaml", SOUND, {"nightly-eval.yaml": EXPERIMENT + "['cases/!(agent.*).yaml']"}, True),
        ("cases/agent.a.yaml", SOUND, {"nightly.yaml": EXPERIMENT + "['cases/!(agent.*).yaml']"}, False),
        ("evals/tax.experiment.yaml", EXPERIMENT + "['**/*.yaml']", {}, False),
    ],
)
def test_which_files_are_suites(repo, path, text, others, is_suite):
    write_all(repo, {HOME: SOUND, path: text, **others})
    assert (path in repo.scopes("--all")) == is_suite


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (".vally.yaml", "suites: {}", "suites: {ci: {evals: [cases/tax.yaml]}}"),
        ("nightly.yaml", EXPERIMENT + f"[{HOME}]", EXPERIMENT + "[cases/tax.yaml]"),
    ],
)
def test_a_list_answers_for_a_spec_that_it_gains(repo, path, before, after):
    write_all(repo, {HOME: SOUND, "cases/tax.yaml": "name: tax", path: before})
    repo.base()
    repo.write(path, after)
    assert [each["path"] for each in repo.report()["findings"]] == ["cases/tax.yaml"]


@pytest.mark.parametrize(
    ("files", "has_policy"),
    [
        ({}, False),
        ({SPEC: SOUND}, True),
        ({ALLOWLIST: ""}, True),
        ({".evalgate.yaml": "allowlist: debt.txt", "debt.txt": ""}, True),
        ({".evalgate.yaml": "preset: skills"}, True),
        ({".evalgate.yaml": "preset: vally", SPEC: SOUND}, False),
        ({"tests/shop/waza/eval.yaml": WAZA, "tests/shop/vally/eval.yaml": SOUND}, False),
        ({"tests/cart/eval/eval.yaml": SOUND}, False),
    ],
)
def test_the_preset_follows_the_layout(repo, files, has_policy):
    write_all(repo, {HOME: SOUND, **files})
    assert ("underpowered" in {each["rule"] for each in repo.report("--all")["findings"]}) == has_policy


def test_a_change_cannot_drop_the_policy_by_moving_its_suites(repo):
    repo.suite()
    repo.base()
    repo.git("rm", "--quiet", SPEC)
    repo.write(HOME, SOUND)
    assert "underpowered" in {each["rule"] for each in repo.report()["findings"]}


@pytest.mark.parametrize(
    ("path", "top", "keys", "target"),
    [
        (SPEC, "tags: {skill: tax}", "", "plugins/shop/skills/cart-totals"),
        ("tests/shop/tax/eval.yaml", "", "", None),
        ("tests/skills/tax/eval.yaml", "", "", "skills/tax"),
        ("skills/tax/evals/deep/eval.yaml", "tags: {skill: basket}", "", "skills/tax"),
        ("evals/tax/eval.yaml", "tags: {skill: basket}", "", "skills/tax"),
        ("evals/basket/eval.yaml", "", "", "skills/b"),
        ("evals/twin/eval.yaml", "", "", None),
        ("evals/twin/eval.yaml", "environment: {skills: [../../b/twin]}", "", "b/twin"),
        (HOME, "tags: {skill: tax}", "tags: {skill: basket}", "skills/tax"),
        (HOME, "", "tags: {skill: [basket]}", "skills/b"),
        (HOME, "environment: {skills: [../../skills/tax/SKILL.md]}", "", "skills/tax"),
        (HOME, "environment: {skills: [../../skills/tax/]}", invocation("required: [basket]"), "skills/tax"),
        (
            HOME,
            "environment: {skills: [../../skills/tax, ../../skills/b]}",
            invocation("required: [tax]"),
            "skills/tax",
        ),
        (HOME, "", invocation("required: [tax, basket]"), None),
        (HOME, "", invocation("required: [tax, from-elsewhere]"), None),
    ],
)
def test_a_suites_target(repo, path, top, keys, target):
    for home in ("skills/tax", "a/twin", "b/twin", "evals/x/fixtures/tax", "evals/x/fixture/tax"):
        skill(repo, home)
    skill(repo, "skills/b", "basket")
    skill(repo, "old/basket", "legacy")
    repo.one(keys, top=top, path=path)
    assert [suite["target"] for suite in repo.report("--all")["suites"]] == [target]


def test_a_skill_has_a_suite_if_any_clue_names_it(repo):
    for name in ("tax", "cart", "refunds"):
        skill(repo, f"skills/{name}")
    repo.write(".evalgate.yaml", "rules: {skill-without-eval: warning}")
    repo.one(invocation("required: [tax, cart-totals]"), path=HOME)
    found = [each["path"] for each in repo.report("--all")["findings"] if each["rule"] == "skill-without-eval"]
    assert found == ["skills/refunds/SKILL.md"]


@pytest.mark.parametrize(
    ("preset", "config", "guards"),
    [
        ("vally", "disallowed: [cart]", 1),
        ("vally", "disallowed: [tax]", 0),
        ("vally", "disallowed: [cart], required: [tax]", 0),
        ("skills", "disallowed: [cart]", 0),
    ],
)
def test_routing_guards(repo, preset, config, guards):
    skill(repo, "skills/cart")
    repo.write(".evalgate.yaml", f"preset: {preset}")
    repo.one(invocation(config), path=HOME)
    assert repo.report("--all")["suites"][0]["dormancy_guards"] == guards


@pytest.mark.parametrize(
    ("path", "text", "counts"),
    [
        (".github/workflows/a.yml", "run: |\n  npx vally eval \\\n    FLAG x", True),
        ("evals/package.json", '{"scripts": {"eval": "vally eval FLAG=x"}}', True),
        ("eng/scripts/Invoke-Evals.ps1", "& vally eval `\r\n  FLAG x\r\n", True),
        ("tests/vally/run.ts", "spawn(cli, ['eval', 'FLAG', x])", True),
        ("evals/run", "#!/bin/sh\nvally eval FLAG x", True),
        ("packages/runtime/evals/run.mjs", "execFileSync(vally, ['FLAG', x])", True),
        ("src/checks/run.sh", "vally eval FLAG x", True),
        ("mise.toml", "run = 'vally eval FLAG x'", True),
        ("run.sh", "# vally eval FLAG x\nvally eval", False),
        ("run.sh", "other-tool FLAG x", False),
        ("run.sh", "vally eval FLAGs x", False),
        ("README.md", "vally eval FLAG x", False),
        ("evals/cart/fixtures/run.sh", "vally eval FLAG x", False),
    ],
)
def test_flags_in_scripts(repo, path, text, counts):
    repo.write(path, "\n".join(text.replace("FLAG", flag) for flag in ("--grader-plugin", "--param")))
    repo.one("graders: [{type: screenshot}, {type: pairwise}, {type: promt}]", top="description: ${WHY}", path=HOME)
    found = [(each["rule"], each["severity"]) for each in repo.report()["findings"] if each["path"] == HOME]
    assert found == [
        ("param-undefined", "warning" if counts else "error"),
        *[("unknown-grader", "error")] * (2 if counts else 3),
    ]


def test_a_script_answers_for_a_flag_that_it_drops(repo):
    repo.write("evals/run", "vally eval --grader-plugin ./graders.js")
    repo.one(grader("screenshot", mark="# <- unknown-grader"), path="checks/eval.yaml")
    repo.base()
    repo.write("evals/run", "vally eval")
    repo.verify()


def test_an_experiment_brings_its_own_project_file(repo):
    repo.write("evals/.vally.yaml", "paths: {evals: .}")
    repo.write("runs/.vally.yaml", "environments: {shop: {commands: [git init]}}\nparams: {WHY: tax}")
    repo.write("runs/nightly.yaml", EXPERIMENT + f"[../{HOME}]")
    repo.one("environment: shop", top="description: ${WHY}", path=HOME)
    repo.verify()


@pytest.mark.parametrize(("path", "votes"), [(".vally.yaml", 4), ("evals/cart/eval.params.yaml", 2)])
def test_zip_pairs_lists_only_in_a_params_file(repo, path, votes):
    repo.write(path, "params:\n  A: !zip [a, b]\n  B: !zip [c, d]")
    repo.suite("- name: Case\n  prompt: Is ${A} above ${B}?\n  graders: [{type: prompt}]", more=0, path=HOME)
    assert repo.verify()["suites"][0]["votes"] == votes
