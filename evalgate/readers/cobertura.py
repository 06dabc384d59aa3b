"""The declared rates of a Cobertura report, and the lines beneath them."""

import math
from pyexpat import ErrorString, ExpatError, ParserCreate
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.errors import TooLargeError, UndecidedError

TOLERANCE = 0.011
_RATED = frozenset(("coverage", "package", "class", "method"))


class Mismatch(NamedTuple):
    """A rate that disagrees with the counts that `basis` names: the root's totals, or `lines`."""

    element: str
    name: str
    line: int
    column: int
    attribute: str
    declared: float
    basis: str
    covered: float
    total: float


class Unreadable(NamedTuple):
    line: int
    column: int
    reason: str
    value: str = ""


class Coverage(NamedTuple):
    mismatches: list[Mismatch]
    unreadable: list[Unreadable]


class _OtherRootError(Exception):
    pass


class _Count(NamedTuple):
    covered: float = 0
    total: float = 0

    def plus(self, other: _Count) -> _Count:
        return _Count(self.covered + other.covered, self.total + other.total)

    @property
    def rate(self) -> float:
        return self.covered / self.total

    def agrees_with(self, rate: float) -> bool:
        return self.total <= 0 or round(abs(rate - self.rate), 9) < TOLERANCE


class _Element:
    def __init__(self, tag: str, attributes: dict[str, str], line: int, column: int) -> None:
        self.tag, self.attributes, self.line, self.column = tag, attributes, line, column
        self.numbers: list[object] = []
        self.hit_numbers: list[object] = []
        self.method_numbers: list[object] = []
        self.method_hit_numbers: list[object] = []
        self.distinct = self.listed = _Count()
        """Of the classes and packages inside it."""

    def counts(self) -> tuple[_Count, _Count]:
        """With each line number once, and as tools such as nyc and gcovr count: a class's own list, repeats and all."""
        distinct = _Count(
            len({*self.hit_numbers, *self.method_hit_numbers}), len({*self.numbers, *self.method_numbers})
        )
        listed = _Count(len(self.hit_numbers), len(self.numbers)) if self.numbers else distinct
        return self.distinct.plus(distinct), self.listed.plus(listed)


def read_coverage(data: bytes) -> Coverage:
    """Raises UndecidedError for a file that is not XML at all, or passes a limit."""
    if len(data) > limits.XML_TAGS and data.count(b"<") > limits.XML_TAGS:
        raise TooLargeError(f"it has more than {limits.XML_TAGS:,} tags")
    reader = _Reader()
    parser = reader.parser
    try:
        parser.Parse(data, True)
    except _OtherRootError:
        pass
    except (ExpatError, ValueError, LookupError) as error:
        if not reader.depth and b"<coverage" not in data[:65536]:
            raise UndecidedError("it is not XML") from error
        reason = ErrorString(error.code) if isinstance(error, ExpatError) else "its declared encoding is unknown"
        return Coverage([], [Unreadable(max(parser.ErrorLineNumber, 1), parser.ErrorColumnNumber + 1, reason)])
    return Coverage(reader.mismatches, reader.unreadable)


def _fits(totals: _Count, *counts: _Count) -> bool:
    return any(count.agrees_with(totals.rate) for count in counts)


class _Reader:
    def __init__(self) -> None:
        self.parser = ParserCreate()
        self.parser.StartDoctypeDeclHandler = self.doctype
        self.parser.StartElementHandler = self.root
        self.parser.EndElementHandler = self.end
        self.open: list[_Element] = []
        self.depth = 0
        self.mismatches: list[Mismatch] = []
        self.unreadable: list[Unreadable] = []

    def doctype(self, name: str, system: str | None, public: str | None, has_internal_subset: bool) -> None:
        if has_internal_subset:
            raise TooLargeError("its DOCTYPE declares entities or defaults") if name == "coverage" else _OtherRootError

    def root(self, tag: str, attributes: dict[str, str]) -> None:
        if tag != "coverage":
            raise _OtherRootError
        self.parser.StartElementHandler = self.start
        self.start(tag, attributes)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth > limits.DEPTH:
            raise TooLargeError(f"its nesting passes the limit of {limits.DEPTH} levels")
        if tag == "line":
            element = self.open[-1]
            number = attributes.get("number") or len(element.numbers)
            element.numbers.append(number)
            if attributes.get("hits", "").strip("0. "):
                element.hit_numbers.append(number)
        elif tag in _RATED:
            self.open.append(
                _Element(tag, attributes, self.parser.CurrentLineNumber, self.parser.CurrentColumnNumber + 1)
            )

    def end(self, tag: str) -> None:
        self.depth -= 1
        if tag not in _RATED:
            return
        element = self.open.pop()
        distinct, listed = element.counts()
        rate = self.number(element, "line-rate", needed=distinct.total > 0)
        totals = None if self.open else self.compare_totals(element, "line-rate", rate, "lines")
        # Where the totals and the lines agree with each other, a wrong rate is one defect, which the totals have shown.
        is_shown = rate is not None and totals and not totals.agrees_with(rate) and _fits(totals, distinct, listed)
        if rate is not None and not listed.agrees_with(rate) and not is_shown:
            self.compare(element, "line-rate", rate, "lines", distinct)
        if not self.open:
            self.compare_totals(element, "branch-rate", self.number(element, "branch-rate", needed=False), "branches")
        elif tag == "method":
            self.open[-1].method_numbers += element.numbers
            self.open[-1].method_hit_numbers += element.hit_numbers
        else:
            parent = self.open[-1]
            parent.distinct, parent.listed = parent.distinct.plus(distinct), parent.listed.plus(listed)

    def number(self, element: _Element, attribute: str, *, needed: bool) -> float | None:
        """Some tools write NaN where there is nothing to divide, which is a flaw only if the rate is needed."""
        written = element.attributes.get(attribute)
        if written is None:
            return None
        try:
            if math.isfinite(value := float(written)):
                return value
            if not needed:
                return None
        except ValueError:
            pass
        if len(self.unreadable) < limits.DEFECTS_PER_FILE:
            self.unreadable.append(Unreadable(element.line, element.column, f"`{attribute}` is not a number", written))
        return None

    def compare_totals(self, root: _Element, attribute: str, rate: float | None, unit: str) -> _Count | None:
        covered, valid = (self.number(root, f"{unit}-{part}", needed=False) for part in ("covered", "valid"))
        if rate is None or covered is None or valid is None:
            return None
        self.compare(root, attribute, rate, f"{unit}-covered/{unit}-valid", _Count(covered, valid))
        return _Count(covered, valid)

    def compare(self, element: _Element, attribute: str, rate: float, basis: str, count: _Count) -> None:
        if not count.agrees_with(rate) and len(self.mismatches) < limits.DEFECTS_PER_FILE:
            name = element.attributes.get("name", "")
            self.mismatches.append(
                Mismatch(element.tag, name, element.line, element.column, attribute, rate, basis, *count)
            )
