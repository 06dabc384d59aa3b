"""Which versions of Vally a repository pins."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from evalgate.base.paths import YAML_SUFFIXES, lineage
from evalgate.base.versions import Dialect
from evalgate.base.wording import count, quote
from evalgate.layout.conventions import SPEC_NAME, is_sample
from evalgate.layout.files import MANIFEST, SET_UP_FILES, Files
from evalgate.layout.ranges import dialect_of
from evalgate.layout.scripts import without_comments
from evalgate.vally.versions import UNPINNED

_CATALOG, _LOCK = "pnpm-workspace.yaml", "package-lock.json"
_DEPENDENCY = rb"""["']@microsoft\\?/vally-cli["']\s*:[ \t\r\n]*["']?((?:(?<=["'])|[~^0-9])[^"'#\r\n]*)"""
_LOCKED = rb'"node_modules/@microsoft/vally-cli":\s*\{\s*"version":\s*"([^"]*)"'
_VARIABLE = rb"""\bvally[-_]?(?:cli[-_]?)?version["']?"""
_INPUT_DETAILS = rb"(?:\s++(?:description|type|required):.{0,200}+){0,3}"
_IS_SET_TO = rb"(?:[ \t]*+(?::-|[:=])|:?%b\s++(?:value|default):)[ \t]*+" % _INPUT_DETAILS
_IN_COMMAND = rb"""(?i)(?:vally-cli@|%b%b)\\?["']?((?:[~^v]|>=)?[0-9]+\.[0-9]+)""" % (_VARIABLE, _IS_SET_TO)
_WORKFLOW = r"^\.github/(?:workflows|actions)/|(?i:pipeline)[^/]*$|(?:^|/)\.?pipelines/|^\.gitlab-ci|^\.circleci/"
_SET_UP = r"(?i)eval|vally|^\.devcontainer|^[^/]*$"


class Pins:
    def __init__(self, files: Files, chosen: Dialect | None) -> None:
        """`chosen` comes from the command line or the config, and beats every pin."""
        self.files = files
        self.chosen = chosen
        self._pins: dict[str, Dialect | None] = {}

    def dialect_for(self, path: str) -> Dialect:
        return self.chosen or self.pinned_for(path)

    def pinned_for(self, path: str) -> Dialect:
        """By the repository's files alone."""
        nearest = self._manifest_above(path)
        return (self._pin_in(nearest) if nearest else None) or self._together

    def manifests_for(self, path: str) -> list[str]:
        """Each `package.json` whose Vally may run a spec: the nearest above it, or else all."""
        nearest = self._manifest_above(path)
        return [nearest] if nearest else [file for file in self._by_file if file.endswith(MANIFEST)]

    @staticmethod
    def may_hold_one(path: str) -> bool:
        is_read = posixpath.basename(path) in (MANIFEST, _CATALOG, _LOCK) or _is_workflow(path) or _is_set_up(path)
        return is_read and not is_sample(path)

    def _manifest_above(self, path: str) -> str | None:
        above = (posixpath.join(folder, MANIFEST) for folder in lineage(posixpath.dirname(path)))
        return next((manifest for manifest in above if manifest in self._manifests and self._pin_in(manifest)), None)

    @cached_property
    def _manifests(self) -> set[str]:
        return {path for path in self.files.named(MANIFEST) if not is_sample(path)}

    @cached_property
    def _by_file(self) -> dict[str, Dialect]:
        return self._read([*sorted(self._manifests), *filter(_is_workflow, self.files.yaml)])

    @cached_property
    def _together(self) -> Dialect:
        """With no pin above a spec, any of the repository's may run it. Scripts go stale, so they come last."""
        pins = [pin for pin in self._by_file.values() if pin.origin]
        pins = pins or list(self._read(filter(_is_set_up, self.files.set_up)).values())
        others = f" and {count(len(pins) - 1, 'other file')}" if pins[1:] else ""
        return _joined(pins, pins[0].origin + others) if pins else UNPINNED

    def _read(self, listed: Iterable[str]) -> dict[str, Dialect]:
        paths = [path for path in listed if not is_sample(path)]
        self.files.tree.prefetch(paths)
        return {path: pin for path in paths if (pin := self._pin_in(path))}

    def _pin_in(self, path: str) -> Dialect | None:
        if path not in self._pins:
            self._pins[path] = self._search(path)
        return self._pins[path]

    def _search(self, path: str) -> Dialect | None:
        text = self.files.text(path)
        if b"vally" not in text.lower():
            return None
        ranges = re.findall(_DEPENDENCY, text) if path.endswith(MANIFEST) else []
        if not ranges:
            return None if b"\nstimuli:" in text else _pin(re.findall(_IN_COMMAND, without_comments(text)), path)
        pin = _pin(ranges, path)
        if pin and len(pin.versions) == 1:
            return pin
        is_in_catalog = any(each.startswith(b"catalog:") for each in ranges)
        name, pattern = (_CATALOG, _DEPENDENCY) if is_in_catalog else (_LOCK, _LOCKED)
        return self._resolved(posixpath.dirname(path), name, pattern) or pin or UNPINNED

    def _resolved(self, folder: str, name: str, pattern: bytes) -> Dialect | None:
        """What the nearest file of that name makes of a range that leaves the version open."""
        paths = filter(self.files.tree.listing.get, (posixpath.join(each, name) for each in lineage(folder)))
        return next((_pin(re.findall(pattern, self.files.text(path)), path) for path in paths), None)


def _is_workflow(path: str) -> bool:
    return path.endswith(YAML_SUFFIXES) and not path.endswith(f"/{SPEC_NAME}") and bool(re.search(_WORKFLOW, path))


def _is_set_up(path: str) -> bool:
    return path.endswith(SET_UP_FILES) and bool(re.search(_SET_UP, path))


def _pin(ranges: list[bytes], path: str) -> Dialect | None:
    pins = [pin for each in ranges if (pin := dialect_of(each.decode("ascii", "replace"), ""))]
    return _joined(pins, quote(path)) if pins else None


def _joined(pins: list[Dialect], origin: str) -> Dialect:
    versions = tuple(sorted({version for pin in pins for version in pin.versions}))
    return Dialect(versions, origin, max(pin.beyond for pin in pins))
