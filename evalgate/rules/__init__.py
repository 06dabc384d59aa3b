"""The rules, one module for each family. They read suites and facts, and do no I/O."""

from importlib import import_module

from evalgate.rules.base import RULES

__all__ = ["MODULES_BY_FAMILY", "RULES"]

MODULES_BY_FAMILY = {
    "Specs that Vally cannot load, or misreads": "files schema unknown_keys removed_forms",
    "Fixtures": "fixtures paths unstaged coverage",
    "Graders": "graders regexes constant_graders",
    "Evals that are too easy to pass": "weak_evals scoring",
    "Goldens": "golden_files golden_replay golden_text",
    "Prompts, rubrics and tags": "prose skill_wording",
    "Skills, and how suites are run": "skills running",
    "Votes, the allowlist and suppressions": "power allowlist suppressions",
    "What `evalgate mutate` finds": "proofs",
    "Why a verdict does not pass": "run_causes",
}

# A module registers its rules when it is executed, and PYTHON_LAZY_IMPORTS=all would defer an import statement.
for _module_name in sorted(" ".join(MODULES_BY_FAMILY.values()).split()):
    import_module(f"{__name__}.{_module_name}")
