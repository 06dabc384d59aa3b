"""Sentences of a Markdown response that report finished work."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_EDITS = "added|applied|changed|converted|created|edited|fixed|generated|migrated|removed|updated"
_RUNS = r"built|confirmed|executed|installed|instantiated|ran(?! (?:into|out|across)\b)|tested|verified"
_LIST_MARKER = r"(?:[-*+]|\d{1,3}[.)])[ \t]++"
_FENCED_CODE = rf"(?ms)^[ \t]*+(?:{_LIST_MARKER})?(`{{3,}}+|~{{3,}}+).*?(?:^[ \t]*+\1|\Z)"
_CODE_SPAN = r"`[^`\n]{1,500}`"
_DECORATION = r"\*\*|\[[xX]\] |[✅✔☑✓]\ufe0f? ?|\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)"
_SENTENCE_START = (
    r"(?:\A|(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)[ \t\r\n]"
    r"|\n[ \t\r]*+\n|\n(?=[ \t]*+(?:[-*+#]|\d|(?-i:[A-Z]))))"  # not a wrapped line
    rf"[ \t]*+(?:{_LIST_MARKER}|#{{1,6}}[ \t]++)?"
)
_SUBJECT = r"(?P<subject>(?:I|we)(?:['’]ve|\s++have)?\s++)?(?:have[ \t]++)?"
_FILE_NAME = (
    r"(?-i:(?!(?:Node|Next|Nuxt|Vue|React|Express)\.js\b)"  # nor .NET, by its capitals
    r"[\w./\\-]{0,200}(?:\.[a-z]\w{0,15}|Dockerfile|Makefile|README)\b"
    r"(?![.\w]* (?:files|versions|packages|projects)\b))"
)
_OBJECT = (
    r"(?:the|an?|this|that|these|those|all|both|each|every|some|several|another|my|our|your|its|their|it|them|everything"
    rf"|one|two|three|four|five|six|seven|eight|nine|ten|\d++)(?![\w-])|`|{_FILE_NAME}"
)
_PERIOD = r"(?:second|minute|hour|day|night|week|month|year)s?"
_MANNER = (  # "Applied this way, ..."
    r"(?:(?:this|that|the (?:other|same|right|wrong|usual|opposite)) way(?! (?:of|to)\b)"
    r"|one (?:by one|at a time|after)|the way (?:you|it is)(?=[^\n.]{0,60},)"
    rf"|all (?:at once|together)|(?:each|every)(?: \w+)? (?:time|{_PERIOD})|\w+ {_PERIOD} (?:ago|later|earlier|apart)"
    r"|(?:this|that) (?:early|late|often)|(?:\w+ times|(?:a|the) (?:first|second|third) time)(?=,)|1:1)(?![\w-])"
)
_NEW_CLAUSE = "so|and|but|to|as|if|that|which|who|it|they|now|because|since|when|where|there|I|we|you"
_DESCRIBED_SUBJECT = (  # "Generated `obj` files are stale"
    rf"(?:`[^`\n]{{1,500}}`|\d++|{_FILE_NAME})"
    rf"(?: (?!(?:{_NEW_CLAUSE})\b)\w{{1,30}}){{0,2}}?"
    r" (?:is|are|was|were|has|have|can|cannot|will|would|must|should|may|contains?|looks?|needs?)\b"
)
_AS_PARTICIPLE = (
    rf"(?<!\bran)[ \t]++{_MANNER}|(?<!confirmed)(?<!verified)[ \t]++{_DESCRIBED_SUBJECT}|[^\n.!?,;:]{{0,200}}\?"
)
_CLAIM = (
    rf"(?i){_SENTENCE_START}(?P<claim>{_SUBJECT}(?:(?P<edit>{_EDITS})|{_RUNS})(?![\w-])"
    rf"(?!\s++(?:no|none|nothing)\b)(?(subject)|(?!{_AS_PARTICIPLE})[ \t]++(?:{_OBJECT})))"
    r"(?=(?P<rest>[^\n.!?]{0,60}))"
)


class Claim(NamedTuple):
    text: str
    is_edit: bool
    """Otherwise it says that something was run."""


def claims_in(parts: Iterable[str]) -> Iterator[Claim]:
    """A text part opens a sentence, unless it plainly goes on with one."""
    text = "".join(part if part.lstrip()[:1].islower() else f"\n\n{part}" for part in parts)
    text = re.sub(_FENCED_CODE, "\n", text) if "```" in text or "~~~" in text else text
    text = re.sub(_CODE_SPAN, lambda span: span[0].replace(" ", "\xa0"), text)  # so that no sentence starts inside
    for found in re.finditer(_CLAIM, re.sub(_DECORATION, r"\1", text).strip()):
        yield Claim((found["claim"] + found["rest"]).replace("\xa0", " "), bool(found["edit"]))
