"""What a report says beside its findings."""

from collections.abc import Sequence

from evalgate.base.wording import count, quote
from evalgate.engine.report import SuiteSummary
from evalgate.vally.versions import NEWEST


def notes_on(suites: Sequence[SuiteSummary], outdated_forms: int) -> list[str]:
    notes = [
        f"evalgate does not know Vally {quote(dialect.beyond, 40)}, so it checks against {dialect.name()}."
        for dialect in sorted({suite.vally for suite in suites if suite.vally.beyond})
    ]
    if outdated_forms:
        notes.append(
            f"A newer Vally refuses {count(outdated_forms, 'form')} here that this one accepts. When you upgrade, "
            f"`evalgate check --all --vally-version 0.{NEWEST}` shows them, and `evalgate fix` takes the same option."
        )
    return notes
