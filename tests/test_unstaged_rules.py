"""Files, links, skills and plugins that never reach a trial."""

import pytest
from building import JUDGE, files, grader, stimulus

HOME = "evals/cart/eval.yaml"
CART = "../../plugins/shop/skills/cart-totals"
COMMENTED = "# agent_environment:{}\n#   skills: []\n#   files:\n#     - src: fixtures/app\n#       dest: ."


@pytest.fixture
def plain(repo):
    """Without the policy rules."""
    repo.write(".evalgate.yaml", "preset: vally")
    return repo


@pytest.mark.parametrize(
    ("prompt", "environment", "fires"),
    [
        ("Review `./docs/plan.md`.", "", True),
        ("Review notes/a.md", "", True),
        ("Review docs/plan.md", f"skills: [{CART}], commands: [git init]", True),
        ("Review docs/plan.md", "files: [{src: ../../docs/plan.md, dest: plan.md}]", True),
        ("Review docs/plan.md", "files: [{src: ../../docs, dest: docs}]", False),
        ("Review docs/plan.md", "files: [{src: ../../docs, dest: app/docs}]", False),
        ("Review docs/plan.md", "commands: [./make-docs.sh]", False),
        ("Review docs/plan.md", "git: {type: worktree, source: ../.., ref: main}", False),
        ("Review plugins/shop/skills/cart-totals/SKILL.md", f"skills: [{CART}]", False),
        ("Review docs/other.md, package.json and https://example.com/docs/plan.md", "", False),
        ("Create a new docs/plan.md", "", False),
        (r"Explain:\n```\ndocs/plan.md: too long\n```", "", False),
    ],
)
def test_a_prompt_names_a_tracked_file(plain, prompt, environment, fires):
    plain.write("docs/plan.md", "Plan")
    plain.write("evals/cart/notes/a.md", "Notes")
    keys = f'prompt: "{prompt}", {JUDGE}, agent_environment: {{{environment}}}'
    plain.suite(f"- {{name: A, {keys}}}" + " # <- file-not-staged" * fires, path=HOME)
    plain.verify()


def test_staging_that_is_commented_out(repo):
    staged, mark = repo.cart(), " # <- file-not-staged"
    repo.suite(
        stimulus(COMMENTED.format(mark), name="Whole")
        + stimulus(f"environment:\n  env: {{}}\n  # files:{mark}\n  #   - {{src: a, dest: b}}", name="Part")
        + stimulus(staged, COMMENTED.format(""), name="Replaced")
        + f"- name: Quoted\n  {JUDGE}\n  prompt: |\n    Why?\n    # files:\n    #   - src: a\n"
        + "# - name: Gone\n#   prompt: Why?\n#   environment:\n#     files:\n#       - src: a\n",
        top=COMMENTED.format(mark),
    )
    repo.verify(ignoring=["stimulus-clone"])


@pytest.mark.parametrize(
    ("server", "fires"),
    [
        ("command: node, args: [../server.js, ../data]", True),
        ("command: ../bin/server", True),
        ("command: node, args: [../server.js], cwd: .", False),
        ("command: npx, args: [server, ...]", False),
    ],
)
def test_a_server_path_that_leaves_the_workspace(repo, server, fires):
    mark = " # <- file-not-staged" * fires
    repo.write(".vally.yaml", f"environments: {{tools: {{mcpServers: {{a: {{type: stdio, {server}}}}}}}}}{mark}")
    repo.one("environment: tools")
    repo.verify()


@pytest.mark.parametrize(
    ("entries", "more"),
    [
        (["fixtures/app -> app # <- link-dangles", "fixtures/lib -> other"], ""),
        (["fixtures/app # <- link-dangles", "fixtures/lib -> lib"], ""),
        (["fixtures/app/rates.py -> rates.py # <- link-dangles"], ""),
        (["fixtures/app/rates.py -> a/rates.py", "fixtures/lib -> lib"], ""),
        (["fixtures"], ""),
        (["fixtures/app -> app"], "commands: [mkdir lib && touch lib/rates.py]"),
    ],
)
def test_links_once_staged(repo, entries, more):
    repo.file("fixtures/lib/rates.py", "")
    repo.link("fixtures/app/rates.py", "../lib/rates.py")
    repo.one(files(*entries, more=more))
    repo.verify()


def experiment(skills):
    return "ci.experiment.yaml", f"evals: [{HOME}]\nvariants: {{a: {{environment: {{skills: [{skills}]}}}}}}"


