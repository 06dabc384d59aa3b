"""A spec under repair. An edit is kept only if the new text, read back, holds the data that it should."""

from collections.abc import Callable, Iterator, Sequence

from evalgate.base.finding import Finding
from evalgate.base.repair import Operation
from evalgate.base.source import Source
from evalgate.fix.edits import Edit, apply_edits, overlap
from evalgate.fix.moves import Mover
from evalgate.fix.scalars import ScalarEdit, Scalars, data_after
from evalgate.readers.node import Document, Node
from evalgate.vally.migration.equivalence import same_once_migrated
from evalgate.vally.migration.forms import Form, Use, same_data, uses
from evalgate.vally.migration.labels import label_uses
from evalgate.vally.model.placeholders import read_as_written

type Address = tuple[int, Form]
"""Of a key that has to move. Unlike an offset, the number of its stimulus outlasts edits."""

_MOST_PASSES = 40
_MOST_FAILED_PROOFS = 40


def is_move(finding: Finding) -> bool:
    return finding.repair.steps[0].operation is Operation.MOVE


class Draft:
    def __init__(self, document: Document, root: Node) -> None:
        """The document has its placeholders as written."""
        self.document, self.root = document, root
        self._failed_proofs = 0

    def repair(self, findings: Sequence[Finding]) -> list[Finding]:
        """Takes fixable findings of the present text, and returns those that it repaired."""
        addresses = self.addresses(findings)
        done = self._edit_scalars([finding for finding in findings if not is_move(finding)])
        waiting = self._uses_at(set(addresses.values()))
        for _ in range(_MOST_PASSES):
            if not self._move(list(waiting.values())):
                break
            waiting = self._uses_at(set(waiting))
        return done + [finding for finding, address in addresses.items() if address not in waiting]

    def addresses(self, findings: Sequence[Finding]) -> dict[Finding, Address]:
        moves = [(finding, finding.repair.steps[0].start) for finding in findings if is_move(finding)]
        by_start = {use.node.key_start: address for address, use in self._uses()} if moves else {}
        return {finding: by_start[start] for finding, start in moves if start in by_start}

    def _uses(self) -> Iterator[tuple[Address, Use]]:
        numbers = {owner: number for number, owner in enumerate((self.root, *self.root.items_of("stimuli")))}
        return (((numbers[use.owner], use.form), use) for use in (*uses(self.root), *label_uses(self.root)))

    def _uses_at(self, addresses: set[Address]) -> dict[Address, Use]:
        """Stimuli that share a mapping through an alias share one finding, so it stands for them all."""
        found = dict(self._uses()) if addresses else {}
        nodes = {found[address].node for address in addresses if address in found}
        return {address: use for address, use in found.items() if use.node in nodes}

    def _edit_scalars(self, findings: Sequence[Finding]) -> list[Finding]:
        if not findings:
            return []
        scalars = Scalars(self.root)
        edits = {finding: each for finding in findings if (each := scalars.edits_for(finding.repair.steps))}

        def edits_of(chosen: Sequence[Finding]) -> list[ScalarEdit]:
            return [each for finding in chosen for each in edits[finding]]

        return self._adopt(
            list(edits),
            lambda chosen: [each.edit for each in edits_of(chosen)],
            lambda chosen, root: same_data(data_after(self.document, self.root, edits_of(chosen)), root.data()),
        )

    def _move(self, to_move: list[Use]) -> bool:
        """One step for each suite or stimulus, so that the edits of a pass stay apart."""
        waiting: dict[Node, list[Use]] = {}
        for use in to_move:
            if use.obstacle() is None:
                waiting.setdefault(use.owner, []).append(use)
        for rank in range(max(map(len, waiting.values()), default=0)):
            mover = Mover(self.document, self.root)
            if self._adopt(
                [mover.next_step(own[rank]) for own in waiting.values() if rank < len(own)],
                lambda chosen: [edit for step in chosen for edit in step],
                lambda _, root: same_once_migrated(self.root, root),
            ):
                return True
        return False

    def _adopt[Candidate](
        self,
        candidates: list[Candidate],
        edits_of: Callable[[list[Candidate]], list[Edit]],
        is_right: Callable[[list[Candidate], Node], bool],
    ) -> list[Candidate]:
        """Take them all, or failing that the first part of them that is proven."""
        source = self.document.source
        for chosen in _halves(candidates):
            if self._failed_proofs > _MOST_FAILED_PROOFS:
                break
            if not overlap(edits := edits_of(chosen)):
                result = read_as_written(Source(source.path, apply_edits(source.text, edits)))
                if result.root and len(result.defects) == len(self.document.defects) and is_right(chosen, result.root):
                    self.document, self.root = result, result.root
                    return chosen
            self._failed_proofs += 1
        return []


def _halves[Candidate](candidates: list[Candidate]) -> Iterator[list[Candidate]]:
    if candidates:
        yield candidates
    if len(candidates) > 1:
        yield from _halves(candidates[: len(candidates) // 2])
        yield from _halves(candidates[len(candidates) // 2 :])
