"""A shell script as its simple commands. It is enough to tell what they are, not to run them."""

import re
from typing import NamedTuple

_HERE_DOCUMENT = r"""(?s)<<-?[ \t]*+['"]?(\w++)['"]?([^\n]*+)\n(.*?)(?:(?<=\n)[ \t]*+\1(?=\n|\Z)|\Z)"""
_SUBSTITUTION = r"\$\(([^()]*+)\)"
_QUOTED = r"""\\(.)|'([^']*+)'|"((?:[^"\\]|\\.)*+)\""""
_TOKEN = (
    r"(?s)[ \t\r]++|\\\n|#[^\n]*+|\d?>&[\d-]|(?P<output>[\d&]?>[>|&]?)|<++|(?P<end>[;&|()\n])"
    rf"""|(?P<word>(?:[^\s;&|<>()'"\\]|{_QUOTED})++)|(?P<stray>.)"""
)
_OPENERS = frozenset(["if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}", "time", "env"])


class ShellCommand(NamedTuple):
    words: list[str]
    """The program and its arguments, without quotes."""
    outputs: list[str]
    """The files that its output is sent to."""


def commands_of(script: str) -> list[ShellCommand] | None:
    """None for a script that is too intricate to be read."""
    script = re.sub(_HERE_DOCUMENT, _without_document, script)
    inner = re.findall(_SUBSTITUTION, script)
    script = "\n".join([re.sub(_SUBSTITUTION, "$_", script), *inner])
    if "$(" in script or "`" in re.sub(r"'[^']*+'", "", script):
        return None
    commands = [ShellCommand([], [])]
    is_output = False
    for token in re.finditer(_TOKEN, script):
        if token["stray"]:
            return None
        if token["end"]:
            commands.append(ShellCommand([], []))
        elif token["word"]:
            word = re.sub(_QUOTED, lambda quoted: "".join(quoted.groups("")), token["word"])
            if is_output:
                commands[-1].outputs.append(word)
            elif commands[-1].words or not (word in _OPENERS or re.match(r"\w+=", word)):
                commands[-1].words.append(word)
        is_output = bool(token["output"]) or (is_output and token[0].isspace())
    return [command for command in commands if any(command)]


def _without_document(found: re.Match[str]) -> str:
    """The commands that its text may run are kept."""
    return "\n".join([found[2], *re.findall(_SUBSTITUTION, found[3])])
