"""Give each suite's verdict from the files of a Vally run: whether the skill beats the baseline."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Sequence

from evalgate.base.errors import FatalError
from evalgate.commands.arguments import Parser, choices_of
from evalgate.commands.check import rerun_command, wants_colour
from evalgate.engine.snapshot import open_snapshots
from evalgate.render.json_report import dump
from evalgate.render.verdict_json import render_verdict_json
from evalgate.render.verdict_text import render_verdict_annotations, render_verdict_text
from evalgate.render.workflow import defuse
from evalgate.repo.git import open_repository
from evalgate.repo.revision import Revision
from evalgate.verdict.report import VerdictReport
from evalgate.verdict.split import SplitPair
from evalgate.verdict.verdicts import ResultPaths, give_verdicts, split_results
lazy from evalgate.render.markdown import Context
lazy from evalgate.render.verdict_markdown import render_verdict_markdown

FORMATS = ("text", "json", "github", "markdown")


def add_arguments(parser: Parser) -> None:
    parser.add_argument("paths", nargs="*", metavar="RUN", help="an experiment's output, or a folder that holds it")
    parser.add_argument(
        "--baseline", metavar="DIR", help="in place of RUN: the output of `vally eval` without the skill"
    )
    parser.add_argument("--treatment", metavar="DIR", help="the output of `vally eval` with the skill")
    parser.add_argument(
        "--comparison",
        action="append",
        default=[],
        metavar="FILE_OR_DIR",
        help="the output of `vally compare`; without it, the graders vote",
    )
    parser.add_argument(
        "--split", metavar="DIR", help="only write the input for `vally compare`, and print the commands to run"
    )
    parser.add_argument("--strict", action="store_true", help="fail on `unproven` too")
    parser.add_argument("--format", choices=FORMATS, default="text")
    parser.add_settings()


def run(options: Namespace) -> int:
    paths = ResultPaths(tuple(options.paths), tuple(options.comparison), options.baseline, options.treatment)
    if {bool(paths.baseline), bool(paths.treatment)} != {not paths.runs}:
        raise FatalError(
            "name either an experiment's output, or both `--baseline` and `--treatment`; see `evalgate verdict --help`"
        )
    git = open_repository()
    snapshot, _ = open_snapshots(Revision(git, None), choices_of(options, git.directory))
    if options.split is not None:
        sys.stdout.write(_render_split(split_results(paths, snapshot, options.split), options.format))
        return 0
    report = give_verdicts(paths, snapshot, strict=options.strict)
    sys.stdout.write(_render(report, options.format, options.words[1:]))
    return 0 if report.passed else 1


def _render_split(pairs: list[SplitPair], style: str) -> str:
    """Nothing but the commands, so that they can be piped to a shell."""
    if style == "json":
        return dump([pair._asdict() for pair in pairs])
    options = ([word for key, path in pair._asdict().items() for word in (f"--{key}", path)] for pair in pairs)
    return defuse("".join(f"vally compare {shlex.join(words)}\n" for words in options))


def _render(report: VerdictReport, style: str, arguments: Sequence[str]) -> str:
    if style == "json":
        return render_verdict_json(report)
    if style == "markdown":
        return render_verdict_markdown(report, Context(reproduce=rerun_command("verdict", arguments)))
    if style == "github":
        return render_verdict_annotations(report) + render_verdict_text(report)
    return render_verdict_text(report, colour=wants_colour())
