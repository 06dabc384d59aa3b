"""A first run on a repository with debt can be read."""

import re

from building import BROKEN, SPEC, files, grader, stimulus


def test_a_repeat_shows_a_few_lines_and_a_count(repo):
    repo.suite("".join(stimulus(BROKEN, grader(f"kind-{n}"), name=f"Case {n}") for n in range(200)))
    repo.commit()
    out = repo.run("--all").out
    assert len(out.splitlines()) < 30
    assert "and 193 more" in out
    assert "also: 196 more" in out
    assert "`kind-199`" in repo.run(SPEC).out


def test_it_ends_with_a_count_by_rule_and_the_next_step(repo):
    repo.suite("".join(stimulus(BROKEN, "rubric: [a]", grader("completed"), name=f"Case {n}") for n in range(9)))
    repo.commit()
    closing = repo.run("--all").out.rpartition("\n\n" + " " * 5)[2]
    assert re.match(r"9  error    stimulus-timeout +in 1 suite, 9 \[\*\]\n +9  warning  rubric-without-judge", closing)
    assert "Next: run `evalgate fix`" in closing


def test_a_preview_of_an_upgrade_names_the_fix_that_makes_it(repo):
    repo.pin("0.13.0")
    repo.suite(top="config: {runs: 2}")
    repo.commit()
    for style in ("text", "markdown"):
        assert "`evalgate fix --vally-version 0.19`" in repo.run("--all", "--vally-version=0.19", "--format", style).out


def test_many_missing_fixtures_get_one_hint_that_clears_them(repo):
    for number in range(5):
        made = (f"../shared/app{number}/{name} -> {name}" for name in ("package.json", "package-lock.json"))
        repo.one(files(*made), path=f"evals/s{number}/eval.yaml")
    repo.one(files("typo"), path="evals/other/eval.yaml")
    assert len(repo.report("--all")["findings"]) == 11
    for style in ("text", "markdown"):
        (setting,) = re.findall(r"`(generated: \[.*\])`", repo.run("--all", "--format", style).out)
    repo.write(".evalgate.yaml", setting)
    assert [each["suite"] for each in repo.report("--all")["findings"]] == ["evals/other/eval.yaml"]


def test_with_no_floor_the_sign_test_is_folded_advice(repo):
    repo.suite(more=2, path="evals/cart/eval.yaml")
    repo.commit()
    text, page = (repo.run("--format", style).out for style in ("text", "markdown"))
    assert "underpowered" not in text + page
    assert "too few votes" in text
    assert page.index("<details>") < page.index("too few votes")
    assert all("Vally 0.19, from `package.json`" in each for each in (text, page))


def test_a_policy_finding_names_the_switch_that_clears_it(repo):
    repo.suite(more=6)
    (finding,) = repo.report()["findings"]
    repo.write(".evalgate.yaml", re.search(r"`(rules: .*)`", finding["help"])[1])
    assert repo.report()["findings"] == []


def test_a_path_lists_the_line_of_every_repeat(repo):
    repo.suite("".join(f"- {{name: Case {n}, prompt: Why is order {n} late?}}\n" for n in range(10)))
    assert " and 3 more\n" in repo.run("check", "--all").out
    (repeats,) = [line for line in repo.run("check", "tests").out.splitlines() if line.startswith("  also: lines")]
    assert len(repeats.split(", ")) == 9
