"""A fork's pull request is read as data by a job that may write, and gets the verdict that its own job gave."""

import pytest
from building import ALLOWLIST, BROKEN, OTHER, SPEC, SUITE, Project, files, patch, spec_text
from loopback_github import NetworkFault
from workflow_job import hurried

PRIVILEGED = ["workflow_run", "pull_request_target"]


def places(run):
    return [(each["file"], int(each["line"])) for each in run.annotations if "file" in each]


def a_fixture_that_the_base_has_deleted(repo):
    repo.one(files("fixtures/app"))
    repo.commit()
    with repo.on("main"):
        repo.git("rm", "-r", f"{SUITE}/fixtures/app")


def a_fixture_that_the_base_has_added(repo):
    repo.one(files("fixtures/later"))
    repo.commit()
    with repo.on("main"):
        repo.file("fixtures/later/cart.py", "")


def attributes_that_the_change_adds(repo):
    repo.one(files("fixtures/app"), patch())
    repo.write(".gitattributes", "*.py text eol=crlf\n")
    repo.commit()


def attributes_that_the_change_removes(repo):
    with repo.on("main"):
        repo.write(".gitattributes", "*.py text eol=crlf\n")
    repo.git("merge", "--quiet", "main")
    repo.one(files("fixtures/app"), patch())
    repo.write(".gitattributes", "*.bat text eol=crlf\n")
    repo.commit()


def lines_that_the_base_has_moved(repo):
    with repo.on("main"):
        repo.write(".gitattributes", "*.yaml -merge\n")  # which GitHub's merge does not heed
    repo.write(SPEC, spec_text() + "name: again\n")
    repo.commit()
    with repo.on("main"):
        repo.write(SPEC, "# One\n# Two\n" + spec_text())


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (a_fixture_that_the_base_has_deleted, 1),
        (a_fixture_that_the_base_has_added, 0),
        (attributes_that_the_change_adds, 1),
        (attributes_that_the_change_removes, 0),
        (lines_that_the_base_has_moved, 1),
    ],
)
def test_the_three_events_agree(repo, job, github, change, status):
    repo.suite()
    repo.cart()
    repo.base()
    repo.git("checkout", "--quiet", "-b", "topic")
    change(repo)
    first = job.pull_request(fork=True).checkout().run()
    assert first.status == status, first.log
    job.checkout("main")
    for event in PRIVILEGED:
        run = job.pull_request(fork=True, event=event).run()
        assert (run.report, run.annotations, run.summary) == (first.report, first.annotations, first.summary)
    assert github.writes == ["POST"]


@pytest.mark.parametrize("event", PRIVILEGED)
def test_the_bases_config_applies_and_no_checkout_is_needed(topic, job, github, event):
    topic.write(".evalgate.yaml", "rules: {stimulus-timeout: off}")
    topic.commit()
    run = job.pull_request(fork=True, event=event).run()
    assert (run.status, places(run)) == (1, [(SPEC, 5)])
    assert "**stimulus-timeout**" in github.comments[0]["body"]
    assert "`stimulus-timeout` goes from error to off" in github.comments[0]["body"]


@pytest.mark.parametrize("event", PRIVILEGED)
def test_a_head_that_cannot_be_fetched_is_no_pass(topic, job, github, event):
    job.pull_request(fork=True, event=event).checkout("main")
    github.pulls[1]["head"]["sha"] = "1" * 40
    job.event |= {"pull_request": github.pulls[1]} if "pull_request" in job.event else {}
    job.event.get("workflow_run", {})["head_sha"] = "1" * 40
    assert job.run().status == 2


def test_a_checkout_of_the_fork_does_not_stand_in_for_the_base(topic, job, github):
    topic.write(".evalgate.yaml", "rules: {stimulus-timeout: off}")
    topic.commit()
    workspace = Project(job.pull_request(fork=True, event="pull_request_target").checkout("topic", depth=0).workspace)
    workspace.git("remote", "set-url", "origin", f"{github.url}/stranger/skills")
    workspace.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert places(job.run()) == [(SPEC, 5)]
    assert [each.path for each in github.exchanges if "stranger" in each.path] == []
    assert job.run(github_token="").status == 2


def test_a_conflict_is_named_and_the_head_is_checked(topic, job):
    with topic.on("main"):
        topic.one("tags: {risk: low}")
    run = job.pull_request(fork=True, event="pull_request_target").run()
    assert (places(run), "conflicts with its base" in run.summary) == ([(SPEC, 5)], True)


def test_the_base_ref_input_still_checks_the_merge(topic, job):
    with topic.on("main"):
        topic.one(BROKEN, path=OTHER, top="description: edited")
    run = job.pull_request(fork=True, event="workflow_run").run(base_ref="base")
    assert [suite["path"] for suite in run.report["suites"]] == [SPEC, OTHER]


def test_workflow_run_finds_its_own_pull_request(topic, job, github):
    job.pull_request(number=7)  # the same commit, offered from another repository
    job.pull_request(fork=True, event="workflow_run", number=8).event["workflow_run"]["pull_requests"] = [{"number": 7}]
    assert job.run().status == 1
    assert [comment["issue_url"][-2:] for comment in github.comments] == ["/8"]


def test_workflow_run_checks_a_pull_request_whose_fork_is_gone(topic, job, github):
    job.pull_request(fork=True, event="workflow_run")
    github.pulls[1]["head"]["repo"] = None
    assert (job.run().status, github.writes) == (1, ["POST"])


def test_workflow_run_answers_every_pull_request_from_the_branch(topic, job, github):
    for number in (1, 2):
        job.pull_request(fork=True, event="workflow_run", number=number)
    assert job.run(suggestions="false").status == 1
    assert [comment["issue_url"][-2:] for comment in github.comments] == ["/1", "/2"]


@pytest.mark.parametrize("since", [{"state": "closed"}, {"head": {"sha": "1" * 40, "label": "stranger:topic"}}])
def test_workflow_run_has_nothing_to_say_once_the_pull_request_has_moved_on(topic, job, github, since):
    job.pull_request(fork=True, event="workflow_run")
    github.pulls[1] |= since
    run = job.run()
    assert (run.status, run.outputs, github.writes) == (0, {}, [])


def test_workflow_run_cannot_check_without_the_list_of_pull_requests(topic, job, github):
    github.faults += [NetworkFault("GET", 503)] * 3
    run = job.pull_request(fork=True, event="workflow_run").run(hurried())
    assert (run.status, "could not be looked up" in run.summary) == (2, True)


def test_workflow_run_after_a_push_checks_every_suite(topic, job):
    job.trigger("workflow_run", workflow_run={"event": "push", "head_sha": topic.git("rev-parse", "main")})
    assert job.checkout("main").run().outputs["suites-checked"] == "2"


@pytest.mark.parametrize("moved_by", ["main", "topic"])
def test_the_allowlist_is_found_wherever_it_has_moved(repo, job, moved_by):
    repo.suite(more=2)
    repo.write(ALLOWLIST, SPEC if moved_by == "topic" else "")
    repo.base()
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.suite(more=3)
    repo.commit()
    with repo.on(moved_by):
        repo.git("rm", ALLOWLIST)
        repo.write("debt.txt", SPEC)
        repo.write(".evalgate.yaml", "allowlist: debt.txt")
    run = job.pull_request(fork=True, event="pull_request_target").run()
    assert [each["rule"] for each in run.report["findings"]] == ["allowlisted"]
