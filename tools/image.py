"""Builds the real Dockerfile, runs the example in the image as a runner would, and measures its size and its start.

It requires micromamba and root on Debian or Ubuntu, but no Docker engine or registry. buildah builds the image on a
substitute for `python:3.15-slim-trixie`, which consists of Debian's packages and conda-forge's Python in /usr/local.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from example import example_job, show
from loopback_github import LoopbackGitHub
from release import LARGEST_IMAGE
from sandbox import CLEAN_ENVIRONMENT, PROJECT
from workflow_job import WorkflowJob

PYTHON_VERSION = (PROJECT / ".python-version").read_text().strip()
BASE_TARBALL = PROJECT / f".cache/python-{PYTHON_VERSION}-trixie.tar"
# As in the official image, Python links to Debian's libraries, and those of Tk are absent.
BASE_PACKAGES = "ca-certificates libbz2-1.0 libexpat1 libffi8 liblzma5 libmpdec4 libssl3t64 libuuid1 libzstd1 zlib1g"
# mmdebstrap passes the root directory as $1. The official image's binaries are stripped too.
INSTALL_PYTHON = f"""set -e
micromamba create --quiet --yes --always-copy --no-deps --override-channels --channel conda-forge \\
    --prefix "$1/tmp/python" --relocate-prefix /usr/local python={PYTHON_VERSION}
cp --archive "$1/tmp/python/bin" "$1/tmp/python/lib" "$1/usr/local"
rm --recursive "$1/tmp/python"
find "$1/usr/local" -type f '(' -name '*.so*' -o -name python{PYTHON_VERSION} ')' -exec strip '{{}}' +
chroot "$1" /usr/local/bin/python3 -m ensurepip --default-pip
"""
RUNNER_UID = 1001
# Each makes git do something else: fetch the base, fetch single files on demand, and make the test merge.
SITUATIONS = {
    "the default checkout": lambda job: job.pull_request().checkout(),
    "a sparse checkout": lambda job: job.pull_request().checkout(sparse=["plugins"]),
    "a fork on workflow_run": lambda job: job.pull_request(event="workflow_run", fork=True).checkout("main"),
}


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}\n{command[0]} failed with exit code {done.returncode}.")
    return done.stdout.strip()


def timed(function, *arguments, **options):
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def new_store(scratch):
    """The start of a buildah command that has no images yet."""
    store = tempfile.mkdtemp(dir=scratch)
    os.chmod(store, 0o755)
    return ["buildah", f"--root={store}/root", f"--runroot={store}/run", "--storage-driver=vfs"]


def provide_tools_and_base():
    if not all(map(shutil.which, ("buildah", "mmdebstrap", "strip"))):
        output_of("apt-get", "update")
        output_of("apt-get", "install", "--yes", "--no-install-recommends", "binutils", "buildah", "mmdebstrap")
    if not BASE_TARBALL.exists():
        BASE_TARBALL.parent.mkdir(exist_ok=True)
        slim = [f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "locale", "man")]
        slim.append("--dpkgopt=path-include=/usr/share/doc/*/copyright")
        unfinished = BASE_TARBALL.with_suffix(".part.tar")
        contents = [f"--include={BASE_PACKAGES}", f"--customize-hook={INSTALL_PYTHON}"]
        output_of("mmdebstrap", "--mode=root", "--variant=minbase", *slim, *contents, "trixie", unfinished)
        unfinished.rename(BASE_TARBALL)


def build(buildah, archive):
    settings, mounts = ["--env=PATH=/usr/local/bin:/usr/sbin:/usr/bin"], []
    if certificates := os.environ.get("PIP_CERT"):  # mounted, so that this machine's trust stays out of the image
        settings.append("--env=PIP_CERT=/run/ca.crt")
        mounts.append(f"--volume={certificates}:/run/ca.crt:ro")
    base = output_of(*buildah, "from", "scratch")
    output_of(*buildah, "add", base, BASE_TARBALL, "/")
    output_of(*buildah, "config", *settings, base)
    output_of(*buildah, "commit", "--rm", base, "stand-in")
    output_of(*buildah, "build", "--pull-never", "--from=stand-in", *mounts, "--tag=evalgate", PROJECT)
    output_of(*buildah, "push", "--compression-format=gzip", "evalgate", f"oci-archive:{archive}")


def size_and_entrypoint(archive):
    """The size is that of the compressed layers, which is what a pull downloads."""
    with tarfile.open(archive) as files:

        def read(entry):
            return json.load(files.extractfile(f"blobs/{entry['digest'].replace(':', '/')}"))

        manifest = read(json.load(files.extractfile("index.json"))["manifests"][0])
        return sum(layer["size"] for layer in manifest["layers"]), read(manifest["config"])["config"]["Entrypoint"]


@contextmanager
def example_over_tls(scratch):
    """The example's job against a server that speaks TLS, and the inputs that make the Action trust that server."""
    certificate, key, both = (Path(scratch, f"{name}.pem") for name in ("certificate", "key", "both"))
    subject = ["-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1"]
    output_of("openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", *subject, "-out", certificate, "-keyout", key)
    both.write_text(certificate.read_text() + key.read_text())
    with example_job() as plain, LoopbackGitHub(plain.remote.root, certificate=both) as github:
        yield WorkflowJob(plain.remote, github, plain.folder), {"ca_certificate": certificate.read_text()}


