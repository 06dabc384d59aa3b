"""Regexes, globs and searches give each suite the answer that it would get alone."""

import random
import re

import pytest
from building import OTHER, answer, grader

from evalgate.base import limits
from evalgate.base.errors import UndecidedError
from evalgate.vally.grading.workspace import FileCache, Layer, Workspace
from evalgate.vally.patterns.globs import parse_glob
from evalgate.vally.patterns.regex import InvalidRegexError, RegexEngine
from evalgate.vally.patterns.texts import Texts

SLOW = "^(a+)+$"
TRAP = "a" * 60 + "!"


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.05)
    monkeypatch.setattr(limits, "SLOW_REGEX_BUDGET_SECONDS", 0.01)
    monkeypatch.setattr(limits, "REGEX_SECONDS_PAST_BUDGET", 0.000001)


def test_an_invalid_regex_is_found_once_the_time_is_used_up(small_budget):
    engine = RegexEngine()
    with pytest.raises(UndecidedError):
        engine.search(SLOW, TRAP)
    with pytest.raises(InvalidRegexError):
        engine.search("(" + "x" * 9_000, "")


def test_slow_patterns_take_no_time_from_the_next_suite(repo, small_budget, monkeypatch):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.2)
    repo.write("plugins/shop/skills/refunds/SKILL.md", "")
    repo.one(answer(TRAP), grader("output-matches", f"pattern: '{SLOW}'", "# <- undecided"))
    slowish = grader("output-matches", f"pattern: '{SLOW}'", "# <- golden-output-rejected")
    repo.one(answer("a" * 15 + "!"), slowish, path=OTHER)
    repo.verify()


@pytest.mark.parametrize("seed", range(3))
def test_a_glob_matches_what_a_backtracking_regex_would(seed):
    rng = random.Random(seed)
    plain = {
        "a": "a",
        "b": "b",
        "*": "[^/]*",
        "?": "[^/]",
        "[a-z]": "[a-z]",
        "{a,*b}": "(a|[^/]*b)",
        "{,b/a}": "(|b/a)",
    }
    paths = ["/".join("".join(rng.choices("ab", k=rng.randint(1, 4))) for _ in range(1 + n % 4)) for n in range(200)]
    paths, matched = sorted(set(paths)), 0
    for _ in range(300):
        pieces = rng.choices([*plain, "/", "/**/"], k=rng.randint(1, 7))
        text = "".join(pieces)
        if re.search(r"//|^/|/$|\*\*", text.replace("/**/", "/")):
            continue
        regex = "".join((plain | {"/": "/", "/**/": "/([^/]+/)*"})[piece] for piece in pieces)
        expected = [path for path in paths if re.fullmatch(regex, path)]
        assert parse_glob(text).select(paths) == expected, text
        assert set(Layer(dict.fromkeys(paths, b"")).select(parse_glob(text))) == set(expected), text
        matched += bool(expected)
    assert matched > 50


def test_too_many_choices_in_braces_are_left_undecided():
    assert parse_glob("{a,b}" * 8).matches("abababab")
    assert parse_glob("{a,b}" * 9) is None


def test_a_match_lies_within_one_text():
    rng = random.Random(0)
    listed = ["".join(rng.choices("ab \0", k=6)) for _ in range(8)]
    texts = Texts(listed)
    for literal in ("".join(rng.choices("ab \0", k=rng.randrange(6))) for _ in range(500)):
        assert texts.contain(literal) == any(literal in text for text in listed)
    assert not RegexEngine().search("a[^]*b", Texts(["a", "b"]))
    assert RegexEngine().search("^b$", Texts(["a" * 70_000, "b"]))


def test_a_shared_fixture_is_read_once_and_a_patch_hides_what_it_replaces():
    def read(path):
        reads.append(path)
        if path == "locked":
            raise UndecidedError("it cannot be opened")
        return path.encode() * 50_000

    def has(workspace, literal):
        return workspace.search(parse_glob("*"), lambda texts: texts.contain(literal))

    reads = []
    fixture = Workspace(
        [Layer({name: name for name in ("old", "locked", "kept", "last")})], FileCache(read), complete=True
    )
    patched = fixture.plus(Layer({"old": b"new", "locked": None}))
    assert [has(patched, literal) for literal in ("old", "new", "kept", "last")] == [False, True, True, True]
    assert has(fixture, "old")
    with pytest.raises(UndecidedError):
        has(fixture, "new")
    assert reads == ["old", "locked", "kept", "last"]


def test_a_set_that_also_matches_itself_as_text_hides_no_shorter_match():
    assert parse_glob("*[a]*[^a]").select(["[a]", "a", "ba"]) == ["[a]"]
