"""Find defects in eval suites. By default it checks the suites that your branch has changed."""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Sequence

from evalgate.commands.arguments import Parser, choices_of, paths_in
from evalgate.repo.git import open_repository
from evalgate.repo.revision import Revision, find_base
lazy from evalgate.engine.check import check
lazy from evalgate.engine.report import Report
lazy from evalgate.engine.selection import Selection
lazy from evalgate.render.annotations import render_annotations
lazy from evalgate.render.json_report import render_json
lazy from evalgate.render.markdown import Context, render_markdown
lazy from evalgate.render.sarif import render_sarif
lazy from evalgate.render.text import render_text

FORMATS = ("text", "json", "github", "markdown", "sarif")


def add_gate_arguments(parser: Parser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="check the suites in this folder, or that use this file"
    )
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--only-new", action="store_true", help="fail only on findings that your change adds")
    parser.add_settings()


def add_arguments(parser: Parser) -> None:
    add_gate_arguments(parser)
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--all", action="store_true", help="check every suite")
    scope.add_argument("--base-ref", metavar="REF", help="check the suites changed since your branch left REF")
    parser.add_argument("--format", choices=FORMATS, default="text")


def run(options: Namespace) -> int:
    git = open_repository()
    paths = paths_in(git.directory, options.paths)
    revision = Revision(git, find_base(git, options.base_ref))
    # The engine's lazy imports resolve from here on, while the git processes run.
    selection = Selection(everything=options.all, changes=not paths, paths=paths)
    choices = choices_of(options, git.directory)
    report = check(revision, selection, choices, strict=options.strict, only_new=options.only_new)
    if paths and not report.suites:
        report.notes.append("No suite contains, uses or lies under the given paths.")
    elif report.base is None and not (paths or options.all):
        report.notes.append("There is no previous commit to compare with, so every suite was checked.")
    sys.stdout.write(render(report, options.format, options.words[1:]))
    return 0 if report.passed else 1


def render(report: Report, style: str, arguments: Sequence[str] = ()) -> str:
    if style == "json":
        return render_json(report)
    if style == "sarif":
        return render_sarif(report)
    if style == "markdown":
        return render_markdown(report, Context(reproduce=rerun_command("check", arguments)))
    if style == "github":
        return render_annotations(report) + render_text(report)
    return render_text(report, colour=wants_colour())


def rerun_command(command: str, arguments: Sequence[str]) -> str:
    """What shows a Markdown report's findings in a terminal."""
    kept = [word for word in arguments if not word.startswith("--format") and word != "markdown"]
    return shlex.join(["evalgate", command, *kept])


def wants_colour() -> bool:
    is_shown = os.environ.get("FORCE_COLOR") or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")
    return bool(is_shown) and not os.environ.get("NO_COLOR")
