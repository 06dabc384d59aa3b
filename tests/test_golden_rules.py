import json

import pytest
from building import PATCH, SPEC, answer, atif, files, grader, patch, stimulus

from evalgate.repo import git

RENAME = (
    "diff --git a/cart.py b/new dir/basket.py\nsimilarity index 100%\n"
    "rename from cart.py\nrename to new dir/basket.py\n"
)
LINK = (
    "diff --git a/out b/out\nnew file mode 120000\n--- /dev/null\n+++ b/out\n"
    "@@ -0,0 +1 @@\n+/etc/passwd\n\\ No newline at end of file\n"
)
REJECTED, UNDECIDED = "# <- golden-patch-rejected", "# <- undecided"
CREATES_CART = "--- /dev/null\n+++ b/cart.py\n@@ -0,0 +1 @@\n+rate = 2\n"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (PATCH.replace("= 1", "= 7"), "patch failed: cart.py:1; cart.py: patch does not apply"),
        (PATCH.replace("cart.py", "gone.py"), "gone.py: No such file"),
        (PATCH.replace("\n", "\r\n"), "only the patch has CRLF"),
        (PATCH.rstrip(), "no final newline"),
        (PATCH.replace("cart.py", "../../cart.py"), "cart.py"),
        (CREATES_CART, "already exists"),
        ("Not a patch.\n", "No valid patches"),
    ],
)
@pytest.mark.parametrize("company", [0, 3], ids=["alone", "in a batch"])
def test_git_gives_the_reason(repo, text, reason, company):
    cart, check = repo.cart(), grader("file-contains", "path: cart.py, value: rate = 2")
    others = "".join(stimulus(cart, patch(), check, name=f"Good {n}") for n in range(company))
    repo.suite(stimulus(cart, patch(text, "# <- golden-patch-stale"), check) + others)
    findings = repo.verify(ignoring=["stimulus-clone"])["findings"]
    assert reason in findings[0]["message"]


@pytest.mark.parametrize(
    ("text", "kind", "config", "mark"),
    [
        (RENAME, "file-exists", "path: 'new dir/*.py'", ""),
        (RENAME, "file-exists", "path: cart.py", "# <- golden-patch-rejected"),
        (PATCH, "diff-contains", r"pattern: '(?m)^\+\+\+ b/cart\.py$'", ""),
        (PATCH, "diff-empty", "", "# <- golden-patch-rejected"),
        (PATCH, "file-exists", "path: '!(*.py)'", ""),
    ],
)
def test_the_patched_workspace_is_graded(repo, text, kind, config, mark):
    repo.one(repo.cart(), patch(text), grader(kind, config, mark))
    repo.verify(ignoring=["untouched-passes"])


def test_a_quoted_path(repo):
    repo.file("fixtures/app/größe.py", "rate = 1\n")
    quoted = PATCH.replace("a/cart.py", r'"a/gr\303\266\303\237e.py"').replace(
        "b/cart.py", r'"b/gr\303\266\303\237e.py"'
    )
    repo.one(files("fixtures/app"), patch(quoted), grader("file-contains", "path: größe.py, value: rate = 2"))
    repo.verify()


def test_a_link_that_a_patch_creates_is_not_followed(repo):
    repo.one(repo.cart(), patch(LINK, "# <- undecided"), grader("file-not-contains", "path: out, value: root"))
    repo.verify(ignoring=["untouched-passes"])


@pytest.mark.parametrize(
    ("command", "mark"),
    [
        ("sed -i s/5/1/ cart.py", ""),
        ("sh prepare.sh", UNDECIDED),
        ("make", UNDECIDED),
        ("cp -r old/. .", UNDECIDED),
        ("git init", "# <- golden-patch-stale"),
        ("dotnet restore", "# <- golden-patch-stale"),
    ],
)
def test_set_up_commands(repo, command, mark):
    repo.cart("rate = 5\n")
    repo.one(files("fixtures/app", more=f"commands: [{command}]"), patch(mark=mark))
    repo.verify()


