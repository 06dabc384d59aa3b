"""Every verdict that the static grader decides equals that of Vally's oracle."""

import difflib
import json
import os
import random
from collections import Counter

from building import atif
from graded_cases import CASES, SPEC, expectations, suite_files

from evalgate.config.reading import make_config
from evalgate.engine.snapshot import Snapshot
from evalgate.evidence.facts import REFUSAL
from evalgate.layout.files import Files
from evalgate.repo.git import Git
from evalgate.repo.work_tree import WorkTree
from evalgate.vally.grading.static import Grade, score

STIMULI = int(os.environ.get("STIMULI", 200))
SEED = int(os.environ.get("SEED", 1))
FIXTURE = {
    "cart.py": "rate = 1\ntax = 0\n\ndef total():\n    return rate\n",
    "src/Shop.cs": "class Shop {\r\n  // TODO\r\n}\r\n",
    "src/deep/größe.txt": "\ufeffrate\n",
    ".hidden": "secret\n",
    ".gitignore": "*.log\n",
}
MESSAGES = ["It is rounding.", "ROUNDING\nFix the rate.\n", "", " ", "Straße \U0001f600", "İstanbul total", "Sorry"]
WORDS = [
    "rounding",
    "ROUNDING",
    "rate",
    "rate = 2",
    "TODO",
    "strasse",
    "i\u0307stanbul",
    "Sorry",
    "+rate",
    "}\r\n",
    "index ",
    "that",
]
PATTERNS = [
    "^rate",
    "(?m)^rate",
    "(?i)rounding",
    r"rate\.$",
    "(?s)ROUNDING.+Fix",
    r"^\w+ ..$",
    r"\{\n",
    r"(?m)^-rate",
    "def total",
    r"can't",
]
GLOBS = [
    "cart.py",
    "*.py",
    "**/*.cs",
    "*.cs",
    "src",
    "src/**",
    "./cart.py",
    "**/*",
    "src/*/*.txt",
    "{cart,new}.py",
    "new/*.md",
    "*.log",
    "[c]art.py",
    "key.txt",
]
TOOLS = ["bash", "read_bash", "edit", "skill", "Skill"]


def some_step(chance, subagent=False):
    source = chance.choice(["agent"] * 5 + ["user", "system"])
    step = {"source": source, "message": chance.choice(MESSAGES)}
    if source == "system":
        extra = {"extra": {"context_management": {"type": "compaction"}}}
        return step | chance.choice([{"message": "Activated skill: cart"}, extra, {}])
    if chance.random() < 0.15:
        step["message"] = [
            {"type": "text", "text": "rate"},
            {"type": "image_url", "image_url": {"url": "data:image/png;x"}},
        ]
    if source == "agent" and chance.random() < 0.6:
        identifiers = [f"call-{chance.randrange(10**6)}" for _ in range(chance.randint(1, 2))]
        arguments = {"skill": chance.choice(["cart", "tax"]), "command": "pytest"}
        step["tool_calls"] = [
            {"tool_call_id": each, "function_name": chance.choice(TOOLS), "arguments": arguments}
            for each in identifiers
        ]
        results = [
            {"source_call_id": each, "content": "ok"}
            for each in [*identifiers, "stray"]
            if chance.random() < (0.03 if each == "stray" else 0.9)
        ]
        if results and not subagent and chance.random() < 0.3:
            results[0]["subagent_trajectory_ref"] = [{"trajectory_id": "child"}]
        step["observation"] = {"results": results}
    return step


def some_trajectory(chance):
    child = atif(
        *(some_step(chance, True) for _ in range(2)), trajectory_id="child", agent={"name": "helper", "version": "1"}
    )
    steps = [{"source": "user", "message": "Go"}, *(some_step(chance) for _ in range(chance.randint(1, 4)))]
    return atif(*steps, subagent_trajectories=[child])


def some_patch(chance):
    edits = {
        "cart.py": chance.choice([FIXTURE["cart.py"].replace("= 1", "= 2"), None]),
        "src/Shop.cs": FIXTURE["src/Shop.cs"].replace("TODO", "done"),
        "new/notes.md": "rate = 2\n",
        "run.log": "TODO\n",
    }
    parts = []
    for path in chance.sample(list(edits), chance.randint(1, 2)):
        before, after = FIXTURE.get(path), edits[path]
        if before and chance.random() < 0.1:
            before = before.replace("a", "o")  # stale
        names = (f"a/{path}" if before else "/dev/null", f"b/{path}" if after else "/dev/null")
        header = f"diff --git a/{path} b/{path}\n" if before and after and chance.random() < 0.5 else ""
        parts += [
            header,
            *difflib.unified_diff((before or "").splitlines(True), (after or "").splitlines(True), *names),
        ]
    rename = "diff --git a/.hidden b/seen\nsimilarity index 100%\nrename from .hidden\nrename to seen\n"
    return chance.choice(["", "", "", "A note.\n"]) + "".join(parts) + rename * (chance.random() < 0.15)


