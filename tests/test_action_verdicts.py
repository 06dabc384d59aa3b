"""With `results`, the Action gives the verdicts of a Vally run, in a comment of their own."""

import json

import pytest
from building import SPEC, spec_text

WINS, LOSSES = (False, True), (True, False)


def write_run(folder, passes):
    """An experiment on the suite's eight stimuli. `passes` says whether each arm passed its graders."""
    arms = dict(zip(("baseline", "skilled"), passes, strict=True))
    for variant, passed in arms.items():
        trial = {
            "type": "trial-result",
            "evalFilePath": f"/home/runner/work/skills/skills/{SPEC}",
            "experiment": {"evalFile": SPEC, "baseline": "baseline"},
            "variant": variant,
            "status": "success",
            "gradeResult": {"passed": passed, "details": []},
            "trajectory": {"events": [{"type": "skill_activation", "data": {"name": "cart-totals"}}], "metrics": {}},
        }
        (folder / variant).mkdir(parents=True, exist_ok=True)
        lines = (json.dumps(trial | {"stimulus": f"Order {number}"}) + "\n" for number in range(8))
        (folder / variant / "results.jsonl").write_text("".join(lines))
    manifest = {"experiment": {"baseline": "baseline", "variantNames": [*arms]}, "runId": "run"}
    (folder / "shard-manifest.json").write_text(json.dumps(manifest))
    return str(folder)


@pytest.fixture
def edited(repo):
    """The branch `topic` edits the suite, and main has since moved its lines down by two."""
    repo.suite()
    repo.base()
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.write(SPEC, spec_text() + "description: edited\n")
    repo.commit()
    with repo.on("main"):
        repo.write(SPEC, "# One\n# Two\n" + spec_text())
    return repo


def test_a_comment_of_its_own_that_is_kept_up_to_date(edited, job, github):
    check = job.pull_request().checkout().run()
    check_comment = github.comments[0]["body"]
    write_run(job.workspace / "run", LOSSES)
    run = job.run(results="run")
    assert (run.status, run.report["verdicts"][0]["state"]) == (1, "regression")
    assert run.outputs | {"warnings": ""} == {
        "passed": "false",
        "errors": "1",
        "warnings": "",
        "suites-checked": "1",
        "report": "evalgate-report/verdicts.json",
    }
    assert run.outputs["report"] != check.outputs["report"]
    assert [(each["file"], each["line"]) for each in run.annotations if each["level"] == "error"] == [(SPEC, "2")]
    assert "Reproduce: `evalgate verdict run`" in run.summary

    write_run(job.workspace / "run", WINS)
    assert job.run(results="run").status == 0
    first, second = (comment["body"] for comment in github.comments)
    assert first == check_comment
    assert second.startswith("<!-- evalgate-verdict -->\n### ✅")
    assert edited.git("rev-parse", "topic") in second

    assert job.run(results="absent").status == 2
    assert ["could not check" in comment["body"] for comment in github.comments] == [False, True]


def test_workflow_run_gives_the_same_verdicts(edited, job, github):
    results = write_run(job.folder / "files/run", LOSSES)
    second = job.pull_request(fork=True, event="workflow_run").run(results=results)
    first = job.pull_request(fork=True).checkout().run(results=results)
    assert second.status == 1
    assert (second.report, second.annotations, second.summary) == (first.report, first.annotations, first.summary)
    assert github.writes == ["POST"]


def test_the_comparison_decides_and_strict_fails_what_is_unproven(edited, job):
    job.trigger("workflow_dispatch").checkout("topic")
    write_run(job.workspace / "run", WINS)
    tie = {"trialIndex": 0, "winner": "tie", "errored": False, "baselinePassed": False, "treatmentPassed": True}
    stimuli = [{"stimulusName": f"Order {number}", "trials": [tie]} for number in range(8)]
    comparison = {"type": "comparison", "baseline": "baseline", "treatment": "skilled", "stimuli": stimuli}
    (job.workspace / "judged.jsonl").write_text(json.dumps(comparison) + "\n")
    runs = [job.run(results="run", comparison="judged.jsonl", strict=strict) for strict in ("false", "true")]
    assert [(run.status, run.report["verdicts"][0]["state"]) for run in runs] == [(0, "unproven"), (1, "unproven")]


def test_two_plain_runs(edited, job):
    job.trigger("workflow_dispatch").checkout("topic")
    write_run(job.workspace / "run", WINS)
    run = job.run(results="run/skilled", baseline_results="run/baseline")
    assert run.report["verdicts"][0]["state"] == "pass"


def test_an_absolute_path_is_the_workflows_choice_but_a_link_is_not(edited, job):
    job.trigger("workflow_dispatch").checkout("topic")
    write_run(job.folder / "outside", WINS)
    (job.workspace / "link").symlink_to(job.folder / "outside")
    assert [job.run(results=str(path)).status for path in (job.folder / "outside", job.workspace / "link")] == [0, 2]


@pytest.mark.parametrize(
    ("inputs", "reason"),
    [
        ({"results": "../outside"}, "leads out of the workspace"),
        ({"results": "link"}, "leads out of the workspace"),
        ({"results": "run", "comparison": "link/skilled"}, "leads out of the workspace"),
        ({"comparison": "run"}, "`results` is empty"),
    ],
)
def test_refused_paths(edited, job, inputs, reason):
    job.trigger("workflow_dispatch").checkout("topic")
    write_run(job.workspace / "run", WINS)
    (job.workspace / "link").symlink_to(write_run(job.folder / "outside", WINS))
    run = job.run(**inputs)
    assert (run.status, reason in run.annotations[0]["message"]) == (2, True)
