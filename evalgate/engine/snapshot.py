"""One side of a comparison: a tree with its config and layout, and what the rules say of its suites."""

from collections.abc import Collection
from functools import cached_property

from evalgate.base.errors import FatalError
from evalgate.base.signtest import SignTest
from evalgate.base.source import Source
from evalgate.config.reading import read_setting
from evalgate.config.settings import WITHOUT_POLICY, Config
from evalgate.config.sides import Choices, ratchet_only, read_configs
from evalgate.engine.judging import Judgement, judge_suite
from evalgate.evidence.facts import Facts, Floor
from evalgate.evidence.gather import Evidence
from evalgate.layout.files import Files
from evalgate.layout.layout import Layout
from evalgate.readers.allowlist import Entry, read_allowlist
from evalgate.readers.node import Document
from evalgate.repo.revision import Revision
from evalgate.repo.tree import Tree
from evalgate.vally.model.lowering import mark_routing_guards
from evalgate.vally.model.suite import Suite


class Snapshot:
    def __init__(self, files: Files, config: Config) -> None:
        self.tree = files.tree
        self.config = config
        self.layout = Layout(files, config.vally_version, config.include, config.exclude)
        self.evidence = Evidence(self.layout, config.generated, config.custom_graders)
        self.test = SignTest(config.alpha, win_rate=config.win_rate, tie_rate=config.tie_rate)
        self.allowlist = _allowlist(self.tree, config.allowlist)
        """None if there is no such file."""
        self.listed = {entry.path for entry in self.allowlist or ()}
        self.exempt = set(self.listed)
        self.floor_only: Collection[str] = ()
        """Specs that only the base's config sees. They are still held to the floor."""
        self.loosened: Collection[str] = ()
        """How its config is looser than the base's."""

    @cached_property
    def specs(self) -> list[str]:
        return self.layout.discovery.specs()

    def suite(self, path: str, edited: Source | Document | None = None) -> Suite:
        suite = self.layout.load(path, edited)
        if self.config.preset == WITHOUT_POLICY:
            mark_routing_guards(suite)
        return suite

    def floor(self, path: str) -> Floor:
        return Floor(self.test, path in self.exempt)

    def facts(self, suite: Suite) -> Facts:
        return self.evidence.gather(suite, self.path_facts(suite))

    def path_facts(self, suite: Suite) -> Facts:
        is_confined = bool(self.config.levels["fixture-outside-suite"])
        return self.evidence.survey_paths(suite, self.floor(suite.path), links_stay_in_suite=is_confined)

    def judge(self, suite: Suite) -> Judgement:
        config = ratchet_only(self.config) if suite.path in self.floor_only else self.config
        return judge_suite(suite, self.facts(suite), config)


def open_snapshots(revision: Revision, choices: Choices) -> tuple[Snapshot, Snapshot | None]:
    """The change and its base, each under its own config and pin."""
    files = Files(revision.head, lambda: revision.untracked)
    files.read_ahead()
    base_files = files.of_other(revision.base, revision.changed | revision.unstaged) if revision.base else None
    configs = read_configs(files, base_files, choices)
    head, base = Snapshot(files, configs.head), Snapshot(base_files, configs.base) if base_files else None
    head.loosened = configs.loosened
    if base:
        base.evidence.share_contents(head.evidence, revision.changed)
        head.specs = _specs_of_change(head, base, revision)
    else:
        head.specs = list(filter(head.layout.discovery.could_be_suite, head.specs))
    if not head.specs:
        setting = "narrow `exclude`" if head.config.exclude else "list your specs under `include`"
        raise FatalError(f"the repository has no eval suite; run `evalgate new`, or {setting} in `.evalgate.yaml`")
    if base and configs.base_binds and head.config.levels["underpowered"]:
        head.floor_only = _hidden_by_config(head, base)
        head.specs = sorted([*head.specs, *head.floor_only])
    if base and choices.trusted:  # the base branch may have granted exemptions that are younger than the change
        head.exempt |= {entry.path for entry in _allowlist(choices.trusted, base.config.allowlist) or ()} - base.listed
    return head, base


def open_head(revision: Revision, choices: Choices) -> Snapshot:
    """For work on a few known files. It spares the search for every suite."""
    files, base_files = Files(revision.head), Files(revision.base) if revision.base else None
    return Snapshot(files, read_configs(files, base_files, choices).head)


def _specs_of_change(head: Snapshot, base: Snapshot, revision: Revision) -> list[str]:
    """Breaking a spec must not hide it, so a file that was a suite at the base stays one."""
    touched = revision.changed | revision.unstaged
    present = set(filter(head.layout.discovery.could_be_suite, touched))
    specs = {spec for spec in head.specs if spec in present or spec not in touched}
    was_suite = base.layout.discovery.is_suite
    return sorted(specs.union(path for path in present - specs if was_suite(revision.renamed.get(path, path))))


def _hidden_by_config(head: Snapshot, base: Snapshot) -> set[str]:
    include, exclude = base.config.include, base.config.exclude
    if (include, exclude) == (head.config.include, head.config.exclude):
        return set()
    discovery = Layout(head.layout.files, None, include, exclude).discovery
    return set(filter(discovery.could_be_suite, discovery.specs())).difference(head.specs)


def _allowlist(tree: Tree, path: str) -> list[Entry] | None:
    source = read_setting(tree, path)
    return read_allowlist(source) if source else None
