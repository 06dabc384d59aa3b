"""Each suggestion holds a whole repair, and any choice of them can be committed."""

import random

import pytest
import yaml
from building import ALLOWLIST, SPEC, grader, spec_text, stimulus
from test_fix import some_spec, with_comments, without_empty_sections

from evalgate.config.sides import Choices
from evalgate.engine.check import check
from evalgate.engine.selection import Selection
from evalgate.engine.snapshot import open_snapshots
from evalgate.fix.suggestions import suggestions_for
from evalgate.render.suggestion import render_suggestion
from evalgate.repo.git import open_repository
from evalgate.repo.revision import Revision


@pytest.fixture
def suggest(repo, monkeypatch):
    monkeypatch.chdir(repo.root)

    def suggest(meanwhile=lambda: None, wanted=lambda finding: True):
        findings = check(Revision(open_repository(), None), Selection(everything=True), Choices()).findings
        meanwhile()
        snapshot, _ = open_snapshots(Revision(open_repository(), None), Choices())
        return suggestions_for(snapshot, filter(wanted, findings))

    return suggest


def committed(text, suggestions):
    lines = text.splitlines(keepends=True)
    for each in sorted(suggestions, key=lambda each: -each.first_line):
        lines[each.first_line - 1 : each.last_line] = [each.text]
    return "".join(lines)


def test_a_repair_within_a_line_takes_that_line(repo, suggest):
    repo.one(grader("output-contain", "substring: tax"), top="config: {runs: 2}")
    assert [(*each[1:4], [finding.rule for finding in each.findings]) for each in suggest()] == [
        (2, 2, "defaults: {runs: 2}\n", ["config-alias"]),
        (7, 7, "      - {type: output-contains, config: {substring: tax}}\n", ["unknown-grader"]),
    ]


def test_a_move_is_one_range_and_takes_in_what_lies_between(repo, suggest):
    repo.one("expect_activation: true\nrubrics: [Found it]\ntags:\n  a: b")
    (only,) = suggest()
    assert (only.first_line, only.last_line, len(only.findings)) == (5, 8, 2)
    assert only.text == '    rubric: [Found it]\n    tags:\n      a: b\n      expect_activation: "true"\n'


def test_only_the_given_findings_are_repaired_wherever_their_lines_are_now(repo, suggest):
    repo.one("timeout: 5m", top="config: {runs: 2}")
    (only,) = suggest(lambda: repo.write(SPEC, "# New\n" + repo.read(SPEC)), lambda each: each.rule == "config-alias")
    assert (only.first_line, only.text, only.findings[0].at.line) == (3, "defaults: {runs: 2}\n", 2)


@pytest.mark.parametrize(
    "text",
    [
        spec_text(top="config: {}").replace("\n", "\r\n"),
        "\ufeffconfig: {}\n" + spec_text(),
        spec_text() + "config: {}",
        spec_text(stimulus("timeout: soon")),
    ],
)
def test_nothing_is_suggested_where_the_result_is_not_sure(repo, suggest, text):
    repo.write(SPEC, text.encode())
    assert repo.run("check", "--all").status == 1
    assert suggest() == []


def test_allowlist_lines_are_deleted_unless_the_suite_may_have_moved(repo, suggest):
    repo.suite(more=2)
    repo.write(ALLOWLIST, f"{SPEC}\n{SPEC}\n{SPEC} # again\ntests/gone/a/eval.yaml\n")
    assert [each[:4] for each in suggest()] == [(ALLOWLIST, 2, 2, ""), (ALLOWLIST, 3, 3, "# again\n")]


@pytest.mark.parametrize("seed", range(12))
def test_alone_or_together_they_do_what_fix_does(repo, suggest, seed):
    chance = random.Random(seed)
    spec, expected = some_spec(chance)
    dumped = yaml.dump(spec, default_flow_style=chance.choice([False, None]), sort_keys=False)
    text = with_comments(dumped, chance).rstrip("\n") + "\n"

    def fixable_in(text):
        repo.write(SPEC, text)
        return sum(each["fixable"] for each in repo.report("--all", commit=False)["findings"])

    total, suggestions = fixable_in(text), suggest()
    for each in suggestions:
        assert fixable_in(committed(text, [each])) == total - len(each.findings)
    result = committed(text, suggestions)
    assert without_empty_sections(yaml.safe_load(result)) == without_empty_sections(expected), text
    assert result.count("# note") == text.count("# note")


def test_the_comment_says_how_a_run_changes(repo, suggest):
    repo.one("timeout: 5m")
    assert "now ends a trial after `5m`" in render_suggestion(suggest()[0])


def test_of_two_that_would_clash_only_the_first_is_offered(repo, suggest):
    repo.one("timeout: 5m\nrubric: [Found it]\nconstraint: {max_turns: 3}", top="config: {runs: 2}")
    assert [(each.path, each.first_line) for each in suggest()] == [(SPEC, 2), (SPEC, 6)]


def test_moves_into_different_sections_are_offered_apart(repo, suggest):
    repo.one("expect_activation: true\nrubric: [Found it]\ntimeout: 5m")
    assert [(each.first_line, each.last_line) for each in suggest()] == [(5, 5), (7, 7)]


def test_they_come_in_the_order_of_their_lines(repo, suggest):
    repo.write(SPEC, spec_text(stimulus("timeout: 5m")) + "config: {runs: 2}\n")
    assert [each.first_line for each in suggest()] == [5, 31]


def test_none_reaches_into_an_unfinished_last_line(repo, suggest):
    repo.write(SPEC, spec_text() + "config:\n  runs: 2\ndefaults: {model: a}")
    assert suggest() == []
