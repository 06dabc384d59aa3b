"""`evalgate mutate` with no Node: the static grader, the findings and the formats."""

import json
import re
import shlex
import shutil

import pytest
import yaml
from building import OTHER, SPEC, SUITE
from proving import CART, FIXED, JUDGE, Mutated, case, diff, greps, has, says, write
from sandbox import PROJECT

RATE, TAX = has("rate = 2"), has("tax = 2")
MUTANTS = "mutants/fix-the-cart"
TRIPLED = diff(FIXED, FIXED.replace("rate = 2", "rate = 23"))


@pytest.fixture(autouse=True)
def only_git_on_path(clean_environment, monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def test_a_sound_suite(repo):
    write(
        repo, case(RATE, TAX, says("rounding"), JUDGE, answer="It was rounding."), case(RATE, name="Bare", patch=None)
    )
    run = Mutated(repo)
    assert run.kinds == ["untouched", "hunk-reverted", "hunk-reverted", "refusal", "echo"]
    assert (run.status, run.goldens, set(run.results), run.findings) == (0, ["passed"], {"rejected"}, [])
    assert f"{SPEC}: 5 of 5 mutants rejected\n" in repo.run("mutate", "--all").out


def test_a_hunk_that_nothing_checks(repo):
    write(repo, case(RATE))
    run = Mutated(repo)
    finding = run.only("mutant-survives", "warning")
    assert (run.status, run.survivors, finding["stimulus"]) == (0, ["cart.py:12"], "Fix the cart")
    assert "name:" in finding["text"]
    assert "`-tax = 1`, `+tax = 2`" in finding["message"]
    assert Mutated(repo, "--strict").status == 1


def test_files_are_left_out_but_white_space_is_not(repo):
    repo.file("fixtures/app/cart.py", CART)
    for name in ("old.txt", "moved.txt", "spaced.txt"):
        repo.file(f"fixtures/app/{name}", "a b\n")
    rename = "diff --git a/moved.txt b/there.txt\nsimilarity index 100%\nrename from moved.txt\nrename to there.txt\n"
    patch = diff(CART, CART.replace("rate = 1", "rate = 2").replace("tax = 1", "tax  =  1"))
    patch += diff(None, "x\n", "new.txt") + diff("a b\n", None, "old.txt") + diff("a b\n", "a\nb\n", "spaced.txt")
    write(repo, case(RATE, has("x", "new.txt"), patch=patch + rename))
    run = Mutated(repo)
    assert [each["label"] for each in run.mutants[1:]] == ["cart.py", "cart.py:1", "new.txt", "old.txt", "there.txt"]
    assert run.survivors == ["old.txt", "there.txt"]


@pytest.mark.parametrize(("guard", "survivors"), [(JUDGE, ["a.txt", "b.txt", "c.txt"]), ({"type": "diff-empty"}, [])])
def test_stray_edits(repo, guard, survivors):
    files = {
        ".hidden": "x",
        "a.txt": "x\r\n",
        "a0.bin": b"\xff",
        "a1.txt": "",
        "b.txt": "x",
        "c.txt": "x",
        "d.txt": "x",
    }
    for name, content in files.items():
        repo.file(f"fixtures/app/{name}", content)
    write(repo, case(says("rounding"), guard, patch=None, answer="It was rounding."))
    run = Mutated(repo)
    assert (run.status, run.kinds.count("stray-edit"), run.survivors) == (0, 3, survivors)
    assert len(run.findings) == bool(survivors)


def test_only_the_responses_are_replaced(repo):
    """The tool call stays, so it is not what rejects the echo."""
    call = {"message": "Looking.", "tool_calls": [{"tool_call_id": "1", "function_name": "view", "arguments": {}}]}
    call["observation"] = {"results": [{"source_call_id": "1"}]}
    steps = [{"source": "user", "message": "?"}, call, "Total.", {"source": "user", "message": "?"}, "Tax.", ""]
    graders = says("total", turn=0), says("tax"), {"type": "tool-calls", "config": {"required": ["view"]}}
    write(repo, case(*graders, patch=None, answer=steps, prompt=None, turns=["Total?", "Tax?"], agent_environment=None))
    repo.file(f"{MUTANTS}/silent.md", "")
    run = Mutated(repo)
    assert dict(zip(run.kinds, run.results, strict=True)) == {
        "refusal": "rejected",
        "echo": "survived",
        "written": "rejected",
    }


def test_written_mutants(repo):
    write(repo, case(RATE, TAX, says("rounding\nof tax"), answer="It was rounding\nof tax."))
    repo.file(f"{MUTANTS}/too-high.patch", TRIPLED)
    repo.file(f"{MUTANTS}/denies.md", "\ufeffIt was not rounding\r\nof tax.\r\n")
    repo.file(f"{MUTANTS}/both.patch", TRIPLED)
    repo.file(f"{MUTANTS}/both.md", "No idea.")
    repo.file("mutants/README.md", "Wrong results.")
    run = Mutated(repo)
    assert (run.status, run.survivors) == (1, ["denies.md", "too-high.patch"])
    assert [(each["severity"], each["path"], each["line"]) for each in run.findings] == [
        ("error", f"{SUITE}/{MUTANTS}/{name}", 1) for name in run.survivors
    ]
    assert {"kind": "written", "label": "both.patch + both.md", "result": "rejected"} in run.mutants


def test_diff_graders_see_a_written_patch_and_the_golden_one_as_one_change(repo):
    write(repo, case({"type": "diff-contains", "config": {"pattern": r"(?s)\+rate = 2\n.*\+tax = 2"}}))
    repo.file(f"{MUTANTS}/too-high.patch", TRIPLED)
    repo.file(f"{MUTANTS}/litter.patch", diff(None, "x\n", "litter.txt"))
    run = Mutated(repo)
    assert (run.survivors, run.results.count("undecided")) == (["litter.patch"], 0)


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        (f"{MUTANTS}/stale.patch", diff(CART, FIXED), "does not apply"),
        (f"{MUTANTS}/empty.patch", "", "does not apply"),
        (f"{MUTANTS}/prose.patch", "Not a patch.\n", "does not apply"),
        ("mutants/fix-a-cart/no.md", "No.", "did you mean `fix-the-cart`"),
        ("mutants/loose.patch", TRIPLED, "`fix-the-cart`"),
    ],
)
def test_an_invalid_mutant(repo, path, content, words):
    write(repo, case(RATE, TAX))
    repo.file(path, content)
    run = Mutated(repo)
    finding = run.only("mutant-invalid", "error")
    assert (run.status, finding["path"], finding["line"]) == (1, f"{SUITE}/{path}", 1)
    assert words in finding["message"] + finding["help"]
    assert run.results.count("rejected") == 3


