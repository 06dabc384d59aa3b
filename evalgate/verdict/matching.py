"""Ties comparisons to verdicts. A comparison names no suite, model or run, and a doubtful one is never used."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from evalgate.vally.results.comparisons import ComparisonRecord, Preference
from evalgate.verdict.files import named
from evalgate.verdict.pairing import Pairing
from evalgate.verdict.split import SPLIT_LABEL, trials_label, verdict_label

# Why a comparison is of no use to a verdict, the most telling first. Each follows the name of its file.
_EDITED = "has a summary that disagrees with its trials, so it is damaged"
_MISPAIRED = "is mispaired: `vally compare` mixed suites or models that share stimulus names"
_OTHER_BASELINE = "is mispaired: it holds this treatment against another baseline, such as that of another model"
_AMBIGUOUS = "fits more than one suite or model, so it cannot be tied to this one"
_OTHER_TRIALS = "is of other trials than these, such as those of an earlier run"
_DOUBTS = (_EDITED, _MISPAIRED, _OTHER_BASELINE, _AMBIGUOUS, _OTHER_TRIALS)

type Preferences = dict[str, list[Preference]]


class Match(NamedTuple):
    preferences: Preferences
    """By stimulus."""
    doubts: list[tuple[int, str]]

    @property
    def why_empty(self) -> str:
        if not self.doubts:
            return "no comparison covers it (`vally compare` writes none if it fails or nothing pairs)"
        doubt, file = min(self.doubts)
        return f"the comparison {named(file)} {_DOUBTS[doubt]}"


def match_comparisons(records: Iterable[ComparisonRecord], pairings: list[Pairing]) -> dict[Pairing, Match]:
    matches = {pairing: Match({}, []) for pairing in pairings}
    by_label = {verdict_label(pairing): pairing for pairing in pairings}
    variants = {arm.variant for pairing in pairings for arm in pairing.arms}
    by_stimulus: dict[str, list[Pairing]] = {}
    for pairing in pairings:
        for name in pairing.names:
            by_stimulus.setdefault(name, []).append(pairing)

    for record in records:
        if label := SPLIT_LABEL.fullmatch(record.treatment):
            candidates = {by_label[label["verdict"]]} if label["verdict"] in by_label else set()
        else:
            candidates = {pairing for name in record.stimuli for pairing in by_stimulus.get(name, ())}
        claims = {}
        for pairing in candidates:
            if record.treatment in variants and record.treatment not in (arm.variant for arm in pairing.arms):
                continue
            claim = {name: record.stimuli[name] for name in pairing.names if name in record.stimuli}
            if doubt := _doubt(record, claim, pairing, variants):
                matches[pairing].doubts.append((_DOUBTS.index(doubt), record.file))
            else:
                claims[pairing] = claim
        for pairing, is_sure in _contest(claims).items():
            if not is_sure:
                matches[pairing].doubts.append((_DOUBTS.index(_AMBIGUOUS), record.file))
            for name, preferences in claims[pairing].items() if is_sure else ():
                matches[pairing].preferences.setdefault(name, []).extend(preferences)
    return matches


def _doubt(record: ComparisonRecord, claim: Preferences, pairing: Pairing, variants: set[str]) -> str | None:
    if not record.adds_up:
        return _EDITED
    if SPLIT_LABEL.fullmatch(record.treatment):
        label = trials_label(pairing)
        if (record.baseline, record.treatment) != (f"{label}.baseline", f"{label}.treatment"):
            return _OTHER_TRIALS
    labels = zip((record.baseline, record.treatment), pairing.arms, strict=True)
    if any(label in variants and label != arm.variant for label, arm in labels):
        return _OTHER_BASELINE
    for preferences in claim.values():
        # Where trials have no index, Vally counts on from one suite to the next.
        if len({each.run for each in preferences if 0 <= each.run < pairing.runs}) < len(preferences):
            return _MISPAIRED
    for name, preferences in claim.items():
        pairs = pairing.pairs_of(name)
        if not all(each.is_about(*pairs[each.run]) for each in preferences if each.run in pairs):
            return _OTHER_TRIALS
    return None


def _contest(claims: dict[Pairing, Preferences]) -> dict[Pairing, bool]:
    """Whether each claim on one record is sure. A claim on a part of what another claims is a chance likeness."""
    claimants = Counter(name for claim in claims.values() for name in claim)
    contested = {frozenset(claim) for claim in claims.values() if any(claimants[name] > 1 for name in claim)}
    lesser = {names for names in contested if any(names < other for other in contested)}
    standing = {pairing: claim for pairing, claim in claims.items() if frozenset(claim) not in lesser}
    claimants = Counter(name for claim in standing.values() for name in claim)
    return {pairing: all(claimants[name] == 1 for name in claim) for pairing, claim in standing.items()}
