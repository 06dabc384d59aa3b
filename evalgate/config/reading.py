"""`.evalgate.yaml`: its keys, and reading it."""

from collections.abc import Mapping
from typing import Any

from evalgate.base import limits
from evalgate.base.errors import FatalError, UndecidedError
from evalgate.base.finding import Severity
from evalgate.base.paths import climbs, is_absolute, normalise
from evalgate.base.signtest import SMALLEST_ALPHA
from evalgate.base.source import Source
from evalgate.base.versions import Dialect
from evalgate.base.wording import quote, visible
from evalgate.config.settings import PRESETS, WITH_POLICY, WITHOUT_POLICY, Config
from evalgate.layout.ranges import dialect_of
from evalgate.readers.defects import BadSyntax, Defect, OverLimit, RepeatedKey
from evalgate.readers.yaml_reader import read_yaml
from evalgate.repo.tree import Tree
from evalgate.rules import RULES
from evalgate.shapes.audit import Audit, BadValue, UnknownKey
from evalgate.shapes.records import Record
from evalgate.shapes.values import NON_BLANK, Choice, Either, ListOf, Number, Pattern
from evalgate.vally.patterns.globs import parse_globs
from evalgate.vally.versions import NEWEST, UNPINNED

type Written = Mapping[str, Any]
"""The settings that a file gives, by the names of `Config`."""


def _is_inside(path: str) -> bool:
    return not (is_absolute(path) or climbs(path))


_GLOBS = ListOf(
    Pattern(
        ".+",
        "a path from the top of the repository, with at most `*`, `?`, `**` and `{a,b}`",
        lambda text: _is_inside(text) and bool(parse_globs([text])),
    )
)
_VERSION = Pattern(
    ".+", "a version of Vally such as `0.19`", lambda text: text == "latest" or bool(dialect_of(text, ""))
)
_LEVELS = {severity.label: severity for severity in reversed(Severity)}

CONFIG = Record(
    {
        "preset": Choice(*PRESETS),
        "vally-version": Either(_VERSION, Number(0, exclusive=True)),
        "include": _GLOBS,
        "exclude": _GLOBS,
        "allowlist": Pattern(".+", "a path from the top of the repository", _is_inside),
        "alpha": Number(SMALLEST_ALPHA, 1, exclusive=True),
        "win-rate": Number(0, 1),
        "tie-rate": Number(0, 1),
        "rules": Record(dict.fromkeys(RULES, Choice(*_LEVELS)), not_null=RULES),
        "custom-graders": ListOf(NON_BLANK),
        "generated": _GLOBS,
    }
)


def parse_config(source: Source) -> Written:
    document, audit = read_yaml(source), Audit(UNPINNED)
    if document.root and document.root.value is not None:
        CONFIG.check(document.root, "", audit)
    for defect in document.defects + audit.defects:
        raise FatalError(f"{visible(source.path)}:{defect.span.line}: {_in_words(defect)}")
    fields = {
        key: node for key, node in (document.root.fields if document.root else {}).items() if node.value is not None
    }
    written = {key.replace("-", "_"): node.data() for key, node in fields.items()}
    if version := fields.get("vally-version"):  # unquoted, 0.20 would be the number 0.2
        written["vally_version"] = chosen_version(version.text or version.raw, quote(source.path))
    return {key: tuple(value) if type(value) is list else value for key, value in written.items()}


def chosen_version(written: str, origin: str) -> Dialect:
    if dialect := dialect_of(f"0.{NEWEST}" if written == "latest" else written, origin):
        return dialect
    raise FatalError(f"{origin} gives the Vally version {quote(written)}; write one such as `0.19`")


def make_config(written: Written) -> Config:
    preset, chosen = written.get("preset", WITH_POLICY), written.get("rules", {})
    drops_policy = preset == WITHOUT_POLICY
    levels = {rule.id: Severity.OFF if rule.policy and drops_policy else rule.severity for rule in RULES.values()}
    levels |= {rule_id: _LEVELS[level] for rule_id, level in chosen.items()}
    config = Config(levels, **{**written, "preset": preset, "rules": frozenset(chosen)})
    return config._replace(allowlist=normalise(config.allowlist))


def read_setting(tree: Tree, path: str) -> Source | None:
    try:
        return Source.decode(path, tree.read(path, limits.YAML_BYTES)) if tree.exists(path) else None
    except UndecidedError as error:
        raise FatalError(f"{quote(path)} cannot be read, because {error}; commit it as an ordinary file") from error


def _in_words(defect: Defect) -> str:
    if isinstance(defect, RepeatedKey):
        return f"{quote(defect.key)} is already set on line {defect.first.line}; keep one of the two"
    assert isinstance(defect, BadSyntax | OverLimit | BadValue | UnknownKey)
    reason = f"invalid YAML: {defect.reason}" if isinstance(defect, BadSyntax) else defect.reason
    return f"{reason}; {'correct it' if defect.remedy.removeprefix('write ') in reason else defect.remedy}"
