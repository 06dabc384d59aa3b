"""The Action's inputs, which action.yml describes."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote as quote_url

from evalgate.base.errors import FatalError
from evalgate.base.wording import quote, series
from evalgate.config.settings import PRESETS

_COMMENT_MODES = ("always", "on-failure", "never")
_VERDICT_INPUTS = ("results", "comparison", "baseline-results")


class Inputs(NamedTuple):
    base_ref: str
    everything: bool
    strict: bool
    only_new: bool
    preset: str | None
    vally_version: str | None
    config: str
    path: str
    sarif_file: str
    suggestions: bool
    results: list[str]
    comparisons: list[str]
    baseline_results: str

    def check_command(self, base: str) -> str:
        """The local command that gives the same result."""
        words = ["--base-ref", base] if base else ["--all"]
        if base and self.everything:
            words = [".", *words] if self.only_new else ["--all"]
        return shlex.join(["evalgate", "check", *words, *["--only-new"] * self.only_new, *self.options()])

    def options(self) -> list[str]:
        """Those that `check` and `verdict` share."""
        values = {"--preset": self.preset, "--vally-version": self.vally_version, "--config": self.config}
        words = [word for option, value in values.items() if value for word in (option, value)]
        return ["--strict", *words] if self.strict else words


class CommentInputs(NamedTuple):
    """Read apart from the others, so that the comment can say when one of those is wrong."""

    mode: str
    key: str
    """Safe in a file name and in an HTML comment."""
    is_for_verdicts: bool


def read_inputs(environment: Mapping[str, str]) -> Inputs:
    results, comparison, baseline_results = (text_input(environment, name) for name in _VERDICT_INPUTS)
    if (comparison or baseline_results) and not results:
        raise FatalError("the input `results` is empty; name the folder that Vally wrote its results to")
    return Inputs(
        base_ref=re.sub("^0{40,}$", "", text_input(environment, "base-ref")),  # `github.event.before` on a new branch
        everything=_flag(environment, "all"),
        strict=_flag(environment, "strict"),
        only_new=_flag(environment, "only-new"),
        preset=_choice(environment, "preset", PRESETS),
        vally_version=text_input(environment, "vally-version") or None,
        config=text_input(environment, "config"),
        path=text_input(environment, "path") or ".",
        sarif_file=text_input(environment, "sarif-file"),
        suggestions=_flag(environment, "suggestions", default="true"),
        results=_lines(results),
        comparisons=_lines(comparison),
        baseline_results=baseline_results,
    )


def read_comment_inputs(environment: Mapping[str, str]) -> CommentInputs:
    return CommentInputs(
        mode=_choice(environment, "comment", _COMMENT_MODES) or _COMMENT_MODES[0],
        key=quote_url(text_input(environment, "comment-key"), safe="")[:200],
        is_for_verdicts=any(text_input(environment, name) for name in _VERDICT_INPUTS),
    )


def text_input(environment: Mapping[str, str], name: str) -> str:
    """The runner keeps the hyphens, and an empty expression gives an empty string."""
    return environment.get(f"INPUT_{name.upper()}", "").strip()


def _choice(environment: Mapping[str, str], name: str, choices: tuple[str, ...]) -> str | None:
    value = text_input(environment, name)
    if value and value.lower() not in choices:
        raise FatalError(f"the input {quote(name)} is {quote(value)}; set it to {series(choices, 'or')}")
    return value.lower() or None


def _flag(environment: Mapping[str, str], name: str, default: str = "false") -> bool:
    return (_choice(environment, name, ("true", "false")) or default) == "true"


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
