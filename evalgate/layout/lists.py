"""The files that list specs: `.vally.yaml` and experiments."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.paths import YAML_SUFFIXES, lineage, normalise
from evalgate.base.source import Source
from evalgate.layout.conventions import SPEC_NAME
from evalgate.layout.files import Files, nearest_top
from evalgate.layout.pins import Pins
from evalgate.readers.node import Node
from evalgate.vally.model.placeholders import read_as_written
from evalgate.vally.model.project import PROJECT_FILE, SideFile, project_files_of, read_project
from evalgate.vally.patterns.globs import parse_globs

_DEFAULT_FOLDERS, _DEFAULT_NAMES = ["evals"], ["eval.yaml", "eval.yml"]
_LIKELY_EXPERIMENT = r"(?i)experiment|eval|vally|^[^/]*(?:/[^/]*)?$"
"""Of a product's own YAML there may be any amount, so of other paths only some are read."""


class Experiment(NamedTuple):
    root: Node
    specs: set[str]
    """The YAML files that its `evals` list matches."""

    @property
    def path(self) -> str:
        return self.root.source.path


class Lists:
    def __init__(self, files: Files, pins: Pins) -> None:
        self.files = files
        self.pins = pins

    def project_of(self, path: str) -> SideFile | None:
        """The nearest `.vally.yaml`."""
        return next((self._projects[each] for each in project_files_of(path) if each in self._projects), None)

    def projects_of(self, spec: str) -> list[SideFile]:
        """Those that it may run under: an experiment's is the one nearest to the experiment. Its own comes last."""
        if not self._projects:
            return []
        found = (self.project_of(path) for path in (*(each.path for each in self.experiments_of(spec)), spec))
        return list({project.path: project for project in found if project}.values())

    def experiments_of(self, spec: str) -> list[Experiment]:
        return [experiment for experiment in self._experiments if spec in experiment.specs]

    def has_spec_name(self, path: str) -> bool:
        """Whether Vally takes the file for a spec when it searches a folder."""
        names = _setting(self.project_of(path), "evalFilenames")
        name = posixpath.basename(path)
        return any(glob.matches(name) for glob in parse_globs(names)) if names else name in _DEFAULT_NAMES

    def is_searched(self, path: str) -> bool:
        """Whether it lies where Vally looks for specs by default."""
        for folder in self._searched_folders.intersection(lineage(path)):
            below = posixpath.dirname(path[len(folder) :]).split("/")
            if not any(part.startswith(".") or part == "dist" for part in below):
                return True
        return False

    @staticmethod
    def folders_searched_by(project: SideFile | None) -> list[str]:
        home = posixpath.dirname(project.path) if project else ""
        return [normalise(posixpath.join(home, folder)) for folder in _setting(project, "evals") or _DEFAULT_FOLDERS]

    @cached_property
    def listed(self) -> set[str]:
        """The YAML files that an experiment, or a suite in a `.vally.yaml`, names."""
        suites = (suite for project in self._projects.values() for suite in project.section("suites").values())
        return set().union(*map(self._matches, suites), *(experiment.specs for experiment in self._experiments))

    def may_be_plugin(self, path: str) -> bool:
        """Whether it is a local plugin of some `.vally.yaml`, its source, or a file in its folder."""
        plugins = (plugin for project in self._projects.values() for plugin in project.local_plugins.values())
        return any(path.startswith(posixpath.splitext(plugin)[0]) for plugin in plugins)

    def experiment_at(self, path: str) -> Node | None:
        if path.rpartition("/")[2] in (SPEC_NAME, PROJECT_FILE) or not path.endswith(YAML_SUFFIXES):
            return None
        text = self.files.text(path)
        is_named_so = "experiment" in posixpath.basename(path)
        is_likely = b"evals" in text and (is_named_so or b"variants" in text or b"matrix" in text)
        if not is_likely or b"\nstimuli:" in text:
            return None
        root = read_as_written(Source.decode(path, text)).root
        keys = root.fields.keys() if root else set[str]()
        return root if "evals" in keys and (is_named_so or keys & {"variants", "matrix"}) else None

    @cached_property
    def _projects(self) -> dict[str, SideFile]:
        paths = filter(self.files.tree.exists, {PROJECT_FILE, *self.files.named(PROJECT_FILE)})
        return {path: read_project(self.files.document(path), self.pins.dialect_for(path)) for path in paths}

    @cached_property
    def _experiments(self) -> list[Experiment]:
        candidates = [path for path in self.files.yaml if not path.endswith(f"/{SPEC_NAME}")]
        others = dict.fromkeys(filterfalse(re.compile(_LIKELY_EXPERIMENT).search, candidates))
        paths = [path for path in candidates if path not in others]
        paths += nearest_top(others, limits.UNLIKELY_EXPERIMENTS)
        self.files.tree.prefetch(paths)
        return [Experiment(root, self._matches(root)) for root in map(self.experiment_at, paths) if root]

    @cached_property
    def _searched_folders(self) -> set[str]:
        projects = {PROJECT_FILE: None, **self._projects}
        return {folder for project in projects.values() for folder in self.folders_searched_by(project)}

    def _matches(self, holder: Node) -> set[str]:
        folder = posixpath.dirname(holder.source.path)
        written = (text.replace("\\", "/") for text in _texts(holder.get("evals")) if text[0] != "!")
        patterns = [normalise(posixpath.join(folder, text)) for text in written]
        # A path that is spelled out counts even among fixtures.
        named = {path for path in patterns if path.endswith(YAML_SUFFIXES) and self.files.tree.listing.get(path)}
        return named.union(*(_select(pattern, self.files.yaml) for pattern in patterns if pattern not in named))


def _select(pattern: str, paths: list[str]) -> set[str]:
    """Also takes `!(a|b)` and `@(a|b)`, the two extended globs that lists use."""

    def matching(text: str) -> set[str]:
        braced = re.sub(r"[!@]\(([^()]*)\)", lambda found: _as_braces(found[1].split("|")), text)
        return {path for glob in parse_globs([braced]) for path in glob.select(paths)}

    widened = re.sub(r"!\([^()]*\)", "*", pattern)
    return matching(widened) - (matching(pattern) if widened != pattern else set())


def _as_braces(alternatives: list[str]) -> str:
    return "{" + ",".join(alternatives) + "}" if alternatives[1:] else alternatives[0]


def _setting(project: SideFile | None, key: str) -> list[str]:
    return list(_texts(project.section("paths").get(key))) if project else []


def _texts(node: Node | None) -> Iterator[str]:
    listed: Iterable[Node] = (node.items or [node]) if node else ()
    return (each.value for each in listed if each.text)
