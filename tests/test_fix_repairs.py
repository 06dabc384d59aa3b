"""What `fix` repairs, what it leaves, and what it says about both."""

import random
import re

import pytest
import yaml
from building import SPEC, SUITE, block, files, grader, spec_text, stimulus
from fuzz_targets import CONFIG, MemoryTree, repaired
from mutating import mutate_data
from valid_specs import SPECS

from evalgate.engine.snapshot import Snapshot
from evalgate.fix import draft
from evalgate.fix.edits import apply_edits
from evalgate.layout.files import Files

TAX = "graders:\n  - {type: output-contains, config: {substring: tax}}"


def fixable(repo):
    return [each["fixable"] for each in repo.report()["findings"] if each["rule"] != "rubric-without-judge"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("rubrik: [Found it] # why", "rubric: [Found it] # why"),
        ("constraints: {'max-turns': 3}", "constraints: {'max_turns': 3}"),
        ("constraints: {max_turns: '3'}", "constraints: {max_turns: 3}"),
        (grader("'output-match'", "pattern: tax"), grader("'output-matches'", "pattern: tax")),
        (grader("output-contains", "subtsring: tax"), TAX),
        (TAX.replace("config", "confg"), TAX),
        (grader("output-contains", "substring: 1.10"), grader("output-contains", 'substring: "1.10"')),
        (TAX.replace("tax", "tax, case_sensitive: 'true'"), TAX.replace("tax", "tax, case_sensitive: true")),
        (grader("prompt", "scoring: Binary"), grader("prompt", "scoring: binary")),
        (files("./Fixtures/App/"), files("./fixtures/app/")),
        (
            "tags: {expect_activation: 'flase'}\nrubric: [Declined]",
            "tags: {expect_activation: 'false'}\nrubric: [Declined]",
        ),
        ("category: 2", 'tags:\n  category: "2"'),
    ],
)
def test_sure_repairs(repo, before, after):
    if "Fixtures" in before:
        repo.cart()
    repo.one(before)
    assert fixable(repo) == [True]
    assert repo.run("fix").status == 0
    assert (repo.read(SPEC), fixable(repo)) == (spec_text(stimulus(after)), [])


@pytest.mark.parametrize(
    ("keys", "top"),
    [
        ("graders:\n  - type: output-contains\n    config:\n      substring: rounding #keep in step", ""),
        ("constraints: {min_turns: 3}", ""),
        ("rubric: [a]\nrubrik: [b]", ""),
        ("rubrik: [a]\nrubrics: [b]", ""),
        ("turn: 2", ""),
        ("timeout: 5m\ntimeout: 6m", ""),
        ("expected: Paris", ""),
        ("timeout: 600000", ""),
        ("timeout: 5", ""),
        ("", "defaults: {mode: fast}"),
        ("", "retries: 3"),
        ("", "area: a\ntags: {area: b}"),
        ("", "defaults: {runs: &runs '3', model: *runs}"),
        ("", "scoring: {weights: {prompt: 0}}"),
        (grader("output-contains", "pattern: a+"), ""),
        (grader("prompt", "scoring: scale_1_7"), ""),
        (grader("pairwise"), ""),
        (files("fixtures/apps"), ""),
        ("graders: [&judge {type: prompt, name: judge}, *judge]", ""),
        ("constraints: {expect_tools: [bash]}", "scoring: {weights: {prompt: 1}}"),
        ("constraints: {expect_skills: ['*']}", ""),
        ("constraints: {expect_tools: [bash], reject_tools: [bash]}", ""),
    ],
)
def test_what_is_ambiguous_is_left(repo, keys, top):
    repo.cart()
    repo.one(keys, top=top)
    before = repo.read(SPEC)
    assert set(fixable(repo)) == {False}
    repo.run("fix")
    assert repo.read(SPEC) == before


def test_a_defect_in_another_file_is_not_marked(repo):
    repo.write(".vally.yaml", "environments: {shop: {comands: [make]}}")
    repo.one("agent_environment: shop")
    assert fixable(repo) == [False]


def test_a_plugin_may_own_a_type_that_looks_like_a_typo(repo):
    repo.write(".vally.yaml", "plugins: {grader: [./graders.js]}")
    repo.one(grader("output-contain", "substring: tax"))
    assert repo.run("fix").out == "Nothing to repair.\n"


def test_a_rule_that_is_off_is_not_repaired(repo):
    repo.write(".evalgate.yaml", "rules: {config-alias: off}")
    repo.suite(top="config: {runs: 2}")
    assert repo.run("fix").out == "Nothing to repair.\n"


