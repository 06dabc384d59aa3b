"""Shapes that depend on the version."""

from evalgate.base.repair import NO_REPAIR
from evalgate.base.versions import ALWAYS, Dialect, Versions
from evalgate.readers.defects import of_type
from evalgate.readers.node import Node
from evalgate.shapes.audit import Audit, BadValue
from evalgate.shapes.values import Schema, Shape


class Aside(Shape):
    """A value that the rest of its record does not depend on, and whose shape only some versions may insist on."""

    def __init__(self, shape: Shape, versions: Versions = ALWAYS) -> None:
        self.shape, self.versions = shape, versions

    def check(self, node: Node, name: str, audit: Audit) -> None:
        aside = Audit(audit.dialect)
        self.shape.check(node, name, aside)
        for defect in aside.defects:
            if isinstance(defect, BadValue):
                versions = defect.versions if self.versions is ALWAYS else self.versions
                audit.add(defect._replace(versions=versions, is_contained=True), is_contained=True)
            else:
                audit.add(defect, is_contained=True)

    def schema(self, dialect: Dialect) -> Schema:
        return self.shape.schema(dialect) if dialect.may(self.versions) else {}


class Narrowed(Shape):
    """A value that some versions take in fewer forms."""

    def __init__(self, loose: Shape, versions: Versions, strict: Shape) -> None:
        self.loose, self.versions, self.strict = loose, versions, strict

    def check(self, node: Node, name: str, audit: Audit) -> None:
        loosely = Audit(audit.dialect)
        self.loose.check(node, name, loosely)
        (self.strict if loosely.doubts else Aside(self.strict, self.versions)).check(node, name, audit)

    def schema(self, dialect: Dialect) -> Schema:
        return self.strict.schema(dialect)


class Widened(Shape):
    """A value that may take more forms from some version on."""

    def __init__(self, before: Shape, added_in: Versions, after: Shape) -> None:
        self.before, self.added_in, self.after = before, added_in, after
        self.types, self.expected = after.types, after.expected

    def check(self, node: Node, name: str, audit: Audit) -> None:
        doubts = audit.doubts
        self.after.check(node, name, audit)
        if audit.doubts == doubts and not audit.dialect.has(self.added_in):
            older = Audit(audit.dialect)
            self.before.check(node, name, older)
            for span, reason, remedy, *_ in of_type(BadValue, older.defects):
                remedy = f"upgrade to Vally 0.{self.added_in.holds.start}, or {remedy}"
                audit.add(BadValue(span, reason, remedy, NO_REPAIR, self.added_in.earlier, True), is_contained=True)

    def schema(self, dialect: Dialect) -> Schema:
        return (self.after if dialect.has(self.added_in) else self.before).schema(dialect)
