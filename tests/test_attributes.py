"""`.gitattributes` means what it means to git."""

import random

import pytest

from evalgate.repo.attributes import Attributes

PATTERNS = [
    r"*",
    r"*.py",
    r"a.py",
    r"/a.py",
    r"d/*.py",
    r"d/**",
    r"**/e/*",
    r"d/**/a.py",
    r"**",
    r"e/",
    r"d",
    r"!a.py",
    r"[ab].py",
    r"[^a].py",
    r"[!b].p?",
    r"a[[:space:]]b.py",
    r"\*.py",
    r"*.PY",
    r"e/a.py",
    r"/e/**",
    r"d/*/*",
    r"**/a.py",
    r"a**y",
    r"#a.py",
    r"\#a.py",
]
PATTERNS += ['"a b.py"', r'"\303\251.py"']
SETTINGS = [
    "eol=crlf",
    "eol=crlf",
    "eol=crlf",
    "eol=lf",
    "text",
    "-text",
    "!text",
    "text=auto",
    "binary",
    "-binary",
    "-crlf",
    "!eol",
    "dos",
    "-dos",
]
NAMES = ["a.py", "b.py", "a b.py", "*.py", "é.py", "#a.py", "c.txt"]
PATHS = [folder + name for folder in ("", "d/", "d/e/", "e/") for name in NAMES]


@pytest.mark.parametrize("seed", range(3))
def test_the_same_files_get_crlf_as_in_git(repo, seed):
    rng = random.Random(seed)
    answers = set()
    for _ in range(40):
        files = {}
        for folder in ("", "d", "d/e"):
            lines = [f"{rng.choice(PATTERNS)} {' '.join(rng.sample(SETTINGS, 2))}" for _ in range(rng.randrange(5))]
            files[folder] = rng.choice(["\n", "\r\n"]).join(["[attr]dos text eol=crlf", *lines]).encode()
            repo.write(f"./{folder}/.gitattributes", files[folder])
        fields = repo.git("check-attr", "-z", "text", "crlf", "eol", "--", *PATHS).split("\0")
        attributes = Attributes(lambda folder, files=files: files.get(folder, b""))
        for path, text, crlf, eol in zip(PATHS, fields[2::9], fields[5::9], fields[8::9], strict=True):
            expected = eol == "crlf" and (crlf if text == "unspecified" else text) != "unset"
            assert attributes.asks_for_crlf(path) == expected, (path, files)
            answers.add(expected)
    assert answers == {True, False}
