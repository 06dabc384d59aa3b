"""GitHub's workflow commands, and how text is kept from forging one."""

import re

from evalgate.base.wording import visible

# Not all that is unprintable: a file name with a no-break space must stay as it is for GitHub to find the file.
_CONTROLS = r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def command(name: str, message: str, **properties: object) -> str:
    escaped = (
        f"{key}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    return f"::{name} {','.join(escaped)}::" + "%0A".join(map(_escape, message.split("\n")))


def defuse(text: str) -> str:
    """The runner obeys `::` at the start of a line, after any indentation, and `##[` anywhere."""
    if "::" in text:
        text = re.sub(r"(?m)^([^\S\n]*(?:\x1b\[[\d;]*m)?)::", r"\1./::", text)
    return text.replace("##[", "##\u200b[")


def _escape(text: str) -> str:
    return re.sub(_CONTROLS, lambda found: visible(found[0]), text).replace("%", "%25").replace("##[", "##\u200b[")
