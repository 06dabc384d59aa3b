"""Which Vally a suite is judged by."""

import json
import random

import pytest
from building import OTHER, SPEC, SUITE

from evalgate.layout.ranges import dialect_of
from evalgate.vally.versions import NEWEST, OLDEST, UNPINNED

WORKFLOW = ".github/workflows/evals.yml"
LATEST = list(UNPINNED.versions)


def manifest(version):
    return json.dumps({"devDependencies": {"@microsoft/vally-cli": version}}, indent=2)


def lock(version):
    return json.dumps({"packages": {"node_modules/@microsoft/vally-cli": {"version": version}}}, indent=2)


def versions_of(repo, *options):
    suites = repo.report("--all", *options)["suites"]
    return {suite["path"]: [int(label[2:]) for label in suite["vally"]] for suite in suites}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, LATEST),
        ({"package.json": "\ufeff" + manifest("^0.13.2").replace("\n", "\r\n")}, [13]),
        ({"package.json": '{"scripts": {"eval": "npx @microsoft/vally-cli@0.12.0 eval"}}'}, [12]),
        ({"package.json": '{"dependencies": {"@microsoft/vally": "0.12.0"}}'}, LATEST),
        ({"package.json": manifest("latest"), "eng/package.json": manifest("0.7.0")}, LATEST),
        ({"package.json": manifest("*"), "package-lock.json": lock("0.14.1")}, [14]),
        ({"package.json": manifest("^0.13.0"), "package-lock.json": lock("0.14.1")}, [13]),
        (
            {
                "a/package.json": manifest("catalog:"),
                "pnpm-workspace.yaml": "catalog:\n  '@microsoft/vally-cli': 0.15.0",
            },
            [15],
        ),
        ({"package.json": manifest("0.7.0"), "tests/package.json": manifest("0.13.0")}, [13]),
        ({"package.json": manifest("0.7.0"), "tests/package.json": "{}", WORKFLOW: "VALLY_VERSION: 0.13.0"}, [7]),
        ({"eng/package.json": manifest("0.7.0"), WORKFLOW: "run: npx @microsoft/vally-cli@^0.12.0 lint"}, [7, 12]),
        ({WORKFLOW: "with:\n  vally-version: 0.20"}, [20]),
        ({WORKFLOW: "env: {VALLY_CLI_VERSION: '0.10.0'}\nrun: npx @microsoft/vally-cli@${{ env.X }}"}, [10]),
        ({WORKFLOW: "inputs:\n  vally-version:\n    type: string\n    default: '0.11.0'"}, [11]),
        ({"eng/pipelines/evals.yml": "variables:\n  - name: VallyVersion\n    value: 0.9.0"}, [9]),
        ({WORKFLOW: "# npx @microsoft/vally-cli@0.7.0\nrun: npx @microsoft/vally-cli@latest"}, LATEST),
        ({"eng/run-evals.sh": 'PACKAGE="${PACKAGE:-@microsoft/vally-cli@0.12.0}"'}, [12]),
        ({".devcontainer/devcontainer.json": '{"postCreateCommand": "npm i -g @microsoft/vally-cli@0.21.0"}'}, [21]),
        ({"eng/run-evals.sh": "npx @microsoft/vally-cli@0.12.0", WORKFLOW: "VALLY_VERSION: 0.14.0"}, [14]),
        ({"README.md": "npx @microsoft/vally-cli@0.7.0"}, LATEST),
        ({f"{SUITE}/fixtures/package.json": manifest("0.7.0"), "a/testdata/package.json": manifest("0.7.0")}, LATEST),
        ({"package.json": manifest("0.7.0"), ".evalgate.yaml": "vally-version: 0.20"}, [20]),
        ({"package.json": manifest("0.7.0"), ".evalgate.yaml": "vally-version: latest"}, [NEWEST]),
    ],
)
def test_where_the_version_comes_from(repo, files, expected):
    repo.pin(None)
    repo.suite()
    for path, text in files.items():
        repo.write(path, text)
    assert versions_of(repo) == {SPEC: expected}


def test_each_suite_has_its_own_pin_and_the_option_beats_all(repo):
    repo.pin("0.13.0", f"{SUITE}/package.json")
    repo.suite()
    repo.suite(path=OTHER)
    assert versions_of(repo) == {SPEC: [13], OTHER: [19]}
    repo.write(".evalgate.yaml", "vally-version: '0.7'")
    assert versions_of(repo, "--vally-version", "0.20") == {SPEC: [20], OTHER: [20]}


