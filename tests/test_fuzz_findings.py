"""The fuzz targets on their seeds, and on a small form of each crash that fuzzing has found."""

import pytest
from fuzz_targets import TARGETS

CRASHES = [
    ("fix", "config: &c {runs: 1}\ndefaults: {}\n*c : a"),
    ("fix", "config: &c {runs: 1}\ndefaults: {}\na: 1\na: *c"),
]
SEEDS = [(name, seed) for name, (_, seeds) in TARGETS.items() for seed in seeds]


@pytest.mark.parametrize(("name", "text"), CRASHES + SEEDS, ids=lambda value: ascii(value[:30]))
def test_the_targets_assertions_hold(name, text):
    target, _ = TARGETS[name]
    assert target(text.encode("utf-8", "surrogateescape")) is None
