"""Whether a suite has the votes for a verdict."""

from evalgate.base.finding import Problem
from evalgate.base.source import Span
from evalgate.base.wording import count
from evalgate.evidence.facts import Facts
from evalgate.rules.base import ERROR, WARNING, Problems, rule
from evalgate.vally.model.suite import Suite


@rule("underpowered", ERROR, number=8, policy=True, ratchet=True)
def underpowered(suite: Suite, facts: Facts) -> Problems:
    """The suite has too few stimuli to show that a skill helps, and is not on the allowlist.

    Each stimulus is one vote. Even four wins out of four happen by luck one time in 16, which is too often for the sign
    test. So by default no skill can pass with fewer than five votes, however good it is. Guards and extra `runs` add no
    votes.

    Remedy: Add stimuli that each test something new. `evalgate power` says how many are enough.

    Fails:
        defaults: {runs: 5}
        stimuli:  # <-
          # ... 4 stimuli
    Passes:
        stimuli:
          # ... 5 stimuli
    """
    if not suite.root.items_of("stimuli") and not facts.floor.allowlisted:
        # Seen only if the finding that says why has been silenced.
        whole_file = Span(suite.source, 0, len(suite.source.text) + 1)
        message = "no vote of this suite can be counted, so it cannot be shown to meet the floor"
        return [Problem(suite.source.line(1), message, "make its `stimuli` readable", assumes=(whole_file,))]
    more = count(facts.floor.test.floor - suite.votes, "stimulus", "stimuli")
    defect = f"below the floor of {facts.floor.test.floor}, so no result can pass the sign test"
    return _if_standing(
        "underpowered", suite, facts, defect, f"add at least {more}; `runs` and dormancy guards add no votes"
    )


@rule("near-floor", WARNING, policy=True)
def near_floor(suite: Suite, facts: Facts) -> Problems:
    """The suite has barely enough votes: five to seven, by default.

    A single loss fails the sign test, and so do a few ties. With five votes, a good skill passes only about one time in
    fifty.

    Remedy: Add stimuli. With eight, the skill can pass despite one loss. With 21, a good skill has an 80% chance.

    Fails:
        stimuli:  # <-
          # ... 7 stimuli
    Passes:
        stimuli:
          # ... 8 stimuli
    """
    more = count(facts.floor.test.sturdy - suite.votes, "more stimulus", "more stimuli")
    remedy = f"add {more} to survive a loss; `evalgate power` says how many give good odds"
    return _if_standing("fragile", suite, facts, "so a single loss fails the sign test", remedy)


@rule("allowlisted", WARNING, policy=True)
def allowlisted(suite: Suite, facts: Facts) -> Problems:
    """The suite has too few votes, but the allowlist excuses it.

    You may edit it without failing the check, but no run of it can show that the skill helps.

    Remedy: Add stimuli up to the floor, and remove its line from the allowlist.

    Fails:
        stimuli:  # <-
          # ... 3 stimuli
        # file: /eng/eval-quality/underpowered-allowlist.txt
        tests/shop/cart-totals/eval.yaml
    Passes:
        stimuli:
          # ... 8 stimuli
    """
    more = count(facts.floor.test.floor - suite.votes, "stimulus", "stimuli")
    defect = "and is only allowlisted, so no run of it can give a verdict"
    return _if_standing("allowlisted", suite, facts, defect, f"add {more}, then remove its allowlist line")


def _if_standing(eligibility: str, suite: Suite, facts: Facts, defect: str, remedy: str) -> Problems:
    stimuli = suite.root.get("stimuli")
    if stimuli and stimuli.items and facts.floor.eligibility(suite.votes) == eligibility:
        guards = f" beside {count(suite.guards, 'dormancy guard')}" if suite.guards else ""
        yield Problem(
            stimuli.key_span, f"the suite has {count(suite.votes, 'vote')}{guards}, {defect}", remedy, subject=""
        )
