"""No change passes with a finding that it caused, and a suite's findings are its own."""

import json
import os
import random
from collections import Counter
from pathlib import PurePath as Link

import pytest
from building import (
    ALLOWLIST,
    BROKEN,
    OTHER,
    PATCH,
    SKILL,
    SPEC,
    SUITE,
    answer,
    atif,
    files,
    grader,
    spec_text,
    stimulus,
)

GONE = None
ELSEWHERE = "evals/tax/eval.yaml"
COPIED = "round each line to whole cents before you add the lines into the total"


def skill(name, more="", body=""):
    return f"---\nname: {name}\n{more}---\n{body}\n"


def pin(version):
    return json.dumps({"devDependencies": {"@microsoft/vally-cli": version}})


def workflow(step):
    return f"jobs:\n  evals:\n    steps:\n      - run: {step}\n"


def cart_suite(*more, top=""):
    golden = "golden_patch: {path: golden/fix.patch}\ngolden_trajectory: {path: golden/answer.json}"
    graders = (
        grader("file-contains", "path: cart.py, value: rate = 2")
        + "\n  - {type: output-contains, config: {substring: rounding}}"
    )
    return spec_text(
        stimulus(files("fixtures/app", "fixtures/linked -> linked"), golden, graders, *more)
        + stimulus(grader("json-shape"), f"rubric: [Said to {COPIED}]", name="Custom"),
        top=top,
        more=3,
    )


def tax_suite(top):
    return spec_text(
        stimulus(files("../../common/rates.py -> rates.py"), name="Shared")
        + stimulus("environment: shop", grader("skill-invocation", "required: [levy]"), name="Named")
        + "- {name: Plan, prompt: Use the levy skill to review docs/plan.md, graders: [{type: prompt}]}\n",
        top=f"defaults: {{runs: 5}}\n{top}",
        more=2,
    )


# Every kind of file that evalgate reads, with what it may hold. The first is where a history starts.
STATES = {
    SPEC: [cart_suite(BROKEN), cart_suite(), cart_suite(BROKEN, top="config: {runs: 2}"), "name: [", GONE],
    OTHER: [spec_text(more=3), spec_text(stimulus("rubric: ['${SHOP}']", BROKEN)), spec_text(more=1), GONE],
    ELSEWHERE: [tax_suite(""), tax_suite("tags: {skill: levy}"), tax_suite("environment: {skills: [../../skills/x]}")],
    "evals/tax/more.eval.yaml": [GONE, spec_text(stimulus(files("fixtures/spare"))), spec_text(stimulus(files(".")))],
    "evals/tax/fixtures/spare/a.py": ["a = 1\n", "# BUG: a\n", GONE],
    "evals/tax/seed.txt": ["1\n", GONE],
    "cases/refund.yaml": [spec_text(stimulus(BROKEN)), spec_text()],
    f"{SUITE}/fixtures/app/cart.py": ["rate = 1\n", "rate = 5\n", GONE],
    f"{SUITE}/fixtures/app/coverage.xml": [GONE, "<coverage line-rate='x'/>"],
    f"{SUITE}/fixtures/linked": [Link("../data"), Link("../../../../common"), Link("../nowhere")],
    f"{SUITE}/data/a.txt": ["a\n", "# BUG: a\n", GONE],
    f"{SUITE}/golden/fix.patch": [PATCH, PATCH.replace("2", "3"), GONE],
    f"{SUITE}/golden/answer.json": [json.dumps(atif("It is rounding.")), json.dumps(atif("No.")), "{"],
    "tests/shop/refunds/eval.params.yaml": ["params: {SHOP: north}", "params: [", GONE],
    "common/rates.py": ["rate = 1\n", "# BUG: rate\n", GONE],
    "docs/plan.md": [GONE, "Plan\n"],
    SKILL: [
        skill("cart-totals"),
        skill("cart-totals", "disable-model-invocation: true\n"),
        skill("c", "", COPIED),
        GONE,
    ],
    "plugins/shop/skills/refunds/SKILL.md": [skill("refunds"), GONE],
    "skills/x/SKILL.md": [skill("duty"), skill("levy"), GONE],
    "settings/project.yaml": ["environments: {shop: {}}", "environments: {}"],
    ".vally.yaml": [
        "environments: {shop: {files: [{src: seed.txt, dest: a}]}}\nparams: {SHOP: a}\nplugins: {grader: [a]}",
        "environments: {shop: {files: [{src: ../../common/rates.py, dest: a}]}}\nsuites: {a: {evals: cases/*.yaml}}",
        Link("settings/project.yaml"),
        "paths: [",
        GONE,
    ],
    "ci.experiment.yaml": [GONE, "evals: [cases/*.yaml, evals/*/eval.yaml]\noverrides: {runs: 1}\nvariants: {a: {}}"],
    "package.json": [pin("0.13.0"), pin("0.19.0"), pin("0.22.0"), GONE],
    "tests/shop/package.json": [GONE, pin("0.6.0"), pin("0.21.0")],
    ".github/workflows/evals.yml": [
        workflow("vally eval --param SHOP=a --grader-plugin a"),
        workflow("npx @microsoft/vally-cli@0.16.0 eval"),
        GONE,
    ],
    "scripts/run.sh": [GONE, "vally eval --grader-plugin a --skill-dir skills more.eval.yaml\n"],
    ".evalgate.yaml": [
        "generated: [common/**]\ncustom-graders: [json-shape]",
        "preset: vally",
        "rules: {near-floor: error}\nalpha: 0.01",
        "exclude: [evals]\nvally-version: 0.14",
        GONE,
    ],
    ALLOWLIST: [f"{OTHER}\n", f"{OTHER}\n{SPEC}\n", "# None\n"],
    ".gitattributes": [GONE, "*.py text eol=crlf\n"],
    ".gitignore": [GONE, "*.txt\n"],
}


