"""Where results come from, how they are tied to suites and comparisons, and what is said when they cannot be."""

import copy
import json
import os
import shlex
import shutil
from pathlib import Path

import pytest
from scripted_run import RUNNER, comparison_of
from verdicts import GOOD, SUITE_PATH, refusal, report_for, report_of, scripted, states, verdict_of

from evalgate.base import limits

BAD = ["--"] * 5
TWO_MODELS = {"script": {"model-a": GOOD, "model-b": BAD}, "models": ("model-a", "model-b")}
SAME_NAMES = {
    "suites": {"shop/cart": GOOD, "shop/tax": BAD},
    "names": dict.fromkeys(("shop/cart", "shop/tax"), tuple("abcde")),
}


def reasons(report):
    return [(verdict["state"], verdict["reason"]) for verdict in report["verdicts"]]


def assert_inconclusive(report, words):
    assert [(state, words in reason) for state, reason in reasons(report)] == [("inconclusive", True)] * len(
        report["verdicts"]
    ), reasons(report)


def trials_of(run):
    return [each for name, records in run.files.items() if name.endswith("results.jsonl") for each in records]


@pytest.mark.parametrize("plain", [False, True], ids=["matrix", "plain"])
@pytest.mark.parametrize("planned", [True, False], ids=["plan", "no plan"])
def test_each_model_has_its_own_baseline(repo, plain, planned):
    run = scripted(repo, **TWO_MODELS, plain=plain)
    run.files = {name: records for name, records in run.files.items() if planned or name.endswith(".jsonl")}
    verdicts = report_of(repo, run)["verdicts"]
    assert [(each["model"], each["state"]) for each in verdicts] == [("model-a", "pass"), ("model-b", "regression")]


def test_named_variants_on_two_models(repo):
    run = scripted(repo, **TWO_MODELS).write()
    for file in (path for path in run.folder.rglob("*.json*")):
        file.write_text(file.read_text().replace("model=model-", "").replace(",skill=", "-"))
    verdicts = report_for(repo, *run.judged)["verdicts"]
    assert [(each["baseline"], each["treatment"], each["state"]) for each in verdicts] == [
        ("a-baseline", "a-skilled", "pass"),
        ("b-baseline", "b-skilled", "regression"),
    ]


def test_a_run_with_no_model(repo):
    run = scripted(repo, GOOD)
    for record in trials_of(run) + run.plan:
        del record["model"]
    assert [verdict_of(repo, run)[key] for key in ("model", "state")] == [None, "pass"]


def test_shards_and_their_merge(repo):
    run = scripted(repo, GOOD)
    (manifest,) = run.files.pop("run/shard-manifest.json")
    for name, records in [each for each in run.files.items() if each[0].startswith("run/")]:
        for index in (1, 2):
            shard = f"id/shard-{index}-of-2"
            run.files[name.replace("run", shard, 1)] = records[index - 1 :: 2] if name.endswith("l") else records
            run.files[f"{shard}/shard-manifest.json"] = [manifest | {"shard": {"index": index, "total": 2}}]
    run.files["run/experiment-manifest.json"] = [{"experiment": manifest["experiment"]}]
    out = run.write().folder
    whole = report_for(repo, out / "run")
    assert whole["verdicts"][0]["state"] == "pass"
    for paths in ([out], [out / "id"], [*(out / "id").iterdir()], [out / "run", out / "id", out / "run"]):
        assert report_for(repo, *paths) == whole
    half = report_for(repo, out / "id/shard-1-of-2")
    assert_inconclusive(half, "10 trials are missing: `cart 1` (trial 1) in `baseline`")
    assert "has 2 shards, and the results hold only 1" in half["notes"][-1]


def test_two_runs_of_one_suite_are_not_pooled(repo):
    run = scripted(repo, GOOD).write()
    shutil.copytree(run.folder / "run", run.folder / "rerun")
    report = report_for(repo, run.folder)
    assert_inconclusive(report, "20 trials are repeated")
    assert "rerun" in report["verdicts"][0]["help"]


