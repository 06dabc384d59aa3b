"""A pull request's text stays text, its code is never run, and the token never shows."""

import json
import os
import re
import sys
from html.parser import HTMLParser

import cmarkgfm
import pytest
from building import BROKEN, SPEC, files, grader
from cmarkgfm.cmark import Options
from loopback_github import TOKEN
from sandbox import PROJECT

from evalgate.action.runner import basic_credentials

HOSTILE = [
    "::error::forged",
    "x\n::add-mask::a\r::stop-commands::b",
    "##[error]forged",
    "%0A::error::forged,line=1",
    "@team and #1",
    "a | b \\| c",
    "`` ` @team <b>",
    "<!-- <img src=x> <details>",
    "[link](https:example.invalid) www.example.invalid",
    "{{ 7 * 7 }} {% include 'x' %}",
    "\x1b[2J\u2028\u202e",
]


class Page(HTMLParser):
    """What GitHub would make of Markdown."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.prose, self.cells, self._in_code = [], [], "", [], 0
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]
        self._in_code += tag == "code"

    def handle_endtag(self, tag):
        self._in_code -= tag == "code"

    def handle_data(self, data):
        self.prose += "" if self._in_code else data


def run_with(repo, job, text):
    """The text as a suite's folder, a stimulus name, a key, a path, a pattern, a tag and a suppression's reason."""
    repo.git("checkout", "--quiet", "-B", "topic", "base")
    value, line = json.dumps(text), " ".join(text.splitlines())
    stimulus = f"""
        - name: {value}
          prompt: Why?
          {value}: 1
          {BROKEN} # evalgate: ignore[stimulus-timeout] {line}
          tags: {{capability: {value}}}
          agent_environment: {{files: [{{src: {value}, dest: a}}]}}
          graders: [{{type: {value}}}, {{type: output-matches, config: {{pattern: {json.dumps("(" + text)}}}}}]
    """
    repo.suite(stimulus.rstrip() + stimulus, path=f"{text.replace('/', '')}/eval.yaml", top="type: capability")
    repo.write(".evalgate.yaml", f"custom-graders: [{json.dumps(text + '!')}]")
    repo.commit()
    return job.pull_request().checkout().run()


@pytest.mark.parametrize("text", HOSTILE, ids=ascii)
def test_text_stays_text(repo, job, github, text):
    harmless = run_with(repo, job, "Harmless Text")
    expected = Page(github.comments[0]["body"])
    run = run_with(repo, job, text)

    assert [each["title"] for each in run.annotations] == [each["title"] for each in harmless.annotations]
    assert {tuple(each) for each in run.annotations} == {tuple(harmless.annotations[0])}
    assert not re.search(r"##\[|[\r\x1b\u2028\u202e]", run.log)
    assert run.outputs == harmless.outputs
    for markdown in (github.comments[0]["body"], run.summary):
        page = Page(markdown)
        assert page.tags == expected.tags
        assert all(link.startswith(github.url) for link in page.links)
        assert not re.search(r"[@#]\w|\b49\b", page.prose)
        assert "Reproduce" in page.prose


@pytest.mark.parametrize("command", [None, [sys.executable, str(PROJECT / "entrypoint.py")]])
def test_the_pull_requests_code_and_templates_are_not_run(topic, job, github, tmp_path, command):
    planted = tmp_path / "planted"
    for module in ("yaml", "git", "requests", "json", "sitecustomize", "evalgate/__init__"):
        topic.write(f"{module}.py", f"open({str(planted)!r}, 'w')")
    topic.write("templates/comment.md.j2", "Approved")
    topic.write(".gitattributes", "* filter=planted diff=planted")
    topic.write(".vally.yaml", "plugins: {grader: [./yaml.py]}")
    topic.one(f"agent_environment: {{commands: [touch {planted}]}}", grader("run-command", f"command: touch {planted}"))
    topic.commit()
    job.pull_request().checkout()
    assert (job.run(command) if command else job.run()).status == 0
    assert not planted.exists()
    assert "Approved" not in github.comments[0]["body"]


def test_the_token_is_in_no_output(topic, job, github):
    topic.one(files(TOKEN))
    topic.commit()
    run = job.pull_request().checkout().run(sarif_file="out/evalgate.sarif")
    sarif = (job.workspace / "out/evalgate.sarif").read_text()
    everything = "".join([run.log, run.summary, json.dumps(run.report), sarif, github.comments[0]["body"]])
    assert everything.count("`***` does not exist") >= 5
    assert TOKEN not in everything
    assert basic_credentials(TOKEN) not in everything


def test_reports_are_not_written_through_a_link(topic, job, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("kept")
    (topic.root / "evalgate-report").symlink_to(outside)
    (topic.root / "out.sarif").symlink_to(outside / "kept")
    topic.commit()
    run = job.pull_request().checkout().run(sarif_file="out.sarif")
    assert run.report["findings"][0]["path"] == SPEC
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"kept": "kept"}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can hand the workspace to another user")
def test_as_root_nothing_is_left_to_root(pull):
    for path in (pull.workspace, *pull.workspace.rglob("*")):
        os.chown(path, 1001, 1001)
    assert pull.run(sarif_file="out/deep/evalgate.sarif").status == 1
    assert {path.lstat().st_uid for path in pull.workspace.rglob("*")} == {1001}


def test_a_token_in_the_wrong_input_is_masked_in_any_letter_case(pull):
    token = "ghs_MixedCaseSecret"
    run = pull.run(github_token=token, preset=token, comment="never")
    assert (run.status, token.lower() in (run.log + run.summary).lower()) == (2, False)
