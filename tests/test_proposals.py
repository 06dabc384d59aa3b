"""Whatever a help text proposes is taken from the real text and tried. It clears the finding and adds no error."""

import copy
import json
import re

import pytest
from building import SPEC, SUITE, answer, files, grader, spec_text, stimulus
from fuzz_targets import CONFIG, MemoryTree
from mutating import places
from valid_specs import FILES, SPECS

from evalgate.engine.snapshot import Snapshot
from evalgate.layout.files import Files

ELSEWHERE = "evals/cart/eval.yaml"
SKILL = "plugins/shop/skills/cart-totals"
STAGED = files("fixtures/app -> app")
SERVER = "type: stdio, command: node, args: [../server.js]"
WORKTREE = "agent_environment: {git: {ref: main, «type: worktree, source»: 'https://git.example/shop'}}"
SLICES = "type: capability\ntags: {capability: a, journey: b, risk: %s}"
TREE = {
    f"{SUITE}/fixtures/app/cart.py": "rate = 1\n",
    f"{SUITE}/fixtures/app/[id]/page (old).py": "rate = 1\n",
    f"{SUITE}/fixtures/plan.md": "Plan\n",
    f"{SUITE}/golden/answer.json": answer("Fine").removeprefix("golden_trajectory: {inline: ")[:-1],
    f"{SKILL}/SKILL.md": "---\nname: cart-totals\n---\n",
    "skills/duty/SKILL.md": "---\nname: import-levy\n---\n",
    "docs/guide.md": "Guide\n",
    "package.json": '{"devDependencies": {"@microsoft/vally-cli": "0.19.0"}}',
}


def proposals(text):
    return [code.strip() for _, code in re.findall(r"(`+)(.+?)\1", text)]


def findings_in(texts, path=SPEC):
    tree = MemoryTree({name: text.encode() for name, text in texts.items()})
    snapshot = Snapshot(Files(tree), CONFIG)
    return snapshot.judge(snapshot.suite(path)).findings


def errors_of(findings):
    return {(each.rule, each.message) for each in findings if each.severity.label == "error"}


def case(rule, *keys, top="", path=SPEC, prompt=None, tries=(-1,), written="{}"):
    """The text in «» is replaced by each of the help's code spans that `tries` picks, put into `written`."""
    text = spec_text(stimulus(*keys), top=top).replace("The total is wrong. Why?", prompt or "What is wrong?")
    return pytest.param(rule, text, path, tries, written, id=f"{rule} {re.search('«(.*)»', text)[1]}")


def regex(rule, pattern, **options):
    return case(rule, grader("output-matches", f"pattern: '{pattern}'"), **options)


def tool(name):
    return case("tool-name-unanchored", grader("tool-calls", f"required: [{{name: '«{name}»', command: pytest}}]"))


def glob(path, **options):
    return case("glob-misses", STAGED, grader("file-not-contains", f"path: '«{path}»', value: zebra"), **options)


def skills(entry):
    return f"agent_environment: {{skills: [{entry}]}}"


def requiring(name):
    return grader("skill-invocation", f"required: [{name}]")