def test_which_stimulus_a_folder_names(repo):
    write(repo, case(RATE, TAX, name="Größe: ${SIZE}_x?", prompt="${KIND}"))
    repo.file("eval.params.yaml", "params: {SIZE: XL, KIND: [a, b]}")
    write(repo, case(RATE, name="Next door", patch=None), path=f"{SUITE}/more.eval.yaml")
    for folder in ("größe-xl-x-", "größe-xl-x-kind-b", "next-door"):
        repo.file(f"mutants/{folder}/wrong.patch", diff(FIXED, CART))
    run = Mutated(repo)
    assert [sum(each["kind"] == "written" for each in stimulus["mutants"]) for stimulus in run.stimuli] == [1, 2]
    assert (run.status, run.findings) == (0, [])
    assert "next-door" in run.report["notes"][0]


@pytest.mark.parametrize(
    ("stimulus", "line"),
    [(case(RATE, has("tax = 3")), "tax = 3"), (case(RATE, patch=diff(FIXED, CART)), "golden_patch")],
    ids=["grader", "patch"],
)
def test_a_failing_golden(repo, stimulus, line):
    write(repo, stimulus)
    run = Mutated(repo)
    assert line in run.only("golden-rejected", "error")["text"]
    assert (run.status, run.goldens, run.mutants) == (1, ["failed"], [])


