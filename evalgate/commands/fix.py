"""Repair what `check` marks as fixable. With --vally-version, rewrite the specs for that Vally."""

import codecs
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from evalgate.base import limits
from evalgate.base.errors import UndecidedError
from evalgate.base.parallel import parallel_map
from evalgate.base.repair import Operation, Repair
from evalgate.base.source import Source
from evalgate.base.wording import count, series, visible
from evalgate.commands.arguments import Parser, choices_of, paths_in
from evalgate.engine.selection import Selection, Selector
from evalgate.engine.snapshot import Snapshot, open_snapshots
from evalgate.fix.allowlist import repair_allowlist
from evalgate.fix.mentions import scripts_mentioning
from evalgate.fix.spec import Repaired, repair_spec
from evalgate.repo.git import open_repository
from evalgate.repo.revision import Revision, find_base, recent_renames
from evalgate.repo.tree import Tree
from evalgate.repo.writing import Rewrite, as_patch, obstacle_to_writing, replace_atomically

_MOST_SCRIPTS = 30


class FileRepairs(NamedTuple):
    path: str
    rewrite: Rewrite | None
    done: list[Repair]
    left: list[tuple[int, str]]


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="repair the suites in this folder, or that use this file"
    )
    parser.add_argument("--diff", action="store_true", help="write nothing, and print a patch for `git apply`")
    parser.add_settings()


def run(options: Namespace) -> int:
    git = open_repository()
    paths = paths_in(git.directory, options.paths)
    revision = Revision(git, find_base(git, None))
    choices = choices_of(options, git.directory)
    head, _ = open_snapshots(revision, choices)
    results = _repair_all(revision, head, paths, is_upgrade=bool(choices.vally_version))
    rewrites = list({result.rewrite.path: result.rewrite for result in results if result.rewrite}.values())
    with ThreadPoolExecutor(1) as pool:  # git searches the scripts while the files are written
        scripts = pool.submit(lambda: list(_scripts_to_update(head, results)))
        if not options.diff:
            for rewrite in rewrites:
                replace_atomically(git.directory, rewrite)
        elif rewrites:
            sys.stdout.buffer.write(as_patch(rewrites))
    account = [*_changes(results), *scripts.result(), *_left(results), _closing(results, is_preview=options.diff)]
    print("\n".join(account), file=sys.stderr if options.diff else sys.stdout)
    return 1 if any(result.left for result in results) else 0


def _repair_all(revision: Revision, head: Snapshot, paths: list[str], *, is_upgrade: bool) -> list[FileRepairs]:
    selector = Selector(revision, head, None, Selection(everything=not paths, changes=False, paths=paths))
    chosen = [suite.path for suite in selector.checked_suites()] if paths else selector.candidates()
    chosen = [spec for spec in chosen if spec not in head.floor_only]
    results = parallel_map(partial(_repair, head.tree, partial(repair_spec, head, is_upgrade=is_upgrade)), chosen)
    if head.allowlist:
        named = selector.named.paths
        repair = partial(
            repair_allowlist,
            head,
            new_paths=_new_paths(revision, head.listed.difference(head.specs)),
            is_wanted=lambda entry: (
                not paths or entry in chosen or any(map(named.covers, (entry, head.config.allowlist)))
            ),
        )
        results.append(_repair(head.tree, repair, head.config.allowlist))
    return results


def _new_paths(revision: Revision, stale: set[str]) -> dict[str, str | None]:
    """Where each suite has moved. None if it may have moved, but git cannot tell before that is staged."""
    new_paths = {path: path for path in stale}
    for old, new in recent_renames(revision.git) if stale else ():
        new_paths |= {path: new for path, latest in new_paths.items() if latest == old}

    def may_have_moved_unstaged(path: str) -> bool:
        return bool(revision.untracked_yaml and revision.head.listing.get(path)) and not revision.head.exists(path)

    return {path: None if may_have_moved_unstaged(new) else new for path, new in new_paths.items()}


def _repair(tree: Tree, repair: Callable[[Source], Repaired], path: str) -> FileRepairs:
    """Bytes that are not UTF-8, and a byte order mark, come back as they were."""
    real_path = tree.resolve(path).path
    try:
        before = tree.read(path, limits.YAML_BYTES)
    except UndecidedError as error:
        return FileRepairs(path, None, [], [(1, f"the file is not read, because {error}")])
    mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
    text, done, left = repair(Source(path, before.decode("utf-8-sig", "surrogateescape")))
    after = mark + text.encode("utf-8", "surrogateescape")
    if after == before:
        return FileRepairs(path, None, [], left)
    if obstacle := obstacle_to_writing(tree.git.directory, real_path):
        return FileRepairs(path, None, [], [(1, obstacle)])
    return FileRepairs(path, Rewrite(real_path, before, after), [finding.repair for finding in done], left)


def _changes(results: list[FileRepairs]) -> Iterator[str]:
    for result in (result for result in results if result.rewrite):
        yield f"{visible(result.path)}: {count(len(result.done), 'repair')}"
        for effect, times in Counter(repair.effect for repair in result.done if repair.effect).items():
            yield f"  note: {effect}" + (f" ({times:,} times)" if times > 1 else "")


def _scripts_to_update(head: Snapshot, results: list[FileRepairs]) -> Iterator[str]:
    steps = (step for result in results for repair in result.done for step in repair.steps)
    moved = {str(step.value) for step in steps if step.operation is Operation.MOVE}
    scripts = sorted(scripts_mentioning(head.tree, moved, head.specs).items(), key=lambda each: -len(each[1]))
    if scripts:
        yield "These scripts mention a key that has moved. If they read it from a spec, update them too:"
    yield from (f"  {visible(path)}: {series(keys)}" for path, keys in scripts[:_MOST_SCRIPTS])
    if scripts[_MOST_SCRIPTS:]:
        yield f"  and {len(scripts) - _MOST_SCRIPTS:,} more, which `git grep` finds"


def _left(results: list[FileRepairs]) -> list[str]:
    return [f"{visible(each.path)}:{line}: not repaired: {reason}" for each in results for line, reason in each.left]


def _closing(results: list[FileRepairs], *, is_preview: bool) -> str:
    changed, left = [result for result in results if result.rewrite], len(_left(results))
    total = f"{count(sum(len(result.done) for result in changed), 'repair')} in {count(len(changed), 'file')}"
    closing = f"{'Would make' if is_preview else 'Made'} {total}." if changed else "Nothing to repair."
    return f"{closing} {left:,} left for you." if left else closing
