"""What `evalgate mutate` learns about a suite, as plain data for its rules and renderers."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from evalgate.base.source import Span
from evalgate.vally.model.suite import Grader, Stimulus


class Mutation(StrEnum):
    UNTOUCHED = "untouched"
    FILE_REVERTED = "file-reverted"
    HUNK_REVERTED = "hunk-reverted"
    STRAY_EDIT = "stray-edit"
    REFUSAL = "refusal"
    ECHO = "echo"
    WRITTEN = "written"


class Mutant(NamedTuple):
    """A wrong result, made by changing one thing about the golden reference."""

    kind: Mutation
    label: str
    at: Span | None = None
    """The file of a written mutant, or the first line that a generated one leaves out of the golden patch."""
    lines: tuple[str, ...] = ()
    """The added and removed lines that it leaves out."""


class Fate(StrEnum):
    REJECTED = "rejected"
    SURVIVED = "survived"
    UNDECIDED = "undecided"


class NarrowPass(NamedTuple):
    """A grader fails the mutant, and yet its score reaches the threshold."""

    grader: Grader
    score: float
    threshold: float


class TriedMutant(NamedTuple):
    mutant: Mutant
    fate: Fate
    narrow_pass: NarrowPass | None = None
    only_errors: bool = False
    """No grader fails it but by timing out or breaking."""
    refusal: str | None = None
    """Git's reason, for a written patch that does not apply."""


class GoldenResult(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNDECIDED = "undecided"


class GoldenFailure(NamedTuple):
    at: Span
    culprit: Grader | str
    """A grader, or the key of the golden input that cannot be applied."""
    evidence: str
    """Empty if the static grader decided."""
    part_score: float | None = None
    """For a grader that passes the reference, but with so low a score that the trial fails."""


class Obstacle(NamedTuple):
    """Why something could not be decided."""

    cause: str
    remedy: str


class Proof(NamedTuple):
    """How the graders of one stimulus fared."""

    stimulus: Stimulus
    golden: GoldenResult
    failures: tuple[GoldenFailure, ...] = ()
    mutants: tuple[TriedMutant, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()
    is_unproven: bool = False
    """It has no grader that `mutate` may call."""


class StrayMutant(NamedTuple):
    """A file under `mutants/` that belongs to no stimulus."""

    at: Span
    folder: str
    """Empty for a file that lies in `mutants/` itself."""
    folders_expected: tuple[str, ...]


class SuiteProof(NamedTuple):
    path: str
    proofs: list[Proof]
    strays: Sequence[StrayMutant] = ()
    without_reference: Sequence[str] = ()
    """The files of written mutants whose stimulus has no golden input."""
    obstacle: Obstacle | None = None
    """What kept the whole suite from being tried."""

    @property
    def obstacles(self) -> list[Obstacle]:
        each = [self.obstacle, *(obstacle for proof in self.proofs for obstacle in proof.obstacles)]
        return list(dict.fromkeys(filter(None, each)))

    def count(self, *fates: Fate) -> int:
        return sum(tried.fate in fates for proof in self.proofs for tried in proof.mutants)
