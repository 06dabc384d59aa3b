"""Print a JSON Schema, for completion and checking in an editor."""

import json
from argparse import Namespace

from evalgate.base.errors import FatalError
from evalgate.base.versions import OPTION, Dialect
from evalgate.commands.arguments import Parser, in_repository
from evalgate.config.reading import CONFIG, chosen_version
from evalgate.config.sides import Choices, read_configs
from evalgate.layout.files import Files
from evalgate.layout.pins import Pins
from evalgate.repo.git import open_repository
from evalgate.repo.work_tree import WorkTree
from evalgate.vally.schema.spec import SPEC
from evalgate.vally.versions import UNPINNED

FILES = {"eval": ("Vally eval spec", SPEC), "config": ("evalgate config", CONFIG)}


def add_arguments(parser: Parser) -> None:
    parser.add_argument("file", choices=FILES, help="eval.yaml or .evalgate.yaml")
    parser.add_argument(
        "--vally-version", metavar="X", help="the Vally version to describe (default: your repository's)"
    )


def run(options: Namespace) -> int:
    print(schema_text(options.file, _dialect(options.vally_version)), end="")
    return 0


def _dialect(chosen: str | None) -> Dialect:
    if chosen:
        return chosen_version(chosen, OPTION)
    try:
        tree = WorkTree(open_repository())
    except FatalError:
        return UNPINNED
    files = Files(tree)
    pins = Pins(files, read_configs(files, None, Choices()).head.vally_version)
    return pins.dialect_for(in_repository(tree.git.directory, "eval.yaml") or "")


def schema_text(file: str, dialect: Dialect = UNPINNED) -> str:
    title, shape = FILES[file]
    return (
        json.dumps(
            {"$schema": "http://json-schema.org/draft-07/schema#", "title": title, **shape.schema(dialect)}, indent=1
        )
        + "\n"
    )