def test_the_users_git_settings_do_not_hide_a_stale_patch(repo, monkeypatch, tmp_path):
    (tmp_path / "config").write_text("[apply]\nignoreWhitespace = change\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setattr("tempfile.tempdir", str(repo.root / ".git"))
    repo.one(repo.cart("rate  =  1\n"), patch(f"diff --git a/cart.py b/cart.py\n{PATCH}", "# <- golden-patch-stale"))
    repo.verify()


def test_regular_patches_share_one_git_process(repo, monkeypatch):
    cart = repo.cart()
    repo.suite("".join(stimulus(cart, patch(), name=f"Case {n}") for n in range(30)))
    commands, start = [], git.Git.start
    monkeypatch.setattr(git.Git, "start", lambda self, *words: commands.append(words[0]) or start(self, *words))
    repo.verify(ignoring=["stimulus-clone"])
    assert commands.count("apply") == 1


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda text: "\ufeff" + text.replace("{", "{ # <- atif-invalid", 1), "byte order mark"),
        (lambda text: text.replace('"step_id": 1,', '"step_id": NaN, # <- atif-invalid'), "is not a number"),
        (lambda text: text.replace('"session_id": "s",', '"session_id": "s",, # <- atif-invalid'), "expecting"),
        (
            lambda text: text.replace('"agent": {', '"agent": { # <- atif-invalid').replace('"name"', '"title"'),
            "lacks `name`",
        ),
    ],
)
def test_faults_are_shown_in_the_trajectory_file(repo, edit, reason):
    repo.file("golden.json", edit(json.dumps(atif("One", "Two"), indent=1)))
    repo.one("golden_trajectory: {path: golden.json}", grader("output-contains", "substring: absent"))
    (finding,) = repo.verify()["findings"]
    assert reason in finding["message"]
    assert (finding["suite"], finding["stimulus"]) == (SPEC, "Subject")


def test_turns_are_graded_apart(repo):
    steps = ({"source": "user", "message": "a"}, "First", {"source": "user", "message": "b"}, "Second")
    graders = "graders:\n" + "".join(
        f"  - {{type: output-contains, turn: {turn}, config: {{substring: First}}}} {mark}\n"
        for turn, mark in enumerate(["", "# <- golden-output-rejected"])
    )
    repo.suite(
        stimulus(answer(*steps), graders.replace(" \n", "\n")).replace(
            "prompt: The total is wrong. Why?", "turns: [a, b]"
        )
    )
    repo.verify()


def test_a_misread_pattern_does_not_also_reject_the_reference(repo):
    repo.one(answer("It is rounding."), grader("output-matches", r"pattern: '\AIt'", "# <- regex-foreign"))
    repo.verify()


@pytest.mark.parametrize(
    ("command", "config", "mark"),
    [
        ("make", "path: out.txt, value: ok", UNDECIDED),
        ("make", "path: cart.py, value: rate", ""),
        ("dotnet build", "path: '*', value: ok", UNDECIDED),
        ("dotnet build", "path: cart.py, value: ok", REJECTED),
        ("touch cart.py", "path: cart.py, value: ok", UNDECIDED),
        ("dotnet format", "path: cart.py, value: ok", UNDECIDED),
        ("python tidy.py", "path: cart.py, value: ok", UNDECIDED),
        ("chmod +x scripts/*, stdout_matches: 'c.*'", "path: cart.py, value: ok", REJECTED),
        ("'true'", "path: out.txt, value: ok", REJECTED),
        ("cat cart.py | grep -q rate", "path: cart.py, value: ok", REJECTED),
        ("echo ok > log.txt", "path: '**/*.md', value: ok", REJECTED),
        ("echo ok > log.txt", "path: '**/*.txt', value: ok", UNDECIDED),
    ],
)
def test_a_command_grader_may_write_what_a_later_one_reads(repo, command, config, mark):
    later = f"\n  - {{type: file-contains, config: {{{config}}}}} {mark}"
    repo.one(repo.cart(), patch(), grader("run-command", f"command: {command}") + later)
    repo.verify()


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("make", "diff --git a/gen.py b/gen.py\nold mode 100644\nnew mode 100755\n"),
        ("make", "diff --git a/gen.py b/gen.py\ndeleted file mode 100644\nindex e69de29..0000000\n"),
        ("make", "diff --git a/gen.py b/b.py\nsimilarity index 100%\ncopy from gen.py\ncopy to b.py\n"),
        ("rm cart.py", "--- /dev/null\n+++ b/cart.py\n@@ -0,0 +1 @@\n+a\n"),
        ("sed -i s/1/5/ {cart,tax}.py", PATCH.replace("= 1", "= 5")),
        ("sed -i s/1/5/ *.py", PATCH.replace("= 1", "= 5")),
    ],
)
def test_any_kind_of_patch_may_rely_on_a_set_up_command(repo, command, text):
    repo.cart()
    repo.one(files("fixtures/app", more=f"commands: ['{command}']"), patch(text))
    repo.verify()
    repo.one(files("fixtures/app"), patch(text, "# <- golden-patch-stale"))
    repo.verify()


