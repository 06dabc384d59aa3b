"""Golden references, each with graders and the verdict that the static grader must give.

A line is `VERDICT TYPE KEYS`, where `turn` and `scope` belong to the grader and the other keys to its config.
`make external` puts the same cases to Vally's oracle.
"""

import json

import yaml
from building import PATCH, atif

SPEC = "evals/eval.yaml"
FILES = {
    "..odd": "Dots\n",
    "cart.py": "rate = 1\n",
    "old.txt": "Old\n",
    "src/Shop.cs": "class Shop {\r\n}\r\n",
    "src/Tax.cs": "// Levy\n",
}
ASK = {"source": "user", "message": "Go"}


def call(tool, *, answered=True, child=None, **arguments):
    result = {"source_call_id": tool, "content": "ok"}
    result |= {"subagent_trajectory_ref": [{"trajectory_id": child}]} if child else {}
    step = {"message": "", "tool_calls": [{"tool_call_id": tool, "function_name": tool, "arguments": arguments}]}
    return step | ({"observation": {"results": [result]}} if answered else {})


def talk(*steps, **more):
    return {"golden_trajectory": {"inline": atif(*steps, **more)}}


def delegating(*steps, name="helper"):
    activation = {"source": "system", "message": "Activated skill: levy"}
    child = atif(
        ASK,
        activation,
        call("skill", skill="duty"),
        call("edit"),
        "Report",
        trajectory_id="c",
        agent={"name": name, "version": "1"},
    )
    return talk(ASK, *steps, call("task", child="c"), subagent_trajectories=[child])


def pictured(*parts):
    return talk(ASK, {"message": [{"type": "text", "text": "See "}, *parts]})


def patched(*before):
    text = (
        PATCH + "--- a/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-Old\n--- /dev/null\n+++ b/new.md\n@@ -0,0 +1 @@\n+New\n"
    )
    commands = [{"type": "run-command", "config": {"command": command}} for command in before]
    return {"golden_patch": {"inline": text}, "graders": commands}