@pytest.mark.parametrize(
    ("version", "scoring", "more", "survivors"),
    [
        ("0.19", {"threshold": 0.5}, [], 2),
        ("0.19", {"threshold": 0.51}, [], 0),
        ("0.19", {"threshold": 0.5}, [JUDGE], 2),
        ("0.19", {"threshold": 0.6}, [JUDGE], 0),
        ("0.19", {"threshold": 0.7, "weights": {"prompt": 0.75, "file-contains": 0.25}}, [JUDGE], 0),
        ("0.19", {"threshold": 0.7, "weights": {"prompt": 1}}, [JUDGE], 3),
        ("0.22", {"threshold": 0.5}, [], 0),
        (None, {"threshold": 0.5}, [], 2),
    ],
)
def test_scoring(repo, version, scoring, more, survivors):
    write(repo, case(RATE, TAX, *more), scoring=scoring)
    (repo.root / "package.json").unlink()
    run = Mutated(repo, *(["--vally-version", version] if version else []))
    assert (len(run.survivors), run.results.count("rejected")) == (survivors, 3 - survivors)
    assert all("reaches the threshold" in each["message"] for each in run.findings)


def test_an_advisory_grader_rejects_nothing(repo):
    write(repo, case(RATE, TAX | {"must_pass": False}, has("never") | {"must_pass": False}))
    assert Mutated(repo, "--vally-version", "0.22").survivors == ["cart.py:12"]


def test_judges_alone_prove_nothing(repo):
    write(repo, case(JUDGE))
    run = Mutated(repo)
    assert (run.status, run.goldens, run.stimuli[0]["unproven"], run.mutants) == (0, ["undecided"], True, [])
    assert re.search("unproven.*`Fix the cart`", repo.run("mutate", "--all").out)


@pytest.mark.parametrize(
    ("stimulus", "remedy"),
    [
        (case(RATE, greps("tax = 2")), "`--vally`"),
        (case(RATE, says("rounding")), "`golden_trajectory`"),
        (case(RATE, golden_patch={"path": "gone.patch"}), "`evalgate check`"),
        (case(RATE, golden_trajectory={"inline": {"steps": 1}}), "`evalgate check`"),
        (case(RATE, agent_environment="gone"), "`evalgate check`"),
        (case(RATE, {"type": "json-shape"}), "`--grader-plugin`"),
        (case(RATE, has("${NOBODY}")), "default"),
    ],
)
def test_what_cannot_be_tried_is_never_rejected(repo, stimulus, remedy):
    write(repo, stimulus, case(RATE, name="Weak"))
    run = Mutated(repo)
    assert (run.status, run.goldens, run.survivors) == (2, ["undecided", "passed"], ["cart.py:12"])
    assert {each["result"] for each in run.stimuli[0]["mutants"]} <= {"undecided"}
    assert remedy in run.err


def test_a_spec_that_does_not_load(repo):
    repo.write(SPEC, "stimuli:\n  - name: [\n")
    run = Mutated(repo)
    assert run.status == 2
    assert SPEC in run.err


def test_a_patch_with_too_many_hunks(repo, monkeypatch):
    monkeypatch.setattr("evalgate.base.limits.MUTANT_BYTES", 100)
    write(repo, case(RATE))
    run = Mutated(repo)
    assert (run.status, run.mutants) == (2, [])
    assert "smaller" in run.err


