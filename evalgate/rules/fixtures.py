"""The files that a stimulus stages."""

import posixpath
from collections.abc import Mapping

from evalgate.base.finding import Problem, Related
from evalgate.base.paths import lineage
from evalgate.base.repair import Repair
from evalgate.base.source import top_of
from evalgate.base.wording import count, quote
from evalgate.evidence.facts import Facts, Fixture, State
from evalgate.readers.defects import of_type
from evalgate.readers.node import Node
from evalgate.rules.base import ERROR, WARNING, Problems, rule
from evalgate.rules.variants import variants_by_node
from evalgate.shapes.repairs import rewriting
from evalgate.vally.model.suite import Suite
from evalgate.vally.schema.environment import MissingDest


@rule("fixture-missing", ERROR, number=1, repairs=True)
def fixture_missing(suite: Suite, facts: Facts) -> Problems:
    """The `src` of a `files` entry does not exist.

    Vally cannot set up the trial, with or without the skill. In the results, that is easy to mistake for a failure of
    the skill.

    Remedy: Correct the path, which is relative to the spec. If a set-up script makes the file, list it under
    `generated` in `.evalgate.yaml`.

    Fails:
        agent_environment:
          files:
            - {src: fixtures/Cart, dest: .}  # <-
        # file: fixtures/cart/cart.py
        rate = 1
    Passes:
        agent_environment:
          files:
            - {src: fixtures/cart, dest: .}
        # file: fixtures/cart/cart.py
        rate = 1
    """
    remedy = "add it to git, or list it under `generated` in `.evalgate.yaml` if a set-up step makes it"
    return missing(suite, facts.fixtures, "so set-up fails", remedy)


def missing(suite: Suite, fixtures: Mapping[Node, Fixture], consequence: str, otherwise: str) -> Problems:
    variants = variants_by_node(suite)
    for node, fixture in fixtures.items():
        if fixture.state is State.MISSING:
            near = fixture.detail and suite.written_as(fixture.detail)
            remedy = f"did you mean {quote(near)}?" if near else otherwise
            if near and (fixture.detail or "").lower() == fixture.path.lower():
                remedy = f"only the letter case differs; write {quote(near)}"
            # A named environment's path leads somewhere else from each folder that uses it.
            shown = node.value if node.source is suite.source else fixture.path
            message = f"{quote(shown, 200)} does not exist, {consequence}"
            absent = None if near else fixture.path
            yield Problem(
                node.span,
                message,
                remedy,
                subject=node.value,
                assumes=(node.span,),
                stimulus=variants.get(node),
                absent=absent,
                repair=case_repair(suite, node, fixture),
            )


def case_repair(suite: Suite, node: Node, missing: Fixture) -> Repair:
    """For a path that is wrong only in its letter case. The rest stays as it is written."""
    names = {name.lower(): name for name in (missing.detail or "").split("/")}
    written = "/".join(names.get(name.lower(), name) for name in node.value.split("/"))
    return rewriting(node, written if suite.path_of(written) == missing.detail != missing.path else None)


@rule("fixture-untracked", ERROR, number=2)
def fixture_untracked(suite: Suite, facts: Facts) -> Problems:
    """A fixture is not wholly in git, so CI will not get all of it.

    The eval works on your machine, but fails or behaves differently in CI. This happens if a file was never added to
    git, a folder is empty, a folder has its own `.git` and is not a submodule, or a link leads nowhere or in a circle.
    Untracked `bin`, `obj` and `.vs` folders are taken to be build output, and are skipped.

    Remedy: Run `git add`, with `--force` if an ignore rule hides the file.

    Fails:
        agent_environment:
          files:
            - {src: fixtures/build.log, dest: build.log}  # <-
        # file: fixtures/build.log
        error CS0103
        # file: /.gitignore
        *.log
    Passes:
        agent_environment:
          files:
            - {src: fixtures/build.log, dest: build.log}
        # file: fixtures/build.log
        error CS0103
        # file: /.gitignore
        *.log
        !tests/**/*.log
    """
    return untracked(
        suite, {**facts.fixtures, **{node: file for node, file in facts.attachments.items() if not file.is_folder}}
    )


def untracked(suite: Suite, fixtures: Mapping[Node, Fixture]) -> Problems:
    variants = variants_by_node(suite)
    for node, fixture in fixtures.items():
        if fixture.state is State.FOUND:
            continue
        culprit = quote(fixture.culprits[0] if fixture.culprits else node.value, 200)
        if fixture.state is State.UNTRACKED:
            others = (
                f", nor {count(len(fixture.culprits) - 1, 'other file')} there" if len(fixture.culprits) > 1 else ""
            )
            hidden = f" (ignored by {quote(fixture.detail)})" if fixture.detail else ""
            message = f"{culprit} is not in git{hidden}, so CI will not get it{others}"
            remedy = "run `git add --force` on it, or narrow the ignore rule" if hidden else "run `git add` on it"
        elif fixture.state is State.NESTED_REPOSITORY:
            message = f"{culprit} is a git repository of its own and not a submodule, so CI will not get its files"
            remedy = "move its `.git` away, run `git rm --cached` on the folder if git lists it, and add its files"
        elif fixture.state is State.EMPTY:
            message, remedy = (
                f"{culprit} holds no file, so git and CI will not have it",
                "add a file such as `.gitkeep`",
            )
        elif fixture.state is State.LINK_CYCLE:
            message, remedy = f"the link {culprit} leads in a circle, so the fixture has no end", "remove the link"
        elif fixture.state is State.LINK_DANGLES:
            message, remedy = (
                f"the target of the link {culprit} is not in git, so the link is broken in CI",
                "add the target",
            )
        else:
            continue
        yield Problem(node.span, message, remedy, subject=node.value, assumes=(node.span,), stimulus=variants.get(node))


