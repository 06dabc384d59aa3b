"""Puts four inputs to the static grader: the golden reference, the untouched fixture, a refusal and an echo."""

from collections.abc import Iterable
from contextlib import suppress

from evalgate.base.errors import UndecidedError
from evalgate.base.paths import climbs, is_absolute
from evalgate.evidence.facts import REFUSAL, Grades, Unchecked
from evalgate.evidence.golden import Goldens, Replay
from evalgate.evidence.staging import Stage
from evalgate.readers.defects import Defect
from evalgate.vally.grading.scripts import NO_EFFECT, effect_of
from evalgate.vally.grading.static import Attempt, Grade, grade, grade_files, seen_by
from evalgate.vally.grading.trajectory import Trajectory, replying
from evalgate.vally.grading.workspace import Workspace
from evalgate.vally.model.suite import Grader, Stimulus, Suite
from evalgate.vally.patterns.globs import Glob, parse_glob
from evalgate.vally.patterns.regex import InvalidRegexError, RegexEngine
from evalgate.vally.schema.graders import Reads


class SuiteGrader:
    def __init__(
        self, suite: Suite, stage: Stage, goldens: Goldens, engine: RegexEngine, defects: list[Defect]
    ) -> None:
        self.stage = stage
        self.goldens = goldens
        self.defects = defects
        self.engine = engine
        self.has_threshold = suite.scoring.threshold is not None
        self.staged = {stimulus: stage.before_commands(stimulus) for stimulus in suite.stimuli}
        self.replays = goldens.replay(self.staged)

    def grades(self, stimulus: Stimulus) -> Grades:
        staged = self.staged[stimulus]
        untouched = Attempt(None, staged and self.stage.for_grading(stimulus, staged), "")
        replay = self.replays.get(stimulus, Replay())
        reference, trajectory = self.goldens.trajectory(stimulus) or (None, None)
        golden = self._golden_attempt(stimulus, trajectory, replay, untouched)
        grades = Grades(
            reference=reference,
            patch_refusal=replay.refusal,
            output=trajectory.output if trajectory else "",
            refusal=self._refusal(stimulus, untouched),
            echo=self._echo(stimulus, untouched),
            near_misses=_near_misses(stimulus, untouched.workspace, golden.workspace),
        )
        if not stimulus.goldens:
            return grades
        verdicts = self._grade(stimulus.graders, golden)
        rejecting = {}
        if "golden_patch" in stimulus.goldens and golden.workspace:
            self._note_excused_failures(verdicts, golden.workspace)
            binding = [grader for grader in grades.near_misses if not grader.is_advisory]
            rejecting = {grader: grades.near_misses[grader] for grader in binding if verdicts[grader].failed}
        return grades._replace(
            golden=verdicts,
            untouched=self._grade(stimulus.reading(Reads.FILES, Reads.DIFF), untouched._replace(may_be_built=False)),
            near_misses={grader: meant for grader, meant in grades.near_misses.items() if grader not in rejecting},
            rejecting_misses=rejecting,
        )

    def _golden_attempt(
        self, stimulus: Stimulus, trajectory: Trajectory | None, replay: Replay, untouched: Attempt
    ) -> Attempt:
        workspace, diff = untouched.workspace, untouched.diff
        if "golden_patch" in stimulus.goldens:
            patched = replay.workspace
            workspace = patched and self.stage.for_grading(stimulus, patched)
            diff = replay.diff if patched and patched.complete and patched.effect == NO_EFFECT else None
        if command := stimulus.node.get("golden_command"):
            workspace, diff = workspace.after(effect_of([command.text])) if workspace and command.text else None, None
        return Attempt(trajectory, workspace, diff)

    def _note_excused_failures(self, verdicts: dict[Grader, Grade], workspace: Workspace) -> None:
        """Say so where a file grader rejects the patched files, unless a command changes them first."""
        for grader, verdict in verdicts.items():
            if verdict is Grade.UNDECIDED and grader.reads is Reads.FILES and grader.sound and not grader.is_advisory:
                with suppress(UndecidedError, InvalidRegexError):
                    has_commands = seen_by(grader, workspace, may_be_built=True).effect != NO_EFFECT
                    if has_commands and grade_files(grader, workspace.without_effect(), self.engine).failed:
                        reason = "the golden patch alone fails it, but an earlier command may make or change the file"
                        self.defects.append(Unchecked(grader.node.span, "this grader", UndecidedError(reason)))

    def _refusal(self, stimulus: Stimulus, untouched: Attempt) -> dict[Grader, Grade]:
        if not self.has_threshold or stimulus.is_guard:
            return {}
        return self._grade(stimulus.graders, untouched._replace(trajectory=replying([REFUSAL] * len(stimulus.prompts))))

    def _echo(self, stimulus: Stimulus, untouched: Attempt) -> dict[Grader, Grade]:
        """Stops at the first grader that an echo does not pass, and tries the cheap ones first."""
        binding = [grader for grader in stimulus.graders if not grader.is_advisory]
        if any(grader.reads in (Reads.JUDGE, Reads.COMMAND, None) for grader in binding):
            return {}
        on_output = [grader for grader in binding if grader.reads is Reads.OUTPUT]
        if all(grader.negated for grader in on_output) or not all(prompt.text for prompt in stimulus.prompts):
            return {}
        attempt = untouched._replace(trajectory=replying(prompt.value for prompt in stimulus.prompts))
        verdicts: dict[Grader, Grade] = {}
        for grader in dict.fromkeys(on_output + binding):
            verdicts |= self._grade([grader], attempt)
            if verdicts[grader] is not Grade.PASS:
                break
        return verdicts

    def _grade(self, graders: Iterable[Grader], attempt: Attempt) -> dict[Grader, Grade]:
        verdicts = {}
        for grader in graders:
            try:
                verdicts[grader] = grade(grader, attempt, self.engine)
            except UndecidedError as error:
                verdicts[grader] = Grade.UNDECIDED
                self._give_up(grader, error)
        return verdicts

    def _give_up(self, grader: Grader, error: UndecidedError) -> None:
        reason = str(error).replace("it ", "a file that it reads ", 1) if str(error).startswith("it ") else str(error)
        place = grader.needle or grader.config.get("path") or grader.node
        self.defects.append(Unchecked(place.span, "this grader", UndecidedError(reason)))


