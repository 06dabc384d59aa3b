"""Times `evalgate verdict` on 1 GB of results, beside a bare line-by-line JSON read of the same files."""

import json
import shutil
import sys
from pathlib import Path

from measuring import Command, measure
from sandbox import Repository
from scripted_run import ScriptedRun

TOTAL_BYTES = 1_000_000_000
BARE_READ = """
import json, sys
for path in sys.argv[1:]:
    with open(path, "rb") as file:
        for line in file:
            json.loads(line)
"""
STIMULI = ["+++", "++=", "===", "000", "+-+"] * 4 + ["guard ==="]
SHAPES = {"8 suites": (8, 1), "100 suites": (100, 1), "100 suites on 3 models": (100, 3)}


def results(scratch, options):
    """The same size in long transcripts and in short ones, since the work is by the trial."""
    print("\n| 1 GB of results | `evalgate verdict` | Bare JSON read | Ratio |\n|---|--:|--:|--:|")
    for name, (suites, models) in SHAPES.items():
        repo = Repository.create(scratch / "repo")
        run = ScriptedRun(
            repo,
            scratch / "results",
            {f"web/skill-{number}": STIMULI for number in range(suites)},
            models=[f"model-{number}" for number in range(models)],
        )
        trials = 2 * 3 * suites * models * len(STIMULI)
        files = write_with_transcripts(run, TOTAL_BYTES // trials)
        verdict = Command([str(Path(sys.executable).with_name("evalgate")), "verdict", *run.judged], repo.root)
        own, bare = measure([verdict, Command([sys.executable, "-c", BARE_READ, *files], repo.root)], options.runs)
        shape = f"{name}: {trials:,} trials of {TOTAL_BYTES // trials // 1000:,} kB"
        print(f"| {shape} | {own} | {bare} | {own.seconds / bare.seconds:.2f}x |", flush=True)
        for folder in (repo.root, run.folder):
            shutil.rmtree(folder)


def write_with_transcripts(run, record_bytes):
    """Each record is filled up with an agent's turns: a message, a tool call, its result and the tokens used."""
    source = '    if (order.Total != "0.00") {\n        return Round(order.Total * rate);\n    }\n'
    turn = [
        ("assistant_message", {"content": "I will read the file and then run the tests. " * 4}),
        ("tool_call", {"toolName": "view", "toolCallId": "call_0001", "arguments": {"path": "src/Orders/Totals.cs"}}),
        ("tool_result", {"toolName": "view", "toolCallId": "call_0001", "success": True, "result": source * 12}),
        ("token_usage", {"inputTokens": 14_000, "outputTokens": 130, "model": "model-0"}),
    ]
    events = json.dumps([{"type": kind, "timestamp": "2027-01-01T00:00:00.000Z", "data": data} for kind, data in turn])
    transcript = ", ".join([events[1:-1]] * round((record_bytes - 1000) / len(events)))
    files = [path for path in (run.folder / name for name in run.write().files) if path.name == "results.jsonl"]
    for path in files:
        lines = path.read_text().splitlines(keepends=True)
        with path.open("w") as file:
            for line in lines:
                separator = "" if '"events": []' in line else ", "
                file.write(line.replace('"events": [', f'"events": [{transcript}{separator}', 1))
    return files
