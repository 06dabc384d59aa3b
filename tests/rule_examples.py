"""Runs the examples in a rule's manual, for their tests and for the rule reference."""

import re
from textwrap import indent

from building import SUITE, healthy, spec_text, stimulus
from proving import Mutated
from verdicts import report_of, scripted

from evalgate.rules import RULES
from evalgate.rules.base import Subject
from evalgate.vally.migration.forms import FORMS_AT, Place
from evalgate.vally.schema.spec import SPEC as SPEC_SHAPE

LINK = r"(?m)^# link: (\S+) -> (\S+)\n"
TOP_LEVEL = (SPEC_SHAPE.fields.keys() | FORMS_AT[Place.SUITE]) - {"tags", "agent_environment"}


def whole_spec(fragment):
    """An example gives some stimuli, the keys of one, or top-level keys. Healthy stimuli fill it up."""
    if fragment.startswith("- "):
        return spec_text(fragment)
    if fragment.partition(":")[0] not in TOP_LEVEL:
        return spec_text(stimulus(fragment))
    if "stimuli:" not in fragment:
        return spec_text(top=fragment)
    return f"name: totals\n{fragment}" + ("" if "# ... " in fragment else "  # ... 8 stimuli\n")


def findings_for(repo, example, rule):
    """All that is reported for an example of the rule."""
    if RULES[rule].subject is Subject.RUN:
        return report_of(repo, scripted(repo, [run_script(example)]))["findings"]
    for path, target in re.findall(LINK, example):
        repo.link(path, target)
    example = re.sub(LINK, "", example)
    fragment, *sections = re.split(
        r"(?m)^# file( at the base)?: (\S+)\n", example.replace("# <-", f"# <- {rule}") + "\n"
    )
    files = [("", "eval.yaml", whole_spec(fragment)), *zip(sections[::3], sections[1::3], sections[2::3], strict=True)]
    for at_base, path, text in sorted(files, key=lambda file: not file[0]):
        text = re.sub(r"  # \.\.\. (\d+) stimuli\n", lambda found: indent(healthy(int(found[1])), "  "), text)
        repo.write(path[1:] if path.startswith("/") else f"{SUITE}/{path}", text)
        if at_base:
            repo.commit()
    if not any(at_base for at_base, _, _ in files):
        repo.commit()
    return Mutated(repo).findings if RULES[rule].subject is Subject.PROOF else repo.report("--all")["findings"]


def run_script(example):
    codes = {"fail pass": "+", "pass fail": "-", "pass pass": "=", "fail fail": "0", "crash crash": "X"}
    codes |= {"fail timeout": "T", "grader error pass": "g"}
    baseline, treatment = (runs.strip().split(", ") for runs in re.findall(r"runs: ([^(\n]*)", example))
    words = "guard " * ("expect_activation" in example) + ("idle " if "not activated" in example else "fires ")
    return words + "".join(codes[" ".join(pair)] for pair in zip(baseline, treatment, strict=True))
