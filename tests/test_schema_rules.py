"""Shapes, keys and params, with one finding for one defect."""

import json

import pytest
from building import SPEC, files, grader, stimulus
from valid_specs import FILES, PARAMS_FILE, PROJECT_FILE, SPECS


@pytest.mark.parametrize(
    "keys",
    [
        "graders: prompt # <- vally-schema",
        "grader: [] # <- vally-schema",
        "tags: {live: true} # <- vally-schema",
        "tags: {live: no, at: 1:30, day: 2027-01-02}",
        "rubric:\n  - Says this: and that # <- vally-schema",
        "constraints: 5m # <- ignored-key",
        "constraints: {timeout: 5m} # <- ignored-key",
        "constraints: {max_duration: 0s} # <- vally-schema",
        "environment:\n  <<: {commands: [ls]} # <- ignored-key",
        "environment: {} # <- vally-schema\nagent_environment: {}",
        "environment: elsewhere # <- vally-schema",
        "environment: {commands: ls} # <- vally-schema",
        "environment: {files: [{src: gone, destination: a}]} # <- fixture-dest-missing fixture-missing",
        "golden_patch: fix.patch # <- vally-schema",
        "attachments: [gone.png] # <- vally-schema",
        "graders:\n  - type: output-matches # <- grader-config\n    pattern: a",
        "graders:\n  - type: output-matches # <- grader-config\n    confg: {pattern: a}",
        "graders:\n  - type: output-contains\n    config:\n      substring: #region # <- text-truncated",
        "graders:\n  - type: output-matches\n    config:\n      pattern: (a #1) # <- text-truncated",
        "rubric:\n  - #if DEBUG is kept # <- rubric-comment",
        "graders: [{type: file-exists, turn: 0, config: {path: a}}] # <- vally-schema",
        "graders: [{type: completed, turn: 1}] # <- vally-schema",
        "graders: [{type: completed, name: a}, {type: prompt, name: a}] # <- vally-schema",
        "graders: [{type: pairwise}] # <- unknown-grader",
        grader("output-matches", "patern: a", "# <- grader-config"),
        grader("file-contains", "path: a, substring: b", "# <- grader-config"),
        grader("tool-calls", "required: []", "# <- grader-config"),
        grader("tool-calls", "required: ['*']", "# <- regex-invalid"),
        grader("output-contains", "substring: a, negate: yes", "# <- vally-schema"),
        grader("output-matches", "pattern: '${NAME}('", "# <- param-undefined"),
    ],
)
def test_stimulus(repo, keys):
    repo.one(keys)
    repo.verify()


@pytest.mark.parametrize(
    "top",
    [
        "defaults: {runs: 1.0, baseline: main}",
        "defaults: {runs: '${N=2}'} # <- vally-schema",
        "defaults:\n  runs: ${N=2} # as in ${{ a workflow }}",
        "description: ${{ matrix.os }} # <- vally-schema",
        "description: costs ${5 # <- vally-schema\ntags: {a: b}",
        "scoring: {treshold: 0.5} # <- ignored-key",
        "scoring: {weights: {promt: 1}} # <- vally-schema",
        "scoring: {weights: {prompt: 0.986}}",
        "x-shared: &shared {a: b} # <- vally-schema",
    ],
)
def test_top_level(repo, top):
    repo.suite(top=top)
    repo.verify()


def test_the_nearest_key_is_suggested(repo):
    repo.suite(top="defaults: {timout: 5m} # <- ignored-key")
    assert repo.verify()["findings"][0]["help"] == "did you mean `timeout`?"


@pytest.mark.parametrize("text", ["", "[]", "name: a\nstimuli: []", "name: a\nscenarios: [{name: b}]", "just text"])
def test_a_spec_without_stimuli_is_one_error(repo, text):
    repo.write(SPEC, text)
    assert [each["rule"] for each in repo.report()["findings"]] == ["vally-schema"]


def test_one_broken_part_hides_nothing(repo):
    broken = stimulus("rubric: [a]\nrubric: [b] # <- duplicate-key\ntimeout: 5m # <- stimulus-timeout")
    repo.suite(f"- 3 # <- vally-schema\n{broken}", top="config: 3 # <- config-alias vally-schema")
    repo.verify()


def test_a_shared_defect_is_reported_once(repo):
    first = stimulus("environment: &shared\n  files: [{src: gone, dest: .}] # <- fixture-missing")
    repo.suite(first + stimulus("environment: *shared", name="Second"))
    repo.verify()