def put(repo, path, state):
    file = repo.root / path
    file.unlink(missing_ok=True)
    if isinstance(state, Link):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(state)
    elif state is not GONE:
        repo.write(path, state)


def commit(repo):
    """As a fresh checkout would have it, with no ignored file and no empty folder."""
    repo.git("add", "--all", "--force")
    repo.git("commit", "--quiet", "--allow-empty", "--message", "Change")
    repo.git("clean", "-dfq")


def counted(findings):
    return Counter((each["rule"], each["severity"], each["path"]) for each in findings)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 4))))
def test_check_reports_whatever_a_change_adds(repo, seed):
    """What a change adds is found by checking everything before and after it, which no shortcut can fool."""
    chance, paths = random.Random(seed), list(STATES)
    now = {path: chance.randrange(len(STATES[path])) * (chance.random() < 0.3) for path in paths}
    for path in paths:
        put(repo, path, STATES[path][now[path]])
    commit(repo)
    before, added = repo.report("--all", commit=False), 0
    for path in chance.sample(paths, len(paths)):
        now[path] = chance.choice([index for index in range(len(STATES[path])) if index != now[path]])
        put(repo, path, STATES[path][now[path]])
        commit(repo)
        after, checked = repo.report("--all", commit=False), repo.report("--base-ref", "HEAD~1", commit=False)
        new = [each for each in checked["findings"] if each["new"]]
        errors_before = counted(
            each | {"severity": "warning"} for each in before["findings"] if each["severity"] == "error"
        )
        caused = counted(after["findings"]) - counted(before["findings"]) - errors_before
        assert not caused - counted(new), (path, now[path])
        assert new == [each for each in after["findings"] if each["new"]], (path, now[path])
        unchanged = {suite["path"] for suite in checked["suites"] if suite["scope"] != "checked"}
        assert all(each["new"] for each in checked["findings"] if each["suite"] in unchanged)
        before, added = after, added + bool(caused)
    assert added > 3


@pytest.mark.parametrize("seed", range(2))
def test_findings_depend_on_neither_neighbours_nor_cores(repo, seed):
    chance = random.Random(seed)
    slow = stimulus(answer("a" * 200), grader("output-matches", "pattern: '^(.*.*)*!$'"), name="Slow")
    parts = [
        stimulus(BROKEN, name="Late"),
        stimulus(grader("output-matches", f"pattern: '({'x' * 1200}'"), name="Invalid"),
        stimulus(answer("It is tax."), grader("output-matches", "pattern: round(ing)?"), name="Rejected"),
        stimulus(files("../../common"), grader("file-not-exists", "path: '*.py'"), name="Shared"),
        stimulus(grader("output-contains", "substring: total"), name="Echo"),
    ]
    repo.write("common/deep/rates.py", "# BUG: rate\n")
    specs = [f"evals/s{number:02}/eval.yaml" for number in range(40)]
    for spec in specs:
        repo.suite("".join(chance.sample(parts, 3)) + (slow if spec in specs[:2] else ""), path=spec, more=0)
    repo.commit()

    def in_specs(out):
        return [each for each in json.loads(out)["findings"] if each["path"] in specs]

    together = in_specs(repo.spawn("--all", "--format", "json").out)
    one_core = repo.spawn(
        "--all", "--format", "json", preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    )
    assert in_specs(one_core.out) == together
    for spec in chance.sample(specs[2:], 5):
        assert in_specs(repo.run(spec, "--format", "json").out) == [each for each in together if each["path"] == spec]
    assert {"undecided", "regex-invalid", "golden-output-rejected"} <= {each["rule"] for each in together}
