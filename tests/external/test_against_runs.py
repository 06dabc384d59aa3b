"""Real Vally writes the results, with a scripted agent, and `evalgate verdict` reads them."""

import subprocess

import pytest
from sandbox import CLEAN_ENVIRONMENT
from verdicts import report_for

SUITES = {
    "good": ["helps"] * 5 + ["unrelated guard"],
    "worse": ["hurts"] * 5,
    "eager": ["helps", "guard"],
    "broken": ["helps", "crashes"],
}
EXPERIMENT = """
name: shop
evals: [../tests/*/*/eval.yaml]
baseline: {model: able, skill: none}
matrix:
  model: {path: /defaults/model, values: [able, stubborn]}
  skill:
    path: /environment/skills
    values: [{none: []}, {own: ["../plugins/shop/skills/${eval.parent}"]}]
"""


@pytest.fixture
def run_vally(repo, packages, tmp_path):
    """The suites share the names of their stimuli."""
    for name, prompts in SUITES.items():
        repo.write(f"plugins/shop/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: Helps.\n---\nHelp.\n")
        stimuli = (
            f"  - name: Case {number}\n    prompt: |\n      It {prompt}, à la carte.\n    rubric: [Is right]\n"
            f"    tags: {{expect_activation: '{str('guard' not in prompt).lower()}'}}\n"
            "    graders: [{type: output-contains, config: {substring: done}}]\n"
            for number, prompt in enumerate(prompts)
        )
        repo.write(
            f"tests/shop/{name}/eval.yaml",
            f"name: {name}\ndefaults: {{executor: scripted}}\nstimuli:\n{''.join(stimuli)}",
        )
    repo.write("eng/experiment.yaml", EXPERIMENT)

    def run(words, *, output, is_trial=True):
        plugin = ["--executor-plugin", packages.parent / "scripted_executor.mjs"] * is_trial
        command = [packages / ".bin/vally", *words.split(), *plugin, "--output-dir", tmp_path / output]
        done = subprocess.run(command, cwd=repo.root, env=CLEAN_ENVIRONMENT, capture_output=True, text=True)
        assert list((tmp_path / output).rglob("results.jsonl")), done.stdout + done.stderr
        return tmp_path / output

    return run


def states(report):
    return {(each["suite"].split("/")[2], each["model"]): each["state"] for each in report["verdicts"]}


def test_a_matrix_in_shards(repo, run_vally):
    shard = "experiment run eng/experiment.yaml --run-id one --shard"
    half = report_for(repo, run_vally(f"{shard} 1/2", output="out"))
    assert set(states(half).values()) == {"inconclusive"}

    out = run_vally(f"{shard} 2/2", output="out")
    report = report_for(repo, out)
    assert states(report) == {
        ("good", "able"): "pass",
        ("good", "stubborn"): "unproven",
        ("worse", "able"): "regression",
        ("worse", "stubborn"): "unproven",
        **{("eager", model): "guard-failed" for model in ("able", "stubborn")},
        **{("broken", model): "inconclusive" for model in ("able", "stubborn")},
    }
    assert report["notes"][1:] == []
    assert report["verdicts"][4]["median_change"] == {"tokens": 250, "milliseconds": 0}

    merged = run_vally(
        f"experiment merge {out}/one/shard-1-of-2 {out}/one/shard-2-of-2", output="out/all", is_trial=False
    )
    assert report_for(repo, merged) == report_for(repo, out) == report


def test_two_plain_runs(repo, run_vally):
    spec = "tests/shop/good/eval.yaml"
    baseline = run_vally(f"eval -e {spec} --runs 2", output="without")
    treatment = run_vally(f"eval -e {spec} --runs 2 --skill-dir plugins/shop/skills", output="with")
    arms = ["--baseline", baseline, "--treatment", treatment]
    assert states(report_for(repo, *arms)) == {("good", None): "pass"}

    repo.write(spec, repo.read(spec).replace("Is right", "Is short"))
    assert "had another rubric" in report_for(repo, *arms)["verdicts"][0]["reason"]
