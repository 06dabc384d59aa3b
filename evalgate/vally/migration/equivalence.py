"""Whether two versions of a spec say the same once both are rewritten for a newer Vally."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from evalgate.readers.node import Node
from evalgate.vally.migration.forms import FORMS, MIGRATIONS, Form, Place, Use, anchored, same_data, tag_text, uses
from evalgate.vally.migration.grader_names import new_names
from evalgate.vally.migration.labels import label_uses
from evalgate.vally.migration.weights import scaled

type Assertions = set[tuple[str, str, str]]
"""Grader type, config key and name: what a removed constraint asserts."""
type Migrated = tuple[Any, list[Assertions]]
"""A spec's data with its forms moved, but for new graders, which stand apart for each stimulus as assertions."""

_NOT_TEXT = (bool, int, float)
_SECTIONS = ("defaults", "tags", "constraints", "graders")
_GRADER_KEYS = {(form.grader, form.new_key) for form in FORMS if form.grader}


def is_migration_only(before: Node, after: Node, plugin_skills: Collection[str], *, is_upgrade: bool) -> bool:
    forms = FORMS if is_upgrade else MIGRATIONS
    had, has = (len(_uses(root, forms)) + len(_new_values(root)) for root in (before, after))
    if has >= had:
        return False
    old, new = (root.data(_new_values(root) | _names_left_out(root, before)) for root in (before, after))
    _take_rounded_weights(old, new)
    return _is_same(_migrate(before, old, forms), _migrate(after, new, forms), plugin_skills)


def same_once_migrated(before: Node, after: Node) -> bool:
    return _is_same(_migrate(before, before.data(), FORMS), _migrate(after, after.data(), FORMS), ())


def _is_same(before: Migrated, after: Migrated, plugin_skills: Collection[str]) -> bool:
    (old, old_assertions), (new, new_assertions) = before, after
    if len(old_assertions) != len(new_assertions):
        return False
    for index, (was, now) in enumerate(zip(old_assertions, new_assertions, strict=True)):
        if not _take_new_graders(old["stimuli"][index], new["stimuli"][index], now):
            return False
        if _with_wildcards(was, plugin_skills) != _with_wildcards(now, plugin_skills):
            return False
    return same_data(old, new)


def _uses(root: Node, forms: Collection[Form]) -> list[Use]:
    return [*(use for use in uses(root) if use.form in forms), *label_uses(root)]


def _graders(root: Node) -> list[Node]:
    return [grader for stimulus in root.items_of("stimuli") for grader in stimulus.items_of("graders")]


def _new_values(root: Node) -> dict[Node, object]:
    """What an upgrade writes in place of grader names, weights and tags."""
    tags = [tag for owner in (root, *root.items_of("stimuli")) for tag in owner.fields_of("tags").values()]
    texts = {each: tag_text(each) for tag in tags for each in tag.items or [tag] if type(each.value) in _NOT_TEXT}
    weights = root.fields_of("scoring").get("weights")
    return {**texts, **new_names(_graders(root)), **(scaled(weights) if weights else {})}


def _names_left_out(root: Node, before: Node) -> dict[Node, object]:
    """Names do not affect a result, so where they had to change the author may choose them."""
    graders = _graders(root) if new_names(_graders(before)) else []
    return {grader.fields["name"]: "" for grader in graders if "name" in grader.fields}


def _take_rounded_weights(old: Any, new: Any) -> None:
    """An author who scales weights by hand rounds them to two places."""
    with suppress(LookupError, TypeError, AttributeError):
        was, now = old["scoring"]["weights"], new["scoring"]["weights"]
        if was.keys() == now.keys() and all(round(was[key], 2) == round(now[key], 2) for key in was):
            now.update(was)


def _migrate(root: Node, data: Any, forms: Collection[Form]) -> Migrated:
    """Moves the forms within `data`, which is the root's."""
    stimuli = root.items_of("stimuli")
    owners = {root: data} | {node: data["stimuli"][index] for index, node in enumerate(stimuli)}
    assertions: dict[Node, Assertions] = {node: set() for node in stimuli}
    for use in _uses(root, forms):
        form, owner = use.form, owners[use.owner]
        if use.obstacle():
            continue
        del (owner["constraints"] if form.place is Place.CONSTRAINTS else owner)[form.key]
        if form.grader:
            assertions[use.owner] |= {(form.grader, form.new_key, name) for name in use.names()}
        else:
            owner[form.into] = (owner.get(form.into) or {}) | use.moved()
    for owner in owners.values():
        for key in _SECTIONS:
            if type(owner) is dict and owner.get(key, True) in (None, {}, []):
                del owner[key]
    return data, list(assertions.values())


def _assertion(grader: str, key: str, name: str) -> tuple[str, str, str]:
    return grader, key, anchored(name) if grader == "tool-calls" else name


def _take_new_graders(old: Any, new: Any, assertions: Assertions) -> bool:
    """Move the graders that `old` lacks out of `new` and into `assertions`, if each only restates a constraint."""
    if type(old) is not dict or type(new) is not dict or type(new.get("graders")) is not list:
        return True
    old_graders = old["graders"] if type(old.get("graders")) is list else []
    kept: list[Any] = []
    for grader in new.pop("graders"):
        if grader in old_graders[len(kept) : len(kept) + 1]:  # `same_data` takes a closer look in the end
            kept.append(grader)
        elif restated := _restated(grader):
            assertions |= restated
        else:
            return False
    if kept:
        new["graders"] = kept
    return True


def _restated(grader: Any) -> Assertions:
    if type(grader) is not dict or grader.keys() != {"type", "config"} or type(grader["config"]) is not dict:
        return set()
    kind, assertions = str(grader["type"]), set()
    for key, names in grader["config"].items():
        if (kind, key) not in _GRADER_KEYS or type(names) is not list or {type(name) for name in names} != {str}:
            return set()
        assertions |= {(kind, key, name) if name.startswith("^") else _assertion(kind, key, name) for name in names}
    return assertions


def _with_wildcards(assertions: Assertions, plugin_skills: Collection[str]) -> Assertions:
    expanded = set()
    for grader, key, name in assertions:
        names = plugin_skills if grader == "skill-invocation" and name == "*" and plugin_skills else [name]
        expanded |= {(grader, key, each) for each in names}
    return expanded
