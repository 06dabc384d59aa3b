"""Findings for a terminal, each with its line of text."""

import unicodedata
from collections.abc import Iterator

from evalgate.base.finding import Finding, Severity
from evalgate.base.source import Location
from evalgate.base.wording import visible
from evalgate.render import outline

COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.NOTICE: "1;36"}
BOLD, _DIM, _GUTTER, GOOD = "1", "2", "1;34", "1;32"
_MOST_LINE_NUMBERS = 6


class Painter:
    def __init__(self, colour: bool) -> None:
        self.colour = colour

    def __call__(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour else text


def finding_blocks(
    findings: list[Finding], paint: Painter, *, has_base: bool = False, most_variants: int | None = None
) -> list[str]:
    return ["\n".join(_group(group, paint, has_base, most_variants)) for group in outline.groups_of(findings)]


def place(at: Location) -> str:
    return f"{visible(at.path)}:{at.line}:{at.column}"


def _group(group: outline.Group, paint: Painter, has_base: bool, most_variants: int | None) -> Iterator[str]:
    first = group.first
    label = paint(f"{first.severity.label}[{first.rule}]", COLOURS[first.severity])
    age = paint(" (inherited)", _DIM) if has_base and not first.new else ""
    yield f"{paint(place(first.at), BOLD)}: {label}{_fix_mark(first)} {first.message}{age}"

    marks = [(first.at, "^", "", COLOURS[first.severity])]
    if first.related and first.related[0].path == first.at.path:
        marks.append((first.related[0], "-", f" {first.related[1]}", _GUTTER))
    width = max(len(str(at.line)) for at, *_ in marks) + 2
    for at, underline, note, style in sorted(marks):
        if at.excerpt.strip():
            text = _printable(at.excerpt)
            start, end = at.column - at.excerpt_column, at.end_column - at.excerpt_column
            yield f"{paint(f'{at.line:{width}} |', _GUTTER)} {text}"
            marker = paint(underline * max(_width(text[start:end]), 1) + note, style)
            yield f"{paint(' ' * width + ' |', _GUTTER)} {' ' * _width(text[:start])}{marker}"
    if first.related and first.related[0].path != first.at.path:
        yield f"  {first.related[1]}: {place(first.related[0])}"
    yield f"  {paint('help', BOLD)}: {first.help}"

    most_lines = _MOST_LINE_NUMBERS if most_variants else None
    if same := group.variants[0][1:]:
        yield f"  {paint('also', BOLD)}: {_lines(same, most_lines)}"
    for variant in group.variants[1:most_variants]:
        finding = variant[0]
        lines = _lines(variant, most_lines)
        where = lines if finding.at.path == first.at.path else f"{visible(finding.at.path)}, {lines}"
        yield f"  {paint('also', BOLD)}: {where}:{_fix_mark(finding)} {finding.message}"
        if finding.help != first.help:
            yield f"        {finding.help}"
    if most_variants and (rest := sum(map(len, group.variants[most_variants:]))):
        yield f"  {paint('also', BOLD)}: {rest:,} more"


def _fix_mark(finding: Finding) -> str:
    return " [*]" if finding.fixable else ""


def _lines(findings: list[Finding], most: int | None) -> str:
    numbers = ", ".join(str(finding.at.line) for finding in findings[:most])
    more = len(findings) - len(findings[:most])
    return f"{'lines' if findings[1:] else 'line'} {numbers}" + (f" and {more:,} more" if more else "")


def _printable(text: str) -> str:
    """One character for each, so that columns hold."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
