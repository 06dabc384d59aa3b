"""Makes the wrong results to try for one stimulus."""

import posixpath
from collections.abc import Iterator
from itertools import islice

from evalgate.base import limits
from evalgate.base.errors import TooLargeError
from evalgate.base.source import Source, Span
from evalgate.evidence.facts import REFUSAL
from evalgate.evidence.proofs import Mutant, Mutation
from evalgate.mutate.patches import split_patch, without_file, without_hunk
from evalgate.mutate.submission import Submission
from evalgate.mutate.written import WrittenMutant
from evalgate.readers.node import Node
from evalgate.vally.schema.graders import Reads

type Candidate = tuple[Mutant, Submission]
_MOST_STRAY_EDITS = 3


def of_patch(golden: Submission, written_in: Source | Node | None) -> Iterator[Candidate]:
    """`written_in` is the golden patch's file, or its value in the spec."""
    files = split_patch(golden.patch or "")
    if golden.patch or golden.command:
        label = "the golden patch is withheld" if golden.patch else "the golden command is withheld"
        changes = tuple(line for file in files for hunk in file.hunks for line in hunk.changes)
        yield Mutant(Mutation.UNTOUCHED, label, lines=changes), golden._replace(patch=None, command=None)
    if sum(len(file.hunks) + 1 for file in files) * len(golden.patch or "") > limits.MUTANT_BYTES:
        raise TooLargeError(f"its mutants would hold more than {limits.MUTANT_BYTES // limits.MEGABYTE} MB")
    for file in files:
        if files[1:] and not file.changes_only_white_space:
            at = _line_in(written_in, file.hunks[0].first_change[0] if file.hunks else file.line)
            changes = tuple(line for hunk in file.hunks for line in hunk.changes)
            yield (
                Mutant(Mutation.FILE_REVERTED, file.path, at, changes),
                golden._replace(patch=without_file(files, file)),
            )
        for hunk in file.hunks if file.hunks[1:] else ():
            if not hunk.changes_only_white_space:
                in_patch, in_file = hunk.first_change
                label, at = f"{file.path}:{in_file}", _line_in(written_in, in_patch)
                mutant = Mutant(Mutation.HUNK_REVERTED, label, at, tuple(hunk.changes))
                yield mutant, golden._replace(patch=without_hunk(files, hunk))


def of_fixtures(golden: Submission, editable_files: Iterator[str]) -> Iterator[Candidate]:
    if not (golden.patch or golden.command):
        for path in islice(editable_files, _MOST_STRAY_EDITS):
            yield Mutant(Mutation.STRAY_EDIT, path), golden._replace(emptied_file=path)


def of_response(golden: Submission) -> Iterator[Candidate]:
    if golden.trajectory and golden.stimulus.reading(Reads.OUTPUT):
        prompts = [prompt.text or "" for prompt in golden.stimulus.prompts]
        yield Mutant(Mutation.REFUSAL, REFUSAL), golden.replying([REFUSAL] * len(prompts))
        yield Mutant(Mutation.ECHO, "the prompt again"), golden.replying(prompts)


def of_author(golden: Submission, written: WrittenMutant) -> Candidate:
    submission = golden._replace(last_patch=written.patch.text if written.patch else None)
    if written.response:
        submission = submission.replying([written.response.text.replace("\r\n", "\n").removesuffix("\n")])
    label = " + ".join(posixpath.basename(file.path) for file in written.files)
    return Mutant(Mutation.WRITTEN, label, written.files[0].line(1)), submission


def _line_in(written_in: Source | Node | None, number: int) -> Span | None:
    """Of a patch in the spec, only a literal block keeps its lines."""
    if not isinstance(written_in, Node):
        return written_in.line(number) if written_in else None
    if written_in.style != "|":
        return None
    line = written_in.source.line(written_in.extent.line + number)
    return line._replace(start=line.end - len(line.text.lstrip()))
