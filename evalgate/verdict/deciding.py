"""The state that a suite's votes earn, with its reason and the next step."""

from collections import Counter
from collections.abc import Iterator

from evalgate.base.signtest import SignTest, Tally
from evalgate.base.wording import count, series
from evalgate.vally.results.votes import StimulusRuns
from evalgate.verdict.report import Explanation, Step, VerdictState
from evalgate.verdict.voting import tally_of


def decide(stimuli: list[StimulusRuns], gaps: list[Explanation], test: SignTest) -> tuple[VerdictState, Explanation]:
    """The first state that fits."""
    tally = tally_of(stimuli)
    votes = sum(tally)
    if gaps:
        return VerdictState.INCONCLUSIVE, gaps[0]._replace(reason="; ".join(gap.reason for gap in gaps))
    if broken := [each.name for each in stimuli if each.breaks_guard]:
        reason = f"the skill activated on the dormancy {'guards' if broken[1:] else 'guard'} {series(broken, most=5)}"
        remedy = "narrow its `description`, so that it stays out of such requests"
        return VerdictState.GUARD_FAILED, Explanation(reason, Step.SKILL, remedy)
    if votes < test.floor:
        reason = f"with {count(votes, 'vote')}, no result can pass: the floor is {test.floor}"
        remedy = f"it needs at least {test.floor - votes} more; `runs` and dormancy guards add no votes"
        return VerdictState.UNDERPOWERED, Explanation(reason, Step.STIMULI, remedy)
    if test.passes(tally):
        return VerdictState.PASS, Explanation(f"the treatment is better by more than luck: {_figures(tally)}")
    if test.passes(tally.mirrored):
        reason = f"the treatment is worse by more than luck: {_figures(tally.mirrored, 'losses')}"
        return VerdictState.REGRESSION, Explanation(reason, *_remedy_for_losses(stimuli))
    reason = f"{_shortfall(tally, test)}; {_nearest_pass(tally, test)} would have passed, and the skill may still help"
    return VerdictState.UNPROVEN, Explanation(reason, *_remedy_for_unproven(stimuli, tally, test))


def _figures(tally: Tally, lead: str = "wins") -> str:
    return f"p = {tally.p_value:.3g}, with net {lead} of {(tally.wins - tally.losses) / sum(tally):.0%}"


def _shortfall(tally: Tally, test: SignTest) -> str:
    if tally.wins <= tally.losses:
        return "the treatment wins no more stimuli than it loses" if tally.losses else "every stimulus ties"
    if tally.p_value > test.alpha:
        return f"p = {tally.p_value:.3g} is above alpha {test.alpha:g}"
    return f"net wins of {(tally.wins - tally.losses) / sum(tally):.1%} are below the {test.net_win:.0%} that is needed"


def _nearest_pass(tally: Tally, test: SignTest) -> Tally:
    """With the fewest votes turned into wins. There is one, as the votes meet the floor."""
    wins, ties, losses = tally
    while not test.passes(Tally(wins, ties, losses)):
        from_tie = Tally(wins + 1, ties - 1, losses)
        turns_tie = not losses or (ties and test.passes(from_tie))
        wins, ties, losses = from_tie if turns_tie else (wins + 1, ties, losses - 1)
    return Tally(wins, ties, losses)


def _remedy_for_losses(stimuli: list[StimulusRuns]) -> tuple[Step, str]:
    lost = [each for each in stimuli if each.vote == "loss"]
    if 2 * sum(bool(each.timeouts) for each in lost) > len(lost):
        return Step.SKILL, "most of its losses ran out of time, so make it quicker or allow more time"
    return Step.SKILL, "read the losing trials in Vally's report, and remove what misleads the agent"


def _remedy_for_unproven(stimuli: list[StimulusRuns], tally: Tally, test: SignTest) -> tuple[Step, str]:
    """More stimuli, if up to twice as many of the same kind would pass. Otherwise, what holds back most of them."""
    votes = sum(tally)
    for more in range(1, votes + 1):
        wins, losses = tally.wins * (votes + more) // votes, -(-tally.losses * (votes + more) // votes)
        if test.passes(Tally(wins, votes + more - wins - losses, losses)):
            return Step.STIMULI, f"the votes lean the right way, and at these rates about {more} more would pass"
    behind = [each for each in stimuli if each.vote in ("tie", "loss")]
    (step, remedy), times = Counter(next(_obstacles(each)) for each in behind).most_common(1)[0]
    return step, remedy.format(f"{times} of {count(votes, 'stimulus', 'stimuli')}")


def _obstacles(runs: StimulusRuns) -> Iterator[tuple[Step, str]]:
    """What keeps a stimulus from winning, the most basic first."""
    if runs.timeouts:
        yield Step.EVAL, "runs time out on {}, so allow more time or shrink the task"
    if runs.never_activates and not runs.is_loaded:
        yield Step.RUN, "the treatment did not load the skill on {}, so add it to the variant's `skills`"
    if runs.never_activates:
        yield Step.SKILL, "it never activated on {}, so make its `description` name such requests"
    if runs.is_too_easy:
        yield Step.EVAL, "the baseline already passes {}, so make them harder"
    if runs.disagrees:
        yield Step.EVAL, "runs disagree on {}, so sharpen the prompt and the rubric"
    if runs.vote == "loss":
        yield Step.SKILL, "it loses on {}, so read those trials in Vally's report"
    if runs.always_fails:
        yield Step.FIXTURE, "both arms always fail {}, so check that the task can be done and that the graders can pass"
    yield Step.SKILL, "it makes no difference on {}, so teach it what the baseline does not know"
