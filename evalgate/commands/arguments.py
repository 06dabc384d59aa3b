"""What the commands share in reading their arguments."""

import argparse
import os
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from evalgate.base.errors import FatalError
from evalgate.base.source import Source
from evalgate.base.wording import quote
from evalgate.config.settings import PRESETS
lazy from evalgate.config.sides import Choices


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise FatalError(f"{message}; see `{self.prog} --help`")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Paths may stand between options, and everything after `--` is one."""
        if self.get_default("run") is None:
            return super().parse_known_args(args, namespace)
        cut = args.index("--") if "--" in args else len(args)
        options, others = super().parse_known_args(args[:cut], namespace)
        others_are_paths = "paths" in options and not any(word.startswith("-") for word in others)
        if others_are_paths:
            options.paths = [*options.paths, *others, *args[cut + 1 :]]
        elif others or args[cut + 1 :]:
            self.error(f"unrecognized arguments: {' '.join(others or args[cut + 1 :])}")
        return options, []

    def add_settings(self) -> None:
        self.add_argument(
            "--preset", choices=PRESETS, help="`skills` turns the policy rules on, and `vally` turns them off"
        )
        self.add_argument("--config", metavar="FILE", help="settings to use in place of .evalgate.yaml")
        self.add_argument("--vally-version", metavar="X", help="use the rules of this Vally version, such as 0.19")


def bounded[Number: (int, float)](kind: Callable[[str], Number], low: Number, high: Number) -> Callable[[str], Number]:
    def convert(text: str) -> Number:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        noun = "whole number" if kind is int else "number"
        raise argparse.ArgumentTypeError(f"{quote(text)} is not a {noun} from {low} to {high}")

    return convert


def in_repository(root: str, path: str) -> str | None:
    """A path from the working directory as one from the top of the repository. Its last part may be a link."""
    folder, name = os.path.split(os.path.abspath(path))
    for candidate in (os.path.join(os.path.realpath(folder), name), os.path.realpath(path)):
        try:
            relative = os.path.relpath(candidate, os.path.realpath(root)).replace(os.sep, "/")
        except ValueError:  # on another Windows drive
            continue
        if relative != ".." and not relative.startswith("../"):
            return "" if relative == "." else relative
    return None


def paths_in(root: str, paths: Sequence[str]) -> list[str]:
    found = []
    for path in paths:
        relative = in_repository(root, path)
        if relative is None or not os.path.lexists(path):
            defect = "is outside the repository" if relative is None else "does not exist"
            raise FatalError(f"the path {quote(path)} {defect}; name a file or folder in the repository")
        found.append(relative)
    return found


def choices_of(options: argparse.Namespace, root: str) -> Choices:
    """From the options of `add_settings`."""
    return Choices(options.preset, _config_at(root, options.config), vally_version=options.vally_version)


def _config_at(root: str, path: str | None) -> str | Source | None:
    if path is None or (relative := in_repository(root, path)):
        return path and relative
    with open(path, "rb") as file:
        return Source.decode(path, file.read())
