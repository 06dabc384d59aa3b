"""From the files of a Vally run to its verdicts."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from evalgate.base.errors import FatalError
from evalgate.base.finding import Finding, Severity
from evalgate.base.signtest import SignTest, Tally
from evalgate.base.wording import count, quote, series
from evalgate.engine.snapshot import Snapshot
from evalgate.repo.tree import Kind
from evalgate.vally.model.suite import Suite
from evalgate.vally.results.votes import StimulusRuns
from evalgate.verdict.causes import causes_in
from evalgate.verdict.changes import is_same_text
from evalgate.verdict.deciding import decide
from evalgate.verdict.files import RunFolder, named, read_comparisons
from evalgate.verdict.gaps import gaps_in
from evalgate.verdict.locating import locate
from evalgate.verdict.matching import Match, match_comparisons
from evalgate.verdict.pairing import Pairing, ResultPaths, read_pairings
from evalgate.verdict.report import Rates, StimulusVote, Verdict, VerdictReport, VerdictState
from evalgate.verdict.split import SplitPair, write_split
from evalgate.verdict.voting import change_in, runs_by_stimulus, slices_of, tally_of

__all__ = ["ResultPaths", "give_verdicts", "split_results"]


def give_verdicts(paths: ResultPaths, snapshot: Snapshot, *, strict: bool = False) -> VerdictReport:
    """Raises FatalError if the files are not a run of this repository."""
    pairings, folders = _read(paths, snapshot)
    files = dict.fromkeys(map(os.path.normpath, paths.comparisons))
    records = (record for path in files for record in read_comparisons(path))
    matches = match_comparisons(records, pairings) if files else {}
    verdicts, findings, edited = [], [], []
    for path, grouped in groupby(pairings, key=lambda pairing: pairing.suite):
        suite = snapshot.suite(path) if _exists(path, snapshot) else None
        of_suite = {pairing: matches.get(pairing) for pairing in grouped}
        decided, causes = _of_suite(suite, of_suite, snapshot, strict)
        verdicts += decided
        findings += causes
        stands = (
            pairing
            for pairing, each in zip(of_suite, decided, strict=True)
            if each.state is not VerdictState.INCONCLUSIVE
        )
        if suite and any(is_same_text(suite, pairing) is False for pairing in stands):
            edited.append(path)
    findings.sort(key=lambda finding: (finding.at, finding.rule, finding.message))
    notes = list(_notes(paths, pairings, folders, edited))
    return VerdictReport(verdicts, findings, _rates(verdicts, snapshot.test), notes, snapshot.test)


def split_results(paths: ResultPaths, snapshot: Snapshot, folder: str) -> list[SplitPair]:
    return write_split(_read(paths, snapshot)[0], folder)


def _exists(path: str, snapshot: Snapshot) -> bool:
    return not os.path.isabs(path) and snapshot.tree.resolve(path).kind is Kind.FILE


def _read(paths: ResultPaths, snapshot: Snapshot) -> tuple[list[Pairing], list[RunFolder]]:
    pairings, folders = read_pairings(
        paths, cache(lambda origin: locate(origin, snapshot.tree, lambda: snapshot.specs))
    )
    if not any(_exists(pairing.suite, snapshot) for pairing in pairings):
        raise FatalError(
            f"this repository has none of the suites in {named(folders[0].path)}, such as {named(pairings[0].suite)}; "
            "run evalgate in the repository, and at the commit, that the results are for"
        )
    return pairings, folders


def _of_suite(
    suite: Suite | None, matches: dict[Pairing, Match | None], snapshot: Snapshot, strict: bool
) -> tuple[list[Verdict], list[Finding]]:
    verdicts, suspects = [], {}
    models = Counter(pairing.model for pairing in matches)
    for pairing, match in matches.items():
        stimuli = runs_by_stimulus(pairing, suite, match)
        verdicts.append(verdict := _verdict(pairing, suite, stimuli, match, snapshot, strict))
        if verdict.state is not VerdictState.PASS and all(arm.trials for arm in pairing.arms):
            # Where the votes would pass, a weak stimulus is not the cause.
            votes_pass = snapshot.test.passes(verdict.tally)
            suspects[_arm_name(pairing, models)] = [each for each in stimuli if each.has_mishap or not votes_pass]
    causes = causes_in(suite, suspects, snapshot.config) if suite else []
    if any(cause.severity is Severity.ERROR for cause in causes):  # the config asks for that
        verdicts = [each._replace(blocks=each.state is not VerdictState.PASS) for each in verdicts]
    return verdicts, causes


def _verdict(
    pairing: Pairing,
    suite: Suite | None,
    stimuli: list[StimulusRuns],
    match: Match | None,
    snapshot: Snapshot,
    strict: bool,
) -> Verdict:
    state, explanation = decide(stimuli, gaps_in(pairing, suite, stimuli, match), snapshot.test)
    is_allowlisted = state is VerdictState.UNDERPOWERED and pairing.suite in snapshot.exempt
    if is_allowlisted:
        explanation = explanation._replace(reason=f"{explanation.reason}, and the suite is allowlisted")
    listing = suite.root.get("stimuli") if suite else None
    return Verdict(
        pairing.suite,
        pairing.model,
        pairing.baseline.variant,
        pairing.treatment.variant,
        state,
        explanation,
        strict if state is VerdictState.UNPROVEN else state is not VerdictState.PASS and not is_allowlisted,
        "graders" if match is None else "judge",
        tally_of(stimuli),
        [StimulusVote(each.name, each.vote, each.tally, each.is_guard) for each in stimuli],
        change_in(stimuli),
        list(slices_of(stimuli, suite)),
        (listing.key_span if listing else suite.source.line(1)).locate() if suite else None,
    )


def _arm_name(pairing: Pairing, models: Counter[str]) -> str:
    """As much as tells it from the suite's other pairings."""
    has_models, has_treatments = len(models) > 1, models[pairing.model] > 1
    return " ".join([pairing.model or "no model"] * has_models + [pairing.treatment.variant] * has_treatments)


