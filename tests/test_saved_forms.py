"""A file gives the same findings however it was saved."""

import json

import pytest
import yaml
from building import ALLOWLIST, SPEC, SUITE, atif, files, grader, spec_text

FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.rstrip("\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "tab-only last line": lambda text: text + "\t\n",
}


@pytest.fixture
def defective(repo):
    repo.write(".evalgate.yaml", "# Größe\nrules:\n  allowlisted: error\n")
    repo.write(ALLOWLIST, f"# Größe\n./{SPEC}  # why\ntests\\shop\\gone\\eval.yaml # <- allowlist-stale\n")
    repo.file(
        "fixtures/größe/coverage.xml",
        '<coverage>\n<class line-rate="1"> # <- coverage-aggregate-rate\n<line hits="0"/></class></coverage>\n',
    )
    repo.file("golden.json", json.dumps(atif("Größe", "Maß"), indent=1, ensure_ascii=False) + "\n")
    keys = (
        files("./fixtures/größe/"),
        "golden_trajectory: {path: ./golden.json}",
        "# 😀\ntimeout: 5m # <- stimulus-timeout",
    )
    rejected = grader("output-contains", "substring: 😀 Größe", "# <- golden-output-rejected")
    repo.suite(
        "- name: Maß\n  prompt: Wie groß?\n"
        + "".join(f"  {line}\n" for line in "\n".join((*keys, rejected)).splitlines()),
        more=0,
        mark="# <- allowlisted",
    )
    repo.base()
    return repo


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "path", [SPEC, ALLOWLIST, ".evalgate.yaml", f"{SUITE}/fixtures/größe/coverage.xml", f"{SUITE}/golden.json"]
)
def test_same_findings(defective, path, form):
    def findings():
        return [{**each, "new": None, "end_column": None} for each in defective.report("--all")["findings"]]

    clean = findings()
    defective.verify("--all")
    defective.write(path, FORMS[form](defective.read(path)).encode())
    if (form, path) == ("bom", f"{SUITE}/golden.json"):
        assert any("byte order mark" in each["message"] for each in findings())
    else:
        assert findings() == clean


def test_flow_style(defective):
    rules = sorted(each["rule"] for each in defective.report("--all")["findings"])
    defective.write(SPEC, json.dumps(yaml.safe_load(defective.read(SPEC))))
    assert sorted(each["rule"] for each in defective.report("--all")["findings"]) == rules


def test_columns_count_characters(repo):
    repo.suite("- {name: 😀é, prompt: a, timeout: 5m, graders: [{type: prompt}]} # <- stimulus-timeout")
    finding = repo.verify()["findings"][0]
    assert repo.read(SPEC).split("\n")[2][finding["column"] - 1 : finding["end_column"] - 1] == "timeout"


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda text: text.encode("utf-16"), "UTF-16"),
        (lambda text: text.replace("\n", "\r"), "CR alone"),
        (lambda text: text.replace("name: totals", "name:\xa0totals"), "no-break space"),
        (lambda text: text.replace("prompt: ", "prompt:\xa0"), "no-break space"),
        (lambda text: f"```yaml\n{text}```\n", "Markdown fence"),
    ],
)
def test_a_form_that_vally_refuses_is_named(repo, save, cause):
    repo.write(SPEC, save(spec_text()))
    assert [cause in each["message"] for each in repo.report()["findings"]] == [True]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_allowlist_keeps_its_line_ends(repo, line_end):
    repo.suite(more=3)
    repo.write(ALLOWLIST, line_end.join(["# Debt", "  gone.yaml ", SPEC, ""]))
    repo.run("fix")
    assert repo.read(ALLOWLIST) == line_end.join(["# Debt", SPEC, ""])
