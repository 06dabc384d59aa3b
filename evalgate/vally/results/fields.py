"""Typed access to the JSON that Vally writes. Fields that are not asked for are ignored."""

from typing import Any

type Record = dict[str, Any]
_KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}
_LARGEST_MEASURE = 1e18


class MalformedError(Exception):
    """A record is not as Vally writes it. The message names the field, and never holds its value."""


def optional[Value](record: Record, key: str, kind: type[Value]) -> Value | None:
    value = record.get(key)
    if value is None or type(value) is kind:
        return value
    raise MalformedError(f"`{key}` is not {_KINDS[kind]}")


def required[Value](record: Record, key: str, kind: type[Value]) -> Value:
    value = record.get(key)
    if type(value) is kind:
        return value
    raise MalformedError(f"`{key}` is missing" if value is None else f"`{key}` is not {_KINDS[kind]}")


def section(record: Record, key: str) -> Record:
    value = record.get(key)
    return value if type(value) is dict else optional(record, key, dict) or {}


def items[Value](record: Record, key: str, kind: type[Value]) -> list[Value]:
    listed = optional(record, key, list) or []
    for item in listed:
        if type(item) is not kind:
            raise MalformedError(f"an item of `{key}` is not {_KINDS[kind]}")
    return listed


def measure(record: Record, key: str) -> float | None:
    """A count of tokens or milliseconds, which an executor need not give."""
    value: Any = record.get(key)
    return value if type(value) in (int, float) and abs(value) < _LARGEST_MEASURE else None


def digest(value: object) -> int:
    """Equal for equal data, within one process."""
    if isinstance(value, dict):
        return hash(frozenset((key, digest(each)) for key, each in value.items()))
    return hash(tuple(map(digest, value)) if isinstance(value, list) else value)
