"""What fixtures hold: Cobertura reports, comments that give the answer away, and copies of another stimulus."""

import json
import re
from collections.abc import Container, Iterator, Mapping

from evalgate.base import limits
from evalgate.base.errors import UndecidedError
from evalgate.base.source import Source, Span, top_of
from evalgate.evidence.facts import CoverageReport, Fixture, Leak, Unchecked
from evalgate.layout.conventions import conventional_target
from evalgate.readers.cobertura import read_coverage
from evalgate.readers.defects import Defect
from evalgate.readers.node import Node
from evalgate.repo.tree import Tree
from evalgate.vally.grading.workspace import Layer, Workspace
from evalgate.vally.model.suite import Stimulus, Suite, is_unknown

_GIVEAWAYS = (b"BUG:", b"Anti-pattern:", b"Smell:")
_GIVEAWAY = r"[ \t]*+((?:BUG|Anti-pattern|Smell):[^\r\n]*)"
_BLOCK_OPENING = r"(?:/\*\*?|\(\*|@\*|<#|<!--|<%--)\s*+"
_CODE_COMMENT = (
    r"(?m)(?:(?<![^\s;{})>,])(?://[/!]?|#{1,3}|--|' |" + _BLOCK_OPENING + r")|^[ \t]*+(?:[*';%]|REM\b))" + _GIVEAWAY
)
_MARKUP_COMMENT = r"<!--\s*+" + _GIVEAWAY
_PROSE_SUFFIXES = (".md", ".markdown", ".txt", ".rst", ".log")


