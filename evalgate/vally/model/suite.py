"""A spec as plain parts. Old forms and wrong shapes are absorbed in loading, so rules need no guards against them."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evalgate.base.paths import normalise
from evalgate.base.source import Source, Span
from evalgate.base.versions import Dialect
from evalgate.readers.defects import Defect
from evalgate.readers.node import UNKNOWN, Document, Node
from evalgate.vally.migration.forms import CONFIG, Use
from evalgate.vally.model.project import SideFile
from evalgate.vally.schema.graders import Reads
from evalgate.vally.schema.values import Regex

SLICE_TAGS = ("capability", "risk", "journey")
"""The tags by which results are broken down."""


@dataclass(eq=False, slots=True)
class Grader:
    node: Node
    type: str
    config: dict[str, Node]
    reads: Reads | None
    """None for a type that is not built in."""
    sound: bool
    """Built in, well formed, and free of undefined params."""
    negated: bool
    is_advisory: bool
    """It cannot fail a trial."""
    after_scripts: tuple[str, ...] = ()
    """What the graders before it run in the workspace."""

    def text(self, key: str) -> str:
        node = self.config.get(key)
        return node.value if node and isinstance(node.value, str) else ""

    def items(self, key: str) -> list[Node]:
        return self.config[key].items if key in self.config else []

    @property
    def needle(self) -> Node | None:
        """The pattern or literal text that a grader of text looks for."""
        for key in ("pattern", "value", "substring"):
            node = self.config.get(key)
            if node and node.text is not None and (self.reads is not Reads.DIFF or node.value.strip()):
                return node
        return None

    @property
    def script(self) -> str:
        words = [self.text("command"), self.text("program"), *(word.text for word in self.items("args"))]
        return " ".join(filter(None, words))

    @property
    def uses_regex(self) -> bool:
        return self.needle is self.config.get("pattern", False)

    @property
    def ignores_case(self) -> bool:
        flag = self.config.get("case_sensitive")
        return self.reads in (Reads.OUTPUT, Reads.TRANSCRIPT) and not (flag and flag.value)


class FileEntry(NamedTuple):
    src: Node | None
    dest: Node | None
    root: str
    """`workdir`, `assets` or `grading`."""


class Environment(NamedTuple):
    """What one level, the suite or a stimulus, declares for the agent and for grading."""

    node: Node | None
    files: list[FileEntry]
    skills: list[Node]
    commands: list[Node]
    readable: bool
    """False if a part of it is malformed or unknown."""


@dataclass(eq=False, slots=True)
class Stimulus:
    node: Node
    name: str | None
    prompts: list[Node]
    tags: dict[str, Node]
    """Its own, over those of the suite."""
    graders: list[Grader]
    rubric: list[Node]
    attachments: list[Node]
    environments: tuple[Environment, Environment]
    """The suite's, then its own."""
    goldens: dict[str, Node]
    rejected_skills: list[Node]
    """Each list of skills that must not activate."""
    missing_checks: frozenset[str]
    """`required` or `disallowed`, for each kind of check that it asks for in a form which is not a grader."""
    is_guard: bool

    @property
    def environment(self) -> Environment:
        return self.environments[1]

    @property
    def required_skills(self) -> list[Node]:
        graders = (grader for grader in self.graders if grader.type == "skill-invocation")
        return [name for grader in graders for name in grader.items("required") if name.text]

    @property
    def files(self) -> list[FileEntry]:
        return self.environments[0].files + self.environment.files

    @property
    def commands(self) -> list[Node]:
        return self.environments[0].commands + self.environment.commands

    @property
    def skills(self) -> list[Node]:
        return self.environments[0].skills + self.environment.skills

    @property
    def grader_entries(self) -> tuple[Span, ...]:
        return tuple(grader.node.entry for grader in self.graders)

    @property
    def identity(self) -> tuple[str | None, Span]:
        return self.name, self.node.extent

    @property
    def has_git(self) -> bool:
        return any(each.node and each.node.get("git") for each in self.environments)

    def golden_input(self, key: str) -> Node | None:
        """The `inline` or the `path` of a golden input that has exactly one of them."""
        golden = self.goldens.get(key)
        given = [golden.fields[form] for form in ("inline", "path") if form in golden.fields] if golden else []
        return given[0] if len(given) == 1 else None

    def reading(self, *kinds: Reads | None) -> list[Grader]:
        return [grader for grader in self.graders if grader.reads in kinds]