def _rates(verdicts: list[Verdict], test: SignTest) -> Rates:
    tallies = [verdict.tally for verdict in verdicts if verdict.state is not VerdictState.INCONCLUSIVE]
    tally = Tally(*map(sum, zip(Tally(0, 0, 0), *tallies, strict=True)))
    win_rate = tally.wins / decided if (decided := tally.wins + tally.losses) else None
    tie_rate = tally.ties / sum(tally) if sum(tally) else None
    if win_rate is None or tie_rate is None:
        return Rates(tally, win_rate, tie_rate, None)
    needed = SignTest(test.alpha, test.net_win, win_rate=win_rate, tie_rate=tie_rate).votes_needed()
    return Rates(tally, win_rate, tie_rate, needed[1] if needed else None)


def _notes(paths: ResultPaths, pairings: list[Pairing], folders: list[RunFolder], edited: list[str]) -> Iterator[str]:
    if not paths.comparisons:
        yield "No comparison was given, so the graders voted: a run is won by the only arm that passed them."
    for path in paths.comparisons:
        if not os.path.exists(path):
            yield f"The comparison {named(path)} does not exist."
    if edited:
        yield (
            f"{series(edited, most=3)} changed after the run, but not in any stimulus's name, prompt, "
            "rubric or graders, so the votes stand."
        )
    for run, shards in sorted({(each.manifest.run_id, each.manifest.shards) for each in folders}):
        given = {each.manifest.shard for each in folders if each.manifest.run_id == run}
        if len(given) < shards:
            yield f"The run {quote(run)} has {count(shards, 'shard')}, and the results hold only {len(given)}."
    ran = {arm.variant for pairing in pairings for arm in pairing.arms}
    if paths.runs and (absent := sorted({name for each in folders for name in each.manifest.variants} - ran)):
        yield f"The results hold nothing of {series(absent, most=5)}, which the experiment has."
    if skipped := sorted({name for pairing in pairings for name in pairing.left_out()}):
        yield f"Vally left out {series(skipped, most=5)}, which the executor does not support."
