"""A run as the events that graders see."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from evalgate.base.errors import UndecidedError
from evalgate.readers.node import Node
from evalgate.vally.patterns.texts import Texts

_MOST_EVENTS = 300_000
_LONGEST_IMAGE_REFERENCE = 128


class Act(Enum):
    USER = "user"
    MESSAGE = "message"
    CALL = "call"
    RESULT = "result"
    SKILL = "skill"
    SYSTEM = "system"
    NOTE = "note"


class Event(NamedTuple):
    act: Act
    text: str
    """The message, or the name of the tool, skill or system event."""
    agent: str | None = None
    """None for the top-level agent."""
    call_id: str = ""
    turn: int = 0


class Trajectory:
    """Stimuli may share one, so each thing that graders ask of it is worked out once."""

    def __init__(self, events: list[Event], output: str) -> None:
        self.events = events
        self.output = output
        self._parts: dict[tuple[int | None, str | None, str | None], Trajectory] = {}
        self._texts: dict[Act, Texts] = {}

    def said(self, act: Act) -> list[str]:
        """The text of each event of one kind, in order."""
        return self._by_act.get(act, [])

    def texts(self, act: Act) -> Texts:
        if act not in self._texts:
            self._texts[act] = Texts(self.said(act))
        return self._texts[act]

    @cached_property
    def _by_act(self) -> dict[Act, list[str]]:
        by_act: dict[Act, list[str]] = {}
        for event in self.events:
            by_act.setdefault(event.act, []).append(event.text)
        return by_act

    @cached_property
    def output_texts(self) -> Texts:
        return Texts([self.output])

    @cached_property
    def calls_by_tool(self) -> Counter[str]:
        return Counter(self.said(Act.CALL))

    @cached_property
    def has_subagents(self) -> bool:
        return any(event.agent is not None for event in self.events)

    @cached_property
    def unanswered_calls(self) -> int | None:
        """None if a result answers no call."""
        waiting = set()
        for event in self.events:
            if event.act is Act.CALL:
                waiting.add((event.agent, event.call_id))
            elif event.act is Act.RESULT:
                if (event.agent, event.call_id) not in waiting:
                    return None
                waiting.remove((event.agent, event.call_id))
        return len(waiting)

    def only(self, turn: int | None, scope: object) -> Trajectory:
        """The part that a grader with `turn` or `scope` sees. A scope is `parent`, `subagent` or a mapping."""
        agent = scope["agent"].value.strip() if isinstance(scope, dict) else None
        key = turn, agent, scope if isinstance(scope, str) else None
        if key not in self._parts:
            events = self.events if turn is None else [event for event in self.events if event.turn == turn]
            if agent is not None:
                events = [event for event in events if event.agent == agent]
            elif scope:
                events = [event for event in events if (event.agent is None) == (scope == "parent")]
            self._parts[key] = Trajectory(events, _last_message(events))
        return self._parts[key]


def replying(replies: Iterable[str]) -> Trajectory:
    """A run in which the agent says one thing each turn and does nothing else."""
    events = [Event(act, reply, turn=turn) for turn, reply in enumerate(replies) for act in (Act.USER, Act.MESSAGE)]
    return Trajectory(events, _last_message(events))


def from_atif(root: Node) -> Trajectory:
    """Takes valid ATIF. Raises UndecidedError if its subagent references multiply without bound."""
    events = []
    turn = -1
    for event in islice(_events(root, None), _MOST_EVENTS):
        turn += event.act is Act.USER
        events.append(event._replace(turn=turn) if turn > 0 else event)
    if len(events) == _MOST_EVENTS:
        raise UndecidedError(f"the trajectory has more than {_MOST_EVENTS:,} events")
    events = [event for event in events if event.act is not Act.NOTE or event.agent is None]  # Vally drops these
    return Trajectory(events, _last_message([event for event in events if event.agent is None]))


def flatten(content: Node) -> str:
    return content.text or "".join(map(_part_text, content.items))


def _last_message(events: list[Event]) -> str:
    return next((event.text for event in reversed(events) if event.act is Act.MESSAGE and event.text), "")


def _part_text(part: Node) -> str:
    kind = part.value_of("type")
    if kind == "text":
        return str(part.value_of("text"))
    reference = part.fields["source"].value_of("path") if kind == "image" else part.fields[kind].value_of("url")
    if reference[:5].lower() == "data:":
        reference = "data:" + re.split("[;,]", reference[5:300])[0]
    if len(reference) > _LONGEST_IMAGE_REFERENCE:
        reference = reference[:_LONGEST_IMAGE_REFERENCE] + "…"
    return f"[image:{reference}]"


def _events(trajectory: Node, agent: str | None) -> Iterator[Event]:
    subagents = {child.value_of("trajectory_id"): child for child in trajectory.items_of("subagent_trajectories")}
    for step in trajectory.items_of("steps"):
        source, message = step.value_of("source"), flatten(step.fields["message"])
        if source == "agent":
            yield Event(Act.MESSAGE, message, agent)
            yield from _tool_events(step, agent, subagents)
        elif source == "system":
            yield _system_event(step, message, agent)
        else:
            yield Event(Act.USER if agent is None else Act.NOTE, message, agent)


def _system_event(step: Node, message: str, agent: str | None) -> Event:
    if activation := re.fullmatch(r"Activated skill:\s*+([^\n\r\u2028\u2029]+)", message):
        return Event(Act.SKILL, activation[1], agent)
    extra = step.get("extra")
    management = extra.get("context_management") if extra else None
    kind = (management.value_of("type") or "").strip() if management else ""
    return Event(Act.SYSTEM if kind else Act.NOTE, kind, agent)


def _tool_events(step: Node, agent: str | None, subagents: dict[str, Node]) -> Iterator[Event]:
    names = {}
    for call in step.items_of("tool_calls"):
        name = names[call.value_of("tool_call_id")] = call.value_of("function_name")
        yield Event(Act.CALL, name, agent, call.value_of("tool_call_id"))
        skill = call.fields["arguments"].value_of("skill")
        if name.lower() == "skill" and type(skill) is str:
            yield Event(Act.SKILL, skill, agent)
    observation = step.get("observation")
    results = observation.items_of("results") if observation else []
    for result in results:
        if call_id := result.value_of("source_call_id"):
            yield Event(Act.RESULT, names.get(call_id, "unknown"), agent, call_id)
    for result in results:
        for reference in result.items_of("subagent_trajectory_ref"):
            if child := subagents.get(identifier := reference.value_of("trajectory_id")):
                name = child.fields["agent"].value_of("name").strip()
                yield from _events(child, name or result.value_of("source_call_id") or identifier)
