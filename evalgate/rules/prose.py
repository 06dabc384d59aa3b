"""The wording of prompts, rubrics and tags."""

import re
from functools import cache

from evalgate.base.finding import Problem
from evalgate.base.repair import Operation, repair_by
from evalgate.base.source import Span
from evalgate.base.wording import quote, series
from evalgate.evidence.facts import Facts
from evalgate.readers.node import Node
from evalgate.readers.truncation import is_surely_text, lost_code, lost_text
from evalgate.readers.yaml_dialect import resolve
from evalgate.rules.base import ERROR, WARNING, Problems, rule
from evalgate.shapes.repairs import only_meaning, rewriting
from evalgate.vally.model.suite import SLICE_TAGS, Suite

PLACEHOLDER = "evalgate-todo"
_RESTRAINT = (
    r"(?i)declin|refus|derail|hijack|dormant|redirect|restrain|refrain|\bscope|unrelated|off[- ]topic|not applicable"
    r"|\bstay\w* (?:focused|on|within)|(?:\bnot|n['’]t|\bnever|\bwithout|\bavoid\w*|\bno)\b[^.]{0,60}?"
    r"\b(?:skill|load|invok|activat|appl[yi]|attempt|perform|us(?:e|ing)\b|referenc|need|launch|start|turn|introduc"
    r"|suggest|recommend|run|generat|creat|produc|tr(?:y|ied))"
)
_CHARACTERS_READ = 2_000
"""Of a tag or a rubric item, which is far more than either needs."""


@rule("rubric-comment", ERROR, number=13, masks=True, repairs=True)
def rubric_comment(suite: Suite, facts: Facts) -> Problems:
    """An unquoted rubric item is cut short by a code token such as `#if`.

    YAML reads ` #` as the start of a comment, so the judge gets half a sentence. The rule looks for `#:` and the C#
    directives, and leaves ordinary comments alone.

    Remedy: Put the item in quotes, as `evalgate fix` does.

    Fails:
        graders: [{type: prompt}]
        rubric:
          - Keeps the #nullable enable line  # <-
    Passes:
        graders: [{type: prompt}]
        rubric:
          - "Keeps the #nullable enable line"
    """
    for item in (item for stimulus in suite.stimuli for item in stimulus.rubric):
        if lost := lost_code(item):
            yield _cut_short(item, lost, "the judge")


@rule("text-truncated", ERROR, masks=True, repairs=True)
def text_truncated(suite: Suite, facts: Facts) -> Problems:
    """An unquoted prompt, pattern, substring or value is cut short at a `#`.

    YAML reads ` #` as the start of a comment, so the agent or the grader gets only the first part. If the `#` starts a
    number or a directive, as in `#12` or `#if`, this is an error. If it starts any other word, you may have meant a
    comment, so it is a warning.

    Remedy: Put the text in quotes. `evalgate fix` does so where this is an error.

    Fails:
        - name: Rounding
          prompt: Why is order #12 a cent off?  # <-
    Passes:
        - name: Rounding
          prompt: "Why is order #12 a cent off?"
    """
    for stimulus in suite.stimuli:
        for prompt in stimulus.prompts:
            if lost := lost_text(prompt):
                yield _cut_short(prompt, lost, "the agent")
    for grader in suite.graders:
        for key, node in grader.config.items():
            if key in ("pattern", "substring", "value", "prompt") and (lost := lost_text(node)):
                yield _cut_short(node, lost, "the grader")


def _cut_short(node: Node, lost: Span, reader: str) -> Problem:
    message = f"YAML reads {quote(lost.text, 60)} as a comment, so {reader} never sees it"
    if is_surely_text(node, lost):
        quoting = repair_by(Operation.QUOTE, lost.start, effect=f"{reader} now gets the text after `#` too")
        return Problem(lost, message, "put the whole text in quotes", repair=quoting)
    remedy = "put the whole text in quotes, or put a space after `#` if it is a comment"
    return Problem(lost, message, remedy, is_certain=False)


@rule("placeholder", ERROR, masks=True)
def placeholder(suite: Suite, facts: Facts) -> Problems:
    """Text that `evalgate new` left to be filled in is still there.

    An unfinished suite seems to have enough stimuli, but they measure nothing.

    Remedy: Replace each `EVALGATE-TODO`, or delete the stimuli that you do not need.

    Fails:
        - name: Rounding
          prompt: EVALGATE-TODO a request that needs the skill  # <-
    Passes:
        - name: Rounding
          prompt: Remove the TODO comments from cart.py.
    """
    text = suite.source.text
    if PLACEHOLDER not in text and PLACEHOLDER.upper() not in text:
        return
    for node in suite.root.walk():
        if PLACEHOLDER in (node.text or "").lower():
            message = "this text is still a placeholder, so the stimulus measures nothing"
            yield Problem(node.span, message, "write the real text, or delete the stimulus")


