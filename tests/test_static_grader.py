"""The static grader decides what Vally would, and leaves the rest undecided."""

import pytest
from building import answer, files, grader
from fuzz_targets import CONFIG, MemoryTree
from graded_cases import CASES, SPEC, expectations, suite_files

from evalgate.engine.snapshot import Snapshot
from evalgate.layout.files import Files


@pytest.mark.parametrize("case", CASES)
def test_verdicts_on_a_golden_reference(case):
    tree = MemoryTree({path: text.encode() for path, text in suite_files([case]).items()})
    snapshot = Snapshot(Files(tree), CONFIG)
    (grades,) = snapshot.facts(snapshot.suite(SPEC)).grades.values()
    expected = [(line, verdict) for line, verdict, _ in expectations(case)]
    verdicts = [verdict.value for verdict in grades.golden.values()][-len(expected) :]
    assert [(line, verdict) for (line, _), verdict in zip(expected, verdicts, strict=True)] == expected


@pytest.mark.parametrize(
    ("scoring", "is_reached"),
    [
        ("threshold: 0.5", True),
        ("threshold: 0.51", False),
        ("threshold: 0.75, weights: {output-not-contains: 0.75, output-contains: 0.25}", True),
        ("threshold: 0.76, weights: {output-not-contains: 0.75, output-contains: 0.25}", False),
        ("threshold: 0.1, weights: {output-contains: 1}", False),
        ("threshold: 1, weights: {output-not-contains: 1}", True),
    ],
)
def test_a_score_that_equals_the_threshold_reaches_it(repo, scoring, is_reached):
    more = ("output-not-contains, config: {substring: zebra}", "output-contains, config: {substring: cents}")
    graders = grader("output-contains", "substring: rounding") + "".join(f"\n  - {{type: {each}}}" for each in more)
    repo.one(graders + "\n  - {type: output-not-contains, config: {substring: yak}}", top=f"scoring: {{{scoring}}}")
    assert ("refusal-passes" in [each["rule"] for each in repo.report()["findings"]]) == is_reached


def rules_for(repo):
    return [each["rule"] for each in repo.report()["findings"]]


@pytest.mark.parametrize(("turn", "rules"), [(0, []), (1, ["echo-passes"])])
def test_an_echo_repeats_each_turn_in_its_place(repo, turn, rules):
    check = f"{{type: output-contains, turn: {turn}, config: {{substring: zebra}}}}"
    repo.suite(f"- {{name: A, turns: [Hello, A zebra], graders: [{check}]}}")
    assert rules_for(repo) == rules


@pytest.mark.parametrize(
    ("command", "rules"), [("./check.sh", ["golden-patch-absent"]), ("./format.sh", []), ("./check.sh app/", [])]
)
def test_a_warning_allows_for_a_formatter_and_for_what_a_command_names(repo, command, rules):
    graders = (
        grader("run-command", f"command: {command}")
        + "\n  - {type: file-contains, config: {path: app/cart.py, value: 2 +}}"
    )
    repo.cart()
    repo.one(files("fixtures/app -> app"), answer("It is rounding."), graders)
    assert rules_for(repo) == rules
