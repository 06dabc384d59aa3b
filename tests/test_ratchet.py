"""The allowlist, the config and suppressions, and what a change may do to them."""

import pytest
import yaml
from building import ALLOWLIST, OTHER, SPEC, SUITE, spec_text


@pytest.fixture
def indebted(repo):
    repo.suite(more=3)
    repo.suite(path=OTHER)
    repo.write(ALLOWLIST, f"# Debt\n{SPEC}\n")
    repo.base()
    return repo


def test_paying_off(indebted):
    indebted.suite()
    indebted.write(ALLOWLIST, "# Debt\n")
    report = indebted.verify()
    assert report["allowlist"] == {"path": ALLOWLIST, "added": [], "removed": [SPEC], "renamed": [], "remaining": 0}
    assert "Allowlist: 1 → 0: `shop/cart-totals` reached the floor; nothing added." in indebted.run().out


def test_a_rename_keeps_the_exemption(indebted):
    indebted.git("mv", SUITE, "tests/shop/basket")
    indebted.write(ALLOWLIST, "tests/shop/basket/eval.yaml")
    report = indebted.report()
    assert report["passed"]
    assert report["allowlist"]["renamed"] == [{"from": SPEC, "to": "tests/shop/basket/eval.yaml"}]


def test_swapping_one_entry_for_another_is_growth(indebted):
    indebted.suite()
    indebted.suite(more=2, path=OTHER, mark="# <- allowlisted")
    indebted.write(ALLOWLIST, f"{OTHER} # <- allowlist-growth")
    indebted.verify(ignoring=["target-missing"])


@pytest.mark.parametrize(
    "config",
    ["rules: {underpowered: warning}", "alpha: 0.3", "preset: vally", "exclude: [tests/shop/refunds]"],
)
def test_a_change_cannot_configure_its_way_past_the_floor(indebted, config):
    indebted.write(".evalgate.yaml", config)
    indebted.suite(more=2, path=OTHER, mark="# <- underpowered")
    report = indebted.verify(ignoring=["target-missing"])
    assert not report["passed"]
    assert len(report["loosened"]) == 1


def test_moving_the_allowlist_does_not_reset_it(indebted):
    indebted.write(".evalgate.yaml", "allowlist: debt.txt")
    indebted.suite(more=2, path=OTHER, mark="# <- allowlisted")
    indebted.write("debt.txt", f"{SPEC}\n{OTHER} # <- allowlist-growth")
    indebted.verify(ignoring=["target-missing"])


def test_a_merged_config_applies(indebted):
    indebted.write(".evalgate.yaml", "rules: {underpowered: off, target-missing: off}")
    indebted.base()
    indebted.suite(more=2, path=OTHER)
    indebted.verify()


def test_a_change_can_mend_a_broken_config(indebted):
    indebted.write(".evalgate.yaml", "preset: valy")
    indebted.base()
    assert (
        indebted.run().err
        == ".evalgate.yaml:1: `preset` is the text `valy` and must be `skills` or `vally`; did you mean `vally`?"
    )
    indebted.write(".evalgate.yaml", "preset: vally")
    assert indebted.report()["passed"]


@pytest.mark.parametrize(
    "config",
    [
        "rule: {}",
        "rules: {near-flor: off}",
        "alpha: 1",
        "allowlist: ../x",
        "exclude: samples",
        "include: ['@(a|b)']",
        "a: [",
        "- a",
    ],
)
def test_bad_config(repo, config):
    repo.suite()
    repo.write(".evalgate.yaml", config)
    done = repo.run()
    assert done.status == 2
    assert done.err.startswith(".evalgate.yaml:1: ")


def test_a_config_from_outside_the_repository(repo, tmp_path):
    (tmp_path / "strict.yaml").write_text("rules: {near-floor: error}")
    repo.suite(more=6, mark="# <- near-floor")
    assert not repo.verify("--config", str(tmp_path / "strict.yaml"))["passed"]
    assert repo.run("--config", "gone.yaml").status == 2


@pytest.mark.parametrize(
    "keys",
    [
        "timeout: 9m # evalgate: ignore[stimulus-timeout, golden-absent] ours # <- unused-suppression",
        "# evalgate: ignore[stimulus-timeout] ours\n"
        "# evalgate: ignore[near-floor] x # <- unused-suppression\ntimeout: 9m",
        "timeout: 9m # evalgate: ignore[stimulus-timeout] # <- stimulus-timeout unused-suppression",
        "rubric:\n  - |\n    # evalgate: ignore[stimulus-timeout] only text\ntimeout: 9m # <- stimulus-timeout",
        "rubric: [a] # evalgate: ignore[stimulus-timeout] ours # <- unused-suppression\n"
        "timeout: 9m # <- stimulus-timeout",
        "turns:\n  - | # evalgate: ignore[prompt-names-skill] tests the slash command\n    Hello\n    /cart-totals",
    ],
)
def test_suppressions(repo, keys):
    repo.one(keys)
    repo.verify()


def test_only_new_suppressions_are_listed(repo):
    old = "timeout: 9m # evalgate: ignore[stimulus-timeout] ours"
    repo.one(old, "deny_shell: true")
    repo.base()
    repo.one("deny_shell: true # evalgate: ignore[removed-field] later", old)
    report = repo.verify()
    assert report["new_suppressions"] == [{"rule": "removed-field", "path": SPEC, "line": 5, "reason": "later"}]
    assert report["fixed"] == 0


@pytest.mark.parametrize("form", ["block", "unindented", "flow", "params"])
def test_an_unchanged_suite_at_the_floor_needs_no_exemption(repo, form):
    data = yaml.safe_load(spec_text(more=5))
    texts = {
        "block": spec_text(more=5),
        "unindented": yaml.safe_dump(data),
        "flow": yaml.safe_dump(data, default_flow_style=True),
        "params": spec_text(more=1).replace("order 0", "${N}"),
    }
    repo.write(SPEC, texts[form])
    repo.write(f"{SUITE}/eval.params.yaml", "params: {N: [1, 2, 3, 4, 5]}")
    repo.write(ALLOWLIST, f"{SPEC} # <- allowlist-unneeded")
    repo.base()
    assert repo.verify()["suites"] == []


def test_a_migration_cannot_smuggle_in_a_suppression(repo):
    repo.one("timeout: 5m", top="config: {runs: 2}")
    repo.base()
    repo.one("timeout: 5m # evalgate: ignore[stimulus-timeout] ours", top="defaults: {runs: 2}")
    report = repo.report()
    assert (report["suites"][0]["scope"], len(report["new_suppressions"])) == ("migration-only", 1)


@pytest.mark.parametrize(
    ("text", "config"),
    [
        ("name: a\nstimuli: [] # evalgate: ignore[vally-schema] later", ""),
        ("%YAML 1.1\n---\n" + spec_text(more=1), "rules: {input-limit: off}"),
        ("stimuli: [", "rules: {yaml-syntax: notice}"),
    ],
)
def test_silencing_what_hides_the_votes_does_not_pass_the_floor(indebted, text, config):
    indebted.write(OTHER, text)
    indebted.write(".evalgate.yaml", config)
    assert [each["rule"] for each in indebted.report()["findings"] if each["severity"] == "error"] == ["underpowered"]


def test_a_move_that_is_not_yet_staged_keeps_the_exemption(indebted):
    (indebted.root / SUITE).rename(indebted.root / "tests/shop/totals")
    indebted.write(ALLOWLIST, "tests/shop/totals/eval.yaml")
    assert indebted.report(commit=False)["passed"]
