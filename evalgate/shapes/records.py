"""Mappings with known keys, and shapes that depend on a key."""

from collections.abc import Callable, Collection, Iterable, Mapping

from evalgate.base.repair import NO_REPAIR
from evalgate.base.versions import ALWAYS, Dialect, Versions
from evalgate.base.wording import is_slip, nearest, series
from evalgate.readers.node import Node
from evalgate.shapes.audit import Audit, BadValue, UnknownKey
from evalgate.shapes.repairs import renaming
from evalgate.shapes.values import ANYTHING, Choice, Schema, Shape, label, or_null

type Breaches = Iterable[tuple[Node, str, str]]
"""Of a condition across a record's keys: the place, the reason and the remedy."""

_NO_MERGING = "mappings are not merged here; write the keys out, or alias the whole value"


class Record(Shape):
    """Null counts as absent, except under the keys in `not_null`."""

    types = (dict,)
    expected = "a mapping"

    def __init__(
        self,
        fields: Mapping[str, Shape],
        *,
        required: Collection[str] = (),
        required_in: Mapping[str, Versions] = frozendict(),
        not_null: Collection[str] = (),
        refuses_others: Versions | None = ALWAYS,
        added: Mapping[str, Versions] = frozendict(),
        removed: Mapping[str, Versions] = frozendict(),
        synonyms: Mapping[str, str] = frozendict(),
        misplaced: Mapping[str, str] = frozendict(),
        hints: Mapping[str, str] = frozendict(),
        constraints: Iterable[Callable[[Node], Breaches]] = (),
    ) -> None:
        self.fields = {**dict.fromkeys([*added, *removed], ANYTHING), **fields}
        self.required = required
        self.required_in = required_in
        """For the required keys that some versions can do without."""
        self.not_null = not_null
        self.refuses_others = refuses_others
        """The versions that refuse any other key. The rest drop it. None where other keys do no harm."""
        self.added = added
        self.removed = removed
        """Keys that have a rule of their own, with the versions that refuse them."""
        self.synonyms = synonyms
        """The key that authors mean by another word."""
        self.misplaced = misplaced
        """Where each setting belongs that has no effect here."""
        self.hints = hints
        self.constraints = tuple(constraints)

    def check(self, node: Node, name: str, audit: Audit) -> None:
        if type(node.value) is not dict:
            self.mismatch(node, name, audit)
            audit.unsound.add(node)
            return
        doubts, known, added, others = audit.doubts, self.fields, self.added, []
        for key, field in node.value.items():
            shape = known.get(key)
            if shape is None or (key in added and not audit.dialect.has(added[key])):
                others.append(key)
            if shape and (field.value is not None or key in self.not_null):
                reported = len(audit.defects)
                shape.check(field, key, audit)
                if key in added and audit.dialect.surely(added[key].earlier):
                    del audit.defects[reported:]  # these versions never read the value
        missing = self.missing(node)
        if (missing or others) and not audit.full:
            self.report_keys(node, name, missing, others, audit)
        if self.constraints and audit.doubts == doubts:
            for constraint in self.constraints:
                for place, reason, remedy in constraint(node):
                    audit.refuse(place.span, reason, remedy)
        if audit.doubts > doubts or missing:
            audit.unsound.add(node)

    def missing(self, node: Node) -> list[str]:
        fields = node.value
        return [
            key
            for key in self.required
            if key not in fields or (fields[key].value is None and key not in self.not_null)
        ]

    def report_keys(self, node: Node, name: str, missing: list[str], others: list[str], audit: Audit) -> None:
        """A misspelt key is one defect, so the key that it was meant to be is not also reported as missing."""
        for key in others if self.refuses_others is not None else ():
            if audit.full:
                return
            unknown = self._unknown(node, key, name, audit.dialect)
            if unknown.meant in missing or (missing and key == "<<"):
                missing = [each for each in missing if each != unknown.meant and key != "<<"]
                unknown = unknown._replace(refused_in=ALWAYS, is_mistake=True)
            is_harmless = unknown.added_in is not None or (unknown.is_contained and unknown.refused_in != ALWAYS)
            audit.add(unknown, is_contained=is_harmless)
        if missing:
            keys, versions = series(missing), ALWAYS if missing[1:] else self.required_in.get(missing[0], ALWAYS)
            audit.add(BadValue(node.extent, f"{label(node, name)} lacks {keys}", f"add {keys}", versions=versions))

    def _unknown(self, node: Node, key: str, name: str, dialect: Dialect) -> UnknownKey:
        known = [each for each in self._keys(dialect) if each not in self.removed]
        owner = label(node, name) if name else "the top level"
        unknown = UnknownKey(node.value[key], key, owner, known, self.refuses_others or ALWAYS)
        if key in self.added:
            return unknown._replace(added_in=self.added[key])
        if key == "<<" or key in self.misplaced:
            return unknown._replace(hint=self.misplaced.get(key, _NO_MERGING), is_mistake=True)
        if key in self.hints:
            return unknown._replace(hint=self.hints[key])
        slip = next((each for each in known if is_slip(key, each)), None)
        synonym = self.synonyms.get(key)
        meant = slip if synonym in node.value else synonym or slip  # beside the real key, a synonym means another thing
        repair = renaming(node, key, known) if slip and self._fits(node.value[key], key, slip, dialect) else NO_REPAIR
        return unknown._replace(meant=meant or nearest(key, known), is_mistake=bool(meant), repair=repair)

    def _fits(self, field: Node, key: str, meant: str, dialect: Dialect) -> bool:
        """Whether the value bears out that `key` is a slip. A short word such as `mode` needs that."""
        shape, audit = self.fields[meant], Audit(dialect)
        shape.check(field, meant, audit)
        is_refused = any(isinstance(each, BadValue) and not each.repair.steps for each in audit.defects)
        return not is_refused and (shape is not ANYTHING or len(key) > 4)

    def _keys(self, dialect: Dialect) -> list[str]:
        return [
            key
            for key in self.fields
            if dialect.has(self.added.get(key, ALWAYS)) and not (key in self.removed and dialect.may(self.removed[key]))
        ]

    def schema(self, dialect: Dialect) -> Schema:
        shapes = {key: self.fields[key].schema(dialect) for key in self._keys(dialect)}
        properties = {
            key: shape if key in self.not_null or key in self.required else or_null(shape)
            for key, shape in shapes.items()
        }
        refusing = self.refuses_others
        is_open = refusing is None or bool(refusing.holds and not dialect.may(refusing))
        schema = {"type": "object", "properties": properties, "additionalProperties": is_open}
        return schema | ({"required": list(self.required)} if self.required else {})


