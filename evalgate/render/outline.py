"""What the terminal and the comment both say, in words that suit either."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from evalgate.base.finding import Finding, Severity
from evalgate.base.signtest import TARGET_POWER, SignTest
from evalgate.base.versions import OPTION
from evalgate.base.wording import count, series
from evalgate.engine.report import Report, SuiteSummary
from evalgate.layout.conventions import short_name

ELIGIBILITY_ORDER = ("unreadable", "underpowered", "fragile", "allowlisted", "eligible")
_AS_ADVICE = {
    "underpowered": "too few votes",
    "allowlisted": "too few votes",
    "fragile": "few votes",
    "eligible": "enough votes",
}
FEW_VARIANTS = 4
_RULES_OF_VOTES = ("underpowered", "near-floor", "allowlisted")


class Group(NamedTuple):
    """The findings of one rule and level in one suite. Each variant holds those that say the same about one file."""

    home: str
    variants: list[list[Finding]]

    @property
    def first(self) -> Finding:
        return self.variants[0][0]


class Row(NamedTuple):
    name: str
    eligibility: str
    """As advice, where no floor applies."""
    scope: str
    votes: str
    guards: int
    runs: int
    record: str
    chance: str
    level: Severity
    """Of the finding about its votes, if it has one."""


class RuleCount(NamedTuple):
    rule: str
    severity: Severity
    findings: int
    suites: int
    fixable: int


def groups_of(findings: Iterable[Finding]) -> list[Group]:
    grouped: dict[tuple[str, str, bool, Severity], dict[tuple[str, ...], list[Finding]]] = {}
    for finding in findings:
        variants = grouped.setdefault((finding.home, finding.rule, finding.new, finding.severity), {})
        variants.setdefault((finding.at.path, finding.message, finding.help), []).append(finding)
    groups = [Group(home, list(variants.values())) for (home, *_), variants in grouped.items()]
    return sorted(groups, key=lambda group: (group.home, -group.first.severity, not group.first.new))


def tally(findings: Iterable[Finding]) -> str:
    """2 errors, 1 warning."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(count(counts[severity], severity.label) for severity in reversed(Severity) if counts[severity])


def scope_phrase(report: Report) -> str:
    kind = "changed suite" if report.selection == "changed" else "suite"
    return count(report.checked, kind)


def other_scopes(report: Report) -> list[str]:
    """The suites that answer only for new findings."""
    counts = Counter(suite.scope for suite in report.suites)
    return [f"{counts[scope]:,} {scope}" for scope in ("affected", "migration-only") if counts[scope]]


def version_phrase(report: Report) -> str:
    """Which Vally the suites were judged by, and why."""
    dialects = [dialect for dialect, _ in Counter(suite.vally for suite in report.suites).most_common()]
    phrases = [
        f"{each.name()}, " + (f"from {each.origin}" if each.origin else "since none is pinned") for each in dialects
    ]
    return "; ".join(phrases[:2]) + (f"; and {count(len(phrases) - 2, 'other pin')}" if phrases[2:] else "")


def fix_command(report: Report) -> str:
    """The one that makes this report's repairs."""
    chosen = next((suite.vally for suite in report.suites if suite.vally.origin == OPTION), None)
    return f"evalgate fix --vally-version {chosen.labels[-1]}" if chosen else "evalgate fix"


def by_rule(findings: Iterable[Finding]) -> list[RuleCount]:
    """The most severe first, and then the most frequent."""
    grouped: dict[tuple[str, Severity], list[Finding]] = {}
    for finding in findings:
        grouped.setdefault((finding.rule, finding.severity), []).append(finding)
    counts = (
        RuleCount(
            *key, len(found), len({each.suite or each.home for each in found}), sum(each.fixable for each in found)
        )
        for key, found in grouped.items()
    )
    return sorted(counts, key=lambda each: (-each.severity, -each.findings, each.rule))


def rows_of(report: Report) -> list[Row]:
    """The suites that most need attention come first."""
    suites = sorted(
        report.suites, key=lambda suite: (suite.scope != "checked", ELIGIBILITY_ORDER.index(suite.eligibility))
    )
    levels = {finding.suite: finding.severity for finding in report.findings if finding.rule in _RULES_OF_VOTES}
    rows = [_row(suite, report.test, levels.get(suite.path, Severity.OFF)) for suite in suites]
    if report.has_floor:
        return rows
    return [row._replace(eligibility=_AS_ADVICE.get(row.eligibility, row.eligibility)) for row in rows]


def eligibility_tally(rows: Iterable[Row]) -> str:
    counts = Counter(row.eligibility for row in rows)
    order = dict.fromkeys((*ELIGIBILITY_ORDER, *_AS_ADVICE.values()))
    return ", ".join(f"{counts[word]:,} {'with ' * (' ' in word)}{word}" for word in order if counts[word])


def _row(suite: SuiteSummary, test: SignTest, level: Severity) -> Row:
    moved = suite.votes_at_base not in (None, suite.votes)
    votes = f"{suite.votes_at_base} → {suite.votes}" if moved else str(suite.votes)
    record, chance = _prospects(test, suite.votes)
    if suite.eligibility == "unreadable":
        votes, record, chance = "?", "unknown until it loads", "?"
    return Row(
        short_name(suite.path),
        suite.eligibility,
        suite.scope,
        votes,
        suite.dormancy_guards,
        suite.runs,
        record,
        chance,
        level,
    )


@cache
def _prospects(test: SignTest, votes: int) -> tuple[str, str]:
    """The least needed to pass, and the chance that a good skill passes."""
    if votes < test.floor:
        return f"none; needs {count(test.floor - votes, 'more stimulus', 'more stimuli')}", "0%"
    weakest, hardiest = test.fewest_wins(votes), test.most_losses(votes)
    if hardiest and hardiest.losses:
        margin = f"survives {count(hardiest.losses, 'loss', 'losses')} ({hardiest.wins}W/{hardiest.losses}L)"
    else:
        margin = "one tie fails it" if votes == test.floor else "one loss fails it"
    power = test.power(votes)
    chance = "over 99%" if power >= 0.995 else f"{power:.0%}"
    if power < TARGET_POWER and (needed := _votes_needed(test)):
        chance += f"; {needed} votes reach {TARGET_POWER:.0%}"
    return f"{weakest}; {margin}", chance


@cache
def _votes_needed(test: SignTest) -> int | None:
    needed = test.votes_needed()
    return needed[1] if needed else None


def ratchet_sentence(report: Report) -> str:
    ratchet = report.ratchet
    if not ratchet.moved:
        return f"{count(ratchet.remaining, 'entry', 'entries')}{', unchanged' if report.base else ''}."
    dropped = [path for path in ratchet.removed if path not in ratchet.paid_off]
    changes = (
        ("reached the floor", ratchet.paid_off),
        ("removed", dropped),
        ("renamed", ratchet.renamed.values()),
        ("added", ratchet.added),
    )
    parts = [f"{series(map(short_name, paths), most=8)} {verb}" for verb, paths in changes if paths]
    before = ratchet.remaining - len(ratchet.added) + len(ratchet.removed)
    return f"{before} → {ratchet.remaining}: {'; '.join(parts)}{'' if ratchet.added else '; nothing added'}."


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")