CASES = [
    *map(tool, ["bash", "bash$", "bash|powershell", "(?i)bash|powershell", "(?i)(bash|powershell)"]),
    *map(tool, ["(?:bash|powershell)", "^bash$|powershell", "(?i)BASH", "(ba)?sh", "(bash)|(powershell)"]),
    regex("regex-invalid", "«(?P<unit>cents)»"),
    regex("regex-invalid", "«(?>cents)»"),
    regex("regex-invalid", "C«++»", tries=[1], written="{0}{0}"),
    regex("regex-invalid", "«(?m)(?i)»cents"),
    regex("regex-unportable", "«(?i:cents)»", written="{}cents"),
    regex("regex-foreign", r"«\A»cents"),
    regex("regex-foreign", r"cents«\Z»"),
    regex("regex-foreign", r"cents«\z»"),
    regex("regex-foreign", r"two«\h»cents"),
    regex("regex-foreign", r"price «\\*» 2"),
    regex("regex-foreign", r"«\p{L}»+ cents"),
    regex("regex-foreign", "«[[:alpha:]]»+ cents"),
    glob("cart.py", tries=[0]),
    glob("cart.py", tries=[1], written="{}cart.py"),
    glob("*.py", tries=[0]),
    glob("src/app/cart.py", tries=[0]),
    glob("app"),
    glob("app/"),
    glob("app/[id]"),
    case("fixture-missing", files("«fixtures/ap»")),
    case("fixture-missing", files("«Fixtures/App»")),
    case("fixture-missing", files(f"«{SUITE}/fixtures/app»")),
    case("golden-missing", "golden_trajectory: {path: «golden/anwser.json»}"),
    case("fixture-dest-missing", "agent_environment: {files: [{src: fixtures/app«»}]}", written=", dest: {}"),
    case("fixture-dest-missing", "agent_environment: {files: [{src: fixtures/app, «dst»: a}]}"),
    case("vally-schema", files("fixtures/app/cart.py -> «.»")),
    case("vally-schema", files("fixtures/app/cart.py -> «src/»")),
    case("file-not-staged", "agent_environment: {files: [«»]}", prompt="Read fixtures/plan.md.", tries=[0]),
    case("file-not-staged", "agent_environment: {files: [«»]}", prompt="Read docs/guide.md.", tries=[1]),
    case("skill-path-missing", skills(f"«{SKILL}»")),
    case("skill-path-missing", skills("«../../../plugins/shop/skills»")),
    case("skill-not-mounted", skills("«»"), requiring("cart-totals"), path=ELSEWHERE, tries=[0]),
    case("skill-not-mounted", skills("../../skills/duty"), requiring("«duty»"), path=ELSEWHERE),
    case("unknown-grader", grader("«output-match»", "pattern: cents")),
    case("grader-config", grader("output-matches", "«regex»: cents"), tries=[0]),
    case("grader-config", grader("diff-contains", "«substring»: cents"), tries=[0, 1]),
    case("grader-config", grader("file-contains", "path: a«»"), tries=[0], written=", {}: cents"),
    case("grader-config", "graders: [{type: output-matches, «confg»: {pattern: cents}}]"),
    case(
        "grader-never-fails",
        grader("«file-matches, config: {path: a, pattern: .*}»").replace(", config: {}", ""),
        written="{}, config: {{path: a}}",
    ),
    case("test-exit-code-only", grader("run-command", "command: dotnet test«»"), written=", {}"),
    case("no-graders", "graders: [«»]", written="{{{}}}"),
    case("rubric-without-judge", "rubric: [Was brief]\ngraders: [{type: completed}«»]", written=", {{{}}}"),
    case("echo-passes", "graders: [{type: output-contains, config: {substring: wrong}}«»]", written=", {{type: {}}}"),
    case(
        "grader-not-binding",
        "graders: [{type: prompt}, {type: completed}]",
        top="scoring: {weights: {prompt: 1«»}}",
        tries=[0],
        written=", {}: 0",
    ),
    case("vally-schema", top="scoring: {weights: {«promt»: 1}}"),
    case("vally-schema", "simulation: {tool_overrides: {view: {output: a«»}}}", written=", {}"),
    case("vally-schema", "agent_environment: {git: {type: clone, url: «git.example/shop»}}", tries=[0]),
    case("vally-schema", "rubric: ['«${A:-b}»']"),
    case("vally-schema", "rubric: ['«${{ github.ref }}»']"),
    case("param-undefined", "rubric: ['«${HOME}»']", tries=[0, 1]),
    case("guard-tag", "tags: {expect_activation: «flase»}"),
    case("target-skill-excluded", "«constraints: {reject_skills: [cart-totals]}»"),
    *(
        case("slice-tags", top=SLICES % f"«{tag}»")
        for tag in ("Wrong_Total", "Größe", "日本", "'Yes!'", "'#12'", "'True'", "'Null'")
    ),
    case("slice-tags", "«»", top=SLICES.partition("\n")[0]),
    case("unused-suppression", "timeout: 5m # evalgate: ignore[«stimulus-timout»] ours"),
    case("file-not-staged", f"agent_environment: {{mcpServers: {{a: {{{SERVER}«»}}}}}}", written=", {}: fixtures"),
    case("fixture-outside-suite", files("«../../../docs/guide.md» -> a"), written="{}guide.md"),
    case("tool-name-unanchored", grader("tool-calls", "required: [{name: view, «command»: a}]")),
    case("vally-schema", WORKTREE, tries=[0], written="{}, url"),
    case("vally-schema", "«setup»: {commands: [make]}"),
    case("config-alias", top="«config»: {runs: 2}"),
]


