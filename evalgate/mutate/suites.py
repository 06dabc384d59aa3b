"""The pipeline of `mutate`: select the suites, prove each, and judge what came of it."""

from evalgate.base.errors import UndecidedError
from evalgate.base.finding import Finding
from evalgate.base.source import Location
from evalgate.config.sides import Choices
from evalgate.engine.judging import judge, raised_by
from evalgate.engine.proof_report import ProofReport
from evalgate.engine.selection import Selection, Selector
from evalgate.engine.snapshot import Snapshot, open_snapshots
from evalgate.evidence.proofs import GoldenResult, Obstacle, StrayMutant, SuiteProof
from evalgate.mutate.marks import pass_rules
from evalgate.mutate.oracle import SEE_CHECK, Oracle, Setup
from evalgate.mutate.proving import Prover
from evalgate.mutate.static import StaticGrader
from evalgate.mutate.written import WrittenMutant, folder_for, folder_names, read_written
from evalgate.repo.revision import Revision
from evalgate.rules.base import Subject
from evalgate.vally.model.suite import Stimulus, Suite


def prove_suites(
    revision: Revision, selection: Selection, choices: Choices, setup: Setup, *, strict: bool
) -> ProofReport:
    head, base = open_snapshots(revision, choices)
    selector = Selector(revision, head, base, selection)
    proofs = []
    findings: dict[tuple[Location, str, str], Finding] = {}
    for suite in selector.checked_suites():
        proofs.append(_prove(head, suite, setup))
        # The specs of one folder share its `mutants/`, and so the findings there.
        findings |= {(each.at, each.rule, each.message): each for each in _findings(head, suite, proofs[-1])}
    return ProofReport([findings[place] for place in sorted(findings)], proofs, bool(selection.paths), strict)


def _prove(head: Snapshot, suite: Suite, setup: Setup) -> SuiteProof:
    if not suite.readable:
        return SuiteProof(suite.path, [], obstacle=Obstacle("its spec does not load", SEE_CHECK))
    try:
        written = read_written(head.tree, suite)
    except UndecidedError as error:
        return SuiteProof(suite.path, [], obstacle=Obstacle(str(error), "mend or remove that file"))
    oracle = Oracle(setup, suite, head.layout.pins.manifests_for(suite.path))
    prover = Prover(StaticGrader(head.evidence, suite), oracle, pass_rules(suite), written)
    proofs = prover.prove([stimulus for stimulus in suite.stimuli if _has_reference(stimulus)])

    bare = {folder for stimulus in suite.stimuli if not _has_reference(stimulus) for folder in folder_names(stimulus)}
    untried = [each.files[0].path for each in written if each.owner in bare]
    return SuiteProof(suite.path, proofs, _strays(head, suite, written) if written else (), untried)


def _has_reference(stimulus: Stimulus) -> bool:
    return bool(stimulus.goldens or stimulus.node.get("golden_command"))


def _strays(head: Snapshot, suite: Suite, written: list[WrittenMutant]) -> list[StrayMutant]:
    """None are known while a spec beside this one does not load, since it may have their stimuli."""
    suites = [suite, *(head.suite(spec) for spec in head.layout.discovery.specs_in(suite.folder) if spec != suite.path)]
    stimuli = [stimulus for each in suites for stimulus in each.stimuli]
    known = {folder for stimulus in stimuli for folder in folder_names(stimulus)}
    expected = tuple(dict.fromkeys(folder_for(stimulus.name) for stimulus in stimuli if stimulus.name))
    strays = [StrayMutant(each.files[0].line(1), each.folder, expected) for each in written if each.owner not in known]
    return strays if all(each.readable for each in suites) else []


def _findings(head: Snapshot, suite: Suite, result: SuiteProof) -> list[Finding]:
    """A suppression is known to be unused only if every mutant was tried."""
    is_whole = not result.obstacles and all(proof.golden is not GoldenResult.FAILED for proof in result.proofs)
    raised = raised_by(Subject.PROOF, head.config, result)
    return judge(raised, head.config, suite, reports_unused=is_whole, subjects=(Subject.PROOF,)).findings
