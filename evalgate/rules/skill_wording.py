"""Prompts and rubrics that lean on the skill's name or words."""

import re

from evalgate.base.finding import Problem
from evalgate.base.source import Span
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts
from evalgate.rules.base import WARNING, Problems, rule
from evalgate.vally.model.suite import Suite

_CREDIT = (
    r"\b(?:us(?:e[sd]?|ing)|load(?:s|ed|ing)?|follow(?:s|ed|ing)?|invok(?:e[sd]?|ing)|activat(?:e[sd]?|ing)"
    r"|appl(?:y|ie[sd]|ying))\s+(?:the\s+)?[`'\"]?([\w.-]+)[`'\"]?(\s+(?:skill|agent)\b)?"
    r"|\bthe (?:[`'\"]?([\w.-]+)[`'\"]? )?skill (?:was|is) (?:used|loaded|invoked|activated)"
)
_NEGATION = r"\b(?:not|never|no|without|avoid\w*|instead of|rather than)\b|n['’]t\b"


@rule("prompt-names-skill", WARNING, policy=True)
def prompt_names_skill(suite: Suite, facts: Facts) -> Problems:
    """A prompt names the skill that is being tested.

    That tests whether the model follows an order. It does not test whether the model picks the skill for a real
    request.

    Remedy: Ask as a developer who has never heard of the skill would.

    Fails:
        - name: Rounding
          prompt: Use cart-totals to explain order 7.  # <-
    Passes:
        - name: Rounding
          prompt: My cart totals are a cent off on order 7.
    """
    if suite.target is None:
        return
    name = suite.target.name.lower()
    cues = [f"the {spelling} skill" for spelling in (name, f"`{name}`", name.replace("-", " "))]
    if "-" in name:
        cues.append(name)
    for prompt in (prompt for stimulus in suite.stimuli for prompt in stimulus.prompts):
        lowered = (prompt.text or "").lower()
        for cue in (cue for cue in cues if cue in lowered):
            standing_alone = rf"(?i)(?<![\w.-])(?<!\w/){re.escape(cue)}(?![\w/-]|\.\w)"
            if re.search(standing_alone, lowered):
                written = re.compile(standing_alone).search(prompt.source.text, prompt.start, prompt.end)
                message = (
                    f"the prompt names {quote(name)}, so it does not test whether the agent picks the skill by itself"
                )
                span = Span(prompt.source, *written.span()) if written else prompt.span
                yield Problem(span, message, "ask as a developer who has never heard of the skill would")
                break


@rule("rubric-rewards-skill", WARNING, policy=True)
def rubric_rewards_skill(suite: Suite, facts: Facts) -> Problems:
    """A rubric item gives credit for using the skill.

    The baseline cannot earn it, so the skill wins that item whether or not it helped.

    Remedy: Describe the outcome that the skill should bring about.

    Fails:
        graders: [{type: prompt}]
        rubric:
          - Used the cart-totals skill  # <-
    Passes:
        graders: [{type: prompt}]
        rubric:
          - Traced the cent to rounding on each line
    """
    name = suite.target.name.lower() if suite.target else "skill"
    for item in (item for stimulus in suite.stimuli for item in stimulus.rubric):
        text = (item.text or "").lower()
        if "skill" not in text and name not in text:
            continue
        for found in re.finditer(_CREDIT, text):
            used = (found[1] or found[3] or "skill").rstrip(".")
            is_target = used == name and (found[2] or found[3] or "-" in name)
            clause = re.split("[.;]", text[max(found.start() - 200, 0) : found.start()])[-1]
            clause += " not" if text.startswith((" is not", " is optional"), found.end()) else ""
            if (is_target or (used == "skill" and "the " in found[0])) and not re.search(_NEGATION, clause):
                credited = quote(found[0].rstrip(".'"))
                message = f"{credited} is something the baseline cannot do, so the skill wins this item for free"
                yield Problem(item.span, message, "describe the outcome that the skill should bring about")
                break


@rule("copies-skill", WARNING, policy=True)
def copies_skill(suite: Suite, facts: Facts) -> Problems:
    """A rubric item or a prompt repeats ten words in a row from the target's `SKILL.md`.

    Such a rubric item rewards the skill's wording, which the baseline has never seen. Such a prompt either hands the
    skill's advice to the baseline too, or is tailored to activate the skill. Code and quoted messages in the skill do
    not count.

    Remedy: Describe the outcome, or ask the question, in your own words.

    Fails:
        graders: [{type: prompt}]
        rubric:
          - Said to round each line to whole cents before adding the lines up  # <-
        # file: /plugins/shop/skills/cart-totals/SKILL.md
        Always round each line to whole cents before adding the lines up.
    Passes:
        graders: [{type: prompt}]
        rubric:
          - The proposed total equals the sum of the printed lines
        # file: /plugins/shop/skills/cart-totals/SKILL.md
        Always round each line to whole cents before adding the lines up.
    """
    for node, words, is_prompt in facts.copied_words:
        message = f"the rubric item repeats {quote(words)} from `SKILL.md`, so it rewards the skill's wording"
        remedy = "describe the outcome in your own words"
        if is_prompt:
            message = f"the prompt repeats {quote(words)} from `SKILL.md`, so it is made to fit the skill"
            remedy = "ask as a developer who has never read the skill would"
        opening = (node.find(" ".join(words.split()[:length])) for length in (10, 4, 2))
        yield Problem(next((span for span in opening if span != node.span), node.span), message, remedy)
