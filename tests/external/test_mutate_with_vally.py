"""`evalgate mutate` with the real `vally oracle`."""

import json
import os
import random
import re
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from building import COMMAND, SKILL, SPEC, Project
from proving import CART, FIXED, JUDGE, STAGED, Mutated, case, diff, greps, has, runs, says, write
from sandbox import PROJECT
from test_against_oracle import FIXTURE, MESSAGES, SEED, some_grader, some_patch, some_trajectory

from evalgate.mutate.proving import Prover

RATE, TAX = greps("rate = 2$"), greps("tax = 2$")
MUTANTS = "mutants/fix-the-cart"


@pytest.fixture(autouse=True)
def vally_on_path(clean_environment, monkeypatch, packages):
    monkeypatch.setenv("PATH", f"{packages}/.bin{os.pathsep}{os.environ['PATH']}")


def running_with(marker):
    """The command lines of the processes that have it in their environment."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if marker.encode() in (process / "environ").read_bytes():
                found.append((process / "cmdline").read_text())
    return found


def test_a_sound_suite_takes_two_processes(repo, tmp_path):
    named = RATE | {"name": "rate"}
    write(repo, case(named, TAX, says("rounding"), JUDGE, answer="It was rounding."), case(RATE, TAX, name="Again"))
    run = Mutated(repo, "--vally", f"""sh -c 'echo >> {tmp_path}/starts; exec vally "$@"' vally""")
    assert (run.status, run.goldens, run.results, run.findings) == (0, ["passed"] * 2, ["rejected"] * 8, [])
    assert (tmp_path / "starts").read_text() == "\n\n"


def test_survivors_and_invalid_mutants(repo):
    write(repo, case(RATE, agent_environment=STAGED | {"commands": ["cp cart.py copy.py"]}))
    repo.file(f"{MUTANTS}/rate.patch", diff(FIXED, FIXED.replace("rate = 2", "rate = 3")))
    repo.file(f"{MUTANTS}/copy.patch", diff(CART, None, "copy.py"))
    repo.file(f"{MUTANTS}/stale.patch", diff(CART, FIXED))
    run = Mutated(repo)
    assert (run.status, run.survivors) == (1, ["cart.py:12", "copy.patch"])
    assert [(each["rule"], each["severity"], Path(each["path"]).name) for each in run.findings] == [
        ("mutant-survives", "warning", "eval.yaml"),
        ("mutant-survives", "error", "copy.patch"),
        ("mutant-invalid", "error", "stale.patch"),
    ]


def test_failing_goldens(repo, tmp_path):
    write(
        repo,
        case(RATE, runs(f"echo >> {tmp_path}/calls; echo 'no tax' >&2; exit 3")),
        case(RATE, name="Stale", patch=diff(FIXED, CART), agent_environment=STAGED | {"commands": ["touch cart.py"]}),
        case(RATE, name="Command", golden_command="echo broken >&2; false"),
        case(RATE, name="Set-up", agent_environment=STAGED | {"commands": ["false"]}),
    )
    run = Mutated(repo)
    lines = repo.read(SPEC).split("\n")
    expected = [("exit 3", "got 3: no tax"), ("golden_patch", "does not apply"), ("golden_command", "broken")]
    for finding, (line, evidence) in zip(run.findings, expected, strict=True):
        assert finding["rule"] == "golden-rejected"
        assert line in lines[finding["line"] - 1]
        assert evidence in finding["message"]
    assert (run.status, run.goldens, set(run.results)) == (2, [*["failed"] * 3, "undecided"], {"undecided"})
    assert (tmp_path / "calls").read_text() == "\n"


def test_a_spec_that_vally_refuses(repo):
    write(repo, case(runs("true", comand="typo")))
    run = Mutated(repo)
    assert (run.status, set(run.results)) == (2, {"undecided"})
    assert re.search("comand.*evalgate check", run.err)


def test_a_threshold_with_weights_judges_and_part_scores(repo):
    """Each hunk is a third of the command's score, and the judge's half is left out."""
    both = runs("cat cart.py", stdout_contains=["rate = 2", "tax = 2"])
    write(repo, case(both, JUDGE), scoring={"threshold": 0.6, "weights": {"run-command": 0.5, "prompt": 0.5}})
    run = Mutated(repo)
    assert run.results == ["rejected", "survived", "survived"]
    assert "it scores 0.67" in run.findings[0]["message"]


def test_a_golden_that_passes_each_grader_below_the_threshold(repo):
    result = {"name": "half", "kind": "code", "passed": True, "score": 0.5, "evidence": "half marks"}
    program = {"type": "program", "config": {"program": "echo", "args": [json.dumps(result)]}}
    write(repo, case(program), scoring={"threshold": 0.8})
    run = Mutated(repo)
    assert "threshold" in run.only("golden-rejected", "error")["message"]
    assert run.mutants == []


def test_params(repo):
    literal = runs("""x=1; test "$${x}" = 1 && test "$(printf %s '$$${y}' | wc -c)" -eq 5""")
    write(repo, case(greps("${WHAT} = ${VALUE}"), literal, prompt="Größe \U0001f600 ${MOOD=calm}"))
    repo.file("eval.params.yaml", "params: {WHAT: [rate, tax]}")
    repo.write(".vally.yaml", "params: {VALUE: 2}")
    run = Mutated(repo)
    assert [each["stimulus"] for each in run.stimuli] == ["Fix the cart [WHAT=rate]", "Fix the cart [WHAT=tax]"]
    assert run.survivors == ["cart.py:12", "cart.py:1"]


def test_a_named_environment_with_skills_grading_files_and_metrics(repo):
    shop = STAGED | {"skills": [f"../../../{Path(SKILL).parent}"], "commands": ["x=made; echo ${x} > made.txt"]}
    repo.write(".vally.yaml", yaml.safe_dump({"environments": {"shop": shop}}))
    metrics = {"type": "custom-metrics", "config": {"assertions": [{"metric": "speed", "min": 1}]}}
    graders = runs("sh check.sh"), has("made", "made.txt"), has("name:", "cart-totals/SKILL.md"), metrics
    stimulus = case(*graders, agent_environment=None, golden_custom_metrics={"path": "metrics.json"})
    grading = {"files": [{"src": "check.sh", "dest": "check.sh"}]}
    write(repo, stimulus, agent_environment="shop", grading_environment=grading)
    repo.file("check.sh", "grep -q 'rate = 2' cart.py")
    repo.file("metrics.json", '{"speed": 2}')
    run = Mutated(repo)
    assert (run.status, run.results) == (0, ["rejected", "rejected", "survived"])


def test_golden_commands_and_stray_edits(repo):
    write(
        repo,
        case(greps("built", "out"), golden_command="grep -q 'rate = 2' cart.py && echo built > out # a comment"),
        case(greps("built", "out"), name="Command only", patch=None, golden_command="echo built > out"),
        case(greps("rate"), name="Leave alone", patch=None, answer="Fine."),
    )
    repo.file("fixtures/app/it's here.txt", "x")
    repo.file(f"{MUTANTS}/unbuilt.patch", diff("built\n", "broken\n", "out"))
    run = Mutated(repo)
    assert (run.status, run.survivors, run.results.count("rejected")) == (0, ["cart.py:12", "it's here.txt"], 5)


def test_crlf_and_binary_files(repo):
    repo.file("fixtures/app/cart.py", CART.replace("\n", "\r\n"))
    scratch = Project.create(repo.root.with_name("scratch"))
    scratch.write("cart.py", CART.replace("\n", "\r\n"))
    scratch.commit()
    scratch.write("cart.py", FIXED.replace("\n", "\r\n"))
    scratch.write("logo.png", b"\0\xff")
    scratch.commit()
    repo.file("golden.patch", scratch.git("diff", "--binary", "HEAD~") + "\n\n")
    write(repo, case(greps("rate = 2"), greps("tax = 2"), golden_patch={"path": "golden.patch"}))
    repo.write(SPEC, "\ufeff" + repo.read(SPEC).replace("\n", "\r\n"))
    run = Mutated(repo)
    assert (run.survivors, run.results.count("rejected")) == (["logo.png"], 4)


@pytest.mark.parametrize(("scope", "status", "words"), [("--global", 0, "4 of 4 mutants"), ("--local", 2, "autocrlf")])
def test_a_checkout_with_autocrlf(repo, tmp_path, scope, status, words):
    write(repo, case(greps("rate = 2"), has("tax = 2"), golden_patch={"path": "golden.patch"}))
    repo.file("golden.patch", diff(CART, FIXED))
    repo.file(f"{MUTANTS}/rate.patch", diff(FIXED, FIXED.replace("rate = 2", "rate = 3")))
    repo.commit()
    environment = os.environ | {"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}
    script = f"git config {scope} core.autocrlf true && rm -r tests && git checkout --quiet ."
    subprocess.run(script, shell=True, cwd=repo.root, env=environment, check=True)
    done = repo.spawn("mutate", "--all", env=environment)
    assert (done.status, words in done.out) == (status, True)


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_plugin_is_run_but_not_its_judge(repo, is_listed):
    repo.write(
        "eng/graders.mjs",
        """import { readFileSync } from "node:fs";
        const grader = (name, behavior, grade) => ({ metadata: { name, behavior }, grade });
        export function registerGraders(registry) {
          registry.register(grader("rate", { requiresWorkspace: true }, async ({ trajectory }) => {
            console.log("a line that is no result");
            const passed = readFileSync(`${trajectory.workDir}/cart.py`, "utf8").includes("rate = 2");
            return { name: "rate", kind: "code", passed, score: Number(passed), evidence: "" };
          }));
          registry.register(grader("taste", { requiresLlmClient: true }, async () => process.exit(7)));
        }""",
    )
    if is_listed:
        repo.write(".vally.yaml", "plugins: {grader: [./eng/graders.mjs]}")
    write(repo, case({"type": "rate"}, {"type": "taste"}), case({"type": "taste"}, name="Judged"))
    run = Mutated(repo, *([] if is_listed else ["--grader-plugin", "./eng/graders.mjs"]))
    assert (run.status, run.results, run.stimuli[1]["unproven"]) == (0, ["rejected", "rejected", "survived"], True)


def test_a_command_that_hangs(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("MARKER", str(tmp_path))
    write(
        repo,
        case(runs("grep -q 'rate = 2' cart.py || sleep 600", timeout="1s")),
        case(runs("sleep 600", timeout="1s"), name="Always hangs"),
        case(
            RATE,
            name="Set-up",
            agent_environment={"commands": ["sleep 600; true"], "commandTimeout": "1s"},
            patch=None,
            answer="x",
        ),
    )
    run = Mutated(repo)
    assert (run.goldens, run.results) == (["passed", "failed", "undecided"], ["rejected", "rejected", "survived"])
    assert "timed out" in run.findings[-1]["message"]
    assert "2 mutants were rejected only because" in run.report["notes"][-1]
    assert running_with(f"MARKER={tmp_path}") == []


@pytest.mark.parametrize(
    ("place", "number"),
    [("grader", signal.SIGINT), ("set-up", signal.SIGINT), ("golden", signal.SIGTERM), ("worktree", signal.SIGHUP)],
)
def test_ctrl_c(repo, tmp_path, place, number):
    hang = f"trap '' INT TERM; : > {tmp_path}/started; sleep 600; true"
    worktree = {"git": {"type": "worktree", "source": "../../..", "ref": "base"}} | STAGED
    stimuli = {
        "grader": case(runs(hang, timeout="10m")),
        "set-up": case(RATE, agent_environment=STAGED | {"commands": [hang]}),
        "golden": case(RATE, golden_command=hang),
        "worktree": case(runs(hang, timeout="10m"), agent_environment=worktree),
    }
    write(repo, stimuli[place])
    repo.commit()
    (scratch := tmp_path / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch)}
    process = subprocess.Popen([*COMMAND, "mutate", "--all"], cwd=repo.root, env=environment, stderr=subprocess.PIPE)
    while not (tmp_path / "started").exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(number)
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert (process.returncode, running_with(f"TMPDIR={scratch}"), list(scratch.iterdir())) == (130, [], [])
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_a_temporary_folder_inside_a_repository(repo, tmp_path):
    write(repo, case(RATE, TAX, patch="diff --git a/cart.py b/cart.py\n" + diff(CART, FIXED)))
    (scratch := Project.create(tmp_path / "home").root / "tmp").mkdir()
    assert (
        "3 of 3 mutants rejected"
        in repo.spawn("mutate", "--all", env={"TMPDIR": str(scratch), "PATH": os.environ["PATH"]}).out
    )


def test_the_manual(repo):
    manual = (PROJECT / "docs/mutate.md").read_text()
    weak, mended = re.findall(r"(?s)```text\n\$ evalgate mutate examples/mutate\n(.*?)```", manual)
    spec = "examples/mutate/evals/shipping/eval.yaml"
    Project(repo.root / "examples/mutate").overlay(PROJECT / "examples/mutate")
    repo.commit()
    assert repo.run("mutate", "examples/mutate").out == weak
    repo.write(spec, repo.read(spec) + re.search(r"(?s)```yaml\n(.*?)```", manual)[1])
    assert repo.run("mutate", "examples/mutate").out == mended


def test_static_answers_equal_those_of_the_oracle(repo, monkeypatch):
    """Every generated reference and mutant goes to both, whether or not its reference passes."""
    chance, tally = random.Random(SEED), Counter()
    stimuli = []
    for number in range(int(os.environ.get("STIMULI", 24))):
        graders = [some_grader(chance) for _ in range(8)]
        trajectory, patch = {"inline": some_trajectory(chance)}, some_patch(chance) if number % 4 else None
        stimuli.append(case(*graders, name=f"Case {number}", patch=patch, golden_trajectory=trajectory))
        repo.file(f"mutants/case-{number}/reply.md", chance.choice(MESSAGES))
        repo.file(f"mutants/case-{number}/edit.patch", some_patch(chance))
    for path, text in FIXTURE.items():
        repo.file(f"fixtures/app/{path}", text)
    write(repo, *stimuli)

    def compare(prover, stimuli):
        goldens = prover.static.grade(map(prover.static.reference, stimuli))
        sound = [golden for golden, grading in goldens.items() if grading.refusal is None]
        own = goldens | prover.static.grade(each for golden in sound for _, each in prover.candidates(golden))
        for submission, real in prover.oracle.grade(list(own), are_mutants=True).items():
            assert real.obstacle is None
            assert (own[submission].refusal is None) == (real.refusal is None), (own[submission], real)
            tally["refused"] += real.refusal is not None
            for grader, mark in own[submission].marks.items():
                tally[mark.verdict.value] += 1
                assert mark.verdict.value in ("undecided", real.marks[grader].verdict.value), grader.node.data()
                assert mark.score in (None, real.marks[grader].score), grader.node.data()
        return []

    monkeypatch.setattr(Prover, "prove", compare)
    Mutated(repo)
    print(tally)
    assert min(tally["pass"], tally["fail"]) > 200
    assert tally["refused"]
    assert tally["undecided"] < tally.total() / 5
