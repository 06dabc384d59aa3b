"""The readers and matchers agree with the JavaScript ones that Vally uses."""

import json
import os
import random
import re

from building import atif
from mutating import as_yaml, mutate_data, mutate_text
from valid_specs import SPECS

from evalgate.base.source import Source
from evalgate.readers.defects import OverLimit
from evalgate.readers.json_reader import read_json
from evalgate.readers.yaml_reader import read_yaml
from evalgate.shapes.audit import Audit
from evalgate.vally.patterns.globs import parse_glob
from evalgate.vally.patterns.regex import RegexEngine
from evalgate.vally.patterns.regex_traits import traits_of
from evalgate.vally.schema.atif import TRAJECTORY
from evalgate.vally.versions import UNPINNED

SEED = int(os.environ.get("SEED", 1))
# What docs/limits.md lists under "Differences from Vally". The forms that get `input-limit` are told by that.
DOCUMENTED_DIFFERENCES = {
    "a comment that touches a comma, a bracket or a block header": r"[,\[{|>+-]#",
    "a tag that touches a bracket": r"!\S*[\]},]",
    "a ? or : alone at the start of a line": r"(?m)^[ -]*[?:]\s|: :",
    "a collection used as a key": r"[\]}]: ",
    "U+0085 between values": r"[,\[{ ]\x85",
}
HANDWRITTEN = """\
# A comment
name: "two
  lines"
base: &shared
  list: [a, 'b c', {k: v}]
stimuli:
  - name: It's plain # and a comment
    prompt: |
      First line

        indented
    more: >-
      folded
      text
    again: *shared
    numbers: [010, 0x1F, 1e3, 1_000, no, ~]
    rubric:
    - one that
      goes on
"""


def test_yaml(vally):
    chance = random.Random(SEED)
    texts = [
        mutate_text(HANDWRITTEN if number % 2 else as_yaml(chance.choice(SPECS), chance), chance)
        for number in range(6000)
    ]
    disagreements, limited = [], 0
    for text, answer in zip(texts, vally("yaml", [{"text": text} for text in texts]), strict=True):
        document = read_yaml(Source("eval.yaml", text))
        is_documented = any(re.search(form, text) for form in DOCUMENTED_DIFFERENCES.values())
        if is_documented or (document.defects and isinstance(document.defects[0], OverLimit)):
            limited += 1
        elif bool(document.defects) != ("error" in answer):
            disagreements.append((text, answer.get("error"), document.defects[:1]))
        elif not document.defects and has_plain_keys(document.root) and document.root.data() != answer["data"]:
            disagreements.append((text, answer["data"], document.root.data()))
    assert not disagreements, "\n".join(map(repr, disagreements))
    assert limited < len(texts) / 25


def has_plain_keys(root):
    """JavaScript and evalgate name a key that is a number, a collection or nothing differently. None is valid."""
    return all(
        key[:1].isalpha() and field.key_span.text.strip("\"'") == key
        for node in root.walk()
        for key, field in node.fields.items()
    )


def test_atif(vally):
    call = {"tool_call_id": "c", "function_name": "bash", "arguments": {"command": "ls"}}
    result = {
        "source_call_id": "c",
        "content": "ok",
        "subagent_trajectory_ref": [{"trajectory_id": "t", "trajectory_path": "p"}],
    }
    parts = [
        {"type": "text", "text": "See"},
        {"type": "image", "source": {"path": "a.png", "media_type": "image/png"}},
        {"type": "image_url", "image_url": {"url": "u"}},
    ]
    valid = atif(
        {
            "message": parts,
            "tool_calls": [call],
            "observation": {"results": [result]},
            "metrics": {"prompt_tokens": 1, "cost_usd": 0.1},
        },
        {"source": "system", "message": "", "model_name": "m", "extra": {"context_management": {"type": "compaction"}}},
        final_metrics={"total_steps": 2, "total_cost_usd": 0.1},
        subagent_trajectories=[atif("Hello", trajectory_id="t")],
    )
    chance = random.Random(SEED)
    texts = [json.dumps(mutate_data(valid, chance)) for _ in range(1500)]
    texts += [mutate_text(json.dumps(valid, indent=1), chance) for _ in range(1000)]
    for text, is_valid in zip(texts, vally("atif", [{"text": text} for text in texts]), strict=True):
        document, audit = read_json(Source("t.json", text)), Audit(UNPINNED)
        if document.root:
            TRAJECTORY.check(document.root, "", audit)
        assert (not document.defects and not audit.defects) == is_valid, text


def test_globs(vally):
    chance = random.Random(SEED)
    names = ["a", "b", "ab", "a.cs", ".a", "b.md", "[a]", "a+b", "a,b", "a b", "é"]
    paths = sorted({"/".join(chance.choices(names, k=chance.randint(1, 3))) for _ in range(400)})
    pieces = [
        *names,
        *"**??//",
        "**",
        "**/",
        "/**",
        "./",
        ".",
        "{a,b}",
        "{a,*.cs}",
        "{,a/}",
        "[ab]",
        "[^a]",
        "[a-z]",
        "!",
        "@",
        "$",
    ]
    patterns = sorted({"".join(chance.choices(pieces, k=chance.randint(1, 4))) for _ in range(6000)} - {"./"})
    decided = [pattern for pattern in patterns if parse_glob(pattern)]
    answers = vally("glob", [{"pattern": pattern, "paths": paths} for pattern in decided])
    assert len(decided) > len(patterns) / 2
    assert [
        pattern
        for pattern, real in zip(decided, answers, strict=True)
        if sorted(parse_glob(pattern).select(paths)) != real
    ] == []


def test_regexes(vally):
    chance = random.Random(SEED)
    longer = r"\b \s \w \1 \A [^] [a-c] (?: (?= (?! (?<=a) (?<n>a) {2} {,2} ſ"
    pieces = [*"ab.^$|()*+?", *longer.split(), "\U0001f600"]
    texts = ["", "a", "ab", "b\n", "\na", "A S", "\U0001f600", "aa\r\nb"]
    cases = [
        ("".join(chance.choices(pieces, k=chance.randint(1, 5))), chance.choice(["", "", "i", "m", "s"]))
        for _ in range(5000)
    ]
    answers = vally("regex", [{"source": source, "flags": flags, "texts": texts} for source, flags in cases])
    engine = RegexEngine()
    for (source, flags), real in zip(cases, answers, strict=True):
        traits = traits_of(f"(?{flags}){source}" if flags else source, engine)
        if not traits.unportable:
            assert (None if traits.error else [engine.test(source, flags, text) for text in texts]) == real, source
            assert not traits.matches_everything or all(real), source