def test_a_script_does_not_excuse_a_malformed_patch(repo):
    repo.cart()
    repo.one(files("fixtures/app", more="commands: [sh prepare.sh]"), patch(PATCH.rstrip(), "# <- golden-patch-stale"))
    repo.verify()


@pytest.mark.parametrize("key", ["set-up", "golden_command"])
@pytest.mark.parametrize(("command", "mark"), [("echo ready", REJECTED), ("./build.sh", UNDECIDED)])
def test_other_commands_hide_only_what_they_may_make(repo, key, command, mark):
    repo.cart()
    setting = files("fixtures/app", more=f"commands: [{command}]" if key == "set-up" else "")
    later = f"golden_command: {command}" if key == "golden_command" else ""
    repo.one(setting, later, patch(), grader("file-exists", "path: out.txt", mark))
    repo.verify()


def test_a_glob_that_misses_and_so_rejects_the_patch_is_one_finding(repo):
    repo.file("fixtures/app/src/tax.py", "")
    repo.one(repo.cart(), patch(), grader("file-exists", "path: tax.py", REJECTED))
    assert "`src/tax.py`" in repo.verify()["findings"][0]["help"]


def test_a_golden_command_answers_for_build_output(repo):
    check = grader("file-exists", "path: bin/cart.dll")
    repo.one(repo.cart(), answer("Done", mark="# <- golden-patch-absent"), check)
    assert "`golden_command`" in repo.verify()["findings"][0]["help"]
    repo.one(repo.cart(), answer("Done"), "golden_command: dotnet build", check)
    repo.verify()


def test_shared_graders_name_each_stimulus_that_fails_them(repo):
    shared = "graders: &shared [{type: output-contains, config: {substring: cent}}]"
    failing = (stimulus(answer("No"), "graders: *shared", name=name) for name in "BC")
    repo.suite(stimulus(answer("A cent"), shared, name="A") + "".join(failing))
    found = [each for each in repo.report()["findings"] if each["rule"] == "golden-output-rejected"]
    assert [(each["stimulus"], each["message"][-8:]) for each in found] == [("B", "(in `B`)"), ("C", "(in `C`)")]


@pytest.mark.parametrize(("key", "rules"), [("weight: 2", " golden-output-rejected"), ("negate: true", "")])
def test_a_dropped_key_hides_the_verdict_only_if_it_might_change_it(repo, key, rules):
    repo.one(
        answer("No"),
        f"graders: [{{type: output-contains, {key}, config: {{substring: cent}}}}] # <- ignored-key{rules}",
    )
    repo.verify()


@pytest.mark.parametrize(
    "setting",
    ["env: {A: '${TOKEN}'} # <- param-undefined", "env: {PORT: 80} # <- vally-schema", "commands: ['rm -rf obj/*']"],
)
def test_an_unrelated_setting_does_not_hide_a_stale_patch(repo, setting):
    repo.cart("rate = 5\n")
    repo.one(files("fixtures/app", more=setting), patch(mark="# <- golden-patch-stale"))
    repo.verify()


def test_a_bad_grader_name_does_not_hide_its_verdict(repo):
    named = "{type: output-contains, name: Has Cent, config: {substring: cent}}"
    repo.one(answer("No"), f"graders: [{named}] # <- vally-schema golden-output-rejected")
    repo.verify()


@pytest.mark.parametrize(("command", "mark"), [("dotnet build", "# <- golden-patch-absent"), ("touch new.cs", "")])
def test_a_file_that_is_expected_after_a_command(repo, command, mark):
    checks = [
        ("file-not-exists", "path: new.cs"),
        ("run-command", f"command: {command}"),
        ("file-exists", "path: new.cs"),
    ]
    listed = ", ".join(f"{{type: {kind}, config: {{{config}}}}}" for kind, config in checks)
    repo.one(repo.cart(), answer("Done", mark=mark), f"graders: [{listed}]")
    repo.verify()
