"""All the facts about one suite."""

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from itertools import chain

from evalgate.base.errors import UndecidedError
from evalgate.base.paths import climbs
from evalgate.evidence import harness
from evalgate.evidence.bans import Bans
from evalgate.evidence.contents import Contents
from evalgate.evidence.copying import copied_words
from evalgate.evidence.facts import Facts, Fixture, Floor, Unchecked
from evalgate.evidence.fixtures import FixtureFinder
from evalgate.evidence.golden import Goldens
from evalgate.evidence.grades import SuiteGrader
from evalgate.evidence.orphans import find_orphans
from evalgate.evidence.staging import Stage
from evalgate.evidence.tools import unfit_tools
from evalgate.evidence.unstaged import dead_links, unstaged_files
from evalgate.layout.layout import Layout
from evalgate.readers.defects import Defect, of_type
from evalgate.readers.node import Node
from evalgate.vally.model.params import UndefinedParam
from evalgate.vally.model.project import params_file_of
from evalgate.vally.model.suite import Suite
from evalgate.vally.patterns.globs import parse_globs
from evalgate.vally.patterns.regex import JavaScript, RegexEngine
from evalgate.vally.patterns.regex_traits import Traits, traits_of


class Evidence:
    def __init__(self, layout: Layout, generated: Sequence[str] = (), custom_graders: Collection[str] = ()) -> None:
        self.layout = layout
        self.tree = layout.files.tree
        self.custom_graders = custom_graders
        self.fixtures = FixtureFinder(self.tree, parse_globs(generated))
        self.contents = Contents(self.tree)
        self._javascript = JavaScript()
        self._orphans_by_folder: dict[str, dict[str, str]] = {}

    def share_contents(self, other: Evidence, changed: Container[str]) -> None:
        """`other` is of a tree that differs from this one only in the files `changed`."""
        self.contents = Contents(self.tree, other.contents, changed)

    def survey_paths(self, suite: Suite, floor: Floor, *, links_stay_in_suite: bool) -> Facts:
        """Only the first and quick part of the facts."""
        return Facts(
            floor=floor,
            custom_graders=self.custom_graders,
            has_grader_plugin=self._has_grader_plugin(suite),
            has_param_flag=bool(of_type(UndefinedParam, suite.defects))
            and self.layout.scripts.may_pass_flag("--param"),
            must_keep_to_suite=links_stay_in_suite,
            experiments=self.layout.lists.experiments_of(suite.path),
            fixtures=self.survey(suite, suite.sources(), confined=links_stay_in_suite),
            attachments=self.survey(suite, suite.attachments(), confined=False),
            goldens=self.survey(suite, suite.golden_paths(), confined=True),
            skills=self.survey(suite, suite.skills(), confined=False),
            defects=list(suite.defects),
        )

    def gather(self, suite: Suite, surveyed: Facts) -> Facts:
        fixtures, skills, defects = surveyed.fixtures, surveyed.skills, list(surveyed.defects)
        stage, goldens = Stage(self.tree, fixtures, skills), Goldens(self.tree, surveyed.goldens, defects)
        engine = RegexEngine(self._javascript)
        suite_grader = SuiteGrader(suite, stage, goldens, engine, defects)
        return surveyed._replace(
            regexes=dict(_regex_traits(suite, engine, defects)),
            grades={stimulus: suite_grader.grades(stimulus) for stimulus in suite.stimuli},
            coverage=self.contents.coverage(suite, fixtures, defects),
            leaks=list(self.contents.leaks(suite, fixtures)),
            orphans=self._orphans(suite),
            clones=list(self.contents.clones(suite_grader.staged)),
            unstaged_files=list(unstaged_files(self.layout, suite, suite_grader.staged)),
            dead_links=list(dead_links(self.tree, {**fixtures, **skills}, suite_grader.staged)),
            unmounted_skills=list(harness.unmounted_skills(self.layout, suite, skills, fixtures)),
            skills_known_by_name=harness.skills_known_by_name(self.layout, suite),
            missing_plugins=list(harness.missing_plugins(self.fixtures, suite)),
            is_run=harness.is_run(self.layout, suite),
            copied_words=list(copied_words(self.tree, suite)),
            tripped_bans=list(Bans(self.tree, fixtures, engine).tripped(suite, defects)),
            unfit_tools=list(unfit_tools(suite, engine)),
            defects=defects,
        )

    def references(self, suite: Suite) -> set[str]:
        """The files and folders that a suite names, wherever they are."""
        named = [*suite.sources(), *suite.golden_paths(), *suite.attachments(), *suite.skills()]
        params_file = params_file_of(suite.path)
        paths = {params_file, *(suite.path_of(node.value) for node in named)}
        if self.tree.listing.has_links:
            paths.update(place for each in self.survey(suite, named, confined=False).values() for place in each.reach)
            paths.add(self.tree.resolve(params_file).path if self.tree.is_link(params_file) else params_file)
        return paths

    def survey(self, suite: Suite, paths: Iterable[Node], *, confined: bool) -> dict[Node, Fixture]:
        boundary = self.tree.resolve(suite.folder).path if confined else ""
        return {
            node: self.fixtures.survey(node.value, suite.path_of(node.value), "" if climbs(node.value) else boundary)
            for node in paths
        }

    def _has_grader_plugin(self, suite: Suite) -> bool:
        """Asked only of a suite with a type that is not built in, since the scripts take time to search."""
        return any(grader.reads is None for grader in suite.graders) and (
            any(project.grader_plugins or not project.is_sound for project in suite.projects)
            or self.layout.scripts.may_pass_flag("--grader-plugin")
        )

    def _orphans(self, suite: Suite) -> dict[str, str]:
        """The specs of a folder share its fixtures, and so the answer."""
        if suite.folder not in self._orphans_by_folder:
            users = ((each, self.references(each)) for each in chain([suite], self._beside(suite)))
            self._orphans_by_folder[suite.folder] = find_orphans(self.tree, suite.path_of("fixtures"), users)
        return self._orphans_by_folder[suite.folder]

    def _beside(self, suite: Suite) -> Iterator[Suite]:
        for spec in self.layout.discovery.specs_in(suite.folder):
            if spec != suite.path:
                yield self.layout.load(spec)


def _regex_traits(suite: Suite, engine: RegexEngine, defects: list[Defect]) -> Iterator[tuple[Node, Traits]]:
    for node, shape in suite.regexes.items():
        try:
            yield node, traits_of(node.value, engine, leading_flags=shape.flags)
        except UndecidedError as error:
            defects.append(Unchecked(node.span, "this grader", error))
