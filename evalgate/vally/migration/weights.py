"""Weights that do not add up to 1, which Vally refuses from 0.7 to 0.21."""

import math

from evalgate.readers.node import Node


def refused_total(weights: Node) -> float | None:
    """Their sum, if each is a fit number and the sum is not 1 as Vally rounds it."""
    values = [weight.value for weight in weights.fields.values()]
    if not values or not all(type(value) in (int, float) and 0 <= value < math.inf for value in values):
        return None
    return None if 99 <= sum(values) * 100 + 0.5 < 102 else sum(values)


def scaled(weights: Node) -> dict[Node, float]:
    """The new value of each weight. A score is a weighted mean, so only their proportions matter."""
    total = refused_total(weights)
    if not total:
        return {}
    shares = {weight: round(weight.value / total, 4) for weight in weights.fields.values() if weight.value}
    return shares if all(shares.values()) else {}