@pytest.mark.parametrize(("rule", "text", "path", "tries", "written"), CASES)
def test_a_proposal_for_a_spec(rule, text, path, tries, written):
    before = findings_in(TREE | {path: re.sub("[«»]", "", text)}, path)
    finding = next(each for each in before if each.rule == rule)
    for index in tries:
        proposal = proposals(finding.help.partition(" (or turn this policy")[0])[index].replace("...", "a")
        start, _, end = re.split("[«»]", text)
        copies = {f"{SUITE}/fixtures/guide.md": "Guide\n"} if finding.help.startswith("copy it") else {}
        after = findings_in(TREE | copies | {path: start + written.format(proposal) + end}, path)
        assert not [each.message for each in after if (each.rule, each.stimulus) == (rule, finding.stimulus)], proposal
        assert errors_of(after) <= errors_of(before), finding.help


def findings_for(data):
    return findings_in({SPEC: json.dumps(data, indent=1), **{f"{SUITE}/{path}": text for path, text in FILES.items()}})


def slips(spec):
    """Each key with its last letter lost, and each value as nonsense, with a way to put a proposal in its place."""
    for number, (holder, key) in enumerate(places(spec)):

        def edited(text, is_key, number=number):
            data = copy.deepcopy(spec)
            holder, key = list(places(data))[number]
            holder[text if is_key else key] = holder.pop(key) if is_key else text
            return data

        if isinstance(key, str):
            yield key[:-1], True, edited
        if not isinstance(holder[key], dict | list):
            yield "no such thing", False, edited


@pytest.mark.parametrize("spec", SPECS[:-1], ids=lambda spec: spec["name"])
def test_the_keys_and_values_that_the_schema_proposes(spec):
    """Of alternatives, each must clear the finding. The keys around them may suit only one."""
    sound, tried = errors_of(findings_for(spec)), 0
    for slip, is_key, edited in slips(spec):
        for finding in findings_for(edited(slip, is_key)):
            if f"`{slip}`" in finding.message + finding.help and re.match(
                "did you mean `|write .*`|rename `", finding.help
            ):
                meant = [each for each in proposals(finding.help) if each not in (slip, "-", "=")]
                values = meant if is_key else [{"true": True, "false": False}.get(each, each) for each in meant]
                results = [findings_for(edited(value, is_key)) for value in values]
                assert all(each.message != finding.message for result in results for each in result), finding.help
                assert not results or any(errors_of(result) <= sound for result in results), finding
                tried += len(results)
    assert tried > 20


@pytest.mark.parametrize(
    ("owner", "key", "value"),
    [
        *(("stimulus", *setting) for setting in [("runs", 2), ("model", "a"), ("judge_model", "a"), ("executor", "a")]),
        *(("stimulus", *setting) for setting in [("threshold", 1), ("weights", {"prompt": 1}), ("timeout", "5m")]),
        *(("stimulus", *setting) for setting in [("max_turns", 2), ("max_tokens", 9), ("max_duration", "5m")]),
        *(("suite", *setting) for setting in [("runs", 2), ("threshold", 1), ("reasoning_effort", "low")]),
    ],
)
def test_the_place_that_is_proposed_for_a_setting(owner, key, value):
    spec = {"name": "n", "stimuli": [{"name": "A", "prompt": "Why?", "graders": [{"type": "prompt"}]}]}
    sound, own = errors_of(findings_for(spec)), spec["stimuli"][0]
    holder = own if owner == "stimulus" else spec
    holder[key] = value
    (finding,) = (each for each in findings_for(spec) if f"`{key}`" in each.message)
    section, new_key = next(each for each in proposals(finding.help) if "." in each).split(".")
    (own if section == "constraints" else spec)[section] = {new_key: holder.pop(key)}
    assert errors_of(findings_for(spec)) == sound


