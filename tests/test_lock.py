"""The lock files pin everything that the README's commands install, and every file requires the same Python."""

import re
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from sandbox import PROJECT

PROJECT_TABLE = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]


def read_pins(*file_names):
    lines = [line for name in file_names for line in (PROJECT / name).read_text().splitlines() if line[0] != "#"]
    pins = [re.fullmatch(r"([\w.-]+)==([\w.]+)", line) for line in lines]
    assert all(pins), "a lock file contains only `name==version`, so that it specifies no registry host"
    return {canonicalize_name(pin[1]): pin[2] for pin in pins}


def iter_requirements(specifiers):
    """Yield the requirements that apply on this platform, with those of the installed distributions, recursively."""
    for requirement in map(Requirement, specifiers):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            yield requirement
            yield from iter_requirements(metadata.requires(requirement.name) or ())


@pytest.mark.parametrize(
    ("specifiers", "file_names"),
    [
        (PROJECT_TABLE["dependencies"], ["requirements.txt"]),
        (PROJECT_TABLE["optional-dependencies"]["test"], ["requirements.txt", "requirements-dev.txt"]),
    ],
    ids=["runtime", "test"],
)
def test_lock_satisfies_all_requirements(specifiers, file_names):
    pins = read_pins(*file_names)
    for requirement in iter_requirements(specifiers):
        version = pins.get(canonicalize_name(requirement.name))
        assert version and version in requirement.specifier, f"{requirement} is not locked; run `make lock`"


@pytest.mark.parametrize(
    "file_name", ["pyproject.toml", "Dockerfile", "Makefile", ".pre-commit-hooks.yaml", "README.md"]
)
def test_file_requires_project_python_version(file_name):
    versions = re.findall(r"(?i)\bpython\W{0,8}(3\.\d+)", (PROJECT / file_name).read_text())
    assert set(versions) == {(PROJECT / ".python-version").read_text().strip()}
