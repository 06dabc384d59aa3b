"""Proves one suite: first its golden references, then the mutants of those that pass."""

from collections.abc import Callable, Iterator, Sequence

from evalgate.base.errors import UndecidedError
from evalgate.base.wording import quote
from evalgate.evidence.proofs import (
    Fate,
    GoldenFailure,
    GoldenResult,
    Mutation,
    NarrowPass,
    Obstacle,
    Proof,
    TriedMutant,
)
from evalgate.mutate import mutants
from evalgate.mutate.marks import Grading, PassRule, failing, fate_under
from evalgate.mutate.mutants import Candidate
from evalgate.mutate.oracle import PATCH_REFUSED, SEE_CHECK, Oracle
from evalgate.mutate.static import StaticGrader
from evalgate.mutate.submission import Submission
from evalgate.mutate.written import WrittenMutant, folder_names
from evalgate.vally.grading.static import Grade
from evalgate.vally.model.suite import Stimulus
from evalgate.vally.schema.graders import Reads

_OTHER_LINE_ENDS = Obstacle(
    "a golden patch applies to the files as git stores them, but Vally cannot apply it to this checkout",
    "check the files out with `core.autocrlf` off, so that they keep their line ends",
)


class Prover:
    def __init__(
        self, static: StaticGrader, oracle: Oracle, rules: Sequence[PassRule], written: Sequence[WrittenMutant]
    ) -> None:
        self.static = static
        self.oracle = oracle
        self.rules = rules
        self.written = written

    def prove(self, stimuli: Sequence[Stimulus]) -> list[Proof]:
        references = {stimulus: self.static.reference(stimulus) for stimulus in stimuli}
        on_goldens = self._grade(list(filter(None, references.values())), _is_golden_open, are_mutants=False)
        proofs, candidates = {}, {}
        for stimulus, golden in references.items():
            proofs[stimulus] = (
                _golden_proof(golden, on_goldens[golden], self.rules) if golden else _unreadable(stimulus)
            )
            if golden and proofs[stimulus].golden is not GoldenResult.FAILED and not proofs[stimulus].is_unproven:
                try:
                    candidates[stimulus] = list(self.candidates(golden))
                except UndecidedError as error:
                    cause = f"{quote(stimulus.name)} is not tried, because {error}"
                    proofs[stimulus] = proofs[stimulus]._replace(obstacles=(Obstacle(cause, "make its patch smaller"),))
        passed = [stimulus for stimulus in candidates if proofs[stimulus].golden is GoldenResult.PASSED]
        submissions = [submission for stimulus in passed for _, submission in candidates[stimulus]]
        on_mutants = self._grade(submissions, self._is_mutant_open, are_mutants=True)
        return [self._with_mutants(proof, candidates.get(each, []), on_mutants) for each, proof in proofs.items()]

    def candidates(self, golden: Submission) -> Iterator[Candidate]:
        yield from mutants.of_patch(golden, self.static.patch_home(golden))
        yield from mutants.of_fixtures(golden, self.static.editable_files(golden.stimulus))
        yield from mutants.of_response(golden)
        folders = folder_names(golden.stimulus)
        yield from (mutants.of_author(golden, each) for each in self.written if each.owner in folders)

    def _grade(
        self, submissions: list[Submission], is_open: Callable[[Submission, Grading], bool], *, are_mutants: bool
    ) -> dict[Submission, Grading]:
        """Where Vally cannot answer, what the static grader knows still stands."""
        gradings = self.static.grade(submissions)
        asked = [each for each, grading in gradings.items() if grading.refusal is None and is_open(each, grading)]
        for each, answer in self.oracle.grade(asked, are_mutants=are_mutants).items():
            own, obstacle = gradings[each], answer.obstacle
            if own.is_applied and not each.stimulus.commands and (answer.refusal or "").startswith(PATCH_REFUSED):
                obstacle = _OTHER_LINE_ENDS
            gradings[each] = own._replace(obstacle=obstacle) if obstacle else answer
        return gradings

    def _is_mutant_open(self, submission: Submission, grading: Grading) -> bool:
        return self._tried(submission, grading)[0] is Fate.UNDECIDED

    def _tried(self, submission: Submission, grading: Grading | None) -> tuple[Fate, NarrowPass | None]:
        if grading is None or not grading.is_applied:
            return Fate.UNDECIDED, None
        return fate_under(self.rules, grading.marks)

    def _with_mutants(self, proof: Proof, candidates: list[Candidate], gradings: dict[Submission, Grading]) -> Proof:
        tried, obstacles = [], list(proof.obstacles)
        for mutant, submission in candidates:
            grading = gradings.get(submission)
            if grading is None or grading.refusal is None:
                failures = {grading.marks[grader].verdict for grader in failing(grading.marks)} if grading else None
                tried.append(TriedMutant(mutant, *self._tried(submission, grading), failures == {Grade.ERROR}))
                obstacles += [grading.obstacle] if grading and grading.obstacle else []
            elif mutant.kind is Mutation.WRITTEN:  # A generated one that does not apply is no mutant at all.
                tried.append(TriedMutant(mutant, Fate.UNDECIDED, refusal=grading.refusal))
        return proof._replace(mutants=tuple(tried), obstacles=tuple(dict.fromkeys(obstacles)))


