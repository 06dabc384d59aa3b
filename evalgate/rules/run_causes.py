"""Why a finished run did not pass. `evalgate verdict` raises these, and only for a verdict other than `pass`."""

from evalgate.base.finding import Problem
from evalgate.base.wording import series
from evalgate.rules.base import WARNING, Problems, Subject, rule
lazy from evalgate.vally.results.votes import StimulusRuns


@rule("guard-activated", WARNING, subject=Subject.RUN)
def guard_activated(runs: StimulusRuns) -> Problems:
    """The skill activated on a dormancy guard.

    `evalgate verdict` finds this. A guard is a request that the skill must stay out of. One activation in any run
    makes the verdict `guard-failed`. Turning this rule off hides the finding, and leaves the verdict as it is.

    Remedy: Narrow the skill's `description`, or say in it when the skill does not apply.

    Fails:
        - name: Write a haiku  # <-
          tags: {expect_activation: "false"}
          # baseline runs:  pass, pass
          # treatment runs: pass, pass (skill activated)
    Passes:
        - name: Write a haiku
          tags: {expect_activation: "false"}
          # baseline runs:  pass, pass
          # treatment runs: pass, pass (skill not activated)
    """
    if runs.breaks_guard:
        yield from _on(runs, "the skill activated on this dormancy guard", "narrow the skill's `description`")


@rule("never-activated", WARNING, subject=Subject.RUN)
def never_activated(runs: StimulusRuns) -> Problems:
    """The skill activated in no run of a stimulus.

    `evalgate verdict` finds this. Both arms then work without the skill, so the vote is left to chance.

    Remedy: Make the skill's `description` name this kind of request. If the treatment did not load the skill at all,
    add it to the variant's `skills`.

    Fails:
        - name: Explain a rounding error  # <-
          # baseline runs:  fail, fail
          # treatment runs: fail, pass (skill not activated)
    Passes:
        - name: Explain a rounding error
          # baseline runs:  fail, fail
          # treatment runs: fail, pass (skill activated)
    """
    if runs.never_activates and not runs.is_loaded:
        message = "the skill never activated, because the treatment did not load it"
        yield from _on(runs, message, "add the skill to the variant's `skills`")
    elif runs.never_activates:
        remedy = "make the skill's `description` name this kind of request"
        yield from _on(runs, "the skill never activated, so this vote says nothing about it", remedy)


@rule("baseline-passes", WARNING, subject=Subject.RUN)
def baseline_passes(runs: StimulusRuns) -> Problems:
    """The baseline already passes a stimulus, and every run ties.

    `evalgate verdict` finds this. The agent does not need the skill for this task, so the stimulus can never be a win.

    Remedy: Make the task harder, or grade what only the skill teaches.

    Fails:
        - name: Explain a rounding error  # <-
          # baseline runs:  pass, pass
          # treatment runs: pass, pass
    Passes:
        - name: Explain a rounding error
          # baseline runs:  pass, fail
          # treatment runs: pass, pass
    """
    if runs.is_too_easy:
        remedy = "make the task harder, or grade what only the skill teaches"
        yield from _on(runs, "the baseline already passes, and every run ties", remedy)


@rule("both-arms-fail", WARNING, subject=Subject.RUN)
def both_arms_fail(runs: StimulusRuns) -> Problems:
    """A stimulus fails its graders in every run, with and without the skill.

    `evalgate verdict` finds this. Often the task cannot be done with the files given, or a grader asks for something
    that a right answer does not have.

    Remedy: Check the fixture, and try a right answer against the graders.

    Fails:
        - name: Explain a rounding error  # <-
          # baseline runs:  fail, fail
          # treatment runs: fail, fail
    Passes:
        - name: Explain a rounding error
          # baseline runs:  fail, fail
          # treatment runs: fail, pass
    """
    if runs.always_fails:
        remedy = "check that the fixture allows the task, and that a right answer passes the graders"
        yield from _on(runs, "both arms fail the graders in every run", remedy)


@rule("runs-time-out", WARNING, subject=Subject.RUN)
def runs_time_out(runs: StimulusRuns) -> Problems:
    """Runs of a stimulus reach a time limit.

    `evalgate verdict` finds this. A run that reaches `timeout` leaves no result, so the verdict is inconclusive. One
    that reaches `max_agent_duration` is graded as it stands, and usually loses.

    Remedy: Raise the limit, or shrink the task.

    Fails:
        - name: Explain a rounding error  # <-
          # baseline runs:  fail, fail
          # treatment runs: pass, timeout
    Passes:
        - name: Explain a rounding error
          # baseline runs:  fail, fail
          # treatment runs: pass, pass
    """
    for limit, arms in runs.timeouts.items():
        yield from _on(runs, f"runs time out in {arms}", f"raise `{limit}`, or shrink the task")


