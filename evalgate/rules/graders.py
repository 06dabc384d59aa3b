"""Graders that do not check what they seem to."""

import re
import shlex

from evalgate.base.finding import Problem
from evalgate.base.versions import ALWAYS, TESTED
from evalgate.base.wording import did_you_mean, is_slip, quote, series
from evalgate.evidence.facts import Facts
from evalgate.readers.defects import of_type
from evalgate.rules.base import ERROR, WARNING, Problems, rule
from evalgate.rules.variants import variants_by_node
from evalgate.shapes.repairs import only_meaning, rewriting
from evalgate.vally.model.suite import Grader, Suite
from evalgate.vally.patterns.regex import split_flags
from evalgate.vally.schema.grader_entry import MissingConfig
from evalgate.vally.schema.graders import GRADER_TYPES, Reads
from evalgate.vally.versions import ADDED_GRADERS, PASSES_WITHOUT_GRADERS, REFUSES_PAIRWISE


@rule("grader-config", ERROR, number=6, masks=True, repairs=True)
def grader_config(suite: Suite, facts: Facts) -> Problems:
    """A grader lacks a config key that its type needs.

    The grader checks nothing, so the stimulus looks stricter than it is. The cause is usually wrong indentation.

    Remedy: Put the key under `config:`.

    Fails:
        graders:
          - type: output-matches  # <-
            config:
            pattern: rounding
    Passes:
        graders:
          - type: output-matches
            config:
              pattern: rounding
    """
    for span, kind, keys, remedy, repair in of_type(MissingConfig, facts.defects):
        yield Problem(span, f"{quote(kind)} has no {series(keys, 'or')}, so it checks nothing", remedy, repair=repair)


@rule("unknown-grader", ERROR, masks=True, repairs=True)
def unknown_grader(suite: Suite, facts: Facts) -> Problems:
    """A grader's type is neither built in nor declared.

    Vally refuses the spec. evalgate never loads a plugin, so it cannot know which types one adds. If `.vally.yaml`
    lists a grader plugin, or a script passes `--grader-plugin`, it reports only what looks like a typo of a built-in
    type.

    Remedy: Correct the type, or list your plugin's types under `custom-graders` in `.evalgate.yaml`.

    Fails:
        graders:
          - type: output-match  # <-
            config: {pattern: rounding}
    Passes:
        graders:
          - type: output-matches
            config: {pattern: rounding}
    """
    for grader in suite.graders:
        added_in = ADDED_GRADERS.get(grader.type)
        if added_in and not suite.dialect.has(added_in):
            message = f"{quote(grader.type)} came with Vally 0.{added_in.holds.start}, so the spec does not load"
            yield Problem(grader.node.span, message, "upgrade Vally, or use another grader", versions=added_in.earlier)
        elif grader.reads is None and grader.node.value_of("type") == grader.type:
            yield from _unknown_type(grader, suite, facts)


def _unknown_type(grader: Grader, suite: Suite, facts: Facts) -> Problems:
    if grader.type in facts.custom_graders:
        return
    known = [*GRADER_TYPES, *facts.custom_graders]
    otherwise = "if a plugin supplies it, list it under `custom-graders` in `.evalgate.yaml`"
    message = f"{quote(grader.type)} is not a grader type, so Vally refuses the spec"
    problem = Problem(grader.node.span, message, did_you_mean(grader.type, known, otherwise))
    if grader.type == "pairwise":
        yield problem._replace(help="it was removed; use a `prompt` grader", versions=REFUSES_PAIRWISE)
    elif any(is_slip(grader.type, each) for each in known):
        has_it = [each for each in known if suite.dialect.has(ADDED_GRADERS.get(each, ALWAYS))]
        meant = None if facts.has_grader_plugin else only_meaning(grader.type, has_it)
        yield problem._replace(repair=rewriting(grader.node.fields["type"], meant))
    elif not facts.has_grader_plugin:
        yield problem._replace(versions=ALWAYS.sure_in(0, TESTED))


@rule("no-graders", WARNING)
def no_graders(suite: Suite, facts: Facts) -> Problems:
    """A stimulus has no grader.

    Vally runs it, at the usual cost, and leaves it out of the score.

    Remedy: Add a grader. With `type: prompt`, a judge scores the result against the rubric.

    Fails:
        - name: Rounding  # <-
          prompt: Why is order 7 a cent off?
    Passes:
        - name: Rounding
          prompt: Why is order 7 a cent off?
          graders: [{type: prompt}]
    """
    for stimulus in suite.stimuli:
        if stimulus.node.value_of("graders") in (None, []) and not stimulus.missing_checks:
            effect = suite.dialect.either(PASSES_WITHOUT_GRADERS, "counts it as passed", "leaves it out of the score")
            message = f"the stimulus has no grader, so {effect}"
            remedy = "add one; `type: prompt` has a judge read the rubric"
            yield Problem(stimulus.node.span, message, remedy, subject="", assumes=(stimulus.node.extent,))


@rule("rubric-without-judge", WARNING)
def rubric_without_judge(suite: Suite, facts: Facts) -> Problems:
    """A stimulus has a rubric but no grader that reads it.

    Only `prompt`, `panel` and custom graders see the rubric, so it has no effect on the score.

    Remedy: Add a `prompt` grader, or remove the rubric.

    Fails:
        graders: [{type: exit-success}]
        rubric: [Found the rounding step]  # <-
    Passes:
        graders: [{type: exit-success}, {type: prompt}]
        rubric: [Found the rounding step]
    """
    for stimulus in suite.stimuli:
        if stimulus.rubric and stimulus.graders and not stimulus.reading(Reads.JUDGE, None):
            message = "no grader reads this rubric, so it has no effect on the score"
            yield Problem(stimulus.node.fields["rubric"].key_span, message, "add a grader with `type: prompt`")