class Contents:
    """Suites often share fixtures, and a change shares most with its base, so each file is read once."""

    def __init__(self, tree: Tree, twin: Contents | None = None, changed: Container[str] = ()) -> None:
        """`twin` is of a tree that differs from this one only in the files `changed`."""
        self.tree = tree
        self._twin = twin
        self._changed = changed
        self._reports: dict[str, CoverageReport | UndecidedError | None] = {}
        self._reports_under: dict[str, list[str]] = {}
        self._leaks: dict[str, Span | None] = {}
        self._digests: dict[str, int] = {}

    def coverage(self, suite: Suite, fixtures: Mapping[Node, Fixture], defects: list[Defect]) -> list[CoverageReport]:
        # Outside `tests/<plugin>/<name>`, the spec's folder may hold anything, even the project's own coverage.
        own_folder = suite.folder if conventional_target(suite.path) else suite.path_of("fixtures")
        if own_folder not in self._reports_under:
            self._reports_under[own_folder] = list(filter(_is_coverage, self.tree.listing.under(own_folder)))
        staged_by: dict[str, Node | None] = dict.fromkeys(self._reports_under[own_folder])
        staged_by |= {path: src for path, src in _first_sources(fixtures).items() if _is_coverage(path)}
        reports = []
        for path, src in staged_by.items():
            report = (self if self.tree.resolve(path).links else self._reader_of(path))._report(path)
            if isinstance(report, UndecidedError):
                defects.append(Unchecked(top_of(path), "this coverage report", report))
            elif report:
                reports.append(report._replace(staged_by=src))
        return reports

    def _reader_of(self, real_path: str) -> Contents:
        return self._twin if self._twin and real_path not in self._changed else self

    def _report(self, path: str) -> CoverageReport | UndecidedError | None:
        if path not in self._reports:
            self._reports[path] = self._read_report(path)
        return self._reports[path]

    def _read_report(self, path: str) -> CoverageReport | UndecidedError | None:
        try:
            data = self.tree.read(path, limits.COVERAGE_BYTES) if self.tree.exists(path) else b"<none/>"
            coverage = read_coverage(data)
        except UndecidedError as error:
            return error
        return CoverageReport(Source.decode(path, data), coverage, None) if any(coverage) else None

    def leaks(self, suite: Suite, fixtures: Mapping[Node, Fixture]) -> Iterator[Leak]:
        visible = {src: fixtures[src] for src, _, root in suite.file_entries if src and root == "workdir"}
        for path, src in _first_sources(visible).items():
            reader = self._reader_of(path)
            if path not in reader._leaks:
                reader._leaks[path] = reader._first_giveaway(path)
            if (span := reader._leaks[path]) and path != suite.path:
                yield Leak(span, src)

    def _first_giveaway(self, path: str) -> Span | None:
        data = self.tree.read_start(path, limits.LEAK_SCAN_BYTES)
        if b":" not in data or not any(map(data.__contains__, _GIVEAWAYS)):
            return None
        source = Source.decode(path, data)
        is_prose = path.lower().endswith(_PROSE_SUFFIXES) and not path.endswith(("CMakeLists.txt", "requirements.txt"))
        found = re.search(_MARKUP_COMMENT if is_prose else _CODE_COMMENT, source.text)
        return Span(source, *found.span(1)) if found else None

    def clones(self, staged: Mapping[Stimulus, Workspace | None]) -> Iterator[tuple[Stimulus, Stimulus]]:
        """Each copy with its original. Files are read only for stimuli that agree in everything else."""
        candidates = _grouped({stimulus: tuple([prompt.text for prompt in stimulus.prompts]) for stimulus in staged})
        layer_digests: dict[Layer, dict[str, int]] = {}
        for same_prompt in candidates:
            comparable = [stimulus for stimulus in same_prompt if stimulus.prompts and not is_unknown(stimulus.node)]
            for same_setup in _grouped({stimulus: _setup(stimulus) for stimulus in comparable}):
                workspaces = {stimulus: workspace for stimulus in same_setup if (workspace := staged[stimulus])}
                contents = {
                    stimulus: self._content(stimulus, workspace, layer_digests)
                    for stimulus, workspace in workspaces.items()
                }
                for original, *copies in _grouped(contents):
                    yield from ((copy, original) for copy in copies)

    def _content(self, stimulus: Stimulus, workspace: Workspace, known: dict[Layer, dict[str, int]]) -> object:
        merged: dict[str, int] = {}
        for layer in workspace.layers:
            if layer not in known:
                known[layer] = {path: self._digest(str(content)) for path, content in layer.files.items() if content}
            merged |= known[layer]
        unread = [entry for entry in stimulus.files if entry.root != "workdir" or not workspace.complete]
        return hash(frozenset(merged.items())), tuple(
            (src and src.value, dest and dest.value) for src, dest, _ in unread
        )

    def _digest(self, path: str) -> int:
        if path not in self._digests:
            try:
                self._digests[path] = hash(self.tree.read(path, limits.GRADED_FILE_BYTES))
            except UndecidedError:
                self._digests[path] = hash(path)
        return self._digests[path]


def _is_coverage(path: str) -> bool:
    name = path.rpartition("/")[2].lower() if path.endswith((".xml", ".XML")) else ""
    return "coverage" in name or "cobertura" in name


def _first_sources(fixtures: Mapping[Node, Fixture]) -> dict[str, Node]:
    """The first `src` that stages each file."""
    first_by_fixture = {fixture.path: (fixture, src) for src, fixture in reversed(list(fixtures.items()))}
    return {path: src for fixture, src in first_by_fixture.values() for path in fixture.files.values()}


def _grouped(keys: Mapping[Stimulus, object]) -> list[list[Stimulus]]:
    groups: dict[object, list[Stimulus]] = {}
    for stimulus, key in keys.items():
        groups.setdefault(key, []).append(stimulus)
    return [group for group in groups.values() if len(group) > 1]


def _setup(stimulus: Stimulus) -> str:
    """All that shapes a trial and its grading, but for the staged files."""
    environment = stimulus.environment.node.fields if stimulus.environment.node else {}
    graders = [
        {key: node.data() for key, node in grader.node.fields.items() if key != "name"} for grader in stimulus.graders
    ]
    parts = [
        sorted(json.dumps(grader, sort_keys=True) for grader in graders),
        {key: node.data() for key, node in environment.items() if key != "files"},
        [node and node.data() for node in map(stimulus.node.get, ("attachments", "simulation", "supported_executors"))],
    ]
    return json.dumps(parts, sort_keys=True, default=id)