@pytest.mark.parametrize(
    "entries",
    [
        ["fixtures/app/cart.py -> src/ # <- vally-schema"],
        ["fixtures/app -> src", "fixtures/app/cart.py -> src # <- vally-schema"],
        ["fixtures -> .", "fixtures/app/cart.py -> app # <- vally-schema"],
        ["fixtures/app/cart.py -> src", "fixtures/app -> src # <- vally-schema"],
        ["fixtures/app/cart.py -> a.py", "fixtures/app/cart.py -> a.py"],
    ],
)
def test_copies_that_cannot_be_made(repo, entries):
    repo.cart()
    repo.one(files(*entries))
    repo.verify()


def test_a_grading_file_must_be_hidden_from_the_agent(repo):
    repo.one(repo.cart(), files("fixtures/app/cart.py -> key.py # <- vally-schema", key="grading_environment"))
    repo.verify()


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec["name"])
def test_all_of_the_vocabulary_is_accepted(repo, spec):
    documents = {"eval.yaml": spec, ".vally.yaml": PROJECT_FILE, "eval.params.yaml": PARAMS_FILE}
    for name, text in (FILES | {name: json.dumps(data) for name, data in documents.items()}).items():
        repo.write(f"evals/{name}", text)
    assert repo.report("--all", "--preset", "vally")["passed"]


def test_a_matrix_multiplies_votes(repo):
    repo.file("eval.params.yaml", "params:\n  A: !zip [1, 2]\n  B: !zip [3, 4]\n  C: [5, 6, 7, 8]")
    repo.suite("- {name: Sum, prompt: 'Add ${A}, ${B} and ${C}', graders: [{type: prompt}]}", more=0)
    assert repo.verify()["suites"][0]["votes"] == 8


def test_only_stimuli_may_vary(repo):
    repo.write(".vally.yaml", "params: {MODEL: [a, b]}")
    repo.suite(top="defaults: {model: '${MODEL}'} # <- vally-schema")
    repo.verify(ignoring=["stimulus-clone"])


def test_a_broken_project_file_is_reported_once(repo):
    repo.suite()
    repo.suite(path="tests/shop/cart-totals/second.eval.yaml")
    repo.base()
    repo.write(".vally.yaml", "enviroments: {} # <- vally-schema")
    repo.verify()


def test_a_plugin_may_supply_any_grader(repo):
    repo.write(".vally.yaml", "plugins: {grader: [./never-loaded.js]}\nenvironments: {shop: {env: {PORT: 80}}}")
    repo.write("never-loaded.js", "throw new Error()")
    repo.one(grader("json-shape", "anything: 1"), "environment: shop")
    repo.verify()


@pytest.mark.parametrize(
    "entries",
    [
        ("fixtures/app", "fixtures/app/src -> cart.py # <- vally-schema"),
        ("fixtures/app/cart.py -> src", "fixtures/app # <- vally-schema"),
        ("fixtures/app", "fixtures/app/src/a.py -> cart.py"),
    ],
)
def test_a_folder_cannot_be_staged_onto_a_file(repo, entries):
    repo.cart()
    repo.file("fixtures/app/src/a.py", "")
    repo.one(files(*entries))
    repo.verify()


@pytest.mark.parametrize(
    ("keys", "is_lost"),
    [
        ("rubric:\n  - Keeps its\n    #:package line # <- rubric-comment", True),
        ("rubric:\n  - Keeps its line\n  #if we ever need it", False),
        ("turns:\n  - Fix order\n    #12 now # <- text-truncated", True),
        ("turns:\n  - Fix the order\n    #earlier wording", False),
    ],
)
def test_text_lost_on_a_wrapped_line(repo, keys, is_lost):
    repo.one(keys)
    repo.verify()
    assert ("Made 1 repair" in repo.run("fix").out) == is_lost
    assert repo.report()["findings"] == []


@pytest.mark.parametrize(
    ("dest", "second", "mark"),
    [("cart", "shop", ""), ("cart-totals/a", "shop", "# <- vally-schema"), ("cart", "till", "# <- vally-schema")],
)
def test_skills_need_a_place_of_their_own(repo, dest, second, mark):
    repo.write("plugins/till/skills/cart-totals/SKILL.md", "")
    repo.cart()
    listed = ", ".join(f"../../../plugins/{plugin}/skills/cart-totals" for plugin in dict.fromkeys(["shop", second]))
    repo.one(files(f"fixtures/app -> {dest}", more=f"skills: [{listed}] {mark}"))
    repo.verify(ignoring=["skills-overridden", "skill-without-eval"])
