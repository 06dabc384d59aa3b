"""Suites that are not run, or not as often as they ask."""

import posixpath

from evalgate.base.finding import Problem, Related
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts
from evalgate.rules.base import WARNING, Problems, rule
from evalgate.vally.model.suite import Suite


@rule("spec-not-run", WARNING)
def spec_not_run(suite: Suite, facts: Facts) -> Problems:
    """Nothing runs the spec, because Vally does not find a file of that name.

    Vally looks for `eval.yaml` and `eval.yml`, or for the names under `paths.evalFilenames` in `.vally.yaml`. It skips
    any other file without a word, unless a suite in `.vally.yaml`, an experiment, a script or a workflow names it.

    Remedy: Rename the file, or add a pattern that fits it to `paths.evalFilenames`.

    Fails:
        # file: /evals/cart/routing.eval.yaml
        name: routing  # <-
        stimuli:
          # ... 8 stimuli
    Passes:
        # file: /evals/cart/routing.eval.yaml
        name: routing
        stimuli:
          # ... 8 stimuli
        # file: /.vally.yaml
        paths:
          evalFilenames: [eval.yaml, "*.eval.yaml"]
    """
    if not facts.is_run and all(project.is_sound for project in suite.projects):
        name = quote(posixpath.basename(suite.path))
        yield Problem(
            suite.source.line(1),
            f"Vally does not look for files named {name}, and no list or script names this one, so it never runs",
            "rename it, or add a pattern that fits it to `paths.evalFilenames` in `.vally.yaml`",
            subject="",
        )


@rule("runs-overridden", WARNING, policy=True)
def runs_overridden(suite: Suite, facts: Facts) -> Problems:
    """An experiment replaces the number of runs that a suite sets.

    `overrides.runs` is not a default: it wins over every suite's own `defaults.runs`. A suite that asks for more runs
    to steady a noisy result does not get them.

    Remedy: Remove `runs` from the experiment, and set it in each suite.

    Fails:
        defaults: {runs: 5}
        # file: /ci.experiment.yaml
        name: ci
        evals: [tests/*/*/eval.yaml]
        overrides:
          runs: 1  # <-
        baseline: plain
        variants: {plain: {}, skilled: {}}
    Passes:
        defaults: {runs: 5}
        # file: /ci.experiment.yaml
        name: ci
        evals: [tests/*/*/eval.yaml]
        baseline: plain
        variants: {plain: {}, skilled: {}}
    """
    own = suite.defaults.get("runs")
    if own is None or own.value != suite.runs:
        return
    for experiment in facts.experiments:
        for holder in (experiment.root, *experiment.root.fields_of("variants").values()):
            runs = holder.fields_of("overrides").get("runs")
            if runs and type(runs.value) is int and runs.value != suite.runs:
                yield Problem(
                    runs.key_span,
                    f"`runs: {runs.value}` replaces a suite's own `runs: {suite.runs}`, which then has no effect",
                    "remove it here, and set `defaults.runs` in each suite",
                    Related(own.key_span, "replaced"),
                )
