"""The likely causes of the verdicts that do not pass, as findings on their stimuli."""

from evalgate.base.finding import Finding, Problem
from evalgate.base.wording import series
from evalgate.config.settings import Config
from evalgate.engine.judging import judge, raised_by
from evalgate.rules.base import Rule, Subject
from evalgate.vally.model.suite import Suite
from evalgate.vally.results.votes import StimulusRuns


def causes_in(suite: Suite, by_arm: dict[str, list[StimulusRuns]], config: Config) -> list[Finding]:
    """What several models or treatments have in common is said once. An arm needs no name if it is the only one."""
    arms_of: dict[tuple[Rule, Problem], list[str]] = {}
    for arm, stimuli in by_arm.items():
        for raised in (each for runs in stimuli for each in raised_by(Subject.RUN, config, runs)):
            arms_of.setdefault(raised, []).append(arm)
    merged = ((rule, _with_arms(problem, arms)) for (rule, problem), arms in arms_of.items())
    return judge(merged, config, suite).findings if arms_of else []


def _with_arms(problem: Problem, arms: list[str]) -> Problem:
    where = f" (with {series(arms)})" if any(arms) else ""
    return problem._replace(message=problem.message + where, subject=problem.message)
