"""What a shell script may do to the files of a workspace, as far as its words tell."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from evalgate.base.paths import lineage
from evalgate.vally.grading.shell import ShellCommand, commands_of
from evalgate.vally.patterns.globs import Glob, parse_glob

_SEPARATORS = r"""[\s'"`;|&<>()=,:]+"""
_BRACES = r"\{[^{}\s,]*+,[^{}\s]*+\}"
_LONGEST_WILDCARD = 200
_LONGEST_SCRIPT = 20_000

# Each of these is matched with the start of a command, whose words are joined by spaces.
_GIT = r"git(?: -[cC] \S+)*"
_KEEPS_FILES = (
    r"(?:true|false|:|exit|echo|printf|test|\[\[?|[ef]?grep|rg|cat|ls|head|tail|wc|diff|cmp|pwd|cd|sleep|set|export|for"
    r"|jq|tr|cut|stat|which|basename|dirname|(?:md5|sha\d+)sum|mkdir|chmod|command -v|[\w-]+ --version$"
    r"|find(?!.* -(?:exec|ok|delete|fprint|fls))|sort(?!.* -(?:\w*o|-out))|sed -n [\d,$]+p(?!.* -)"
    rf"|{_GIT} (?:status|ls-files|rev-parse|grep|(?:diff|log|show)(?!.* --output)))(?: |$)"
)
_RECORDS_HISTORY = rf"{_GIT} (?:init|add|commit|config|branch|tag|remote|checkout -[bB] \S+$)(?: |$)"
_BUILDS = (
    r"(?:dotnet (?:build|restore|test|publish|pack)|(?:npm|pnpm|yarn) (?:ci|install|test)|pip3? install|pytest"
    r"|python3? -m (?:pytest|unittest|py_compile|compileall|venv|pip)|node --(?:test|check)"
    r"|(?:cargo|go) (?:build|test|check|vet))(?!.* (?:-u|--update\S*|--fix|--write)(?: |$))(?: |$)"
)
_EDITS_WHAT_IT_NAMES = r"(?:touch|tee|truncate|sed(?: -[Er])? -[Er]?i(?!.* --))(?: |$)"
_REFORMATS = r"(?i)format|fmt\b|clean|prettier|\bblack\b|--fix\b|--write\b"
_BUILD_PRODUCTS = frozenset(
    ["bin", "obj", "dist", "build", "target", "*.lock", "*[.-]lock.*", "package.json", "go.mod", "go.sum"]
)


class Effect(NamedTuple):
    """Files are known by the last part of their path, or by a wildcard, since a script may change its folder."""

    written: frozenset[str] = frozenset()
    altered: frozenset[str] = frozenset()
    """Those that it may change or remove if they are there."""
    adds_others: bool = False
    alters_others: bool = False

    def then(self, other: Effect) -> Effect:
        return self if other == NO_EFFECT else _together([self, other])

    @property
    def as_named(self) -> Effect:
        """Without what it may do to files that it does not name. That is enough for a warning, but not an error."""
        return Effect(self.written, self.altered)

    def may_alter(self, paths: Iterable[str]) -> bool:
        if self.alters_others:
            return any(paths)
        names = self.written | self.altered
        return bool(names) and _is_any_named(names, (place for path in paths for place in lineage(path)))

    def may_add(self, glob: Glob) -> bool:
        if self.adds_others or not self.written:
            return self.adds_others
        name = parse_glob(glob.text.rpartition("/")[2])
        last_parts = [word.rpartition("/")[2] for word in self.written]
        if name is None or (glob.regex and any(map(_is_wildcard, last_parts))):
            return True
        return any(name.select(last_parts)) or _is_any_named(self.written, lineage(glob.text))


NO_EFFECT = Effect()


def effect_of(scripts: Iterable[str]) -> Effect:
    return _together(map(_effect_of_script, scripts))


def names_any(script: str, paths: Iterable[str]) -> bool:
    """By its last part, or by a wildcard such as `*.py` or `src/{a,b}.py`."""
    paths = list(filter(None, paths))
    with_spaces = (name for path in paths if re.search(_SEPARATORS, name := path.rpartition("/")[2]))
    return _is_any_named(_words_of(script), paths) or any(name in script for name in with_spaces)


@lru_cache(maxsize=256)  # each later grader asks again
def _effect_of_script(script: str) -> Effect:
    commands = commands_of(script) if len(script) <= _LONGEST_SCRIPT else None
    return _unknown(script) if commands is None else _together(map(_effect_of_command, commands))


def _together(effects: Iterable[Effect]) -> Effect:
    if not (real := [effect for effect in effects if effect != NO_EFFECT]):
        return NO_EFFECT
    written, altered, adds, alters = zip(*real, strict=True)
    return Effect(frozenset().union(*written), frozenset().union(*altered), any(adds), any(alters))


def _effect_of_command(command: ShellCommand) -> Effect:
    outputs = [path for path in command.outputs if not path.startswith("/dev/")]
    return _effect_of_program(command.words).then(Effect(_names(outputs)))


def _effect_of_program(words: list[str]) -> Effect:
    line = re.sub(r"^(?:/usr)?/bin/", "", " ".join(words).replace("\n", " "))
    program, operands = line.partition(" ")[0], [word for word in words[1:] if not word.startswith("-")]
    if not words or re.match(_KEEPS_FILES, line):
        return NO_EFFECT
    if re.match(r"(?:ba|da|z)?sh -[a-z]*c ", line) and not re.search(r"sh -[a-z]*c ", " ".join(words[2:])):
        return _effect_of_script(" ".join(words[2:]))
    if re.match(_RECORDS_HISTORY, line):
        return Effect(frozenset([".git", "HEAD", "COMMIT_EDITMSG"]))
    if re.match(_BUILDS, line):
        return Effect(altered=_BUILD_PRODUCTS, adds_others=True)
    if re.match(_EDITS_WHAT_IT_NAMES, line):
        return Effect(_names(operands[1:] if program == "sed" else operands))
    if program in ("rm", "rmdir"):
        return Effect(altered=_names(operands))
    if program in ("cp", "mv", "ln"):  # what lands in a folder keeps its name
        sources = [path.rstrip("/").rpartition("/")[2] for path in operands[:-1]]
        return Effect(_names([*sources, *(path for path in operands[-1:] if path.strip("./"))]), adds_others=True)
    return _unknown(" ".join(words))


def _unknown(script: str) -> Effect:
    altered = frozenset(["*"] if re.search(_REFORMATS, script) else [])
    return Effect(_words_of(script), altered, adds_others=True, alters_others=True)


def _names(operands: Iterable[str]) -> frozenset[str]:
    """A name that only the shell knows, or a whole folder such as `.`, stands for every file."""
    paths = (re.sub(_BRACES, "*", path).rstrip("/") for path in operands)
    return frozenset("*" if "$" in path or path.rpartition("/")[2] in ("", ".", "..") else path for path in paths)


def _words_of(script: str) -> frozenset[str]:
    return frozenset(
        word.rstrip("/") for word in re.split(_SEPARATORS, re.sub(_BRACES, "*", script).replace("\\", "/"))
    )


def _is_wildcard(word: str) -> bool:
    return "*" in word or "?" in word or ("[" in word and "]" in word)


def _is_any_named(words: frozenset[str], paths: Iterable[str]) -> bool:
    names = {word.rpartition("/")[2] for word in words}
    wildcards = [
        "*/" + re.sub(r"^(?:\.\.?/)+", "", word)
        for word in words
        if _is_wildcard(word) and len(word) < _LONGEST_WILDCARD
    ]
    return any(
        path.rpartition("/")[2] in names or any(fnmatchcase(f"/{path}", each) for each in wildcards)
        for path in filter(None, paths)
    )
