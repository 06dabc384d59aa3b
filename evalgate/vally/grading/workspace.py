"""The files of a trial, without copying any."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.errors import UndecidedError
from evalgate.base.paths import folders_of
from evalgate.vally.grading.scripts import NO_EFFECT, Effect
from evalgate.vally.patterns.globs import Glob
from evalgate.vally.patterns.texts import Texts

type Content = str | bytes | None
"""A path in the repository, the bytes themselves, or None for a file that was deleted."""

_BYTES_KEPT = 64 * limits.MEGABYTE
_BATCH_BYTES = 256_000


class Layer:
    """Files staged in one step. Stimuli share layers, so a large fixture is matched once for each glob."""

    def __init__(self, files: dict[str, Content]) -> None:
        self.files = files
        self._selected: dict[str, list[str]] = {}
        self._altered: dict[tuple[str, Effect], bool] = {}

    def select(self, glob: Glob) -> list[str]:
        if glob.text not in self._selected:
            name = glob.text.rpartition("/")[2]
            is_name_known = glob.regex and name and glob.suffix.endswith(name)  # as in `**/Cart.cs`
            found = glob.select(self._by_name.get(name, ()) if is_name_known else self.files)
            self._selected[glob.text] = [path for path in found if self.files[path] is not None]
        return self._selected[glob.text]

    def may_be_altered(self, glob: Glob, effect: Effect) -> bool:
        if (glob.text, effect) not in self._altered:
            self._altered[glob.text, effect] = effect.may_alter(self.select(glob))
        return self._altered[glob.text, effect]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.files:
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths

    @cached_property
    def folders(self) -> set[str]:
        return folders_of(self.files)


class _Batch(NamedTuple):
    """Files that are searched together."""

    by_path: dict[str, str]
    texts: Texts
    unreadable: dict[str, UndecidedError]


class FileCache:
    """Many graders search the same files, so what is read is kept while there is room."""

    def __init__(self, read: Callable[[str], bytes]) -> None:
        self._read = read
        self._room = _BYTES_KEPT
        self._files: dict[str, bytes] = {}
        self._batches: dict[tuple[Layer, str, int], _Batch] = {}

    def data(self, content: Content) -> bytes:
        """Raises UndecidedError if the file cannot be read."""
        if not isinstance(content, str):
            return content or b""
        if content in self._files:
            return self._files[content]
        data = self._read(content)
        if self._take_room(len(data)):
            self._files[content] = data
        return data

    def batches(self, layer: Layer, glob: Glob) -> Iterator[_Batch]:
        paths, start = layer.select(glob), 0
        while start < len(paths):
            if (batch := self._batches.get((layer, glob.text, start))) is None:
                batch = self._load(layer, (paths[index] for index in range(start, len(paths))))
                if self._take_room(sum(map(len, batch.texts.distinct))):
                    self._batches[layer, glob.text, start] = batch
            yield batch
            start += len(batch.by_path) + len(batch.unreadable)

    def _load(self, layer: Layer, paths: Iterable[str]) -> _Batch:
        by_path, unreadable, size = {}, {}, 0
        for path in paths:
            try:
                by_path[path] = self.data(layer.files[path]).decode("utf-8", "replace")
            except UndecidedError as error:
                unreadable[path] = error
            if (size := size + len(by_path.get(path, ""))) > _BATCH_BYTES:
                break
        return _Batch(by_path, Texts(by_path.values()), unreadable)

    def _take_room(self, size: int) -> bool:
        fits = size <= self._room
        self._room -= size if fits else 0
        return fits


class Workspace:
    def __init__(
        self, layers: Iterable[Layer], cache: FileCache, *, complete: bool, effect: Effect = NO_EFFECT
    ) -> None:
        self.layers = tuple(layers)
        self.complete = complete
        """False if there may be further files, so that only what is found can be relied on."""
        self.effect = effect
        """What commands may have done to the files."""
        self._cache = cache

    def plus(self, *layers: Layer, complete: bool = True) -> Workspace:
        return Workspace((*self.layers, *layers), self._cache, complete=self.complete and complete, effect=self.effect)

    def after(self, effect: Effect) -> Workspace:
        return Workspace(self.layers, self._cache, complete=self.complete, effect=self.effect.then(effect))

    def without_effect(self) -> Workspace:
        return Workspace(self.layers, self._cache, complete=self.complete)

    def may_be_altered(self, glob: Glob) -> bool:
        """Whether a command may have changed or removed a file that fits the glob."""
        return self.effect != NO_EFFECT and any(layer.may_be_altered(glob, self.effect) for layer in self.layers)

    def may_hold_more(self, glob: Glob) -> bool:
        """Whether a file that is not known may fit the glob."""
        is_the_only_match = glob.regex is None and self.content(glob.text) is not None
        return not is_the_only_match and (not self.complete or self.effect.may_add(glob))

    def content(self, path: str) -> Content:
        for layer in reversed(self.layers):
            if path in layer.files:
                return layer.files[path]
        return None

    def data(self, path: str) -> bytes:
        """Raises UndecidedError if the file cannot be read."""
        return self._cache.data(self.content(path))

    def select(self, glob: Glob) -> Iterator[str]:
        for index, layer in enumerate(self.layers, 1):
            above = self.layers[index:]
            yield from (path for path in layer.select(glob) if not any(path in each.files for each in above))

    def search(self, glob: Glob, has_match: Callable[[Texts], bool], *, skipping: tuple[str, ...] = ()) -> bool:
        """Whether any file that fits the glob has a match, but for those whose path starts as in `skipping`.

        Raises UndecidedError if only a file that cannot be read may have one.
        """
        errors: list[UndecidedError] = []
        for index, layer in reversed(list(enumerate(self.layers, 1))):
            for by_path, texts, unreadable in self._cache.batches(layer, glob):
                if has_match(texts):
                    visible = self._visible(by_path, index, skipping)
                    if len(visible) == len(by_path) or has_match(Texts(by_path[path] for path in visible)):
                        return True
                errors += [unreadable[path] for path in self._visible(unreadable, index, skipping)]
        if errors:
            raise errors[0]
        return False

    def _visible(self, paths: Collection[str], first_above: int, skipping: tuple[str, ...]) -> list[str]:
        visible = [path for path in paths if not path.startswith(skipping)]
        for layer in self.layers[first_above:]:
            visible = [path for path in visible if path not in layer.files]
        return visible

    def paths(self) -> list[str]:
        merged = {path: content for layer in self.layers for path, content in layer.files.items()}
        return [path for path, content in merged.items() if content is not None]
