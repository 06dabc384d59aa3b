"""Vally's versions as values. A version is its minor number, so 19 stands for 0.19."""

from collections.abc import Sequence
from typing import NamedTuple

TESTED = 19
"""The one version that the tests run. What is known of the others comes from release notes."""
_END = 1_000
OPTION = "the `vally-version` option"
"""The origin of a version that was asked for in one run only."""


class Versions(NamedTuple):
    """The versions in which something is so."""

    holds: range
    sure: range
    """Those for which it was observed, or stands in Vally's release notes. Only these can give an error."""

    @property
    def earlier(self) -> Versions:
        """The versions that lack a feature which these have."""
        lacking = range(self.holds.start)
        return Versions(lacking, lacking if self.holds == self.sure else lacking[TESTED : TESTED + 1])

    def sure_in(self, first: int, last: int) -> Versions:
        return self._replace(sure=range(max(self.sure.start, first), min(self.sure.stop, last + 1)))


def since(first: int, *, last: int = _END, sure_from: int | None = None) -> Versions:
    return Versions(range(first, last + 1), range(sure_from or first, last + 1))


def probably_since(first: int) -> Versions:
    return Versions(since(first).holds, range(0))


ALWAYS, NEVER = since(0), since(0, last=-1)


class Dialect(NamedTuple):
    """The versions that may run one suite."""

    versions: tuple[int, ...]
    origin: str = ""
    """Where the pin stands. Empty if there is none."""
    beyond: str = ""
    """A pin outside the known versions, for which the nearest one stands in."""

    def may(self, behaviour: Versions) -> bool:
        return any(version in behaviour.holds for version in self.versions)

    def always(self, behaviour: Versions) -> bool:
        return all(version in behaviour.holds for version in self.versions)

    def surely(self, behaviour: Versions) -> bool:
        return all(version in behaviour.sure for version in self.versions)

    def has(self, feature: Versions) -> bool:
        """With no pin, a repository that uses a new feature runs a Vally that has it."""
        return self.always(feature) if self.origin else self.may(feature)

    def name(self, behaviour: Versions = ALWAYS, *, having: bool = True) -> str:
        """Such as "Vally 0.19 to 0.21", for its versions that have the behaviour, or that lack it."""
        return _name([version for version in self.versions if (version in behaviour.holds) == having])

    def either(self, behaviour: Versions, so: str, otherwise: str) -> str:
        """What Vally does, as true of these versions: "Vally 0.19 refuses it, and Vally 0.13 ignores it"."""
        if self.always(behaviour) or not self.may(behaviour):
            return f"Vally {so if self.may(behaviour) else otherwise}"
        return f"{self.name(behaviour)} {so}, and {self.name(behaviour, having=False)} {otherwise}"

    @property
    def labels(self) -> list[str]:
        return [f"0.{version}" for version in self.versions]


def _name(versions: Sequence[int]) -> str:
    if len(versions) > 2 and versions[-1] - versions[0] == len(versions) - 1:
        return f"Vally 0.{versions[0]} to 0.{versions[-1]}"
    return "Vally " + " or ".join(f"0.{version}" for version in versions)
