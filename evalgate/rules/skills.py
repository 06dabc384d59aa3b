"""How a suite relates to the skill or agent that it measures."""

from evalgate.base.finding import Problem
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts, RepositoryFacts
from evalgate.layout.conventions import conventional_spec, conventional_target, short_name
from evalgate.rules.base import ERROR, NOTICE, WARNING, Problems, Subject, rule
from evalgate.vally.model.suite import Suite


@rule("target-skill-excluded", ERROR, number=7, policy=True, masks="grader-never-fails")
def target_skill_excluded(suite: Suite, facts: Facts) -> Problems:
    """A stimulus forbids the skill that it is meant to measure.

    A `skill-invocation` grader that disallows the skill punishes the agent for using it, and one that disallows `*`
    checks nothing. The older `reject_skills` took the skill away from the treatment. On a guard, the rule reports any
    forbidden skill. Elsewhere it reports the suite's own skill and `*`, except in a suite that tests an agent.

    Remedy: Remove the list. For a request that the skill must stay out of, the tag `expect_activation: "false"` is all
    you need.

    Fails:
        graders:
          - type: skill-invocation
            config: {disallowed: [cart-totals]}  # <-
    Passes:
        graders:
          - type: skill-invocation
            config: {disallowed: [tax-tables]}
    """
    target = suite.target
    barred = () if suite.is_for_agent else ("*", target and target.name)
    for stimulus in suite.stimuli:
        for names in stimulus.rejected_skills:
            if culprit := next(
                (name.text for name in names.items if name.text and (stimulus.is_guard or name.text in barred)), None
            ):
                kind = "dormancy guard" if stimulus.is_guard else "stimulus"
                remedy = "remove the list; the `expect_activation` tag alone makes a guard"
                if not stimulus.is_guard:
                    remedy = 'remove it; if the skill must stay dormant here, add `tags: {expect_activation: "false"}`'
                message = f"this {kind} rejects {quote(culprit)}, so it no longer measures the skill"
                yield Problem(names.key_span, message, remedy, subject="")


@rule("target-missing", WARNING, policy=True)
def target_missing(suite: Suite, facts: Facts) -> Problems:
    """The skill or agent that the suite's folder names does not exist.

    This usually follows a rename. The treatment then runs without the skill too, so the verdict is pure chance. The
    rule applies only in a repository with a `plugins/` folder.

    Remedy: Rename the suite's folder to match, or delete the suite.

    Fails:
        # file: /tests/shop/cart-sums/eval.yaml
        name: cart-sums  # <-
        stimuli:
          # ... 8 stimuli
    Passes:
        # file: /tests/shop/cart-totals/eval.yaml
        name: cart-totals
        stimuli:
          # ... 8 stimuli
    """
    if suite.target and suite.target.is_missing:
        message = f"{quote(suite.target.path)} does not exist, so the treatment runs without it, like the baseline"
        yield Problem(
            suite.source.line(1), message, "rename this folder to match its target, or delete the suite", subject=""
        )


@rule("reference-skill-with-eval", WARNING, policy=True)
def reference_skill_with_eval(suite: Suite, facts: Facts) -> Problems:
    """The suite's skill sets `disable-model-invocation: true`.

    The model cannot load such a skill, so the runs with and without it are the same.

    Remedy: Delete the suite, and cover the skill through the suites of the skills that use it.

    Fails:
        # file: eval.yaml
        name: cart-totals  # <-
        stimuli:
          # ... 8 stimuli
        # file: /plugins/shop/skills/cart-totals/SKILL.md
        ---
        disable-model-invocation: true
        ---
    Passes:
        # file: /plugins/shop/skills/cart-totals/SKILL.md
        ---
        description: Explains cart totals.
        ---
    """
    if suite.target and suite.target.is_reference:
        message = "the target sets `disable-model-invocation: true`, so the runs with and without it are the same"
        yield Problem(suite.source.line(1), message, "cover it through the suites of the skills that use it")


