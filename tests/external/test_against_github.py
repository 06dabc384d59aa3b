"""What evalgate sends to GitHub, and what the loopback API answers, fit GitHub's published descriptions."""

import json
import re
import subprocess
from urllib.parse import parse_qs, urlsplit

import pytest
from building import BROKEN, SPEC, stimulus
from jsonschema import Draft4Validator, Draft7Validator
from loopback_github import BOT, LoopbackGitHub
from sandbox import PROJECT
from workflow_job import WorkflowJob

REMOVED_FIELDS = {"assignee", "has_downloads", "merge_commit_sha"}


def as_json_schema(part):
    """OpenAPI 3.0 has `nullable` where JSON Schema has a type."""
    if isinstance(part, list):
        return [as_json_schema(each) for each in part]
    if not isinstance(part, dict):
        return part
    converted = {key: as_json_schema(value) for key, value in part.items()}
    return {"anyOf": [converted, {"type": "null"}]} if part.get("nullable") is True else converted


def apply_merge_patch(target, patch):
    """RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    target = target if isinstance(target, dict) else {}
    patched = {key: apply_merge_patch(target.get(key), value) for key, value in patch.items() if value is not None}
    return {key: value for key, value in target.items() if key not in patch} | patched


def select_version(node, version):
    """The description is that of the oldest API version, with a patch for each breaking change of a later one."""
    if isinstance(node, list):
        return [select_version(item, version) for item in node]
    if not isinstance(node, dict):
        return node
    for change in node.pop("x-github-breaking-changes", ()):
        if change["version"] <= version:
            # A removed node or a JSON Patch becomes a broken reference, so that validating against it fails.
            is_merge_patch = isinstance(change["patch"], dict)
            node = apply_merge_patch(node, change["patch"]) if is_merge_patch else {"$ref": "#/unsupported-patch"}
    return {key: select_version(value, version) for key, value in node.items()}


@pytest.mark.parametrize(("description", "api_prefix"), [("api.github.com", ""), ("ghes-3.17", "/api/v3")])
def test_requests_and_replies(topic, tmp_path, packages, description, api_prefix):
    with LoopbackGitHub(topic.root, api_prefix) as github:
        make_all_requests(WorkflowJob(topic, github, tmp_path).pull_request().checkout(), github)
    (version,) = {exchange.api_version for exchange in github.exchanges}
    api = json.loads((packages / f"@octokit/openapi/generated/{description}.json").read_text())
    api = select_version(api, version or "")
    # The loopback server omits the fields that version 2026-03-10 removed, which the older version still requires.
    for name in ("pull-request", "pull-request-simple", "repository"):
        schema = api["components"]["schemas"][name]
        assert REMOVED_FIELDS.isdisjoint(schema["required"]) == (version is not None)
        schema["required"] = [field for field in schema["required"] if field not in REMOVED_FIELDS]
    validate_exchanges(github, api)


def make_all_requests(pull, github):
    for login in ("stranger", None):
        for _ in range(60):
            github.add_comment("Thanks", login)
    pull.run()
    github.comments[-1]["body"] += "stale"
    github.add_comment(github.comments[-1]["body"], BOT)
    pull.run()
    github.login, github.has_graphql = "octo", False
    pull.run()
    answered = github.reviews.comments[-1]
    github.reviews.add("stranger", answered["commit_id"], path=SPEC, line=5, body="No", in_reply_to_id=answered["id"])
    for moved in (stimulus(BROKEN, "constraints:\n  max_turns: 3"), stimulus()):
        pull.remote.suite(moved)
        pull.remote.commit()
        pull.pull_request(fork=True, event="workflow_run").run()


def validate_exchanges(github, api):
    # An outdated comment really has `line: null`, which the description leaves out.
    api["components"]["schemas"]["pull-request-review-comment"]["properties"]["line"]["nullable"] = True
    components = as_json_schema(api["components"])

    def validate(holder, value):
        schema = as_json_schema(holder["content"]["application/json"]["schema"])
        Draft4Validator({**schema, "components": components}).validate(value)

    seen = set()
    for method, url, body, status, reply, _ in (each for each in github.exchanges if "graphql" not in each.path):
        url = url.removeprefix(github.api_prefix)
        (operation,) = [
            methods[method.lower()]
            for path, methods in api["paths"].items()
            if re.fullmatch(
                re.sub(r"\{\w+\}", "[^/]+", re.sub(r"\{\w+_(id|number)\}", "[0-9]+", path)), urlsplit(url).path
            )
        ]
        seen.add(operation["operationId"])
        parameters = operation.get("parameters", ())
        names = {each.get("name") or each["$ref"].rpartition("/")[2].replace("-", "_") for each in parameters}
        assert parse_qs(urlsplit(url).query).keys() <= names
        if body is not None:
            validate(operation["requestBody"], body)
        if reply is not None:
            validate(operation["responses"][str(status)], reply)
    comments = {f"issues/{name}" for name in ("list-comments", "create-comment", "update-comment", "delete-comment")}
    reviews = ("create-review", "list-review-comments", "update-review-comment", "delete-review-comment")
    pulls = {f"pulls/{name}" for name in ("list", "get", "list-files", *reviews)}
    assert seen == {*comments, *pulls, "users/get-authenticated"}


def test_the_manuals_workflows(tmp_path):
    manual = "".join(page.read_text() for page in (PROJECT / "docs").glob("*.md"))
    recipes = re.findall(r"(?ms)^```yaml\n(# \.github/workflows/.*?)^```", manual)
    assert len(recipes) > 3
    paths = [tmp_path / f"{number}.yml" for number in range(len(recipes))]
    for path, recipe in zip(paths, recipes, strict=True):
        path.write_text(recipe.replace("<owner>", "octo"))
    # A manual cannot know the commit of its own release, so it gives tags and says how to pin them.
    (tmp_path / "zizmor.yml").write_text("rules: {unpinned-uses: {config: {policies: {'*': ref-pin}}}}")
    for command in (["actionlint"], ["zizmor", "--offline", "--strict-collection", "--config", "zizmor.yml"]):
        done = subprocess.run([*command, *paths], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_sarif(topic, job, packages):
    topic.suite(stimulus(BROKEN) * 2, path="größe und maß/eval.yaml")
    topic.commit()
    job.pull_request().checkout().run(sarif_file="evalgate.sarif")
    sarif = json.loads((job.workspace / "evalgate.sarif").read_text())
    schema = json.loads((packages / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json").read_text())
    Draft7Validator(schema).validate(sarif)

    (run,) = sarif["runs"]
    rules = run["tool"]["driver"]["rules"]
    for rule in rules:
        assert all(0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription", "help"))
    assert len(run["results"]) > 3
    for result in run["results"]:
        assert rules[result["ruleIndex"]]["id"] == result["ruleId"]
        # `upload-sarif` computes `primaryLocationLineHash` itself, and warns about any other value.
        assert result["partialFingerprints"].keys() == {"evalgateFinding/v1"}
