"""What Vally refuses in a spec whose parts are each well formed."""

from collections import Counter
from collections.abc import Mapping

from evalgate.base.finding import Problem
from evalgate.base.paths import climbs, is_absolute, lineage
from evalgate.base.repair import NO_REPAIR, Repair
from evalgate.base.source import Span
from evalgate.base.wording import count, did_you_mean, quote, series
from evalgate.readers.node import Node
from evalgate.rules.base import Problems
from evalgate.shapes.repairs import renaming, rewriting
from evalgate.shapes.values import repeats
from evalgate.vally import versions
from evalgate.vally.migration.grader_names import new_names
from evalgate.vally.migration.weights import refused_total, scaled
from evalgate.vally.model.suite import Grader, Stimulus, Suite
from evalgate.vally.schema.graders import GRADER_TYPES, Reads
from evalgate.vally.schema.spec import ENVIRONMENT_KEYS

_REFUSED = "so Vally refuses the spec"
_SHELLS = ("bash", "shell", "powershell")


def conflicts(suite: Suite, renamings: Mapping[Span, Repair]) -> Problems:
    yield from _both_spellings(suite.root)
    yield from _grader_names(suite, renamings)
    yield from _weights(suite)
    for stimulus in suite.stimuli:
        yield from _both_spellings(stimulus.node)
        prompt = None if "turns" in stimulus.node.fields else stimulus.node.get("prompt")
        if prompt and prompt.text is not None and not prompt.text.strip():
            yield Problem(prompt.span, f"`prompt` is blank, {_REFUSED}", "write the request")
        for grader in stimulus.graders:
            if "turn" in grader.node.fields or "scope" in grader.node.fields or "evidence" in grader.config:
                yield from _grader_in_stimulus(grader, stimulus)
        if stimulus.files or stimulus.environment.commands:
            yield from () if suite.is_for_agent else _both_levels(stimulus)
            yield from _destinations(stimulus)
        if simulation := stimulus.node.get("simulation"):
            yield from _simulation(simulation, stimulus, suite)


def _both_spellings(owner: Node) -> Problems:
    if all(key in owner.fields for key in ENVIRONMENT_KEYS):
        message = f"`environment` is the old name of `agent_environment` and both are set, {_REFUSED}"
        span, remedy = owner.fields["environment"].key_span, "merge them under `agent_environment`"
        yield Problem(span, message, remedy, versions=versions.AGENT_ENVIRONMENT)


def grader_renamings(suite: Suite) -> dict[Span, Repair]:
    """For each refused name but those that stand for several graders, through an alias or a list of params."""
    graders = [grader.node for grader in suite.graders] if suite.dialect.may(versions.REFUSES_GRADER_NAMES) else []
    places = Counter(name.start for grader in graders if (name := grader.get("name")))
    effect = "a grader has a new name, which the results will show"
    names = new_names(graders).items()
    return {name.span: rewriting(name, new, effect) for name, new in names if places[name.start] == 1}


def _grader_names(suite: Suite, renamings: Mapping[Span, Repair]) -> Problems:
    """The graders still do what they say, so these mask nothing."""
    named = [(name, grader) for grader in suite.graders if (name := grader.node.get("name")) and name.text]
    types = Counter(grader.type for grader in suite.graders) if named else Counter()

    def problem(span: Span, message: str, remedy: str) -> Problem:
        repair, refused_in = renamings.get(span, NO_REPAIR), versions.REFUSES_GRADER_NAMES
        return Problem(span, message, remedy, repair=repair, is_contained=True, versions=refused_in)

    for name, grader in named:
        if types[name.value] > (grader.type == name.value):
            yield problem(name.span, f"the name {quote(name.value)} is another grader's type, {_REFUSED}", "rename it")
    for name in repeats((name for name, _ in named), lambda name: name.value):
        message = f"two graders are named {quote(name.value)}, {_REFUSED}"
        yield problem(name.span, message, "make names unique in the whole file")


def _weights(suite: Suite) -> Problems:
    weights = suite.scoring.node and suite.scoring.node.get("weights")
    if weights is None or not weights.fields:
        return
    used = {grader.type for grader in suite.graders} | {use.form.grader for use in suite.removed}
    misspelt = {grader.type for grader in suite.graders if grader.reads is None}
    lists_are_read = all(type(stimulus.node.value_of("graders") or []) is list for stimulus in suite.stimuli)
    all_types_are_known = suite.readable and lists_are_read and "" not in misspelt
    for key, weight in weights.fields.items():
        if all_types_are_known and key not in used and not did_you_mean(key, misspelt - weights.fields.keys(), ""):
            remedy = did_you_mean(key, used, "remove it; weights are by grader type, not by name")
            yield Problem(
                weight.key_span,
                f"{quote(key)} has a weight but no grader has that type, {_REFUSED}",
                remedy,
                repair=renaming(weights, key, used) if key not in GRADER_TYPES else NO_REPAIR,
                versions=versions.REFUSES_UNUSED_WEIGHTS,
            )
    if (total := refused_total(weights)) is not None:
        repairs = [rewriting(weight, share) for weight, share in scaled(weights).items()]
        steps = tuple(step for repair in repairs for step in repair.steps)
        yield Problem(
            weights.key_span,
            f"the weights add up to {total:.2f} and not to 1, {_REFUSED}",
            "scale them to 1",
            subject="sum",
            repair=Repair(steps) if len(steps) == len(repairs) else NO_REPAIR,
            versions=versions.REFUSES_WEIGHT_SUM,
        )


