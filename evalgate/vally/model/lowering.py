"""Checks a spec against its schema, and lowers it to a `Suite`, whichever version's forms it uses."""

from collections.abc import Sequence

from evalgate.base.versions import Dialect
from evalgate.base.wording import did_you_mean, quote
from evalgate.readers.node import Node
from evalgate.shapes.audit import Audit
from evalgate.vally import versions
from evalgate.vally.migration import forms
from evalgate.vally.model.params import Expansion, Variant
from evalgate.vally.model.project import PROJECT_FILE, SideFile
from evalgate.vally.model.suite import Environment, FileEntry, Grader, Scoring, Stimulus, Suite, means_dormant
from evalgate.vally.schema.environment import NAMED_ENVIRONMENT
from evalgate.vally.schema.graders import GRADER_TYPES, Reads
from evalgate.vally.schema.spec import ENVIRONMENT_KEYS, SPEC
from evalgate.vally.schema.values import Regex

GOLDEN_KEYS = ("golden_patch", "golden_trajectory", "golden_custom_metrics")
_MOST_SCRIPTS = 50
_NO_ENVIRONMENT = Environment(None, [], [], [], readable=True)
_UNKNOWN_ENVIRONMENT = _NO_ENVIRONMENT._replace(readable=False)


def lower(expansion: Expansion, dialect: Dialect, projects: Sequence[SideFile] = ()) -> Suite:
    audit = Audit(dialect)
    for variant in expansion.variants:
        SPEC.check(variant.root, "", audit)
    variants = expansion.variants or [Variant(Node(None, expansion.document.source, 0, 0, ""), "")]
    root = variants[0].root
    parts = _Parts(root, audit, projects)
    listed = [(node, variant.name_suffix) for variant in variants for node in variant.root.items_of("stimuli")]
    stimuli = [parts.stimulus(node, suffix) for node, suffix in listed if type(node.value) is dict]
    return Suite(
        document=expansion.document,
        dialect=dialect,
        root=root,
        projects=list(projects),
        tags=parts.tags,
        runs=_runs(root),
        scoring=_scoring(root),
        environment=parts.shared_environment,
        stimuli=stimuli,
        listed=len(listed),
        removed=list(forms.uses(root)),
        regexes={node: shape for node, shape in audit.marked.items() if isinstance(shape, Regex)},
        defects=[*expansion.defects, *audit.defects, *(defect for project in projects for defect in project.defects)],
    )


def mark_routing_guards(suite: Suite) -> None:
    """Where no policy asks for the tag, a stimulus that disallows the target and requires no skill is a guard."""
    for stimulus in suite.stimuli if suite.target else ():
        rejected = {name.value for names in stimulus.rejected_skills for name in names.items if name.text}
        if suite.target and suite.target.name in rejected and not stimulus.required_skills:
            stimulus.is_guard = True


