"""What `evalgate mutate` finds. `check` runs none of these rules."""

from collections.abc import Iterator

from evalgate.base.finding import Problem, Related
from evalgate.base.source import Span
from evalgate.base.versions import ALWAYS
from evalgate.base.wording import count, did_you_mean, quote, series
from evalgate.evidence.proofs import Fate, GoldenFailure, Mutant, Mutation, NarrowPass, Proof, SuiteProof, TriedMutant
from evalgate.rules.base import ERROR, Problems, Subject, rule
from evalgate.vally.model.suite import Stimulus
from evalgate.vally.versions import TRIAL_THRESHOLD

_LINES_SHOWN = 4


@rule("golden-rejected", ERROR, subject=Subject.PROOF)
def golden_rejected(suite: SuiteProof) -> Problems:
    """`evalgate mutate` ran the graders on a golden, and one of them failed it.

    Either the grader rejects a right result, or the golden is wrong. A golden that cannot be applied is reported too.
    The stimulus's mutants are not tried, because a grader that fails everything proves nothing by failing them.

    Remedy: Correct whichever is wrong, the grader or the golden.

    Fails:
        golden_patch: {path: notes.patch}
        graders:
          - {type: file-contains, config: {path: NOTES.md, value: round once}}  # <-
        # file: notes.patch
        --- /dev/null
        +++ b/NOTES.md
        @@ -0,0 +1 @@
        +Round once.
    Passes:
        golden_patch: {path: notes.patch}
        graders:
          - {type: file-contains, config: {path: NOTES.md, value: Round once}}
        # file: notes.patch
        --- /dev/null
        +++ b/NOTES.md
        @@ -0,0 +1 @@
        +Round once.
    """
    for proof in suite.proofs:
        for failure in proof.failures:
            message, remedy = _failure_in_words(failure)
            versions = ALWAYS if failure.part_score is None else TRIAL_THRESHOLD
            yield Problem(failure.at, message, remedy, stimulus=proof.stimulus.identity, versions=versions)


@rule("mutant-survives", ERROR, subject=Subject.PROOF)
def mutant_survives(suite: SuiteProof) -> Problems:
    """`evalgate mutate` tried a wrong result, and the graders passed it.

    An agent that makes the same mistake passes too, unless a judge notices. This is an error for a mutant that you
    wrote. It is a warning for one that evalgate made, since not every line of a golden has to matter.

    Remedy: Add a grader that fails the mutant, or make one stricter. If the mutant is in fact a correct result,
    suppress the finding on the line of the stimulus's name.

    Fails:
        golden_patch: {path: notes.patch}
        graders:
          - {type: file-exists, config: {path: NOTES.md}}
        # file: notes.patch
        --- /dev/null
        +++ b/NOTES.md
        @@ -0,0 +1 @@
        +Round once.
        # file: mutants/subject/twice.patch
        Gives the opposite advice.  # <-
        --- a/NOTES.md
        +++ b/NOTES.md
        @@ -1 +1 @@
        -Round once.
        +Round twice.
    Passes:
        golden_patch: {path: notes.patch}
        graders:
          - {type: file-contains, config: {path: NOTES.md, value: once}}
        # file: notes.patch
        --- /dev/null
        +++ b/NOTES.md
        @@ -0,0 +1 @@
        +Round once.
        # file: mutants/subject/twice.patch
        Gives the opposite advice.
        --- a/NOTES.md
        +++ b/NOTES.md
        @@ -1 +1 @@
        -Round once.
        +Round twice.
    """
    for proof in suite.proofs:
        survivors = [tried for tried in proof.mutants if tried.fate is Fate.SURVIVED]
        emptied = [tried for tried in survivors if tried.mutant.kind is Mutation.STRAY_EDIT]
        for tried in survivors:
            if tried not in emptied[1:]:
                yield _survival(proof, tried, [each.mutant.label for each in emptied])


@rule("mutant-invalid", ERROR, subject=Subject.PROOF)
def mutant_invalid(suite: SuiteProof) -> Problems:
    """`evalgate mutate` cannot try a mutant that you wrote.

    Its patch does not apply after the golden patch, or its folder under `mutants/` names no stimulus. The folder is the
    stimulus's name in lower case, with a `-` for each run of characters other than letters and digits.

    Remedy: Make the patch again from the files as the golden reference leaves them, or rename the folder.

    Fails:
        - name: Explains the cent
          prompt: The total is a cent off. Why?
          graders: [{type: prompt}]
        # file: mutants/explains-a-cent/blames-tax.md
        The tax rate is wrong.  # <-
    Passes:
        - name: Explains the cent
          prompt: The total is a cent off. Why?
          graders: [{type: prompt}]
        # file: mutants/explains-the-cent/blames-tax.md
        The tax rate is wrong.
    """
    for at, folder, expected in suite.strays:
        place = f"the folder {quote(folder)} names no stimulus" if folder else "this file is in no stimulus's folder"
        remedy = f"move it into one of the folders {series(expected, 'or', most=5)}" if expected else "remove it"
        yield Problem(at, f"{place}, so this mutant is never tried", did_you_mean(folder, expected, remedy))
    for proof in suite.proofs:
        for mutant, *_, refusal in proof.mutants:
            if refusal is not None and mutant.at:
                message = f"this patch does not apply, so the mutant is not tried: {quote(refusal, 240)}"
                remedy = "make it again from the files as the golden reference leaves them"
                related = Related(_name_of(proof.stimulus), "its stimulus")
                yield Problem(mutant.at, message, remedy, related, stimulus=proof.stimulus.identity)


