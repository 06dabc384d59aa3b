"""Inputs made to exhaust time or memory. Each writes the suite at SPEC, and names the rules that it should raise."""

import json
import os
import random

from building import SPEC, SUITE, answer, atif, files, grader, patch, stimulus

CASES = {}
DEEP = 100_000


def case(*rules):
    def register(write):
        def write_and_stage(repo):
            write(repo)
            repo.git("-c", "core.compression=0", "add", "--all")

        CASES[write.__name__.replace("_", " ")] = write_and_stage, rules
        return write

    return register


def with_trajectory(repo, text):
    repo.file("golden.json", text.encode())
    repo.one("golden_trajectory: {path: golden.json}")


def with_report(repo, text):
    repo.file("coverage.xml", text.encode())
    repo.suite()


@case("input-limit")
def alias_bomb(repo):
    levels = "".join(f"  l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 12))
    repo.suite(top=f"description:\n  l0: &l0 [a]\n{levels}")


@case("input-limit")
def entity_bomb(repo):
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    with_report(repo, f'<!DOCTYPE coverage [<!ENTITY e0 "a">{entities}]><coverage line-rate="&e11;"/>')


@case("input-limit")
def deep_flow_yaml(repo):
    repo.suite(top=f"description: {'[' * DEEP}{']' * DEEP}")


@case("input-limit")
def deep_block_yaml(repo):
    repo.suite(top=f"description:\n  {'- ' * DEEP}a")


@case("input-limit")
def deep_json(repo):
    with_trajectory(repo, "[" * DEEP + "]" * DEEP)


@case("input-limit")
def deep_xml(repo):
    with_report(repo, f"<coverage>{'<class>' * DEEP}{'</class>' * DEEP}</coverage>")


@case("input-limit")
def spec_of_200_mb(repo):
    repo.write(".gitignore", "eval.yaml\n!tests/shop/refunds/*")
    repo.write(SPEC, b"stimuli:\n")
    os.truncate(repo.root / SPEC, 200_000_000)


@case("input-limit")
def millions_of_values(repo):
    repo.write(SPEC, b"name: a\nstimuli: [" + b"a," * 10_000_000 + b"]")


@case("input-limit")
def millions_of_json_values(repo):
    with_trajectory(repo, "[" + "0," * 9_000_000 + "0]")


@case("input-limit")
def binary_patch_bomb(repo):
    header = f"diff --git a/a b/a\nnew file mode 100644\nindex {'0' * 40}..{'1' * 40}\n"
    repo.one(patch(header + "GIT binary patch\nliteral 4000000000\nHcmV?d00001\n\n"))


@case("input-limit")
def param_bomb(repo):
    repo.file("eval.params.yaml", f"params: {{A: {'a' * 100_000}}}")
    repo.one(f"rubric: ['{'${A} ' * 20_000}']")


@case("input-limit")
def unclosed_params(repo):
    repo.one(f"rubric: ['{'${' * 3_000_000}']")


@case("input-limit")
def millions_of_lines(repo):
    repo.write(SPEC, b"stimuli: []" + b"\n" * 31_000_000)


@case("vally-schema", "text-truncated")
def very_long_values(repo):
    repo.cart()
    deep_patch = "".join(f"--- a/{number}/{'a/' * 2_000}\n" for number in range(200)) + "--- " + "a" * 200_000 + "\n"
    keys = (
        files(f"fixtures/app -> {'a/' * 50_000}", more="commands: [make]"),
        patch(deep_patch.replace("--- a/0/", "--- a/b\n+++ b/b\n--- a/0/")),
        f"constraints: {{max_duration: '{'1' * 100_000}'}}",
        f"turns:\n  - a{' ' * 200_000}b #12 c",
    )
    repo.one(*keys)


@case("yaml-syntax")
def binary_junk(repo):
    repo.write(SPEC, random.Random(1).randbytes(5_000_000))


@case("atif-invalid", "golden-patch-stale", "undecided")
def binary_junk_in_other_files(repo):
    for name in ("golden.json", "fix.patch", "fixtures/app/coverage.xml"):
        repo.file(name, random.Random(2).randbytes(1_000_000))
    repo.one(repo.cart(), "golden_trajectory: {path: golden.json}", "golden_patch: {path: fix.patch}")


@case("undecided")
def catastrophic_regexes(repo):
    graders = (grader("output-matches", f"pattern: '^(a+)+{n}$'") for n in range(300))
    repo.suite("".join(stimulus(answer("a" * 60), each, name=f"S{n}") for n, each in enumerate(graders)))


@case("golden-patch-rejected")
def catastrophic_globs(repo):
    repo.file(f"fixtures/app/{'a' * 200}", "")
    keys = (repo.cart(), patch())
    graders = (grader("file-exists", f"path: '{'*a' * 15}*{n}*'") for n in range(300))
    repo.suite("".join(stimulus(*keys, each, name=f"S{n}") for n, each in enumerate(graders)))


@case("undecided")
def subagent_fan(repo):
    trajectory = atif("Done", trajectory_id="t")
    for _ in range(20):
        step = {"message": "", "observation": {"results": [{"subagent_trajectory_ref": [{"trajectory_id": "t"}] * 9}]}}
        trajectory = atif(step, trajectory_id="t", subagent_trajectories=[trajectory])
    with_trajectory(repo, json.dumps(trajectory))


@case("fixture-untracked")
def link_cycle(repo):
    repo.link("fixtures/app/a", "b")
    repo.link("fixtures/app/b", "a")
    repo.one(repo.cart())


@case("fixture-untracked")
def link_fan(repo):
    for level in range(60):
        for name in "abcdefgh":
            repo.link(f"fixtures/app/{level}/{name}", f"../{level + 1}")
    repo.one(files("fixtures/app/0"), grader("file-exists", "path: '**/x'"), patch())


@case("fixture-untracked")
def fifo(repo):
    repo.one(repo.cart(), grader("file-contains", "path: '*', value: = 2"), patch())
    for name in ("pipe", "coverage.xml"):
        os.mkfifo(repo.root / SUITE / "fixtures/app" / name)


@case("fixture-leaks-answer")
def odd_file_names(repo):
    for name in ("new\nline", "-dash", os.fsdecode(b"caf\xe9")):
        repo.file(f"fixtures/app/{name}", "# BUG: here")
    repo.one(repo.cart(), grader("file-contains", "path: '*', value: = 2"), patch())
