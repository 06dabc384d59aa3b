"""The manual's examples run, and it names everything that exists."""

import json
import re
import shlex

import pytest
import yaml
from building import BROKEN, SPEC, Project
from generate_docs import generated
from sandbox import PROJECT

from evalgate.cli import COMMANDS
from evalgate.config.reading import CONFIG
from evalgate.rules import RULES, base

PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted((PROJECT / "docs").glob("*.md"))]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())


def blocks(language, opening=""):
    found = [text for page in PAGES for text in re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())]
    wanted = [text for text in found if text.startswith(opening)]
    assert wanted
    return wanted


def missing_from(page, names):
    return [name for name in names if not re.search(rf"`[^`\n]*{name}\b", (PROJECT / "docs" / page).read_text())]


def test_generated_files_are_current():
    assert [path for path, text in generated().items() if (PROJECT / path).read_text() != text] == [], "run `make docs`"


@pytest.mark.parametrize("session", blocks("console"), ids=lambda text: text.split("\n")[0])
def test_console_examples(tmp_path, session):
    repo = Project.create(tmp_path)
    repo.overlay(PROJECT / "examples/main")
    repo.write("plugins/web/skills/sessions/SKILL.md", "")
    repo.commit()
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.overlay(PROJECT / "examples/pull-request")
    repo.commit()
    for command, shown in re.findall(r"(?ms)^\$ evalgate (.*?)\n(.*?)(?=^\$|\Z)", session):
        pattern = re.escape(shown).replace(re.escape("...\n"), "(?s:.*)")
        out = repo.run(*shlex.split(command)).out
        assert re.fullmatch(pattern, out), out


@pytest.mark.parametrize("text", blocks("yaml", "# .github/workflows/evals"), ids=lambda text: text.split("\n")[1])
def test_workflows(topic, job, text):
    workflow = yaml.load(text, yaml.BaseLoader)
    event = workflow["on"] if isinstance(workflow["on"], str) else next(iter(workflow["on"]))
    steps = workflow["jobs"]["evals"]["steps"]
    (inputs,) = [step.get("with", {}) for step in steps if "/evalgate" in step["uses"]]
    assert inputs.keys() <= ACTION["inputs"].keys()
    job.pull_request(event=event)
    if event == "push":
        job.trigger(event, before=topic.git("rev-parse", "base"))
    if steps[0]["uses"].startswith("actions/checkout"):
        job.checkout()
    run = job.run(**{name: value for name, value in inputs.items() if name != "github-token"})
    assert (run.status, run.annotations[0]["file"]) == (1, SPEC)


@pytest.mark.parametrize("text", blocks("yaml", "# .evalgate.yaml"), ids=["config"])
def test_configs(repo, text):
    repo.write(".evalgate.yaml", text)
    repo.suite(more=5)
    assert repo.report()["findings"] == []


@pytest.mark.parametrize("text", blocks("yaml", "# Part of eval.yaml"), ids=lambda text: text.split("\n")[1])
def test_stimuli(repo, text):
    repo.suite(text)
    if "fixtures/dashboard" in text:
        repo.file("fixtures/dashboard/site.conf", "")
    assert repo.report()["findings"] == []


def test_the_example_rule(repo):
    try:
        exec("from evalgate.vally.model.suite import Suite\nFacts = object\n" + blocks("python")[0], dict(vars(base)))
        repo.suite(top="defaults: {runs: 50} # <- many-runs")
        assert repo.verify()["passed"]
    finally:
        del RULES["many-runs"]


def test_everything_is_documented(repo):
    assert missing_from("action.md", [*ACTION["inputs"], *ACTION["outputs"]]) == []
    assert missing_from("config.md", CONFIG.fields) == []
    options = set(re.findall(r"--[a-z-]+", "".join(repo.run(command, "--help").out for command in COMMANDS)))
    repo.one(BROKEN)
    keys = re.findall(r'"(\w+)":', json.dumps(repo.report()))
    assert missing_from("command-line.md", [*COMMANDS, *options - {"--help"}, *keys]) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
