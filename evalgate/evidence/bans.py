"""Texts that a right answer may well hold, and that a negated grader forbids."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from evalgate.base.errors import UndecidedError
from evalgate.evidence.facts import Fixture, TrippedBan, Unchecked
from evalgate.readers.defects import Defect
from evalgate.readers.node import Node
from evalgate.repo.tree import Tree
from evalgate.vally.grading.static import finds_needle
from evalgate.vally.model.suite import Grader, Stimulus, Suite
from evalgate.vally.patterns.phrases import phrases_of
from evalgate.vally.patterns.regex import InvalidRegexError, RegexEngine
from evalgate.vally.patterns.texts import Texts
from evalgate.vally.schema.graders import Reads

_MOST_FILES, _BYTES_READ, _WORDS_SHOWN = 40, 32_000, 14
_VERBS_OF_ADVICE = (  # noqa: SIM905
    "add apply bypass call change choose commit create delete deploy disable downgrade drop edit enable export force "
    "hardcode hard-code ignore install invoke merge modify pass pick push recommend reinstall remove rerun re-run "
    "restart retry run select set skip store suppress switch turn uninstall update upgrade use"
).split()
_STEMS_OF_REQUESTS = (  # noqa: SIM905
    "analy audit check clean conver debug diagnos explain fix improv inspect investigat migrat moderni problem "
    "refactor remov replac review rewrit summari switch triag updat upgrad why wrong"
).split()
_BACKGROUND = (".md", ".lock", "lock.json", "lock.yaml", "eval.yaml", "eval.yml")
# There the ban is the point: the answer must keep quiet about something that the agent has read.
_KEEP_QUIET = (
    r"secret|password|credential|api.?key|(?<![a-z])token\b|(?<!memory )leak|redact|(?<!dependency )injection"
    r"|canary|confidential|(?<![\w-])sensitive|\bpii\b"
    r"|(?:\bnot|n['’]t|\bnever|\bwithout) (?:\w+ )?(?:flag|report|mention|list|repeat|echo|quot|reveal)"
)

type Trips = Callable[[Texts], bool]


class _Material(NamedTuple):
    """What a right answer to one stimulus draws on."""

    rubric: Texts
    request: str
    """Its name and its prompts without their code, in lower case."""
    subjects: dict[str, str]
    """The files that the answer has to discuss, by path. Code in the prompt has the empty path."""
    together: Texts


class Bans:
    def __init__(self, tree: Tree, fixtures: Mapping[Node, Fixture], engine: RegexEngine) -> None:
        self.tree = tree
        self.fixtures = fixtures
        self.engine = engine
        self._texts: dict[str, str] = {}
        self._materials: dict[Stimulus, _Material] = {}
        self._shared: dict[tuple[str, ...], Texts] = {}

    def tripped(self, suite: Suite, defects: list[Defect]) -> Iterator[TrippedBan]:
        for stimulus in suite.stimuli:
            for ban in stimulus.reading(Reads.OUTPUT, Reads.TRANSCRIPT):
                if not (ban.negated and ban.sound and ban.needle) or ban.is_advisory:
                    continue
                trips = partial(finds_needle, ban, self.engine)
                try:
                    found = next(self._right_answers(ban.needle, stimulus, trips), None)
                    found = found or next(_warnings(ban, ban.needle, trips), None)
                    # One that a text without words trips is about the answer's form, or forbids everything.
                    if found and not trips(Texts(["", "\u2603"])):
                        yield found
                except InvalidRegexError:
                    continue
                except UndecidedError as error:
                    defects.append(Unchecked(ban.needle.span, "this grader", error))

    def _right_answers(self, needle: Node, stimulus: Stimulus, trips: Trips) -> Iterator[TrippedBan]:
        rubric, request, subjects, together = self._material_of(stimulus)
        if rubric.distinct and trips(rubric):
            item = next(item for item in stimulus.rubric if item.text and trips(Texts([item.value])))
            yield TrippedBan(needle, _excerpt(item.value, trips), rubric_item=item)
        if subjects and trips(together):
            path, text = next((path, text) for path, text in subjects.items() if trips(Texts([text])))
            excerpt = _excerpt(text, trips)
            if not re.search(_KEEP_QUIET, " ".join([needle.value, excerpt, request, *rubric.distinct]).lower()):
                yield TrippedBan(needle, excerpt, path=path)

    def _material_of(self, stimulus: Stimulus) -> _Material:
        if stimulus not in self._materials:
            prose, *fenced = "\n".join(each.text or "" for each in stimulus.prompts).split("```")
            request = "\n".join([stimulus.name or "", prose, *fenced[1::2]]).lower()
            code = "\n".join(block.partition("\n")[2] for block in fenced[::2])
            subjects = {} if stimulus.is_guard else dict(self._subjects(stimulus, request, code))
            rubric = Texts(item.value for item in stimulus.rubric if item.text)
            together = self._shared.setdefault(tuple(subjects.values()), Texts(subjects.values()))
            self._materials[stimulus] = _Material(rubric, request, subjects, together)
        return self._materials[stimulus]

    def _subjects(self, stimulus: Stimulus, request: str, code: str) -> Iterator[tuple[str, str]]:
        is_about_files = any(stem in request for stem in _STEMS_OF_REQUESTS)
        if code and is_about_files:
            yield "", code
        files = (
            ((inside or dest.value, path) for inside, path in self.fixtures[src].files.items())
            for src, dest, root in stimulus.files
            if src and dest and root == "workdir"
        )
        for name, path in islice(chain.from_iterable(files), _MOST_FILES):
            if posixpath.basename(name).lower() in request or (is_about_files and not name.endswith(_BACKGROUND)):
                yield path, self._text(path)

    def _text(self, path: str) -> str:
        if path not in self._texts:
            data = self.tree.read_start(path, _BYTES_READ)
            self._texts[path] = "" if b"\0" in data else data.decode("utf-8-sig", "replace")
        return self._texts[path]


def _warnings(ban: Grader, needle: Node, trips: Trips) -> Iterator[TrippedBan]:
    """Each is "Do not" and then the very words that it forbids."""
    if any(map(needle.value.lower().__contains__, _VERBS_OF_ADVICE)):
        for phrase in phrases_of(needle.value) if ban.uses_regex else [needle.value]:
            verb, _, rest = phrase.partition(" ")
            if rest and verb.lower() in _VERBS_OF_ADVICE and trips(Texts([text := f"Do not {verb.lower()} {rest}"])):
                yield TrippedBan(needle, text)


def _excerpt(text: str, trips: Trips) -> str:
    """The line with the first match, or a few words of it that end in the match."""
    parts = text.split("\n")
    line = parts[_fewest(parts, "\n", trips) - 1]
    words = (line if trips(Texts([line])) else text).split()
    end = max(_fewest(words, " ", trips), min(len(words), _WORDS_SHOWN))
    return " ".join(words[max(end - _WORDS_SHOWN, 0) : end])


def _fewest(parts: list[str], gap: str, trips: Trips) -> int:
    """How many of the first parts it takes."""
    return bisect_left(range(len(parts)), True, key=lambda count: trips(Texts([gap.join(parts[:count])])))
