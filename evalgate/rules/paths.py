"""Paths that lead out of where they belong."""

from evalgate.base.finding import Problem
from evalgate.base.paths import climbs, is_absolute
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts, State
from evalgate.readers.defects import LinkOutside, of_type
from evalgate.rules.base import ERROR, Problems, rule
from evalgate.rules.variants import variants_by_node
from evalgate.vally.model.suite import Suite

_UNSAFE = (State.ABSOLUTE, State.ESCAPES, State.LINK_ABSOLUTE, State.LINK_ESCAPES)


@rule("unsafe-path", ERROR, number=16, masks=True)
def unsafe_path(suite: Suite, facts: Facts) -> Problems:
    """A path or a symbolic link leads outside the folder where it belongs.

    The eval then works on only one machine, or writes outside the workspace. No `src`, `dest`, git `source` or golden
    path may be absolute. A `dest` or a golden path may not contain `..`, and a `src` may not leave the repository. A
    link may not be absolute or leave its suite. evalgate does not read what such a path points to.

    Remedy: Use relative paths that stay inside, and commit files in place of links that leave.

    Fails:
        agent_environment:
          files:
            - src: fixtures/cart.py
              dest: ../cart.py  # <-
        # file: fixtures/cart.py
        rate = 1
    Passes:
        agent_environment:
          files:
            - src: fixtures/cart.py
              dest: src/cart.py
        # file: fixtures/cart.py
        rate = 1
    """
    for span, has_absolute_target in of_type(LinkOutside, facts.defects):
        link = "a link to an absolute path" if has_absolute_target else "a link that leaves the repository"
        yield Problem(span, f"the file is {link}, so it is not read", "commit the file itself")
    variants = variants_by_node(suite)
    for node, fixture in {**facts.fixtures, **facts.attachments, **facts.goldens}.items():
        if fixture.state is State.ABSOLUTE:
            defect, remedy = "is absolute, so it works on one machine at most", "write it relative to the spec"
        elif node in facts.goldens and climbs(node.value):
            defect, remedy = "has `..`, and Vally takes golden files only from the spec's folder", "move the file there"
        elif fixture.state is State.ESCAPES:
            defect, remedy = "leaves the repository, so CI will not have it", "move it into the suite's folder"
        elif fixture.state is State.LINK_ABSOLUTE:
            link = quote(fixture.culprits[0], 200)
            defect = f"goes through the link {link}, which holds an absolute path and so works on one machine at most"
            remedy = "make the link again with a relative path that stays in the suite"
        elif fixture.state is State.LINK_ESCAPES:
            defect = f"goes through the link {quote(fixture.culprits[0], 200)}, which leads out of the suite"
            remedy = "commit the files in place of the link"
        else:
            continue
        yield Problem(
            node.span, f"{quote(node.value)} {defect}", remedy, subject=node.value, stimulus=variants.get(node)
        )
    for source in filter(None, (git.get("source") for git in suite.gits)):
        if source.text and (is_absolute(source.value) or source.value.startswith("~/")):
            message = f"the git source {quote(source.value)} is absolute, so it works on one machine at most"
            remedy = "write it relative to the spec, or use `type: clone` with a `url`"
            yield Problem(source.span, message, remedy, subject=source.value)
    for _, dest, _ in suite.file_entries:
        if dest and (is_absolute(dest.value) or climbs(dest.value)):
            defect = (
                "is absolute, so it does not land where it says"
                if is_absolute(dest.value)
                else "has `..`, so it can land outside the workspace"
            )
            yield Problem(
                dest.span, f"the destination {quote(dest.value)} {defect}", "write a path inside the workspace"
            )


@rule("fixture-outside-suite", ERROR, number=16, policy=True)
def fixture_outside_suite(suite: Suite, facts: Facts) -> Problems:
    """The `src` of a `files` entry uses `..` to leave the suite's folder.

    An edit made for one suite then changes what another measures.

    Remedy: Copy the fixture into the suite, or turn this rule off if your suites share fixtures on purpose.

    Fails:
        agent_environment:
          files:
            - {src: ../common/cart.py, dest: cart.py}  # <-
        # file: /tests/shop/common/cart.py
        rate = 1
    Passes:
        agent_environment:
          files:
            - {src: fixtures/cart.py, dest: cart.py}
        # file: fixtures/cart.py
        rate = 1
    """
    variants = variants_by_node(suite)
    for src, fixture in facts.fixtures.items():
        if climbs(src.value) and fixture.state not in _UNSAFE:
            message = f"{quote(src.value)} reaches out of the suite, so an edit elsewhere changes what it measures"
            yield Problem(src.span, message, "copy it into the suite's `fixtures/`", stimulus=variants.get(src))