class _Parts:
    def __init__(self, root: Node, audit: Audit, projects: Sequence[SideFile]) -> None:
        self.audit = audit
        self.projects = projects
        self.named: dict[str, Environment] = {}
        self.tags = root.fields_of("tags")
        self.shared_environment = self.environment(root)
        self.has_advisory_graders = audit.dialect.may(versions.ADVISORY_GRADERS)
        # Where they are accepted they do nothing, and ask for nothing.
        is_refused = audit.dialect.may(versions.REFUSES_OLD_CONSTRAINTS)
        self.old_constraints = forms.FORMS_AT[forms.Place.CONSTRAINTS] if is_refused else {}

    def stimulus(self, node: Node, name_suffix: str) -> Stimulus:
        name, turns, prompt = node.value_of("name"), node.fields.get("turns"), node.fields.get("prompt")
        tags, graders = self.tags | node.fields_of("tags"), self.graders(node)
        old = {key: value for key, value in node.fields_of("constraints").items() if key in self.old_constraints}
        rejected = [grader.config.get("disallowed") for grader in graders if grader.type == "skill-invocation"]
        activation = tags.get("expect_activation") or node.fields.get("expect_activation")
        return Stimulus(
            node=node,
            name=name + name_suffix if name and type(name) is str else None,
            prompts=turns.items if turns else [prompt] if prompt else [],
            tags=tags,
            graders=graders,
            rubric=node.items_of("rubric"),
            attachments=[each.holding(each.value.strip()) for each in node.texts_of("attachments")],
            environments=(self.shared_environment, self.environment(node)),
            goldens={key: found for key in GOLDEN_KEYS if (found := node.get(key))},
            rejected_skills=[names for names in (*rejected, old.get("reject_skills")) if names],
            missing_checks=frozenset(self.old_constraints[key].new_key for key in old),
            is_guard=activation is not None and means_dormant(activation.data()),
        )

    def graders(self, stimulus: Node) -> list[Grader]:
        graders = [self.grader(entry) for entry in stimulus.items_of("graders")]
        scripts: tuple[str, ...] = ()
        for grader in graders:
            grader.after_scripts = scripts
            if grader.reads is Reads.COMMAND and (script := grader.script):
                scripts = (*scripts[-_MOST_SCRIPTS:], script)
        return graders

    def grader(self, node: Node) -> Grader:
        written, config = node.value_of("type"), node.fields_of("config")
        kind = written if type(written) is str else ""
        known, negate = GRADER_TYPES.get(kind), config.get("negate")
        # `negate` sets the polarity. It does not flip that of a `-not-` type.
        is_stated = negate is not None and negate.value is not None and kind != "diff-not-contains"
        return Grader(
            node,
            kind,
            config,
            known.reads if known else None,
            sound=known is not None and node not in self.audit.unsound,
            negated=bool(negate.value) if negate and is_stated else "-not-" in kind,
            is_advisory=self.has_advisory_graders and node.value_of("must_pass") is False,
        )

    def environment(self, owner: Node) -> Environment:
        new, old = map(owner.fields.get, ENVIRONMENT_KEYS)
        node = new or old if self.audit.dialect.has(versions.AGENT_ENVIRONMENT) else old or new
        if node is None:
            environment = _NO_ENVIRONMENT
        elif node is new and not self.audit.dialect.may(versions.AGENT_ENVIRONMENT):
            environment = _UNKNOWN_ENVIRONMENT  # probably never set up, so nothing in it is sure to fail
        else:
            environment = self.inline_environment(node) if node.text is None else self.named_environment(node)
        if grading := owner.get("grading_environment"):
            files = environment.files + [_file_entry(entry, "grading") for entry in grading.items_of("files")]
            is_readable = environment.readable and grading not in self.audit.unsound
            return environment._replace(files=files, readable=is_readable)
        return environment

    def inline_environment(self, node: Node) -> Environment:
        files = [
            _file_entry(entry, "assets" if entry.value_of("dest_root") == "assets" else "workdir")
            for entry in node.items_of("files")
        ]
        is_readable = type(node.value) is dict and node not in self.audit.unsound
        return Environment(node, files, node.texts_of("skills"), node.texts_of("commands"), is_readable)

    def named_environment(self, name: Node) -> Environment:
        if name.value in self.named:
            return self.named[name.value]
        if not all(project.is_sound for project in self.projects):
            return _UNKNOWN_ENVIRONMENT
        defined = {key: node for project in self.projects for key, node in project.section("environments").items()}
        if name.value not in defined:
            remedy = did_you_mean(name.value, defined, f"add it under `environments` in {quote(PROJECT_FILE)}")
            self.audit.refuse(
                name.span, f"no {quote(PROJECT_FILE)} defines the environment {quote(name.value)}", remedy
            )
            return _UNKNOWN_ENVIRONMENT
        NAMED_ENVIRONMENT.check(defined[name.value], name.value, self.audit)
        self.named[name.value] = self.inline_environment(defined[name.value])
        return self.named[name.value]


def _file_entry(entry: Node, root: str) -> FileEntry:
    src, dest = entry.fields.get("src"), entry.fields.get("dest")
    return FileEntry(src if src and src.text else None, dest if dest and dest.text else None, root)


def _runs(root: Node) -> int:
    runs = (root.fields_of(forms.CONFIG.key) | root.fields_of("defaults")).get("runs")
    return int(runs.value) if runs and type(runs.value) in (int, float) and 1 <= runs.value < 1e9 else 1


def _scoring(root: Node) -> Scoring:
    node = root.get("scoring")
    if node is None:
        return Scoring()
    threshold = node.value_of("threshold")
    weights = {kind: weight.value for kind, weight in node.fields_of("weights").items()}
    if not all(type(weight) in (int, float) for weight in weights.values()):
        return Scoring(node)
    return Scoring(node, threshold if type(threshold) in (int, float) else None, weights)
