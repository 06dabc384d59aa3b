"""Text from a repository as Markdown that cannot mention, link or format."""

import re
from functools import lru_cache

from evalgate.base.wording import quote

_CODE_SPAN = r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)"


@lru_cache(maxsize=1024)
def prose(text: str) -> str:
    """A message, whose code spans stay."""
    parts, position = [], 0
    for span in re.finditer(_CODE_SPAN, text):
        parts += [_inert(text[position : span.start()]), span[0]]
        position = span.end()
    return "".join(parts) + _inert(text[position:])


def cell(text: str) -> str:
    """In a table, a pipe ends the cell even inside a code span."""
    return quote(text, 80).replace("\\|", "\\\u200b|").replace("|", "\\|")


def _inert(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|~$]", r"\\\g<0>", text).replace("@", "@\u200b").replace("#", "#\u200b")
