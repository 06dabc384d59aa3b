"""Seeded property tests of what evalgate parses."""

import json
import random

import pytest
from mutating import as_yaml, mutate_data, mutate_text
from valid_specs import SPECS

from evalgate.base.errors import UndecidedError
from evalgate.base.source import Source
from evalgate.readers.allowlist import read_allowlist
from evalgate.readers.cobertura import read_coverage
from evalgate.readers.defects import BadSyntax
from evalgate.readers.json_reader import read_json
from evalgate.readers.patch import mentioned_paths, plain_sections
from evalgate.readers.yaml_reader import read_yaml
from evalgate.vally.model.lowering import lower
from evalgate.vally.model.params import expand
from evalgate.vally.patterns.globs import parse_glob
from evalgate.vally.versions import UNPINNED


def some_data(chance, depth=0):
    kind = chance.randrange(7 if depth < 3 else 5)
    if kind == 5:
        return [some_data(chance, depth + 1) for _ in range(chance.randrange(4))]
    if kind == 6:
        return {f"key {number}": some_data(chance, depth + 1) for number in range(chance.randrange(4))}
    text = "x" + "".join(chance.choices("ab :#-'\"\\\n\té😀\x85\u2028{[,", k=chance.randrange(8)))
    return [None, chance.random() < 0.5, chance.randint(-99, 99), chance.randint(1, 99) / 8, text][kind]


def assert_positions(root):
    for node in root.walk():
        for key, field in node.fields.items():
            assert field.key_span.text.strip("\"'") == key
        assert all(node.start <= child.start <= child.end <= node.end for child in node.items or node.fields.values())


@pytest.mark.parametrize("seed", range(5))
def test_yaml_and_json_give_back_what_was_written(seed):
    chance = random.Random(seed)
    for _ in range(100):
        data = {"top": some_data(chance)}
        yaml_text, json_text = (
            as_yaml(data, chance),
            json.dumps(data, indent=chance.choice([None, "\t"]), ensure_ascii=seed % 2),
        )
        for document in (read_yaml(Source("a", yaml_text)), read_json(Source("a", json_text))):
            assert document.root.data() == data, document.source.text
            assert_positions(document.root)


@pytest.mark.parametrize("seed", range(5))
def test_any_slip_in_a_spec_gives_located_faults(seed):
    chance, faults = random.Random(seed), 0
    for _ in range(100):
        text = mutate_text(as_yaml(mutate_data(chance.choice(SPECS), chance), chance), chance)
        for defect in lower(expand(Source("eval.yaml", text), []), UNPINNED).defects:
            at = defect.span.locate()
            assert 1 <= at.column <= len(text.split("\n")[at.line - 1]) + 1
            faults += 1
    assert faults > 50


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *(("yes", "yes"), ("TRUE", True), ("~", None), ("010", 10), ("0o17", 15), ("1e3", 1000.0), ("1_000", "1_000")),
        *(("1:30", "1:30"), ("-.inf", float("-inf")), ("!!str 1", "1"), ("!odd b", "b"), ("|\n  b", "b\n")),
        *(('"\\ud83d\\ude00"', "😀"), ("b\x85c\x01", "b\x85c\x01"), ("|\n  \tb\n", "\tb\n"), ("b\n\t\n", "b")),
        *(("\n-\tb", ["b"]), ("{b:, c: 1}", {"b": None, "c": 1}), ("[:b]", [":b"]), ("[\n  b\n]", ["b"])),
        *(("[&x 1, &x 2, *x]", [1, 2, 2]), ("{b: :c}", {"b": ":c"})),
    ],
)
def test_yaml_is_read_as_vally_reads_it(text, value):
    assert read_yaml(Source("a", f"a: {text}")).root.data() == {"a": value}


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a: 1\n---\n", 2),
        ('a: "b"#c', 1),
        ('a: "b\nc"', 2),
        ("a: [b,\nc]", 2),
        ("a: *.cs", 1),
        ('a: "b\n\n', 1),
        ("a: b: c", 1),
    ],
)
def test_yaml_that_vally_refuses(text, line):
    (defect,) = read_yaml(Source("a", text)).defects
    assert (type(defect), defect.span.line) == (BadSyntax, line)


