"""Golden references that fail their own graders."""

from collections.abc import Iterator

from evalgate.base.finding import Problem
from evalgate.base.source import Span
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts, Grades
from evalgate.rules.base import ERROR, WARNING, Problems, rule
from evalgate.rules.variants import variants_by_node
from evalgate.vally.grading.static import TOOL_LISTS, is_name_only
from evalgate.vally.model.suite import Grader, Stimulus, Suite
from evalgate.vally.schema.graders import Reads

_EVENT_TYPES = ("exit-success", "completed", "skill-invocation", "tool-calls")


@rule("golden-patch-stale", ERROR, number=16)
def golden_patch_stale(suite: Suite, facts: Facts) -> Problems:
    r"""A golden patch does not apply to the staged fixtures.

    The fixture has changed since the patch was made, or the patch is damaged, so nobody can try the graders on it.
    evalgate tests this with `git apply`. It skips a stimulus that stages no files, and a patch to a file that a set-up
    command names or has to make. If a set-up script could have changed any file, you get an `undecided` warning and no
    error.

    Remedy: Make the patch again from the current fixture. If it is inline, start it with `|`, so that YAML keeps its
    final newline.

    Fails:
        agent_environment:
          files: [{src: fixtures/cart.py, dest: cart.py}]
        golden_patch:
          inline: "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-rate = 1\n+rate = 2\n"  # <-
        # file: fixtures/cart.py
        rate = 5
    Passes:
        agent_environment:
          files: [{src: fixtures/cart.py, dest: cart.py}]
        golden_patch:
          inline: "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-rate = 5\n+rate = 2\n"
        # file: fixtures/cart.py
        rate = 5
    """
    for stimulus, grades in facts.grades.items():
        given = stimulus.golden_input("golden_patch") if grades.patch_refusal else None
        if given and _stages_files(stimulus):
            reason = quote(grades.patch_refusal, 240)
            message = f"the patch does not apply to the staged files, so it proves nothing: {reason}"
            remedy = "make it again from the current fixture, with paths as they are in the workspace"
            yield Problem(given.span, message, remedy, subject="", stimulus=stimulus.identity)


@rule("golden-patch-rejected", ERROR)
def golden_patch_rejected(suite: Suite, facts: Facts) -> Problems:
    r"""With the golden patch applied, a file or diff grader fails.

    Either the grader rejects a right solution, or the patch is wrong. Remember that a diff grader also sees the removed
    lines, and the unchanged lines around them.

    Remedy: Correct whichever is wrong, the grader or the patch.

    Fails:
        golden_patch:
          inline: "--- /dev/null\n+++ b/docs/NOTES.md\n@@ -0,0 +1 @@\n+Round once.\n"
        graders:
          - {type: file-exists, config: {path: "*.md"}}  # <-
    Passes:
        golden_patch:
          inline: "--- /dev/null\n+++ b/docs/NOTES.md\n@@ -0,0 +1 @@\n+Round once.\n"
        graders:
          - {type: file-exists, config: {path: "**/*.md"}}
    """
    for stimulus, grades, grader in _failures(facts, Reads.FILES, Reads.DIFF):
        if "golden_patch" in stimulus.goldens:
            place = f"a file matching {quote(grader.text('path'))}" if grader.reads is Reads.FILES else "the diff"
            if grader.needle:
                proof = f"{place} {'still has' if grader.negated else 'lacks'} {quote(grader.needle.value, 80)}"
            else:
                proof = (
                    f"there is {'' if grader.negated else 'not '}{place}" if grader.config else "the diff is not empty"
                )
            message = f"the golden patch fails {quote(grader.type)}: once it is applied, {proof}"
            problem = _rejection(grader.node.span, message, stimulus, grader)
            if meant := grades.rejecting_misses.get(grader):
                path = quote(meant + "**" if meant.endswith("/") else meant)
                problem = problem._replace(help=f"a glob matches only files, by their whole path; did you mean {path}?")
            yield problem


