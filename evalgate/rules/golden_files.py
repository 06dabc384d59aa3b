"""Whether golden references are there, readable and in the right place."""

from evalgate.base.finding import Problem, Related
from evalgate.base.wording import quote
from evalgate.evidence.facts import BadTrajectory, Facts
from evalgate.readers.defects import BadSyntax, of_type
from evalgate.readers.node import Node
from evalgate.rules.base import ERROR, WARNING, Problems, rule
from evalgate.rules.fixtures import missing, untracked
from evalgate.shapes.audit import BadValue
from evalgate.vally.model.suite import Suite
from evalgate.vally.schema.graders import Reads

INLINE_CHARACTERS = 2_000
INLINE_LINES = 30


@rule("golden-missing", ERROR, number=14, repairs=True)
def golden_missing(suite: Suite, facts: Facts) -> Problems:
    """A golden file does not exist.

    `vally lint` never opens golden files, so you would otherwise find out only when `vally oracle` or a judge needs the
    file.

    Remedy: Correct the path, which is relative to the spec, or add the file.

    Fails:
        golden_patch: {path: golden/fix.patch}  # <-
    Passes:
        golden_patch: {path: golden/fix.patch}
        # file: golden/fix.patch
        --- /dev/null
        +++ b/NOTES.md
        @@ -0,0 +1 @@
        +Round once.
    """
    yield from missing(suite, facts.goldens, "so the stimulus has no golden", "add the file, or correct the path")
    for path, golden in facts.goldens.items():
        if golden.is_folder:
            message = f"{quote(path.value)} is a folder, so the stimulus has no golden"
            yield Problem(path.span, message, "name the file", assumes=(path.span,))


@rule("golden-untracked", ERROR, number=15)
def golden_untracked(suite: Suite, facts: Facts) -> Problems:
    """A golden file, or the file that it links to, has not been added to git.

    It exists only on your machine, so CI will not get it.

    Remedy: Run `git add`, with `--force` if an ignore rule hides the file.

    Fails:
        golden_custom_metrics: {path: golden/metrics.json}  # <-
        # file: golden/metrics.json
        {"tests": 3}
        # file: /.gitignore
        metrics.json
    Passes:
        golden_custom_metrics: {path: golden/metrics.json}
        # file: golden/metrics.json
        {"tests": 3}
    """
    return untracked(suite, {path: golden for path, golden in facts.goldens.items() if not golden.is_folder})


@rule("atif-invalid", ERROR, number=21)
def atif_invalid(suite: Suite, facts: Facts) -> Problems:
    """A golden trajectory is not valid JSON, or does not follow the ATIF format.

    Vally refuses it when it tries the golden, as `vally oracle` does. A file must be strict JSON, without a byte order
    mark.

    Remedy: Correct the marked value. Versions are text, so quote them in YAML.

    Fails:
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: reference
            agent: {name: reference, version: 1.0}  # <-
            steps: [{step_id: 1, source: agent, message: It is rounding.}]
    Passes:
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: reference
            agent: {name: reference, version: "1.0"}
            steps: [{step_id: 1, source: agent, message: It is rounding.}]
    """
    for defect, used_at in of_type(BadTrajectory, facts.defects):
        related = Related(used_at, "used here") if used_at else None
        if isinstance(defect, BadSyntax):
            yield Problem(defect.span, f"Vally cannot read the file as JSON: {defect.reason}", defect.remedy, related)
        elif isinstance(defect, BadValue):
            yield Problem(defect.span, f"{defect.reason}, so Vally refuses the trajectory", defect.remedy, related)


@rule("golden-response-missing", ERROR, number=17)
def golden_response_missing(suite: Suite, facts: Facts) -> Problems:
    r"""A stimulus has an output grader and a golden patch, but no golden trajectory.

    An output grader reads the agent's response, and a patch has none. So `vally oracle` refuses the whole stimulus.

    Remedy: Add a `golden_trajectory` with the response of a good run, or grade the files in place of the output.

    Fails:
        golden_patch:  # <-
          inline: "--- /dev/null\n+++ b/NOTES.md\n@@ -0,0 +1 @@\n+Round once.\n"
        graders:
          - {type: output-contains, config: {substring: Round once}}
    Passes:
        golden_patch:
          inline: "--- /dev/null\n+++ b/NOTES.md\n@@ -0,0 +1 @@\n+Round once.\n"
        graders:
          - {type: file-contains, config: {path: NOTES.md, value: Round once}}
    """
    for stimulus in suite.stimuli:
        patch = stimulus.goldens.get("golden_patch")
        if (
            patch
            and patch.fields
            and "golden_trajectory" not in stimulus.goldens
            and (graders := stimulus.reading(Reads.OUTPUT))
        ):
            message = f"{quote(graders[0].type)} has no golden response to read, so `vally oracle` refuses the stimulus"
            yield Problem(
                patch.key_span, message, "add a `golden_trajectory` with the response of a good run", subject=""
            )


