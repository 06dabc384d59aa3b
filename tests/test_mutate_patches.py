"""A patch with one part left out does, under real `git apply`, all that the whole does but for that part."""

import random
import shutil

import pytest
from sandbox import Repository

from evalgate.mutate.patches import rewriting, split_patch, without_file, without_hunk

NAMES = ["a.txt", "b c.txt", "src/größe.txt", 'q"uote.txt', "deep/er/d.txt"]
TRICKY = ["-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a/x b/x", "", "\\ odd", "form\ffeed", "wide\u2028break"]


def contents(repo):
    files = (path for path in repo.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(repo.root)): path.read_bytes() for path in files}


def restore(repo, files):
    for path in repo.root.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for path, data in files.items():
        repo.write(path, data)


def applied(repo, files, patch):
    restore(repo, files)
    repo.git("apply", "--whitespace=nowarn", text=patch.encode())
    return contents(repo)


class EditedText:
    """Blocks that look alike, so that a hunk with a wrong line number lands in the wrong one."""

    def __init__(self, chance, name):
        self.line_end, self.is_cut = chance.choice(["\n", "\r\n"]), chance.random() < 0.3
        self.margin = [f"{name} {number}" for number in range(8)]
        self.edits = [
            [*chance.sample(TRICKY, 2), *["more"] * chance.choice([0, 9])] for _ in range(chance.randint(1, 3))
        ]

    def data(self, *, edited, without=None):
        lines = []
        for index, edit in enumerate(self.edits):
            lines += [*self.margin, "old", *self.margin, *(edit if edited and index != without else [])]
        return (self.line_end.join([*lines, *self.margin[:3], "end"]) + self.line_end * (not self.is_cut)).encode()


@pytest.mark.parametrize("seed", range(12))
def test_leaving_out_each_part(tmp_path, seed):
    chance, repo = random.Random(seed), Repository.create(tmp_path)
    before, after, texts, old_names = {}, {}, {}, {}
    for name in chance.sample(NAMES, chance.randint(2, 4)):
        text, kind = (
            EditedText(chance, name),
            chance.choice(["edit", "edit", "rename", "add", "delete", "binary", "empty"]),
        )
        new_name = name + ".moved" * (kind == "rename")
        old_names[new_name] = name
        if kind in ("edit", "rename", "delete"):
            before[name] = text.data(edited=False)
        if kind in ("edit", "rename"):
            texts[new_name] = text
        if kind == "empty" and b"" not in after.values():
            after[name] = b""
        elif kind != "delete":
            after[new_name] = b"\0" + chance.randbytes(90) if kind == "binary" else text.data(edited=True)
    restore(repo, before)
    repo.commit()
    restore(repo, after)
    repo.commit("Prose before the patch")
    patch = repo.git("format-patch", "--stdout", "--find-renames=30%", "-1") + "\n"

    files = split_patch(patch)
    assert {file.path for file in files} == old_names.keys()
    for file in files:
        old_name = old_names[file.path]
        others = {path: data for path, data in after.items() if path != file.path}
        as_before = {old_name: before[old_name]} if old_name in before else {}
        assert applied(repo, before, without_file(files, file)) == others | as_before
        for index, hunk in enumerate(file.hunks if file.hunks[1:] else ()):
            expected = others | {file.path: texts[file.path].data(edited=True, without=index)}
            assert applied(repo, before, without_hunk(files, hunk)) == expected


@pytest.mark.parametrize("seed", range(8))
def test_rewriting(tmp_path, seed):
    chance, repo = random.Random(seed), Repository.create(tmp_path)
    choices = [None, b"one", b"one\n", b"one\r\ntwo\r\n", "\n".join(TRICKY).encode()]
    pairs = {name: tuple(chance.sample(choices, 2)) for name in NAMES} | {"emptied": (b"x\n", b"")}
    before, after = ({name: pair[side] for name, pair in pairs.items() if pair[side] is not None} for side in (0, 1))
    patch = rewriting(pairs)
    assert applied(repo, before, patch) == after
    assert [file.path for file in split_patch(patch)] == list(pairs)


def test_a_line_that_moves_is_more_than_white_space():
    moved, indented = split_patch("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-a\n b\n+a\n@@ -9 +9 @@\n-c\n+  c\n")[0].hunks
    assert (moved.changes_only_white_space, indented.changes_only_white_space) == (False, True)
