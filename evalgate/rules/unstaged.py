"""Files and skills that a stimulus counts on, and that never reach the agent."""

import posixpath
import re
from bisect import bisect_right

from evalgate.base.finding import Problem
from evalgate.base.paths import climbs
from evalgate.base.repair import NO_REPAIR
from evalgate.base.source import Span
from evalgate.base.versions import ALWAYS
from evalgate.base.wording import nearest, quote
from evalgate.evidence.facts import Facts, Fixture, State, UnmountedSkill
from evalgate.layout.conventions import SKILL_FILE
from evalgate.rules.base import WARNING, Problems, rule
from evalgate.rules.fixtures import case_repair
from evalgate.vally.model.suite import Suite
from evalgate.vally.versions import OBSERVED

_COMMENT_BLOCK = r"(?m)(?:^[ \t]*+#.*+\n?)+"
# A whole stimulus, or an example such as the one that `evalgate new` writes.
_NOT_STAGING = r"(?i)(?:prompt|turns):|\bexample:|for example|e\.g\.|fixtures/some-project|path/to/"
_STAGING = (
    r"(?m)^[ \t#]*+((?:agent_)?environment:)[ \t]*+\r?\n(?:(?![ \t#]*+(?:agent_)?environment:).*+\n){0,20}?"
    r"[ \t#]*+files:|^[ \t#]*+(files:|- \{? ?src:)"
)


@rule("file-not-staged", WARNING)
def file_not_staged(suite: Suite, facts: Facts) -> Problems:
    """A stimulus needs a file that is not in its workspace.

    The agent works in an empty folder, and not in your repository. It has only what `files`, `skills` and `git` put
    there. The rule reports three cases: a prompt names a file of the repository that is not staged, a `files` block is
    commented out, or a stdio MCP server has no `cwd` and an argument that starts with `../`.

    Remedy: Stage the file under `agent_environment.files`. For a server, set `cwd`.

    Fails:
        - name: Plan
          prompt: Review docs/plan.md for me.  # <-
        # file: /docs/plan.md
        Round each line.
    Passes:
        - name: Plan
          prompt: Review docs/plan.md for me.
          agent_environment:
            files: [{src: fixtures/plan.md, dest: docs/plan.md}]
        # file: fixtures/plan.md
        Round each line.
        # file: /docs/plan.md
        Round each line.
    """
    for stimulus, prompt, path, source in facts.unstaged_files:
        src, first = suite.written_as(source), ""
        if climbs(src) and facts.must_keep_to_suite:
            src, first = f"fixtures/{posixpath.basename(source)}", "copy it into the suite's `fixtures/`, and "
        entry = f"{{src: {src}, dest: {path}}}"
        yield Problem(
            prompt.find(path),
            f"the prompt names {quote(path)}, which is in the repository but not in the agent's workspace",
            f"{first}add {quote(entry, 300)} to the environment's `files`",
            assumes=tuple(each.node.entry for each in stimulus.environments if each.node),
        )
    yield from _commented_out(suite)
    yield from _server_paths(suite)


def _commented_out(suite: Suite) -> Problems:
    """A comment belongs to the stimulus above it, unless it is indented less than that one's keys."""
    source = suite.source
    blocks = re.finditer(_COMMENT_BLOCK, source.text) if re.search(r"#[^#\n]*src:", source.text) else ()
    staging = [each for each in blocks if "src:" in each[0] and not re.search(_NOT_STAGING, each[0])]
    if not staging:
        return
    stimuli = sorted(suite.stimuli, key=lambda stimulus: stimulus.node.start)
    starts = [stimulus.node.start for stimulus in stimuli]
    scalars = sorted((node.start, node.end) for node in suite.root.walk() if node.text)
    bare = {each for each in stimuli if not (each.has_git or any(file.root == "workdir" for file in each.files))}
    for block in staging:
        found = re.search(_STAGING, block[0])
        if found is None or "grading_environment" in block[0][: found.end()]:
            continue
        start, end = (block.start() + offset for offset in found.span(1 if found[1] else 2))
        before = bisect_right(scalars, (start, start))
        if before and scalars[before - 1][1] > start:
            continue  # part of a prompt
        above = bisect_right(starts, start)
        is_top_level = start - source.start_of_line(start) <= 2 and (found[1] or "").endswith("environment:")
        if stimuli[above - 1] in bare if above and not is_top_level else bare:
            message = "the `files` block is commented out, so the agent starts without these files"
            yield Problem(Span(source, start, end), message, "restore it, or delete it if the stimulus needs no files")


def _server_paths(suite: Suite) -> Problems:
    for environment in dict.fromkeys(each.node for each in suite.environments if each.node):
        for server in environment.fields_of("mcpServers").values():
            if server.value_of("type") != "stdio" or server.get("cwd"):
                continue
            for word in filter(None, (server.get("command"), *server.texts_of("args"))):
                if re.match(r"(?:--?[\w-]+=)?(?:\./)?\.\.[/\\]", word.text or ""):
                    message = f"the server starts in the trial's workspace, where {quote(word.value)} leads to nothing"
                    remedy = "set the server's `cwd` to the folder that the path starts from"
                    yield Problem(word.span, message, remedy, assumes=(server.entry,), versions=OBSERVED)
                    break