def test_findings_are_configured_and_suppressed(repo):
    write(repo, case(RATE))
    repo.file(f"{MUTANTS}/too-high.patch", TRIPLED)
    repo.write(".evalgate.yaml", "rules: {mutant-survives: notice}")
    assert {each["severity"] for each in Mutated(repo).findings} == {"notice"}
    (repo.root / ".evalgate.yaml").unlink()
    comment = "# evalgate: ignore[mutant-survives] the judge looks at that\n"
    repo.file(f"{MUTANTS}/too-high.patch", comment + TRIPLED)
    Mutated(repo).only("mutant-survives", "warning")
    repo.file(f"{MUTANTS}/too-high.patch", TRIPLED)
    repo.write(SPEC, repo.read(SPEC).replace("  - name", f"  {comment}  - name"))
    run = Mutated(repo, "--strict")
    assert (run.status, run.findings, len(run.survivors)) == (0, [], 2)
    assert [each for each in repo.report("--all")["findings"] if "mutant" in each["path"] + each["message"]] == []


def test_a_suppression_that_is_no_longer_needed(repo):
    write(repo, case(RATE, TAX))
    comments = "  # evalgate: ignore[mutant-survives] old\n  # evalgate: ignore[near-floor] not for mutate to say\n"
    repo.write(SPEC, repo.read(SPEC).replace("  - name", f"{comments}  - name"))
    assert "old" in Mutated(repo).only("unused-suppression", "warning")["text"]


def test_it_takes_the_suites_that_check_would(repo):
    write(repo, case(RATE))
    write(repo, case(RATE), path=OTHER)
    repo.base()

    def taken(*arguments):
        return [each["suite"] for each in json.loads(repo.run("mutate", "--format=json", *arguments).out)["stimuli"]]

    assert "No suite has changed" in repo.run("mutate", "--base-ref", "base").out
    repo.file(f"{MUTANTS}/too-high.patch", TRIPLED)
    assert (taken("--base-ref", "base"), taken(OTHER), taken("--all")) == ([SPEC], [OTHER], [SPEC, OTHER])


def test_formats(repo):
    write(repo, case(RATE), case(JUDGE, name="@all <b>"))
    repo.commit()
    github, markdown = (repo.run("mutate", "--all", "--format", style).out for style in ("github", "markdown"))
    assert github.startswith(f"::warning file={SPEC},line=3,")
    for text in (github, markdown):
        assert "2 of 3 mutants rejected" in text
        assert "`+tax = 2`" in text
    assert "**mutant-survives**" in markdown
    assert "`@all <b>`" in markdown
    assert "`evalgate mutate --all`" in markdown


def test_a_written_survivor_is_not_folded_into_a_warning(repo):
    write(repo, case(RATE))
    repo.file(f"{MUTANTS}/too-high.patch", TRIPLED)
    repo.commit()
    assert re.findall(r"(\w+)\[mutant-survives", repo.run("mutate", "--all").out) == ["warning", "error"]
    assert repo.run("mutate", "--all", "--format", "markdown").out.count("**mutant-survives**") == 2


def test_the_workflow_in_the_manual(repo):
    text = re.search(r"(?s)```yaml\n(# .github/.*?)```", (PROJECT / "docs/mutate.md").read_text())[1]
    workflow = yaml.safe_load(text)
    assert (workflow["permissions"], "secrets" in text) == ({"contents": "read"}, False)
    repo.git("update-ref", "refs/remotes/origin/main", "base")
    write(repo, case(RATE))
    repo.commit()
    command = workflow["jobs"]["mutate"]["steps"][-1]["run"].replace("$GITHUB_BASE_REF", "main")
    assert repo.run(*shlex.split(command)[1:]).out.startswith(f"::warning file={SPEC}")


def test_the_guide_to_writing_evals(repo):
    guide = (PROJECT / "docs/writing-evals.md").read_text()
    stimulus, mutant = re.findall(r"(?s)```(?:yaml\n# Part of eval.yaml, with a reference|diff)\n(.*?)```", guide)
    repo.suite(stimulus)
    repo.file(re.search(r"`(mutants/.*?)`", guide)[1], mutant)
    run = Mutated(repo)
    assert (run.status, run.survivors) == (1, ["commented-out.patch"])
    repo.suite(stimulus.replace('pattern: "', 'pattern: "' + re.search(r"the pattern with `(.*?)`", guide)[1]))
    assert Mutated(repo).results == ["rejected", "rejected"]
