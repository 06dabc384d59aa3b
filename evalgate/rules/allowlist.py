"""The allowlist of suites below the vote floor, which may only shrink."""

from evalgate.base.finding import Problem, Related
from evalgate.base.repair import Operation, Repair, repair_by
from evalgate.base.wording import count, quote
from evalgate.evidence.facts import Allowlist, RepositoryFacts
from evalgate.readers.allowlist import Entry
from evalgate.rules.base import ERROR, Problems, Subject, rule


@rule("allowlist-stale", ERROR, subject=Subject.REPOSITORY, number=8, policy=True, ratchet=True, repairs=True)
def allowlist_stale(facts: RepositoryFacts) -> Problems:
    """An allowlist entry names no suite.

    If somebody later adds a suite at that path, it would be exempt from the start.

    Remedy: Remove the line, as `evalgate fix` does, or update it if the suite has moved.

    Fails:
        # file: /eng/eval-quality/underpowered-allowlist.txt
        tests/shop/retired/eval.yaml  # <-
    Passes:
        # file: /eng/eval-quality/underpowered-allowlist.txt
        # Paid off.
    """
    for entry in _first_entries(facts.allowlist).values():
        if entry.path not in facts.allowlist.votes:
            message = f"{quote(entry.path)} is not a suite, and a later suite at that path would be exempt"
            yield Problem(
                entry.span, message, "remove the line, or update it if the suite has moved", repair=_unlisting(entry)
            )


@rule("allowlist-duplicate", ERROR, subject=Subject.REPOSITORY, number=8, policy=True, ratchet=True, repairs=True)
def allowlist_duplicate(facts: RepositoryFacts) -> Problems:
    """An allowlist entry is repeated.

    If somebody removes one of the lines, the suite seems to have left the list, but it is still exempt.

    Remedy: Remove the repeat, as `evalgate fix` does.

    Fails:
        stimuli:
          # ... 3 stimuli
        # file: /eng/eval-quality/underpowered-allowlist.txt
        tests/shop/cart-totals/eval.yaml
        ./tests/shop/cart-totals/eval.yaml  # <-
    Passes:
        stimuli:
          # ... 3 stimuli
        # file: /eng/eval-quality/underpowered-allowlist.txt
        tests/shop/cart-totals/eval.yaml
    """
    first = _first_entries(facts.allowlist)
    for entry in facts.allowlist.entries:
        if first[entry.path] is not entry:
            message = f"{quote(entry.path)} is listed again, so removing one line would not end its exemption"
            related = Related(first[entry.path].span, "first listed here")
            yield Problem(entry.span, message, "remove this line", related, repair=_unlisting(entry))


@rule("allowlist-unneeded", ERROR, subject=Subject.REPOSITORY, number=8, policy=True, ratchet=True, repairs=True)
def allowlist_unneeded(facts: RepositoryFacts) -> Problems:
    """An allowlisted suite now meets the floor.

    While the line stays, the suite can slip back below the floor unnoticed.

    Remedy: Remove the line, as `evalgate fix` does.

    Fails:
        stimuli:
          # ... 5 stimuli
        # file: /eng/eval-quality/underpowered-allowlist.txt
        tests/shop/cart-totals/eval.yaml  # <-
    Passes:
        stimuli:
          # ... 4 stimuli
        # file: /eng/eval-quality/underpowered-allowlist.txt
        tests/shop/cart-totals/eval.yaml
    """
    allowlist = facts.allowlist
    for entry in _first_entries(allowlist).values():
        if (votes := allowlist.votes.get(entry.path) or 0) >= allowlist.floor:
            message = f"{quote(entry.path)} has {count(votes, 'vote')} and no longer needs to be on the allowlist"
            yield Problem(entry.span, message, "remove the line", subject=entry.path, repair=_unlisting(entry))


@rule("allowlist-growth", ERROR, subject=Subject.REPOSITORY, number=8, policy=True, ratchet=True)
def allowlist_growth(facts: RepositoryFacts) -> Problems:
    """The change adds an allowlist entry.

    The allowlist may only shrink. Otherwise a pull request could add a suite with too few stimuli, and excuse it at the
    same time. There are two exceptions. A line may follow a suite that git sees as renamed, and your first allowlist
    may name the suites that already had too few votes.

    Remedy: Remove the line, and give the suite enough stimuli.

    Fails:
        stimuli:
          # ... 3 stimuli
        # file: /eng/eval-quality/underpowered-allowlist.txt
        tests/shop/cart-totals/eval.yaml  # <-
        # file at the base: /eng/eval-quality/underpowered-allowlist.txt
    Passes:
        stimuli:
          # ... 5 stimuli
        # file at the base: /eng/eval-quality/underpowered-allowlist.txt
    """
    allowlist = facts.allowlist
    for entry in _first_entries(allowlist).values():
        is_needed = entry.path in allowlist.votes and (allowlist.votes[entry.path] or 0) < allowlist.floor
        if allowlist.inherited is not None and entry.path not in allowlist.inherited and is_needed:
            message = f"{quote(entry.path)} is a new exemption, and the allowlist may only shrink"
            yield Problem(
                entry.span, message, f"remove the line, and give the suite at least {count(allowlist.floor, 'vote')}"
            )


def _unlisting(entry: Entry) -> Repair:
    return repair_by(Operation.UNLIST, entry.span.start)


def _first_entries(allowlist: Allowlist) -> dict[str, Entry]:
    return {entry.path: entry for entry in reversed(allowlist.entries)}
