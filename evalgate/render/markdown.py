"""The report as the pull-request comment and the job summary."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import quote as quote_url

from jinja2 import Template

from evalgate.base.finding import Finding, Severity
from evalgate.base.source import Location
from evalgate.base.wording import count, quote
from evalgate.engine.report import Report
from evalgate.render import outline
from evalgate.render.markdown_text import cell, prose
from evalgate.render.templates import template

_LINKED_LINES = 6
_LONGEST_LINK = 600
_MARKUP_BYTES = 30
_FEW_GROUPS = 20
_OTHER_SCOPES = {"affected": "affected suite", "migration-only": "migrated suite"}
FILTERS: dict[str, Callable[..., str]] = {
    "prose": prose,
    "sentence": outline.sentence,
    "code": quote,
    "cell": cell,
    "count": count,
}


class PageLimit(NamedTuple):
    """How much a page may hold."""

    size: int
    """In bytes, which no count of characters exceeds."""
    variants: int
    lines: int
    rows: int


COMMENT = PageLimit(size=60_000, variants=outline.FEW_VARIANTS, lines=6, rows=100)
SUMMARY = PageLimit(size=1_000_000, variants=10_000, lines=10_000, rows=2_000)


class Context(NamedTuple):
    blob_url: str = ""
    """What a path is appended to for a link."""
    summary_url: str = ""
    base_name: str = ""
    reproduce: str = "evalgate check"
    commit: str = ""
    """The full id of the commit that the page is about. GitHub shortens it and makes it a link."""

    def link(self, at: Location, home: str | None = None) -> str:
        """Named from the folder of `home`, or without one by its line alone."""
        folder = posixpath.dirname(home or "")
        name = at.path.removeprefix(f"{folder}/") if folder else at.path
        text = str(at.line) if home is None else quote(f"{name[-100:]}:{at.line}")
        view = "?plain=1" if at.path.endswith(".md") else ""
        url = f"{self.blob_url}/{quote_url(os.fsencode(at.path))}{view}#L{at.line}"
        return f"[{text}]({url})" if self.blob_url and len(url) < _LONGEST_LINK else text

    def more_lines(self, variant: list[Finding], most: int) -> str:
        others = [finding.at for finding in variant[1 : most + 1]]
        numbers = [self.link(at) if index < _LINKED_LINES else str(at.line) for index, at in enumerate(others)]
        unlisted = f" and {len(variant) - 1 - most:,} more" if len(variant) - 1 > most else ""
        return f" Also on {'lines' if others[1:] else 'line'} {', '.join(numbers)}{unlisted}." if others else ""


def render_markdown(report: Report, context: Context, limit: PageLimit = SUMMARY) -> str:
    """If it is too long, whole findings are dropped: long runs of one rule, then the least urgent."""
    groups = sorted(outline.groups_of(report.findings), key=lambda group: _urgency(group, report))
    least_sizes = accumulate(_least_size(group, context) for group in groups)
    del groups[sum(size <= limit.size for size in least_sizes) :]
    most_variants = max((len(group.variants) for group in groups), default=1)
    limit = limit._replace(variants=min(limit.variants, most_variants))
    page, fields = comment_template(), _fields(report, context)
    while True:
        text = page.render(fields, limit=limit, **_sections(report, groups, limit))
        size = len(text.encode())
        if size <= limit.size:
            return text
        shrink = 0.95 * limit.size / size
        repeats = sum(len(group.variants[outline.FEW_VARIANTS : limit.variants]) for group in groups)
        if repeats > len(groups):
            limit = limit._replace(variants=max(int(limit.variants * shrink), outline.FEW_VARIANTS))
        elif len(groups) > _FEW_GROUPS:
            del groups[int(len(groups) * shrink) :]
        else:
            limit = limit._replace(variants=1, lines=limit.lines // 2, rows=limit.rows // 2)
            del groups[-1:]


def comment_template() -> Template:
    return template("comment.md.j2", **FILTERS)


def render_failure(reason: str, commit: str = "") -> str:
    return template("failure.md.j2", **FILTERS).render(reason=reason, commit=commit)


def _least_size(group: outline.Group, context: Context) -> int:
    """Which spares rendering what cannot fit."""
    first = group.first
    return len(first.message) + len(first.help) + len(first.rule) + len(context.blob_url) + _MARKUP_BYTES


def _urgency(group: outline.Group, report: Report) -> tuple[bool, int, bool]:
    return not report.blocks(group.first), -group.first.severity, not group.first.new


def _sections(report: Report, groups: list[outline.Group], limit: PageLimit) -> dict[str, object]:
    blocking: dict[str, list[outline.Group]] = {}
    advisory: dict[str, list[outline.Group]] = {}
    for group in groups:
        (blocking if report.blocks(group.first) else advisory).setdefault(group.home, []).append(group)
    shown = sum(len(variant) for group in groups for variant in group.variants[: limit.variants])
    return {"blocking": [*blocking.items()], "advisory": [*advisory.items()], "omitted": len(report.findings) - shown}


def _fields(report: Report, context: Context) -> dict[str, object]:
    """What the page says however many findings fit on it."""
    blocking = list(filter(report.blocks, report.findings))
    rows = outline.rows_of(report)
    return {
        "report": report,
        "context": context,
        "headline": _headline(report, blocking),
        "new": Counter(finding.home for finding in blocking if finding.new),
        "inherited": Counter(finding.home for finding in blocking if not finding.new),
        "fixable": sum(finding.fixable for finding in blocking),
        "fix_command": outline.fix_command(report),
        "advice": outline.tally(finding for finding in report.findings if not report.blocks(finding)),
        "by_rule": outline.by_rule(blocking),
        "versions": outline.version_phrase(report),
        "rows": rows,
        "eligibility": outline.eligibility_tally(rows),
        "assumption": report.test.assumption,
        "ratchet": outline.ratchet_sentence(report),
    }


def _headline(report: Report, blocking: list[Finding]) -> str:
    scope = outline.scope_phrase(report)
    if not blocking and not report.checked:
        migrated = sum(suite.scope == "migration-only" for suite in report.suites)
        return f"{count(migrated, 'suite')} only migrated" if migrated else "no suite changed"
    if not blocking:
        return f"no new errors in {scope}" if report.count(Severity.ERROR) else f"no errors in {scope}"
    failing = {finding.suite for finding in blocking}
    scopes = Counter(suite.scope for suite in report.suites if suite.path in failing)
    places = (
        [scope if scopes["checked"] == report.checked else f"{scopes['checked']:,} of {scope}"]
        if scopes["checked"]
        else []
    )
    places += [count(scopes[key], noun) for key, noun in _OTHER_SCOPES.items() if scopes[key]]
    if None in failing:
        places.append("the allowlist" if any(each.at.path == report.ratchet.path for each in blocking) else "skills")
    return f"{outline.tally(blocking)} in {' and '.join(places)}"
