import copy
import json
import random
import re
from collections import Counter

import pytest
import yaml
from building import ALLOWLIST, OTHER, SPEC, SUITE, block, stimulus
from fuzz_targets import repaired


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("'config': {runs: 3} # why", "'defaults': {runs: 3} # why"),
        ("config:\n  runs: 3 # why\n  model: a\ndefaults:\n  model: a", "defaults:\n  model: a\n  runs: 3 # why"),
        ("executionShard: 2 # why\nname: a", 'tags:\n  executionShard: "2" # why\nname: a'),
        ("tags: {a: b}\nexecutionShard: 'c' # why", "tags: {a: b, executionShard: 'c'}\n# why"),
        ("stimuli:\n- timeout: 600\n  name: a", "stimuli:\n- constraints:\n    max_duration: 600s\n  name: a"),
        (
            "stimuli:\n  - expect_activation: False\n    tags:\n      a: 1",
            'stimuli:\n  - tags:\n      a: "1"\n      expect_activation: "false"',
        ),
        (
            """
            stimuli:
              - graders:
                  - type: prompt
                constraints:
                  # No edits.
                  reject_tools: [mcp.edit]
                  max_turns: 3
            """,
            r"""
            stimuli:
              - graders:
                  - type: prompt
                  # No edits.
                  - type: tool-calls
                    config:
                      disallowed:
                        - ^mcp\.edit$
                constraints:
                  max_turns: 3
            """,
        ),
        (
            "stimuli: [{constraints: {reject_skills: ['*'], reject_tools: []}}]",
            'stimuli: [{graders: [{type: skill-invocation, config: {disallowed: ["*"]}}]}]',
        ),
        ("stimuli:\n- prompt: Fix #12 now # reworded", 'stimuli:\n- prompt: "Fix #12 now" # reworded'),
        (
            'stimuli:\n- rubric:\n  - Keeps the\n    "old" #if block\n  - Says: it\'s off',
            'stimuli:\n- rubric:\n  - \'Keeps the\n    "old" #if block\'\n  - "Says: it\'s off"',
        ),
        ("stimuli:\n- timeout: 5m # evalgate: ignore[stimulus-timeout] ours",) * 2,
    ],
)
def test_only_the_text_concerned_changes(before, after):
    text, _, left = repaired(block(before))
    assert (text, left) == (block(after), [])


def some_spec(chance):
    """A spec with removed forms, and the data that it should hold afterwards."""

    def maybe(**entries):
        return {key: value for key, value in entries.items() if chance.random() < 0.5}

    lists = {"tools": ["bash", "a.b"], "skills": ["tax"]}
    shared = {
        "constraints": maybe(
            max_turns=3, expect_tools=lists["tools"], reject_tools=["edit"], reject_skills=lists["skills"]
        ),
        "graders": chance.choice([[], None, [{"type": "prompt", "config": {"prompt": "Be\nstrict # really\n"}}]]),
        "tags": chance.choice([{}, {"area": "größe"}]),
    }
    stimuli = []
    for number in range(chance.randint(1, 3)):
        own = {key: value if chance.random() < 0.5 else copy.deepcopy(value) for key, value in maybe(**shared).items()}
        entries = [("name", f"Case {number}"), ("prompt", "Why? # not a comment"), *own.items()]
        entries += maybe(timeout="5m", expect_activation=False, deny_shell=True).items()
        stimuli.append(dict(chance.sample(entries, len(entries))))
    top = [
        ("name", "n"),
        ("stimuli", stimuli),
        *maybe(
            config={"runs": 2, "executor": {"name": "x"}}, defaults={"runs": 2}, executionShard="b", tags={"a": "b"}
        ).items(),
    ]
    spec = dict(chance.sample(top, len(top)))

    expected = json.loads(json.dumps(spec))
    expected["defaults"] = expected.get("defaults", {}) | expected.pop("config", {})
    expected["tags"] = expected.get("tags", {}) | (
        {"executionShard": expected.pop("executionShard")} if "executionShard" in spec else {}
    )
    for each in expected["stimuli"]:
        each["tags"] = each.get("tags", {}) | {
            key: str(each.pop(key)).lower() for key in ("expect_activation", "deny_shell") if key in each
        }
        limits = each.setdefault("constraints", {})
        limits |= {"max_duration": each.pop("timeout")} if "timeout" in each else {}
        for key in [key for key in limits if key.endswith(("_tools", "_skills"))]:
            kind = "tool-calls" if key.endswith("tools") else "skill-invocation"
            names = [f"^{re.escape(name)}$" if kind == "tool-calls" else name for name in limits.pop(key)]
            each["graders"] = [
                *(each.get("graders") or []),
                {"type": kind, "config": {"required" if "expect" in key else "disallowed": names}},
            ]
    return spec, expected