class Scoring(NamedTuple):
    node: Node | None = None
    threshold: float | None = None
    """None also where it or a weight is not a number."""
    weights: Mapping[str, float] = frozendict()


class Target(NamedTuple):
    """A skill or an agent, which a suite may measure."""

    path: str
    """Of its `SKILL.md`, or the agent's file."""
    name: str
    is_agent: bool = False
    is_reference: bool = False
    """The model cannot invoke it, so only other skills can use it."""
    is_missing: bool = False

    @property
    def home(self) -> str:
        """A skill's folder, or an agent's file."""
        return self.path if self.is_agent else posixpath.dirname(self.path)


@dataclass(eq=False)
class Suite:
    document: Document
    dialect: Dialect
    root: Node
    projects: list[SideFile]
    """The `.vally.yaml` files that it may run under."""
    tags: dict[str, Node]
    runs: int
    scoring: Scoring
    environment: Environment
    stimuli: list[Stimulus]
    listed: int
    """How many stimuli it lists, the malformed ones too."""
    removed: list[Use]
    regexes: dict[Node, Regex]
    defects: list[Defect]
    target: Target | None = None

    @property
    def source(self) -> Source:
        return self.document.source

    @property
    def path(self) -> str:
        return self.source.path

    @cached_property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def readable(self) -> bool:
        return type(self.root.value_of("stimuli")) is list

    @property
    def is_capability(self) -> bool:
        return bool(self.root.value_of("type") == "capability")

    @property
    def is_for_agent(self) -> bool:
        return bool(self.target and self.target.is_agent)

    @property
    def guards(self) -> int:
        return sum(stimulus.is_guard for stimulus in self.stimuli)

    @property
    def votes(self) -> int:
        return self.listed - self.guards

    @property
    def known_votes(self) -> int | None:
        return self.votes if self.readable else None

    @cached_property
    def graders(self) -> list[Grader]:
        return [grader for stimulus in self.stimuli for grader in stimulus.graders]

    @cached_property
    def environments(self) -> list[Environment]:
        return [self.environment, *(stimulus.environment for stimulus in self.stimuli)]

    @cached_property
    def gits(self) -> list[Node]:
        """Those that take effect: a stimulus's own replaces the suite's."""
        shared, *own = (each.node.get("git") if each.node else None for each in self.environments)
        return list(filter(None, dict.fromkeys(git or shared for git in own)))

    @cached_property
    def defaults(self) -> dict[str, Node]:
        return self.root.fields_of(CONFIG.key) | self.root.fields_of("defaults")

    @property
    def has_custom_executor(self) -> bool:
        executor = self.defaults.get("executor")
        return executor is not None and (executor.get("name") or executor).value not in (None, "copilot-sdk")

    @cached_property
    def file_entries(self) -> list[FileEntry]:
        return [entry for environment in self.environments for entry in environment.files]

    def sources(self) -> Iterator[Node]:
        return (entry.src for entry in self.file_entries if entry.src)

    def skills(self) -> Iterator[Node]:
        return (skill for environment in self.environments for skill in environment.skills)

    def attachments(self) -> Iterator[Node]:
        listed = (node for stimulus in self.stimuli for node in stimulus.attachments)
        return (node for node in listed if node.value)

    def golden_paths(self) -> Iterator[Node]:
        paths = (golden.get("path") for stimulus in self.stimuli for golden in stimulus.goldens.values())
        return (path for path in paths if path and (path.text or "").strip())

    def path_of(self, written: str) -> str:
        """Where a path in the spec leads, from the top of the repository, which is the empty path."""
        return normalise(f"{self.folder or '.'}/{written}")

    def written_as(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.folder}")


def means_dormant(tag: object) -> bool:
    """Whether this value of `expect_activation` makes a guard."""
    return [str(value).lower() for value in (tag if isinstance(tag, list) else [tag])] == ["false"]


def is_unknown(node: Node | None) -> bool:
    return node is not None and any(each.value is UNKNOWN for each in node.walk())
