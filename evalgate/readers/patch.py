"""Just enough of a unified diff to know which files git will open. Git alone decides whether it applies."""

import codecs
import re
from typing import NamedTuple

_NAMING_LINE = r"(?m)^(?:--- |\+\+\+ |diff --git |(?:rename|copy) (?:from|to|old|new) )([^\r\n]{1,4096})"
_PATH = r"(?:[\w+@,-][\w.+@,-]*/)*[\w+@,-][\w.+@,-]*"
_PLAIN_HEADER = (
    rf"(?:diff --git a/(?P<same>{_PATH}) b/(?P=same)\n"
    r"(?:(?:new|deleted) file mode 100644\n)?(?:index [0-9a-f]+\.\.[0-9a-f]+(?: 100644)?\n)?)?"
    rf"--- (?:a/(?P<old>{_PATH})|/dev/null)\n\+\+\+ (?:b/(?P<new>{_PATH})|/dev/null)\n"
)
_HUNK = r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@.*\n"


class Section(NamedTuple):
    path: str
    header: str
    hunks: str

    def moved_into(self, folder: str) -> str:
        return self.header.replace(" a/", f" a/{folder}/").replace(" b/", f" b/{folder}/") + self.hunks


def mentioned_paths(patch: str) -> set[str]:
    """Every reading of every header line. It holds all the paths that git can take from the patch, and others."""
    names: set[str] = set()
    for rest in re.findall(_NAMING_LINE, patch):
        names.update(_unquote(quoted) for quoted in re.findall(r'(?<![^ ])"((?:[^"\\]|\\.)*+)"', rest))
        names.update(rest[: gap.start()] for gap in list(re.finditer(r"[ \t]|$", rest))[:20])
    stripped = {name.partition("/")[2] for name in names}
    return {re.sub("/+", "/", name).removeprefix("./") for name in names | stripped if name}


def edited_paths(patch: str) -> set[str]:
    """The files that the patch expects to find."""
    with_hunks = re.findall(r"(?m)^--- ([^\t\r\n]++)[^\n]*+\n\+\+\+ ", patch)
    without = re.findall(
        r'(?m)^diff --git ("[^"\n]+"|(?:(?! "?b/)[^\n])++) "?b/[^\n]*\n(?:old mode|deleted file|index) ', patch
    )
    sources = re.findall(r"(?m)^(?:rename|copy) from ([^\r\n]+)", patch)
    return {*map(_without_side, {*with_hunks, *without} - {"/dev/null"}), *map(unquoted, sources)}


def created_paths(patch: str) -> set[str]:
    added = re.findall(r"(?m)^--- /dev/null[^\n]*\n\+\+\+ ([^\t\r\n]+)", patch)
    return {*map(_without_side, added), *map(unquoted, re.findall(r"(?m)^(?:rename|copy) to ([^\r\n]+)", patch))}


def added_bytes(patch: str, largest_file: int) -> int:
    """What its binary parts and its copies add, which can be far more than its own size."""
    binary = re.findall(r"\n(?:literal|delta) +([0-9]{1,20})", patch) if "GIT binary patch" in patch else []
    return sum(map(int, binary)) + patch.count("\ncopy from ") * largest_file


def plain_sections(patch: str) -> list[Section]:
    """The patch file by file, or nothing unless it is so regular that moving it into a folder keeps its meaning."""
    match_header, match_hunk = re.compile(_PLAIN_HEADER).match, re.compile(_HUNK).match
    sections = []
    position = 0
    while header := match_header(patch, position):
        paths = set(header.groups()) - {None}
        position = header.end()
        while position >= 0 and (hunk := match_hunk(patch, position)):
            position = _end_of_hunk(patch, hunk.end(), int(hunk[1] or 1), int(hunk[2] or 1))
        if position <= header.end() or len(paths) != 1:
            return []
        sections.append(Section(paths.pop(), header[0], patch[header.end() : position]))
    return sections if position == len(patch) else []


def _end_of_hunk(patch: str, position: int, old_lines: int, new_lines: int) -> int:
    """The offset after the hunk's last line, or -1 if its counts are wrong."""
    while old_lines > 0 or new_lines > 0 or patch.startswith("\\ No newline", position):
        sign, line_end = patch[position : position + 1], patch.find("\n", position)
        if line_end < 0 or sign not in " \n+-\\":
            return -1
        old_lines -= sign in " \n-"
        new_lines -= sign in " \n+"
        position = line_end + 1
    return position if old_lines == new_lines == 0 else -1


def _without_side(written: str) -> str:
    name = unquoted(written)
    return name.partition("/")[2] or name


def unquoted(written: str) -> str:
    """A path as git writes it, in quotes or not."""
    return _unquote(written[1:-1]) if written.startswith('"') else written


def _unquote(quoted: str) -> str:
    """Undo git's C-style quoting of a path."""
    known_escapes_only = re.sub(rb'\\([0-3][0-7]{2}|[abfnrtv"\\])|\\', _keep_known, quoted.encode("utf-8", "replace"))
    return codecs.escape_decode(known_escapes_only)[0].decode("utf-8", "surrogateescape")


def _keep_known(escape: re.Match[bytes]) -> bytes:
    return escape[0] if escape[1] else b""