@pytest.mark.parametrize(("listed", "added"), [("^bash$, {name: edit}", None), ("bash", ["^edit$"])])
def test_a_check_that_is_there_is_not_added_again(repo, listed, added):
    repo.one("constraints: {reject_tools: [bash, edit]}", grader("tool-calls", f"disallowed: [{listed}]"))
    out = repo.run("fix").out
    fixed = yaml.safe_load(repo.read(SPEC))["stimuli"][0]
    assert ("constraints" in fixed, "note:" in out) == (False, bool(added))
    assert [each["config"]["disallowed"] for each in fixed["graders"][1:]] == ([added] if added else [])


@pytest.mark.parametrize(
    ("keys", "top", "note"),
    [
        ("timeout: 600", "", "`timeout` had no effect, and now ends a trial after `600s`"),
        ("constraints: {reject_tools: [edit]}", "", "is now a `tool-calls` grader that can fail a trial"),
        ("constraints: {reject_tools: [edit]}", "scoring: {threshold: 0.8}", "the threshold of 0.8 still fits"),
        ("constraints: {reject_skills: ['*']}", "", "It always passes"),
        ("", "defaults: {rusn: 3, modle: large}", "`modle` is now `model`, and takes effect"),
        ("", "area: tax", "the filters on it in `.vally.yaml` apply"),
    ],
)
def test_a_change_to_a_run_is_said(repo, keys, top, note):
    repo.write(".vally.yaml", "suites: {tax: {filter: {area: tax}}}")
    repo.one(keys, top=top)
    assert note in repo.run("fix").out


def test_a_read_only_file_stays(repo):
    repo.one("timeout: 5m")
    (repo.root / SPEC).chmod(0o444)
    done = repo.run("fix")
    assert (done.status, "read-only" in done.out, "timeout" in repo.read(SPEC)) == (1, True, True)


@pytest.mark.parametrize("defect", ["config: {runs: 2}", "tags: {live: true}"])
def test_an_edit_that_changes_other_data_is_not_kept(monkeypatch, defect):
    monkeypatch.setattr(draft, "apply_edits", lambda *given: apply_edits(*given).replace("a cent", "a mile"))
    text, done, left = repaired(spec_text(top=defect))
    assert (text, done, [line for line, _ in left]) == (spec_text(top=defect), [], [2])


OLD = """
    name: totals
    area: billing # for the dashboard
    config: {runs: 2}
    scoring:
      weights:
        prompt: 2 # the judge
        tool-calls: 1
    stimuli:
      - name: First
        prompt: Why is order 7 a cent off?
        expect_activation: true
        timeout: 9m
        tags: {live: true}
        graders:
          - {type: prompt, name: "Names_theCause"} # one
          - {type: prompt, name: tool-calls}
          - {type: tool-calls, name: judge, config: {required: [bash]}}
          - {type: prompt, name: judge}
    """
NEW = """
    name: totals
    tags:
      area: billing # for the dashboard
    defaults: {runs: 2}
    scoring:
      weights:
        prompt: 0.6667 # the judge
        tool-calls: 0.3333
    stimuli:
      - name: First
        prompt: Why is order 7 a cent off?
        constraints:
          max_duration: 9m
        tags: {live: "true", expect_activation: "true"}
        graders:
          - {type: prompt, name: "names-the-cause"} # one
          - {type: prompt, name: tool-calls-2}
          - {type: tool-calls, name: judge, config: {required: [bash]}}
          - {type: prompt, name: judge-2}
    """


@pytest.fixture
def old(repo):
    repo.pin("0.6.0")
    repo.write(SPEC, block(OLD))
    repo.base()
    return repo


def test_without_the_flag_the_pin_decides(old):
    old.run("fix")
    kept = ("\narea: billing", "\nconfig:", "prompt: 2 ", "Names_theCause", "\n    expect_activation: true")
    assert [text for text in kept if text not in old.read(SPEC)] == []


def test_an_upgrade_is_migration_only(old):
    assert old.run("fix", "--vally-version", "0.19").status == 0
    assert old.read(SPEC) == block(NEW)
    old.pin("0.19.0")
    assert (old.scopes(), old.report()["passed"]) == ({SPEC: "migration-only"}, True)


