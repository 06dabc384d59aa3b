"""Git's less common states give the same result as an ordinary clone."""

import contextlib
import random
import resource
import shutil

import pytest
from building import BROKEN, OTHER, PATCH, SPEC, SUITE, Project, files, grader, patch

from evalgate.repo.git import Git, open_repository
from evalgate.repo.revision import Revision
from evalgate.repo.tree import CommitTree, Kind
from evalgate.repo.work_tree import WorkTree

CHANGED = {SPEC: "checked"}


@pytest.fixture
def history(repo):
    """The last commit gives one of two suites a golden patch and one error."""
    repo.one(repo.cart())
    repo.one(BROKEN, path=OTHER)
    repo.base()
    repo.one(
        repo.cart(), patch(), f"{BROKEN} # <- stimulus-timeout", grader("file-contains", "path: cart.py, value: = 2")
    )
    repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    return repo


def assert_same_result(copy, history, *arguments):
    copy.marks = history.marks
    assert len(copy.verify("--strict", *arguments, commit=False)["suites"]) == 1


def clone(history, folder, *options):
    history.git("clone", "--quiet", *options, history.root.as_uri(), folder)
    return Project(folder)


@pytest.mark.parametrize(
    "options",
    ["--depth=2", "--filter=blob:none", "--filter=tree:0", "--filter=blob:none --sparse", "-c core.autocrlf=true"],
)
def test_clones(history, tmp_path, options):
    assert_same_result(clone(history, tmp_path / "a $HOME copy", *options.split()), history)


def test_edits_under_autocrlf(history, tmp_path):
    copy = clone(history, tmp_path / "copy", "-c", "core.autocrlf=true")
    copy.file("fixtures/app/new.py", b"a\r\n")
    copy.one(copy.cart(b"rate = 3\r\n"), "golden_patch: {path: fix.patch}")
    copy.file("fix.patch", PATCH.replace("= 1", "= 3").encode())
    copy.git("add", "--intent-to-add", ".")
    copy.verify("--strict", commit=False)


@pytest.mark.parametrize("autocrlf", ["true", "false"])
@pytest.mark.parametrize("attributes", ["*.py eol=crlf", "*.py -text"])
def test_a_fixture_that_has_crlf_in_ci_too(repo, tmp_path, attributes, autocrlf):
    repo.write(".gitattributes", attributes)
    repo.one(repo.cart(b"rate = 1\r\n"), patch())
    repo.commit()
    repo.file("notes.md", "")
    repo.commit()
    copy = clone(repo, tmp_path / "copy", "-c", f"core.autocrlf={autocrlf}")
    assert [(each["rule"], each["new"]) for each in copy.report("--strict", commit=False)["findings"]] == [
        ("golden-patch-stale", False)
    ]


def test_a_clone_of_one_commit_checks_everything(history, tmp_path):
    copy = clone(history, tmp_path / "copy", "--depth=1")
    assert "every suite was checked" in copy.run().out
    assert len(copy.scopes("--strict", commit=False)) == 2


def test_a_shallow_clone_without_the_merge_base_says_what_to_do(topic, tmp_path):
    with topic.on("main"):
        pass
    done = clone(topic, tmp_path / "copy", "--depth=1", "--no-single-branch").run("--base-ref", "origin/main")
    assert (done.status, "git fetch --unshallow" in done.err) == (2, True)


def test_a_linked_worktree(history, tmp_path):
    history.git("worktree", "add", "--quiet", "--detach", tmp_path / "linked")
    assert_same_result(Project(tmp_path / "linked"), history)


@pytest.mark.parametrize(
    "command",
    [
        "update-index --index-version 4",
        "update-index --split-index",
        "sparse-checkout set --sparse-index plugins",
        "config core.quotepath true",
        "config color.ui always",
        "config diff.noprefix true",
        "config status.showUntrackedFiles no",
        "config apply.whitespace error",
    ],
)
def test_indexes_and_settings(history, command):
    history.git(*command.split())
    assert_same_result(history, history)


def test_a_sha_256_repository(tmp_path):
    repo = Project.start(tmp_path, "--object-format=sha256")
    repo.one(repo.cart())
    repo.base()
    repo.one(repo.cart(), patch(PATCH.replace("= 1", "= 5"), "# <- golden-patch-stale"))
    repo.verify("--strict")


def test_a_move_outside_a_sparse_index_makes_nothing_new(history):
    history.git("mv", "tests/shop/refunds", "tests/shop/returns")
    history.commit()
    history.git("sparse-checkout", "set", "--sparse-index", "plugins")
    findings = history.report("--strict", commit=False)["findings"]
    assert [each["new"] for each in findings if each["rule"] == "stimulus-timeout"] == [False]


def test_a_repository_that_gits_variables_name(history, tmp_path, monkeypatch):
    (history.root / ".git").rename(tmp_path / "elsewhere")
    monkeypatch.setenv("GIT_DIR", "../elsewhere")
    assert_same_result(history, history)
    monkeypatch.setenv("GIT_WORK_TREE", str(history.root))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    assert open_repository(str(history.root / "tests")).directory == str(history.root)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_that_is_committed_and_then_undone_on_disk_is_no_change(repo, line_end):
    repo.git("config", "core.autocrlf", "true")
    repo.one(BROKEN)
    repo.base()
    before = repo.read(SPEC)
    repo.one(BROKEN, "rubric: [Is brief]")
    repo.file("notes.md", "New")
    repo.commit()
    repo.write(SPEC, before.replace("\n", line_end).encode())
    assert repo.scopes(commit=False) == CHANGED
    (repo.root / SUITE / "notes.md").unlink()
    assert repo.scopes(commit=False) == {}


