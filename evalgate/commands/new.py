"""Start a suite for a skill, in the place where this repository keeps its suites."""

import os
from argparse import Namespace

from evalgate.base.errors import FatalError
from evalgate.base.paths import YAML_SUFFIXES
from evalgate.base.signtest import SignTest
from evalgate.base.versions import Dialect
from evalgate.base.wording import count, quote, visible
from evalgate.commands.arguments import Parser, bounded, choices_of
from evalgate.config.settings import WITH_POLICY
from evalgate.config.sides import read_configs
from evalgate.engine.snapshot import Snapshot
from evalgate.fix.yaml_writer import inline
from evalgate.layout.conventions import SKILL_FILE, conventional_target
from evalgate.layout.files import MANIFEST, Files
from evalgate.layout.new_suites import find_target, place
from evalgate.render.templates import template
from evalgate.repo.git import open_repository
from evalgate.repo.tree import Kind, Tree
from evalgate.repo.work_tree import WorkTree
from evalgate.repo.writing import create
from evalgate.rules.prose import PLACEHOLDER
from evalgate.vally import versions

_MOST_STIMULI = 1_000


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "target", metavar="NAME", help="a skill's name, PLUGIN/NAME if two share it, or PLUGIN/agent.NAME for an agent"
    )
    parser.add_argument(
        "--stimuli",
        type=bounded(int, 1, _MOST_STIMULI),
        metavar="N",
        help="how many to write, plus one guard (default: enough for a good skill to pass 8 times in 10)",
    )
    parser.add_settings()


def run(options: Namespace) -> int:
    tree = WorkTree(open_repository())
    untracked = _untracked(tree)
    files = Files(tree, lambda: untracked)
    snapshot = Snapshot(files, read_configs(files, None, choices_of(options, tree.git.directory)).head)
    target = find_target(snapshot.layout, options.target)
    if target.is_reference:
        raise FatalError(
            f"{quote(target.name)} is a reference skill (`disable-model-invocation: true`): the model cannot invoke "
            "it, so an eval would compare baseline with baseline; cover it in the suite of a skill that uses it"
        )
    placement, test = place(snapshot.layout, target), snapshot.test
    spec, votes = placement.path, _votes(test, options.stimuli)
    _require_free(tree, spec)
    text = template("eval.yaml.j2", yaml=inline).render(
        target=target,
        placement=placement,
        reads=_forms_read_by(snapshot.layout.pins.dialect_for(spec)),
        has_policy=snapshot.config.preset == WITH_POLICY or bool(conventional_target(spec)),
        votes=votes,
        power=test.power(votes),
        floor=test.floor,
        todo=PLACEHOLDER.upper(),
        tag=PLACEHOLDER,
    )
    create(tree.git.directory, spec, text.encode("utf-8", "surrogateescape"))
    print(f"Wrote {visible(spec)}: {votes} voting stimuli and 1 dormancy guard.")
    # On Windows, the unresolved working directory can be on a mapped drive that the repository's path is not on.
    shown = visible(os.path.relpath(f"{tree.git.directory}/{spec}", os.path.realpath(".")).replace(os.sep, "/"))
    print(f"Replace each {PLACEHOLDER.upper()}, `git add` any fixtures, and run `evalgate check {shown}`.")
    if placement.unaware_project:
        print(f"Add its folder to `paths.evals` in {quote(placement.unaware_project)}, so that Vally finds it.")
    return 0


def _untracked(tree: Tree) -> list[str]:
    """The skill may be as new as its suite."""
    patterns = [f"*{ending}" for ending in (SKILL_FILE, MANIFEST, *YAML_SUFFIXES)]
    listed = tree.git.run("ls-files", "-z", "--others", "--exclude-standard", "--", *patterns)
    return [os.fsdecode(path) for path in listed.split(b"\0") if path]


def _votes(test: SignTest, wanted: int | None) -> int:
    votes = wanted or (test.votes_needed() or (test.floor,))[-1]
    if votes < test.floor:
        reason = f"no result can pass the sign test with {count(votes, 'vote')}"
        raise FatalError(f"{reason}; use --stimuli {test.floor} or more")
    return votes


def _require_free(tree: Tree, spec: str) -> None:
    found = tree.resolve(spec)
    if found.kind is not Kind.MISSING or found.links:
        defect = "lies behind a link" if found.links else "already exists"
        raise FatalError(f"{quote(spec)} {defect}, and nothing was written; edit it, or move it away first")


def _forms_read_by(dialect: Dialect) -> set[str]:
    """Of those that the template can use."""
    added = {**versions.ADDED_KEYS["stimulus"], "diff-empty": versions.DIFF_GRADERS_SEEN}
    return {form for form, added_in in added.items() if dialect.always(added_in)}