class Variants(Shape):
    """A record chosen by the value of its `type` key."""

    types = (dict,)
    expected = "a mapping"

    def __init__(self, records: Mapping[str, Record]) -> None:
        self.records = records
        self.selector = Record({"type": Choice(*records)}, required=["type"], refuses_others=None)

    def check(self, node: Node, name: str, audit: Audit) -> None:
        kind = node.value_of("type")
        (self.records.get(kind, self.selector) if type(kind) is str else self.selector).check(node, name, audit)

    def schema(self, dialect: Dialect) -> Schema:
        cases = [
            {"if": {"properties": {"type": {"const": kind}}}, "then": record.schema(dialect)}
            for kind, record in self.records.items()
        ]
        return self.selector.schema(dialect) | {"allOf": cases}


class Switch(Shape):
    """One of two shapes, by whether a mapping has a given key."""

    types = (dict,)
    expected = "a mapping"

    def __init__(self, key: str, present: Shape, absent: Shape) -> None:
        self.key, self.present, self.absent = key, present, absent

    def check(self, node: Node, name: str, audit: Audit) -> None:
        (self.present if self.key in node.fields else self.absent).check(node, name, audit)

    def schema(self, dialect: Dialect) -> Schema:
        present, absent = self.present.schema(dialect), self.absent.schema(dialect)
        return {"if": {"required": [self.key]}, "then": present, "else": absent}
