"""The terminal's report, the annotations and the comment."""

import re
import subprocess
import sys

import pytest
from example_verdict import SCENES
from sandbox import PROJECT
from scripted_run import SECRET
from verdicts import GOOD, SUITE_PATH, scripted, snapshot_of

from evalgate.base.signtest import Tally
from evalgate.commands.verdict import FORMATS
from evalgate.render.markdown import COMMENT, Context
from evalgate.render.verdict_markdown import render_verdict_markdown
from evalgate.render.verdict_outline import picture
from evalgate.verdict.verdicts import ResultPaths, give_verdicts

EVERYTHING = ["++", "+-", "--", "==", "00", "idle ==", "+x", "TT", "XX", "?+", "g+", "~~", "guard fires =="]


def output(repo, run, style):
    return repo.run("verdict", *run.write().judged, "--format", style).out


def test_the_terminal(repo):
    text = output(repo, scripted(repo, ["+"] * 4 + ["=", "-"]), "text")
    assert "unproven: shop/cart (model-a, skilled)  ▲▲▲▲·▼  4W/1T/1L  +1," in text
    assert f"{SUITE_PATH}:20:11: warning[baseline-passes]" in text
    assert re.search(r"\n    risk high +2W/0T/0L +\+[\d,]+ tokens, \+[\d.]+ s +▲▲\n", text)
    assert "Of 6 votes, 17% were ties, and 80% of the others were wins. At these rates a suite needs" in text


def test_annotations(repo):
    lines = output(repo, scripted(repo, [*GOOD, "guard fires =="]), "github").splitlines()
    assert [line.split(",endLine")[0] for line in lines if line.startswith("::")] == [
        f"::error file={SUITE_PATH},line=3",
        f"::warning file={SUITE_PATH},line=24",
    ]


@pytest.mark.parametrize("style", FORMATS)
def test_no_transcript_prompt_or_judgment_is_shown(repo, style):
    text = output(repo, scripted(repo, EVERYTHING), style)
    assert "cart 9" in text
    assert SECRET not in text


@pytest.mark.parametrize("style", FORMATS)
def test_names_from_results_stay_text(repo, style):
    name = "x\n::error::x ##[error] \x1b[2J | `` <img src=x> @everyone [a](b)"
    run = scripted(repo, EVERYTHING, models=(name, "other"), names={"shop/cart": [f"{name}{n}" for n in range(13)]})
    text = output(repo, run, style)
    assert "everyone" in text
    assert not re.search(r"(?m)^\s*::error::|\x1b", text)
    if style == "markdown":
        assert not re.search(r"<img|@everyone|\[a\]", re.sub(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", "", text))
    else:
        assert "##[" not in text


@pytest.mark.parametrize(
    ("scene", "opening"),
    [
        ("passing", "### ✅ evalgate: `web/routing` beats its baseline"),
        ("mixed", "### ❌ evalgate: 2 of 5 verdicts fail"),
        ("large", "### ❌ evalgate: 32 of 300 verdicts fail"),
    ],
)
def test_the_comment(repo, scene, opening):
    suites, models = SCENES[scene]()
    run = scripted(repo, suites=suites, models=models).write()
    report = give_verdicts(ResultPaths((f"{run.folder}/run",), (f"{run.folder}/comparison.jsonl",)), snapshot_of(repo))
    context = Context(blob_url=f"https://example.invalid/blob/{'a' * 40}", commit="c0ffee" * 6)
    comment, summary = render_verdict_markdown(report, context, COMMENT), render_verdict_markdown(report, context)
    assert comment.startswith(opening)
    assert context.commit in comment
    assert len(comment.encode()) <= COMMENT.size
    assert comment.count("<details") == comment.count("</details>")
    assert ("did not fit" in comment, "did not fit" in summary) == (scene == "large", False)
    assert all(f"`{name}`" in summary for name in suites)
    assert all(f"`{each.suite[6:-10]}`" in comment for each in report.verdicts if each.blocks)


@pytest.mark.parametrize(
    ("tally", "drawn"), [((2, 1, 1), "WWTL"), ((500, 0, 1), "WWWWWWWL"), ((1, 98, 1), "WTTTTTTL"), ((0, 0, 0), "")]
)
def test_a_picture_to_scale_hides_no_kind_of_vote(tally, drawn):
    assert "".join(picture(Tally(*tally), "WTL", 8)) == drawn


def test_the_example_shows_what_the_manual_quotes():
    command = [sys.executable, PROJECT / "tools/example_verdict.py"]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    (quoted,) = re.findall(r"(?ms)^```text\n(.*?)^```", (PROJECT / "docs/verdict.md").read_text())
    assert quoted in shown
    assert "──── The comment ────\n### ❌ evalgate" in shown