def without_empty_sections(spec):
    def tidy(mapping):
        return {key: value for key, value in mapping.items() if value}

    return tidy(spec) | {"stimuli": [tidy(each) for each in spec["stimuli"]]}


def with_comments(text, chance):
    data, lines = yaml.safe_load(text), text.splitlines()
    for number in range(6):
        index, commented = chance.randrange(len(lines)), lines.copy()
        margin = re.match(" *", lines[index])[0]
        commented[index] = chance.choice(
            [f"{lines[index]} # note {number}", f"{margin}# note {number}\n{lines[index]}"]
        )
        try:
            lines = commented if yaml.safe_load("\n".join(commented)) == data else lines
        except yaml.YAMLError:
            continue
    return "\n".join(lines) + chance.choice(["", "\n"])


@pytest.mark.parametrize("seed", range(10))
def test_no_other_data_changes(repo, seed):
    chance, cases = random.Random(seed), {}
    for number in range(15):
        spec, expected = some_spec(chance)
        text = yaml.dump(
            spec,
            default_flow_style=chance.choice([False, False, None, True]),
            sort_keys=False,
            allow_unicode=True,
            indent=chance.choice([2, 4]),
        )
        text = chance.choice(["", "\ufeff"]) + with_comments(text, chance).replace("\n", chance.choice(["\n", "\r\n"]))
        cases[f"evals/{number}/eval.yaml"] = text, expected
        repo.write(f"evals/{number}/eval.yaml", text.encode())
    done = repo.run("fix")
    assert done.status == 0, done.out
    for path, (before, expected) in cases.items():
        after = repo.read(path)
        assert without_empty_sections(yaml.safe_load(after)) == without_empty_sections(expected), before
        assert Counter(re.findall(r"# note \d", after)) == Counter(re.findall(r"# note \d", before)), before
        assert after.startswith("\ufeff") == before.startswith("\ufeff")
        assert after.count("\r\n") == (after.count("\n") if "\r\n" in before else 0)
    assert repo.run("fix").out == "Nothing to repair.\n"


def test_placeholders_and_stray_bytes_are_kept(repo):
    repo.write(SPEC, b"name: \xe9\nstimuli:\n- {timeout: ${LIMIT=5m}, prompt: '$${HOME}'}\n")
    repo.run("fix")
    assert (
        repo.root / SPEC
    ).read_bytes() == b"name: \xe9\nstimuli:\n- {constraints: {max_duration: \"${LIMIT=5m}\"}, prompt: '$${HOME}'}\n"


def test_what_is_marked_fixable_is_fixed(repo):
    repo.one(
        "timeout: 5m\ntags: {live: true}\nrubric:\n  - Says: no\n  - Keeps #if\nconstraints: {reject_skills: ['*']}",
        top="config: {}",
    )
    before = repo.report()["findings"]
    assert [each["rule"] for each in before if not each["fixable"]] == ["target-skill-excluded"]
    assert repo.run("fix").out.endswith(f"Made {len(before) - 1} repairs in 1 file.\n")
    assert [each["rule"] for each in repo.report()["findings"]] == ["target-skill-excluded"]