@pytest.mark.parametrize(("covered", "total"), [(1, 3), (2, 3), (1, 8), (199, 200), (1, 300)])
def test_the_rate_that_is_proposed_for_a_report(covered, total):
    def findings(rate):
        lines = "".join(f'<line number="{number}" hits="{int(number < covered)}"/>' for number in range(total))
        report = f'<coverage><class name="a"><method name="b" line-rate="{rate}">{lines}</method></class></coverage>'
        found = findings_in(TREE | {SPEC: spec_text(stimulus(STAGED)), f"{SUITE}/fixtures/app/coverage.xml": report})
        return [each for each in found if each.rule.startswith("coverage-")]

    (finding,) = findings(0.9)
    assert findings(re.search(r"set the rate to (\S+)", finding.help)[1]) == []


@pytest.mark.parametrize(
    ("keys", "value"), [(files("made"), f"{SUITE}/made"), (grader("json-shape"), "json-shape")], ids=["file", "grader"]
)
def test_a_proposal_for_the_config(repo, keys, value):
    repo.one(keys)
    (finding,) = repo.report()["findings"]
    key, path = proposals(finding["help"])
    repo.write(path, f"{key}: [{value}]")
    repo.verify()


def test_a_file_is_staged_from_where_it_is_if_no_policy_forbids_that(repo):
    repo.write("docs/guide.md", "Guide")
    spec = "- {name: A, prompt: Read docs/guide.md, graders: [{type: prompt}], agent_environment: {files: [%s]}}"
    repo.suite(spec % "", path=ELSEWHERE)
    (finding,) = repo.report()["findings"]
    repo.suite(spec % proposals(finding["help"])[0], path=ELSEWHERE)
    repo.verify()


def test_the_setting_that_is_proposed_for_a_spec_that_never_runs(repo):
    repo.suite(path="evals/cart.eval.yaml")
    (finding,) = repo.report()["findings"]
    setting, path = proposals(finding["help"])
    repo.write(path, "{}: {{{}: '*.eval.yaml'}}".format(*setting.split(".")))
    repo.verify()


def test_the_key_that_is_proposed_for_an_agent_with_no_skills(repo):
    repo.write("plugins/shop/agents/clerk.agent.md", "")
    repo.suite(path=(spec := "tests/shop/agent.clerk/eval.yaml"))
    (finding,) = repo.report(spec)["findings"]
    section, key = proposals(finding["help"])[0].split(".")
    repo.suite(top=f"{section}: {{{key}: [../../../{SKILL}]}}", path=spec)
    repo.verify(spec)


def test_the_key_that_is_proposed_in_place_of_a_threshold(repo):
    repo.pin("0.22.0")
    repo.one(top="scoring: {threshold: 0.5}")
    (finding,) = repo.report()["findings"]
    repo.one(f"graders: [{{type: prompt}}, {{type: completed, {proposals(finding['help'])[0]}}}]")
    repo.verify()


def test_the_name_that_is_proposed_for_a_skills_file(repo):
    repo.write("skills/levy/skill.md", "")
    repo.suite(top=skills("../../skills/levy"), path=ELSEWHERE)
    (finding,) = repo.report()["findings"]
    repo.git("-C", "skills/levy", "mv", *proposals(finding["help"]))
    repo.verify()


def test_the_git_command_that_is_proposed_for_an_ignored_fixture(repo):
    repo.write(".gitignore", "*.log")
    repo.file("run.log", "")
    repo.one(files("run.log -> a"))
    (finding,) = repo.report()["findings"]
    repo.git(*proposals(finding["help"])[0].split()[1:], f"{SUITE}/run.log")
    repo.verify()


def test_the_command_that_is_proposed_for_a_skill_with_no_suite(repo):
    repo.suite()
    repo.write("plugins/shop/skills/refunds/SKILL.md", "---\nname: refunds\n---\n")
    (finding,) = repo.report()["findings"]
    assert repo.run(*proposals(finding["help"])[0].split()[1:]).status == 0
    assert "skill-without-eval" not in [each["rule"] for each in repo.report()["findings"]]


@pytest.mark.parametrize("names", ["a", "ab", "abcdefgh"])
def test_the_glob_that_is_proposed_for_many_missing_files(repo, names):
    repo.one(files(*(f"made/{number}/{names[number % len(names)]} -> {number}" for number in range(8))))
    (remedy,) = {each["help"] for each in repo.report()["findings"]}
    setting, path = proposals(remedy)
    repo.write(path, setting)
    repo.verify()
