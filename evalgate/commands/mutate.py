"""Test that the graders pass each golden (a right result) and fail wrong results. This runs the suites' commands."""

import os
import shlex
import signal
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Sequence
from contextlib import closing

from evalgate.base.errors import FatalError
from evalgate.base.wording import quote
from evalgate.commands.arguments import Parser, choices_of, paths_in
from evalgate.commands.check import rerun_command, wants_colour
from evalgate.engine.proof_report import ProofReport
from evalgate.engine.selection import Selection
from evalgate.mutate.oracle import Setup
from evalgate.mutate.scratch_spec import Plugin
from evalgate.mutate.suites import prove_suites
from evalgate.render import proofs
from evalgate.render.annotations import annotate
from evalgate.render.progress import ProgressLine
from evalgate.repo.git import open_repository
from evalgate.repo.revision import Revision, find_base
lazy from evalgate.render.markdown import Context
lazy from evalgate.render.proofs_markdown import render_markdown

FORMATS = ("text", "json", "github", "markdown")


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="take the suites in this folder, or that use this file"
    )
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--all", action="store_true", help="take every suite")
    scope.add_argument("--base-ref", metavar="REF", help="take the suites changed since your branch left REF")
    parser.add_argument(
        "--strict", action="store_true", help="fail on warnings too, so that any surviving mutant fails"
    )
    parser.add_argument(
        "--vally", type=_command, default=[], metavar="COMMAND", help="the Vally to run, in place of the installed one"
    )
    parser.add_argument(
        "--grader-plugin", action="append", default=[], metavar="PLUGIN", help="a plugin that .vally.yaml does not list"
    )
    parser.add_argument("--format", choices=FORMATS, default="text")
    parser.add_settings()


def run(options: Namespace) -> int:
    _stop_at_hang_up()
    git = open_repository()
    paths = paths_in(git.directory, options.paths)
    revision = Revision(git, find_base(git, options.base_ref))
    selection = Selection(everything=options.all, changes=not paths, paths=paths)
    plugins = [Plugin(specifier, os.getcwd()) for specifier in options.grader_plugin]
    with closing(ProgressLine(sys.stderr)) as progress:
        setup = Setup(git.directory, options.vally, plugins, progress.show)
        report = prove_suites(revision, selection, choices_of(options, git.directory), setup, strict=options.strict)
    sys.stdout.write(_render(report, options.format, options.words[1:]))
    if report.obstacles:
        sys.stdout.flush()
        path, (cause, remedy) = report.obstacles[0]
        raise FatalError(f"{quote(path)} is not proven, because {cause}; {remedy}")
    return 0 if report.passed else 1


def _stop_at_hang_up() -> None:
    """Vally runs in a session of its own, so it would outlive a terminal that is closed."""
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def _command(text: str) -> list[str]:
    """A program's path, even with spaces in it, or words as a shell would split them."""
    try:
        return [os.path.abspath(text)] if os.path.isfile(text) else shlex.split(text)
    except ValueError:
        raise ArgumentTypeError(f"the value of `--vally` has a quote that is not closed: {quote(text)}") from None


def _render(report: ProofReport, style: str, arguments: Sequence[str]) -> str:
    if style == "json":
        return proofs.render_json(report)
    if style == "markdown":
        return render_markdown(report, Context(reproduce=rerun_command("mutate", arguments)))
    if style == "github":
        return annotate(report.findings) + proofs.render_text(report)
    return proofs.render_text(report, colour=wants_colour())
