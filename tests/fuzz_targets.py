"""What must hold for any bytes, for each reader that is evalgate's own. tools/fuzz.py drives these."""

import json
import re
from contextlib import suppress
from fnmatch import fnmatchcase

import yaml
from building import ALLOWLIST, PATCH, SPEC, SUITE, answer, atif, files, spec_text, stimulus
from valid_specs import SPECS

from evalgate.base.errors import FatalError, UndecidedError
from evalgate.base.source import Source
from evalgate.config.reading import make_config, parse_config
from evalgate.engine.snapshot import Snapshot
from evalgate.fix.spec import repair_spec
from evalgate.layout.files import Files
from evalgate.readers.allowlist import read_allowlist
from evalgate.readers.cobertura import read_coverage
from evalgate.readers.patch import added_bytes, edited_paths, mentioned_paths, plain_sections
from evalgate.repo.listing import Listing
from evalgate.repo.tree import CommitTree
from evalgate.vally.model.spec_text import most_stimuli
from evalgate.vally.patterns.globs import parse_glob
from evalgate.vally.patterns.regex import RegexEngine
from evalgate.vally.patterns.regex_traits import traits_of

CONFIG = make_config({})


class MemoryTree(CommitTree):
    """Starting git for each input would slow the fuzzer a hundredfold."""

    def __init__(self, contents):
        records = b"".join(b"100644 blob 0\t%b\0" % path.encode() for path in sorted(contents))
        super().__init__(None, "", lambda: Listing(records))
        self.contents = contents

    def _read(self, real_path, limit, *, whole):
        return len(self.contents[real_path]), self.contents[real_path][:limit]

    def prefetch(self, paths):
        pass


def judge(contents):
    snapshot = Snapshot(Files(MemoryTree({f"{SUITE}/fixtures/app/cart.py": b"rate = 1\n", **contents})), CONFIG)
    suite = snapshot.suite(SPEC)
    for finding in snapshot.judge(suite).findings:
        assert 1 <= finding.at.line <= contents.get(finding.at.path, b"").count(b"\n") + 1
        assert 1 <= finding.at.column < finding.at.end_column
        assert (finding.message + finding.help).isprintable()
    return suite


def spec(data):
    suite = judge({SPEC: data})
    assert suite.votes <= most_stimuli(data) or suite.document.defects


def fix(data):
    text = repaired(data.decode("utf-8-sig", "surrogateescape")).text
    assert repaired(text).text == text


def repaired(text):
    return repair_spec(Snapshot(Files(MemoryTree({})), CONFIG), Source(SPEC, text))


def trajectory(data):
    graders = (
        "graders: [{type: output-matches, config: {pattern: a+}, turn: 0}, {type: completed, scope: subagent},"
        " {type: tool-calls, config: {sequence: [a, b]}}, {type: skill-invocation, config: {required: [a]}}]"
    )
    text = spec_text(stimulus("golden_trajectory: {path: golden.json}", graders), more=0)
    judge({SPEC: text.encode(), f"{SUITE}/golden.json": data})


def cobertura(data):
    with suppress(UndecidedError):
        if any(read_coverage(data)):
            judge({SPEC: b"stimuli: []", f"{SUITE}/coverage.xml": data})


def patch(data):
    text = data.decode("utf-8", "replace")
    sections, mentioned = plain_sections(text), mentioned_paths(text)
    assert "".join(section.header + section.hunks for section in sections) in ("", text)
    assert all(section.path in mentioned for section in sections if len(section.path) < 2_000)
    added = added_bytes(text, 7)
    assert not (sections and added)
    assert added_bytes(f"{text}\ncopy from a\nGIT binary patch\nliteral 1000\n", 7) >= added + 1007
    assert all(path in text or "\\" in text for path in edited_paths(text))


