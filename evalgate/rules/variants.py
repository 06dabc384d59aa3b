"""Params can make several stimuli from the same lines, so a place in the spec does not tell which one is meant."""

from evalgate.base.source import Span
from evalgate.readers.node import Node
from evalgate.vally.model.suite import Suite


def variants_by_node(suite: Suite) -> dict[Node, tuple[str | None, Span]]:
    """The identity of the stimulus that holds each value. It is empty where no lines are shared."""
    if len({stimulus.node.start for stimulus in suite.stimuli}) == len(suite.stimuli):
        return {}
    return {
        node: stimulus.identity
        for stimulus in reversed(suite.stimuli)
        for node in stimulus.node.walk()
        if stimulus.node.start <= node.start <= stimulus.node.end
    }
