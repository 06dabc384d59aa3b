"""The command line. Each command is a module of `commands/` with `add_arguments` and `run`."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from evalgate import __version__
from evalgate.base.errors import FatalError
from evalgate.base.process import run_and_exit
from evalgate.base.wording import nearest, quote
from evalgate.commands.arguments import Parser

COMMANDS = {
    "check": "find defects in the changed suites (the default command)",
    "fix": "repair the findings that need no guessing",
    "new": "start a suite for a skill or an agent",
    "mutate": "test that the graders pass right results and fail wrong ones",
    "verdict": "say from the files of a Vally run whether each skill beats its baseline",
    "power": "say how many stimuli a suite needs to show that a skill helps",
    "explain": "list the rules, or explain one",
    "schema": "print a JSON Schema for editors",
    "pre-commit": "check what is staged, as a git hook",
}


def main(arguments: Sequence[str]) -> int:
    arguments = _with_command(arguments)
    parser = Parser(
        prog="evalgate",
        description="Stops broken agent-skill evals at the pull request.",
        epilog="`evalgate COMMAND --help` lists its options. Exit codes: 0 passed, 1 failed, 2 could not check.",
    )
    parser.add_argument("-V", "--version", action="version", version=f"evalgate {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", parser_class=Parser)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose)
        if name == arguments[0]:  # importing the others would slow every start
            module = importlib.import_module(f"evalgate.commands.{name.replace('-', '_')}")
            command.description = module.__doc__
            command.set_defaults(run=module.run, words=arguments)
            module.add_arguments(command)
    try:
        options = parser.parse_args(arguments)
    except SystemExit:  # after --help or --version
        return 0
    status: int = options.run(options)
    return status


def _with_command(arguments: Sequence[str]) -> list[str]:
    first = arguments[0] if arguments else ""
    if first == "help":
        return ["--help"]
    if first in (*COMMANDS, "-h", "--help", "-V", "--version"):
        return list(arguments)
    if first.isalpha() and not os.path.lexists(first) and (meant := nearest(first, COMMANDS)):
        raise FatalError(f"{quote(first)} is neither a command nor a path; did you mean `evalgate {meant}`?")
    return ["check", *arguments]


def run() -> NoReturn:
    run_and_exit(lambda: main(sys.argv[1:]))
