"""The repository's own scripts that may read a key which `fix` has moved."""

import os
import re
from collections.abc import Collection

from evalgate.base import limits
from evalgate.layout.conventions import is_in_fixtures
from evalgate.repo.tree import Tree

_SCRIPTS = "bash cjs cs go js mjs mts ps1 psm1 py rb sh ts yaml yml"


def scripts_mentioning(tree: Tree, keys: Collection[str], specs: Collection[str]) -> dict[str, list[str]]:
    """The keys, by tracked script."""
    words = [argument for key in keys for argument in ("-e", key)]
    patterns = [*(f"*.{suffix}" for suffix in _SCRIPTS.split()), ":!*/fixtures/*", ":!*eval.yaml"]
    found = tree.git.attempt("grep", "--no-color", "-lzIwF", *words, "--", *patterns).output if keys else b""
    paths = set(map(os.fsdecode, found.split(b"\0"))).difference(specs, [""])
    texts = {
        path: tree.read_start(path, limits.MEGABYTE).decode(errors="replace")
        for path in sorted(paths)
        if not is_in_fixtures(path)
    }
    mentions = {path: [key for key in sorted(keys) if _reads(key, text)] for path, text in texts.items()}
    return {path: mentioned for path, mentioned in mentions.items() if mentioned}


def _reads(key: str, text: str) -> bool:
    """An everyday word such as `config` counts only as a key, and in a script that is about specs."""
    word = re.escape(key)
    if re.search(r"(?m)^stimuli:", text):
        return False
    if not (key.isalpha() and key.islower()):
        return bool(re.search(rf"\b{word}\b", text))
    is_about_specs = re.search(r"(?i)vally|stimuli|eval\.ya?ml", text)
    return bool(is_about_specs and re.search(rf"""\.{word}\b(?![./-]\w*(?:json|js|ya?ml))|["'^]{word}["':\\]""", text))
