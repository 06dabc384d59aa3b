"""`${NAME}` placeholders in YAML.

One may stand where YAML allows no braces, so each is swapped for a token of the same length before parsing and filled
in afterwards.
"""

import re
from collections import Counter
from collections.abc import Mapping

from evalgate.base import limits
from evalgate.base.source import Source, Span
from evalgate.readers.defects import OverLimit
from evalgate.readers.node import PLAIN, UNKNOWN, Document, Node, RefusedError
from evalgate.readers.yaml_dialect import resolve
from evalgate.readers.yaml_reader import read_yaml

ESCAPE = "$${"
_PLACEHOLDER = r"\$\$\{|\$\{[^}\n]{0,1000}\}"
_FILLER = "\U0010fffd"
_MOST_TOKENS = 60_000


class Placeholders:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.codes: dict[str, int] = {}
        self.uses: Counter[str] = Counter()
        self.openings = source.text.count("${")
        is_masked = 0 < self.openings <= limits.PLACEHOLDERS
        self.text = re.sub(_PLACEHOLDER, self._token, source.text) if is_masked else source.text
        self.written = {code: written for written, code in self.codes.items()}

    def _token(self, found: re.Match[str]) -> str:
        self.uses[found[0]] += 1
        code = ord(_FILLER) - 1 - len(self.codes)
        if len(self.codes) >= _MOST_TOKENS:
            return found[0]
        return chr(self.codes.setdefault(found[0], code)) + _FILLER * (len(found[0]) - 1)

    def read(self) -> Document:
        if self.openings > limits.PLACEHOLDERS:
            return too_large(self.source).document()
        return read_yaml(self.source, self.text)

    def placeholders_in(self, text: str) -> list[str]:
        if _FILLER not in text:
            return []
        return [
            self.written[ord(char)]
            for char in re.findall(f"(?s)([^{_FILLER}]){_FILLER}", text)
            if ord(char) in self.written
        ]

    def fill(self, document: Document, values: Mapping[str, str]) -> None:
        """Put values in place of tokens. Text with a placeholder that has no value becomes unknown."""
        table = {code: values.get(written, written) for written, code in self.codes.items()} | {ord(_FILLER): ""}
        if document.root is None or not self.codes:
            return
        for node in document.root.walk():
            if any(_FILLER in key for key in node.fields):
                renamed = {key.translate(table): field for key, field in node.fields.items()}
                node.fields.clear()
                node.fields.update(renamed)
            elif _FILLER in (text := node.text or ""):
                placeholders = self.placeholders_in(text)
                node.value = text.translate(table) if all(map(values.__contains__, placeholders)) else UNKNOWN
                is_bare = document.aliases.get(node, node).style == PLAIN and [len(text)] == [*map(len, placeholders)]
                if is_bare and node.text and resolve(node.text) is not None:
                    node.value = resolve(node.text)

    def places(self, root: Node) -> dict[str, list[Span]]:
        """Where each placeholder outside a comment is written."""
        places: dict[str, list[Span]] = {}
        for node in root.walk():
            texts = [
                (node.text or "", node),
                *((key, field.key_node(key)) for key, field in node.fields.items() if _FILLER in key),
            ]
            for text, holder in texts:
                for written in dict.fromkeys(self.placeholders_in(text)):
                    if written != ESCAPE:
                        places.setdefault(written, []).append(holder.find(written))
        return places


def read_as_written(source: Source) -> Document:
    """The spec with its placeholders left as text."""
    masked = Placeholders(source)
    document = masked.read()
    masked.fill(document, {written: written for written in masked.codes})
    return document


def too_large(source: Source) -> RefusedError:
    reason = "with its params filled in, the file passes the limits of size"
    return RefusedError(OverLimit(source.line(1), reason, "split the file, or use fewer or shorter params"))