@rule("fixture-dest-missing", ERROR, number=23)
def fixture_dest_missing(suite: Suite, facts: Facts) -> Problems:
    """A `files` entry has no `dest`.

    Vally does not know where to put the source, and refuses the spec.

    Remedy: Add `dest`: the new name for a file, or the folder that receives a folder's contents (`.` is the top).

    Fails:
        agent_environment:
          files:
            - src: fixtures/cart.py  # <-
        # file: fixtures/cart.py
        rate = 1
    Passes:
        agent_environment:
          files:
            - src: fixtures/cart.py
              dest: cart.py
        # file: fixtures/cart.py
        rate = 1
    """
    for span, src, remedy in of_type(MissingDest, facts.defects):
        yield Problem(span, f"the entry for {quote(src)} has no `dest` path, so Vally refuses the spec", remedy)


@rule("fixture-orphaned", WARNING)
def fixture_orphaned(suite: Suite, facts: Facts) -> Problems:
    """Nothing uses a folder under `fixtures/`.

    Usually a stimulus was planned and then dropped, or its path has changed. The fixture is already written, so it is
    an easy way to get one more stimulus.

    Remedy: Stage it in a stimulus, or delete it.

    Fails:
        graders: [{type: prompt}]
        # file: fixtures/refund/refund.py
        rate = 1  # <-
    Passes:
        agent_environment:
          files: [{src: fixtures/refund, dest: .}]
        # file: fixtures/refund/refund.py
        rate = 1
    """
    named = (*facts.fixtures.values(), *facts.attachments.values(), *facts.goldens.values())
    meant = {place for each in named if each.state is State.MISSING for place in lineage(each.detail or "")}
    for folder, first_file in facts.orphans.items():
        if folder not in meant:
            message = f"no stimulus uses {quote('/'.join(folder.split('/')[-2:]))}, so it tests nothing"
            yield Problem(top_of(first_file), message, "stage it in a stimulus, or delete it")


@rule("spec-in-workspace", WARNING)
def spec_in_workspace(suite: Suite, facts: Facts) -> Problems:
    """The files that the agent is given include the spec or a golden.

    The agent can then read its own rubric or the answer, with or without the skill.

    Remedy: Move the fixture into a folder of its own and stage only that.

    Fails:
        agent_environment:
          files:
            - {src: ., dest: .}  # <-
    Passes:
        agent_environment:
          files:
            - {src: fixtures/cart, dest: .}
        # file: fixtures/cart/cart.py
        rate = 1
    """
    goldens = [golden.path for golden in facts.goldens.values() if golden.files]
    exposed = {folder: golden for golden in goldens for folder in lineage(posixpath.dirname(golden))}
    exposed |= dict.fromkeys(lineage(suite.path), suite.path)
    variants = variants_by_node(suite)
    for src, _, root in suite.file_entries:
        if (
            src
            and root == "workdir"
            and facts.fixtures[src].files
            and (secret := exposed.get(facts.fixtures[src].path))
        ):
            gain = "its rubric" if secret == suite.path else "the answer"
            message = f"{quote(src.value)} stages {quote(posixpath.basename(secret))}, so the agent can read {gain}"
            remedy = "move the fixture into a folder of its own and stage only that"
            yield Problem(src.span, message, remedy, assumes=(src.span,), stimulus=variants.get(src))


@rule("fixture-leaks-answer", WARNING)
def fixture_leaks_answer(suite: Suite, facts: Facts) -> Problems:
    """A comment in a staged fixture opens with `BUG:`, `Anti-pattern:` or `Smell:`.

    The agent finds the defect by reading the label, with or without the skill, and the comparison ties.

    Remedy: Delete the comment, and describe the defect in the rubric.

    Fails:
        agent_environment:
          files: [{src: fixtures/cart.py, dest: cart.py}]
        # file: fixtures/cart.py
        # BUG: rounds twice  # <-
        total = round(round(price) * count)
    Passes:
        agent_environment:
          files: [{src: fixtures/cart.py, dest: cart.py}]
        # file: fixtures/cart.py
        total = round(round(price) * count)
    """
    variants = variants_by_node(suite)
    for span, src in facts.leaks:
        yield Problem(
            span,
            f"the comment {quote(span.text.strip(), 60)} gives the answer away, so the agent needs no skill to find it",
            "delete it, and describe the defect in the rubric",
            Related(src.span, "staged here"),
            stimulus=variants.get(src),
            subject=posixpath.basename(span.source.path),
        )
