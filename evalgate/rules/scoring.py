"""Thresholds and weights that let a trial pass although it should not."""

from collections.abc import Iterator, Mapping

from evalgate.base.finding import Problem, Related
from evalgate.base.wording import quote, series
from evalgate.evidence.facts import REFUSAL, Facts, Grades
from evalgate.rules.base import ERROR, WARNING, Problems, rule
from evalgate.vally.grading.static import Grade, score
from evalgate.vally.model.suite import Grader, Scoring, Stimulus, Suite
from evalgate.vally.versions import TRIAL_THRESHOLD

_DECISIVE = {
    "judge": ("prompt", "panel"),
    "`skill-invocation` grader": ("skill-invocation",),
    "`tool-calls` grader": ("tool-calls",),
}


@rule("refusal-passes", ERROR)
def refusal_passes(suite: Suite, facts: Facts) -> Problems:
    """An agent that refuses the task still reaches the suite's threshold.

    With `scoring.threshold`, a trial passes on its total score, even if some graders fail. An agent that does nothing
    passes every grader that only forbids something, and here those are enough. A grader that evalgate cannot work out
    is assumed to fail.

    Remedy: Raise the threshold, give the graders that prove the work more weight, or remove the threshold.

    Fails:
        scoring: {threshold: 0.6}
        stimuli:
          - name: Rounding  # <-
            prompt: Why is order 7 a cent off?
            graders:
              - type: exit-success
              - {type: output-not-contains, config: {substring: password}}
              - {type: output-contains, config: {substring: rounding}}
    Passes:
        scoring: {threshold: 0.9}
        stimuli:
          - name: Rounding
            prompt: Why is order 7 a cent off?
            graders:
              - type: exit-success
              - {type: output-not-contains, config: {substring: password}}
              - {type: output-contains, config: {substring: rounding}}
    """
    scoring, threshold, _ = suite.scoring
    if scoring is None or threshold is None:
        return
    for stimulus, grades in facts.grades.items():
        if (reached := _passing_refusal(stimulus, grades, suite.scoring)) is not None:
            passed = [grader.type for grader, verdict in grades.refusal.items() if verdict is Grade.PASS]
            yield Problem(
                stimulus.node.span,
                f"a refusal scores {reached:.2f} against a threshold of {threshold:.2f}, "
                f'so doing nothing passes: "{REFUSAL}" satisfies {len(passed)} of {len(grades.refusal)} graders'
                + (f" ({series(dict.fromkeys(passed))})" if passed else ""),
                f"raise the threshold above {reached:.2f}, or give the graders that prove the work more weight",
                Related(scoring.fields["threshold"].span, "the threshold"),
                subject="",
                assumes=(*stimulus.grader_entries, scoring.entry),
                versions=TRIAL_THRESHOLD,
            )


def _passing_refusal(stimulus: Stimulus, grades: Grades, scoring: Scoring) -> float | None:
    """The score of a refusal that fails some grader and still reaches the threshold."""
    verdicts = set(grades.refusal.values())
    if scoring.threshold is None or verdicts <= {Grade.PASS} or Grade.ERROR in verdicts or stimulus.missing_checks:
        return None
    reached = score(grades.refusal, scoring.weights)
    return reached if reached >= scoring.threshold else None


@rule("grader-not-binding", WARNING)
def grader_not_binding(suite: Suite, facts: Facts) -> Problems:
    """A trial can pass although an important grader fails.

    With `scoring.threshold`, a trial passes on its total score. Here the other graders reach the threshold even if
    every judge, every `skill-invocation` grader or every `tool-calls` grader fails. A grader whose type is missing from
    `scoring.weights` does not count at all. If you write its weight as 0, evalgate assumes that you mean it.

    Remedy: Raise the threshold or the grader's weight, or remove the threshold so that every grader must pass.

    Fails:
        scoring: {threshold: 0.6}
        stimuli:
          - name: Rounding
            prompt: Why is order 7 a cent off?
            graders:
              - {type: output-contains, config: {substring: rounding}}
              - {type: output-contains, config: {substring: line}}
              - type: prompt  # <-
    Passes:
        scoring: {threshold: 0.7}
        stimuli:
          - name: Rounding
            prompt: Why is order 7 a cent off?
            graders:
              - {type: output-contains, config: {substring: rounding}}
              - {type: output-contains, config: {substring: line}}
              - type: prompt
    """
    scoring = suite.scoring
    if scoring.node is None or (scoring.threshold is None and not scoring.weights):
        return
    for stimulus, grades in facts.grades.items():
        if _passing_refusal(stimulus, grades, scoring) is None:
            firsts = {grader.type: grader for grader in reversed(stimulus.graders) if not grader.is_advisory}
            for grader, message, remedy, key in [*_unweighted(firsts, scoring), *_outvoted(stimulus, firsts, scoring)]:
                yield Problem(
                    grader.node.span,
                    message,
                    remedy,
                    Related(scoring.node.fields[key].span, f"the {key}"),
                    subject=grader.type,
                    assumes=(*stimulus.grader_entries, scoring.node.entry),
                    stimulus=stimulus.identity,
                    versions=TRIAL_THRESHOLD,
                )


def _unweighted(firsts: Mapping[str, Grader], scoring: Scoring) -> Iterator[tuple[Grader, str, str, str]]:
    for kind, grader in firsts.items() if scoring.weights else ():
        if kind and kind not in scoring.weights:
            effect = "its result is left out of the score"
            if scoring.threshold and any(map(scoring.weights.get, firsts)):
                effect = "a trial that fails it still scores 1.00"
            elif scoring.threshold:
                effect = "this stimulus scores 0.00 whatever the agent does"
            remedy = f"add {quote(kind)} to `weights`, with 0 if it is only for information"
            yield grader, f"{quote(kind)} has no weight, so {effect}", remedy, "weights"


def _outvoted(
    stimulus: Stimulus, firsts: Mapping[str, Grader], scoring: Scoring
) -> Iterator[tuple[Grader, str, str, str]]:
    _, threshold, weights = scoring
    for noun, kinds in _DECISIVE.items():
        counted = [firsts[kind] for kind in kinds if kind in firsts and (weights.get(kind) or not weights)]
        if threshold is None or not counted:
            continue
        verdicts = {each: Grade.FAIL if each.type in kinds else Grade.PASS for each in stimulus.graders}
        if (reached := score(verdicts, weights)) >= threshold:
            yield (
                counted[0],
                f"a trial that fails every {noun} can still pass, "
                f"with a score of {reached:.2f} against a threshold of {threshold:.2f}",
                f"raise the threshold above {reached:.2f}, or give {quote(counted[0].type)} more weight",
                "threshold",
            )
