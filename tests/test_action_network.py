"""A fault of the network is tried again, ends in time, and is never given as the change's fault."""

import random
import subprocess

import pytest
from building import BROKEN, OTHER, SPEC, Project
from loopback_github import HANG_UP, TRICKLE, LoopbackGitHub, NetworkFault
from workflow_job import WorkflowJob, hurried


@pytest.fixture
def push(topic, job):
    """It mends its suite, in a repository where another one is broken."""
    before = topic.git("rev-parse", "topic")
    topic.one()
    topic.commit()
    return job.trigger("push", ref="refs/heads/topic", before=before).checkout("topic")


def checked(run):
    assert run.report, run.log
    return [suite["path"] for suite in run.report["suites"]]


@pytest.mark.parametrize(
    "fault",
    [NetworkFault("git", 503), NetworkFault("git", 502, path="/git-upload-pack"), NetworkFault("git", HANG_UP)],
    ids=str,
)
def test_a_fetch_is_tried_again(push, github, fault):
    github.faults += [fault] * 2
    run = push.run(hurried())
    assert (run.status, checked(run), github.faults) == (0, [SPEC], [])


def test_a_fetch_that_keeps_failing_gives_its_own_reason(push, github):
    github.faults += [NetworkFault("git", 503)] * 4
    run = push.run(hurried())
    assert (run.status, len(github.faults)) == (2, 1)
    assert [("503" in each["message"], "run the job again" in each["message"]) for each in run.annotations] == [
        (True, True)
    ]


def test_a_fetch_that_trickles_is_given_up(push, github):
    github.faults.append(NetworkFault("git", TRICKLE))
    run = push.run(hurried(FETCH_STALL_SECONDS=1, NETWORK_TRIES=1))
    assert (run.status, "too slow" in run.annotations[0]["message"]) == (2, True)


def test_a_reply_that_trickles_is_given_up(pull, github):
    github.faults.append(NetworkFault("GET", TRICKLE))
    run = pull.run(hurried(REQUEST_SECONDS=1, NETWORK_TRIES=1))
    assert (run.status, "did not finish its answer" in run.annotations[-1]["message"]) == (1, True)


def test_a_reply_that_is_too_large_is_refused(pull, github):
    github.add_comment("Thanks" * 1000, "stranger")
    run = pull.run(hurried(API_REPLY_BYTES=1000))
    assert (run.status, "answer is larger" in run.annotations[-1]["message"]) == (1, True)


@pytest.mark.parametrize(
    ("event", "depth", "inputs"),
    [
        ("push", 1, {}),
        ("pull_request", 0, {}),
        ("pull_request_target", 1, {}),
        ("workflow_dispatch", 1, {"base_ref": "origin/main"}),
        ("workflow_dispatch", 0, {"base_ref": "main"}),
    ],
)
def test_a_stale_main_in_a_reused_workspace_is_not_trusted(topic, job, event, depth, inputs):
    with topic.on("main"):
        topic.one(BROKEN, path=OTHER, top="description: edited")
    topic.git("merge", "--quiet", "main")
    if event.startswith("pull_request"):
        job.pull_request(event=event)
    else:
        job.trigger(event, ref="refs/heads/topic", before="0" * 40)
    workspace = Project(job.checkout("topic", depth=depth).workspace)
    workspace.git("fetch", "--quiet", topic.root.as_uri(), "+base:refs/remotes/origin/main", "+base:refs/heads/main")
    assert checked(job.run(**inputs)) == [SPEC]


@pytest.mark.parametrize(("event", "copies"), [("pull_request", 0), ("workflow_run", 1)])
def test_no_file_is_fetched_twice(topic, job, github, event, copies):
    with topic.on("main"):
        topic.write("large.bin", random.Random(0).randbytes(100_000))
    topic.git("merge", "--quiet", "main")
    job.pull_request(event=event)
    assert checked((job if copies else job.checkout()).run()) == [SPEC]
    assert github.git_bytes_sent // 100_000 == copies


def test_a_full_checkout_needs_no_token(topic, job):
    assert checked(job.pull_request().checkout("topic", depth=0).run(github_token="")) == [SPEC]


def test_a_private_certificate_authority(topic, tmp_path):
    certificate, key, both = (tmp_path / name for name in ("certificate.pem", "key.pem", "both.pem"))
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=loopback"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    both.write_text(certificate.read_text() + key.read_text())
    with LoopbackGitHub(topic.root, certificate=both) as github:
        job = WorkflowJob(topic, github, tmp_path)
        for event in ("workflow_run", "pull_request_target"):  # The first asks the API first, and the second git.
            run = job.pull_request(event=event).run()
            assert (run.status, "`ca-certificate`" in run.annotations[0]["message"]) == (2, True)
        assert job.run(ca_certificate=certificate.read_text()).status == 1
        assert github.writes == ["POST"]
        run = job.run(variables={"NODE_EXTRA_CA_CERTS": str(certificate), "REQUESTS_CA_BUNDLE": "/only/on/the/host"})
        assert (run.status, "up to date" in run.log) == (1, True)


def test_a_file_outside_a_sparse_checkout_is_fetched_again(topic, job, github):
    job.trigger("workflow_dispatch").checkout("refs/heads/topic", sparse=["plugins"])
    github.faults += [NetworkFault("git", 503)] * 3
    run = job.run()
    assert (run.status, SPEC in checked(run), github.faults) == (1, True, [])
