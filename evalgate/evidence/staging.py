"""The workspace that Vally would set up for a stimulus."""

import posixpath
from collections.abc import Mapping

from evalgate.base import limits
from evalgate.base.paths import climbs, is_absolute, is_within, normalise
from evalgate.evidence.facts import Fixture, State
from evalgate.readers.node import Node
from evalgate.repo.tree import Tree
from evalgate.vally.grading.scripts import effect_of
from evalgate.vally.grading.workspace import Content, FileCache, Layer, Workspace
from evalgate.vally.model.suite import Stimulus


class Stage:
    def __init__(self, tree: Tree, fixtures: Mapping[Node, Fixture], skills: Mapping[Node, Fixture]) -> None:
        self.tree = tree
        self._cache = FileCache(lambda path: tree.read_as_in_ci(path, limits.GRADED_FILE_BYTES))
        self.fixtures = fixtures
        self.skills = skills
        self._folder_layers: dict[tuple[str, str], Layer] = {}

    def before_commands(self, stimulus: Stimulus) -> Workspace | None:
        """The staged files and skills, with what the set-up commands may do to them. None if any is broken."""
        copies = self._copies(stimulus, "workdir")
        if copies is None or not all(environment.readable for environment in stimulus.environments):
            return None
        skills = [self.skills[skill] for environment in stimulus.environments for skill in environment.skills]
        copies += [(skill, posixpath.basename(skill.path)) for skill in skills]
        complete = not stimulus.has_git and all(fixture.complete for fixture, _ in copies)
        effect = effect_of(command.value for command in stimulus.commands)
        return Workspace(self._layers(copies), self._cache, complete=complete, effect=effect)

    def for_grading(self, stimulus: Stimulus, workspace: Workspace) -> Workspace | None:
        """With the grading files laid over it. Each replaces whatever was at its destination."""
        copies = self._copies(stimulus, "grading")
        if copies is None:
            return None
        if not copies:
            return workspace
        replaced = Layer({path: None for path in workspace.paths() if any(is_within(path, dest) for _, dest in copies)})
        return workspace.plus(replaced, *self._layers(copies), complete=all(fixture.complete for fixture, _ in copies))

    def _copies(self, stimulus: Stimulus, root: str) -> list[tuple[Fixture, str]] | None:
        copies = []
        for src, dest, entry_root in stimulus.files:
            if entry_root != root:
                continue
            if src is None or dest is None or is_absolute(dest.value) or climbs(dest.value):
                return None
            fixture, path = self.fixtures[src], normalise(dest.value)
            if fixture.state not in (State.FOUND, State.UNTRACKED, State.OPAQUE) or ("" in fixture.files and not path):
                return None
            copies.append((fixture, path))
        return copies

    def _layers(self, copies: list[tuple[Fixture, str]]) -> list[Layer]:
        """A layer for each folder, and one for each run of single files."""
        layers: list[Layer] = []
        single_files: dict[str, Content] = {}
        for fixture, dest in copies:
            if fixture.is_folder:
                if (fixture.path, dest) not in self._folder_layers:
                    prefix = f"{dest}/" if dest else ""
                    files: dict[str, Content] = {prefix + inside: path for inside, path in fixture.files.items()}
                    self._folder_layers[fixture.path, dest] = Layer(files)
                layers.append(self._folder_layers[fixture.path, dest])
                single_files = {}
            else:
                if not single_files:
                    layers.append(Layer(single_files))
                single_files[dest] = fixture.files.get("")
        return layers
