"""A rule's docstring as the parts that `explain`, SARIF and docs/rules.md show.

The docstring holds a summary line, why it matters, `Remedy:`, and then `Fails:` and `Passes:` with an indented example
each. In an example, `# <-` marks a finding and `# file: PATH` starts another file, relative to the suite or, with a
leading slash, to the repository.
"""

import inspect
import textwrap
from typing import NamedTuple

from evalgate.rules.base import Rule


class Manual(NamedTuple):
    summary: str
    why: str
    remedy: str
    fails: str
    passes: str


def manual_of(rule: Rule) -> Manual:
    prose, _, examples = (inspect.getdoc(rule.check) or "").partition("\nFails:\n")
    summary, why, remedy = (" ".join(paragraph.split()) for paragraph in prose.strip().split("\n\n"))
    fails, passes = (textwrap.dedent(example).strip("\n") for example in examples.split("\nPasses:\n"))
    return Manual(summary, why, remedy.removeprefix("Remedy: "), fails, passes)
