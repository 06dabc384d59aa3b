"""States, votes, causes and rates."""

import json

import pytest
from building import ALLOWLIST
from verdicts import GOOD, SUITE_PATH, report_of, scripted, states, verdict_of


@pytest.mark.parametrize(
    ("script", "state", "record", "step", "status"),
    [
        (GOOD, "pass", (5, 0, 0), None, 0),
        (["+==", "++-", "+--", "+-=", "~~~", "+~~", "+++"], "unproven", (4, 2, 1), "mend the eval", 0),
        (["+"] * 6 + ["-"], "unproven", (6, 0, 1), "add stimuli", 0),
        (["+"] * 5 + ["="] * 20, "pass", (5, 20, 0), None, 0),
        (["+"] * 5 + ["="] * 21, "unproven", (5, 21, 0), "mend the eval", 0),
        (["+"] + ["idle ="] * 5, "unproven", (1, 5, 0), "mend the skill", 0),
        (["+"] + ["0"] * 5, "unproven", (1, 5, 0), "mend the fixture", 0),
        (["-"] * 5, "regression", (0, 0, 5), "mend the skill", 1),
        (["-"] * 5 + ["="] * 21, "unproven", (0, 21, 5), "mend the eval", 0),
        (["++"] * 4 + ["guard ++"], "underpowered", (4, 0, 0), "add stimuli", 1),
        (["+", "guard fires ="], "guard-failed", (1, 0, 0), "mend the skill", 1),
        (["++"] * 7 + ["ss", "+g"], "pass", (8, 0, 1), None, 0),
        ([*GOOD, "+x"], "inconclusive", (6, 0, 0), "run again", 1),
        ([*GOOD, "+X"], "inconclusive", (6, 0, 0), "run again", 1),
        ([*GOOD, "guard XX"], "inconclusive", (5, 0, 0), "mend the fixture", 1),
        ([*GOOD, "TT"], "inconclusive", (5, 0, 0), "mend the eval", 1),
        ([*GOOD, "+?"], "inconclusive", (6, 0, 0), "compare again", 1),
        ([*GOOD, "guard fires =?"], "inconclusive", (5, 0, 0), "compare again", 1),
    ],
)
@pytest.mark.parametrize("plain", [False, True], ids=["experiment", "plain"])
def test_states(repo, script, state, record, step, status, plain):
    done = repo.run("verdict", *scripted(repo, script, plain=plain).write().judged, "--format=json")
    (verdict,) = json.loads(done.out)["verdicts"]
    assert (verdict["state"], verdict["next_step"], done.status) == (state, step, status)
    assert (verdict["wins"], verdict["ties"], verdict["losses"]) == record


def test_the_json_report(repo):
    report = report_of(repo, scripted(repo, ["+=", "++", "-=", "==", "+-", "guard =="]))
    (verdict,) = report["verdicts"]
    assert (report["version"], report["passed"]) == (1, True)
    assert report["rates"] == {"win_rate": 2 / 3, "tie_rate": 0.4, "stimuli_needed": None}
    assert [verdict[key] for key in ("suite", "model", "treatment", "voted_by", "p_value")] == [
        *(SUITE_PATH, "model-a", "skilled", "judge", 0.5)
    ]
    assert "5W/0T/0L would have passed, and the skill may still help" in verdict["reason"]
    assert [each["vote"] for each in verdict["stimuli"]] == ["win", "win", "loss", "tie", "tie", None]
    assert verdict["stimuli"][4] == {"name": "cart 5", "vote": "tie", "wins": 1, "ties": 0, "losses": 1, "guard": False}
    assert [tuple(each.values())[:5] for each in verdict["slices"]] == [
        ("capability", "diagnose", 1, 1, 1),
        ("capability", "repair", 1, 1, 0),
        ("risk", "high", 2, 0, 0),
        ("risk", "low", 0, 2, 1),
    ]


def test_the_median_change(repo):
    run = scripted(repo, ["+", "+", "+", "guard ="])
    for before, after, more in zip(run.trials("baseline"), run.trials("skilled"), (10, 30, 500, 9000), strict=True):
        before["trajectory"]["metrics"] |= {"tokenUsage": {"totalTokens": 100}, "wallTimeMs": 1000}
        after["trajectory"]["metrics"] |= {"tokenUsage": {"totalTokens": 100 + more}, "wallTimeMs": 1000 - more}
    assert verdict_of(repo, run, judged=False)["median_change"] == {"tokens": 30, "milliseconds": -30}


def test_without_a_comparison_the_graders_vote(repo):
    run = scripted(repo, ["+", "+", "~", "0", "=", "-"]).write()
    verdict = verdict_of(repo, run, judged=False)
    assert [verdict[key] for key in ("voted_by", "wins", "ties", "losses")] == ["graders", 3, 2, 1]
    assert all(
        "the graders voted" in repo.run("verdict", *run.arguments, "--format", style).out
        for style in ("text", "markdown")
    )