def _grader_in_stimulus(grader: Grader, stimulus: Stimulus) -> Problems:
    turn, turns = grader.node.get("turn"), len(stimulus.prompts)
    evidence = (
        {item.text or str(item.value_of("source")): item for item in grader.items("evidence")}
        if grader.reads is Reads.JUDGE
        else {}
    )
    reads_workspace = grader.reads in (Reads.FILES, Reads.COMMAND) or evidence.keys() & {"diff", "repo"}
    for key in ("turn", "scope"):
        if (node := grader.node.get(key)) and (reads_workspace or (grader.reads is Reads.DIFF and key == "scope")):
            message = (
                f"{quote(grader.type)} reads the final workspace and cannot take {quote(key)}, so it always errors"
            )
            yield Problem(node.span, message, f"remove {quote(key)}")
    if turn and not reads_workspace and type(turn.value) in (int, float) and 0 < turns <= turn.value:
        message = f"`turn` is {quote(turn.raw)} but the stimulus has {count(turns, 'turn')}, {_REFUSED}"
        yield Problem(turn.span, message, "count turns from 0")
    if "golden_patch" in evidence and "golden_patch" not in stimulus.goldens:
        message = f"the judge asks for `golden_patch` but the stimulus has none, {_REFUSED}"
        yield Problem(evidence["golden_patch"].span, message, "add the patch, or remove it from `evidence`")


def _both_levels(stimulus: Stimulus) -> Problems:
    suite_level, own = stimulus.environments
    shared = {(dest.value, root) for _, dest, root in suite_level.files if dest and root != "grading"}
    for _, dest, root in own.files:
        if dest and (dest.value, root) in shared:
            message = f"the suite's environment also stages a file to {quote(dest.value)}, so set-up fails"
            yield Problem(dest.span, message, "stage it at one level only", versions=versions.OBSERVED)
    shared_commands = {command.value for command in suite_level.commands}
    for command in own.commands:
        if command.value in shared_commands:
            message = f"the suite's environment also runs {quote(command.value, 60)}, so set-up fails"
            yield Problem(command.span, message, "run it at one level only", versions=versions.OBSERVED)


def _destinations(stimulus: Stimulus) -> Problems:
    taken: set[str] = set()
    entered: set[str] = set()
    for _, dest, root in stimulus.files:
        if root == "workdir" or dest is None or is_absolute(dest.value) or climbs(dest.value):
            continue
        path = "/".join(part for part in dest.value.lower().replace("\\", "/").split("/") if part not in ("", "."))
        if not dest.value.strip() or (root == "grading" and not path):
            yield Problem(
                dest.span, f"this `dest` names no file or folder, {_REFUSED}", "name one inside the workspace"
            )
        elif root == "assets" and (is_absolute(dest.value.strip()) or climbs(dest.value.strip())):
            yield Problem(dest.span, f"this `dest` leaves the assets folder, {_REFUSED}", "use a relative path")
        elif root == "grading":
            if path in entered or not taken.isdisjoint(lineage(path)):
                message = f"{quote(dest.value)} equals, holds or lies in another grading file's `dest`, {_REFUSED}"
                yield Problem(dest.span, message, "give each its own place")
            taken.add(path)
            entered.update(lineage(path))


def _simulation(simulation: Node, stimulus: Stimulus, suite: Suite) -> Problems:
    defaults = suite.root.get("defaults")
    executor = defaults.get("executor") if defaults else None
    if executor and "mock" in (executor.text, executor.value_of("name")) and simulation.value not in ("", 0):
        yield Problem(simulation.span, f"the `mock` executor cannot simulate tools, {_REFUSED}", "remove `simulation`")
    servers = [each.node.get("mcpServers") for each in stimulus.environments if each.node]
    prefixes = [f"{name}-" for listed in servers if listed for name in listed.fields]
    overrides = simulation.get("tool_overrides")
    if overrides is None or not all(each.readable for each in stimulus.environments):
        return
    for tool, override in overrides.fields.items():
        is_mcp = any(tool.startswith(prefix) and tool != prefix for prefix in prefixes)
        replies = [override]
        if "patterns" in override.fields:
            replies = override.items_of("patterns") + [
                override.fields[key] for key in override.fields.keys() & {"default"}
            ]
        if tool not in _SHELLS and not is_mcp and any(reply.value_of("is_error") is not True for reply in replies):
            message = f"{quote(tool)} is neither a shell nor an MCP tool and can only be made to fail, {_REFUSED}"
            yield Problem(override.key_span, message, "set `is_error: true` on each reply")
        for reply in (override, *replies, *filter(None, [override.get("default")])):
            if "structured_output" in reply.fields and not is_mcp:
                message = f"only an MCP tool has `structured_output`, {_REFUSED}"
                yield Problem(reply.fields["structured_output"].key_span, message, "remove it")
        for pattern in override.items_of("patterns"):
            if tool not in _SHELLS and (match := pattern.get("match")):
                yield Problem(
                    match.span, f"`match` is only for {series(_SHELLS)}, {_REFUSED}", "use `args` or `pattern`"
                )
