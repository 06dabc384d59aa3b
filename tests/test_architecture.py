"""Data flows one way, and a check loads only what it needs."""

import ast
import subprocess
import sys

import pytest
from sandbox import PROJECT

LAYERS = [
    "base",
    "readers github",
    "shapes",
    "vally repo",
    "layout",
    "evidence",
    "rules",
    "config",
    "engine",
    "fix mutate verdict",
    "render",
    "commands action",
    "cli",
    "__main__",
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names.split()}
OWNERS = {
    "yaml": {"readers"},
    "requests": {"github"},
    "jinja2": {"render"},
    "_quickjs": {"vally"},
    "git": {"repo"},
    "subprocess": {"repo", "mutate"},
}
DOES_IO = {"os", "sys", "io", "pathlib", "shutil", "tempfile", "subprocess"}
PURE = ("rules", "vally", "shapes", "readers")
MODULES = [path for path in (PROJECT / "evalgate").rglob("*.py") if path.parent.name != "evalgate" or path.stem in RANK]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_every_module_has_a_layer():
    names = {path.stem for path in (PROJECT / "evalgate").iterdir()}
    assert names - RANK.keys() <= {"__init__", "__pycache__", "templates"}


@pytest.mark.parametrize("layer", RANK)
def test_a_layer_imports_only_from_those_before_it(layer):
    for path in MODULES:
        if path.relative_to(PROJECT).parts[1].removesuffix(".py") != layer:
            continue
        for package, *inside in imports_of(path):
            if package == "evalgate" and inside[0] not in (layer, "__version__"):
                assert RANK[inside[0]] < RANK[layer], path
                assert (layer, inside[0]) != ("rules", "repo"), path
            assert layer in OWNERS.get(package, [layer]), path
            assert package not in DOES_IO or layer not in PURE, path


def test_check_loads_neither_requests_nor_jinja(repo):
    repo.suite()
    script = "import sys, evalgate.cli; evalgate.cli.main([]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=repo.root, text=True).split()
    assert {"yaml", "requests", "jinja2"}.intersection(loaded) == {"yaml"}
