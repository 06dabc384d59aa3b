"""Golden responses that were written to please the judge."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from evalgate.base.finding import Problem, Related
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts
from evalgate.readers.node import Node
from evalgate.rules.base import ERROR, Problems, rule
from evalgate.rules.claims import Claim, claims_in
from evalgate.vally.grading.trajectory import flatten
from evalgate.vally.model.suite import Stimulus, Suite
from evalgate.vally.patterns.texts import Texts

COPIED_CHARACTERS = 30


class _Wording(NamedTuple):
    """The agent's messages in one reference, without letter case or extra white space."""

    by_message: dict[Node, str]
    texts: Texts


@rule("golden-unproven-claim", ERROR, number=22, policy=True)
def golden_unproven_claim(suite: Suite, facts: Facts) -> Problems:
    """A golden response says that work was done, but nothing proves it.

    A sentence such as "I fixed the rate" needs a golden patch, and one such as "Ran the tests" needs a `run-command`
    grader. Otherwise the golden teaches the judge to reward an empty claim. Tool calls in the trajectory are no proof,
    because nothing runs them again.

    Remedy: Add the patch or the command grader, or word the response as advice.

    Fails:
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps:
              - {step_id: 1, source: agent, message: I fixed the rate.}  # <-
    Passes:
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps:
              - {step_id: 1, source: agent, message: The rate should be fixed.}
    """
    claims_of = cache(_claims)  # stimuli may share a reference
    for stimulus, reference, related in _references(suite, facts):
        proves_edits = "golden_patch" in stimulus.goldens or stimulus.node.get("golden_command")
        proves_runs = any(
            grader.type in ("run-command", "program") or grader.reads is None for grader in stimulus.graders
        )
        for message, claim in claims_of(reference, edits=not proves_edits, runs=not proves_runs):
            proof = "a `golden_patch`" if claim.is_edit else "a `run-command` grader"
            text = f"the golden response claims {quote(claim.text, 60)} without {proof} to prove it"
            yield Problem(message.span, text, f"add {proof}, or word the response as advice", related)


@rule("golden-copies-rubric", ERROR, number=22, policy=True)
def golden_copies_rubric(suite: Suite, facts: Facts) -> Problems:
    """A golden response contains a whole rubric item of 30 characters or more.

    It passes the judge by reciting the criteria, and so says nothing about whether a real answer would.

    Remedy: Replace it with an answer to the prompt, such as one from a reviewed run.

    Fails:
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps:
              - {step_id: 1, source: agent, message: This explains that each line is rounded.}  # <-
        graders: [{type: prompt}]
        rubric: [Explains that each line is rounded]
    Passes:
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps:
              - {step_id: 1, source: agent, message: Each line is rounded before the sum.}
        graders: [{type: prompt}]
        rubric: [Explains that each line is rounded]
    """
    wording_of = cache(_wording)  # stimuli may share a reference
    for stimulus, reference, related in _references(suite, facts):
        items = (item.text.strip() for item in stimulus.rubric if item.text)
        long_items = {item: _comparable(item) for item in items if len(item) >= COPIED_CHARACTERS}
        copied = {item: words for item, words in long_items.items() if wording_of(reference).texts.contain(words)}
        for message, response in wording_of(reference).by_message.items() if copied else ():
            if item := next((item for item, words in copied.items() if words in response), None):
                text = f"the golden response recites the rubric item {quote(item, 60)}, so its pass proves nothing"
                yield Problem(message.span, text, "replace it with a real answer to the prompt", related)


def _references(suite: Suite, facts: Facts) -> Iterator[tuple[Stimulus, Node, Related | None]]:
    for stimulus, grades in facts.grades.items():
        if grades.reference and (given := stimulus.golden_input("golden_trajectory")):
            related = None if grades.reference.source is suite.source else Related(given.span, "used here")
            yield stimulus, grades.reference, related


def _agent_messages(reference: Node) -> list[Node]:
    return [step.fields["message"] for step in reference.items_of("steps") if step.value_of("source") == "agent"]


def _claims(reference: Node, *, edits: bool, runs: bool) -> list[tuple[Node, Claim]]:
    """The first claim of the wanted kinds in each message."""
    found = []
    for message in _agent_messages(reference) if edits or runs else ():
        parts = [part.value_of("text") for part in message.items if part.value_of("type") == "text"]
        wanted = (claim for claim in claims_in(parts or [message.text or ""]) if (edits if claim.is_edit else runs))
        if first := next(wanted, None):
            found.append((message, first))
    return found


def _wording(reference: Node) -> _Wording:
    by_message = {message: _comparable(flatten(message)) for message in _agent_messages(reference)}
    return _Wording(by_message, Texts(by_message.values()))


def _comparable(text: str) -> str:
    return " ".join(text.lower().split())