def some_grader(chance):
    def pick(choices):
        return chance.choice(choices)

    def names(pool):
        first, second = chance.sample(pool, 2)
        return pick([{"required": [first]}, {"disallowed": [first]}, {"required": [first], "disallowed": [second]}])

    no, negate = pick(["", "not-"]), pick([{}, {}, {"negate": True}, {"negate": False}])
    literal = {"substring": pick(WORDS), **pick([{}, {}, {"case_sensitive": True}, {"value": pick(WORDS)}]), **negate}
    tools = ["bash", "^bash$", "edit", "(?i)^skill$", {"name": "edit"}, {"name": "^bash$", "command": "pytest"}]
    on_events = [
        *((f"{what}-{no}contains", literal) for what in ("output", "transcript")),
        *((f"{what}-{no}matches", {"pattern": pick(PATTERNS), **negate}) for what in ("output", "transcript")),
        ("tool-calls", names(tools)),
        ("tool-calls", {pick(["sequence", "parallel"]): chance.sample(tools, chance.randint(1, 2))}),
        ("skill-invocation", names(["cart", "tax", "*"])),
        ("system-event", names(["compaction", "other"])),
        (pick(["exit-success", "completed"]), {}),
        (
            pick(["turn-count", "tool-call-count", "step-count", "error-count", "token-budget"]),
            {"max": pick([0, 1, 3])},
        ),
        pick(
            [
                ("max-repeat", {"max": 1}),
                ("loop-outcome", {"max_acceptable_retries": 1, "should_loop": pick([True, False])}),
            ]
        ),
        pick(
            [
                ("tool-call-count", {"max": 0, "tools": ["bash"]}),
                ("assistant-contains-tool-output", {"tools": ["bash"], "pattern": "ok"}),
            ]
        ),
    ]
    on_files = [
        (f"file-{no}exists", {"path": pick(GLOBS), **negate}),
        (f"file-{no}contains", {"path": pick(GLOBS), "value": pick(WORDS), **negate}),
        (f"file-{no}matches", {"path": pick(GLOBS), "pattern": pick(PATTERNS), **negate}),
        pick(
            [(f"diff-{no}contains", pick([{"value": pick(WORDS)}, {"pattern": pick(PATTERNS)}]) | negate)] * 3
            + [("diff-empty", {})]
        ),
    ]
    if chance.random() < 0.45:
        return dict(zip(("type", "config"), pick(on_files), strict=True))
    view = pick(
        [{}] * 5 + [{"turn": 0}, {"scope": "parent"}, {"scope": "subagent"}, {"scope": {"agent": "helper"}, "turn": 0}]
    )
    return dict(zip(("type", "config"), pick(on_events), strict=True)) | view


def trials_of(repo, chance, count):
    stimuli = [
        {
            "name": f"Case {number}",
            "prompt": "Go",
            "graders": [some_grader(chance) for _ in range(8)],
            "golden_trajectory": {"inline": some_trajectory(chance)},
            **({"golden_patch": {"inline": some_patch(chance)}} if number % 4 else {}),
            **(
                {"grading_environment": {"files": [{"src": "key.txt", "dest": chance.choice(["key.txt", "src"])}]}}
                if number % 7 == 0
                else {}
            ),
        }
        for number in range(count)
    ]
    weights = dict.fromkeys([grader["type"] for grader in stimuli[0]["graders"]][:4], 0.25)
    scoring = {"threshold": 0.5, "weights": {kind: 1 / len(weights) for kind in weights}}
    environment = {"files": [{"src": "fixtures/app", "dest": "."}]}
    repo.write(
        "evals/eval.yaml",
        json.dumps({"name": "n", "scoring": scoring, "agent_environment": environment, "stimuli": stimuli}, indent=1),
    )
    repo.write("evals/key.txt", "rate = 2\n")
    for path, text in FIXTURE.items():
        repo.write(f"evals/fixtures/app/{path}", text)
    repo.commit()
    snapshot = Snapshot(Files(WorkTree(Git(str(repo.root)))), make_config({"preset": "vally"}))
    suite = snapshot.suite("evals/eval.yaml")
    assert not suite.defects
    return list(snapshot.facts(suite).grades.values()), scoring["weights"]


def compare(verdicts, answer, tally):
    for (grader, verdict), real in zip(verdicts.items(), answer["graders"], strict=True):
        tally[verdict] += 1
        assert verdict is Grade.UNDECIDED or verdict.value == real, (grader.node.data(), grader.node.span.line)


def test_golden_references(repo, vally):
    trials, _ = trials_of(repo, random.Random(SEED), STIMULI)
    (answers,) = vally("oracle", [{"spec": f"{repo.root}/evals/eval.yaml"}])
    tally = Counter()
    for trial, answer in zip(trials, answers, strict=True):
        assert bool(trial.patch_refusal) == ("refused" in answer), (trial.patch_refusal, answer)
        if "refused" not in answer:
            compare(trial.golden, answer, tally)
    print(tally)
    assert min(tally[Grade.PASS], tally[Grade.FAIL]) >= 500
    assert tally[Grade.UNDECIDED] < tally.total() / 10


def test_refusals(repo, vally):
    trials, weights = trials_of(repo, random.Random(-SEED), STIMULI // 3)
    (answers,) = vally("oracle", [{"spec": f"{repo.root}/evals/eval.yaml", "reply": REFUSAL}])
    tally = Counter()
    for trial, answer in zip(trials, answers, strict=True):
        compare(trial.refusal, answer, tally)
        least = score(trial.refusal, weights)
        assert least <= answer["score"] + 1e-9
        if all(
            verdict is not Grade.UNDECIDED and "count" not in grader.type for grader, verdict in trial.refusal.items()
        ):
            assert least == answer["score"]
    assert min(tally[Grade.PASS], tally[Grade.FAIL]) >= 100


def test_the_cases_of_the_quick_tests(repo, vally):
    """The oracle would run a case's commands, so those cases are left out."""
    cases = [case for case, (keys, _) in CASES.items() if not keys.get("graders")]
    for path, text in suite_files(cases, lambda verdict: verdict != "undecided").items():
        repo.write(path, text)
    (answers,) = vally("oracle", [{"spec": f"{repo.root}/{SPEC}"}])
    for case, answer in zip(cases, answers, strict=True):
        assert "refused" not in answer, case
        decided = [(line, verdict) for line, verdict, _ in expectations(case) if verdict != "undecided"]
        assert [(line, real) for (line, _), real in zip(decided, answer["graders"], strict=True)] == decided