@pytest.mark.parametrize("plain", [False, True], ids=["by the plan", "by the spec"])
def test_what_is_missing_from_both_arms(repo, plain):
    run = scripted(repo, [*GOOD, "--"], plain=plain)
    for arm in ("baseline", "skilled"):
        del run.trials(arm)[10:12]
    assert_inconclusive(report_of(repo, run, judged=False), "4 trials are missing: `cart 6` (trials 0, 1)")
    run = scripted(repo, suites={"shop/cart": GOOD, "shop/tax": BAD}, plain=plain)
    for arm in ("baseline", "skilled"):
        del run.trials(arm)[10:20]
    assert states(repo, run, judged=False) == ["pass", "inconclusive"]


@pytest.mark.parametrize("arm", ["baseline", "skilled"])
def test_a_missing_arm(repo, arm):
    run = scripted(repo, GOOD)
    del run.files[f"run/{arm}/results.jsonl"]
    assert_inconclusive(report_of(repo, run), f"`{arm}` is missing on `model-a`")


def test_a_plan_may_leave_stimuli_out(repo):
    run = scripted(repo, [*GOOD, "--"])
    for arm, plan in zip(("baseline", "skilled"), run.plan, strict=True):
        plan["plannedStimulusNames"].pop()
        run.trials(arm).pop()
        run.trials(arm)[-1] |= {"status": "skipped", "trajectory": None}
    report = report_of(repo, run, judged=False)
    assert (reasons(report)[0][0], "Vally left out `cart 6`" in report["notes"][-1]) == ("pass", True)


@pytest.mark.parametrize(
    ("relative", "absolute"),
    [
        ("shop/cart/eval.yaml", f"{RUNNER}/{SUITE_PATH}"),
        (f"../../{SUITE_PATH}", f"/{SUITE_PATH}"),
        (SUITE_PATH, "D:\\a\\" + SUITE_PATH.replace("/", "\\")),
    ],
)
def test_a_suite_is_found_wherever_it_ran(repo, relative, absolute):
    run = scripted(repo, GOOD)
    for trial in trials_of(run):
        trial["evalFilePath"], trial["experiment"]["evalFile"] = absolute, relative
    for plan in run.plan:
        plan["evalFile"] = relative
    assert [verdict_of(repo, run)[key] for key in ("suite", "state")] == [SUITE_PATH, "pass"]


@pytest.mark.parametrize("plain", [False, True], ids=["experiment", "plain"])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Help with", "Look at", "has changed since the run: `cart 1` had another prompt"),
        ('"done"', '"over"', "has changed since the run: `cart 1` had other graders"),
        ("cart 1", "cart one", "it no longer has `cart 1`; it now has `cart one`"),
        ('"risk"', '"expect_activation": "false", "risk"', "had another `expect_activation` tag"),
        ("stimuli:\n", "stimuli:\n  - {name: new, prompt: Go}\n", "`new`"),
        ("stimuli:\n", "stimuli: [\n", "does not load"),
    ],
)
def test_a_spec_that_has_changed(repo, plain, old, new, words):
    run = scripted(repo, GOOD, plain=plain)
    repo.write(SUITE_PATH, repo.read(SUITE_PATH).replace(old, new, 1))
    assert_inconclusive(report_of(repo, run), words)


def test_an_edit_that_changes_no_stimulus(repo):
    run, text = scripted(repo, GOOD), repo.read(SUITE_PATH)
    repo.write(SUITE_PATH, "\ufeff" + text.replace("\n", "\r\n"))
    assert report_of(repo, run)["notes"] == []
    repo.write(SUITE_PATH, f"# A comment\n{text}")
    report = report_of(repo, run)
    assert (reasons(report)[0][0], "changed after the run" in report["notes"][0]) == ("pass", True)


def test_a_spec_that_is_gone(repo):
    run = scripted(repo, suites={"shop/cart": GOOD, "shop/tax": GOOD})
    (repo.root / SUITE_PATH).unlink()
    assert "no such spec" in reasons(report_of(repo, run))[0][1]
    shutil.rmtree(repo.root / "tests")
    repo.suite()
    assert "this repository has none of the suites" in refusal(repo, *run.judged)


