"""How a rule is declared. Its docstring is its manual; `manual.py` has the layout."""

from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any, NamedTuple

from evalgate.base.finding import Problem, Severity

type Problems = Iterable[Problem]
ERROR, WARNING, NOTICE = Severity.ERROR, Severity.WARNING, Severity.NOTICE


class Subject(Enum):
    """What a rule's function is given."""

    SUITE = "a Suite and its Facts"
    REPOSITORY = "the RepositoryFacts"
    RUN = "the StimulusRuns of one stimulus, in a verdict that does not pass"
    SUPPRESSIONS = "the suppressions that had no effect"
    PROOF = "what `evalgate mutate` has learnt about a suite"


class Rule(NamedTuple):
    id: str
    severity: Severity
    check: Callable[..., Problems]
    subject: Subject = Subject.SUITE
    number: int | None = None
    """Among the 23 checks of `check_eval_quality.py`."""
    policy: bool = False
    """Left out by the `vally` preset."""
    masks: bool | str = False
    """The text that it points at does not mean what it says, so problems that assume so are dropped: those of every
    other rule, or of the one named."""
    ratchet: bool = False
    """A change can neither suppress it nor configure its way past it."""
    stops_loading: bool = False
    repairs: bool = False
    """Some of its problems carry a repair for `fix`, which gives it only the facts of `Evidence.survey_paths`."""
    twin: str | None = None
    """The rule that reports the same defect under other versions of Vally. Its suppressions serve for this one."""

    def can_mask(self, other: Rule) -> bool:
        return other.id != self.id and self.masks in (True, other.id)


RULES: dict[str, Rule] = {}


def rule[Check: Callable[..., Problems]](rule_id: str, severity: Severity, **traits: Any) -> Callable[[Check], Check]:
    """`traits` are the further fields of `Rule`."""

    def register(check: Check) -> Check:
        RULES[rule_id] = Rule(rule_id, severity, check, **traits)
        return check

    return register
