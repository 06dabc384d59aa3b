"""The pipeline: select, load, gather, judge, compare, report."""

from functools import partial

from evalgate.base.parallel import parallel_map
from evalgate.config.sides import Choices
from evalgate.engine.change import UNTRACKED_RULES, Scope
from evalgate.engine.comparison import Comparison, compare, in_order, inheriting, renamed_stimuli, unchanged
from evalgate.engine.missing_files import with_shared_hints
from evalgate.engine.notes import notes_on
from evalgate.engine.report import Report, SuiteSummary
from evalgate.engine.repository import SuiteResult, check_repository, ratchet_of
from evalgate.engine.selection import Selection, Selector
from evalgate.engine.snapshot import Snapshot, open_snapshots
from evalgate.repo.revision import Revision
from evalgate.vally.model.suite import Suite


def check(
    revision: Revision, selection: Selection, choices: Choices, *, strict: bool = False, only_new: bool = False
) -> Report:
    head, base = open_snapshots(revision, choices)
    selector = Selector(revision, head, base, selection)
    results = parallel_map(partial(check_suite, selector), selector.candidates())
    repository = check_repository(selector, results)

    in_scope = [result for result in results if result.summary]
    findings, fixed, suppressions = in_order([*(result.comparison for result in in_scope), repository])
    summaries = sorted(result.summary for result in in_scope if result.summary)
    return Report(
        findings=with_shared_hints(findings),
        fixed=[finding for finding in fixed if head.config.levels[finding.rule]],
        suites=summaries,
        total_suites=len(head.specs),
        selection="all" if selector.takes_everything else "changed" if selection.changes else "paths",
        base=revision.base.commit if revision.base else None,
        ratchet=ratchet_of(selector, results),
        loosened=list(head.loosened),
        new_suppressions=suppressions,
        notes=notes_on(summaries, sum(result.outdated_forms for result in in_scope)),
        test=head.test,
        has_floor=bool(head.config.levels["underpowered"]),
        strict=strict,
        only_new=only_new,
    )


def check_suite(selector: Selector, spec: str) -> SuiteResult:
    head, change = selector.head, selector.change
    suite = head.suite(spec)
    effect = selector.effect_on(suite)
    scope = selector.scope_of(suite, effect)
    skills = set() if spec in head.floor_only else head.layout.skills.measured_by(suite)
    result = SuiteResult(spec, suite.known_votes, suite.known_votes, skills)
    if scope is Scope.NONE:
        return result

    judgement = head.judge(suite)
    if change is None:
        comparison = Comparison(judgement.findings)
    elif effect is Scope.NONE:
        comparison = unchanged(judgement)
    else:
        old = change.at_base(spec)
        comparison = compare(judgement, change.base.judge(old) if old else None, renamed_stimuli(old, suite))
        if effect is not Scope.CHANGED and not change.may_expose_untracked(suite):
            comparison = inheriting(comparison, UNTRACKED_RULES)  # no commit shows the ignored files on this disk
        result = result._replace(votes_at_base=old.known_votes if old else None)
    if not suite.readable:
        comparison = comparison._replace(fixed=())  # what can no longer be seen is not fixed
    if scope is not Scope.CHANGED:
        comparison = comparison._replace(findings=[finding for finding in comparison.findings if finding.new])
    if scope is Scope.AFFECTED and not comparison.findings:
        return result
    summary = _summary(head, suite, scope, result.votes_at_base if change else None)
    return result._replace(summary=summary, comparison=comparison, outdated_forms=judgement.outdated_forms)


def _summary(head: Snapshot, suite: Suite, scope: Scope, votes_at_base: int | None) -> SuiteSummary:
    eligibility = head.floor(suite.path).eligibility(suite.votes) if suite.readable else "unreadable"
    target = (suite.target.home or ".") if suite.target and head.tree.exists(suite.target.path) else None
    return SuiteSummary(
        suite.path,
        scope.value,
        suite.votes,
        suite.guards,
        suite.runs,
        eligibility,
        votes_at_base,
        suite.dialect,
        target,
    )