def test_suites_that_share_names(repo):
    run = scripted(repo, **SAME_NAMES)
    assert states(repo, run) == ["pass", "regression"]
    _, tax = run.comparisons
    mixed = {each["stimulusName"]: each["trials"] * 2 for each in tax["stimuli"]}
    run.comparisons[:] = [comparison_of("baseline", "skilled", mixed)]
    assert_inconclusive(report_of(repo, run), "is mispaired")


def test_a_comparison_that_fits_two_suites_is_used_for_neither(repo):
    run = scripted(repo, **SAME_NAMES | {"suites": {"shop/cart": GOOD, "shop/tax": GOOD}})
    for trial in trials_of(run):
        trial["trajectory"]["metrics"] = {}
    assert_inconclusive(report_of(repo, run), "fits more than one suite")


def test_a_comparison_against_another_model(repo):
    run = scripted(repo, **TWO_MODELS)
    run.comparisons[1]["baseline"] = run.comparisons[0]["baseline"]
    (first, _), (second, reason) = reasons(report_of(repo, run))
    assert (first, second, "another baseline" in reason) == ("pass", "inconclusive", True)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda records: records.clear(), "no comparison covers it"),
        (lambda records: records.append(records[0]), "10 judgments are repeated"),
        (lambda records: records[0]["summary"].update(wins=9), "is damaged"),
        (lambda records: records[0]["stimuli"][0]["trials"][0]["metricDeltas"].update(wallTimeMs=1), "other trials"),
        (lambda records: records[0].update(summary={}, stimuli=records[0]["stimuli"][1:]), "2 judgments are missing"),
        (lambda records: records[0].update(baseline="skilled", treatment="baseline"), "another baseline"),
    ],
)
def test_comparisons_that_cannot_be_used(repo, edit, words):
    run = scripted(repo, GOOD)
    edit(run.comparisons)
    assert_inconclusive(report_of(repo, run), words)


def test_a_comparison_that_was_never_written(repo):
    report = report_for(repo, *scripted(repo, GOOD).write().arguments, "--comparison=nowhere")
    assert_inconclusive(report, "no comparison covers it")
    assert report["notes"] == ["The comparison `nowhere` does not exist."]


def test_split(repo, tmp_path):
    run = scripted(repo, **SAME_NAMES).write()
    split = ["verdict", *run.arguments, f"--split={tmp_path}/my pairs"]
    pairs = json.loads(repo.run(*split, "--format=json").out)
    assert [shlex.split(line) for line in repo.run(*split).out.splitlines()] == [
        ["vally", "compare", *(word for key in pair for word in (f"--{key}", pair[key]))] for pair in pairs
    ]
    for index, (pair, comparison) in enumerate(zip(pairs, run.comparisons, strict=True)):
        for key, arm in (("baseline", "baseline"), ("treatment", "skilled")):
            assert [*map(json.loads, Path(pair[key]).read_text().splitlines())] == run.trials(arm)[10 * index :][:10]
            comparison[key] = Path(pair[key]).stem
        Path(pair["output"]).write_text(json.dumps(comparison))
    judged = [*run.arguments, f"--comparison={tmp_path}/my pairs"]
    assert [state for state, _ in reasons(report_for(repo, *judged))] == ["pass", "regression"]

    for trial in run.trials("skilled"):
        trial["trajectory"]["id"] += " again"
    run.write()
    assert_inconclusive(report_for(repo, *judged), "is of other trials")


