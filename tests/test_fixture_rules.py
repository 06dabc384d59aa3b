import os

import pytest
from building import SUITE, Project, files, grader, stimulus


@pytest.mark.parametrize(
    ("src", "remedy"),
    [
        ("fixtures/App", "only the letter case differs; write `fixtures/app`"),
        ("fixture/app/cart.py", "did you mean `fixtures/app/cart.py`?"),
        ("fixtures\\app", "did you mean `fixtures/app`?"),
        (f"{SUITE}/fixtures/app", "did you mean `fixtures/app`?"),
    ],
)
def test_a_near_name_is_offered(repo, src, remedy):
    repo.cart()
    repo.one(files("fixtures/app", f"{src} -> b # <- fixture-missing"))
    assert repo.verify()["findings"][0]["help"] == remedy


def test_the_file_and_its_ignore_rule_are_named(repo):
    repo.write(".gitignore", "# Logs\n*.log\nbin/\n")
    repo.cart()
    repo.file("fixtures/app/build.log", "")
    repo.file("fixtures/app/bin/cart.dll", "")
    repo.one(files("fixtures/app # <- fixture-untracked"))
    message = repo.verify()["findings"][0]["message"]
    assert (
        message
        == f"`{SUITE}/fixtures/app/build.log` is not in git (ignored by `.gitignore:2:*.log`), so CI will not get it"
    )


def test_a_file_staged_for_removal_is_untracked(repo):
    repo.cart()
    repo.one(files("fixtures/app # <- fixture-untracked"))
    repo.commit()
    repo.git("rm", "--quiet", "--cached", f"{SUITE}/fixtures/app/cart.py")
    repo.verify(commit=False)


@pytest.mark.parametrize(
    ("links", "mark"),
    [
        ({"fixtures/app/data": "../../data"}, " # <- link-dangles"),
        ({"fixtures/app/same": "cart.py"}, ""),
        ({"fixtures/app/gone": "nowhere"}, " # <- fixture-untracked"),
        ({"fixtures/app/self": "self"}, " # <- fixture-untracked"),
        ({"fixtures/app/data": "../../data", "data/back": "../fixtures/app"}, " # <- fixture-untracked"),
        ({"fixtures/app/out": "/etc"}, " # <- unsafe-path"),
        ({"fixtures/app/out": "../../../../../plugins"}, " # <- unsafe-path"),
        ({"fixtures/app/data": "../../data", "data/out": "../../../../.."}, " # <- unsafe-path"),
    ],
)
def test_links(repo, links, mark):
    repo.cart()
    repo.file("data/prices.csv", "1")
    for path, target in links.items():
        repo.link(path, target)
    repo.one(files(f"fixtures/app{mark}"))
    repo.verify()


@pytest.mark.parametrize("src", ["fixtures/app", "fixtures/app/same"])
def test_an_absolute_link_is_told_as_such(repo, src):
    repo.cart()
    repo.link("fixtures/app/same", repo.root / SUITE / "fixtures/app/cart.py")
    repo.one(files(f"{src} -> a # <- unsafe-path"))
    assert "holds an absolute path" in repo.verify()["findings"][0]["message"]


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("src", ["fixtures", "fixtures/app", "fixtures/app/cart.py"])
def test_a_fixture_with_its_own_git_folder(repo, tmp_path, src, is_committed):
    folder = f"{SUITE}/fixtures/app"
    repo.cart()
    Project.create(repo.root / folder).commit()
    repo.one(files(f"{src} -> a # <- fixture-untracked"))
    (finding,) = repo.verify(commit=is_committed)["findings"]
    assert finding["message"].startswith(f"`{folder}` is a git repository of its own")

    (repo.root / folder / ".git").rename(tmp_path / "away")  # the remedy
    if is_committed:
        repo.git("rm", "--cached", folder)
    repo.git("add", folder)
    assert repo.report(commit=False)["findings"] == []


def test_each_param_variant_answers_for_its_own_fixture(repo):
    repo.file("eval.params.yaml", "params: {APP: [app, absent, leaky, report, deep, ignored]}")
    repo.write(".gitignore", "*.log")
    repo.cart()
    repo.file("fixtures/leaky/cart.py", "# BUG: it rounds twice")
    repo.file("fixtures/report/coverage.xml", "<coverage>")
    repo.file("fixtures/deep/src/cart.py", "")
    repo.file("fixtures/ignored/build.log", "")
    subject = stimulus(files("fixtures/${APP}"), grader("file-not-contains", "path: cart.py, value: float"))
    repo.suite(subject, more=0)
    assert {each["rule"]: each["stimulus"] for each in repo.report()["findings"] if each["stimulus"]} == {
        "fixture-missing": "Subject [APP=absent]",
        "fixture-leaks-answer": "Subject [APP=leaky]",
        "coverage-unreadable": "Subject [APP=report]",
        "glob-misses": "Subject [APP=deep]",
        "fixture-untracked": "Subject [APP=ignored]",
    }


def test_shared_fixtures_and_links_under_the_vally_preset(repo):
    repo.write(".evalgate.yaml", "preset: vally")
    repo.write("tests/common/cart.py", "")
    repo.link("fixtures/app/common", "../../../../common")
    repo.one(files("../../common -> a", "fixtures/app -> b", "../../gone -> c # <- fixture-missing"))
    repo.verify()


def test_a_policy_finding_hides_no_other(repo):
    repo.one(files("../gone # <- fixture-outside-suite fixture-missing"))
    repo.verify()