def test_a_file_that_git_no_longer_tracks_is_a_change(repo):
    repo.cart()
    repo.one(files("fixtures/app # <- fixture-untracked"))
    repo.base()
    repo.git("rm", "--quiet", "--cached", f"{SUITE}/fixtures/app/cart.py")
    repo.verify(commit=False)


@pytest.mark.parametrize("outgrows", ["the fixture", "what git writes"])
@pytest.mark.parametrize("is_stale", [True, False])
def test_a_full_scratch_disk_is_no_verdict_on_a_patch(repo, outgrows, is_stale):
    large = "x" * 20_000 + "\n"
    edit = PATCH.replace("= 1", "= 5") if is_stale else PATCH
    cart = repo.cart("rate = 1\n" + large * (outgrows == "the fixture"))
    growth = f"--- /dev/null\n+++ b/large.txt\n@@ -0,0 +1 @@\n+{large}"
    repo.one(cart, patch(growth + edit))
    repo.commit()
    done = repo.spawn(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4_096, 4_096)))
    if is_stale and outgrows == "what git writes":  # git refuses it before it writes anything
        assert (done.status, "golden-patch-stale" in done.out) == (1, True)
    else:
        assert (done.status, done.out, "set TMPDIR" in done.err) == (2, "", True)


def test_a_commit_has_its_own_line_ends(repo):
    repo.write("a/cart.py", "rate = 1\n")
    plain = repo.commit()
    repo.write("a/.gitattributes", "*.py text eol=crlf")
    converted = repo.commit()
    repo.write("a/.gitattributes", "*.py -text")
    repo.git("add", "--all")
    git = Git(str(repo.root))
    trees = CommitTree(git, plain), CommitTree(git, converted), WorkTree(git)
    assert [b"\r" in tree.read_as_in_ci("a/cart.py", 100) for tree in trees] == [False, True, False]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("a/up/a/./file", ("a/file", Kind.FILE, ("a/up",), False)),
        ("a/file/more", ("a/file", Kind.MISSING, (), False)),
        ("a/none/more", ("a/none", Kind.MISSING, (), False)),
        ("a/up/..", ("", Kind.OUTSIDE, ("a/up",), False)),
        ("a/absolute", ("a", Kind.OUTSIDE, ("a/absolute",), True)),
        ("a/loop", ("a", Kind.LOOP, ("a/loop",) * 41, False)),
    ],
)
def test_links_are_followed_alike_on_disk_and_in_a_commit(repo, path, expected):
    repo.write("a/file", "")
    for name, target in {"up": "..", "absolute": repo.root / "a/file", "loop": "loop"}.items():
        (repo.root / "a" / name).symlink_to(target)
    commit, git = repo.commit(), Git(str(repo.root))
    assert WorkTree(git).resolve(path) == CommitTree(git, commit).resolve(path) == expected


def test_no_commit_yet(tmp_path):
    repo = Project.create(tmp_path)
    repo.one(files("fixtures/app # <- fixture-untracked"))
    repo.cart()
    repo.verify("--strict", commit=False)
    repo.git("add", "--all")
    assert repo.report("--strict", commit=False)["passed"]
    assert repo.run("pre-commit").status == 0


def test_a_merge_conflict_is_a_finding(topic):
    with topic.on("main"):
        topic.one("rubric: [a]")
    with pytest.raises(RuntimeError):
        topic.git("merge", "main")
    assert [each["rule"] for each in topic.report(commit=False)["findings"]] == ["yaml-syntax"]


@pytest.mark.parametrize("is_initialised", [True, False])
def test_a_submodule_as_a_fixture(repo, tmp_path, is_initialised):
    inner = Project.start(tmp_path / "inner")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", inner.root, f"{SUITE}/fixtures/app")
    repo.one(files("fixtures/app", "fixtures/app/plugins -> more"), patch(), grader("file-exists", "path: cart.py"))
    repo.commit()
    if not is_initialised:
        repo.git("submodule", "deinit", "--all")
    repo.verify(commit=False)
    repo.git("update-index", "--cacheinfo", f"160000,{inner.commit()},{SUITE}/fixtures/app")
    assert repo.scopes("--base-ref", "HEAD", commit=False) == CHANGED


@pytest.mark.parametrize("seed", range(8))
def test_the_base_listing_equals_gits_own(repo, seed):
    def shuffle():
        shutil.rmtree(repo.root / "d", ignore_errors=True)
        for name in rng.sample(["a", "a-b", "a0", "é", "z z"], 4):
            path = f"d/{name}{rng.choice(['', '/x', '/x/y'])}"
            repo.write(path, rng.choice("12"))
            if rng.random() < 0.2:
                (repo.root / path).unlink()
                (repo.root / path).symlink_to("elsewhere")

    rng = random.Random(seed)
    repo.git("branch", "side")
    shuffle()
    base = repo.commit()
    with repo.on("side"):
        shuffle()
    with contextlib.suppress(RuntimeError):
        repo.git("merge", "side")  # most seeds conflict
    repo.write("d/later", "")
    repo.git("add", "--intent-to-add", "d/later")
    git = Git(str(repo.root))
    derived, listed = Revision(git, base).base.listing, CommitTree(git, base).listing
    assert [(path, derived.get(path)[:2]) for path in derived.under("")] == [
        (path, listed.get(path)[:2]) for path in listed.under("")
    ]
    assert derived.links() == listed.links()
