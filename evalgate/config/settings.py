"""The settings of a check."""

from collections.abc import Mapping
from typing import NamedTuple

from evalgate.base.finding import Severity
from evalgate.base.signtest import ALPHA, TIE_RATE, WIN_RATE
from evalgate.base.versions import Dialect

CONFIG_FILE = ".evalgate.yaml"
ALLOWLIST = "eng/eval-quality/underpowered-allowlist.txt"
PRESETS = WITH_POLICY, WITHOUT_POLICY = ("skills", "vally")


class Config(NamedTuple):
    levels: Mapping[str, Severity]
    """Of every rule, with the preset applied."""
    preset: str
    rules: frozenset[str] = frozenset()
    """Those whose level the file sets."""
    vally_version: Dialect | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    allowlist: str = ALLOWLIST
    alpha: float = ALPHA
    win_rate: float = WIN_RATE
    tie_rate: float = TIE_RATE
    custom_graders: tuple[str, ...] = ()
    generated: tuple[str, ...] = ()
