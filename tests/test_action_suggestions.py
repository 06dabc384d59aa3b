"""Repairs as review suggestions: each is whole and right, and they follow the pull request without noise."""

import pytest
from building import BROKEN, JUDGE, SPEC, spec_text, stimulus
from loopback_github import BOT, TOKEN, NetworkFault
from loopback_reviews import with_suggestions
from workflow_job import hurried

FENCE_IN_A_PROMPT = f"- name: Fence\n  prompt: Why does ``` break order #12 now?\n  {JUDGE}\n"
MOVE = stimulus(BROKEN, "tags: {risk: low}", "constraints:\n  max_turns: 3", name="Move")


def push(job, text, **options):
    job.remote.write(SPEC, text)
    job.remote.commit()
    return job.pull_request(**options).checkout("main" if options else "refs/pull/1/merge")


def broken(*names):
    return spec_text("".join(stimulus(BROKEN, name=name) for name in names))


def findings(run):
    return sorted((each["rule"], each["stimulus"] or "") for each in run.report["findings"])


def lines(github):
    return [each["line"] for each in github.reviews.comments]


def test_each_suggestion_alone_and_all_together_clear_their_findings_and_nothing_else(pull, github):
    repo, guard = pull.remote, stimulus("expect_activation: false", name="Guard")
    text = spec_text(stimulus(BROKEN) + MOVE + FENCE_IN_A_PROMPT + guard, more=12)
    with repo.on("main"):  # so that the merge's lines are not the head's
        repo.write(SPEC, "# One\n# Two\n" + spec_text())
    first = push(pull, text).run()
    offered = [dict(each) for each in github.reviews.comments]
    errors = [each for each in first.report["findings"] if each["severity"] == "error"]
    assert (len(offered), len(errors), len(github.reviews.posted)) == (4, 4, 1)

    for comment, error in zip(offered, errors, strict=True):
        assert f"**{error['rule']}**" in comment["body"]
        run = push(pull, with_suggestions(text, [comment])).run(suggestions="false")
        assert findings(run) == [each for each in findings(first) if each != (error["rule"], error["stimulus"])]

    assert push(pull, with_suggestions(text, offered)).run().status == 0
    assert (github.reviews.comments, len(github.reviews.posted)) == ([], 1)
    repo.write(SPEC, text)
    repo.run("fix", SPEC)
    assert repo.read(SPEC) == with_suggestions(text, offered)


def test_never_repeated_and_removed_when_stale(pull, github):
    push(pull, broken("A", "B")).run()
    pull.run()
    push(pull, "# Every line moves down.\n" + broken("A", "B")).run()
    assert (lines(github), len(github.reviews.posted)) == ([6, 10], 1)
    push(pull, spec_text(stimulus(name="A") + stimulus(BROKEN, name="B") + stimulus("timeout: 9m", name="C"))).run()
    assert [each["id"] for each in github.reviews.comments] == [2, 3]
    assert (lines(github), len(github.reviews.posted)) == ([8, 12], 2)


def test_what_people_wrote_stays(pull, github):
    pull.run()
    (own,) = github.reviews.comments
    place = {"commit": own["commit_id"], "path": SPEC, "line": 5}
    copy = github.reviews.add("stranger", body=own["body"], **place)
    reply = github.reviews.add("stranger", body="Why?", in_reply_to_id=own["id"], **place)
    push(pull, spec_text(stimulus())).run()
    assert github.reviews.comments == [own, copy, reply]
    assert ["```suggestion" in each["body"] for each in (own, copy)] == [False, True]


def test_only_a_whole_repair_inside_one_hunk_is_offered(repo, job, github):
    def spec(*added):
        apart = stimulus(*added, "rubric:", *(f"- Names cause {n}" for n in range(9)), "constraints:\n  max_turns: 3")
        return spec_text(stimulus(*added, name="Near") + apart + stimulus(BROKEN, name="Old"))

    repo.write(SPEC, spec())
    repo.base()
    repo.git("checkout", "--quiet", "-b", "topic")
    run = push(job, spec(BROKEN)).run()
    assert (run.outputs["errors"], lines(github)) == ("3", [5])


def test_the_loopback_api_refuses_a_line_outside_a_hunk(pull, github):
    def status(**place):
        review = {"commit_id": "", "body": "", "comments": [{"path": SPEC, "body": "", **place}]}
        return github.reviews.create(github.pulls[1], BOT, review)[0]

    assert [status(line=9), status(line=10), status(start_line=9, line=10)] == [200, 422, 422]


@pytest.mark.parametrize(
    ("text", "inputs"),
    [
        (broken("A"), {"suggestions": "false"}),
        (broken("A"), {"config": "lenient.yaml"}),
        (broken("A").replace("\n", "\r\n"), {}),
        (spec_text() + "config: {runs: 1}", {}),
        (spec_text(stimulus(f"{BROKEN} # {TOKEN}")), {}),
    ],
    ids=["turned off", "not blocking", "CRLF", "no last line end", "the token"],
)
def test_none_is_offered(pull, github, text, inputs):
    pull.remote.write("lenient.yaml", "rules: {stimulus-timeout: warning}")
    run = push(pull, text).run(**inputs)
    assert (len(run.annotations), github.reviews.comments) == (1, [])


def test_at_most_twenty_are_open(pull, github):
    push(pull, broken(*(f"Case {number}" for number in range(25)))).run()
    pull.run()
    assert (len(github.reviews.comments), len(github.reviews.posted)) == (20, 1)


def test_a_fork_gets_them_through_workflow_run(topic, job, github):
    job.pull_request(fork=True, event="workflow_run").run()
    assert [(each["line"], each["commit_id"]) for each in github.reviews.comments] == [
        (5, topic.git("rev-parse", "topic"))
    ]


def test_a_review_whose_answer_was_lost_is_not_posted_again(pull, github):
    github.faults.append(NetworkFault("POST", 502, after=True, path="/reviews"))
    pull.run(hurried())
    assert (len(github.reviews.posted), github.faults) == (1, [])


def test_a_refused_review_is_a_warning_and_changes_no_verdict(pull, github):
    github.faults.append(NetworkFault("POST", 422, "was submitted too quickly", path="/reviews"))
    run = pull.run()
    assert (run.status, run.outputs["errors"], github.writes, github.reviews.posted) == (1, "1", ["POST"], [])
    assert (run.annotations[-1]["level"], "too quickly" in run.annotations[-1]["message"]) == ("warning", True)


def test_review_body_remains_true_after_suggestions_are_removed(pull, github):
    push(pull, broken("A")).run()
    reviewed_commit = pull.remote.git("rev-parse", "topic")
    push(pull, spec_text(stimulus())).run()
    (review,) = github.reviews.posted
    assert github.reviews.comments == []
    assert review["body"].startswith(f"evalgate suggested repairs for commit {reviewed_commit[:7]}, and removes each")


def test_a_run_that_is_overtaken_or_cannot_check_removes_none(pull, github):
    older_event, older_merge = push(pull, spec_text(stimulus())).event, pull.sha
    push(pull, broken("A")).run()
    assert pull.run(config="absent.yaml").status == 2
    pull.event = older_event
    assert pull.checkout(older_merge).run(comment="never").status == 0
    assert lines(github) == [5]