def test_nothing_outside_the_repository_or_in_git_is_read(repo, tmp_path):
    (tmp_path / "secret.py").write_text("# BUG: private")
    (repo.root / ".git/secret.py").write_text("# BUG: private")
    repo.write(".evalgate.yaml", "preset: vally")
    repo.link("outside.py", tmp_path / "secret.py")
    repo.link("inside.py", "../../../.git/secret.py")
    entries = ("outside.py -> a # <- unsafe-path", "../../../../secret.py -> b # <- unsafe-path")
    repo.one(files(*entries, "inside.py -> c # <- fixture-missing", "../../../.git -> d # <- fixture-missing"))
    assert "private" not in str(repo.verify())


def test_a_fifo_is_never_opened(repo):
    repo.cart()
    repo.one(
        files("fixtures/app # <- fixture-untracked"),
        grader("file-contains", "path: '*', value: a"),
        top="scoring: {threshold: 1}",
    )
    repo.commit()
    os.mkfifo(repo.root / SUITE / "fixtures/app/coverage.xml")
    repo.verify(commit=False)


def test_generated_files_leave_the_workspace_open(repo):
    repo.write(".evalgate.yaml", "generated: ['**/package-lock.json']")
    patch = 'golden_patch: {inline: "--- /dev/null\\n+++ b/a\\n@@ -0,0 +1 @@\\n+a\\n"}'
    repo.one(repo.cart(), patch, grader("file-exists", "path: package-lock.json"))
    repo.verify()


@pytest.mark.parametrize(
    ("keys", "mark"),
    [
        ("environment: {commands: ['cp -r ../fixtures/old .']}", ""),
        ("environment: {commands: ['cp -r ../fixtures/older .']}", " # <- fixture-orphaned"),
        ("attachments: [fixtures/old/a.txt]", ""),
        (files("fixtures"), ""),
    ],
)
def test_orphans(repo, keys, mark):
    repo.file("fixtures/old/a.txt", f"a{mark}")
    repo.one(keys)
    repo.verify()


def test_a_spec_beside_it_may_use_the_fixture(repo):
    repo.one(repo.cart(), path=f"{SUITE}/second.eval.yaml")
    repo.base()
    repo.suite()
    repo.verify()


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.cs", "int x; // Smell: long # <- fixture-leaks-answer"),
        ("a.xml", "<!-- Anti-pattern: copy --> # <- fixture-leaks-answer"),
        ("a.cs", 'log("DEBUG: start"); // not a BUG: yet'),
        ("a.md", "# BUG: a heading"),
    ],
)
def test_leaks(repo, name, line):
    repo.file(f"fixtures/app/{name}", f"first\n{line}\n")
    repo.one(files("fixtures/app"))
    repo.verify()


LINES = '<lines><line number="1" hits="3"/><line number="2" hits="0"/></lines>'


@pytest.mark.parametrize(
    "report",
    [
        f'<coverage line-rate="0.33"><class><method>{LINES}</method>'
        '<line number="1" hits="3"/><line number="3" hits="0"/></class></coverage>',
        f'<coverage line-rate="0.51" branch-rate="NaN" branches-covered="0" branches-valid="0">{LINES}</coverage>',
        f'<coverage line-rate="0.511">{LINES}</coverage> # <- coverage-aggregate-rate',
        f'<coverage line-rate="0.9" lines-covered="1" lines-valid="2">{LINES}</coverage> # <- coverage-totals',
        f'<coverage line-rate="0.9" lines-covered="9" lines-valid="10">{LINES}</coverage> # <- coverage-aggregate-rate',
        f'<coverage line-rate="0.9" lines-covered="1" lines-valid="5">{LINES}</coverage>'
        " # <- coverage-totals coverage-aggregate-rate",
        '<coverage><method line-rate="1"/></coverage>',
        '<report line-rate="many"></other>',
        "<coverage>\n<class></coverage> # <- coverage-unreadable",
        '<?xml version="1.0" encoding="martian"?><coverage/> # <- coverage-unreadable',
        "version https://git-lfs.github.com/spec/v1 # <- undecided\n",
    ],
)
def test_coverage(repo, report):
    repo.file("fixtures/app/Unit.Cobertura.xml", report)
    repo.one(files("fixtures/app"))
    repo.verify()


def test_a_report_that_is_broken_on_purpose_is_suppressed_where_it_is_staged(repo):
    repo.file("fixtures/app/coverage.xml", "<coverage>")
    repo.one(files("fixtures/app").rstrip() + " # evalgate: ignore[coverage-unreadable] the task is to repair it")
    assert repo.verify()["new_suppressions"][0]["rule"] == "coverage-unreadable"


@pytest.mark.parametrize(
    ("methods", "hits", "rate"),
    [('<method><line number="9" hits="0"/></method>', {1: [1], 2: [0]}, 0.5), ("", {1: [1, 1, 1], 2: [0]}, 0.75)],
    ids=["nyc", "gcovr"],
)
def test_a_rate_that_fits_the_classs_own_lines(repo, methods, hits, rate):
    lines = "".join(f'<line number="{number}" hits="{hit}"/>' for number, listed in hits.items() for hit in listed)
    repo.file(
        "coverage.xml", f'<coverage line-rate="{rate}"><class line-rate="{rate}">{methods}{lines}</class></coverage>'
    )
    repo.suite()
    repo.verify()


def test_a_misspelt_fixture_is_not_also_an_orphan(repo):
    repo.cart()
    repo.one(files("fixtures/apps # <- fixture-missing"))
    repo.verify()


@pytest.mark.parametrize(
    "text", ["/*\n  BUG: rounds # <- fixture-leaks-answer\n*/", "x = 1 ' BUG: a # <- fixture-leaks-answer"]
)
def test_other_comment_styles_leak_too(repo, text):
    repo.one(repo.cart(text))
    repo.verify()
