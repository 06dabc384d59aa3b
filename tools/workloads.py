"""Seeded repositories for the benchmark."""

import json
import random

from sandbox import Repository

WORDS = ["order", "total", "cache", "route", "build", "retry", "index", "query", "token", "layer", "stream", "report"]
FIRST_SPEC = "tests/p0/s0/eval.yaml"


def sentence(rng, words):
    return " ".join(rng.choices(WORDS, k=words)).capitalize()


def stimulus(rng, number, *more):
    """About as long as a stimulus in public suites, and like them short of slice tags."""
    patterns = (f"(?i)({rng.choice(WORDS)}|{rng.choice(WORDS)})\\s+{rng.randrange(999)}" for _ in range(3))
    lines = [
        f"- name: Case {number}",
        "  prompt: |",
        *(f"    {sentence(rng, 12)}." for _ in range(rng.randint(2, 12))),
        *(f"  {line}" for line in more),
        "  graders:",
        *(f"    - type: output-matches\n        config:\n          pattern: '{pattern}|done'" for pattern in patterns),
        "    - type: exit-success",
        "    - type: prompt",
        "  rubric:",
        *(f"    - {sentence(rng, 14)}" for _ in range(rng.randint(3, 6))),
    ]
    return "".join(f"  {line}\n" for line in lines)


def with_graders(text, graders):
    return text.replace("graders:", "graders:" + "".join(f"\n      - {grader}" for grader in graders))


def staging(folder):
    return "environment:", "  files:", f"    - src: {folder}", "      dest: ."


def write_suite(repo, number, stimuli, settings="defaults"):
    place = f"p{number // 10}/s{number}"
    repo.write(f"plugins/{place.replace('/', '/skills/')}/SKILL.md", f"---\nname: s{number}\n---\n")
    top = f"name: s{number}\ntype: capability\n{settings}:\n  timeout: 6m\nstimuli:\n"
    repo.write(f"tests/{place}/eval.yaml", top + "".join(stimuli))


def suites(repo, rng, count):
    for number in range(count):
        stimuli = []
        for each in range(rng.randint(2, 9)):
            for file in range(rng.choice([0, 0, 2, 4]) + 1):
                repo.write(f"tests/p{number // 10}/s{number}/fixtures/f{each}/{file}.cs", sentence(rng, 300))
            stimuli.append(stimulus(rng, each, *staging(f"fixtures/f{each}")))
        write_suite(repo, number, stimuli, "config" if number % 3 == 1 else "defaults")


def stimuli(repo, rng, count):
    write_suite(repo, 0, (stimulus(rng, number) for number in range(count)))


def goldens(repo, rng, count):
    listed = []
    for number in range(count):
        steps = [{"step_id": step, "source": "agent", "message": f"{sentence(rng, 40)}, done"} for step in range(4)]
        trajectory = {"schema_version": "ATIF-v1.6", "session_id": "s", "agent": {"name": "a", "version": "1"}}
        files = {
            f"fixtures/f{number}/app.py": f"rate = {number}\n",
            f"golden/{number}.patch": f"--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-rate = {number}\n+rate = None\n",
            f"golden/{number}.json": json.dumps(trajectory | {"steps": steps}, indent=1),
        }
        for path, text in files.items():
            repo.write(f"tests/p0/s0/{path}", text)
        references = (
            f"golden_patch: {{path: golden/{number}.patch}}",
            f"golden_trajectory: {{path: golden/{number}.json}}",
        )
        checks = ["{type: file-contains, config: {path: '**/*.py', value: None}}"]
        listed.append(with_graders(stimulus(rng, number, *staging(f"fixtures/f{number}"), *references), checks))
    write_suite(repo, 0, listed)


def shared_trajectory(repo, rng, count):
    """Twenty steps for each stimulus."""
    steps = []
    for number in range(count * 20):
        call = {"tool_call_id": str(number), "function_name": rng.choice(["view", "grep"]), "arguments": {}}
        seen = {"results": [{"source_call_id": str(number), "content": sentence(rng, 10)}]}
        message = f"{sentence(rng, 40)}, done"
        steps.append(
            {"step_id": number, "source": "agent", "message": message, "tool_calls": [call], "observation": seen}
        )
    trajectory = {"schema_version": "ATIF-v1.6", "session_id": "s", "agent": {"name": "a", "version": "1"}}
    repo.write("tests/p0/s0/golden.json", json.dumps(trajectory | {"steps": steps}, indent=1))

    def one(number):
        checks = [
            f"{{type: transcript-not-contains, config: {{substring: secret {number}}}}}",
            "{type: tool-calls, config: {required: [^view$], disallowed: [^edit$]}}",
            "{type: tool-call-count, config: {max: 100000}}",
        ]
        return with_graders(stimulus(rng, number, "golden_trajectory: {path: golden.json}"), checks)

    write_suite(repo, 0, map(one, range(count)))


def shared_fixture(repo, rng, count):
    """As many graders as files, and each searches them all."""
    for number in range(count):
        repo.write(f"tests/p0/s0/fixtures/app/{number // 100}/{number}.cs", sentence(rng, 100))
    repo.write("tests/p0/s0/fix.patch", "--- /dev/null\n+++ b/New.cs\n@@ -0,0 +1 @@\n+Done\n")

    def one(number):
        banned = (f"Old{number}.Call{each}" for each in range(10))
        checks = [f"{{type: file-not-contains, config: {{path: '**/*.cs', value: {text}}}}}" for text in banned]
        return with_graders(stimulus(rng, number, *staging("fixtures/app"), "golden_patch: {path: fix.patch}"), checks)

    write_suite(repo, 0, map(one, range(count // 10)))


def fixture_files(repo, rng, count):
    for number in range(count):
        repo.write(f"tests/p0/s0/fixtures/app/{number // 100}/{number}.cs", sentence(rng, 100))
    write_suite(repo, 0, (stimulus(rng, number, *staging("fixtures/app")) for number in range(8)))


def coverage_megabytes(repo, rng, count):
    lines = "".join(f'<line number="{number}" hits="{number % 2}" branch="False"/>\n' for number in range(20))
    method = f'<method name="m" line-rate="0.5"><lines>\n{lines}</lines></method>'
    one_class = f'<class name="c" line-rate="0.5"><methods>{method}</methods><lines>\n{lines}</lines></class>\n'
    classes = one_class * (count * 1_000_000 // len(one_class))
    report = (
        f'<coverage line-rate="0.5"><packages><package><classes>{classes}</classes></package></packages></coverage>'
    )
    repo.write("tests/p0/s0/fixtures/app/coverage.xml", report)
    write_suite(repo, 0, (stimulus(rng, number, *staging("fixtures/app")) for number in range(8)))


def other_files(repo, rng, count):
    suites(repo, rng, 99)
    for number in range(count):
        repo.write(f"src/{number // 10_000}/{number // 100}/file{number}.cs", "")


def build(folder, workload, size):
    repo = Repository.create(folder)
    workload(repo, random.Random(size), size)
    repo.commit()
    repo.git("repack", "--quiet", "-a", "-d")
    return repo


def edit(repo, spec):
    """Commit a comment in one spec, on a new branch `topic`."""
    repo.git("checkout", "--quiet", "-B", "main")
    repo.git("checkout", "--quiet", "-B", "topic")
    repo.write(spec, repo.read(spec) + "\n# Edited\n")
    repo.commit()