@pytest.mark.parametrize(("pin", "judged_as"), [("0.30.0", NEWEST), ("^1.2.0", NEWEST), ("0.4.0", OLDEST)])
def test_an_unknown_version_is_judged_as_the_nearest_with_a_note(repo, pin, judged_as):
    repo.pin(pin)
    repo.suite()
    assert versions_of(repo) == {SPEC: [judged_as]}
    assert f"does not know Vally `{pin}`" in repo.run("check", "--all").out


@pytest.mark.parametrize("written", ["banana", "0.19banana", "0", "0.x", "*", ">=0.20 <0.15"])
def test_a_version_that_says_nothing_is_refused(repo, written):
    repo.suite()
    done = repo.run("check", "--all", "--vally-version", written)
    assert done.status == 2
    assert "such as `0.19`" in done.err


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("0.20.0-beta.1", (20,)),
        ("v0.13", (13,)),
        ("0.13.x", (13,)),
        ("npm:@microsoft/vally-cli@~0.9.1", (9,)),
        ("0.13.0 - 0.15", (13, 14, 15)),
        (">= 0.21 <1", (21, 22)),
        (">0.20", (21, 22)),
        ("<0.8", (6, 7)),
    ],
)
def test_ranges(written, expected):
    assert dialect_of(written, "").versions == expected


def test_a_range_allows_the_versions_of_which_some_release_satisfies_it():
    rng = random.Random(10)
    holds = {
        "": lambda release, bound: release == bound,
        "^": lambda release, bound: release >= bound and release[0] == bound[0],
        "~": lambda release, bound: release >= bound and release[0] == bound[0],
        ">=": lambda release, bound: release >= bound,
        ">": lambda release, bound: release > bound,
        "<=": lambda release, bound: release <= bound,
        "<": lambda release, bound: release < bound,
    }

    def alternative():
        low, high = sorted((minor, rng.randrange(3)) for minor in rng.sample(range(OLDEST + 1, NEWEST), 2))
        pair = [(rng.choice([">", ">="]), low), (rng.choice(["<", "<="]), high)]
        return rng.choice([pair, [(rng.choice(list(holds)), low)]])

    for _ in range(300):
        parts = [alternative() for _ in range(rng.randint(1, 3))]
        written = " || ".join(" ".join(f"{sign}0.{minor}.{patch}" for sign, (minor, patch) in part) for part in parts)
        allowed = {
            minor
            for minor in range(OLDEST, NEWEST + 1)
            for patch in range(4)
            if any(all(holds[sign]((minor, patch), bound) for sign, bound in part) for part in parts)
        }
        assert set(dialect_of(written, "").versions) == allowed, written


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("eng/package.json", manifest("0.13.0")),
        (WORKFLOW, "VALLY_VERSION: 0.13.0"),
        ("scripts/evals.sh", "npx @microsoft/vally-cli@0.13.0"),
        ("package-lock.json", lock("0.13.0")),
        (".evalgate.yaml", "vally-version: 0.13.0"),
    ],
)
def test_a_new_pin_answers_for_what_it_breaks_and_no_more(repo, path, text):
    repo.pin("*" if path == "package-lock.json" else None)
    repo.write(path, text)
    repo.one(
        "timeout: 9m\nconstraints: {reject_tools: [edit]} # <- removed-field", top="config: {runs: 3} # <- config-alias"
    )
    repo.base()
    repo.write(path, repo.read(path).replace("0.13.0", "0.19.0"))
    assert all(finding["new"] for finding in repo.verify()["findings"])


def test_a_changed_setting_is_listed_as_loosened(repo):
    repo.suite()
    repo.base()
    repo.write(".evalgate.yaml", "vally-version: '0.13'")
    repo.commit()
    assert "`vally-version` goes from the repository's pin to Vally 0.13" in repo.run("check", "--base-ref", "base").out


def test_an_upgrade_with_only_the_moves_is_migration_only(repo):
    repo.pin("0.13.0")
    repo.one("timeout: 0", top="config: {runs: 3}")
    repo.base()
    repo.pin("0.19.0")
    repo.one("timeout: 0", top="defaults: {runs: 3}")
    report = repo.report()
    assert ([suite["scope"] for suite in report["suites"]], report["findings"]) == (["migration-only"], [])


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_the_report_says_which_version_and_why(repo, form):
    repo.pin(None)
    repo.pin("0.13.0", "eng/package.json")
    repo.suite()
    repo.commit()
    out = repo.run("check", "--all", "--format", form).out
    assert "Vally 0.13" in out
    assert "eng/package.json" in out