def _failure_in_words(failure: GoldenFailure) -> tuple[str, str]:
    culprit, evidence = failure.culprit, quote(failure.evidence, 400)
    if culprit == "golden_patch":
        remedy = "make it again from the current fixture, with paths as they are in the workspace"
        return f"the golden patch does not apply, so no mutant is tried: {evidence}", remedy
    if isinstance(culprit, str):
        return f"the golden command fails, so no mutant is tried: {evidence}", "correct it, or install what it needs"
    message = f"the golden reference fails this {quote(culprit.type)} grader, so no mutant is tried"
    if failure.part_score is not None:
        message = f"this grader gives the golden reference only {failure.part_score:.2g}, so it misses the threshold"
    if failure.evidence:
        message += f": {evidence}"
    elif sought := culprit.needle or culprit.config.get("path"):
        message += f": {quote(sought.value, 80)} is {'there' if culprit.negated else 'not there'}"
    return message, "correct whichever is wrong, the grader or the golden"


def _survival(proof: Proof, tried: TriedMutant, emptied: list[str]) -> Problem:
    mutant, stimulus = tried.mutant, proof.stimulus
    message, remedy = _mutant_in_words(mutant, emptied)
    problem = Problem(_name_of(stimulus), message, remedy, stimulus=stimulus.identity)
    if tried.narrow_pass:
        problem = problem._replace(
            message=f"{message}; {_narrow_pass_in_words(tried.narrow_pass)}",
            help="raise `scoring.threshold`, or give that grader more weight",
            versions=TRIAL_THRESHOLD,
        )
    if mutant.kind is Mutation.WRITTEN and mutant.at:
        return problem._replace(span=mutant.at, related=Related(problem.span, "its stimulus"))
    return problem._replace(related=Related(mutant.at, "left out") if mutant.at else None, is_certain=False)


def _mutant_in_words(mutant: Mutant, emptied: list[str]) -> tuple[str, str]:
    """What survived, and the remedy."""
    label, lines = quote(mutant.label), "".join(_lines_in_words(mutant.lines))
    needs_it = "add a grader that fails without this change, or take the change out of the golden patch"
    needs_answer = "add an output grader for something that only a right answer says"
    match mutant.kind:
        case Mutation.UNTOUCHED:
            return f"the stimulus passes when nothing is changed{lines}", "add a grader that fails on the bare fixture"
        case Mutation.FILE_REVERTED:
            return f"the stimulus passes without the change to {label}{lines}", needs_it
        case Mutation.HUNK_REVERTED:
            return f"the stimulus passes without the change at {label}{lines}", needs_it
        case Mutation.STRAY_EDIT:
            remedy = "add a `diff-empty` grader if the agent should leave the files alone, or else a golden patch"
            return f"the stimulus passes when the agent empties {series(emptied, 'or')}", remedy
        case Mutation.REFUSAL:
            return f"the stimulus passes when the response is {label}", needs_answer
        case Mutation.ECHO:
            return "the stimulus passes when the response only repeats the prompt", needs_answer
        case Mutation.WRITTEN:
            return f"the stimulus passes the wrong result {label}", "add a grader that fails it, or make one stricter"


def _lines_in_words(lines: tuple[str, ...]) -> Iterator[str]:
    shown = [quote(line[0] + line[1:].strip(), 80) for line in lines if line[1:].strip()]
    if shown:
        yield f" ({', '.join(shown[:_LINES_SHOWN])}"
        yield f" and {count(len(shown) - _LINES_SHOWN, 'more line')})" if shown[_LINES_SHOWN:] else ")"


def _narrow_pass_in_words(narrow: NarrowPass) -> str:
    return (
        f"{quote(narrow.grader.type)} fails it, but it scores {narrow.score:.2g}, "
        f"which reaches the threshold of {narrow.threshold:g}"
    )


def _name_of(stimulus: Stimulus) -> Span:
    return (stimulus.node.get("name") or stimulus.node).span
