"""Check the suites that the staged changes touch, and those of any given file that is not staged."""

import sys
from argparse import Namespace

from evalgate.commands.arguments import Parser, choices_of, paths_in
from evalgate.commands.check import add_gate_arguments, render
from evalgate.engine.check import check
from evalgate.engine.selection import Selection
from evalgate.repo.git import open_repository
from evalgate.repo.revision import Revision


def add_arguments(parser: Parser) -> None:
    add_gate_arguments(parser)


def run(options: Namespace) -> int:
    git = open_repository()
    revision = Revision(git, git.commit("HEAD"), unstaged=False)
    paths = paths_in(git.directory, options.paths)
    if git.commit("MERGE_HEAD"):  # What is staged is the other branch's work. pre-commit passes only the conflicts.
        selection = Selection(changes=False, paths=paths)
    else:  # It passes the staged files, or under --all-files every file, but never a deleted one.
        selection = Selection(paths=[path for path in paths if path not in revision.changed], untracked=False)
    choices = choices_of(options, git.directory)
    report = check(revision, selection, choices, strict=options.strict, only_new=options.only_new)
    sys.stdout.write(render(report, "text"))
    return 0 if report.passed else 1
