"""The Action finds the right diff and the right lines, whatever the event and the checkout."""

import shutil

import pytest
from building import BROKEN, OTHER, SPEC, Project, spec_text, stimulus
from loopback_github import LoopbackGitHub
from workflow_job import WorkflowJob

ZEROS = "0" * 40


def checked(run):
    assert run.report, run.log
    return [suite["path"] for suite in run.report["suites"]]


def places(run):
    return [(each["file"], int(each["line"])) for each in run.annotations if "file" in each]


def move_main(repo, commits=1):
    for number in range(commits):
        with repo.on("main"):
            repo.one(BROKEN, path=OTHER, top=f"description: edit {number}")


def test_a_default_checkout(pull):
    run = pull.run()
    assert run.status == 1
    assert run.annotations == [
        {
            "level": "error",
            "file": SPEC,
            "line": "5",
            "endLine": "5",
            "col": "5",
            "endColumn": "12",
            "title": "evalgate (stimulus-timeout)",
            "message": run.annotations[0]["message"],
        }
    ]
    assert run.outputs == {
        "passed": "false",
        "errors": "1",
        "warnings": "0",
        "suites-checked": "1",
        "report": "evalgate-report/report.json",
    }
    assert f"{SPEC}:5:5" in run.log
    assert "stimulus-timeout" in run.summary


def test_the_checkout_is_left_as_it_was(pull):
    def state():
        return {path: path.is_dir() or path.read_bytes() for path in (pull.workspace / ".git").rglob("*")}

    before = state()
    pull.run()
    assert state() == before
    assert Project(pull.workspace).git("status", "--porcelain") == ""


def test_a_stale_base_sha_does_not_blame_the_pull_request(topic, job):
    move_main(topic)
    run = job.pull_request(base=topic.git("rev-parse", "base")).checkout().run()
    assert checked(run) == [SPEC]
    assert run.report["base"] == topic.git("rev-parse", "main")


@pytest.mark.parametrize("depth", [1, 0])
def test_a_head_checkout_finds_the_merge_base(topic, job, depth):
    move_main(topic)
    for _ in range(70):
        topic.git("commit", "--quiet", "--allow-empty", "--message", "More")
    run = job.pull_request().checkout("topic", depth=depth).run()
    assert checked(run) == [SPEC]
    assert run.report["base"] == topic.git("rev-parse", "base")


def test_a_head_that_merges_main_is_not_taken_for_the_test_merge(topic, job):
    move_main(topic)
    topic.git("merge", "--quiet", "main")
    assert checked(job.pull_request().checkout("topic").run()) == [SPEC]


def test_a_checkout_of_another_commit_is_not_checked_in_its_place(topic, job):
    assert places(job.pull_request().checkout("main").run()) == [(SPEC, 5)]


def test_a_checkout_in_a_folder(topic, job):
    topic.write("gate.yaml", "rules: {stimulus-timeout: warning}")
    topic.commit()
    run = job.pull_request().checkout(path="my repo").run(path="my repo", config="gate.yaml")
    assert (run.status, places(run)) == (0, [(SPEC, 5)])


def test_without_a_git_directory(pull):
    shutil.rmtree(pull.workspace / ".git")
    assert places(pull.run()) == [(SPEC, 5)]


def test_a_sparse_checkout_has_no_false_missing_fixtures(topic, job):
    topic.one(topic.cart("# BUG: rounds twice\n"))
    topic.commit()
    run = job.pull_request().checkout(sparse=["plugins"]).run()
    assert not (job.workspace / SPEC).exists()
    assert [each["rule"] for each in run.report["findings"]] == ["fixture-leaks-answer"]


def test_sha_256(tmp_path):
    repo = Project.start(tmp_path / "repo", "--object-format=sha256")
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.one(BROKEN)
    repo.commit()
    with LoopbackGitHub(repo.root) as github:
        assert places(WorkflowJob(repo, github, tmp_path).pull_request().checkout().run()) == [(SPEC, 5)]


@pytest.mark.parametrize("checkout", ["refs/pull/1/merge", "topic"])
def test_a_base_that_cannot_be_had_is_no_pass(topic, job, checkout):
    run = job.pull_request().checkout(checkout).run(github_token="ghs_expiredToken")
    assert (run.status, run.outputs["passed"]) == (2, "false")
    assert "fetch-depth: 0" in run.annotations[0]["message"]
    assert "could not check" in run.summary


def test_lines_are_those_of_the_head(repo, job, github):
    repo.suite()
    repo.base()
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.write(SPEC, spec_text() + "  - {name: Last, prompt: Why?, graders: [{type: prompt}], timeout: 5m}\n")
    repo.commit()
    with repo.on("main"):
        repo.write(SPEC, "# One\n# Two\n# Three\n" + spec_text())
    run = job.pull_request().checkout().run()
    assert places(run) == [(SPEC, 27)]
    assert f"/blob/{repo.git('rev-parse', 'topic')}/{SPEC}#L27)" in github.comments[0]["body"]
    assert run.report["findings"][0]["line"] == 30  # the report describes the workspace


