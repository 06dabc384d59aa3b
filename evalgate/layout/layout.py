"""One tree's suites, skills and settings."""

import posixpath
from collections.abc import Sequence

from evalgate.base.source import Source
from evalgate.base.versions import Dialect
from evalgate.layout.discovery import Discovery
from evalgate.layout.files import Files
from evalgate.layout.lists import Lists
from evalgate.layout.pins import Pins
from evalgate.layout.scripts import Scripts
from evalgate.layout.skills import Skills
from evalgate.readers.node import Document, RefusedError
from evalgate.readers.yaml_reader import read_yaml
from evalgate.vally.model.lowering import lower
from evalgate.vally.model.params import expand, unexpanded
from evalgate.vally.model.project import PROJECT_FILE, params_file_of, read_params_file
from evalgate.vally.model.suite import Suite
from evalgate.vally.versions import PARAMS


class Layout:
    def __init__(
        self, files: Files, version: Dialect | None = None, include: Sequence[str] = (), exclude: Sequence[str] = ()
    ) -> None:
        self.files = files
        self.pins = Pins(files, version)
        self.lists = Lists(files, self.pins)
        self.discovery = Discovery(files, self.lists, include, exclude)
        self.scripts = Scripts(files)
        self.skills = Skills(files)

    def load(self, path: str, edited: Source | Document | None = None) -> Suite:
        """`edited` takes the place of the file's text. It can be given parsed if it has no placeholders."""
        dialect, projects = self.pins.dialect_for(path), self.lists.projects_of(path)
        params_path = params_file_of(path)
        has_params = dialect.may(PARAMS) and self.files.tree.exists(params_path)
        params = [read_params_file(self.files.document(params_path), dialect)] if has_params else []
        try:
            spec = edited or self.files.source(path)
            if isinstance(spec, Document):
                expansion = unexpanded(spec)
            else:
                expansion = expand(spec, [*projects, *params]) if dialect.may(PARAMS) else unexpanded(read_yaml(spec))
        except RefusedError as refused:
            expansion = unexpanded(refused.document())
        suite = lower(expansion, dialect, projects)
        suite.defects += [defect for file in params for defect in file.defects]
        suite.target = self.skills.target_of(suite)
        return suite

    def is_shared_input(self, path: str) -> bool:
        """Whether the parts above read this file for every suite."""
        return (
            posixpath.basename(path) == PROJECT_FILE
            or (self.pins.may_hold_one(path) and b"vally" in self.files.text(path).lower())
            or self.scripts.may_depend_on(path)
            or self.lists.experiment_at(path) is not None
            or self.lists.may_be_plugin(path)
        )