@rule("link-dangles", WARNING)
def link_dangles(suite: Suite, facts: Facts) -> Problems:
    """A staged symbolic link points outside what is staged.

    Vally copies a link as a link. It works in your repository, but in the workspace it leads to nothing, and the agent
    meets a broken file.

    Remedy: Stage the link's target at the same relative place, or commit a copy in place of the link.

    Fails:
        agent_environment:
          files:
            - {src: fixtures/app, dest: app}  # <-
        # link: fixtures/app/rates.py -> ../lib/rates.py
        # file: fixtures/lib/rates.py
        rate = 1
    Passes:
        agent_environment:
          files:
            - {src: fixtures/app, dest: app}
            - {src: fixtures/lib, dest: lib}
        # link: fixtures/app/rates.py -> ../lib/rates.py
        # file: fixtures/lib/rates.py
        rate = 1
    """
    for src, link, target in facts.dead_links:
        message = (
            f"{quote(suite.written_as(link))} is a link to {quote(target)}, which is not staged, "
            "so in the workspace it leads to nothing"
        )
        yield Problem(src.span, message, "stage its target too, or commit a copy in its place", assumes=(src.extent,))


@rule("skill-not-mounted", WARNING)
def skill_not_mounted(suite: Suite, facts: Facts) -> Problems:
    """A `skill-invocation` grader names a skill that the agent is not given.

    Vally loads only the skills listed under `skills`, and knows each by the `name` in its `SKILL.md`. A grader that
    requires any other skill can never pass, and one that disallows it can never fail. Nothing is reported if the skill
    may come from elsewhere: an experiment, `--skill-dir`, a custom executor, the workspace itself, or the script that
    runs the suites in `tests/<plugin>/<name>`.

    Remedy: Add the skill's folder to `skills`, or correct the name.

    Fails:
        # file: /evals/cart/eval.yaml
        name: cart
        stimuli:
          - name: Routing
            prompt: Why is order 7 a cent off?
            graders:
              - {type: skill-invocation, config: {required: [cart-totals]}}  # <-
          # ... 8 stimuli
    Passes:
        # file: /evals/cart/eval.yaml
        name: cart
        agent_environment:
          skills: [../../plugins/shop/skills/cart-totals]
        stimuli:
          - name: Routing
            prompt: Why is order 7 a cent off?
            graders:
              - {type: skill-invocation, config: {required: [cart-totals]}}
          # ... 8 stimuli
    """
    for skill in facts.unmounted_skills:
        outcome = "pass" if skill.is_required else "fail"
        unless = " unless the git checkout has it" if skill.stimulus.has_git else ""
        yield Problem(
            skill.name.span,
            f"the agent has no skill named {quote(skill.name.value)}, so this check can never {outcome}{unless}",
            _how_to_mount(skill, suite),
            stimulus=skill.stimulus.identity,
        )


def _how_to_mount(unmounted: UnmountedSkill, suite: Suite) -> str:
    if unmounted.homes:
        return f"add {quote(suite.written_as(unmounted.homes[0]))} to the environment's `skills`"
    names = {
        word: skill.name for skill in unmounted.candidates for word in (posixpath.basename(skill.home), skill.name)
    }
    if meant := nearest(unmounted.name.value, names):
        return f"a skill goes by the `name` in its `{SKILL_FILE}`; did you mean {quote(names[meant])}?"
    return "add the skill's folder to the environment's `skills`, or correct the name"


@rule("skill-path-missing", WARNING, repairs=True)
def skill_path_missing(suite: Suite, facts: Facts) -> Problems:
    """A `skills` entry does not lead to a folder with a `SKILL.md`.

    The path is relative to the spec, and Vally cannot set up a trial if it is wrong. A suite in a folder named
    `agent.*` has a runner of its own, so there the entry only has to end in the name of one of your skills.

    Remedy: Write the path of the skill's folder, relative to the spec.

    Fails:
        agent_environment:
          skills:
            - plugins/shop/skills/cart-totals  # <-
    Passes:
        agent_environment:
          skills:
            - ../../../plugins/shop/skills/cart-totals
    """
    for entry, skill in facts.skills.items():
        if entry not in facts.skills_known_by_name and (fault := _why_no_skill(skill, suite)):
            effect = "the agent does not get the skill" if suite.is_for_agent else "Vally cannot load the skill"
            # Early versions took the file, and may have taken a folder of skills.
            versions = OBSERVED if skill.files else ALWAYS
            repair = NO_REPAIR if suite.is_for_agent else case_repair(suite, entry, skill)
            message = f"{quote(entry.value)} {fault[0]}, so {effect}"
            yield Problem(entry.span, message, fault[1], repair=repair, versions=versions)


def _why_no_skill(skill: Fixture, suite: Suite) -> tuple[str, str] | None:
    remedy = "write the path of the skill's folder, relative to the spec"
    if skill.state in (State.MISSING, State.ABSOLUTE, State.ESCAPES):
        if skill.detail:
            remedy = f"paths are relative to the spec; did you mean {quote(suite.written_as(skill.detail))}?"
        return "leads to nothing in the repository", remedy
    if "" in skill.files:
        return "is a file", "name the skill's folder"
    if skill.state is State.EMPTY or (skill.complete and SKILL_FILE not in skill.files):
        near = min((path for path in skill.files if path.lower().endswith(SKILL_FILE.lower())), default="")
        if "/" in near:
            inner = suite.written_as(posixpath.join(skill.path, posixpath.dirname(near)))
            remedy = f"list each skill's own folder, such as {quote(inner)}"
        elif near:
            remedy = f"rename {quote(near)} to `{SKILL_FILE}`"
        return f"has no `{SKILL_FILE}`", remedy
    return None
