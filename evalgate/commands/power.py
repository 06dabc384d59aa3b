"""Say how many stimuli a suite needs, how likely a good skill is to pass, or whether some votes pass."""

import argparse
import json
import os
import re
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from evalgate.base import limits, signtest
from evalgate.base.signtest import TARGET_POWER, SignTest, Tally
from evalgate.base.wording import count, quote
from evalgate.commands.arguments import Parser, bounded
from evalgate.config.settings import CONFIG_FILE, WITH_POLICY, Config
lazy from evalgate.config.reading import make_config, parse_config, read_setting
lazy from evalgate.repo.git import open_repository
lazy from evalgate.repo.work_tree import WorkTree

_CHART_ROWS = 12
_BAR_WIDTH = 40
_GOOD_ODDS = f"an {TARGET_POWER:.0%} chance of passing"


def add_arguments(parser: Parser) -> None:
    rate = bounded(float, 0.0, 1.0)
    parser.add_argument(
        "--votes", type=bounded(int, 1, limits.VOTES), metavar="N", help="show the chance of passing with N votes"
    )
    parser.add_argument("--record", type=_record, metavar="W/T/L", help="say whether these wins, ties and losses pass")
    configured = f"default: that of {CONFIG_FILE}, or"
    parser.add_argument(
        "--win-rate",
        type=rate,
        metavar="P",
        help=f"the share of wins, leaving ties out ({configured} {signtest.WIN_RATE})",
    )
    parser.add_argument(
        "--tie-rate", type=rate, metavar="P", help=f"the share of ties ({configured} {signtest.TIE_RATE})"
    )
    parser.add_argument(
        "--net-win",
        type=rate,
        default=signtest.NET_WIN,
        metavar="P",
        help="how far wins must exceed losses, as a share of all votes (default: %(default)s)",
    )
    parser.add_argument(
        "--alpha",
        type=bounded(float, signtest.SMALLEST_ALPHA, 0.999),
        metavar="P",
        help=f"the highest accepted chance of passing by luck ({configured} {signtest.ALPHA})",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(options: Namespace) -> int:
    config = _config()
    test = SignTest(
        options.alpha or config.alpha,
        options.net_win,
        win_rate=config.win_rate if options.win_rate is None else options.win_rate,
        tie_rate=config.tie_rate if options.tie_rate is None else options.tie_rate,
    )
    answer: dict[str, Any] = {
        "alpha": test.alpha,
        "net_win": test.net_win,
        "win_rate": test.win_rate,
        "tie_rate": test.tie_rate,
    }
    if options.record:
        answer |= options.record._asdict() | {"p_value": options.record.p_value, "passes": test.passes(options.record)}
    if options.votes:
        answer |= {"votes": options.votes, "power": test.power(options.votes)}
    if not (options.record or options.votes):
        needed = test.votes_needed() or (None, None)
        answer |= {"votes_needed": needed[0], "votes_stable": needed[1]}
    print(json.dumps(answer) if options.format == "json" else "\n".join(_in_words(answer, test, options.record)))
    return 0


def _record(text: str) -> Tally:
    found = re.fullmatch(r"(?i)([0-9]{1,5})W?/([0-9]{1,5})T?/([0-9]{1,5})L?", text.strip())
    if not found or not 0 < sum(map(int, found.groups())) <= limits.VOTES:
        raise argparse.ArgumentTypeError(
            f"{quote(text)} is not wins/ties/losses of 1 to {limits.VOTES:,} votes, such as 7/2/1"
        )
    return Tally(*map(int, found.groups()))


def _config() -> Config:
    """That of the repository around the working directory, if there is one with a config."""
    folder = os.getcwd()
    while not os.path.lexists(f"{folder}/.git") and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    if not os.path.isfile(f"{folder}/{CONFIG_FILE}"):
        return Config({}, WITH_POLICY)
    source = read_setting(WorkTree(open_repository()), CONFIG_FILE)
    return make_config(parse_config(source) if source else {})


def _in_words(answer: dict[str, Any], test: SignTest, record: Tally | None) -> Iterator[str]:
    if record:
        yield _verdict(record, test)
    if record and "power" not in answer:
        return
    skill = f"A skill that {test.assumption},"
    marked = answer.get("votes") or answer["votes_needed"]
    if "power" in answer:
        yield f"{skill} passes {answer['power']:.1%} of the time with {count(marked, 'vote')}."
    elif marked:
        yield f"{skill} needs {count(marked, 'stimulus', 'stimuli')} for {_GOOD_ODDS}."
        if answer["votes_stable"] > marked:
            yield f"The chance dips below that again, and holds from {answer['votes_stable']} on."
    else:
        yield f"{skill} does not reach {_GOOD_ODDS} within {signtest.SEARCH_LIMIT:,} stimuli."
        if not test.is_within_reach:
            yield f"Its wins are not expected to exceed its losses by more than {test.net_win:.0%} of all votes."
    yield ""
    yield from _chart(test, marked or 0)


def _verdict(record: Tally, test: SignTest) -> str:
    net, is_significant = (record.wins - record.losses) / sum(record), record.p_value <= test.alpha
    significance = f"p = {record.p_value:.4g} is {'within' if is_significant else 'above'} alpha {test.alpha:g}"
    floor = f"wins minus losses are {net:.0%} of the votes, where {test.net_win:.0%} is needed"
    return f"{record} {'passes' if test.passes(record) else 'fails'}: {significance}, and {floor}."


def _chart(test: SignTest, marked: int) -> Iterator[str]:
    top = max(marked * 4 // 3, 4 * test.floor) if marked else 200
    step = -(-(top - test.floor) // _CHART_ROWS)
    target = round(TARGET_POWER * _BAR_WIDTH)
    yield f"votes  power  {'':{target}}{TARGET_POWER:.0%}"
    for votes in sorted({*range(test.floor, top + 1, step), marked} - {0}):
        power = test.power(votes)
        length = round(power * _BAR_WIDTH)
        bar = "█" * length if length > target else ("█" * length).ljust(target) + "┊"
        yield f"{votes:5}  {power:5.0%}  {bar}{' ◀' if votes == marked else ''}"