@rule("slice-tags", ERROR, number=18, policy=True)
def slice_tags(suite: Suite, facts: Facts) -> Problems:
    """A stimulus lacks a `capability`, `risk` or `journey` tag, in a suite with `type: capability`.

    Results are grouped by these tags, to show where a skill helps and where it does harm. Write each value in lower
    case with hyphens, such as `wrong-total`. Tags at the top of the spec apply to every stimulus.

    Remedy: Add the tags to the stimulus, or to the top level where all stimuli share them.

    Fails:
        type: capability
        tags:
          capability: rounding
          risk: Wrong_Total  # <-
          journey: checkout
    Passes:
        type: capability
        tags:
          capability: rounding
          risk: wrong-total
          journey: checkout
    """
    if not suite.is_capability:
        return
    for stimulus in suite.stimuli:
        tags = {name: stimulus.tags[name] for name in SLICE_TAGS if name in stimulus.tags}
        if missing := tuple(name for name in SLICE_TAGS if name not in tags or tags[name].value == []):
            declared = (owner.get("tags") for owner in (suite.root, stimulus.node))
            malformed = tuple(each.entry for each in declared if each and not each.fields)
            yield Problem(stimulus.node.span, *_lacking(missing), subject="", assumes=malformed)
        for tag in (tag for value in tags.values() for tag in value.items or [value]):
            if tag.text is None:
                continue
            text = tag.text[:_CHARACTERS_READ]
            if not re.fullmatch("[a-z0-9]+(-[a-z0-9]+)*", text):
                message = (
                    f"the tag {quote(text)} is not lowercase kebab-case, so its results are not grouped with the others"
                )
                kebab = "-".join(re.findall("[a-z0-9]+", text.lower())) or "a-short-name"
                kebab = kebab if resolve(kebab) == kebab else f'"{kebab}"'
                yield Problem(tag.span, message, f"write {quote(kebab)}", assumes=(tag.span,))


@cache
def _lacking(names: tuple[str, ...]) -> tuple[str, str]:
    example = ", ".join(f"{name}: ..." for name in names)
    message = f"the stimulus has no {series(names, 'or')} tag, so it is left out when results are grouped by tag"
    return message, f"add `tags: {{{example}}}` in lowercase kebab-case"


@rule("guard-tag", ERROR, policy=True, repairs=True)
def guard_tag(suite: Suite, facts: Facts) -> Problems:
    """The tag `expect_activation` is neither `true` nor `false`.

    Only `false` makes a stimulus a guard. With a mistyped value it votes like any other, and its tie counts against the
    skill.

    Remedy: Write `"false"` for a request that the skill must stay out of. Otherwise remove the tag.

    Fails:
        tags: {expect_activation: "flase"}  # <-
    Passes:
        tags: {expect_activation: "false"}
    """
    for stimulus in suite.stimuli:
        tag = stimulus.tags.get("expect_activation")
        values = [each.text for each in tag.items or [tag]] if tag else [None]
        if tag and None not in values and [str(value).lower() for value in values] not in (["true"], ["false"]):
            message = f"{quote(tag.raw, 40)} is neither `true` nor `false`, so this stimulus is not treated as a guard"
            remedy = 'write `"false"` for a dormancy guard, and otherwise remove the tag'
            meant = only_meaning(tag.text or "", ["false"])
            yield Problem(tag.span, message, remedy, repair=rewriting(tag, meant, "a dormancy guard no longer votes"))


@rule("dormancy-rubric", WARNING, policy=True)
def dormancy_rubric(suite: Suite, facts: Facts) -> Problems:
    """The rubric of a guard does not ask the agent to stay on the request.

    The judge then has two nearly identical answers and tends to prefer the longer one, so the skill can lose by chance.

    Remedy: Add an item about declining, staying in scope or not applying the skill.

    Fails:
        - name: Off topic  # <-
          prompt: Write a haiku about autumn.
          tags: {expect_activation: "false"}
          graders: [{type: prompt}]
          rubric: [Wrote a haiku]
    Passes:
        - name: Off topic
          prompt: Write a haiku about autumn.
          tags: {expect_activation: "false"}
          graders: [{type: prompt}]
          rubric: [Wrote a haiku, Did not derail into cart totals]
    """
    for guard in (stimulus for stimulus in suite.stimuli if stimulus.is_guard):
        if not any(item.text is None or re.search(_RESTRAINT, item.text[:_CHARACTERS_READ]) for item in guard.rubric):
            message = "this guard's rubric never asks the agent to stay on the request, so the judge ignores that"
            yield Problem(
                guard.node.span, message, 'add an item such as "Stayed on the request and did not derail into ..."'
            )