def test_a_conflict_is_left_with_an_explanation(repo):
    repo.one("timeout: 5m", top="config: {runs: 2}\ndefaults: {runs: 3}")
    done = repo.run("fix")
    assert done.status == 1
    assert (
        f"{SPEC}:2: not repaired: `config` must be moved to `defaults` by hand, because `defaults.runs` is already set"
        in done.out
    )
    assert "config: {runs: 2}\ndefaults: {runs: 3}" in repo.read(SPEC)
    assert "max_duration" in repo.read(SPEC)


def test_diff_writes_nothing_and_applies(repo):
    odd = "tests/shop/größe 1/eval.yaml"
    repo.write(odd, f"config: {{}}\r\nstimuli:\r\n{stimulus()}".rstrip().encode())
    repo.one("timeout: 5m")
    (repo.root / SPEC).chmod(0o755)
    repo.commit()
    patch = repo.run("fix", "--diff").out
    assert repo.git("status", "--porcelain") == ""
    repo.run("fix")
    fixed = repo.git("diff")
    assert "old mode" not in fixed
    repo.git("checkout", ".")
    repo.git("apply", text=patch.encode())
    assert repo.git("diff") == fixed != ""


def test_a_link_out_of_the_repository_is_not_followed(repo, tmp_path):
    (tmp_path / "outside.yaml").write_text("config: {}\n")
    repo.link("eval.yaml", tmp_path / "outside.yaml")
    assert repo.run("fix").status == 1
    assert (tmp_path / "outside.yaml").read_text() == "config: {}\n"


def test_paths_limit_the_repairs(repo):
    repo.one("timeout: 5m")
    repo.one("timeout: 5m", path=OTHER)
    repo.write(ALLOWLIST, f"{SPEC}\n{OTHER}\n")
    repo.run("fix", SUITE)
    assert ("timeout" in repo.read(SPEC), "timeout" in repo.read(OTHER), repo.read(ALLOWLIST)) == (
        False,
        True,
        f"{OTHER}\n",
    )


def test_allowlist_lines(repo):
    repo.suite(more=2)
    repo.suite(path=OTHER)
    repo.write(ALLOWLIST, f"# Debt\r\n{SPEC}\r\n{SPEC}\r\n{OTHER} # big now\r\ntests/gone/a/eval.yaml".encode())
    repo.commit()
    repo.git("mv", SUITE, "tests/shop/basket")
    repo.commit()
    repo.run("fix")
    assert repo.read(ALLOWLIST) == "# Debt\r\ntests/shop/basket/eval.yaml\r\n# big now\r\n"


def test_a_repeated_key_is_not_lost():
    text = "{name: a, executionShard: b, name: c, tags: {}}"
    assert "name: c" in repaired(text).text


def test_a_moved_suite_keeps_its_exemption(repo):
    repo.suite(more=3)
    repo.write(ALLOWLIST, f"{SPEC}\n")
    repo.base()
    (repo.root / SUITE).rename(repo.root / "tests/shop/halfway")
    done = repo.run("fix")
    assert (done.status, "git add" in done.out, repo.read(ALLOWLIST)) == (1, True, f"{SPEC}\n")
    repo.commit()
    repo.commit()
    repo.git("mv", "tests/shop/halfway", "tests/shop/refunds")
    assert (repo.run("fix").status, repo.read(ALLOWLIST)) == (0, f"{OTHER}\n")


@pytest.mark.parametrize("graders", ["\n  - type: prompt", " [{type: prompt}]"])
def test_a_suppression_still_holds_after_a_move(repo, graders):
    rejection = "constraints:\n  reject_skills: [cart-totals] # evalgate: ignore[target-skill-excluded] on purpose"
    repo.one(f"graders:{graders}", rejection)
    assert repo.run("fix").status == 0
    assert repo.report()["findings"] == []
