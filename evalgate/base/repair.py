"""What `fix` does about a problem. Rules describe it, and `fix` and review suggestions turn it into text."""

from enum import Enum
from typing import NamedTuple


class Operation(Enum):
    WRITE = "put `value` in place of the scalar"
    RENAME = "put `value` in place of the key"
    QUOTE = "put quotes around the text that YAML misreads"
    MOVE = "move the entry to where Vally now reads it"
    UNLIST = "take the entry out of the allowlist"


class RepairStep(NamedTuple):
    operation: Operation
    start: int
    """The offset of the text concerned, in the problem's own file."""
    value: str | float = ""


class Repair(NamedTuple):
    steps: tuple[RepairStep, ...] = ()
    effect: str = ""
    """How it changes a run or its results, if it does."""
    obstacle: str = ""
    """Why there are no steps, for a problem of a kind that `fix` otherwise repairs."""


NO_REPAIR = Repair()


def repair_by(operation: Operation, start: int, value: str | float = "", effect: str = "") -> Repair:
    return Repair((RepairStep(operation, start, value),), effect)