@rule("grader-errored", WARNING, subject=Subject.RUN)
def grader_errored(runs: StimulusRuns) -> Problems:
    """A grader ended in an error.

    `evalgate verdict` finds this. Vally counts that as a failed trial, although the answer was never graded. Where the
    graders vote and that run could turn the vote, the verdict is inconclusive.

    Remedy: Read the grader's `evidence` in `results.jsonl`, and mend its config or its credentials.

    Fails:
        - name: Explain a rounding error  # <-
          # baseline runs:  grader error, fail
          # treatment runs: pass, pass
    Passes:
        - name: Explain a rounding error
          # baseline runs:  fail, fail
          # treatment runs: pass, pass
    """
    if kinds := runs.broken_graders:
        message = f"the {series(kinds)} grader ended in an error, which Vally counts as a failure"
        yield from _on(runs, message, "mend the grader; its `evidence` in `results.jsonl` has the error")


@rule("runs-disagree", WARNING, subject=Subject.RUN)
def runs_disagree(runs: StimulusRuns) -> Problems:
    """The runs of a stimulus disagree.

    `evalgate verdict` finds this. Some win and some lose, or the judge changes its answer when the two arms swap
    places. The vote could easily go the other way next time.

    Remedy: Sharpen the prompt and the rubric, or raise `runs`.

    Fails:
        - name: Explain a rounding error  # <-
          # baseline runs:  fail, pass
          # treatment runs: pass, fail
    Passes:
        - name: Explain a rounding error
          # baseline runs:  fail, pass
          # treatment runs: pass, pass
    """
    if runs.disagrees:
        how = (
            "some win and some lose"
            if runs.tally.wins and runs.tally.losses
            else "the judge changes its answer when the two runs swap places"
        )
        yield from _on(runs, f"runs disagree: {how}", "sharpen the prompt and the rubric, or raise `runs`")


@rule("stimulus-lost", WARNING, subject=Subject.RUN)
def stimulus_lost(runs: StimulusRuns) -> Problems:
    """The agent does worse on a stimulus with the skill than without it, for no other visible reason.

    `evalgate verdict` finds this. The skill was active, the runs finished in time and none of them won. The skill
    probably misleads the agent here.

    Remedy: Read the trials in Vally's report, and mend the skill.

    Fails:
        - name: Explain a rounding error  # <-
          # baseline runs:  pass, pass
          # treatment runs: fail, fail
    Passes:
        - name: Explain a rounding error
          # baseline runs:  pass, pass
          # treatment runs: pass, pass
    """
    if runs.vote == "loss" and not (runs.never_activates or runs.timeouts or runs.disagrees):
        remedy = "read its trials in Vally's report, and remove from the skill what misleads the agent"
        yield from _on(runs, "the treatment does worse than the baseline", remedy)


@rule("trials-incomplete", WARNING, subject=Subject.RUN)
def trials_incomplete(runs: StimulusRuns) -> Problems:
    """Trials of a stimulus crashed, are missing or are repeated.

    `evalgate verdict` finds this. The verdict is then inconclusive. If every trial crashed in both arms, the fixture
    or the set-up is the likely cause. Turning this rule off hides the finding, and leaves the verdict as it is.

    Remedy: Read each trial's `error` in `results.jsonl`, and give evalgate the results of one whole run.

    Fails:
        - name: Explain a rounding error  # <-
          # baseline runs:  crash, crash
          # treatment runs: crash, crash
    Passes:
        - name: Explain a rounding error
          # baseline runs:  fail, fail
          # treatment runs: pass, pass
    """
    if runs.always_crashes:
        remedy = "mend the fixture or the set-up; the `error` of each trial is in `results.jsonl`"
        yield from _on(runs, "every trial crashed in both arms", remedy)
    elif arms := runs.crashes:
        yield from _on(
            runs, f"trials crashed in {arms}", "read their `error` in `results.jsonl`, and run the suite again"
        )
    elif len(runs.pairs) < runs.planned and not runs.timeouts:
        yield from _on(runs, "trials are missing or repeated", "give the results of one whole run")


def _on(runs: StimulusRuns, message: str, remedy: str) -> Problems:
    if runs.span:
        yield Problem(runs.span, message, remedy, stimulus=(runs.name, runs.span))
