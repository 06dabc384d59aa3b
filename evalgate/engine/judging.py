"""Problems into findings. Versions, levels, suppressions and "one defect, one finding" apply here, once."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.finding import Finding, Problem, Severity
from evalgate.base.repair import NO_REPAIR, Repair
from evalgate.base.source import Span
from evalgate.base.versions import ALWAYS, Dialect
from evalgate.base.wording import quote
from evalgate.config.settings import CONFIG_FILE, Config
from evalgate.engine.suppressing import Suppressions
from evalgate.evidence.facts import Facts, RepositoryFacts
from evalgate.readers.defects import RepeatedKey, of_type
from evalgate.readers.suppressions import Suppression
from evalgate.rules import RULES
from evalgate.rules.base import Rule, Subject
from evalgate.vally.model.suite import Suite
from evalgate.vally.versions import NEWEST, UNPINNED

_OF_CHECK = (Subject.SUITE, Subject.REPOSITORY, Subject.SUPPRESSIONS)


class Judgement(NamedTuple):
    findings: list[Finding]
    suppressed: list[Finding]
    suppressions_used: list[Suppression]
    suppressions_written: list[Suppression]
    outdated_forms: int
    """How many would stop the spec from loading in a newer Vally."""


class Rated(NamedTuple):
    rule: Rule
    problem: Problem
    level: Severity


def judge_suite(suite: Suite, facts: Facts, config: Config) -> Judgement:
    return judge(raised_by(Subject.SUITE, config, suite, facts), config, suite, reports_unused=suite.readable)


def judge_for_repairs(suite: Suite, facts: Facts, config: Config) -> list[Finding]:
    """What `judge_suite` finds with the rules that can repair, or that stop an upgrade. The others only cost time."""
    needed = {rule.id for rule in RULES.values() if rule.repairs or rule.stops_loading}
    levels = {name: level if name in needed else Severity.OFF for name, level in config.levels.items()}
    return judge(raised_by(Subject.SUITE, config._replace(levels=levels), suite, facts), config, suite).findings


def judge_repository(facts: RepositoryFacts, config: Config) -> Judgement:
    return judge(raised_by(Subject.REPOSITORY, config, facts), config)


def raised_by(subject: Subject, config: Config, *inputs: object) -> Iterator[tuple[Rule, Problem]]:
    for rule in RULES.values():
        if rule.subject is subject and config.levels[rule.id]:
            for problem in islice(rule.check(*inputs), limits.FINDINGS_PER_RULE):
                yield rule, problem


def judge(
    raised: Iterable[tuple[Rule, Problem]],
    config: Config,
    suite: Suite | None = None,
    *,
    reports_unused: bool = False,
    subjects: Container[Subject] = _OF_CHECK,
) -> Judgement:
    """`subjects` are those of the rules that were run."""
    suppressions = Suppressions(suite.source, suite.document.root) if suite else Suppressions()
    dialect = suite.dialect if suite else UNPINNED
    standing: list[Rated] = []
    suppressed: list[Rated] = []
    outdated: set[tuple[str, int]] = set()
    for rule, problem in raised:
        is_suppressed = suppressions.suppresses(rule, problem)
        if problem.versions is ALWAYS or dialect.may(problem.versions):
            (suppressed if is_suppressed else standing).append(_rate(rule, problem, config, dialect))
        elif rule.stops_loading and NEWEST in problem.versions.holds:
            outdated.add((problem.span.source.path, problem.span.start))
    if reports_unused:
        live = (each for each in suppressions.own if _is_live(each.rule, config, subjects))
        unused = [each for each in live if each not in suppressions.used]
        standing += [_rate(*each, config, dialect) for each in raised_by(Subject.SUPPRESSIONS, config, unused)]
    findings = _findings(_without_masked(standing), suite)
    return Judgement(findings, _findings(suppressed, suite), [*suppressions.used], suppressions.written, len(outdated))


def _is_live(rule_id: str, config: Config, subjects: Container[Subject]) -> bool:
    """Whether this run could have raised what a suppression names. A name that is no rule is always wrong."""
    return rule_id not in RULES or (RULES[rule_id].subject in subjects and bool(config.levels[rule_id]))


def _rate(rule: Rule, problem: Problem, config: Config, dialect: Dialect) -> Rated:
    """An error must be certain, unless the config sets the level of a problem that may hold in every version."""
    level, versions = config.levels[rule.id], problem.versions
    is_sure = versions is ALWAYS or dialect.surely(versions)
    if not (is_sure and problem.is_certain) and not (rule.id in config.rules and dialect.always(versions)):
        level = min(level, Severity.WARNING)
    if not is_sure:
        unsure = dialect.name(versions._replace(holds=versions.sure), having=False)
        doubt = f"not confirmed for {unsure}" if dialect.always(versions) else f"in {dialect.name(versions)}"
        problem = problem._replace(message=f"{problem.message} ({doubt})", subject=problem.identity)
    return Rated(rule, problem, level)


def _without_masked(rated: list[Rated]) -> Iterator[Rated]:
    """Drop each problem that assumes some text to mean what it says, where one as severe shows that it does not."""
    masks: dict[object, list[tuple[int, Severity, str]]] = {}

    def is_masked(span: Span, rule: Rule, level: Severity) -> bool:
        marks = masks.get(span.source, [])
        first = bisect_left(marks, (span.start,))
        return any(
            start < span.end and severity >= level and RULES[other].can_mask(rule)
            for start, severity, other in marks[first : first + 16]
        )

    # Those that assume nothing go first, so that a masked problem masks nothing itself.
    for each in sorted(rated, key=lambda each: (bool(each.problem.assumes), not each.rule.masks)):
        rule, problem, level = each
        if not (masks and any(is_masked(span, rule, level) for span in problem.assumes)):
            if rule.masks and not problem.is_contained:
                marks, mark = masks.setdefault(problem.span.source, []), (problem.span.start, level, rule.id)
                marks.insert(bisect_left(marks, mark), mark)
            yield each


def _findings(rated: Iterable[Rated], suite: Suite | None) -> list[Finding]:
    """Aliases and param combinations raise one problem several times, and it is kept once."""
    stimuli = sorted({each.node.start: each for each in reversed(suite.stimuli)}.items()) if suite else []
    starts = [start for start, _ in stimuli]

    def stimulus_at(span: Span) -> str | None:
        index = bisect_right(starts, span.start) if suite and span.source is suite.source else 0
        return stimuli[index - 1][1].name if index and span.start <= stimuli[index - 1][1].node.entry.end else None

    repeats = of_type(RepeatedKey, suite.document.defects) if suite else []
    repeated = {span.start for each in repeats for span in (each.span, each.first)}
    findings: dict[object, Finding] = {}
    for rule, problem, level in rated:
        span, related, message = problem.span, problem.related, problem.message
        stimulus = stimulus_at(related.span if related and suite and span.source is not suite.source else span)
        if problem.stimulus:
            stimulus, extent = problem.stimulus
            if span.source is extent.source and not extent.start <= span.start <= extent.end:  # behind an alias
                message += f" (in {quote(stimulus)})"
        key = (rule.id, span.source.path, span.start, message)
        if key not in findings:
            findings[key] = Finding(
                rule.id,
                level,
                span.locate(),
                message,
                _with_switch(problem.help, rule) if rule.policy and level > Severity.NOTICE else problem.help,
                (related.span.locate(), related.label) if related else None,
                suite.path if suite else None,
                stimulus,
                problem.identity,
                _repair_of(problem, suite, repeated) if rule.repairs else NO_REPAIR,
                absent=problem.absent,
            )
    return list(findings.values())


def _repair_of(problem: Problem, suite: Suite | None, repeated_keys: set[int]) -> Repair:
    """Of a suite's files `fix` edits only the spec, and it cannot know which of two equal keys is meant."""
    is_elsewhere = suite is not None and problem.span.source is not suite.source
    return NO_REPAIR if is_elsewhere or problem.span.start in repeated_keys else problem.repair


def _with_switch(remedy: str, rule: Rule) -> str:
    return f"{remedy} (or turn this policy rule off in `{CONFIG_FILE}`, with `rules: {{{rule.id}: off}}`)"
