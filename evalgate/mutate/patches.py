"""Takes a patch apart by file and hunk, and puts it together again with one part left out."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from evalgate.readers.patch import created_paths, edited_paths, unquoted

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_RANGES = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_MORE_THAN_TEXT = re.compile(r"(?m)^(?:(?:new|deleted) file mode|old mode|rename |copy |(?:---|\+\+\+) /dev/null)")


class Hunk(NamedTuple):
    line: int
    """Where its `@@` stands in the patch, from 1."""
    heading: str
    body: list[str]

    @property
    def first_change(self) -> tuple[int, int]:
        """The line of the patch, and the line of the old file, at which it first adds or removes something."""
        index = next((index for index, line in enumerate(self.body) if line[0] in "+-"), 0)
        return self.line + 1 + index, max(_ranges(self.heading)[0] + index, 1)

    @property
    def changes(self) -> list[str]:
        return [line.rstrip("\r\n") for line in self.body if line[0] in "+-"]

    @property
    def changes_only_white_space(self) -> bool:
        old, new = ("".join(line[1:] for line in self.body if line[0] in signs) for signs in (" -", " +"))
        return "".join(old.split()) == "".join(new.split())

    def moved(self, lines: int) -> str:
        """Git starts to look for a hunk at its new line, so a wrong one could make it land on similar text."""
        heading = re.sub(r"\+(\d+)", lambda start: f"+{max(int(start[1]) + lines, 0)}", self.heading, count=1)
        return heading + "".join(self.body)


class FileChange(NamedTuple):
    line: int
    header: list[str]
    """With all the data of a binary change."""
    hunks: list[Hunk]

    @property
    def path(self) -> str:
        header = "".join(self.header)
        named = created_paths(header) or edited_paths(header)
        new_side = re.split(r' (?="?b/)', self.header[0].rstrip())[-1]
        return min(named) if named else unquoted(new_side).removeprefix("b/")

    @property
    def changes_only_white_space(self) -> bool:
        is_plain_edit = bool(self.hunks) and not _MORE_THAN_TEXT.search("".join(self.header))
        return is_plain_edit and all(hunk.changes_only_white_space for hunk in self.hunks)

    def text(self, without: Hunk | None = None) -> str:
        parts, shift = [*self.header], 0
        for hunk in self.hunks:
            if hunk is without:
                _, old_lines, new_lines = _ranges(hunk.heading)
                shift = old_lines - new_lines
            else:
                parts.append(hunk.moved(shift))
        return "".join(parts)


def split_patch(patch: str) -> list[FileChange]:
    """Prose around the changes is dropped, as git drops it."""
    lines = _LINE.findall(patch)
    files: list[FileChange] = []
    index = 0
    while index < len(lines):
        line = lines[index]
        in_header = bool(files) and not files[-1].hunks
        names_files = line.startswith("--- ") and "".join(lines[index + 1 : index + 2]).startswith("+++ ")
        if line.startswith("diff --git ") or (names_files and not (in_header and _awaits_names(files[-1]))):
            files.append(FileChange(index + 1, [line], []))
        elif files and _RANGES.match(line):
            body = list(_body(lines, index))
            files[-1].hunks.append(Hunk(index + 1, line, body))
            index += len(body)
        elif in_header:
            files[-1].header.append(line)
        index += 1
    return files


def without_file(files: list[FileChange], left_out: FileChange) -> str:
    return "".join(file.text() for file in files if file is not left_out)


def without_hunk(files: list[FileChange], left_out: Hunk) -> str:
    return "".join(file.text(left_out) for file in files)


def rewriting(contents: Mapping[str, tuple[bytes | None, bytes | None]]) -> str | None:
    """A patch that turns each file from its first content into its second. None unless all of it is plain text."""
    parts = []
    for path, (before, after) in contents.items():
        if before == after:
            continue
        try:
            old, new = (_LINE.findall((data or b"").decode()) for data in (before, after))
        except UnicodeDecodeError:
            return None
        if not (old or new) or not path.isprintable():
            return None
        parts += [
            "--- /dev/null\n" if before is None else f"--- a/{path}\t\n",
            "+++ /dev/null\n" if after is None else f"+++ b/{path}\t\n",
            f"@@ -{min(len(old), 1)},{len(old)} +{min(len(new), 1)},{len(new)} @@\n",
            *(_signed("-", line) for line in old),
            *(_signed("+", line) for line in new),
        ]
    return "".join(parts)


def _signed(sign: str, line: str) -> str:
    return sign + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n")


def _awaits_names(file: FileChange) -> bool:
    """Whether a `---` line goes on with this `diff --git` header, which may also be whole without one."""
    is_open = file.header[0].startswith("diff --git ") and not any(each.startswith("+++ ") for each in file.header)
    return is_open and "GIT binary patch\n" not in file.header


def _ranges(heading: str) -> tuple[int, int, int]:
    """The first old line, and the numbers of old and new lines."""
    old_start, old_lines, _, new_lines = re.findall(_RANGES, heading)[0]
    return int(old_start), int(old_lines or 1), int(new_lines or 1)


def _body(lines: list[str], heading: int) -> Iterator[str]:
    """The counts say where a hunk ends, since a removed line can look like a header."""
    _, old_lines, new_lines = _ranges(lines[heading])
    for index in range(heading + 1, len(lines)):
        sign = lines[index][0]
        if old_lines <= 0 and new_lines <= 0 and sign != "\\":
            return
        old_lines -= sign not in "+\\"
        new_lines -= sign not in "-\\"
        yield lines[index]