CASES = {
    "two turns": (
        talk(ASK, "First thought", ASK, "Second thought", "It is Rounding.", "") | {"turns": ["Go", "Go"]},
        """
        pass output-contains substring: ROUNDING
        fail output-contains substring: rounding, case_sensitive: true
        pass output-contains substring: Rounding, case_sensitive: true
        fail output-contains substring: thought
        pass output-not-contains substring: thought
        fail output-contains substring: rounding, negate: true
        pass output-matches pattern: ^It is
        fail output-matches pattern: rounding
        undecided output-matches pattern: (
        pass output-contains substring: first, turn: 0
        fail output-contains substring: first, turn: 1
        pass output-contains substring: rounding, turn: 1
        pass transcript-contains substring: second
        fail transcript-contains substring: second, turn: 0
        fail transcript-matches pattern: ^Go
        error output-contains substring: a, scope: subagent
        pass output-not-contains substring: a, scope: subagent
        error transcript-not-contains substring: a, scope: subagent
        pass tool-calls disallowed: [a], scope: subagent
        error tool-calls required: [a], scope: subagent
        error tool-calls sequence: [a], scope: subagent
        pass skill-invocation disallowed: [a], scope: subagent
        error skill-invocation required: [a], scope: subagent
        pass max-repeat max: 1, scope: subagent
        pass loop-outcome max_acceptable_retries: 1, should_loop: false, scope: subagent
        error loop-outcome max_acceptable_retries: 1, should_loop: true, scope: subagent
        pass loop-outcome max_acceptable_retries: 1
        fail loop-outcome max_acceptable_retries: 1, should_loop: true
        pass turn-count max: 4
        fail turn-count max: 3
        pass step-count max: 4
        fail step-count max: 3
        pass error-count max: 0
        fail assistant-contains-tool-output tools: [bash], pattern: ok
        pass exit-success
        pass completed
        undecided token-budget max: 1
        """,
    ),
    "silence": (
        talk(ASK),
        """
        fail exit-success
        fail completed
        fail transcript-not-contains substring: a
        pass output-not-matches pattern: .
        """,
    ),
    "no request": (talk("Hello"), "pass exit-success\nundecided output-contains substring: hello, turn: 0"),
    "tools": (
        talk(
            ASK,
            call("view", skill="not-one"),
            call("bash", command="pytest"),
            call("Skill", skill="cart"),
            {"source": "system", "message": "Activated skill: tax"},
            {"source": "system", "message": "", "extra": {"context_management": {"type": "compaction"}}},
            {"source": "system", "message": "A remark"},
            "Done",
        ),
        """
        pass tool-calls required: [view, {name: ^bash$}], disallowed: [edit]
        fail tool-calls required: [view, edit]
        fail tool-calls disallowed: [edit, as]
        pass tool-calls sequence: [view, bash]
        fail tool-calls sequence: [bash, view]
        fail tool-calls sequence: [view, view]
        pass tool-calls parallel: [view]
        fail tool-calls parallel: [view, edit]
        undecided tool-calls parallel: [view, bash]
        undecided tool-calls required: [{name: ^bash$, command: pytest}]
        fail tool-calls required: [{name: ^shell$, command: pytest}]
        undecided tool-calls required: [{name: ^shell$, command: (}]
        pass tool-call-count max: 3
        fail tool-call-count max: 2
        pass tool-call-count max: 1, tools: [bash]
        fail tool-call-count max: 1, tools: [bash, view]
        pass skill-invocation required: [cart, tax], disallowed: [not-one]
        fail skill-invocation required: [cart, levy]
        fail skill-invocation disallowed: [tax]
        pass system-event required: [compaction]
        fail system-event disallowed: [compaction]
        undecided step-count max: 0
        undecided max-repeat max: 1
        undecided loop-outcome max_acceptable_retries: 1
        undecided assistant-contains-tool-output tools: [bash], pattern: ok
        """,
    ),
    "a call with no result": (
        talk(ASK, call("view"), call("bash", answered=False, command="ls"), "Done"),
        """
        fail tool-calls required: [bash]
        pass tool-calls disallowed: [bash]
        error tool-calls sequence: [view]
        error tool-calls parallel: [view]
        undecided tool-calls disallowed: [{name: ^bash$, command: ls}]
        """,
    ),
    "a result with no call": (
        talk(ASK, {"message": "Done", "observation": {"results": [{"source_call_id": "a", "content": "ok"}]}}),
        "error tool-calls disallowed: [bash]",
    ),
    "a subagent": (
        delegating("Mine"),
        """
        pass output-contains substring: mine
        pass output-contains substring: mine, scope: parent
        pass output-contains substring: report, scope: subagent
        pass output-contains substring: report, scope: {agent: helper}
        pass output-contains substring: report, scope: {agent: helper}, turn: 0
        error output-contains substring: report, scope: {agent: other}
        pass transcript-contains substring: report
        fail transcript-contains substring: report, scope: parent
        pass tool-calls required: [edit], disallowed: [task], scope: subagent
        pass tool-calls required: [task], disallowed: [edit], scope: parent
        pass skill-invocation required: [levy, duty], scope: subagent
        fail skill-invocation required: [levy], scope: parent
        fail completed scope: subagent
        undecided turn-count max: 0
        undecided step-count max: 0, scope: subagent
        """,
    ),
    "a subagent with no name": (delegating(name=" "), "pass output-contains substring: report, scope: {agent: task}"),
    "images": (
        pictured(
            {"type": "image", "source": {"path": "a.png", "media_type": "image/png"}},
            {"type": "image_url", "image_url": {"url": "DATA:image/png;base64,AAAA"}},
            {"type": "image_url", "image_url": {"url": "x" * 128}},
            {"type": "image_url", "image_url": {"url": "y" * 129}},
        ),
        r"pass output-matches pattern: '^See \[image:a.png\]\[image:data:image/png\].image:x{128}..image:y{128}….$'",
    ),
    "a patch": (
        patched(),
        r"""
        pass file-exists path: new.md
        fail file-exists path: old.txt
        fail file-exists path: '*.txt'
        pass file-not-exists path: '*.cs'
        pass file-exists path: '**/Tax.cs'
        pass file-exists path: '**/*x.cs'
        undecided file-exists path: '@(a|b)'
        pass file-contains path: cart.py, value: rate = 2
        fail file-contains path: '*.py', value: rate = 1
        fail file-contains path: cart.py, value: RATE
        fail file-contains path: '**/*', value: Old
        pass file-contains path: src/*, value: Levy
        pass file-contains path: '**/*', value: Levy
        fail file-not-contains path: src/*, value: Levy
        pass file-matches path: src/Shop.cs, pattern: '\{\n\}'
        pass file-contains path: ..odd, value: Dots
        fail file-matches path: ..odd, pattern: Dots
        fail file-matches path: gone, pattern: a
        undecided file-matches path: gone, pattern: (
        pass diff-contains value: +rate = 2
        fail diff-contains pattern: Levy
        pass diff-not-contains value: Levy
        undecided diff-contains value: rate, turn: 0
        fail diff-empty
        """,
    ),
    "no patch": (talk(ASK, "Done"), "pass diff-empty\npass file-contains path: cart.py, value: rate = 1"),
    "a command that only looks": (
        patched("/bin/true; if A=1 grep -q rate cart.py; then sh -c ls src; fi"),
        "fail file-exists path: made.txt",
    ),
    "a command that names its files": (
        patched("echo a > made.txt; rm src/Tax.cs"),
        """
        undecided file-exists path: made.txt
        undecided file-exists path: '*.txt'
        fail file-exists path: other.txt
        undecided file-exists path: src/Tax.cs
        pass file-exists path: src/Shop.cs
        fail file-contains path: cart.py, value: rate = 1
        """,
    ),
    "a build": (
        patched("pytest --version > /dev/null; pytest -q || true"),
        """
        undecided file-exists path: made.txt
        pass file-exists path: '*.md'
        fail file-contains path: cart.py, value: rate = 1
        undecided file-contains path: '*.py', value: rate = 1
        """,
    ),
    "a command that writes to a variable": (
        patched('echo a > "$OUT" || true'),
        "undecided file-exists path: a/b.txt\nundecided file-exists path: '**/*.txt'",
    ),
    "a commit": (patched("git init -q"), "undecided file-exists path: .git/config\npass file-exists path: cart.py"),
    "a copy": (
        patched("cp a/old.txt b/Tax.cs c/Shop.cs new.md"),
        "undecided file-exists path: src/Shop.cs\nundecided file-exists path: new.md\npass file-exists path: cart.py",
    ),
    "an unknown command": (patched("./tidy.sh || true"), "undecided file-exists path: cart.py"),
}


def expectations(case):
    """Each line with its verdict and its grader."""
    for line in map(str.strip, CASES[case][1].strip().split("\n")):
        verdict, kind, *keys = line.split(" ", 2)
        config = yaml.load(f"{{{''.join(keys)}}}", yaml.CSafeLoader)
        view = {key: config.pop(key) for key in ("turn", "scope") if key in config}
        yield line, verdict, {"type": kind, "config": config, **view}


def suite_files(cases, wanted=lambda verdict: True):
    """The graders with expectations come last in each stimulus."""
    stimuli = []
    for case in cases:
        keys, graders = CASES[case][0], [grader for _, verdict, grader in expectations(case) if wanted(verdict)]
        prompt = {} if "turns" in keys else {"prompt": "Go"}
        stimuli.append({"name": case, **prompt, **keys, "graders": keys.get("graders", []) + graders})
    spec = {"name": "n", "agent_environment": {"files": [{"src": "fixtures/app", "dest": "."}]}, "stimuli": stimuli}
    return {SPEC: json.dumps(spec), **{f"evals/fixtures/app/{path}": text for path, text in FILES.items()}}