@rule("test-exit-code-only", ERROR, number=20, policy=True)
def exit_code_only(suite: Suite, facts: Facts) -> Problems:
    """A `run-command` grader runs `dotnet test` and looks only at the exit code.

    The command exits with 0 when it finds no test, so an agent passes even if it deletes the tests or never writes
    them. A script of several commands is not reported.

    Remedy: Also assert that tests ran, with `stdout_contains` or `stdout_matches`.

    Fails:
        graders:
          - type: run-command
            config: {command: dotnet test}  # <-
    Passes:
        graders:
          - type: run-command
            config: {command: dotnet test, stdout_matches: 'Passed: +[1-9]'}
    """
    for grader in suite.graders:
        if grader.type != "run-command" or not grader.sound:
            continue
        config, command = grader.node.fields["config"], grader.text("command")
        if any(map(config.value_of, ("stdout_contains", "stdout_matches", "expected_exit_code"))):
            continue
        words = (
            [command, *(arg.value for arg in grader.items("args"))] if config.get("args") else _simple_command(command)
        )
        if len(words) == 3 and re.fullmatch(r"(.*/)?(ba)?sh", words[0]) and re.fullmatch("-[el]*c", words[1]):
            words = _simple_command(words[2])
        fails_without_tests = any("minimum-expected-tests" in word or "TreatNoTestsAsError" in word for word in words)
        if words[1:2] == ["test"] and re.fullmatch(r"(.*[/\\])?dotnet(\.exe)?", words[0]) and not fails_without_tests:
            message = "`dotnet test` exits 0 when it finds no test, so this grader passes with none"
            remedy = "add `stdout_matches: 'Passed: +[1-9]'`, or another check that tests ran"
            yield Problem(grader.config["command"].span, message, remedy, assumes=(grader.node.extent,))


def _simple_command(script: str) -> list[str]:
    """The words of a script that is one `dotnet` or shell command, and otherwise nothing."""
    if "dotnet" not in script or len(script) > 10_000:
        return []
    script = script.replace("\\\n", " ").strip()
    unquoted = re.sub(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\d?>&\d""", "", script)
    try:
        words = [] if re.search(r"[;&|\n`(]", unquoted) else shlex.split(script)
    except ValueError:
        return []
    while words and re.match(r"\w+=", words[0]):
        del words[0]
    return words


@rule("tool-name-unanchored", WARNING)
def tool_name_unanchored(suite: Suite, facts: Facts) -> Problems:
    """A `tool-calls` entry with a `command` or a `path` matches a tool that has no such argument.

    A tool's name is a regex that can match anywhere, so `bash` also matches `read_bash`. That tool has no `command`, so
    the grader ends in an error whenever the agent calls it. The same happens if you name such a tool outright.

    Remedy: Put `^` and `$` around the name, and name only tools that have the argument.

    Fails:
        graders:
          - type: tool-calls
            config:
              required:
                - {name: bash, command: pytest}  # <-
    Passes:
        graders:
          - type: tool-calls
            config:
              required:
                - {name: ^bash$, command: pytest}
    """
    for name, argument, tool in facts.unfit_tools:
        pattern, flags = split_flags(name.value)
        bare = pattern.replace("^", "").replace("$", "")
        anchored = (f"(?{flags})" if flags else "") + (f"^({bare})$" if "|" in bare else f"^{bare}$")
        remedy = f"write {quote(anchored)}"
        if tool in re.findall(r"\w+", pattern) or not re.fullmatch(r"[\w|()?:]+", bare):
            remedy = f"name only tools that have a `{argument}`, or use `args` or `pattern`, which skip the others"
        message = f"{quote(name.value)} matches `{tool}`, which has no `{argument}`, so a call to it is a grader error"
        yield Problem(name.span, message, remedy)


@rule("glob-misses", WARNING)
def glob_misses(suite: Suite, facts: Facts) -> Problems:
    """A file grader's `path` narrowly misses the staged files.

    It names a staged folder, or has the name of a staged file but not its folder. The path must match a file, starting
    from the top of the workspace. A grader such as `file-not-contains` passes when nothing matches, so the mistake is
    easy to miss.

    Remedy: Write the whole path, `**/name` for any depth, or `folder/**` for a folder's files.

    Fails:
        agent_environment:
          files: [{src: fixtures/cart.py, dest: app/cart.py}]
        graders:
          - type: file-not-contains
            config: {path: cart.py, value: round(round(}  # <-
        # file: fixtures/cart.py
        total = round(round(price) * count)
    Passes:
        agent_environment:
          files: [{src: fixtures/cart.py, dest: app/cart.py}]
        graders:
          - type: file-not-contains
            config: {path: app/cart.py, value: round(round(}
        # file: fixtures/cart.py
        total = round(round(price) * count)
    """
    variants = variants_by_node(suite)
    for grades in facts.grades.values():
        for grader, meant in grades.near_misses.items():
            path = grader.config["path"]
            effect = "passes without looking at" if grader.negated else "does not look at"
            message = f"{quote(path.value)} matches no staged file, so the grader {effect} {quote(meant)}"
            remedy = (
                f"globs match files only; write {quote(meant + '**')}"
                if meant.endswith("/")
                else f"write {quote(meant)}, or start with `**/` for any depth"
            )
            yield Problem(path.span, message, remedy, subject=path.value, stimulus=variants.get(path))
