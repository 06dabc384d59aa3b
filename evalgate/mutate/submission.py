"""What the graders are shown: the golden reference, or a mutant of it."""

from collections.abc import Sequence
from typing import NamedTuple

from evalgate.readers.node import Node
from evalgate.vally.grading.trajectory import flatten
from evalgate.vally.model.suite import Stimulus

NO_RUN = {
    "schema_version": "ATIF-v1.6",
    "session_id": "none",
    "agent": {"name": "none", "version": "0"},
    "steps": [{"step_id": 1, "source": "system", "message": "No agent ran."}],
}


class Submission(NamedTuple):
    """Its changes are made in the order of its fields."""

    stimulus: Stimulus
    trajectory: Node | None
    patch: str | None
    command: str | None
    last_patch: str | None = None
    emptied_file: str | None = None

    def replying(self, replies: Sequence[str]) -> Submission:
        """With new responses to its last turns. The tool calls stay, so that only the responses are wrong."""
        trajectory = self.trajectory or _as_node(NO_RUN, self.stimulus.node)
        steps = list(trajectory.items_of("steps"))
        turns = [turn for turn in _messages_by_turn(steps) if turn]
        if not turns:
            steps.append(_as_node({"step_id": 0, "source": "agent"}, trajectory))
            turns = [[len(steps) - 1]]
        for turn, reply in zip(reversed(turns), reversed(replies), strict=False):
            # The response is the last message that is not empty, so an empty one must silence the whole turn.
            for index in turn[-1:] if reply else turn:
                steps[index] = _with(steps[index], "message", reply)
        return self._replace(trajectory=_with(trajectory, "steps", steps))


def _as_node(data: object, place: Node) -> Node:
    if isinstance(data, dict):
        return place.holding({key: _as_node(value, place) for key, value in data.items()})
    return place.holding([_as_node(item, place) for item in data] if isinstance(data, list) else data)


def _with(mapping: Node, key: str, value: object) -> Node:
    return mapping.holding(mapping.fields | {key: mapping.holding(value)})


def _messages_by_turn(steps: list[Node]) -> list[list[int]]:
    turns: list[list[int]] = [[]]
    for index, step in enumerate(steps):
        if step.value_of("source") == "user":
            turns.append([])
        elif step.value_of("source") == "agent" and flatten(step.fields["message"]):
            turns[-1].append(index)
    return turns
