"""A release tags nothing until a stranger can pull its image. The remote is a real repository."""

import re

import pytest
import release
import yaml
from loopback_registry import PACKAGE, LoopbackRegistry
from sandbox import PROJECT, Repository

# What GitHub is reported to do with the token of a workflow.
WORKFLOW_GUARD = """#!/bin/sh
while read -r old new name; do
  case $name in refs/tags/*)
    git for-each-ref --format='%(refname):.github' refs/heads | xargs git rev-parse |
      grep -q "$(git rev-parse "$new:.github")" && continue
    echo 'refusing to allow a GitHub App to create or update workflow `ci.yml` without `workflows` permission'
    exit 1
  esac
done
"""


class Releasing:
    def __init__(self, folder, registry, capsys):
        self.registry, self.capsys = registry, capsys
        self.remote = Repository.create(folder / "remote")
        self.remote.write("action.yml", (PROJECT / "action.yml").read_bytes())
        self.remote.write(".github/workflows/ci.yml", "on: push\n")
        self.install_hook("pre-receive", WORKFLOW_GUARD)
        self.checkout = Repository.create(folder / "checkout")
        self.checkout.git("remote", "add", "origin", self.remote.root.as_uri())

    def install_hook(self, name, script):
        self.remote.write(f".git/hooks/{name}", script)
        (self.remote.root / ".git/hooks" / name).chmod(0o755)

    def start(self, version, heading=None):
        """Commits a version, and checks it out as `actions/checkout` does: one commit deep, with no tags."""
        self.remote.write("evalgate/__init__.py", f'__version__ = "{version}"\n')
        self.remote.write("CHANGELOG.md", f"# Changelog\n\n## {heading or version}\n")
        commit = self.remote.commit()
        self.checkout.git("fetch", "--quiet", "--depth=1", "--no-tags", "origin", "main")
        self.checkout.git("checkout", "--quiet", "--detach", commit)
        return commit

    def run(self, step):
        status = release.main([step, PACKAGE.title(), f"--registry=http://{self.registry.host}"])
        out, err = self.capsys.readouterr()
        return status, dict(line.split("=", 1) for line in out.splitlines()), err

    def complete(self, version):
        self.registry.publish(self.start(version))
        status, outputs, error = self.run("tag")
        assert status == 0, error
        return outputs["tags"]

    def refusal(self, step):
        before = self.tags()
        status, outputs, error = self.run(step)
        assert (status, outputs, self.tags(), error.count("\n")) == (1, {}, before, 1)
        return error

    def tags(self):
        listing = self.remote.git("tag", "--format=%(refname:short) %(objectname)")
        return dict(map(str.split, listing.splitlines()))


@pytest.fixture
def releasing(tmp_path, capsys, monkeypatch):
    with LoopbackRegistry() as registry:
        releasing = Releasing(tmp_path, registry, capsys)
        monkeypatch.chdir(releasing.checkout.root)
        yield releasing


def test_both_tags_name_the_image_by_digest_and_main_stays(releasing):
    commit, git = releasing.start("1.2.0"), releasing.remote.git
    name = f"{releasing.registry.host}/{PACKAGE}"
    assert releasing.run("plan") == (0, {"image": name}, "")
    image = f"{name}@{releasing.registry.publish(commit)}"
    releasing.checkout.write("stray", "")
    releasing.checkout.git("add", "stray")
    assert releasing.run("tag") == (0, {"image": image, "tags": "v1.2.0 v1"}, "")
    assert git("rev-parse", "v1") == git("rev-parse", "v1.2.0")
    assert git("rev-parse", "v1^") == git("rev-parse", "main") == commit
    assert git("diff", "--numstat", "main", "v1") == "1\t1\taction.yml"
    assert yaml.safe_load(git("show", "v1:action.yml"))["runs"]["image"] == f"docker://{image}"