@pytest.mark.parametrize(("runs", "state"), [("+g+", "pass"), ("+g=", "inconclusive"), ("+gg", "inconclusive")])
def test_a_grader_error_counts_only_if_it_could_turn_a_vote(repo, runs, state):
    assert states(repo, scripted(repo, [*["+++"] * 4, runs]), judged=False) == [state]


def test_a_grader_that_broke_or_never_ran_wins_nothing(repo):
    assert "grader error: `cart 5`" in verdict_of(repo, scripted(repo, [*GOOD[:4], "gg"]), judged=False)["reason"]
    run = scripted(repo, GOOD)
    run.trials("baseline")[0]["gradeResult"] = None
    assert "not graded: `cart 1` (trial 0)" in verdict_of(repo, run, judged=False)["reason"]


def test_strict_and_the_allowlist(repo):
    unproven = scripted(repo, ["="] * 5).write().judged
    assert [repo.run("verdict", *unproven, *more).status for more in ([], ["--strict"])] == [0, 1]
    small = scripted(repo, ["+"] * 4).write().judged
    repo.write(ALLOWLIST, SUITE_PATH)
    assert repo.run("verdict", *small, "--strict").status == 0
    assert repo.run("verdict", *scripted(repo, ["+", "guard fires ="]).write().judged).status == 1


def test_alpha_comes_from_the_config(repo):
    repo.write(".evalgate.yaml", "alpha: 0.01")
    assert states(repo, scripted(repo, GOOD)) == ["underpowered"]


def test_each_cause_is_on_its_stimulus(repo):
    causes = {
        "idle +=": "never-activated",
        "==": "baseline-passes",
        "00": "both-arms-fail",
        "+T": "runs-time-out",
        "ss": "runs-time-out",
        "g+": "grader-errored",
        "+-": "runs-disagree",
        "+~": "runs-disagree",
        "--": "stimulus-lost",
        "XX": "trials-incomplete",
        "guard fires ==": "guard-activated",
    }
    findings = report_of(repo, scripted(repo, [*causes, "guard ==", "guard 00"]))["findings"]
    assert [(each["rule"], each["severity"], each["line"], each["stimulus"]) for each in findings] == [
        (rule, "warning", 4 * number, f"cart {number}") for number, rule in enumerate(causes.values(), 1)
    ]


def test_weak_stimuli_are_no_cause_where_the_votes_pass(repo):
    assert report_of(repo, scripted(repo, [*GOOD, "==", "00"]))["findings"] == []
    findings = report_of(repo, scripted(repo, [*GOOD, "==", "guard fires =="]))["findings"]
    assert [each["rule"] for each in findings] == ["guard-activated"]


def test_a_cause_on_several_models_is_one_finding(repo):
    run = scripted(repo, {"a": ["="], "b": ["="], "c": ["+"]}, models=("a", "b", "c"))
    (finding,) = report_of(repo, run)["findings"]
    assert finding["message"].endswith("(with `a` and `b`)")


@pytest.mark.parametrize(
    ("data", "state"),
    [
        ({"name": "sibling"}, "pass"),
        ({"name": "CART"}, "guard-failed"),
        ({"name": "shop:cart"}, "guard-failed"),
        ({"name": "Shopping cart", "path": "C:\\skills\\cart\\SKILL.md"}, "guard-failed"),
    ],
)
def test_only_the_target_breaks_a_guard(repo, data, state):
    run = scripted(repo, [*GOOD, "guard =="])
    run.trials("skilled")[-1]["trajectory"]["events"].append({"type": "skill_activation", "data": data})
    assert states(repo, run) == [state]


@pytest.mark.parametrize(("in_treatment", "state"), [(["notes"], "guard-failed"), (["notes", "new"], "pass")])
def test_a_guard_with_no_known_target_watches_what_the_treatment_changes(repo, in_treatment, state):
    run = scripted(repo, [*GOOD, "guard =="], plain=True)
    repo.write("evals/plain.eval.yaml", repo.read(SUITE_PATH))
    for arm, skills in (("baseline", ["notes"]), ("skilled", in_treatment)):
        run.trials(arm).pop()  # the summary
        for trial in run.trials(arm):
            trial["evalFilePath"] = "/runner/evals/plain.eval.yaml"
            trial["trajectory"]["metadata"]["skillsLoaded"] = skills
            trial["trajectory"]["metrics"]["skillActivationBreakdown"] = {"notes": 1}
    assert states(repo, run) == [state]


def test_causes_are_configured_and_suppressed_like_other_findings(repo):
    run = scripted(repo, ["="] * 2 + ["0"] * 3)
    comment = '"cart 1"  # evalgate: ignore[baseline-passes] a smoke test'
    repo.write(SUITE_PATH, repo.read(SUITE_PATH).replace('"cart 1"', comment))
    repo.write(".evalgate.yaml", "rules: {both-arms-fail: off, baseline-passes: error}")
    report = report_of(repo, run)
    assert [(each["stimulus"], each["severity"]) for each in report["findings"]] == [("cart 2", "error")]
    assert not report["passed"]
    assert not any("suppression" in each["rule"] for each in repo.report("--all")["findings"])
