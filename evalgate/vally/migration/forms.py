"""The forms that Vally has removed. Rules, the migration exemption and `fix` all read this table."""

import json
import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from evalgate.base.versions import Versions
from evalgate.base.wording import quote
from evalgate.readers.node import Node
from evalgate.vally import versions
from evalgate.vally.schema.values import milliseconds


class Place(Enum):
    SUITE = "suite"
    STIMULUS = "stimulus"
    CONSTRAINTS = "constraints"


class Form(NamedTuple):
    """`key` at `place` now belongs under the key `into` of its suite or stimulus."""

    key: str
    place: Place
    into: str
    new_key: str = ""
    grader: str = ""

    @property
    def refused_in(self) -> Versions:
        return versions.REFUSES_CONFIG if self is CONFIG else _REFUSED_IN[self.place]

    @property
    def replacement(self) -> str:
        if self.grader:
            return f"a {quote(self.grader)} grader with {quote('config.' + self.new_key)}"
        return quote(f"{self.into}.{self.new_key}" if self.new_key else self.into)


_REFUSED_IN = {
    Place.SUITE: versions.REFUSES_UNKNOWN_TOP_KEYS,
    Place.STIMULUS: versions.REFUSES_UNKNOWN_STIMULUS_KEYS,
    Place.CONSTRAINTS: versions.REFUSES_OLD_CONSTRAINTS,
}
CONFIG = Form("config", Place.SUITE, "defaults")
TIMEOUT = Form("timeout", Place.STIMULUS, "constraints", "max_duration")
"""Vally never honoured this one, so moving it is a migration only in a change that moves to another Vally."""

MIGRATIONS = (
    CONFIG,
    Form("executionShard", Place.SUITE, "tags", new_key="executionShard"),
    Form("expect_activation", Place.STIMULUS, "tags", new_key="expect_activation"),
    Form("deny_shell", Place.STIMULUS, "tags", new_key="deny_shell"),
    Form("expect_tools", Place.CONSTRAINTS, "graders", new_key="required", grader="tool-calls"),
    Form("reject_tools", Place.CONSTRAINTS, "graders", new_key="disallowed", grader="tool-calls"),
    Form("expect_skills", Place.CONSTRAINTS, "graders", new_key="required", grader="skill-invocation"),
    Form("reject_skills", Place.CONSTRAINTS, "graders", new_key="disallowed", grader="skill-invocation"),
)
FORMS = (*MIGRATIONS, TIMEOUT)
FORMS_AT = {place: {form.key: form for form in FORMS if form.place is place} for place in Place}


def refusals_at(place: Place) -> dict[str, Versions]:
    return {key: form.refused_in for key, form in FORMS_AT[place].items()}


class Use(NamedTuple):
    form: Form
    owner: Node
    """The suite or stimulus."""
    holder: Node
    """The mapping with the key: the owner, or its constraints."""
    node: Node

    def moved(self) -> dict[str, object]:
        """The entries that the mapping under `into` gains."""
        if self.node.value is None:
            return {}
        if not self.form.new_key:
            return {key: value.data() for key, value in self.node.fields.items()}
        return {self.form.new_key: _duration(self.node.value) if self.form is TIMEOUT else tag_text(self.node)}

    def names(self) -> list[str]:
        """The list for the new grader, without what a grader checks already. Tool names were exact, and are regexes."""
        if not self.form.grader:
            return []
        listed = self._listed_by_graders(self.form.new_key)
        names = dict.fromkeys(item.value for item in self.node.items if item.text)
        return [self._entry(name) for name in names if listed.isdisjoint((name, self._entry(name)))]

    def contradicted(self) -> list[str]:
        """The names of which a grader, or the opposite constraint, asks the opposite."""
        opposite = next(form for form in FORMS if form.grader == self.form.grader and form != self.form)
        listed = self._listed_by_graders(opposite.new_key) | {item.text for item in self.holder.items_of(opposite.key)}
        return [item.value for item in self.node.items if not listed.isdisjoint((item.value, self._entry(item.value)))]

    def _entry(self, name: str) -> str:
        return anchored(name) if self.form.grader == "tool-calls" else name

    def _listed_by_graders(self, key: str) -> set[str | None]:
        """By those that judge the whole trial."""
        graders = (each for each in self.owner.items_of("graders") if each.value_of("type") == self.form.grader)
        configs = (each.get("config") for each in graders if each.fields.keys() <= {"type", "name", "config"})
        entries = (entry for config in configs if config for entry in config.items_of(key))
        return {entry.fields["name"].text if entry.fields.keys() == {"name"} else entry.text for entry in entries}

    def obstacle(self) -> str | None:
        """Why only the author can move this one."""
        form, node = self.form, self.node
        target = self.owner.get(form.into)
        if target and type(target.value) is not (list if form.grader else dict):
            return f"{quote(form.into)} has the wrong shape"
        if node.value is None:
            return None
        if form.grader:
            if type(node.value) is not list or not all((item.text or "").strip() for item in node.items):
                return "it is not a list of names"
            has_wildcard = form.grader == "tool-calls" and any("*" in item.value for item in node.items)
            return "only its author knows what a `*` in a tool name meant" if has_wildcard else None
        if form is TIMEOUT and not milliseconds(_duration(node.value)) and "${" not in (node.text or ""):
            return "it is not a duration such as `5m`"
        if (type(node.value) is dict) == bool(form.new_key) or type(node.value) is list:
            return "it is not a single value" if form.new_key else "it is not a mapping"
        for key, value in self.moved().items():
            if target and key in target.fields and not same_data(target.fields[key].data(), value):
                return f"{quote(f'{form.into}.{key}')} is already set to another value"
        return None


def uses(root: Node) -> Iterator[Use]:
    yield from _uses_in(root, root, FORMS_AT[Place.SUITE])
    on_stimulus, on_constraints = FORMS_AT[Place.STIMULUS], FORMS_AT[Place.CONSTRAINTS]
    for stimulus in root.items_of("stimuli"):
        yield from _uses_in(stimulus, stimulus, on_stimulus)
        if constraints := stimulus.get("constraints"):
            yield from _uses_in(stimulus, constraints, on_constraints)


def _uses_in(owner: Node, holder: Node, forms: dict[str, Form]) -> list[Use]:
    return [Use(forms[key], owner, holder, node) for key, node in holder.fields.items() if key in forms]


def _duration(timeout: object) -> object:
    """A timeout without a unit was in seconds. A very small or large one may mean minutes or milliseconds."""
    is_bare = str(timeout)[-1:].isdigit() and 10_000 <= (milliseconds(f"{timeout}s") or 0) <= 7_200_000
    return f"{timeout}s" if is_bare else timeout


def anchored(name: str) -> str:
    return "^" + re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", name) + "$"


def tag_text(node: Node) -> str:
    """A scalar as the string that a tag must be."""
    if type(node.value) is bool:
        return str(node.value).lower()
    written = node.raw.rpartition(" ")[2]
    return written if node.text is None and not written.startswith("*") else str(node.value)


def same_data(first: object, second: object) -> bool:
    """Equality that tells `true` from `1`."""
    return json.dumps(first, sort_keys=True, default=id) == json.dumps(second, sort_keys=True, default=id)
