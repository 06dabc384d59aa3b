"""Which files are suites."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from evalgate.base import limits
from evalgate.base.errors import UndecidedError
from evalgate.base.paths import YAML_SUFFIXES
from evalgate.base.source import Source
from evalgate.layout.conventions import (
    SPEC_NAME,
    SUITES,
    conventional_target,
    is_in_fixtures,
    is_sample,
    target_by_place,
)
from evalgate.layout.files import Files
from evalgate.layout.lists import Lists
from evalgate.repo.tree import Kind
from evalgate.vally.model.placeholders import read_as_written
from evalgate.vally.patterns.globs import parse_globs

_STIMULI_KEY = r"""["']?stimuli["']?[ \t]*:"""
_VALLY_KEYS = {"defaults", "scoring", "agent_environment", "stimulus"}
_WAZA_KEYS = {"tasks", "tasks_from"}
_FOREIGN_KEYS = {"tests", "providers", "prompts", "cases", "evals", "evaluators", "metrics", "dataset", "datasets"}
_FOREIGN_KEYS |= {"jobs", "steps", "apiVersion", *_WAZA_KEYS}
_SETTINGS_FILE = r"(?:^|/)\.(?:evalgate|vally)\.yaml$|\.params\.[^/]*$"


class Discovery:
    def __init__(self, files: Files, lists: Lists, include: Sequence[str], exclude: Sequence[str]) -> None:
        self.files = files
        self.tree = files.tree
        self.lists = lists
        self.include, self.exclude = parse_globs(include), parse_globs(exclude)

    def specs(self) -> list[str]:
        """By what git lists, so a spec that is deleted on disk may be among them."""
        listed = self.lists.listed.union(self.files.yaml)
        self.tree.prefetch(path for path in listed if "eval" in path.lower())
        return sorted(filter(self._qualifies, listed.union(self._ignored_in_layout(listed))))

    def specs_in(self, folder: str) -> list[str]:
        return list(filter(self.is_suite, (posixpath.join(folder, name) for name in self.tree.names_in(folder))))

    def is_suite(self, path: str) -> bool:
        return self.could_be_suite(path) and self._qualifies(path)

    def could_be_suite(self, path: str) -> bool:
        """Whatever it holds."""
        if not path.endswith(YAML_SUFFIXES) or self.is_excluded(path):
            return False
        if is_in_fixtures(path) and path not in self.lists.listed:
            return False
        is_there = self.tree.resolve(path).kind not in (Kind.MISSING, Kind.FOLDER, Kind.SUBMODULE)
        return is_there or self.tree.is_link(path)

    def is_excluded(self, path: str) -> bool:
        return any(glob.covers(path) for glob in self.exclude)

    def _qualifies(self, path: str) -> bool:
        if self.is_excluded(path):
            return False
        if is_conventional_spec(self.files, path):
            return True
        if re.search(_SETTINGS_FILE, path):
            return False
        if any(glob.covers(path) for glob in self.include):
            return True
        has_name = self.lists.has_spec_name(path)
        if path in self.lists.listed or (has_name and self.lists.is_searched(path)):
            return self._holds_spec(path, is_expected=True)
        is_likely = has_name or re.search("(?i)eval|vally", posixpath.basename(path))
        return bool(is_likely) and not is_sample(path) and self._holds_spec(path, is_expected=False)

    def _holds_spec(self, path: str, *, is_expected: bool) -> bool:
        """Where Vally will load the file, it counts unless it is plainly another tool's."""
        try:
            data = self.tree.read(path, limits.YAML_BYTES)
        except UndecidedError:
            if is_expected or re.search(r"(?:^|[./])eval\.ya?ml$", path):
                return True
            data = self.files.text(path)
        if b"\nstimuli:" in data:
            return True
        # Specs in UTF-16 or with lone CRs must be found, to be reported.
        data = data.replace(b"\0", b"").replace(b"\r", b"\n")
        if not (is_expected or b"stimuli" in data or b"scenarios" in data):
            return False
        source = Source.decode(path, data)
        root = read_as_written(source).root
        if root is None:
            is_foreign = re.search(rf"(?m)^(?:{'|'.join(_FOREIGN_KEYS)}):", source.text)
            has_stimuli = re.search(rf"(?m)(?:^|[{{,])[ \t]*+{_STIMULI_KEY}", source.text)
            return bool(has_stimuli or (is_expected and not is_foreign))
        keys = root.fields.keys()
        if "stimuli" in keys or "scenarios" in keys:
            return "stimuli" in keys or is_expected or not self._has_vally_twin(path)
        return is_expected and not (keys & _WAZA_KEYS or (keys & _FOREIGN_KEYS and not keys & _VALLY_KEYS))

    def _has_vally_twin(self, path: str) -> bool:
        """`scenarios` is an older runner's key. Where that still runs, Vally's copy is `eval.vally.yaml`."""
        return self.tree.exists(".vally".join(posixpath.splitext(path)))

    def _ignored_in_layout(self, listed: set[str]) -> Iterator[str]:
        """A spec in its usual place counts even if git ignores it, but not under a linked folder."""
        for plugin in self.tree.names_in(SUITES):
            for name in self.tree.names_in(f"{SUITES}/{plugin}"):
                path = f"{SUITES}/{plugin}/{name}/{SPEC_NAME}"
                if path not in listed and self.could_be_suite(path) and not self.tree.resolve(path).links:
                    yield path


def is_conventional_spec(files: Files, path: str) -> bool:
    """Any file at `tests/*/*/eval.yaml` is one, however broken, unless it is waza's."""
    target = target_by_place(path)
    if not (target and (conventional_target(path) or files.tree.exists(target.path))):
        return False
    text = files.text(path)
    return b"stimuli" in text or not re.search(f"(?m)^(?:{'|'.join(_WAZA_KEYS)}):".encode(), text)
