"""The one comment: found, edited, never doubled, and never the cause of a verdict."""

import pytest
from building import BROKEN, SPEC, stimulus
from loopback_github import BOT, HANG_UP, LONGEST_COMMENT, LoopbackGitHub, NetworkFault
from workflow_job import WorkflowJob, hurried

MARKER = "<!-- evalgate -->"


def push(job, write):
    write()
    job.remote.commit()
    return job.pull_request().checkout()


def mended(job):
    return push(job, job.remote.one)


def test_posted_once_then_edited_until_green(pull, github):
    pull.run()
    assert github.comments[0]["body"].startswith(f"{MARKER}\n### ❌")
    pull.run()
    assert github.writes == ["POST"]
    assert mended(pull).run().status == 0
    assert github.writes == ["POST", "PATCH"]
    assert [comment["body"].split("\n")[1][:5] for comment in github.comments] == ["### ✅"]


def test_found_on_any_page_by_marker_and_author(pull, github):
    github.add_comment(f"{MARKER} forged", "stranger")
    github.add_comment(f"{MARKER} of a deleted account", None)
    github.add_comment(f"Another action, quoting {MARKER}", BOT)
    for _ in range(210):
        github.add_comment("Thanks", "stranger")
    own = github.add_comment(f"{MARKER} old", BOT)
    others = [comment["body"] for comment in github.comments[:-1]]
    pull.run()
    assert "stimulus-timeout" in own["body"]
    assert [comment["body"] for comment in github.comments[:-1]] == others


@pytest.mark.parametrize(("login", "has_graphql"), [("gate[bot]", True), ("octo", True), ("octo", False), (BOT, False)])
def test_any_kind_of_token_finds_its_own_comment(pull, github, login, has_graphql):
    github.login, github.has_graphql = login, has_graphql
    pull.run()
    pull.run()
    assert github.writes == ["POST"]


def test_a_passing_fault_does_not_hide_an_apps_comment(pull, github):
    github.login = "gate[bot]"
    pull.run()
    github.faults.append(NetworkFault("GraphQL", 502))
    pull.run(hurried())
    assert (github.writes, github.faults) == (["POST"], [])


def test_a_server_that_lacks_an_endpoint_still_gets_its_comment(pull, github):
    github.faults += [NetworkFault("GET", 501, path="/pulls/1")] * 3
    pull.run(hurried(), suggestions="false")
    assert github.writes == ["POST"]


def test_a_twin_from_a_race_is_removed(pull, github):
    for _ in range(2):
        github.add_comment(f"{MARKER} old", BOT)
    pull.run()
    assert [comment["id"] for comment in github.comments] == [1]


def test_keys_keep_invocations_apart(pull, github):
    reports = {pull.run(comment_key=key).outputs["report"] for key in ("", "a-b", "a/b", "é -->", "a-b")}
    assert (len(github.comments), len(reports)) == (4, 4)


@pytest.mark.parametrize(
    ("mode", "writes"), [("always", ["POST", "PATCH", "PATCH"]), ("on-failure", ["POST", "PATCH"]), ("never", [])]
)
def test_modes_over_a_pass_a_failure_and_a_pass(pull, github, mode, writes):
    mended(pull).run(comment=mode)
    push(pull, lambda: pull.remote.one(BROKEN)).run(comment=mode)
    mended(pull).run(comment=mode)
    assert github.writes == writes


def test_a_change_to_no_suite_gets_no_comment_but_updates_an_old_one(pull, github):
    push(pull, pull.remote.suite).run()
    assert github.comments == []
    github.add_comment(f"{MARKER} old", BOT)
    pull.run()
    assert "no suite changed" in github.comments[0]["body"]


def test_a_green_comment_does_not_outlive_a_run_that_cannot_check(pull, github):
    mended(pull).run()
    assert push(pull, lambda: pull.remote.write(".evalgate.yaml", "presett: vally")).run().status == 2
    assert "could not check" in github.comments[0]["body"]
    assert "did you mean `preset`?" in github.comments[0]["body"]
    assert pull.remote.git("rev-parse", "topic") in github.comments[0]["body"]


def test_a_green_comment_does_not_outlive_a_wrong_input(pull, github):
    mended(pull).run()
    assert pull.run(strict="yes").status == 2
    assert "could not check" in github.comments[0]["body"]


@pytest.mark.parametrize(("inputs", "status"), [({}, 0), ({"config": "absent.yaml"}, 2)])
def test_an_overtaken_run_leaves_the_comment_alone(pull, github, inputs, status):
    older_event, older_merge = mended(pull).event, pull.sha
    push(pull, lambda: pull.remote.one(BROKEN)).run()
    failing = github.comments[0]["body"]
    assert f"Checked commit {pull.remote.git('rev-parse', 'topic')}" in failing
    pull.event = older_event
    run = pull.checkout(older_merge).run(**inputs)
    assert (run.status, [each["body"] for each in github.comments]) == (status, [failing])
    assert "newer commit" in run.log


def test_a_run_that_is_overtaken_while_it_waits_does_not_write(pull, github):
    github.faults.append(NetworkFault("POST", 429, "Rate limit"))
    github.on_fault = lambda: github.pulls[1]["head"].update(sha="1" * 40)
    assert (pull.run(hurried()).status, github.comments) == (1, [])


