"""Removes the allowlist lines that exempt nothing."""

import re
from collections.abc import Callable, Mapping

from evalgate.base.finding import Finding
from evalgate.base.source import Source
from evalgate.engine.judging import judge_repository
from evalgate.engine.repository import votes_of
from evalgate.engine.snapshot import Snapshot
from evalgate.evidence.facts import Allowlist, RepositoryFacts
from evalgate.fix.edits import Edit, apply_edits
from evalgate.fix.spec import Repaired
from evalgate.readers.allowlist import Entry, read_allowlist


def needless_entries(snapshot: Snapshot, source: Source) -> dict[Finding, Entry]:
    entries = read_allowlist(source)
    votes = votes_of(snapshot, snapshot.listed, {})
    facts = RepositoryFacts(Allowlist(entries, votes, None, snapshot.test.floor), [])
    by_start = {entry.span.start: entry for entry in entries}
    findings = judge_repository(facts, snapshot.config).findings
    return {finding: by_start[step.start] for finding in findings for step in finding.repair.steps}


def repair_allowlist(
    snapshot: Snapshot, source: Source, new_paths: Mapping[str, str | None], is_wanted: Callable[[str], bool]
) -> Repaired:
    """The line of a suite that was renamed follows it, since removing it would lose the exemption for good."""
    votes = votes_of(snapshot, set(filter(None, new_paths.values())) - snapshot.listed, {})
    heirs = {path for path, count in votes.items() if (count or 0) < snapshot.test.floor}
    edits, done, left = [], [], []
    for finding, entry in sorted(needless_entries(snapshot, source).items(), key=lambda each: each[0].at):
        if not is_wanted(entry.path):
            continue
        moved_to = new_paths.get(entry.path, entry.path)
        if moved_to is None:
            left.append((entry.span.line, "its suite may have moved; stage that with `git add`, and run this again"))
            continue
        edits.append(Edit(entry.span.start, entry.span.end, moved_to) if moved_to in heirs else removal(entry))
        heirs.discard(moved_to)
        done.append(finding)
    return Repaired(apply_edits(source.text, edits), done, left)


def removal(entry: Entry) -> Edit:
    """Of its line, or of all but a comment on it."""
    source, start, end = entry.span
    rest = re.compile(r"[ \t]*(?:(#)|\r?\n|\r|)").match(source.text, end)
    if rest and rest[1]:
        return Edit(start, rest.start(1), "")
    margin = source.text[source.start_of_line(start) : start]
    return Edit(start - len(margin) + len(margin.rstrip(" \t")), rest.end() if rest else end, "")
