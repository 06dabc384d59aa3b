import itertools
import re
import resource

import pytest
import yaml
from building import SKILL, SPEC, Project

from evalgate.base.signtest import SignTest


def errors(repo):
    return {each["rule"] for each in repo.report()["findings"] if each["severity"] == "error"}


def filled_in(repo, spec):
    numbers = itertools.count()
    repo.write(spec, re.sub("(?i)evalgate-todo", lambda _: f"text-{next(numbers)}", repo.read(spec)))
    return repo.report()


def test_from_new_to_a_green_gate(repo):
    assert repo.run("new", "shop/cart-totals", folder="plugins").status == 0
    assert errors(repo) == {"placeholder"}
    report = filled_in(repo, SPEC)
    assert report["passed"]
    assert {each["rule"] for each in report["findings"]} == {"golden-absent"}
    assert [(suite["votes"], suite["dormancy_guards"]) for suite in report["suites"]] == [
        (SignTest().votes_needed()[-1], 1)
    ]


def test_an_agent_suite_lists_the_plugins_skills(repo):
    repo.write("plugins/shop/agents/1.agent.md", "")
    repo.run("new", "shop/agent.1", "--stimuli", "8")
    report = repo.report()
    assert {each["rule"] for each in report["findings"]} == {"placeholder", "golden-absent"}
    assert report["suites"][0]["votes"] == 8


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("shop/cart-total", "did you mean `shop/cart-totals`?"),
        ("shop", "has no skill or agent `shop`"),
        ("../cart-totals", "has no skill"),
        ("shop/cart-totals --stimuli 4", "use --stimuli 5 or more"),
    ],
)
def test_refusals(repo, arguments, reason):
    done = repo.run("new", *arguments.split())
    assert (done.status, reason in done.err, (repo.root / "tests").exists()) == (2, True, False)


def test_a_reference_skill_gets_no_suite(repo):
    repo.write(SKILL, "---\r\ndisable-model-invocation: true\r\n---\r\n")
    assert "baseline with baseline" in repo.run("new", "shop/cart-totals").err


def test_nothing_is_overwritten_or_written_through_a_link(repo, tmp_path):
    (repo.root / "tests").symlink_to(tmp_path)
    assert "behind a link" in repo.run("new", "shop/cart-totals").err
    (repo.root / "tests").unlink()
    repo.write(SPEC, "mine")
    assert "already exists" in repo.run("new", "shop/cart-totals").err
    assert repo.read(SPEC) == "mine"


@pytest.fixture
def plain(tmp_path):
    """Two skills, outside the `plugins/` layout."""
    project = Project.create(tmp_path)
    project.write("skills/tax/SKILL.md", "---\nname: tax\n---\n")
    project.write("skills/refunds/SKILL.md", "---\nname: refunds\n---\n")
    project.pin("0.19.0")
    return project


@pytest.mark.parametrize(
    ("existing", "mount", "project", "expected", "mounts"),
    [
        (None, "", "", "evals/refunds/eval.yaml", ["../../skills/refunds"]),
        (
            None,
            "",
            "{evals: qa, evalFilenames: ['*.eval.yaml']}",
            "qa/refunds/refunds.eval.yaml",
            ["../../skills/refunds"],
        ),
        ("skills/tax/evals/eval.yaml", "..", "", "skills/refunds/evals/eval.yaml", [".."]),
        ("skills/tax/evals/001.eval.yaml", "", "", "skills/refunds/evals/eval.yaml", None),
        ("skills/tax/eval.yml", ".", "", "skills/refunds/eval.yml", ["."]),
        ("evals/tax/eval.yaml", "", "", "evals/refunds/eval.yaml", None),
        ("qa/tax.eval.yaml", "../skills/tax", "", "qa/refunds.eval.yaml", ["../skills/refunds"]),
        ("tests/evals/tax/eval.yaml", "", "", "tests/evals/refunds/eval.yaml", None),
        ("qa/smoke/eval.yaml", "", "", "qa/refunds/eval.yaml", ["../../skills/refunds"]),
    ],
)
def test_the_suite_goes_where_the_others_are(plain, existing, mount, project, expected, mounts):
    if existing:
        plain.suite(path=existing, top=f"agent_environment: {{skills: [{mount}]}}" if mount else "")
    if project:
        plain.write(".vally.yaml", f"paths: {project}")
    plain.base()
    assert plain.run("new", "refunds", "--stimuli", "8").out.startswith(f"Wrote {expected}:")
    assert yaml.safe_load(plain.read(expected)).get("agent_environment", {}).get("skills") == mounts
    report = filled_in(plain, expected)
    assert report["passed"]
    assert [(each["target"], each["votes"], each["dormancy_guards"]) for each in report["suites"]] == [
        ("skills/refunds", 8, 1)
    ]


def test_one_suite_that_shares_a_skills_name_sets_no_pattern(plain):
    for name in ("tax", "planner", "coach"):
        plain.suite(path=f"evals/agents/{name}/eval.yaml")
    assert "Wrote evals/refunds/eval.yaml" in plain.run("new", "refunds").out


def test_a_list_of_folders_that_lacks_the_new_one_is_pointed_out(plain):
    plain.suite(path="skills/tax/evals/eval.yaml")
    plain.write(".vally.yaml", "paths: {evals: [skills/tax/evals]}")
    assert "Add its folder to `paths.evals` in `.vally.yaml`" in plain.run("new", "refunds").out


def test_namesakes_are_told_apart_by_a_folder(plain):
    plain.write("old/refunds/SKILL.md", "")
    plain.base()
    assert "`old/refunds` or `skills/refunds`" in plain.run("new", "refunds").err
    plain.run("new", "old/refunds")
    assert filled_in(plain, "evals/refunds/eval.yaml")["suites"][0]["target"] == "old/refunds"


@pytest.mark.parametrize("version", [6, 11, 14, 15, 22])
def test_only_forms_that_the_pinned_vally_reads(plain, version):
    plain.pin(f"0.{version}.0")
    plain.base()
    plain.run("new", "tax", "--stimuli", "8")
    text = plain.read("evals/tax/eval.yaml")
    assert ("agent_environment" in text, "diff-empty" in text, "mutant" in text) == (
        version >= 15,
        version >= 12,
        version >= 8,
    )
    assert filled_in(plain, "evals/tax/eval.yaml")["findings"] == []


def test_the_configs_rates_decide_the_size(repo):
    repo.write(".evalgate.yaml", "win-rate: 0.99\ntie-rate: 0.01\n")
    assert ": 5 voting stimuli" in repo.run("new", "cart-totals").out


def test_a_failed_write_leaves_nothing(repo):
    done = repo.spawn("new", "cart-totals", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert (done.status, "Traceback" in done.err, (repo.root / "tests").exists()) == (2, False, False)
