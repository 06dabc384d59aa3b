"""What a path alone says. This is the only module that knows the `tests/<plugin>/<name>` layout."""

import posixpath
import re

from evalgate.vally.model.suite import Target

SKILL_FILE = "SKILL.md"
SUITES, PLUGINS, SPEC_NAME = "tests", "plugins", "eval.yaml"
_AGENT = "agent."
_NO_SKILL = ("vally", "eval", "evals")  # a folder such as `tests/<name>/vally` is named for what it holds


def conventional_target(spec: str) -> Target | None:
    """What a suite at `tests/<plugin>/<name>/eval.yaml` measures, whether or not it exists."""
    target = target_by_place(spec)
    return target if target and (target.is_agent or target.name not in _NO_SKILL) else None


def target_by_place(spec: str) -> Target | None:
    """The same, also for a folder whose name is seldom a skill's."""
    parts = spec.split("/")
    if len(parts) != 4 or parts[0] != SUITES or parts[3] != SPEC_NAME:
        return None
    _, plugin, folder, _ = parts
    if folder.startswith(_AGENT):
        name = folder.removeprefix(_AGENT)
        return Target(f"{PLUGINS}/{plugin}/agents/{name}.agent.md", name, is_agent=True)
    return Target(f"{PLUGINS}/{plugin}/skills/{folder}/{SKILL_FILE}", folder)


def conventional_spec(target: Target) -> str | None:
    """Where the suite of a skill or an agent under `plugins/` goes."""
    parts = target.home.split("/")
    if len(parts) != 4:
        return None
    folder = _AGENT + parts[3].removesuffix(".agent.md") if target.is_agent else parts[3]
    spec = f"{SUITES}/{parts[1]}/{folder}/{SPEC_NAME}"
    meant = conventional_target(spec)
    return spec if meant and meant.path == target.path else None


def short_name(spec: str) -> str:
    """How reports and `evalgate new` name a suite."""
    return spec.removeprefix(f"{SUITES}/").removesuffix(f"/{SPEC_NAME}") if spec.endswith(f"/{SPEC_NAME}") else spec


def is_in_fixtures(path: str) -> bool:
    """A fixture may hold a whole sample repository, whose specs, skills and pins are not this one's."""
    if "fixtures/" not in path and "node_modules/" not in path:
        return False
    folders = posixpath.dirname(path).split("/")
    if conventional_target(path) or path.endswith(f"skills/fixtures/{SKILL_FILE}"):
        del folders[-1]  # a skill may itself be called `fixtures`
    return "fixtures" in folders or "node_modules" in folders


def is_sample(path: str) -> bool:
    """Also under the other usual names of a folder of fixtures, where a spec counts only if something asks for it."""
    return is_in_fixtures(path) or bool(re.search(r"(?:^|/)(?:fixture|__fixtures__|test-fixtures|testdata)/", path))