@pytest.mark.parametrize(
    ("name", "top", "other", "remedy"),
    [
        ("tax-tables", "", None, "add `../../skills/tax`"),
        ("tax-tables", "environment: {skills: [../../skills/tax]}", None, ""),
        ("tax", "environment: {skills: [../../skills/tax]}", None, "did you mean `tax-tables`?"),
        ("tax", "", experiment("skills/tax"), "did you mean `tax-tables`?"),
        ("tax-tables", "", experiment("skills/tax"), ""),
        ("tax-tables", "", experiment("'skills/${eval.parent}'"), ""),
        ("tax-tables", "", experiment(CART[6:]), "add `../../skills/tax`"),
        ("tax-tables", "", ("run.sh", "vally eval --skill-dir $DIR"), ""),
        ("tax-tables", "", ("cart-totals-nightly.sh", "vally eval --skill-dir ."), "add `../../skills/tax`"),
        ("tax-tables", "defaults: {executor: my-agent}", None, ""),
        ("tax-tables", "environment: {files: [{src: ../../skills, dest: .github/skills}]}", None, ""),
    ],
)
def test_skills_that_are_not_mounted(plain, name, top, other, remedy):
    plain.write("skills/tax/SKILL.md", "---\nname: tax-tables\n---\n")
    if other:
        plain.write(*other)
    mark = "# <- skill-not-mounted" * bool(remedy)
    plain.one(grader("skill-invocation", f"required: [{name}]", mark), top=top, path=HOME)
    assert all(remedy in each["help"] for each in plain.verify()["findings"])


@pytest.mark.parametrize(
    ("entry", "remedy"),
    [("../../plugins/shop/skills", f"such as `{CART}`"), ("../../lower", "rename `skill.md`"), ("../gone", "relative")],
)
def test_a_broken_skill_entry_is_one_finding(plain, entry, remedy):
    plain.write("lower/skill.md", "")
    top = f"environment: {{skills: [{entry}]}} # <- skill-path-missing"
    plain.one(grader("skill-invocation", "required: [cart-totals]"), top=top, path=HOME)
    assert remedy in plain.verify()["findings"][0]["help"]


def test_an_agent_suite_may_name_skills(repo):
    repo.write("plugins/shop/agents/clerk.agent.md", "")
    entries = "\n  - cart-totals\n  - ../../plugins/shop/skills/cart-totals\n  - refunds # <- skill-path-missing"
    repo.suite(top=f"environment:\n  skills:{entries}", path="tests/shop/agent.clerk/eval.yaml")
    repo.verify()


@pytest.mark.parametrize(
    ("git", "rule"),
    [
        ("type: worktree, ref: main, source: /home/dev/shop", "unsafe-path"),
        ("type: worktree, ref: main, source: ~/shop", "unsafe-path"),
        ("type: worktree, ref: main, source: ../../../../shop", ""),
        ("type: worktree, ref: main, source: 'https://example.com/shop'", "vally-schema"),
        ("type: clone, url: example.com/shop", "vally-schema"),
        ("type: clone, url: 'https://me:hunter2@example.com/shop'", "vally-schema"),
        ("type: clone, url: 'https://example.com/shop@2.git'", ""),
        ("type: clone, url: 'git@example.com:shop.git'", ""),
    ],
)
def test_git_settings(repo, git, rule):
    repo.one(f"environment: {{git: {{{git}}}}}" + (rule and f" # <- {rule}"))
    assert all("hunter2" not in each["message"] for each in repo.verify()["findings"])


def test_a_git_setting_that_every_stimulus_replaces_does_no_harm(repo):
    own = stimulus("environment: {git: {type: worktree, ref: main, source: .}}")
    repo.suite(own, top="environment: {git: {type: clone, url: shop}}", more=0)
    repo.verify(ignoring=["underpowered"])


def test_a_change_that_deletes_a_local_plugin(repo):
    plugins = "\n  - ./graders/a.js # <- vally-schema\n  - ./graders/b.js\n  - ./dist/c.js\n  - some-package"
    repo.write(".vally.yaml", f"plugins:\n  grader:{plugins}")
    repo.write("graders/a.js", "")
    repo.write("graders/b.ts", "")
    repo.suite()
    repo.base()
    repo.git("rm", "--quiet", "graders/a.js")
    assert not repo.verify()["passed"]
