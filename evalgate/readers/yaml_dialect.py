"""How libyaml is made to read what Vally's YAML parser reads.

Text that only Vally reads is swapped for stand-ins of the same length, so every offset stays true.
"""

import re
from typing import Any

_ORDINARY_BYTES = bytes([9, 10, *range(32, 127)])
_CONTENT_IN_VALLY = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\udc80-\udcff]|\r(?!\n)"
_STAND_IN_PLANE = 0xF0000
_HIDDEN_BACKSLASH = chr(_STAND_IN_PLANE + ord("\\"))
_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
MAY_BE_TYPED = frozenset(("", *"~nNtTfF0123456789+-."))


def resolve(plain: str) -> Any:
    """The value of an unquoted scalar in the YAML 1.2 core schema."""
    if plain in _WORDS:
        return _WORDS[plain]
    if plain[0].isalpha():
        return plain
    if re.fullmatch(_NUMBER, plain):
        return int(plain) if len(plain) < 16 and plain.lstrip("+-").isdigit() else float(plain)
    if plain.startswith(("0o", "0x")) and re.fullmatch("0o[0-7]{1,200}|0x[0-9a-fA-F]{1,200}", plain):
        return int(plain, 0)
    if plain.lstrip("+-") in (".inf", ".Inf", ".INF") or plain in (".nan", ".NaN", ".NAN"):
        return float(plain.replace(".", "")[-4:])
    return plain


class ParserInput:
    """The text as libyaml is given it, and the way back for the scalars that it returns."""

    def __init__(self, text: str) -> None:
        self.originals: dict[int, str] = {}
        unusual = text.encode("utf-8", "surrogatepass").translate(None, _ORDINARY_BYTES)  # far quicker to search
        if unusual and re.search(_CONTENT_IN_VALLY, unusual.decode("utf-8", "surrogatepass")):
            text = re.sub(_CONTENT_IN_VALLY, lambda found: self._stand_in(found[0]), text)
        if "\\ud" in text or "\\uD" in text:
            text = re.sub(r"\\(?:\\|(u[dD][89a-fA-F][0-9a-fA-F]{2}))", self._hide_surrogate_escape, text)
        # Without a final line break, libyaml drops the one that ends a block scalar.
        self.text = text if text.endswith("\n") else text + "\n"

    def _stand_in(self, char: str) -> str:
        code = _STAND_IN_PLANE + min(ord(char), 0xFFFD) - (char == "\uffff")
        self.originals[code] = char
        return chr(code)

    def _hide_surrogate_escape(self, found: re.Match[str]) -> str:
        return self._stand_in("\\") + found[1] if found[1] else found[0]

    def restore(self, value: str, style: str) -> str:
        if style == '"' and _HIDDEN_BACKSLASH in value:
            value = re.sub(_HIDDEN_BACKSLASH + "u(....)", lambda found: chr(int(found[1], 16)), value)
            value = value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        return value if value.isascii() else value.translate(self.originals)

    def mend(self, problem: str, offset: int) -> bool:
        """Rewrite the form that libyaml tripped on, if it is one that Vally reads."""
        text = self.text
        line_start = text.rfind("\n", 0, offset) + 1
        before, after = text[line_start:offset], text[offset : text.find("\n", offset)]
        if after.startswith("\t"):
            self.text = self._mend_tab(problem, before, after)
        elif problem == "found unexpected ':'" and re.search(r"(?:\{|\{[^\[\]]*,) *[\w-]+$", before[-200:]):
            self.text = text[:offset] + " " + text[offset + 1 :]  # `{a:, b: 1}` is `{a , b: 1}`
        elif re.match(r":[^\s,\]}]", after) and before.rstrip().endswith(("[", ",", ":")):
            self.text = text[:offset] + self._stand_in(":") + text[offset + 1 :]
        return self.text != text

    def _mend_tab(self, problem: str, before: str, after: str) -> str:
        """Every line that starts the same way is mended at once."""
        text = self.text
        if before.strip():
            return _blank_tabs(rf"(?m)(?<=^{re.escape(before)})[ \t]+", text) if before.rstrip()[-1] == "-" else text
        if "indentation space" in problem:
            # Inside a block scalar, the tab is text only if it opens the first line.
            header = r"[^ \n].{0,200}[|>][-+]?[ \t]*+(?:#.{0,500})?\r?\n"
            opening = rf"(?m)^( {{0,{len(before) - 1}}}{header}(?: *\r?\n)*{before})\t"
            return re.sub(opening, lambda found: found[1] + self._stand_in("\t"), text) if before else text
        if not after.strip() and not before:
            return re.sub(r"(?m)^\t(?=[ \t]*\r?$)", "#", text)  # like a comment, it ends a scalar in Vally
        if not after.strip() or after.lstrip().startswith("#"):
            return _blank_tabs(rf"(?m)(?<=^{before})\t[ \t]*(?=\r?$|#)", text)
        return text


def _blank_tabs(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda found: " " * len(found[0]), text)
