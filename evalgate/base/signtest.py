"""The exact one-sided sign test and its power."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, count
from typing import NamedTuple

ALPHA = 0.05
SMALLEST_ALPHA = 1e-9
NET_WIN = 0.2
WIN_RATE = 0.9
TIE_RATE = 0.5
TARGET_POWER = 0.8
SEARCH_LIMIT = 2_000


class Tally(NamedTuple):
    wins: int
    ties: int
    losses: int

    def __str__(self) -> str:
        return f"{self.wins}W/{self.ties}T/{self.losses}L"

    @property
    def mirrored(self) -> Tally:
        """As the other side sees it."""
        return Tally(self.losses, self.ties, self.wins)

    @property
    def p_value(self) -> float:
        decided = self.wins + self.losses
        ways = total = 1
        for losses in range(self.losses):
            ways = ways * (decided - losses) // (losses + 1)
            total += ways
        return total / (1 << decided)


class SignTest:
    """A skill passes at p <= alpha with net wins of at least `net_win` of all votes.

    Power is that of a skill which ties `tie_rate` of its votes and wins `win_rate` of the others.
    """

    def __init__(
        self, alpha: float = ALPHA, net_win: float = NET_WIN, *, win_rate: float = WIN_RATE, tie_rate: float = TIE_RATE
    ) -> None:
        self.alpha = alpha
        self.net_win = net_win
        self.win_rate = win_rate
        self.tie_rate = tie_rate
        self._critical_wins: list[int] = []
        self._more_critical_wins = _critical_wins(alpha)
        self.floor = next(votes for votes in count(1) if self.passes(Tally(votes, 0, 0)))
        self.sturdy = next(
            (votes for votes in range(2, SEARCH_LIMIT) if self.passes(Tally(votes - 1, 0, 1))), SEARCH_LIMIT
        )
        """The fewest votes at which one loss is not fatal."""

    @property
    def assumption(self) -> str:
        """Follows "a skill that"."""
        return f"wins {self.win_rate:.0%} of the votes that are not ties, with {self.tie_rate:.0%} ties"

    def wins_needed(self, decided: int, votes: int) -> int:
        while len(self._critical_wins) <= decided:
            self._critical_wins.append(next(self._more_critical_wins))
        # The allowance keeps 0.2 * 15, which is 3.0000000000000004, at 3.
        return max(self._critical_wins[decided], math.ceil((decided + self.net_win * votes) / 2 - 1e-9))

    def passes(self, record: Tally) -> bool:
        return record.wins >= self.wins_needed(record.wins + record.losses, sum(record))

    def fewest_wins(self, votes: int) -> Tally | None:
        return next(filter(self.passes, (Tally(wins, votes - wins, 0) for wins in range(1, votes + 1))), None)

    def most_losses(self, votes: int) -> Tally | None:
        wins = self.wins_needed(votes, votes)
        return Tally(wins, 0, votes - wins) if wins <= votes else None

    def power(self, votes: int) -> float:
        """The chance of passing."""
        fewest_decided, chances = _binomial(votes, 1 - self.tie_rate)
        total = 0.0
        for decided, chance in enumerate(chances, fewest_decided):
            fewest_wins, at_least = _upper_tails(decided, self.win_rate)
            index = max(self.wins_needed(decided, votes) - fewest_wins, 0)
            if index < len(at_least):
                total += chance * at_least[index]
        return min(total, 1.0)

    @property
    def is_within_reach(self) -> bool:
        """Whether the expected net wins clear the practical floor, without which more votes do not help."""
        return (1 - self.tie_rate) * (2 * self.win_rate - 1) > self.net_win + 1e-9

    def votes_needed(self) -> tuple[int, int] | None:
        """The first count with the target power, and the count from which it stays there."""
        if not self.is_within_reach:
            return None
        first, last_short, comfortable = 0, 0, 0
        for votes in range(1, SEARCH_LIMIT + 1):
            power = self.power(votes)
            if power < TARGET_POWER:
                last_short = votes
            elif not first:
                first = votes
            # Power is saw-toothed, but no tooth reaches from a run this high back down to the target.
            comfortable = comfortable + 1 if power >= TARGET_POWER + 0.07 else 0
            if comfortable == 12:
                break
        return (first, last_short + 1) if last_short < SEARCH_LIMIT else None


def _critical_wins(alpha: float) -> Iterator[int]:
    """For 0, 1, 2... decided votes, the fewest wins with p <= alpha, in exact integers."""
    numerator, denominator = alpha.as_integer_ratio()
    wins, tail, edge = 1, 0, 1  # tail counts outcomes with at least `wins` wins, edge those with one win fewer
    for decided in count(1):
        yield wins
        tail = 2 * tail + edge
        edge = edge * decided // (decided - wins + 1)
        if tail * denominator > numerator << decided:
            edge = edge * (decided - wins + 1) // wins
            tail -= edge
            wins += 1


def _binomial(trials: int, rate: float) -> tuple[int, list[float]]:
    """The lowest count that is not vanishingly rare, and the chance of each count from there."""
    if rate in (0, 1):
        return trials * int(rate), [1.0]
    reach = 8 * math.sqrt(trials * rate * (1 - rate)) + 12
    lowest, highest = max(int(trials * rate - reach), 0), min(int(trials * rate + reach), trials)
    mode = min(int((trials + 1) * rate), trials)
    odds = rate / (1 - rate)
    above, below = [1.0], [1.0]
    for successes in range(mode, highest):
        above.append(above[-1] * odds * (trials - successes) / (successes + 1))
    for successes in range(mode, lowest, -1):
        below.append(below[-1] / odds * successes / (trials - successes + 1))
    weights = below[:0:-1] + above
    total = sum(weights)
    return lowest, [weight / total for weight in weights]


@cache
def _upper_tails(trials: int, rate: float) -> tuple[int, list[float]]:
    lowest, chances = _binomial(trials, rate)
    return lowest, list(accumulate(reversed(chances)))[::-1]