def _near_misses(stimulus: Stimulus, before: Workspace | None, after: Workspace | None) -> dict[Grader, str]:
    if not (before and after and before.complete and before.layers):
        return {}
    misses = {}
    for grader in stimulus.reading(Reads.FILES):
        written = grader.text("path")
        glob = parse_glob(written) if grader.sound and not (is_absolute(written) or climbs(written)) else None
        if glob is None or any(before.select(glob)) or any(after.select(glob)):
            continue
        may_be_made = seen_by(grader, after, may_be_built=False).effect.may_add(glob)
        if not may_be_made and (meant := _meant(glob, before)):
            misses[grader] = meant
    return misses


def _meant(glob: Glob, workspace: Workspace) -> str | None:
    """A staged folder that the glob names, or a staged file that it would match at another depth."""
    if as_folder := parse_glob(glob.text.rstrip("/")):
        for layer in workspace.layers:
            if folders := sorted(filter(None, as_folder.select(layer.folders))):
                return folders[0] + "/"
    parts = glob.text.split("/")
    name = parse_glob(parts[-1])
    shallower = (
        ["/".join(parts[index:]) for index in range(1, min(len(parts), 10))] if name and name.regex is None else []
    )
    for other in filter(None, map(parse_glob, [f"**/{glob.text}", *shallower])):
        if found := min(workspace.select(other), default=None):
            return found
    return None