@pytest.mark.parametrize(
    ("was", "now", "scope"),
    [
        ("judge-2", "second-opinion", "migration-only"),
        ("0.6667 # the judge\n    tool-calls: 0.3333", "0.67\n    tool-calls: 0.33", "migration-only"),
        ("0.6667 # the judge\n    tool-calls: 0.3333", "0.5\n    tool-calls: 0.5", "checked"),
        ("area: billing", "area: tax", "checked"),
        ("9m", "8m", "checked"),
    ],
)
def test_an_upgrade_with_edits_by_hand(old, was, now, scope):
    old.write(SPEC, block(NEW).replace(was, now))
    old.pin("0.19.0")
    assert old.scopes() == {SPEC: scope}


def test_a_migration_in_a_loaded_skills_folder_is_no_change_to_the_skill(repo):
    inside = "plugins/shop/skills/cart-totals/evals/eval.yaml"
    repo.suite(top="config: {runs: 2}", path=inside)
    repo.suite(top="config: {runs: 2}\nagent_environment: {skills: [../../../plugins/shop/skills/cart-totals]}")
    repo.base()
    repo.run("fix")
    assert repo.scopes() == {SPEC: "migration-only", inside: "migration-only"}


def test_an_upgrade_lists_what_only_the_author_can_decide(old):
    old.write(SPEC, block(OLD) + "signatures: {a: b}\n")
    done = old.run("fix", "--vally-version", "0.19")
    assert done.status == 1
    assert f"{SPEC}:20: not repaired: `signatures` is not a key of the top level" in done.out


def test_scripts_that_mention_a_moved_key_are_listed(old):
    old.write("eng/adapt.mjs", "const guard = each.expect_activation === false;")
    old.write("eng/runs.py", "runs = load('eval.yaml')['config']['runs']")
    old.write("src/app.py", "port = settings['config']")
    old.write("docs/guards.md", "Set expect_activation.")
    old.write(f"{SUITE}/fixtures/app/a.js", "a.expect_activation")
    old.commit()
    out = old.run("fix", "--vally-version", "0.19", folder="docs").out
    assert re.findall(r"(?m)^  (\S+\.\w+): (.*)", out) == [
        ("eng/adapt.mjs", "`expect_activation`"),
        ("eng/runs.py", "`config`"),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_any_grader_names_become_valid_and_unique(seed):
    chance = random.Random(seed)
    words = ["a", "a-2", "A", "prompt", "completed", "Größe 1", "日本", "x" * 60, "x" * 70, "-", 7, "7", "true"]
    graders = [{"type": chance.choice(["prompt", "completed"]), "name": chance.choice(words)} for _ in range(12)]
    spec = {"name": "n", "stimuli": [{"name": "s", "prompt": "p", "graders": graders}]}
    text, _, left = repaired(yaml.dump(spec, allow_unicode=True))
    fixed = yaml.safe_load(text)["stimuli"][0]["graders"]
    names = [each["name"] for each in fixed]
    assert (len(set(names)), left) == (12, [])
    assert all(re.fullmatch("[a-z0-9][a-z0-9-]{0,59}", name) for name in names)
    assert not any(one["name"] == other["type"] for one in fixed for other in fixed if one is not other)


def test_a_grader_named_like_a_new_ones_type_is_renamed():
    keys = "constraints: {reject_tools: [edit]}", "graders: [{type: prompt, name: tool-calls}]"
    assert "name: tool-calls-2" in repaired(spec_text(stimulus(*keys))).text


def test_a_typo_that_a_move_brings_to_light_is_repaired_in_the_same_run():
    assert 'expect_activation: "false"' in repaired(spec_text(stimulus('expect_activation: "flase"'))).text


def test_the_letter_case_of_a_skills_path(repo):
    repo.suite(top="agent_environment: {skills: [../../skills/Tax]}", path="evals/a/eval.yaml")
    repo.write("skills/tax/SKILL.md", "")
    repo.commit()
    repo.run("fix")
    assert "[../../skills/tax]" in repo.read("evals/a/eval.yaml")


@pytest.mark.parametrize("seed", range(4))
def test_exactly_the_marked_findings_are_repaired(seed):
    chance = random.Random(seed)
    for _ in range(15):
        data = mutate_data(chance.choice([*SPECS, yaml.safe_load(block(OLD))]), chance)
        text = yaml.dump(data, default_flow_style=chance.choice([False, None]), sort_keys=False)
        slip = chance.choice(list(re.finditer(r"[a-z_-]{5,}|\n", text))).start() + 2
        text = text[:slip] + text[slip + 1 :]
        result = repaired(text)
        assert (result.text != text) == bool(marked(text)), text
        assert marked(result.text) == [], text


def marked(text):
    snapshot = Snapshot(Files(MemoryTree({SPEC: text.encode()})), CONFIG)
    return [each.message for each in snapshot.judge(snapshot.suite(SPEC)).findings if each.fixable]