@pytest.mark.parametrize(
    "name", ["../../escaped", "/tmp/escaped", "..", "a\\..\\b\n$(id)\0", "é" * 5000, "\ud800"], ids=range(6)
)
def test_split_writes_only_into_its_folder(repo, tmp_path, name):
    run = scripted(repo, suites={"shop/cart": GOOD, "shop/tax": GOOD})
    for record in trials_of(run) + run.plan:
        record |= {"model": name, "variant": record["variant"].replace("skilled", name)}
    for record in run.trials("skilled")[10:]:
        record["evalFilePath"] = record["experiment"]["evalFile"] = name
    folder = tmp_path / "a/b/pairs"
    folder.mkdir(parents=True)
    split = ["verdict", *run.write().arguments, f"--split={folder}", "--format=json"]
    before = set(tmp_path.rglob("*"))
    paths = [Path(path) for pair in json.loads(repo.run(*split).out) for path in pair.values()]
    assert len(set(paths)) == len(paths) == 9
    assert {path.parent for path in {*paths, *tmp_path.rglob("*")} - before} == {folder}

    paths[0].unlink()
    paths[0].symlink_to(tmp_path / "elsewhere")
    assert repo.run(*split).status == 0
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize(
    ("name", "edit", "words"),
    [
        ("run/skilled/results.jsonl", lambda text: text[:-200], "results.jsonl`, line 10, is cut off"),
        ("run/skilled/results.jsonl", lambda text: "<html>\n" + text, "line 1, is not valid JSON"),
        ("run/skilled/results.jsonl", lambda text: '{"type": "span"}\n', "line 1, is not a trial"),
        ("run/skilled/results.jsonl", lambda text: text + "[]\n", "line 11, is not as Vally writes it"),
        ("run/skilled/results.jsonl", lambda text: text + "[" * 100_000, "line 11, is not valid JSON"),
        ("run/skilled/results.jsonl", lambda text: text.replace(": 1,", ': "1",'), "`trialIndex` is not a whole"),
        ("run/plan-snapshot.json", lambda text: text[:50], "plan-snapshot.json`, line 1, is cut off"),
        ("run/plan-snapshot.json", lambda text: text.replace('"runs": 2', '"runs": 999999999'), "1,000,000 trials"),
        ("comparison.jsonl", lambda text: text[:-9], "comparison.jsonl`, line 1, is cut off"),
        ("comparison.jsonl", lambda text: '{"type": "trial-result"}', "line 1, is not a comparison"),
    ],
)
def test_damaged_files(repo, name, edit, words):
    run = scripted(repo, GOOD).write()
    (run.folder / name).write_text(edit((run.folder / name).read_text()))
    assert words in refusal(repo, *run.judged)


def test_limits(repo, monkeypatch):
    run = scripted(repo, GOOD).write()
    monkeypatch.setattr(limits, "TRIALS", 19)
    assert "more than 19 trials" in refusal(repo, *run.judged)
    monkeypatch.setattr(limits, "RESULT_RECORD_BYTES", 700)
    assert "line 1, is larger than the limit" in refusal(repo, *run.judged)


def test_files_as_windows_saves_them(repo):
    run = scripted(repo, GOOD)
    clean = report_of(repo, run)
    for file in run.folder.rglob("*.json*"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert report_for(repo, *run.judged) == clean


def test_wrong_folders(repo, tmp_path):
    run = scripted(repo, GOOD, plain=True).write()
    baseline, skilled = run.folder / "run/baseline", run.folder / "run/skilled"
    assert "`nowhere` does not exist" in refusal(repo, "nowhere")
    assert "`tests` holds no Vally results" in refusal(repo, "tests")
    assert "does not say which variant is the baseline" in refusal(repo, skilled)
    assert "the same run" in refusal(repo, "--baseline", skilled, "--treatment", skilled)
    for arguments in ([], ["--baseline", baseline], [skilled, *run.arguments]):
        assert "name either" in refusal(repo, *arguments)
    whole = scripted(repo, GOOD).write().folder / "run"
    assert "holds the variants" in refusal(repo, "--baseline", whole, "--treatment", skilled)


def test_links_and_pipes_in_results_are_not_read(repo, tmp_path):
    run = scripted(repo, GOOD).write()
    file = run.folder / "run/skilled/results.jsonl"
    file.symlink_to(file.rename(tmp_path / "elsewhere.jsonl"))
    (run.folder / "run/pipe").mkdir()
    os.mkfifo(run.folder / "run/pipe/results.jsonl")
    assert_inconclusive(report_for(repo, *run.judged), "`skilled` is missing")


def test_a_third_variant_gets_its_own_verdict(repo):
    run = scripted(repo, GOOD)
    run.files["run/plugin/results.jsonl"] = [
        each | {"variant": "plugin"} for each in copy.deepcopy(run.trials("baseline"))
    ]
    verdicts = report_of(repo, run, judged=False)["verdicts"]
    assert [(each["treatment"], each["state"]) for each in verdicts] == [("plugin", "unproven"), ("skilled", "pass")]
