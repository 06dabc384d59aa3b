import json
import math
import random

import pytest

from evalgate.base.signtest import SignTest, Tally


def power(repo, *arguments):
    return json.loads(repo.run("power", "--format", "json", *arguments).out)


@pytest.mark.parametrize(
    ("record", "p_value", "passes"),
    [
        ("4/0/0", 0.0625, False),
        ("5W/3T/0L", 0.03125, True),
        ("6/0/1", 0.0625, False),
        ("7/0/1", 0.03515625, True),
        ("5/21/0", 0.03125, False),
    ],
)
def test_records(repo, record, p_value, passes):
    answer = power(repo, "--record", record)
    assert (answer["p_value"], answer["passes"]) == (p_value, passes)
    assert ("passes" if passes else "fails") in repo.run("power", "--record", record).out


@pytest.mark.parametrize(("rate", "votes"), [(0.6, 158), (0.65, 69), (0.7, 37), (0.75, 23), (0.8, 18), (0.9, 8)])
def test_votes_needed(repo, rate, votes):
    answer = power(repo, "--win-rate", str(rate), "--tie-rate", "0", "--net-win", "0")
    assert answer["votes_needed"] == votes
    test, stable = SignTest(net_win=0, win_rate=rate, tie_rate=0), answer["votes_stable"]
    assert test.power(stable - 1) < 0.8 <= min(test.power(count) for count in range(stable, 500))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--votes 5", 0.018),
        ("--votes 16 --tie-rate 0.3", 0.861),
        ("--votes 158 --win-rate 0.6 --tie-rate 0", 0.522),
        ("--votes 158 --win-rate 0.6 --tie-rate 0 --net-win 0", 0.806),
    ],
)
def test_power(repo, arguments, expected):
    assert round(power(repo, *arguments.split())["power"], 3) == expected


def test_a_skill_below_the_practical_floor_never_gets_there(repo):
    assert power(repo, "--win-rate", "0.6")["votes_needed"] is None
    assert "not expected to exceed its losses" in repo.run("power", "--win-rate", "0.6").out


def test_the_chart_marks_the_answer(repo):
    assert [line.split()[:2] for line in repo.run("power").out.splitlines() if "◀" in line] == [["21", "82%"]]


def test_alpha_comes_from_the_config(repo):
    repo.write(".evalgate.yaml", "alpha: 0.01")
    assert not power(repo, "--record", "6/0/0")["passes"]


@pytest.mark.parametrize(
    "arguments", ["--record 1/2", "--record 0/0/0", "--votes 0", "--win-rate 1.5", "--tie-rate nan"]
)
def test_bad_usage(repo, arguments):
    assert repo.run("power", *arguments.split()).status == 2


@pytest.mark.parametrize("seed", range(20))
def test_power_equals_the_sum_over_all_records(seed):
    chance = random.Random(seed)
    alpha, votes, win, tie = (
        chance.choice([0.01, 0.05, 0.25]),
        chance.randint(1, 40),
        chance.random(),
        chance.choice([0, 0.3, 1]),
    )
    test, total = SignTest(alpha, win_rate=win, tie_rate=tie), 0
    for wins in range(votes + 1):
        for losses in range(votes - wins + 1):
            record = Tally(wins, votes - wins - losses, losses)
            p_value = sum(math.comb(wins + losses, count) for count in range(wins, wins + losses + 1)) / 2 ** (
                wins + losses
            )
            assert record.p_value == p_value
            assert test.passes(record) == (p_value <= alpha and 5 * (wins - losses) >= votes)
            ways = math.comb(votes, wins) * math.comb(votes - wins, losses)
            total += (
                test.passes(record)
                * ways
                * ((1 - tie) * win) ** wins
                * ((1 - tie) * (1 - win)) ** losses
                * tie**record.ties
            )
    assert test.power(votes) == pytest.approx(total, abs=1e-9)


def test_the_configured_rates_replace_the_assumed_ones_everywhere(repo):
    repo.write(".evalgate.yaml", "win-rate: 0.95\ntie-rate: 0.2")
    assert [power(repo)[key] for key in ("win_rate", "tie_rate", "votes_stable")] == [0.95, 0.2, 9]
    assert power(repo, "--tie-rate", "0")["tie_rate"] == 0
    assert "9 voting stimuli" in repo.run("new", "shop/cart-totals").out
    assert (
        "wins 95% of the votes that are not ties, with 20% ties"
        in repo.run("check", "--all", "--format", "markdown").out
    )