def _is_golden_open(golden: Submission, grading: Grading) -> bool:
    has_open_marks = any(mark.verdict is Grade.UNDECIDED for mark in grading.marks.values())
    return bool(grading.marks) and (has_open_marks or not grading.is_applied) and not _lacks_trajectory(golden)


def _lacks_trajectory(golden: Submission) -> bool:
    return golden.trajectory is None and bool(golden.stimulus.reading(Reads.OUTPUT, Reads.TRANSCRIPT, Reads.EVENTS))


def _golden_proof(golden: Submission, grading: Grading, rules: Sequence[PassRule]) -> Proof:
    stimulus = golden.stimulus
    if grading.refusal is not None:
        return Proof(stimulus, GoldenResult.FAILED, (_not_applied(stimulus, grading.refusal),))
    if failed := failing(grading.marks):
        failures = (GoldenFailure(grader.node.span, grader, grading.marks[grader].evidence) for grader in failed)
        return Proof(stimulus, GoldenResult.FAILED, tuple(failures))
    if not grading.marks:
        return Proof(stimulus, GoldenResult.UNDECIDED, is_unproven=True)
    if any(fate_under([rule], grading.marks)[0] is Fate.REJECTED for rule in rules):
        scanty = ((grader, mark) for grader, mark in grading.marks.items() if mark.score not in (None, 1))
        failures = (GoldenFailure(grader.node.span, grader, mark.evidence, mark.score) for grader, mark in scanty)
        return Proof(stimulus, GoldenResult.FAILED, tuple(failures))
    obstacle = grading.obstacle
    if _lacks_trajectory(golden):
        cause = f"{quote(stimulus.name)} has graders of what the agent says or does, and no golden run to try them on"
        obstacle = Obstacle(cause, "add a `golden_trajectory`")
    return (
        Proof(stimulus, GoldenResult.UNDECIDED, obstacles=(obstacle,))
        if obstacle
        else Proof(stimulus, GoldenResult.PASSED)
    )


def _not_applied(stimulus: Stimulus, refusal: str) -> GoldenFailure:
    key = "golden_command" if refusal.startswith("golden_command") else "golden_patch"
    given = stimulus.golden_input(key) or stimulus.node.fields[key]
    return GoldenFailure(given.span, key, refusal.removeprefix(PATCH_REFUSED))


def _unreadable(stimulus: Stimulus) -> Proof:
    obstacle = Obstacle(f"the golden reference of {quote(stimulus.name)} cannot be read", SEE_CHECK)
    return Proof(stimulus, GoldenResult.UNDECIDED, obstacles=(obstacle,))
