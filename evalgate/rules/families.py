"""The rules by family, for the manual and `evalgate explain`."""

from evalgate.rules import MODULES_BY_FAMILY, RULES
from evalgate.rules.base import Rule


def families() -> dict[str, list[Rule]]:
    """In each family, errors come first."""
    family_of = {module: family for family, modules in MODULES_BY_FAMILY.items() for module in modules.split()}
    grouped: dict[str, list[Rule]] = {family: [] for family in MODULES_BY_FAMILY}
    for rule in sorted(RULES.values(), key=lambda rule: (-rule.severity, rule.id)):
        grouped[family_of[rule.check.__module__.rpartition(".")[2]]].append(rule)
    return grouped
