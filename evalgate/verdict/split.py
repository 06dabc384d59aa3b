"""A pair of files for each verdict, on which `vally compare` cannot mispair."""

import hashlib
import os
import posixpath
import re
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from evalgate.verdict.arms import Arm
from evalgate.verdict.pairing import Pairing

SPLIT_LABEL = re.compile(r"(?P<verdict>[\w-]+\.[0-9a-f]{10})\.[0-9a-f]{8}\.treatment")
"""What Vally calls the treatment of such a pair, after its file."""


class SplitPair(NamedTuple):
    """Named after the options of `vally compare`."""

    baseline: str
    treatment: str
    output: str


def verdict_label(pairing: Pairing) -> str:
    """Letters, digits and dashes, whatever the results hold, and a digest that keeps like names apart."""
    folder, file = posixpath.split(pairing.suite)
    name = posixpath.basename(folder) if file == "eval.yaml" else file
    arm = (pairing.model, pairing.treatment.variant)
    words = (re.sub(r"[^A-Za-z0-9]+", "-", part)[:40].strip("-") for part in (name, *arm))
    return f"{'_'.join(filter(None, words)) or 'suite'}.{_digest(pairing.suite, *arm)[:10]}"


def trials_label(pairing: Pairing) -> str:
    """It changes with any trial, so that a comparison left over from an earlier run is known as one."""
    trials = (sorted((each.stimulus, each.run, each.checksum) for each in arm.all_trials()) for arm in pairing.arms)
    return f"{verdict_label(pairing)}.{_digest(*trials)[:8]}"


def write_split(pairings: list[Pairing], folder: str) -> list[SplitPair]:
    os.makedirs(folder, exist_ok=True)
    written = []
    for pairing in pairings:
        stem = os.path.join(folder, trials_label(pairing)).replace(os.sep, "/")  # a backslash would need quoting
        pair = SplitPair(f"{stem}.baseline.jsonl", f"{stem}.treatment.jsonl", f"{stem}.comparison.jsonl")
        _copy(pairing.baseline, pair.baseline)
        _copy(pairing.treatment, pair.treatment)
        written.append(pair)
    return written


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _copy(arm: Arm, path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)  # a link in its place would be written through
    trials = sorted(arm.all_trials(), key=lambda trial: (trial.file, trial.stimulus, trial.run))
    with open(path, "xb") as copy:
        for file, in_file in groupby(trials, key=lambda trial: trial.file):
            with open(file, "rb") as source:
                for trial in in_file:
                    source.seek(trial.offset)
                    copy.write(source.readline().removeprefix(b"\xef\xbb\xbf").rstrip() + b"\n")
