"""`.vally.yaml`, and the params file that may stand beside a spec."""

import posixpath
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from evalgate.base.paths import lineage, normalise
from evalgate.base.versions import Dialect
from evalgate.readers.defects import Defect
from evalgate.readers.node import Document, Node
from evalgate.shapes.audit import Audit, BadValue, UnknownKey
from evalgate.vally.schema.project import PARAMS_FILE, PROJECT

PROJECT_FILE = ".vally.yaml"
_SEARCH_LEVELS = 10


class SideFile(NamedTuple):
    """A `.vally.yaml` or a params file."""

    document: Document
    defects: list[Defect]

    @property
    def path(self) -> str:
        return self.document.source.path

    @property
    def is_sound(self) -> bool:
        return all(isinstance(defect, UnknownKey) and not defect.is_mistake for defect in self.defects)

    def section(self, key: str) -> dict[str, Node]:
        return self.document.root.fields_of(key) if self.document.root else {}

    def is_zip(self, param: Node) -> bool:
        """The tag has no effect in `.vally.yaml`."""
        return self.document.tags.get(param) == "!zip" and posixpath.basename(self.path) != PROJECT_FILE

    @property
    def grader_plugins(self) -> list[Node]:
        plugins = self.section("plugins").get("grader")
        return plugins.items if plugins else []

    @property
    def local_plugins(self) -> dict[Node, str]:
        """Where each relative path leads. Any other entry names an npm package."""
        listed = (plugin for plugins in self.section("plugins").values() for plugin in plugins.items)
        folder = posixpath.dirname(self.path)
        return {
            plugin: normalise(posixpath.join(folder, plugin.value.strip()))
            for plugin in listed
            if (plugin.text or "").startswith(("./", "../"))
        }


def read_project(document: Document, dialect: Dialect) -> SideFile:
    audit = Audit(dialect)
    if document.root and document.root.value is not None:
        PROJECT.check(document.root, "", audit)
    defects = [each for each in audit.defects if not isinstance(each, BadValue) or dialect.may(each.versions)]
    return SideFile(document, document.defects + defects)


def read_params_file(document: Document, dialect: Dialect) -> SideFile:
    audit = Audit(dialect)
    if document.root:
        PARAMS_FILE.check(document.root, "", audit)
    file = SideFile(document, document.defects + audit.defects)
    zipped = [param for param in file.section("params").values() if file.is_zip(param)]
    for param in zipped:
        if len(param.items) != len(zipped[0].items):
            reason = "`!zip` lists advance together but differ in length"
            file.defects.append(BadValue(param.span, reason, "make them equally long"))
    return file


def project_files_of(spec: str) -> Iterator[str]:
    """Where Vally looks, nearest first."""
    return (f"{folder}/{PROJECT_FILE}".lstrip("/") for folder in islice(lineage(spec), 1, _SEARCH_LEVELS + 1))


def params_file_of(spec: str) -> str:
    stem, extension = posixpath.splitext(spec)
    return f"{stem}.params{extension}"