@rule("golden-output-rejected", ERROR, number=19)
def golden_output_rejected(suite: Suite, facts: Facts) -> Problems:
    """The golden response fails an output grader.

    Either the grader rejects a right answer, or the golden is wrong. The response is the agent's last message that is
    not empty. As in Vally, a substring ignores letter case and a regex does not.

    Remedy: Correct whichever is wrong, the grader or the response.

    Fails:
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps: [{step_id: 1, source: agent, message: Rounding is the cause.}]
        graders:
          - {type: output-matches, config: {pattern: rounding}}  # <-
    Passes:
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps: [{step_id: 1, source: agent, message: Rounding is the cause.}]
        graders:
          - {type: output-matches, config: {pattern: (?i)rounding}}
    """
    for stimulus, grades, grader in _failures(facts, Reads.OUTPUT):
        if needle := grader.needle:
            is_whole_run = not (grader.node.get("turn") or grader.node.get("scope"))
            response = (
                f"the golden response {quote(grades.output, 60)}" if is_whole_run else "that part of the golden run"
            )
            verb = ("matches", "does not match") if grader.uses_regex else ("has", "lacks")
            message = (
                f"{response} {verb[not grader.negated]} {quote(needle.value, 80)}, so the golden fails this grader"
            )
            yield _rejection(needle.span, message, stimulus, grader)._replace(subject=needle.value)


@rule("golden-events-rejected", WARNING)
def golden_events_rejected(suite: Suite, facts: Facts) -> Problems:
    """The golden trajectory fails a grader of messages, tools or skills.

    `vally oracle` fails the stimulus. A tool call counts only if the trajectory also records its result.

    Remedy: Record the calls of a real run in the trajectory, or drop a requirement that a good answer does not need.

    Fails:
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps: [{step_id: 1, source: agent, message: It is rounding.}]
        graders:
          - {type: tool-calls, config: {required: [^bash$]}}  # <-
    Passes:
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps: [{step_id: 1, source: agent, message: It is rounding.}]
        graders:
          - {type: tool-calls, config: {disallowed: [^edit$]}}
    """
    for stimulus, _, grader in _failures(facts, Reads.TRANSCRIPT, Reads.EVENTS):
        by_name = all(is_name_only(entry) for key in TOOL_LISTS for entry in grader.items(key))
        if grader.reads is Reads.TRANSCRIPT or (grader.type in _EVENT_TYPES and by_name):
            message = f"the golden trajectory fails {quote(grader.type)}, so `vally oracle` fails the stimulus"
            yield _rejection(grader.node.span, message, stimulus, grader)


@rule("golden-patch-absent", WARNING)
def golden_patch_absent(suite: Suite, facts: Facts) -> Problems:
    """The graders expect changed files, but the golden has only a trajectory and no patch.

    Without a patch, `vally oracle` grades the untouched fixture. So the golden fails, and nothing shows that the file
    graders can pass.

    Remedy: Add the `golden_patch` that goes with the trajectory. If a build makes the file, add a `golden_command` that
    runs the build.

    Fails:
        agent_environment:
          files: [{src: fixtures/cart.py, dest: cart.py}]
        golden_trajectory:  # <-
          inline:
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps: [{step_id: 1, source: agent, message: Set the rate to 2.}]
        graders:
          - {type: file-contains, config: {path: cart.py, value: rate = 2}}
        # file: fixtures/cart.py
        rate = 1
    Passes:
        agent_environment:
          files: [{src: fixtures/cart.py, dest: cart.py}]
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps: [{step_id: 1, source: agent, message: The rate is right.}]
        graders:
          - {type: file-contains, config: {path: cart.py, value: rate = 1}}
        # file: fixtures/cart.py
        rate = 1
    """
    variants = variants_by_node(suite)
    for stimulus, grades in facts.grades.items():
        trajectory = stimulus.goldens.get("golden_trajectory")
        if not trajectory or stimulus.node.get("golden_patch") or stimulus.node.get("golden_command"):
            continue
        unmet = [grader for grader, verdict in grades.untouched.items() if verdict.failed]
        if unmet and _stages_files(stimulus):
            yield Problem(
                trajectory.key_span,
                f"{quote(unmet[0].type)} expects a change to the files, but the golden has no patch and so fails it",
                "add the `golden_patch` that goes with this trajectory, or a `golden_command` for build output",
                subject="",
                assumes=(unmet[0].node.entry,),
                stimulus=variants.get(trajectory),
            )


def _rejection(span: Span, message: str, stimulus: Stimulus, grader: Grader) -> Problem:
    remedy = "correct whichever is wrong, the grader or the golden"
    return Problem(span, message, remedy, assumes=(grader.node.entry,), stimulus=stimulus.identity)


def _failures(facts: Facts, *kinds: Reads) -> Iterator[tuple[Stimulus, Grades, Grader]]:
    for stimulus, grades in facts.grades.items():
        for grader, verdict in grades.golden.items():
            if grader.reads in kinds and verdict.failed and not grader.is_advisory:
                yield stimulus, grades, grader


def _stages_files(stimulus: Stimulus) -> bool:
    return any(entry.root == "workdir" for entry in stimulus.files)
