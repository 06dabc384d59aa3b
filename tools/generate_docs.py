"""Writes the files that come from the code: the rule reference and the JSON Schemas."""

import re
import tempfile
from itertools import groupby
from pathlib import Path

from building import Project
from rule_examples import findings_for
from sandbox import PROJECT

from evalgate.base.versions import Dialect
from evalgate.commands.schema import FILES, schema_text
from evalgate.config.reading import make_config
from evalgate.engine.snapshot import Snapshot
from evalgate.layout.files import Files
from evalgate.render.outline import sentence
from evalgate.render.rule_docs import rule_markdown, traits
from evalgate.repo.git import Git
from evalgate.repo.work_tree import WorkTree
from evalgate.rules.base import Subject
from evalgate.rules.families import families
from evalgate.rules.manual import manual_of
from evalgate.vally.versions import NEWEST, OLDEST

INTRODUCTION = """\
# Rules

<!-- Written by `make docs` from the rules' docstrings, and from running their examples. -->

An error is something that evalgate is sure of, and it fails the check. A warning is a judgement, and fails it only
under `--strict`. You can [change a rule's level, or suppress one finding](config.md). A rule marked *policy* is
[on only in some repositories](versions.md#which-rules-apply). A check number is the rule's number in
[`check_eval_quality.py`](moving.md). [Words](words.md) explains stimulus, golden and the other terms.

Each example is a part of a spec. `# <-` marks the line of the finding, `# file:` starts another file, and `# ...`
stands for stimuli that have nothing wrong with them. Under the examples you see the message for the failing one, and
the Vally versions for which evalgate reports it.
"""
TABLE = "\n| Rule | Level | `fix` | What it finds |\n|---|---|---|---|\n"


def rule_reference():
    tables, sections = [], []
    for family, rules in families().items():
        tables.append(f"\n**{family}**\n{TABLE}")
        sections.append(f"\n## {family}\n")
        for rule in rules:
            cells = (f"[`{rule.id}`](#{rule.id})", traits(rule), "yes" if rule.repairs else "", manual_of(rule).summary)
            tables.append(f"| {' | '.join(cells)} |\n")
            sections.append(section(rule))
    return INTRODUCTION + "".join(tables + sections)


def section(rule):
    manual = manual_of(rule)
    with tempfile.TemporaryDirectory() as scratch:
        repo = Project.start(Path(scratch))
        finding = next(each for each in findings_for(repo, manual.fails, rule.id) if each["rule"] == rule.id)
        versions = by_version(repo, rule, finding["suite"]) if rule.subject is Subject.SUITE else "all"
    remedy = re.sub(r" \(or turn this policy rule off.*", "", finding["help"])
    repairs = "repairs it if no guess is needed" if rule.repairs else "does not repair it"
    return (
        f"\n### {rule.id}\n\n*{traits(rule)}*\n\n{rule_markdown(manual)}\n\n"
        f"> {sentence(finding['message'])} {sentence(remedy)}\n\n"
        f"**Vally versions:** {versions}. **`evalgate fix`** {repairs}.\n"
    )


def by_version(repo, rule, spec):
    path = repo.root / spec
    # The older name, which every version reads, so that the example's spelling does not narrow the answer.
    path.write_text(path.read_text().replace("agent_environment:", "environment:"))
    files = Files(WorkTree(Git(str(repo.root))))

    def level(version):
        snapshot = Snapshot(files, make_config({"vally_version": Dialect((version,), "a pin")}))
        findings = snapshot.judge(snapshot.suite(spec)).findings
        return max((each.severity for each in findings if each.rule == rule.id), default=None)

    runs = [(severity, tuple(versions)) for severity, versions in groupby(range(OLDEST, NEWEST + 1), level)]
    named = (f"{each.label} in {Dialect(versions).name().removeprefix('Vally ')}" for each, versions in runs if each)
    return ", ".join(named).replace(" or ", " and ") if runs[1:] else "all"


def generated():
    return {"docs/rules.md": rule_reference(), **{f"schemas/{name}.schema.json": schema_text(name) for name in FILES}}


if __name__ == "__main__":
    for path, text in generated().items():
        (PROJECT / path).write_text(text)
