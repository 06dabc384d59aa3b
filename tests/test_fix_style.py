"""`fix` writes in the style of the file, and keeps its comments and anchors."""

import pytest
from building import ALLOWLIST, OTHER, SPEC, SUITE, files, stimulus
from fuzz_targets import repaired

from evalgate.fix import scalars

CASES = {
    "a comment that moves leaves its line end behind": (
        "stimuli:\r\n- name: a\r\n  # Slow \r\n  timeout: 5m\r\n  constraints:\r\n    max_turns: 3\r\n",
        "stimuli:\r\n- name: a\r\n  constraints:\r\n    max_turns: 3\r\n    max_duration: 5m # Slow\r\n",
    ),
    "a backslash gets single quotes": (
        "stimuli:\n- rubric:\n  - Uses \\d #if\n",
        "stimuli:\n- rubric:\n  - 'Uses \\d #if'\n",
    ),
    "a placeholder stays bare, and so keeps its type": (
        "config:\n  runs: ${N=2}\ndefaults:\n  model: a\n",
        "defaults:\n  model: a\n  runs: ${N=2}\n",
    ),
    "two comments of a later key": (
        "stimuli:\n- name: c\n  constraints: # a\n    reject_tools: [] # b\n",
        "stimuli:\n- name: c\n  # a\n  # b\n",
    ),
    "two comments of an item's first key": (
        "stimuli:\n- constraints: # a\n    reject_tools: [] # b\n  name: c\n",
        "stimuli:\n- # a\n  # b\n  name: c\n",
    ),
    "an anchor that moves is first written out where it is used": (
        "config: {model: &m a}\ndefaults:\n  judge_model: *m\n",
        "defaults:\n  judge_model: a\n  model: a\n",
    ),
    "a quote within quotes": (
        'stimuli:\n- rubric:\n  - It\'s "one" #if\n',
        "stimuli:\n- rubric:\n  - 'It''s \"one\" #if'\n",
    ),
    "a shared mapping is written out, with its comment": (
        "stimuli:\n  - constraints: &c\n      max_turns: 3\n  - constraints: *c # same\n    timeout: 5m\n",
        "stimuli:\n  - constraints: &c\n      max_turns: 3\n  - constraints: # same\n      max_turns: 3\n"
        "      max_duration: 5m\n",
    ),
    "a shared list is written out in the file's style": (
        "stimuli:\n- graders: &g\n  - type: prompt\n    config: {prompt: 'a, b'}\n- graders: *g\n"
        "  constraints: {reject_tools: [edit]}\n",
        "stimuli:\n- graders: &g\n  - type: prompt\n    config: {prompt: 'a, b'}\n- graders:\n  - type: prompt\n"
        "    config:\n      prompt: 'a, b'\n  - type: tool-calls\n    config:\n      disallowed:\n      - ^edit$\n",
    ),
    "an alias in braces stays in braces": (
        "stimuli:\n  - {constraints: &c {max_turns: 3}}\n  - {constraints: *c, timeout: 5m}\n",
        "stimuli:\n  - {constraints: &c {max_turns: 3}}\n  - {constraints: {max_turns: 3, max_duration: 5m}}\n",
    ),
    "an alias on its own line": (
        "stimuli:\n  - constraints: &c {max_turns: 3}\n  - constraints:\n      *c\n    timeout: 5m\n",
        "stimuli:\n  - constraints: &c {max_turns: 3}\n  - constraints:\n      {max_turns: 3, max_duration: 5m}\n",
    ),
    "the other users of an edited anchor": (
        "stimuli:\n  - constraints: &c {max_turns: 3}\n    timeout: 5m\n  - constraints: *c\n",
        "stimuli:\n  - constraints: &c {max_turns: 3, max_duration: 5m}\n  - constraints:\n      max_turns: 3\n",
    ),
    "an anchor stays outside the quotes": (
        "stimuli:\n  - prompt: &p Fix #12 now\n  - prompt: *p\n",
        'stimuli:\n  - prompt: &p "Fix #12 now"\n  - prompt: *p\n',
    ),
    "lines fold alike in quotes": (
        "stimuli:\n  - rubric:\n      - Xs mark\n\n        X the #if block\n",
        'stimuli:\n  - rubric:\n      - "Xs mark\n\n        X the #if block"\n',
    ),
    "the last entry in braces": (
        "stimuli:\n  - {constraints: {max_turns: 3}, name: a, timeout: 5m}\n",
        "stimuli:\n  - {constraints: {max_turns: 3, max_duration: 5m}, name: a}\n",
    ),
    "after the last entry, whatever the padding": (
        "stimuli:\n  - { timeout: 5m, constraints: { max_turns: 3 } }\n",
        "stimuli:\n  - { constraints: { max_turns: 3, max_duration: 5m } }\n",
    ),
    "into empty braces": (
        "stimuli:\n  - timeout: 5m\n    constraints: {}\n",
        "stimuli:\n  - constraints: {max_duration: 5m}\n",
    ),
    "into an empty key": (
        "stimuli:\n  - name: a\n    constraints: # none\n    timeout: 5m\n",
        "stimuli:\n  - name: a\n    # none\n    constraints:\n      max_duration: 5m\n",
    ),
    "comments above move along": (
        "stimuli:\n  - name: a\n    # One\n    # Two\n    timeout: 5m # three\n    constraints:\n      max_turns: 3\n",
        "stimuli:\n  - name: a\n    constraints:\n      max_turns: 3\n      # One\n      # Two\n      # three\n"
        "      max_duration: 5m\n",
    ),
    "a comment of another depth stays": (
        "stimuli:\n  - name: a\n      # Of the name\n    timeout: 5m\n    constraints:\n      max_turns: 3\n",
        "stimuli:\n  - name: a\n      # Of the name\n    constraints:\n      max_turns: 3\n      max_duration: 5m\n",
    ),
    "comments stay where braces cannot hold them": (
        "stimuli:\n  - name: a\n    # Slow\n    timeout: 5m # very\n    constraints: {max_turns: 3}\n",
        "stimuli:\n  - name: a\n    # Slow\n    # very\n    constraints: {max_turns: 3, max_duration: 5m}\n",
    ),
    "the first key of an item": (
        "stimuli:\n  - timeout: 5m # slow\n    constraints: {max_turns: 3}\n",
        "stimuli:\n  - # slow\n    constraints: {max_turns: 3, max_duration: 5m}\n",
    ),
    "a file's header stays": (
        "# Header\nconfig:\n  runs: 2\ndefaults:\n  model: a\n",
        "# Header\ndefaults:\n  model: a\n  runs: 2\n",
    ),
    "an empty constraint leaves its comments": (
        "stimuli:\n  - name: a\n    # Why\n    constraints:\n      reject_tools: [] # none\n",
        "stimuli:\n  - name: a\n    # Why\n    # none\n",
    ),
    "four spaces": (
        "stimuli:\n    - name: a\n      constraints:\n          max_turns: 3\n          expect_tools: [bash]\n"
        "      prompt: b\n",
        "stimuli:\n    - name: a\n      constraints:\n          max_turns: 3\n      graders:\n"
        "          - type: tool-calls\n            config:\n                required:\n"
        "                    - ^bash$\n      prompt: b\n",
    ),
    "no indent for lists": (
        "stimuli:\n- name: a\n  constraints:\n    expect_tools: [bash]\n",
        "stimuli:\n- name: a\n  graders:\n  - type: tool-calls\n    config:\n      required:\n      - ^bash$\n",
    ),
    "a hash in text is no comment": (
        "config:\n  model: 'a #b' # c\n  judge_model: |\n    # d\ndefaults:\n  runs: 2\n",
        "defaults:\n  runs: 2\n  model: 'a #b'\n  judge_model: \"# d\\n\" # c\n",
    ),
    "scalars keep their spelling if brackets allow": (
        "config:\n  model: a, b\n  judge_model: X 1\n  timeout: '5m'\n  runs: !!int 2\ndefaults: {executor: mock}\n",
        "defaults: {executor: mock, model: \"a, b\", judge_model: X 1, timeout: '5m', runs: 2}\n",
    ),
    "nested data": (
        "config:\n  executor: {name: a, config: {args: [[b], [], {c: null}]}}\ndefaults:\n  runs: 2\n",
        "defaults:\n  runs: 2\n  executor:\n    name: a\n    config:\n      args:\n        - - b\n        - []\n"
        "        - c: null\n",
    ),
    "a corrected value keeps its quotes, unless it is a number": (
        "defaults: {runs: '2'}\nstimuli: [{graders: [{type: 'promt'}]}]\n",
        "defaults: {runs: 2}\nstimuli: [{graders: [{type: 'prompt'}]}]\n",
    ),
    "CRLF": (
        "stimuli:\r\n  - timeout: 5m # slow\r\n    name: a\r\n",
        "stimuli:\r\n  - constraints:\r\n      max_duration: 5m # slow\r\n    name: a\r\n",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_text_that_is_written(case):
    before, after = CASES[case]
    result = repaired(before)
    assert (result.text, result.left) == (after, [])


def test_a_file_that_cannot_be_read_is_left():
    result = repaired("name: a\nconfig: [\n")
    assert (result.text, result.done, [line for line, _ in result.left]) == ("name: a\nconfig: [\n", [], [2])


@pytest.mark.parametrize("bad", "abc")
def test_an_edit_that_goes_wrong_holds_up_no_other(monkeypatch, bad):
    monkeypatch.setattr(scalars, "in_quotes", lambda text: '"wrong"' if f"{bad} #" in text else f'"{text}"')
    result = repaired("stimuli:\n- rubric:\n" + "".join(f"  - Keeps {each} #if\n" for each in "abc"))
    items = [f"Keeps {each} #if" if each == bad else f'"Keeps {each} #if"' for each in "abc"]
    assert (result.text, len(result.left)) == ("stimuli:\n- rubric:\n" + "".join(f"  - {each}\n" for each in items), 1)


def test_an_upgrade_lists_a_repeated_stimulus_name(repo):
    repo.suite(stimulus(name="Same") * 2)
    repo.commit()
    run = repo.run("fix", "--vally-version", "0.19")
    assert (run.status, "`Same` is used twice" in run.out) == (1, True)


def test_an_upgrade_lists_no_error_that_lets_the_spec_load(repo):
    repo.one(files("gone"))
    done = repo.run("fix", "--vally-version", "0.19")
    assert (done.status, "gone" in done.out) == (0, False)


@pytest.mark.parametrize(("votes", "left"), [(4, f"{OTHER}\n"), (5, "")])
def test_an_allowlist_line_follows_a_moved_suite_only_below_the_floor(repo, votes, left):
    repo.suite(more=votes)
    repo.write(ALLOWLIST, f"{SPEC}\n")
    repo.base()
    repo.git("mv", SUITE, OTHER.removesuffix("/eval.yaml"))
    repo.commit()
    repo.run("fix")
    assert repo.read(ALLOWLIST) == left
