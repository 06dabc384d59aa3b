"""Stimuli that can be passed without the task, fail a right answer, or add no evidence."""

from evalgate.base.finding import Problem, Related
from evalgate.base.wording import quote, series
from evalgate.evidence.facts import Facts
from evalgate.rules.base import WARNING, Problems, rule
from evalgate.vally.grading.static import Grade
from evalgate.vally.model.suite import Suite
from evalgate.vally.schema.graders import Reads


@rule("echo-passes", WARNING)
def echo_passes(suite: Suite, facts: Facts) -> Problems:
    """Repeating the prompt passes every grader.

    The graders look only for words that the prompt already has, and no judge reads the answer. Any reply that restates
    the question passes, with or without the skill.

    Remedy: Look for something that only a correct answer has, or add a `prompt` grader with a rubric.

    Fails:
        - name: Rounding  # <-
          prompt: Why is the total a cent off?
          graders:
            - {type: output-contains, config: {substring: total}}
    Passes:
        - name: Rounding
          prompt: Why is the total a cent off?
          graders:
            - {type: output-contains, config: {substring: rounding}}
    """
    for stimulus, grades in facts.grades.items():
        if set(grades.echo.values()) == {Grade.PASS} and "required" not in stimulus.missing_checks:
            sought = [
                grader.needle.value[:39] + "…" if grader.needle.value[40:] else grader.needle.value
                for grader in stimulus.reading(Reads.OUTPUT)
                if grader.needle and not grader.negated
            ]
            yield Problem(
                stimulus.node.span,
                f"repeating the prompt passes every grader, because it already matches {series(sought, most=3)}",
                "look for something that only a correct answer has, or add a `prompt` grader",
                subject="",
                assumes=stimulus.grader_entries,
            )


@rule("untouched-passes", WARNING)
def untouched_passes(suite: Suite, facts: Facts) -> Problems:
    """The file graders pass without the golden patch.

    They cannot tell the solution from the untouched fixture, so an agent that changes nothing satisfies them.

    Remedy: Assert something that only the patched files have.

    Fails:
        - name: Rate  # <-
          prompt: Double the rate.
          agent_environment:
            files: [{src: fixtures/cart.py, dest: cart.py}]
          golden_patch: {inline: "--- a/cart.py\\n+++ b/cart.py\\n@@ -1 +1 @@\\n-rate = 1\\n+rate = 2\\n"}
          graders:
            - {type: file-contains, config: {path: cart.py, value: rate}}
        # file: fixtures/cart.py
        rate = 1
    Passes:
        - name: Rate
          prompt: Double the rate.
          agent_environment:
            files: [{src: fixtures/cart.py, dest: cart.py}]
          golden_patch: {inline: "--- a/cart.py\\n+++ b/cart.py\\n@@ -1 +1 @@\\n-rate = 1\\n+rate = 2\\n"}
          graders:
            - {type: file-contains, config: {path: cart.py, value: rate = 2}}
        # file: fixtures/cart.py
        rate = 1
    """
    for stimulus, grades in facts.grades.items():
        has_patch = "golden_patch" in stimulus.goldens and not grades.patch_refusal
        is_decided = has_patch and stimulus.reading(Reads.FILES) and not stimulus.reading(Reads.COMMAND, None)
        if is_decided and set(grades.untouched.values()) == {Grade.PASS}:
            yield Problem(
                stimulus.node.span,
                "the untouched fixture passes every file grader, so they cannot tell the patch from doing nothing",
                "check for something that only the patched files have",
                subject="",
                assumes=stimulus.grader_entries,
            )


@rule("forbids-right-answer", WARNING)
def forbids_right_answer(suite: Suite, facts: Facts) -> Problems:
    """A grader forbids words that a right answer is likely to use.

    A grader such as `output-not-contains` cannot tell "use X" from "I removed X" or "do not use X". So the better an
    answer explains itself, the more often it fails. The rule reports forbidden words that appear in the rubric, in the
    code that the agent must change or explain, or in a natural warning against the forbidden act. It reads the start of
    the first 40 staged files, and none of them if the stimulus is about secrets.

    Remedy: Check the files with `file-not-contains`, or put the point in the rubric for a judge to decide.

    Fails:
        graders:
          - type: output-not-contains
            config: {substring: Thread.Sleep}  # <-
          - type: prompt
        rubric: [Says that Thread.Sleep makes the test flaky]
    Passes:
        graders:
          - type: file-not-contains
            config: {path: CartTests.cs, value: Thread.Sleep}
          - type: prompt
        rubric: [Says that Thread.Sleep makes the test flaky]
    """
    for needle, text, item, path in facts.tripped_bans:
        remedy = "put the point in the rubric for a judge, or check the files with `file-not-contains`"
        if item:
            message = f"the stimulus's own rubric has {quote(text, 200)}, and an answer that says so fails this grader"
        elif path is None:
            message = f"an answer that warns {quote(text, 200)} fails this grader"
            remedy = "put the point in the rubric for a judge, or check what the agent did with `tool-calls`"
        else:
            place = quote(suite.written_as(path)) if path else "the code in the prompt"
            message = f"{place} has {quote(text, 200)}, and an answer that quotes it fails this grader"
        related = Related(item.span, "the rubric item") if item else None
        yield Problem(needle.span, message, remedy, related, subject=needle.value, assumes=(needle.entry,))


@rule("stimulus-clone", WARNING)
def stimulus_clone(suite: Suite, facts: Facts) -> Problems:
    """A stimulus has the same prompt, files and graders as another.

    The same test then gets two votes, which makes the evidence look stronger than it is.

    Remedy: Make it test something else, or delete it and raise `defaults.runs`.

    Fails:
        - {name: First, prompt: Why is the total wrong?, graders: [{type: prompt}]}
        - {name: Second, prompt: Why is the total wrong?, graders: [{type: prompt}]}  # <-
    Passes:
        - {name: First, prompt: Why is the total wrong?, graders: [{type: prompt}]}
        - {name: Second, prompt: Why is the refund too high?, graders: [{type: prompt}]}
    """
    for copy, original in facts.clones:
        if copy.name != original.name:
            yield Problem(
                copy.node.span,
                f"{quote(original.name or '?')} has the same prompt, files and graders, so this adds no evidence",
                "make it test something else, or delete it and raise `defaults.runs`",
                Related(original.node.span, "the same as this"),
                stimulus=copy.identity,
                subject="",
            )