def settings(data):
    source = Source.decode(ALLOWLIST, data)
    assert all(entry.span.text.strip() == entry.span.text for entry in read_allowlist(source))
    with suppress(FatalError):
        assert 0 < make_config(parse_config(source)).alpha < 1
    text = spec_text(stimulus("environment: shop", "rubric: ['${A}']"), more=0).encode()
    judge({SPEC: text, ".vally.yaml": data, f"{SUITE}/eval.params.yaml": data})


def patterns(data):
    text = data[:200].decode("utf-8", "replace")
    with suppress(UndecidedError):
        engine = RegexEngine()
        traits = traits_of(text, engine)
        assert not traits.matches_everything or traits.unportable or engine.search(text, "Any\ntext")
        if glob := parse_glob(text):
            names = ["a", "b.py", text.replace("*", "ab").replace("?", "a"), text.replace("*", "")[1:]]
            if glob.regex:  # `select` first narrows the paths by their ends
                paths = [*names, "a/b.py", f"a/{names[2]}"]
                assert glob.select(paths) == [
                    path for path in paths if path == glob.text or re.fullmatch(glob.regex, path)
                ]
            if re.fullmatch(r"[\w.*?-]+", text):
                assert all(glob.matches(name) == fnmatchcase(name, text) for name in names if name)


_OLD_FORMS = (
    "config: &c\n  runs: 3 # why\ndefaults: {model: a}\nexecutionShard: 1\nstimuli:\n  - &s\n    timeout: 60\n"
    "    prompt: Fix #12 ${A=b}\n    expect_activation: false # evalgate: ignore[no-graders] why\n    tags: {a: 1}\n"
    "    constraints: {reject_tools: [a.b], expect_skills: ['*']}\n    rubric:\n      - Says: no #if\n  - *s\n"
)
_CALL = {
    "message": [{"type": "text", "text": "I ran the tests."}, {"type": "image_url", "image_url": {"url": "data:a;b"}}],
    "tool_calls": [{"tool_call_id": "1", "function_name": "skill", "arguments": {"skill": "a"}}],
    "observation": {"results": [{"source_call_id": "1", "subagent_trajectory_ref": [{"trajectory_id": "t"}]}]},
}
_REPORT = (
    '<?xml version="1.0" encoding="utf-8"?><!DOCTYPE coverage SYSTEM "a"><coverage line-rate="1" lines-covered="1"'
    ' lines-valid="2"><package><class name="a" line-rate="NaN">\n<method line-rate="0.5"><line number="1" hits="0"/>'
    "</method></class></package></coverage>"
)
TARGETS = {
    "spec": (
        spec,
        [*map(yaml.safe_dump, SPECS), _OLD_FORMS, spec_text(stimulus(files("fixtures/app"), answer("Hi")))],
    ),
    "fix": (fix, [_OLD_FORMS, _OLD_FORMS.replace("\n", "\r\n"), "{config: {runs: 1}, stimuli: [{timeout: 1m}]}"]),
    "trajectory": (trajectory, [json.dumps(atif(_CALL, subagent_trajectories=[atif("a", trajectory_id="t")]))]),
    "cobertura": (cobertura, [_REPORT]),
    "patch": (
        patch,
        [PATCH, f"diff --git a/cart.py b/cart.py\n{PATCH}", '--- "a/\\303\\251"\n+++ b\n'],
    ),
    "settings": (
        settings,
        [
            f"# Why\n./{SPEC} # why\n",
            "preset: vally\nalpha: 0.1\ninclude: ['a/**']\nrules: {near-floor: off}\nallowlist: a\n",
            "params: {A: !zip [1, b], B: !zip [2, 3]}\nname_suffix: ${A}\n",
            "environments: {shop: {files: [{src: a, dest: b}]}}\npaths: {evalFilenames: '*.yaml'}\n",
        ],
    ),
    "patterns": (
        patterns,
        [r"(?i)(?<a>\Ax|[[:alpha:]])|(?<a>\\s(?=b))*$", "**/{a,b}/[a-z]?*.py/**", "a?*.py", "(?s).*"],
    ),
}
