"""The config of a change and that of its base, and what the change may not loosen."""

from collections.abc import Iterator
from typing import NamedTuple

from evalgate.base.errors import FatalError
from evalgate.base.finding import Severity
from evalgate.base.source import Source
from evalgate.base.versions import OPTION
from evalgate.base.wording import quote
from evalgate.config.reading import Written, chosen_version, make_config, parse_config, read_setting
from evalgate.config.settings import ALLOWLIST, CONFIG_FILE, PRESETS, WITH_POLICY, WITHOUT_POLICY, Config
from evalgate.layout.conventions import SPEC_NAME
from evalgate.layout.discovery import is_conventional_spec
from evalgate.layout.files import Files
from evalgate.repo.tree import Tree
from evalgate.rules import RULES


class Choices(NamedTuple):
    """What the caller says about settings. It holds for the base too."""

    preset: str | None = None
    config: str | Source | None = None
    """A path in the repository, or a file from outside it."""
    trusted: Tree | None = None
    """A commit whose config is used in place of the change's."""
    vally_version: str | None = None


class Configs(NamedTuple):
    head: Config
    base: Config
    base_binds: bool = False
    """Whether the base has a config or an allowlist, and so a floor that the change must keep to."""
    loosened: tuple[str, ...] = ()


def read_configs(head: Files, base: Files | None, choices: Choices) -> Configs:
    own = _written_in(head.tree, choices, required=choices.trusted is None) or {}
    try:
        before = _written_in(base.tree, choices, required=False) if base else None
    except FatalError:
        before = own  # a change must be able to mend a broken config
    sides = [(head, own), *([(base, before or {})] if base else [])]
    default = {"preset": WITH_POLICY if any(_has_policy_layout(*side) for side in sides) else WITHOUT_POLICY}

    def config_of(written: Written | None) -> Config:
        return make_config({**default, **(written or {}), **_overrides(choices)})

    change, at_base = config_of(own), config_of(before) if base else config_of(own)
    binds = base is not None and (before is not None or base.tree.exists(at_base.allowlist))
    loosened = tuple(_loosenings(at_base, change))
    if not binds:
        at_base = at_base._replace(allowlist=change.allowlist)
    if choices.trusted:
        trusted = config_of(_written_in(choices.trusted, choices, required=True))
        # Wherever the change keeps its allowlist, it is compared with the base's.
        change, at_base = (trusted._replace(allowlist=each.allowlist) for each in (change, at_base))
    elif binds:
        change = _with_stricter_ratchet(change, at_base)
    return Configs(change, at_base, binds, loosened)


def ratchet_only(config: Config) -> Config:
    return config._replace(
        levels={rule.id: config.levels[rule.id] if rule.ratchet else Severity.OFF for rule in RULES.values()}
    )


def _written_in(tree: Tree, choices: Choices, *, required: bool) -> Written | None:
    if isinstance(choices.config, Source):
        return parse_config(choices.config)
    named = read_setting(tree, choices.config) if choices.config else None
    if choices.config and named is None and required:
        raise FatalError(f"the config {quote(choices.config)} does not exist; correct the path")
    source = named or read_setting(tree, CONFIG_FILE)
    return parse_config(source) if source else None


def _overrides(choices: Choices) -> Written:
    version = choices.vally_version and chosen_version(choices.vally_version, OPTION)
    return {key: value for key, value in (("preset", choices.preset), ("vally_version", version)) if value}


def _has_policy_layout(files: Files, written: Written) -> bool:
    has_allowlist = files.tree.exists(written.get("allowlist", ALLOWLIST))
    return has_allowlist or any(is_conventional_spec(files, path) for path in files.named(SPEC_NAME))


def _with_stricter_ratchet(change: Config, base: Config) -> Config:
    guarded = {rule.id: max(change.levels[rule.id], base.levels[rule.id]) for rule in RULES.values() if rule.ratchet}
    return change._replace(levels={**change.levels, **guarded}, alpha=min(change.alpha, base.alpha))


def _loosenings(base: Config, change: Config) -> Iterator[str]:
    drops_policy = (base.preset, change.preset) == PRESETS
    if drops_policy:
        yield "`preset: vally` turns the policy rules off"
    for rule in RULES.values():
        was, now = base.levels[rule.id], change.levels[rule.id]
        if now < was and not (drops_policy and rule.policy and now is Severity.OFF):
            yield f"{quote(rule.id)} goes from {was.label} to {now.label}"
    if change.alpha > base.alpha:
        yield f"`alpha` rises from {base.alpha:g} to {change.alpha:g}"
    old, new = (each.vally_version.name() if each.vally_version else "the repository's pin" for each in (base, change))
    if old != new:
        yield f"`vally-version` goes from {old} to {new}"
    if change.allowlist != base.allowlist:
        yield f"the allowlist moves from {quote(base.allowlist)} to {quote(change.allowlist)}"
    yield from (f"`include` loses {quote(glob)}" for glob in base.include if glob not in change.include)
    for key, before, after in (
        ("exclude", base.exclude, change.exclude),
        ("custom-graders", base.custom_graders, change.custom_graders),
        ("generated", base.generated, change.generated),
    ):
        yield from (f"`{key}` gains {quote(value)}" for value in after if value not in before)