def run_as_the_runner(job, inputs, buildah, container, entrypoint):
    """As root, on a workspace that belongs to someone else. Returns the seconds and the run."""
    environment = job.environment("/github/workspace", "/github/file_commands", **inputs) | {"HOME": "/github/home"}
    home = job.folder / "home"
    home.mkdir(exist_ok=True)
    output_of("chown", "-R", f"{RUNNER_UID}:{RUNNER_UID}", job.workspace, home)
    volumes = {"workspace": job.workspace, "file_commands": job.folder / "files", "home": home}
    options = [
        "--workingdir=/github/workspace",
        *(f"--volume={folder}:/github/{name}" for name, folder in volumes.items()),
        *(f"--env={name}={value}" for name, value in environment.items()),
    ]
    command = [*buildah, "run", *options, container, "--", *entrypoint]
    seconds, done = timed(subprocess.run, command, capture_output=True, text=True)
    if left := [path for path in (*job.workspace.rglob("*"), *home.rglob("*")) if path.lstat().st_uid != RUNNER_UID]:
        sys.exit(f"Files were left to root: {left}")
    return seconds, job.collect(done)


def cold_starts(job, inputs, archive, entrypoint, scratch):
    """Each from a store with no images, and each held to the report that the same job gives outside the image."""
    for name, arrange in SITUATIONS.items():
        expected = arrange(job).run(comment="never", **inputs).report
        job.github.comments.clear()
        buildah = new_store(scratch)
        loading, container = timed(output_of, *buildah, "from", f"oci-archive:{archive.name}", cwd=archive.parent)
        running, run = run_as_the_runner(arrange(job), inputs, buildah, container, entrypoint)
        if (run.status, len(job.github.comments), run.report) != (1, 1, expected):
            sys.exit(f"With {name}, the image did not give the expected report and one comment:\n{run.log}")
        yield loading, running, run


def vally_start(suites, scratch):
    """The seconds of an install that downloads, of one that has its downloads already, and of a lint."""
    version = json.loads((PROJECT / "tools/external/package.json").read_text())["devDependencies"]["@microsoft/vally"]
    install = ["npm", "install", f"--cache={scratch}/npm-cache", "--ignore-scripts", "--no-audit", "--no-fund"]
    install.append(f"@microsoft/vally-cli@{version}")
    downloading, _ = timed(output_of, *install, f"--prefix={scratch}/first")
    unpacking, _ = timed(output_of, *install, f"--prefix={scratch}/second", "--offline")
    lint = [f"{scratch}/second/node_modules/.bin/vally", "lint", "-e", "tests"]
    linting, done = timed(subprocess.run, lint, cwd=suites, env=CLEAN_ENVIRONMENT, capture_output=True, text=True)
    if "eval.yaml" not in done.stdout + done.stderr:
        sys.exit(f"`vally lint` did not read the suites:\n{done.stdout}{done.stderr}")
    return downloading, unpacking, linting


def print_row(start, preparing, checking):
    print(f"| {start} | {preparing:.1f} s | {checking:.1f} s | {preparing + checking:.1f} s |")


def main(scratch):
    os.environ["BUILDAH_ISOLATION"] = "chroot"
    archive = Path(scratch, "image.tar")
    provide_tools_and_base()
    print("Building the image...", flush=True)
    building, _ = timed(build, new_store(scratch), archive)
    size, entrypoint = size_and_entrypoint(archive)
    with example_over_tls(scratch) as (job, inputs):
        loading, running, runs = zip(*cold_starts(job, inputs, archive, entrypoint, scratch), strict=True)
        show(runs[-1], job.github)
        print(f"\nThe image gave the same report as the source in each of these: {'; '.join(SITUATIONS)}.")
        print(f"It was built in {building:.0f} s, and has {size / 1e6:.1f} MB compressed.\n", flush=True)
        downloading, unpacking, linting = vally_start(job.remote.root, scratch)
    print("| From nothing to a verdict | Getting ready | Checking | Together |\n|---|--:|--:|--:|")
    print_row("The image, from its compressed archive on disk", *map(statistics.median, (loading, running)))
    print_row("`npm install` from npm's cache on disk, then `vally lint`", unpacking, linting)
    print_row("`npm install` with its downloads, then `vally lint`", downloading, linting)
    if size > LARGEST_IMAGE:
        sys.exit(f"A release refuses an image of more than {LARGEST_IMAGE / 1e6:g} MB.")


if __name__ == "__main__":
    if os.geteuid():
        sys.exit("`make image` needs root, to build the image and to give the workspace to another user.")
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        main(scratch)
