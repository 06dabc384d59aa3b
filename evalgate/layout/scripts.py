"""How a repository's workflows and scripts run Vally. They are searched as text, and only when a rule needs them."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import filterfalse

from evalgate.base import limits
from evalgate.base.paths import YAML_SUFFIXES
from evalgate.layout.conventions import is_in_fixtures
from evalgate.layout.files import MANIFEST, Files, nearest_top
from evalgate.vally.model.project import PROJECT_FILE

_SHELL = (".sh", ".bash", ".ps1", ".psm1", ".cmd", ".bat", ".mk", "Makefile", "justfile", "Dockerfile", MANIFEST)
_PROGRAMS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".toml", *YAML_SUFFIXES)
# Of a product's own source there may be any amount, so what looks like tooling is read first.
_TOOLING = r"^\.|^[^/]*$|^(?:bin|build|ci|eng|tests?|tools)/[^/]*(?:/[^/]*)?$|scripts/|(?<![a-z])eval|Eval|[Vv]ally"
_PIPELINE = r"(?i)pipeline.*\.ya?ml$"
_COMMAND = r"(?:(?:bin|eng|evals?|scripts?|tools)/)?[^./]+"
_ABOUT_SPECS = rb"--skill-dir|eval[\w./*-]{0,200}\.ya?ml"
_VARIABLE = r"\$?\{\{?[^{}\n]*\}\}?|\$\([^()\n]*\)|\$\w+"


class Scripts:
    def __init__(self, files: Files) -> None:
        self.files = files

    def pass_flag(self, flag: str) -> bool:
        """Whether a script that mentions Vally or a spec has a flag such as `--param`."""
        return flag in self._by_flag

    def may_pass_flag(self, flag: str) -> bool:
        """The same, where no would mean an error. That is worth a look at the programs in unlikely places."""
        return self.pass_flag(flag) or flag in self._unlikely_flags

    def passing(self, flag: str) -> list[str]:
        """The paths of those scripts."""
        return self._by_flag.get(flag, [])

    def mention(self, path: str) -> bool:
        """Whether a script names a YAML file: by its name, or by a pattern or a variable that may stand for it."""
        parent, name = f"/{path}".split("/")[-2:]
        is_named = any(not each.strip(".") or fnmatchcase(parent, each) for each in self._yaml_words.get(name, ()))
        return is_named or any(fnmatchcase(f"/{path}", pattern) for pattern in self._yaml_patterns)

    def may_depend_on(self, path: str) -> bool:
        """Whether the file has a part in any of these answers."""
        if _is_script(path):
            return bool(self._text_of(path))
        return path.endswith(_PROGRAMS) and not is_in_fixtures(path) and bool(_flags_in(self._text_of(path)))

    def _text_of(self, path: str) -> bytes:
        """Empty unless the file mentions Vally or a spec."""
        text = self.files.tree.read_start(path, limits.MEGABYTE)
        is_spec = path.endswith(YAML_SUFFIXES) and b"\nstimuli:" in text
        is_relevant = "vally" in path.lower() or b"vally" in text.lower() or re.search(_ABOUT_SPECS, text)
        return without_comments(text) if is_relevant and not is_spec else b""

    @cached_property
    def _texts(self) -> dict[str, bytes]:
        files = self.files
        by_name = files.tree.listing.containing("val", "Vally", "scripts/")
        paths = sorted(filter(_is_script, {*files.tooling, *files.yaml, *by_name, *files.ending(*_SHELL)}))
        files.tree.prefetch(paths)
        return {path: text for path in paths if (text := self._text_of(path))}

    @cached_property
    def _by_flag(self) -> dict[str, list[str]]:
        by_flag: dict[str, list[str]] = {}
        for path, text in self._texts.items():
            for flag in _flags_in(text):
                by_flag.setdefault(flag, []).append(path)
        return by_flag

    @cached_property
    def _unlikely_flags(self) -> set[str]:
        programs = nearest_top(self.files.ending(*_PROGRAMS), limits.UNLIKELY_SCRIPTS)
        paths = list(filterfalse(_is_script, programs))
        self.files.tree.prefetch(paths)
        return {flag for path in paths for flag in _flags_in(self._text_of(path))}

    @cached_property
    def _yaml_words(self) -> dict[str, set[str]]:
        """The folders in which scripts name each YAML file, with `*` for a variable."""
        words: dict[str, set[str]] = {}
        for text in (text for path, text in self._texts.items() if not path.endswith(PROJECT_FILE)):
            lines = "\n".join(line for line in text.decode("utf-8", "replace").split("\n") if ".y" in line)
            for word in re.findall(r"[\w./*-]+", re.sub(_VARIABLE, "*", lines).replace("\\", "/")):
                if word.endswith(YAML_SUFFIXES):
                    folder, name = posixpath.split(word)
                    words.setdefault(name, set()).add(posixpath.basename(folder))
        return words

    @cached_property
    def _yaml_patterns(self) -> list[str]:
        patterns = []
        for name, folders in self._yaml_words.items():
            if "*" in name or (name.startswith(".") and name != PROJECT_FILE):  # as in `endsWith(".eval.yaml")`
                if re.search("(?i)eval|vally", name):
                    patterns.append(f"*/*{name}")
                else:  # a bare `*.yaml` says nothing about specs
                    patterns += [f"*/{folder}/{name}" for folder in folders if folder.strip("*.")]
        return patterns


def _flags_in(text: bytes) -> set[str]:
    return {flag.decode() for flag in re.findall(rb"--[a-z][a-z-]*", text)}


def _is_script(path: str) -> bool:
    if path.endswith(_PROGRAMS):
        is_likely = re.search(_TOOLING, path) or re.search(_PIPELINE, path)
    else:
        is_likely = re.fullmatch(_COMMAND, path) if "." not in path else None
    return bool(is_likely or path.endswith(_SHELL)) and not is_in_fixtures(path)


def without_comments(text: bytes) -> bytes:
    return re.sub(rb"(?m)(?:^|(?<=[ \t]))(?:#|//)(?:[ \t].*)?$|^[ \t]*(?:#|//).*", b"", text)