@rule("skill-without-eval", WARNING, subject=Subject.REPOSITORY, policy=True)
def skill_without_eval(facts: RepositoryFacts) -> Problems:
    """A skill has no suite.

    Nothing shows that it helps. It is reported under `--all`, or when the skill changes or its suite is deleted.

    Remedy: Start one with `evalgate new NAME`.

    Fails:
        # file: /plugins/shop/skills/refunds/SKILL.md
        # Refunds  # <-
    Passes:
        # file: /plugins/shop/skills/refunds/SKILL.md
        # Refunds
        # file: /tests/shop/refunds/eval.yaml
        name: refunds
        stimuli:
          # ... 8 stimuli
    """
    for target, source in facts.uncovered_skills:
        if not target.is_reference:
            message = f"the skill {quote(target.name)} has no suite, so nothing shows that it helps"
            name = short_name(conventional_spec(target) or target.name)
            yield Problem(source.line(1), message, f"run {quote(f'evalgate new {name}')}", subject=target.path)


@rule("reference-skill", NOTICE, subject=Subject.REPOSITORY, policy=True)
def reference_skill(facts: RepositoryFacts) -> Problems:
    """A skill that the model cannot invoke has no suite, which is right.

    A skill with `disable-model-invocation: true` is read only by other skills, so it can be tested only through their
    suites.

    Remedy: Make sure that one of those suites has a stimulus that needs this skill.

    Fails:
        # file: /plugins/shop/skills/tax-codes/SKILL.md
        ---  # <-
        disable-model-invocation: true
        ---
    Passes:
        # file: /plugins/shop/skills/cart-totals/references/tax-codes.md
        # Tax codes
    """
    for target, source in facts.uncovered_skills:
        if target.is_reference:
            message = f"{quote(target.name)} cannot be invoked by the model, so it needs no suite"
            yield Problem(
                source.line(1),
                message,
                "test it through the suite of a skill that uses it",
                subject=target.path,
            )


@rule("skills-overridden", WARNING, policy=True)
def skills_overridden(suite: Suite, facts: Facts) -> Problems:
    """A suite that tests a skill sets `skills` itself.

    The experiment should decide which runs get the skill. It replaces a list at the top of the spec, so that list has
    no effect. A list on a stimulus stays, so the baseline gets those skills too.

    Remedy: Remove the list, and let the experiment supply the skill.

    Fails:
        agent_environment:
          skills: [../../../plugins/shop/skills/cart-totals]  # <-
    Passes:
        agent_environment:
          commands: [git init]
    """
    if suite.target is None or suite.is_for_agent or not (facts.experiments or conventional_target(suite.path)):
        return
    for environment in suite.environments:
        if environment.node and environment.skills:
            effect = (
                "an experiment replaces this list, so it has no effect"
                if environment is suite.environment
                else "these skills are loaded in the baseline too"
            )
            message = f"a skill suite sets `skills`, but {effect}"
            yield Problem(
                environment.node.fields["skills"].key_span, message, "remove it, and let the experiment supply skills"
            )


@rule("agent-without-skills", WARNING, policy=True)
def agent_without_skills(suite: Suite, facts: Facts) -> Problems:
    """A suite that tests an agent lists no `skills`.

    The agent has no skill to hand work to, so the eval measures only the agent's own instructions.

    Remedy: List the skills that the agent uses under `agent_environment.skills`.

    Fails:
        # file: /tests/shop/agent.clerk/eval.yaml
        name: clerk  # <-
        stimuli:
          # ... 8 stimuli
    Passes:
        # file: /tests/shop/agent.clerk/eval.yaml
        name: clerk
        agent_environment:
          skills: [../../../plugins/shop/skills/cart-totals]
        stimuli:
          # ... 8 stimuli
    """
    if (
        suite.is_for_agent
        and suite.readable
        and all(environment.readable and not environment.skills for environment in suite.environments)
    ):
        message = "this agent suite declares no `skills`, so the agent has no skill to use"
        yield Problem(suite.source.line(1), message, "list them under `agent_environment.skills`")
