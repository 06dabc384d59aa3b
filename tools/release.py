"""The two decisions of a release, which .github/workflows/release.yml calls around the building of the image.

`plan` says whether this commit may be released. `tag` pulls its image the way a user's runner will, and only then
tags a commit that names the image. Both print `name=value` lines for the workflow. See docs/releasing.md.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

PLATFORMS = ("linux/amd64", "linux/arm64")
LARGEST_IMAGE = 50_000_000
REVISION_LABEL = "org.opencontainers.image.revision"
MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
BOT = {"NAME": "github-actions[bot]", "EMAIL": "41898282+github-actions[bot]@users.noreply.github.com"}
VERSION = r"(\d+)\.(\d+)\.(\d+)"


class ReleaseError(Exception):
    """Says what is wrong and what to do about it."""


def git(*arguments, text="", variables=None):
    environment = os.environ | (variables or {})
    done = subprocess.run(["git", *arguments], input=text.encode(), env=environment, capture_output=True)
    if done.returncode:
        raise ReleaseError(f"`git {arguments[0]}` failed: {' '.join(done.stderr.decode(errors='replace').split())}")
    return done.stdout.decode()


def git_id(*arguments, **options):
    return git(*arguments, **options).strip()


def committed(path):
    return git("cat-file", "blob", f"HEAD:{path}")


def version_of_head():
    found = re.search(rf'(?m)^__version__ = "{VERSION}"', committed("evalgate/__init__.py"))
    if not found:
        raise ReleaseError("Set `__version__` in evalgate/__init__.py to three numbers, such as 1.2.0.")
    return tuple(map(int, found.groups()))


def tag_of(version):
    return f"v{'.'.join(map(str, version))}"


def released_versions():
    found = re.findall(rf"(?m)\trefs/tags/v{VERSION}$", git("ls-remote", "--tags", "origin"))
    return {tuple(map(int, numbers)) for numbers in found}


def already_released(version):
    return ReleaseError(f"{tag_of(version)} is already released. Raise `__version__` in evalgate/__init__.py.")


def action_naming(image):
    text, count = re.subn(r"(?m)^( +image: )Dockerfile(?=\r?$)", rf"\1docker://{image}", committed("action.yml"))
    if count != 1:
        raise ReleaseError("action.yml does not say `image: Dockerfile`. Release from a branch, not from a tag.")
    return text


def sha256(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class AnonymousPull:
    """Reads one package of a registry with no login, which is how a runner pulls the image of an Action."""

    def __init__(self, registry, name):
        host = registry.partition("://")[2]
        self.image = f"{host}/{name}"
        self._url = f"{registry}/v2/{name}"
        query = urlencode({"service": host, "scope": f"repository:{name}:pull"})
        self._token = json.loads(self._get(f"{registry}/token?{query}"))["token"]

    def read(self, kind, reference):
        content = self._get(f"{self._url}/{kind}/{reference}", self._token)
        if reference.startswith("sha256:") and sha256(content) != reference:
            raise ReleaseError(f"The registry sent damaged content for {reference}. Run the release again.")
        return content

    def _get(self, url, token=None):
        request = Request(url, headers={"Accept": ", ".join(MANIFEST_TYPES)})
        if token:  # layers redirect to a file store, which has no use for the token
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        try:
            with urlopen(request, timeout=60) as reply:
                return reply.read()
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code in (401, 403):
                raise ReleaseError(
                    f"{self.image} cannot be pulled without a login, so nothing was tagged. A new package is private. "
                    "On its page on GitHub, open Package settings, choose Change visibility and then Public. "
                    "Then run the failed job again."
                ) from None
            raise ReleaseError(f"{url} could not be read ({error}). Run the release again.") from None


def checked_digest(pull, commit):
    """The digest of the image that was published for a commit, once all of it has been pulled."""
    index = pull.read("manifests", commit)
    digests = {
        f"{entry['platform']['os']}/{entry['platform']['architecture']}": entry["digest"]
        for entry in json.loads(index).get("manifests", [])
    }
    for platform in PLATFORMS:
        if platform not in digests:
            raise ReleaseError(f"{pull.image}:{commit} has no image for {platform}. Run the release again.")
        manifest = json.loads(pull.read("manifests", digests[platform]))
        settings = json.loads(pull.read("blobs", manifest["config"]["digest"]))["config"]
        if (settings.get("Labels") or {}).get(REVISION_LABEL) != commit:
            raise ReleaseError(f"The image for {platform} was not built from {commit}. Run the release again.")
        size = sum(len(pull.read("blobs", layer["digest"])) for layer in manifest["layers"])
        if size > LARGEST_IMAGE:
            raise ReleaseError(
                f"The image for {platform} has {size / 1e6:.1f} MB, and every job would wait for it. "
                f"Bring it down to {LARGEST_IMAGE / 1e6:g} MB; `make image` measures it."
            )
    return sha256(index)


def commit_naming(image, version):
    """A child of HEAD that differs in one line. Its id is the same each time, so a second attempt finds its own tag."""
    date = git_id("log", "-1", "--no-show-signature", "--format=%cI")
    identity = {
        f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in (BOT | {"DATE": date}).items()
    }
    blob = git_id("hash-object", "-w", "--stdin", text=action_naming(image))
    with tempfile.TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git("read-tree", "HEAD", variables=index)
        git("update-index", "--cacheinfo", f"100644,{blob},action.yml", variables=index)
        tree = git_id("write-tree", variables=index)
    message = f"Release {tag_of(version)}\n\nThe Action pulls {image}.\n"
    return git_id("commit-tree", "-p", "HEAD", tree, text=message, variables=identity)


def push_tags(commit, version):
    """Both tags move or neither does. The major tag stays where it is if it has a later release."""
    exact, major = tag_of(version), tag_of(version[:1])
    is_latest = not any(other[0] == version[0] and other > version for other in released_versions())
    targets = [f"{commit}:refs/tags/{exact}", *[f"+{commit}:refs/tags/{major}"] * is_latest]
    try:
        git("push", "--atomic", "origin", *targets)
    except ReleaseError as error:
        if "(already exists)" in str(error):
            raise already_released(version) from None
        if re.search(r"refusing to allow .* workflow", str(error)):
            raise ReleaseError(
                "GitHub does not let a workflow tag a commit whose .github/workflows differs from every branch's, so "
                "nothing was tagged. Start a new release from the tip of the branch, or see docs/releasing.md."
            ) from None
        raise
    return [exact, major] if is_latest else [exact]


def plan(registry, name):
    version = version_of_head()
    if version in released_versions():
        raise already_released(version)
    number = tag_of(version).removeprefix("v")
    if not re.search(rf"(?m)^## {re.escape(number)}(\s|$)", committed("CHANGELOG.md")):
        raise ReleaseError(
            f"CHANGELOG.md does not describe this release. Add a section with the heading `## {number}`."
        )
    image = f"{registry.partition('://')[2]}/{name}"
    action_naming(image)
    return {"image": image}


def tag(registry, name):
    version = version_of_head()
    pull = AnonymousPull(registry, name)
    image = f"{pull.image}@{checked_digest(pull, git_id('rev-parse', 'HEAD'))}"
    return {"image": image, "tags": " ".join(push_tags(commit_naming(image, version), version))}


def main(arguments=None):
    steps = {"plan": plan, "tag": tag}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("repository", help="OWNER/NAME on GitHub, which is also the name of the package")
    parser.add_argument("--registry", default="https://ghcr.io")
    options = parser.parse_args(arguments)
    try:
        outputs = steps[options.step](options.registry, options.repository.lower())
    except ReleaseError as error:
        print(f"release: {error}", file=sys.stderr)
        return 1
    for name, value in outputs.items():
        print(f"{name}={value}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
