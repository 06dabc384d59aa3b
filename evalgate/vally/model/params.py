"""Params: their values, and the matrix of specs that list values make."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.source import Source, Span
from evalgate.base.wording import quote
from evalgate.readers.defects import Defect
from evalgate.readers.node import Document, Node
from evalgate.shapes.audit import BadValue
from evalgate.vally.migration.forms import same_data
from evalgate.vally.model.placeholders import ESCAPE, Placeholders, too_large
from evalgate.vally.model.project import SideFile
from evalgate.vally.versions import PARAMS

MOST_COMBINATIONS = 100
_WELL_FORMED = r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?:=([^}]*))?\}"

type Axis = list[tuple[tuple[str, str], ...]]
"""The names and values that each step along it sets."""


class UndefinedParam(NamedTuple):
    span: Span
    written: str


class Placeholder(NamedTuple):
    """A well-formed placeholder."""

    name: str
    default: str | None


class Variant(NamedTuple):
    """The spec with one combination of params filled in."""

    root: Node
    name_suffix: str


class Expansion(NamedTuple):
    document: Document
    variants: list[Variant]
    defects: list[Defect]


def unexpanded(document: Document) -> Expansion:
    return Expansion(document, [Variant(document.root, "")] if document.root else [], document.defects)


def expand(source: Source, side_files: Sequence[SideFile]) -> Expansion:
    """Where several files define a param, the last one wins."""
    placeholders = Placeholders(source)
    document = placeholders.read()
    if document.root is None or "${" not in source.text:
        return unexpanded(document)

    defined = {name: (param, file) for file in side_files for name, param in file.section("params").items()}
    places = placeholders.places(document.root)
    uses = {
        written: Placeholder(*found.groups()) for written in places if (found := re.fullmatch(_WELL_FORMED, written))
    }
    defects: list[Defect] = [*document.defects, *_unclosed(document.root)]
    defects += [_malformed(span, written) for written in places if written not in uses for span in places[written]]
    if all(file.is_sound for file in side_files):
        undefined = (written for written, use in uses.items() if use.default is None and use.name not in defined)
        defects += [UndefinedParam(span, written) for written in undefined for span in places[written]]

    template = _suffix_template(side_files) if places else None
    suffix = template.value if template else ""
    used = {use.name for use in uses.values()} | {name for name, _ in re.findall(_WELL_FORMED, suffix)}
    axes = _axes({name: defined[name] for name in defined if name in used})
    if (total := math.prod(map(len, axes))) > MOST_COMBINATIONS:
        reason = f"the params make {total:,} combinations, and {MOST_COMBINATIONS} is the most"
        span = next(iter(places.values()))[0]
        defects.append(BadValue(span, reason, "shorten the lists, or pair them with `!zip`"))
        axes = [axis[:1] for axis in axes]
    combinations = [dict(itertools.chain(*row)) for row in itertools.product(*axes)]
    if _is_too_large(placeholders, document, uses, combinations):
        return unexpanded(too_large(source).document())
    if template and "${" in _name_suffix(suffix, dict.fromkeys(combinations[0], ""), []):
        reason = "`name_suffix` has a placeholder that no param fills"
        defects.append(BadValue(template.span, reason, "use only names from `params`"))

    varying = [name for name in combinations[0] if defined[name][0].items]
    variants = []
    for index, chosen in enumerate(combinations):
        copy = placeholders.read() if index else document
        values = {written: chosen.get(*use) for written, use in uses.items()}
        placeholders.fill(copy, {ESCAPE: "${"} | {key: value for key, value in values.items() if value is not None})
        variants.append(Variant(copy.root or document.root, _name_suffix(suffix, chosen, varying)))
    return Expansion(document, variants, [*defects, *_divergences(variants)])


def literal(written: str) -> str:
    """How to write what looks like a placeholder so that it stays text."""
    return "$" + written + ("}" if written.startswith("${{") else "")


def _malformed(span: Span, written: str) -> BadValue:
    remedy = f"write {quote(literal(written))} for the literal text"
    return BadValue(span, f"{quote(written)} is not a valid param placeholder", remedy, versions=PARAMS)


def _suffix_template(side_files: Sequence[SideFile]) -> Node | None:
    root = side_files[-1].document.root if side_files else None
    template = root.get("name_suffix") if root else None
    return template if template and template.text else None


def _is_too_large(
    placeholders: Placeholders, document: Document, uses: Mapping[str, Placeholder], combinations: list[dict[str, str]]
) -> bool:
    filled = sum(
        placeholders.uses[written] * len(chosen.get(use.name, ""))
        for chosen in combinations
        for written, use in uses.items()
    )
    copies = len(combinations)
    return copies * document.size > limits.NODES or filled + copies * len(document.source.text) > limits.YAML_BYTES


def _unclosed(root: Node) -> Iterator[BadValue]:
    """Vally reads from a `${` to the next `}`, however far down the file that is."""
    text = root.source.text
    last_brace = text.rfind("}")
    for node in root.walk():
        if "${" in (node.text or "") and (start := node.find("${").start) < last_brace:
            opening = re.compile(r"\$\{(?![A-Za-z_]\w*=)[^}\n]{0,1000}$", re.MULTILINE).search(text, start, node.end)
            if opening:
                yield _malformed(Span(root.source, *opening.span()), "${")


def _axes(params: Mapping[str, tuple[Node, SideFile]]) -> list[Axis]:
    """`!zip` lists share one axis."""
    axes: list[Axis] = []
    zipped = []
    for name, (param, file) in params.items():
        steps = [(name, _as_text(value.value)) for value in param.items or [param]]
        if file.is_zip(param):
            zipped.append(steps)
        else:
            axes.append([(step,) for step in steps])
    return [*axes, list(zip(*zipped, strict=False))] if zipped else axes


def _as_text(value: object) -> str:
    if type(value) is float and value.is_integer():
        return str(int(value))
    return str(value).lower() if type(value) is bool else str(value)


def _name_suffix(template: str, chosen: Mapping[str, str], varying: list[str]) -> str:
    if template:
        return re.sub(
            _WELL_FORMED, lambda found: chosen.get(found[1], found[0] if found[2] is None else found[2]), template
        )
    shown = (f"{name}={chosen[name] if len(chosen[name]) <= 30 else chosen[name][:29] + '…'}" for name in varying)
    return f" [{', '.join(shown)}]" if varying else ""


def _divergences(variants: list[Variant]) -> Iterator[BadValue]:
    for key, first in variants[0].root.fields.items():
        others = (variant.root.fields.get(key) for variant in variants[1:])
        compared = key != "stimuli" and (key not in ("description", "version") or first.text is not None)
        if compared and any(other is None or not same_data(other.data(), first.data()) for other in others):
            reason = f"{quote(key)} differs between param combinations, and only `stimuli` may"
            yield BadValue(first.span, reason, "vary it in an experiment instead")
