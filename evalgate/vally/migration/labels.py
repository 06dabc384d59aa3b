"""Keys that Vally never read and that only label a suite or a stimulus. Where it refuses them, they become tags."""

import re
from collections.abc import Iterator

from evalgate.base.wording import nearest
from evalgate.readers.node import Node
from evalgate.shapes.records import Record
from evalgate.vally.migration.forms import FORMS, Form, Place, Use
from evalgate.vally.schema.spec import SPEC, STIMULUS
from evalgate.vally.schema.values import milliseconds

USUAL_LABELS = frozenset(
    ("area", "author", "capability", "category", "component", "difficulty", "domain", "feature", "id", "journey",
     "owner", "priority", "risk", "skill", "suite", "team", "tier")
)  # fmt: skip
_SETTINGS = {*STIMULUS.fields, *SPEC.misplaced, *SPEC.synonyms, *(form.key for form in FORMS)}


def label_uses(root: Node) -> Iterator[Use]:
    yield from _uses_in(root, Place.SUITE, SPEC)
    for stimulus in root.items_of("stimuli"):
        yield from _uses_in(stimulus, Place.STIMULUS, STIMULUS)


def _uses_in(owner: Node, place: Place, record: Record) -> Iterator[Use]:
    """On a stimulus another key may well be a check in another tool's words, which a tag would hide."""
    for key, node in owner.fields.items():
        if key in record.fields or type(node.value) not in (str, int, float, bool) or "${" in node.raw:
            continue
        if key in USUAL_LABELS or (place is Place.SUITE and _reads_as_label(key, node)):
            yield Use(Form(key, place, "tags", new_key=key), owner, owner, node)


def _reads_as_label(key: str, node: Node) -> bool:
    """A number, a flag or a duration is more likely a setting that the author expects to have an effect."""
    is_short_text = re.fullmatch(r".{1,100}", node.text or "") and milliseconds(node.text) is None
    return (
        bool(is_short_text and re.fullmatch(r"[\w.-]+", key)) and key not in _SETTINGS and not nearest(key, SPEC.fields)
    )