def test_a_file_that_main_renamed_is_annotated_under_its_old_name(topic, job):
    with topic.on("main"):
        topic.git("mv", "tests/shop/cart-totals", "tests/shop/totals")
    assert (SPEC, 5) in places(job.pull_request().checkout().run())


def test_a_push_of_several_commits(topic, job, github):
    topic.commit()
    run = job.trigger("push", ref="refs/heads/topic", before=topic.git("rev-parse", "base")).checkout("topic").run()
    assert (run.status, checked(run), github.exchanges) == (1, [SPEC], [])


@pytest.mark.parametrize("push", [{"before": ZEROS}, {"before": "1" * 40, "forced": True}])
def test_a_new_or_rewritten_branch_is_compared_with_the_default_one(topic, job, push):
    move_main(topic)
    assert checked(job.trigger("push", ref="refs/heads/topic", **push).checkout("topic").run()) == [SPEC]


def test_a_force_push_to_the_default_branch(topic, job):
    move_main(topic)
    before = topic.git("rev-parse", "main")
    topic.git("branch", "--force", "main", "topic")
    run = job.trigger("push", ref="refs/heads/main", before=before, forced=True).checkout("main").run()
    assert checked(run) == [SPEC]


def test_a_deleted_branch(topic, job):
    run = job.trigger("push", deleted=True).checkout("main").run()
    assert (run.status, run.outputs["suites-checked"]) == (0, "0")


def test_a_merge_group(topic, job):
    move_main(topic)
    group = {"base_sha": topic.git("rev-parse", "main"), "base_ref": "refs/heads/main"}
    run = job.pull_request().trigger("merge_group", merge_group=group).checkout().run()
    assert (run.status, checked(run)) == (1, [SPEC])


@pytest.mark.parametrize(
    ("event", "payload"),
    [("schedule", {}), ("workflow_dispatch", {}), ("push", {"ref": "refs/heads/main", "before": ZEROS})],
)
def test_without_a_base_everything_is_checked(topic, job, event, payload):
    run = job.trigger(event, **payload).checkout("main").run()
    assert checked(run) == [SPEC, OTHER]
    assert "every suite was checked" in run.log
    assert "every suite was checked" in run.summary


@pytest.mark.parametrize("reference", ["main", "origin/main", "base", "HEAD~1"])
def test_the_base_ref_input(topic, job, reference):
    assert checked(job.trigger("workflow_dispatch").checkout("topic").run(base_ref=reference)) == [SPEC]


@pytest.mark.parametrize(
    ("inputs", "status", "suites"),
    [
        ({}, 1, "1"),
        ({"only_new": "true"}, 0, "1"),
        ({"only_new": "True", "strict": "true"}, 1, "1"),
        ({"all": "true", "only_new": "true"}, 0, "2"),
        ({"only_new": "true", "strict": "true", "preset": "vally", "config": "", "all": ""}, 0, "1"),
    ],
)
def test_inputs(repo, job, inputs, status, suites):
    repo.suite(path=OTHER)
    repo.one(BROKEN)
    repo.base()
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.suite(stimulus(BROKEN), more=5)
    repo.commit()
    run = job.pull_request().checkout().run(**inputs)
    assert (run.status, run.outputs["suites-checked"]) == (status, suites)


@pytest.mark.parametrize(
    "inputs",
    [
        {"strict": "yes"},
        {"comment": "sometimes"},
        {"preset": "other"},
        {"path": ".."},
        {"suggestions": "maybe"},
        {"vally_version": "newest"},
        {"ca_certificate": "a certificate"},
        {"config": "../outside.yaml"},
        {"config": "absent.yaml"},
        {"base_ref": "--upload-pack=touch planted"},
        {"sarif_file": "../outside.sarif"},
    ],
)
def test_bad_inputs(pull, inputs):
    run = pull.run(**inputs)
    assert (run.status, run.outputs["passed"], "Traceback" in run.log) == (2, "false", False)
    assert next(iter(inputs.values())) in run.annotations[-1]["message"]
    assert not list(pull.folder.rglob("planted"))


def test_a_repeated_key_is_reported_with_the_heads_lines(topic, job):
    topic.write(SPEC, spec_text() + "name: again\n")
    topic.commit()
    with topic.on("main"):
        topic.write(SPEC, "# One\n# Two\n" + spec_text())
    assert "on line 1 and again on line 27" in job.pull_request().checkout().run().annotations[0]["message"]


def test_a_new_branch_without_commits_is_not_blamed_for_old_debt(topic, job):
    with topic.on("main"):
        topic.write("README.md", "")
    job.trigger("push", ref="refs/heads/fresh", before=ZEROS).checkout("main")
    assert checked(job.run()) == checked(job.run(base_ref=ZEROS)) == []


def test_the_summary_gives_a_command_with_the_same_verdict(topic, job):
    topic.commit()
    run = job.pull_request().checkout().run(all="true", only_new="true")
    command = run.summary.partition("Reproduce: `evalgate ")[2].partition("`")[0].replace("origin/", "")
    assert run.status == topic.run(*command.split()).status == 1


def test_the_vally_version_input(pull):
    run = pull.run(vally_version="0.13")
    assert run.report["suites"][0]["vally"] == ["0.13"]
    assert "--base-ref origin/main --vally-version 0.13`" in run.summary