@rule("golden-absent", WARNING, policy=True)
def golden_absent(suite: Suite, facts: Facts) -> Problems:
    r"""A stimulus has no golden, in a suite with `type: capability`.

    Nothing shows that its graders can be passed at all.

    Remedy: Save a real solution that you have reviewed. It is better to keep the warning than to invent a golden that
    fits the graders.

    Fails:
        type: capability
        tags: {capability: notes, risk: lost-advice, journey: checkout}
        stimuli:
          - name: Notes  # <-
            prompt: Write down how to round.
          # ... 0 stimuli
        # file: /.evalgate.yaml
        rules: {underpowered: off}
    Passes:
        type: capability
        tags: {capability: notes, risk: lost-advice, journey: checkout}
        stimuli:
          - name: Notes
            prompt: Write down how to round.
            golden_patch: {inline: "--- /dev/null\n+++ b/NOTES.md\n@@ -0,0 +1 @@\n+Round once.\n"}
          # ... 0 stimuli
        # file: /.evalgate.yaml
        rules: {underpowered: off}
    """
    if not suite.is_capability:
        return
    for stimulus in suite.stimuli:
        if not stimulus.goldens and not stimulus.node.get("golden_command"):
            message = "the stimulus has no golden, so nothing shows that its graders can be passed"
            remedy = "record a real, reviewed run as `golden_trajectory` or `golden_patch`; do not invent one"
            yield Problem(stimulus.node.span, message, remedy)


@rule("golden-should-be-inline", WARNING, policy=True)
def golden_should_be_inline(suite: Suite, facts: Facts) -> Problems:
    """A trajectory file holds only a short response.

    One agent step of plain text, within 2,000 characters and 30 lines, is easier to review beside its graders.

    Remedy: Move it under `golden_trajectory.inline`.

    Fails:
        golden_trajectory: {path: golden/answer.json}  # <-
        # file: golden/answer.json
        {"schema_version": "ATIF-v1.6", "session_id": "a", "agent": {"name": "a", "version": "1"},
         "steps": [{"step_id": 1, "source": "agent", "message": "It is rounding."}]}
    Passes:
        golden_trajectory:
          inline:
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps: [{step_id: 1, source: agent, message: It is rounding.}]
    """
    for given, is_short in _lone_responses(facts):
        if is_short and given.text:
            message = f"{quote(given.value)} holds only a short response, which is easier to review beside its graders"
            yield Problem(given.span, message, "move it under `golden_trajectory.inline`")


@rule("golden-should-be-file", WARNING, policy=True)
def golden_should_be_file(suite: Suite, facts: Facts) -> Problems:
    r"""A golden response in the spec is longer than 2,000 characters or 30 lines.

    It makes the prompts and graders around it hard to find.

    Remedy: Move the trajectory to a JSON file and name it with `golden_trajectory.path`.

    Fails:
        golden_trajectory:
          inline:  # <-
            schema_version: ATIF-v1.6
            session_id: a
            agent: {name: a, version: "1"}
            steps:
              - step_id: 1
                source: agent
                message: "1\n\n\n\n\n\n\n\n\n\n11\n\n\n\n\n\n\n\n\n\n21\n\n\n\n\n\n\n\n\n\n31"
    Passes:
        golden_trajectory: {path: golden/answer.json}
        # file: golden/answer.json
        {"schema_version": "ATIF-v1.6", "session_id": "a", "agent": {"name": "a", "version": "1"},
         "steps": [{"step_id": 1, "source": "agent",
                    "message": "1\n\n\n\n\n\n\n\n\n\n11\n\n\n\n\n\n\n\n\n\n21\n\n\n\n\n\n\n\n\n\n31"}]}
    """
    for given, is_short in _lone_responses(facts):
        if not is_short and given.fields:
            message = (
                f"this response is over {INLINE_CHARACTERS:,} characters or {INLINE_LINES} lines, so it hides the rest"
            )
            yield Problem(given.key_span, message, "move it to a JSON file and name that with `path`")


def _lone_responses(facts: Facts) -> list[tuple[Node, bool]]:
    """The `path` or `inline` of each trajectory that is one step of plain text, and whether that text is short."""
    responses = []
    for stimulus, grades in facts.grades.items():
        steps = grades.reference.items_of("steps") if grades.reference else []
        if len(steps) != 1 or steps[0].value_of("source") != "agent" or steps[0].items_of("tool_calls"):
            continue
        given, text = stimulus.golden_input("golden_trajectory"), steps[0].fields["message"].text
        if given and text is not None:
            responses.append((given, len(text) <= INLINE_CHARACTERS and len(text.splitlines()) <= INLINE_LINES))
    return responses
