"""Rules as documentation, for `explain`, SARIF and docs/rules.md."""

import textwrap

from evalgate.rules.base import Rule
from evalgate.rules.families import families
from evalgate.rules.manual import Manual, manual_of

_WIDTH = 100
_LEGEND = """\
A `policy` rule is on only under the `skills` preset. `check N` is the rule's number in check_eval_quality.py.
`evalgate explain RULE` gives the reason, examples and the remedy."""


def rule_markdown(manual: Manual) -> str:
    examples = f"Fails:\n\n```yaml\n{manual.fails}\n```\n\nPasses:\n\n```yaml\n{manual.passes}\n```"
    return f"{manual.summary} {manual.why}\n\n**Remedy:** {manual.remedy}\n\n{examples}"


def traits(rule: Rule) -> str:
    number = f", check {rule.number}" if rule.number else ""
    return f"{rule.severity.label}{number}{', policy' if rule.policy else ''}"


def rule_text(rule: Rule) -> str:
    manual = manual_of(rule)
    paragraphs = (textwrap.fill(text, _WIDTH) for text in (manual.summary, manual.why, f"Remedy: {manual.remedy}"))
    examples = (
        f"{title}:\n{textwrap.indent(text, '    ')}"
        for title, text in (("Fails", manual.fails), ("Passes", manual.passes))
    )
    return "\n\n".join([f"{rule.id} ({traits(rule)})", *paragraphs, *examples]) + "\n"


def rule_list() -> str:
    lines = []
    for family, rules in families().items():
        lines += [family, *(f"  {rule.id:26} {traits(rule):24} {manual_of(rule).summary}" for rule in rules), ""]
    return "\n".join([*lines, _LEGEND]) + "\n"