def test_a_major_tag_follows_the_highest_release_of_its_own_line(releasing):
    moved = [releasing.complete(version) for version in ("1.9.0", "2.0.0", "1.10.0", "1.9.1")]
    assert moved == ["v1.9.0 v1", "v2.0.0 v2", "v1.10.0 v1", "v1.9.1"]
    tags = releasing.tags()
    assert (tags["v1"], tags["v2"]) == (tags["v1.10.0"], tags["v2.0.0"])


def test_a_second_attempt_changes_nothing(releasing, monkeypatch):
    releasing.complete("1.0.0")
    tags = releasing.tags()
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2027-02-02T00:00:00Z")
    assert (releasing.run("tag")[0], releasing.tags()) == (0, tags)


@pytest.mark.parametrize("step", ["plan", "tag"])
def test_a_version_is_released_once(releasing, step):
    releasing.complete("1.0.0")
    releasing.registry.publish(releasing.start("1.0.0"))
    assert "v1.0.0 is already released" in releasing.refusal(step)


@pytest.mark.parametrize("refusals", [{"/token": 401}, {"/token": 403}, {"/v2": 403}])
def test_a_private_package_is_tagged_only_once_it_is_public(releasing, refusals):
    releasing.registry.publish(releasing.start("1.0.0"))
    releasing.registry.refusals = refusals
    assert re.search("without a login.*Change visibility", releasing.refusal("tag"))
    releasing.registry.refusals = {}
    assert (releasing.run("tag")[0], list(releasing.tags())) == (0, ["v1", "v1.0.0"])


@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        ({"architectures": ["amd64"]}, "no image for linux/arm64"),
        ({"built_from": "0" * 40}, "was not built from"),
        ({"layer": bytes(1_000)}, "every job would wait"),
    ],
)
def test_a_wrong_image_is_not_tagged(releasing, monkeypatch, flaw, reason):
    monkeypatch.setattr(release, "LARGEST_IMAGE", 1_000)
    releasing.registry.publish(releasing.start("1.0.0"), **flaw)
    assert reason in releasing.refusal("tag")


def test_an_image_that_cannot_be_pulled_whole_is_not_tagged(releasing):
    commit, registry = releasing.start("1.0.0"), releasing.registry
    assert "404" in releasing.refusal("tag")
    registry.publish(commit)
    registry.contents[registry.store(b"layerarm64")["digest"]] = b"half"
    assert "damaged" in releasing.refusal("tag")
    registry.refusals = {"/store": 503}
    assert "503" in releasing.refusal("tag")


@pytest.mark.parametrize(
    ("version", "heading", "reason"),
    [("1.1.0rc1", None, "three numbers"), ("1.1.1", "1.1.10", "`## 1.1.1`"), ("1.1.0", "Unreleased", "`## 1.1.0`")],
)
def test_a_release_needs_a_version_and_its_changes(releasing, version, heading, reason):
    releasing.start(version, heading)
    assert reason in releasing.refusal("plan")


def test_a_release_starts_from_the_dockerfile(releasing):
    releasing.remote.write("action.yml", "runs:\n  image: docker://elsewhere\n")
    releasing.start("1.0.0")
    assert "Release from a branch" in releasing.refusal("plan")


def test_a_workflow_that_changes_during_the_release(releasing):
    releasing.complete("1.0.0")
    releasing.registry.publish(releasing.start("1.1.0"))
    releasing.remote.write(".github/workflows/ci.yml", "on: pull_request\n")
    releasing.remote.commit()
    assert "Start a new release from the tip" in releasing.refusal("tag")
    assert releasing.complete("1.1.0") == "v1.1.0 v1"


def test_a_refused_major_tag_holds_back_the_version_too(releasing):
    releasing.install_hook("update", '#!/bin/sh\ntest "$1" != refs/tags/v1\n')
    releasing.registry.publish(releasing.start("1.0.0"))
    assert "hook declined" in releasing.refusal("tag")
