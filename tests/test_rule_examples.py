"""The examples in each rule's manual are true: one fires on its marked line, and its near miss is quiet."""

import pytest
from building import SPEC
from rule_examples import findings_for

from evalgate.rules import RULES
from evalgate.rules.base import Subject
from evalgate.rules.manual import manual_of


def build(repo, example, rule):
    findings = findings_for(repo, example, rule)
    assert not [each["message"] for each in findings if each["severity"] == "error" and each["rule"] != rule]
    return sorted((rule, each["path"], each["line"]) for each in findings if each["rule"] == rule)


@pytest.mark.parametrize("rule", RULES)
def test_failing_example(repo, rule):
    found = build(repo, manual_of(RULES[rule]).fails, rule)
    assert found
    if RULES[rule].subject is not Subject.RUN:  # its example is a run, which has no lines
        assert found == sorted(mark for marks in repo.marks.values() for mark in marks)


@pytest.mark.parametrize("rule", RULES)
def test_passing_example(repo, rule):
    assert build(repo, manual_of(RULES[rule]).passes, rule) == []


def test_the_checks_are_numbered_1_to_23():
    assert {rule.number for rule in RULES.values()} == {None, *range(1, 24)}


def test_explain(repo):
    assert all(rule in repo.run("explain").out for rule in RULES)
    assert manual_of(RULES["grader-config"]).fails.splitlines()[1] in repo.run("explain", "6").out
    assert "`near-floor`" in repo.run("explain", "near-flor").err
    assert SPEC in repo.run("explain", "allowlisted").out