@pytest.mark.parametrize(
    "fault",
    [
        NetworkFault("POST", HANG_UP, after=True),
        NetworkFault("POST", 504, after=True),
        NetworkFault("POST", 502),
        NetworkFault("GET", 500),
        NetworkFault("POST", 403, "You have exceeded a secondary rate limit", (("Retry-After", "1"),)),
        NetworkFault("GET", 429, "Rate limit", (("X-RateLimit-Remaining", "0"), ("X-RateLimit-Reset", "1"))),
    ],
    ids=str,
)
def test_a_passing_fault_ends_in_one_comment(pull, github, fault):
    github.faults.append(fault)
    assert "Posted" in (log := pull.run(hurried()).log) or "up to date" in log
    assert (len(github.comments), github.faults) == (1, [])


def test_a_comment_that_is_deleted_meanwhile_is_posted_again(pull, github):
    github.add_comment(f"{MARKER} old", BOT)
    github.faults.append(NetworkFault("PATCH", 404, "Not Found"))
    pull.run()
    assert github.writes == ["PATCH", "POST"]


@pytest.mark.parametrize(
    ("fault", "tries", "remedy"),
    [
        (NetworkFault("POST", 500), 3, "run the job again"),
        (NetworkFault("POST", 408), 3, "run the job again"),
        (NetworkFault("POST", 422, errors=["An internal error occurred, please try again."]), 1, "run the job again"),
        (NetworkFault("POST", 422, errors=[{"message": "was submitted too quickly"}]), 1, "run the job again"),
        (NetworkFault("POST", 403, "Resource not accessible by integration"), 1, "pull-requests: write"),
        (NetworkFault("POST", 403, "Unable to create comment because issue is locked."), 1, "unlock"),
        (NetworkFault("POST", 429, "Rate limit", (("Retry-After", "3600"),)), 1, "run the job again"),
        (NetworkFault("GET", 200, "Not a list"), 1, "not posted"),
        (NetworkFault("GET", 200, "Not a list"), 1, "the error is permanent"),
    ],
    ids=str,
)
def test_a_failed_post_never_changes_the_verdict(pull, github, fault, tries, remedy):
    github.faults += [fault] * 5
    run = mended(pull).run(hurried())
    assert (run.status, run.outputs["passed"], 5 - len(github.faults)) == (0, "true", tries)
    assert [(each["level"], remedy in each["message"]) for each in run.annotations] == [("warning", True)]


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        (["Line could not be resolved"], "Line could not be resolved"),
        ("body is missing", "body is missing"),
        ([{"code": "custom", "field": "body", "message": "body is too long"}], "body is too long"),
        ([{"code": "invalid", "field": "line"}, {"code": "missing"}, {"code": "missing"}], "line (invalid); missing"),
        ([None, 7, {"code": "unprocessable", "message": "User is blocked"}], "User is blocked"),
    ],
    ids=str,
)
def test_validation_error_reports_causes_and_advises_no_retry(pull, github, errors, expected):
    github.faults += [NetworkFault("POST", 422, "Validation Failed", errors=errors)] * 2
    message = pull.run().annotations[-1]["message"]
    assert f"(GitHub answered 422 Validation Failed: {expected}): the error is permanent" in message
    assert len(github.faults) == 1


def test_invalid_api_url_advises_no_retry(pull):
    run = pull.run(variables={"GITHUB_API_URL": "no-scheme"})
    assert "(the request is invalid (MissingSchema)): the error is permanent" in run.annotations[-1]["message"]


def test_requests_specify_current_api_version(pull, github):
    pull.run()
    assert {exchange.api_version for exchange in github.exchanges} == {"2026-03-10"}


def test_unsupported_api_version_advises_upgrade(pull, github):
    github.api_versions = ["2030-01-01"]
    run = pull.run()
    assert (run.status, "upgrade evalgate" in run.annotations[-1]["message"]) == (1, True)


def test_a_forks_read_only_token(topic, job, github):
    github.read_only = True
    run = job.pull_request(fork=True).checkout().run()
    assert (run.status, run.annotations[0]["file"], "stimulus-timeout" in run.summary) == (1, SPEC, True)
    assert sum("workflow_run" in line for line in run.log.splitlines()) == 1


def test_the_token_does_not_follow_a_page_link_to_another_host(pull, github):
    for _ in range(101):
        github.add_comment("Thanks", "stranger")
    with LoopbackGitHub(pull.remote.root) as elsewhere:
        github.next_page_host = elsewhere.url
        assert pull.run().status == 1
    assert (elsewhere.exchanges, github.writes) == ([], [])


def test_enterprise_server(topic, tmp_path):
    with LoopbackGitHub(topic.root, "/api/v3") as github:
        job = WorkflowJob(topic, github, tmp_path).pull_request().checkout()
        job.run()
        job.run()
    assert github.writes == ["POST"]
    assert {each.status for each in github.exchanges} == {200, 201}
    assert f"({github.url}/octo/skills/blob/" in github.comments[0]["body"]


@pytest.mark.parametrize("suites", [1, 500])
def test_five_thousand_findings_fit(pull, github, suites):
    def write():
        for number in range(suites):
            keys = (f"é{'x' * 100}{number}-{each}: 1" for each in range(5_000 // suites))
            stimuli = "".join(stimulus(key, name=f"S{index}") for index, key in enumerate(keys))
            pull.remote.suite(stimuli, path=f"tests/shop/s{number}/eval.yaml")

    run = push(pull, write).run()
    body = github.comments[0]["body"]
    assert int(run.outputs["errors"]) > 5_000
    assert len(body) < LONGEST_COMMENT
    assert len(run.summary.encode()) < 1_048_576
    for part in ("### ❌ evalgate: 5,001 errors", "Sign-test eligibility", "Allowlist ratchet", "job summary"):
        assert part in body
    assert body.count("<details>") == body.count("</details>")
    assert sum(each["level"] == "error" for each in run.annotations) == 10
    assert "annotations were left out" in run.log
