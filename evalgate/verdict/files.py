"""Finding and reading Vally's output. It is untrusted, so links inside a folder are not followed."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.errors import FatalError
from evalgate.base.wording import quote
from evalgate.vally.results import plans
from evalgate.vally.results.comparisons import ComparisonRecord, read_comparison
from evalgate.vally.results.fields import MalformedError, Record
from evalgate.vally.results.plans import Manifest

_BUFFER_BYTES = 1 << 20
_FETCH_AGAIN = "download or write the file again, and do not edit it"


class RunFolder(NamedTuple):
    """One run, shard or merge."""

    path: str
    results: list[str]
    plan: str | None = None
    manifest: Manifest = Manifest()
    is_merged: bool = False


def named(path: str) -> str:
    """The end of a long path says more than its start."""
    return quote(path if len(path) <= 200 else f"…{path[-199:]}", 200)


def find_runs(paths: list[str]) -> list[RunFolder]:
    found: dict[str, RunFolder] = {}
    for path in paths:
        if not (os.path.isdir(path) or os.path.isfile(path)):
            raise FatalError(f"{named(path)} does not exist; name the folder that Vally wrote its results to")
        runs = [RunFolder(path, [path])] if os.path.isfile(path) else list(_runs_in(path, limits.RESULT_FOLDER_DEPTH))
        if not runs:
            raise FatalError(
                f"{named(path)} holds no Vally results (no `{plans.RESULTS_FILE}`); name the folder that Vally wrote "
                "them to, which its `--output-dir` sets"
            )
        found |= {os.path.realpath(run.path): run for run in runs}
    # Shards and their merge hold the same trials.
    merged = {run.manifest[:2] for run in found.values() if run.is_merged}
    return [run for _, run in sorted(found.items()) if run.is_merged or run.manifest[:2] not in merged]


def read_comparisons(path: str) -> Iterator[ComparisonRecord]:
    """Those of a file or a folder. Vally writes no file if nothing pairs, so the path need not exist."""
    is_folder = os.path.isdir(path)
    for file in _jsonl_in(path, limits.RESULT_FOLDER_DEPTH) if is_folder else filter(os.path.isfile, [path]):
        for line, _, record in records_of(file):
            if record.get("type") == "comparison":
                with reading(file, line):
                    yield read_comparison(record, file)
            elif is_folder and line == 1:
                break  # such as the trials that `--split` wrote
            elif record.get("type") == "trial-result" or "type" not in record:
                raise FatalError(
                    f"{named(file)}, line {line}, is not a comparison; name what `vally compare --output` wrote"
                )


def records_of(file: str) -> Iterator[tuple[int, int, Record]]:
    """Each line's number, offset and object. Only one line is in memory at a time."""
    with open(file, "rb", _BUFFER_BYTES) as stream:
        number = offset = 0
        while line := stream.readline(limits.RESULT_RECORD_BYTES + 1):
            number += 1
            if not line.isspace():
                yield number, offset, _parse(line, file, number)
            offset += len(line)


def read_document[Parsed](
    file: str, read: Callable[[Record], Parsed], hook: Callable[[Record], Record] | None = None
) -> Parsed:
    with open(file, "rb") as stream, reading(file):
        return read(_parse(stream.read(min(os.path.getsize(file), limits.RESULT_RECORD_BYTES + 1)), file, None, hook))


@contextmanager
def reading(file: str, line: int | None = None) -> Iterator[None]:
    try:
        yield
    except (MalformedError, RecursionError) as error:
        raise malformed(file, line, error) from None


def malformed(file: str, line: int | None, error: Exception) -> FatalError:
    defect = "it nests too deeply" if isinstance(error, RecursionError) else error
    return FatalError(f"{_place(file, line)} is not as Vally writes it: {defect}; {_FETCH_AGAIN}")


def _place(file: str, line: int | None) -> str:
    return f"{named(file)}, line {line}," if line else named(file)


def _parse(data: bytes, file: str, line: int | None, hook: Callable[[Record], Record] | None = None) -> Record:
    if len(data) > limits.RESULT_RECORD_BYTES:
        limit = limits.RESULT_RECORD_BYTES // limits.MEGABYTE
        raise FatalError(f"{_place(file, line)} is larger than the limit of {limit} MB; check that Vally wrote it")
    try:
        record = json.loads(data, object_hook=hook)
    except (ValueError, RecursionError) as error:
        place = _place(file, line or getattr(error, "lineno", None))
        if data.lstrip().startswith(b"{") and not (line and data.endswith(b"\n")):
            raise FatalError(
                f"{place} is cut off or damaged, as when a run or an upload is interrupted; "
                "download the results again, or run Vally again"
            ) from None
        raise FatalError(f"{place} is not valid JSON, so it is damaged or not Vally's; {_FETCH_AGAIN}") from None
    if type(record) is not dict:
        raise malformed(file, line, MalformedError("it is not an object"))
    return record


def _listing(folder: str) -> tuple[dict[str, str], list[str]]:
    """The ordinary files by name, and the folders."""
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: entry.name)
    files = {entry.name: entry.path for entry in entries if entry.is_file(follow_symlinks=False)}
    folders = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
    return files, [entry.path for entry in folders if entry.name not in (".git", "node_modules")]


def _runs_in(folder: str, depth: int) -> Iterator[RunFolder]:
    files, folders = _listing(folder)
    manifest = files.get(plans.MERGED_MANIFEST) or files.get(plans.SHARD_MANIFEST)
    if manifest or plans.PLAN_FILE in files:
        results = [file for variant in folders if (file := _listing(variant)[0].get(plans.RESULTS_FILE))]
        described = read_document(manifest, plans.read_manifest) if manifest else Manifest()
        yield RunFolder(folder, results, files.get(plans.PLAN_FILE), described, plans.MERGED_MANIFEST in files)
    elif plans.RESULTS_FILE in files:
        yield RunFolder(folder, [files[plans.RESULTS_FILE]])
    elif depth:
        for inner in folders:
            yield from _runs_in(inner, depth - 1)


def _jsonl_in(folder: str, depth: int) -> Iterator[str]:
    files, folders = _listing(folder)
    yield from (path for name, path in files.items() if name.endswith(".jsonl"))
    for inner in folders if depth else ():
        yield from _jsonl_in(inner, depth - 1)
