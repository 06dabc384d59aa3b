"""List the rules, or say why one matters, with a failing and a passing example and the remedy."""

import sys
from argparse import Namespace

from evalgate.base.errors import FatalError
from evalgate.base.wording import did_you_mean, quote
from evalgate.commands.arguments import Parser
from evalgate.render.rule_docs import rule_list, rule_text
from evalgate.rules import RULES


def add_arguments(parser: Parser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="a rule's name, or its number in check_eval_quality.py")


def run(options: Namespace) -> int:
    wanted = options.rule
    rules = [rule for rule in RULES.values() if wanted in (rule.id, str(rule.number or rule.id))]
    if wanted and not rules:
        raise FatalError(f"{quote(wanted)} is no rule; " + did_you_mean(wanted, RULES, "`evalgate explain` lists them"))
    sys.stdout.write("\n".join(map(rule_text, rules)) if rules else rule_list())
    return 0
