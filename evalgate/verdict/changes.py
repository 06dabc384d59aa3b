"""Whether a spec still says what it said when it ran."""

import hashlib
from collections.abc import Iterator

from evalgate.base.wording import series
from evalgate.vally.model.suite import Stimulus, Suite, means_dormant
from evalgate.vally.results.fields import MalformedError
from evalgate.vally.results.trials import Definition, Trial, definition_of
from evalgate.verdict.pairing import Pairing

_KEYS = {"prompt": ("prompt", "turns"), "rubric": ("rubric",), "graders": ("graders",)}


def _has_guard_tag(stimulus: Stimulus) -> bool:
    tag = stimulus.tags.get("expect_activation")
    return tag is not None and means_dormant(tag.data())


def is_same_text(suite: Suite, pairing: Pairing) -> bool | None:
    """By the hash that an experiment records. None where there is none, or where params went into it."""
    recorded = pairing.baseline.eval_hashes | pairing.treatment.eval_hashes
    text = suite.source.text.replace("\r\n", "\n")
    saved = [mark + form for form in (suite.source.text, text, text.replace("\n", "\r\n")) for mark in ("", "\ufeff")]
    if recorded and recorded <= {hashlib.sha256(each.encode()).hexdigest()[:16] for each in saved}:
        return True
    return False if recorded and "${" not in text else None


def changes_since(suite: Suite, pairing: Pairing) -> Iterator[str]:
    """The edits that void the run. A new comment or tag is none."""
    in_spec = {stimulus.name: stimulus for stimulus in suite.stimuli if stimulus.name}
    if gone := sorted(pairing.names - in_spec.keys()):
        yield f"it no longer has {series(gone, most=3)}"
    # With no plan, a stimulus without trials is reported as missing.
    total = max((plan.stimuli_in_spec for plan in pairing.plans), default=len(in_spec))
    if (gone or total < len(in_spec)) and (added := sorted(in_spec.keys() - pairing.names)):
        yield f"it now has {series(added, most=3)}"
    edited: dict[str, list[str]] = {}
    for name, stimulus in in_spec.items():
        trials = [trial for arm in pairing.arms for trial in arm.trials.get(name, ()) if trial.definition]
        for part in _edited_parts(stimulus, trials):
            edited.setdefault(part, []).append(name)
    for part, names in edited.items():
        yield f"{series(names, most=3)} had {part}"


def _edited_parts(stimulus: Stimulus, trials: list[Trial]) -> Iterator[str]:
    if any(trial.was_guard != _has_guard_tag(stimulus) for trial in trials):
        yield "another `expect_activation` tag"
    fields = {
        key: node for key, node in stimulus.node.fields.items() if key in ("prompt", "turns", "rubric", "graders")
    }
    try:
        today = definition_of({key: node.data() for key, node in fields.items()})
    except MalformedError:
        today = None
    for index, part in enumerate(Definition._fields):
        # The run may have had other params than the repository's.
        has_params = any("${" in node.raw for key in _KEYS[part] if key in fields for node in fields[key].walk())
        recorded = {trial.definition[index] for trial in trials if trial.definition}
        if not has_params and recorded - {today and today[index]}:
            yield "other graders" if part == "graders" else f"another {part}"
