"""What the terminal and the comment both say about verdicts."""

from collections import Counter
from collections.abc import Iterable, Sequence

from evalgate.base.signtest import TARGET_POWER, Tally
from evalgate.base.wording import count
from evalgate.config.settings import CONFIG_FILE
from evalgate.verdict.report import CostChange, Verdict, VerdictReport, VerdictState

_FEWEST_VOTES_FOR_RATES = 30


def urgency(verdict: Verdict) -> tuple[bool, int]:
    return not verdict.blocks, list(VerdictState).index(verdict.state)


def arm_name(verdict: Verdict) -> tuple[str, ...]:
    """The model and the treatment, but not the model twice where a matrix cell is named after it."""
    axes = [axis for axis in verdict.treatment.split(",") if not axis.endswith(f"={verdict.model}")]
    return tuple(filter(None, (verdict.model, ",".join(axes))))


def state_counts(verdicts: Iterable[Verdict]) -> list[tuple[VerdictState, int]]:
    counts = Counter(verdict.state for verdict in verdicts)
    return [(state, counts[state]) for state in VerdictState if counts[state]]


def picture(tally: Tally, marks: Sequence[str], width: int) -> list[str]:
    """A run of marks each for wins, ties and losses: one for a vote, or to scale if there are more than `width`."""
    lengths = list(tally)
    if sum(tally) > width:
        lengths = [max(round(votes * width / sum(tally)), min(votes, 1)) for votes in tally]
        lengths[lengths.index(max(lengths))] += width - sum(lengths)
    return [mark * length for mark, length in zip(marks, lengths, strict=True)]


def cost(change: CostChange) -> str:
    """+410 tokens, +1.0 s."""
    tokens, milliseconds = change
    parts = [] if tokens is None else [f"{tokens:+z,.0f} tokens"]
    return ", ".join(parts + ([] if milliseconds is None else [f"{milliseconds / 1000:+z,.1f} s"]))


def rates_paragraph(report: VerdictReport) -> str:
    tally, win_rate, tie_rate, needed = report.rates
    if tie_rate is None:
        return "No win or tie rate was measured, as no verdict has complete votes."
    if win_rate is None:
        return f"All {count(tally.ties, 'vote')} were ties, and at that rate no number of stimuli would pass."
    text = f"Of {count(sum(tally), 'vote')}, {tie_rate:.0%} were ties, and {win_rate:.0%} of the others were wins. "
    odds = f"an {TARGET_POWER:.0%} chance of passing"
    if not needed:
        return text + f"At these rates, adding stimuli does not give {odds}."
    text += f"At these rates a suite needs {count(needed, 'stimulus', 'stimuli')} for {odds}."
    is_assumed = (round(win_rate, 2), round(tie_rate, 2)) == (report.test.win_rate, report.test.tie_rate)
    if sum(tally) >= _FEWEST_VOTES_FOR_RATES and not is_assumed:
        text += f" To plan with them, set `win-rate: {win_rate:.2f}` and `tie-rate: {tie_rate:.2f}` in `{CONFIG_FILE}`."
    return text
