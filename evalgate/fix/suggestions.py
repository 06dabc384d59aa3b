"""The repairs of `fix` as replacements of whole lines, each of which a reviewer can commit alone."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.errors import UndecidedError
from evalgate.base.finding import Finding
from evalgate.base.source import Source
from evalgate.engine.snapshot import Snapshot
from evalgate.fix.allowlist import needless_entries, removal
from evalgate.fix.draft import Draft
from evalgate.fix.edits import Edit, apply_edits, overlap
from evalgate.fix.spec import examine
from evalgate.readers.node import Document, Node
from evalgate.vally.migration.equivalence import same_once_migrated

_MOST_FINDINGS = 5 * limits.SUGGESTIONS
"""Each is proven on its whole file. Many will lie outside the diff, so more are tried than can be posted."""


class Suggestion(NamedTuple):
    path: str
    first_line: int
    last_line: int
    text: str
    """What replaces those lines, with a line feed after each line. Empty to delete them."""
    findings: tuple[Finding, ...]
    """Those that it clears."""


def suggestions_for(snapshot: Snapshot, findings: Iterable[Finding]) -> list[Suggestion]:
    """In the snapshot's line numbers. The findings may come from another commit, such as a pull request's merge."""
    by_path: dict[str, list[Finding]] = {}
    for finding in sorted((each for each in findings if each.fixable), key=lambda each: not each.new)[:_MOST_FINDINGS]:
        by_path.setdefault(finding.at.path, []).append(finding)
    return [each for path, own in by_path.items() for each in _for_file(snapshot, path, own)]


def _for_file(snapshot: Snapshot, path: str, wanted: list[Finding]) -> list[Suggestion]:
    """It is not known what GitHub commits for a file with CR, next to a byte order mark, or at an unfinished line."""
    try:
        text = snapshot.tree.read(path, limits.YAML_BYTES).decode()
    except UndecidedError, UnicodeDecodeError:
        return []
    if "\r" in text or snapshot.tree.resolve(path).links:
        return []
    source, lines = (
        Source(path, text.removeprefix("\ufeff")),
        range(1 + text.startswith("\ufeff"), text.count("\n") + 1),
    )
    found = (
        _for_allowlist(snapshot, source, wanted)
        if path == snapshot.config.allowlist
        else _for_spec(snapshot, source, wanted)
    )
    return [each for each in found if each.first_line in lines and each.last_line in lines]


def _for_allowlist(snapshot: Snapshot, source: Source, wanted: list[Finding]) -> Iterator[Suggestion]:
    """A line that names no suite may have to follow a rename, which only `fix` looks for."""
    entries = needless_entries(snapshot, source)
    for finding, asked in _matches(entries, wanted).items():
        if entries[finding].path in snapshot.specs:
            start, end, text = removal(entries[finding])
            line = source.line(finding.at.line)
            rest = source.text[line.start : start] + text + source.text[end : line.end + 1]
            yield Suggestion(source.path, finding.at.line, finding.at.line, rest, (asked,))


def _for_spec(snapshot: Snapshot, source: Source, wanted: list[Finding]) -> list[Suggestion]:
    document, findings = examine(snapshot, source)
    if document.root is None:
        return []
    asked, proposer = _matches(findings, wanted), _Proposer(snapshot, document, document.root, findings)
    suggestions = proposer.apart(list(asked))
    if not proposer.hold_together(suggestions):
        kept: list[Suggestion] = []
        for suggestion in suggestions[: limits.SUGGESTIONS]:
            kept += [suggestion] if proposer.hold_together([*kept, suggestion]) else []
        suggestions = kept
    return [each._replace(findings=tuple(asked[own] for own in each.findings)) for each in suggestions]


def _matches(present: Iterable[Finding], wanted: Sequence[Finding]) -> dict[Finding, Finding]:
    """For findings in this text, the wanted one that each is. Lines may have moved, but they read the same."""
    alike: dict[object, list[Finding]] = {}
    for finding in filter(lambda each: each.fixable, present):
        alike.setdefault((finding.identity, finding.at.excerpt, finding.at.column), []).append(finding)
    matches = {}
    for finding in wanted:
        if candidates := alike.get((finding.identity, finding.at.excerpt, finding.at.column)):
            nearest = min(candidates, key=lambda each: abs(each.at.line - finding.at.line))
            candidates.remove(nearest)
            matches[nearest] = finding
    return matches


class _Proposer(NamedTuple):
    snapshot: Snapshot
    document: Document
    root: Node
    findings: list[Finding]

    def apart(self, findings: list[Finding]) -> list[Suggestion]:
        """One for each repair. Those that share a line, or build up the same section, become one."""
        addresses = Draft(self.document, self.root).addresses(findings)
        groups: dict[object, list[Finding]] = {}
        for finding in findings:
            address = addresses.get(finding)
            groups.setdefault((address[0], address[1].into == "tags") if address else finding.repair.steps, []).append(
                finding
            )
        suggestions: list[Suggestion] = []
        for latest in sorted(filter(None, map(self._alone, groups.values())), key=lambda each: each.first_line):
            if suggestions and suggestions[-1].last_line >= latest.first_line:
                suggestions[-1] = self._alone([*suggestions[-1].findings, *latest.findings]) or suggestions[-1]
            else:
                suggestions.append(latest)
        return suggestions

    def hold_together(self, suggestions: list[Suggestion]) -> bool:
        """Whether committing them all clears their findings, and gives the data that `fix` would."""
        source, starts = self.document.source, self.document.source.line_starts
        edits = [Edit(starts[each.first_line - 1], starts[each.last_line], each.text) for each in suggestions]
        cleared = [finding for each in suggestions for finding in each.findings]
        draft = self._repaired(cleared)
        if draft is None or overlap(edits):
            return False
        result, left = examine(self.snapshot, Source(source.path, apply_edits(source.text, edits)))
        if result.root is None or len(result.defects) != len(self.document.defects):
            return False
        gone = Counter(each.identity for each in self.findings) - Counter(each.identity for each in left)
        return Counter(each.identity for each in cleared) <= gone and same_once_migrated(draft.root, result.root)

    def _alone(self, findings: list[Finding]) -> Suggestion | None:
        draft = self._repaired(findings)
        return _changed_lines(self.document.source, draft.document.source.text, tuple(findings)) if draft else None

    def _repaired(self, findings: list[Finding]) -> Draft | None:
        draft = Draft(self.document, self.root)
        return draft if len(draft.repair(findings)) == len(findings) else None


def _changed_lines(source: Source, text: str, findings: tuple[Finding, ...]) -> Suggestion:
    """The smallest range that holds every change. It keeps at least one old line to stand on."""
    old, new = source.text.split("\n"), text.split("\n")
    first = min(_shared(old, new), len(old) - 1)
    after = _shared(old[:first:-1], new[first:][::-1])
    lines = "".join(f"{line}\n" for line in new[first : len(new) - after])
    return Suggestion(source.path, first + 1, len(old) - after, lines, findings)


def _shared(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (was, now) in pairs if was != now), min(len(old), len(new)))