@pytest.mark.parametrize(("aliases", "faults"), [(99, 0), (100, 1)])
def test_the_hundredth_alias_is_refused(aliases, faults):
    assert len(read_yaml(Source("a", f"[&a b{', *a' * aliases}]")).defects) == faults


@pytest.mark.parametrize("seed", range(3))
def test_json_is_refused_exactly_when_the_standard_parser_refuses_it(seed):
    chance = random.Random(seed)
    for _ in range(300):
        text = mutate_text(json.dumps([some_data(chance), {"a": 1}], indent=1), chance)
        document = read_json(Source("a", text))
        try:
            expected = json.loads(text)
        except ValueError:
            assert document.defects
        else:
            assert document.root.data() == expected


@pytest.mark.parametrize("seed", range(20))
def test_exactly_the_wrong_coverage_rates_are_found(seed):
    chance, lines, wrong = random.Random(seed), ["<coverage>"], []
    for _ in range(4):
        hits = [chance.choice([0, 0, 1, 10]) for _ in range(chance.randint(1, 9))]
        listed = "".join(f'<line number="{number}" hits="{hit}"/>' for number, hit in enumerate(hits))
        for tag, end in (("class", ""), ("method", f"{listed}</method>{listed}</class>")):
            error = chance.choice([0, 0.01, -0.02, 0.3])
            lines.append(f'<{tag} line-rate="{sum(map(bool, hits)) / len(hits) + error}">{end}')
            wrong += [len(lines)] * (abs(error) > 0.011)
    text = "\n".join([*lines, "</coverage>"])
    assert sorted(each.line for each in read_coverage(text.encode()).mismatches) == wrong
    try:
        assert all(part.line >= 1 for part in read_coverage(mutate_text(text, chance).encode()).unreadable)
    except UndecidedError as error:
        assert str(error) == "it is not XML"


@pytest.mark.parametrize("seed", range(5))
def test_allowlist_entries_survive_decoration(seed):
    chance = random.Random(seed)
    paths = [f"tests/größe {number}/a#b/eval.yaml" for number in range(20)]
    lines = (
        chance.choice(["", "  ", "\t", "./", "# note\n", "\n"]) + path + chance.choice(["", " ", "\r", " # why", "\t#"])
        for path in paths
    )
    entries = read_allowlist(Source("a", "\n".join(lines)))
    assert [entry.path for entry in entries] == paths
    assert all(entry.span.text.endswith(entry.path) for entry in entries)


@pytest.mark.parametrize("seed", range(5))
def test_patch_sections_cover_the_whole_text_or_none_of_it(seed):
    chance = random.Random(seed)
    patch = (
        "diff --git a/s/a.py b/s/a.py\n--- a/s/a.py\n+++ b/s/a.py\n@@ -1,2 +1,2 @@\n x\n--- a/y\n+++ b/y\n"
        "--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+z\n"
    )
    assert [section.path for section in plain_sections(patch)] == ["s/a.py", "n"]
    for _ in range(200):
        text = mutate_text(patch, chance)
        sections = plain_sections(text)
        assert "".join(section.header + section.hunks for section in sections) in ("", text)
        assert {section.path for section in sections} <= mentioned_paths(text)


@pytest.mark.parametrize(
    ("glob", "matches", "misses"),
    [
        ("*.cs", ".a.cs", "d/a.cs"),
        ("./**/a.cs", "a.cs", "ba.cs"),
        ("a/**", "a", "ab"),
        ("{a,b/*}.cs", "b/c.cs", "b.cs"),
        ("app/[id].tsx", "app/[id].tsx", "app/x.tsx"),
        ("a?c", "a.c", "a/c"),
    ],
)
def test_globs(glob, matches, misses):
    assert parse_glob(glob).select([matches, misses]) == [matches]


@pytest.mark.parametrize("glob", ["!a", "@(a|b)", "**.cs", "[!a]", "{1..3}", "a\\b", "{a"])
def test_exotic_globs_are_left_undecided(glob):
    assert parse_glob(glob) is None


def test_a_colon_with_no_key_in_brackets_is_not_called_invalid(repo):
    repo.one("rubric: [a, :{b: c}] # <- input-limit")
    repo.verify()
