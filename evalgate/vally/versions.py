"""How Vally's versions differ. To follow a release, raise `NEWEST` and add its rows here."""

from evalgate.base.versions import TESTED, Dialect, Versions, probably_since, since

OLDEST, NEWEST = 6, 22
UNPINNED = Dialect(tuple(range(TESTED, NEWEST + 1)))

OBSERVED = since(0, sure_from=TESTED)
"""For a check of Vally's whose age nobody has recorded."""

REFUSES_NO_NAME = since(6, sure_from=TESTED)
REFUSES_WEIGHT_SUM = since(7, last=21)
REFUSES_UNUSED_WEIGHTS = since(7, last=21, sure_from=TESTED)
REFUSES_PAIRWISE = since(7)
REFUSES_UNKNOWN_GIT_KEYS = since(12)
REFUSES_BLANK_EXECUTOR = since(14)
REFUSES_CONFIG = since(15)
REFUSES_OLD_CONSTRAINTS = since(15)
REFUSES_UNKNOWN_TOP_KEYS = since(15, sure_from=17)
REFUSES_GRADER_NAMES = since(16)
REFUSES_UNKNOWN_STIMULUS_KEYS = since(17)
REFUSES_INLINE_DELIVERY = since(17)
REFUSES_UNKNOWN_SERVER_KEYS = probably_since(22)

PARAMS = since(7, sure_from=14)
TRIAL_THRESHOLD = since(7, last=21)
"""A trial passes when its score reaches `scoring.threshold`. Otherwise every grader must pass."""
READS_SCORING = since(0, last=21)
IGNORES_SCORING = since(22)
ADVISORY_GRADERS = since(22)
PASSES_WITHOUT_GRADERS = probably_since(20)
AGENT_ENVIRONMENT = since(15, sure_from=TESTED)

# Values that a key takes only from some version on.
LISTS_OF_LITERALS = since(7)
GIT_CLONE = since(9)
EXECUTOR_CONFIG = since(13)
REPO_EVIDENCE = since(14)
ANY_EFFORT = probably_since(20)
EVIDENCE_OPTIONS = probably_since(21)

DIFF_GRADERS_SEEN = since(12)
"""They may be older, but `new` writes one only where the release notes name them."""
ADDED_GRADERS: dict[str, Versions] = {
    **dict.fromkeys(("diff-contains", "diff-not-contains", "diff-empty"), probably_since(7)),
    "custom-metrics": since(8),
    "loop-outcome": since(9),
    "assistant-contains-tool-output": since(13),
    "step-count": since(15),
    "system-event": since(15),
}

_ENVIRONMENTS = dict.fromkeys(("agent_environment", "grading_environment"), AGENT_ENVIRONMENT)
ADDED_KEYS: dict[str, dict[str, Versions]] = {
    "top": _ENVIRONMENTS,
    "defaults": {
        "judge_reasoning_effort": since(9),
        "reasoning_effort": since(11),
        "judge_provider": since(14),
        "judge_timeout": probably_since(20),
        "backend": probably_since(20),
        "exporter": probably_since(21),
    },
    "scoring": {"timeout": since(19)},
    "stimulus": {
        **_ENVIRONMENTS,
        "turns": since(7),
        "artifacts": since(7),
        "golden_patch": since(8),
        "golden_trajectory": probably_since(10),
        "attachments": since(11),
        "golden_command": since(17),
    },
    "environment": {"commandTimeout": since(9)},
    "executor config": {"autoTier": probably_since(20)},
    "grader": {"oracle_baseline": probably_since(21), "must_pass": ADVISORY_GRADERS},
    "judge config": {"evidence_read_budget": probably_since(21)},
    "tool call": {"pattern": since(9), "write_only": since(15), "read_only": since(15)},
    "loop config": {"max_cycle_period": since(12)},
    "prompt config": {"reasoning_effort": since(9)},
    "tool count config": {"tools": since(13)},
    "project": {"metadata": since(17), "plugins": since(19), "defaults": since(19)},
}
"""By the place of the key. One that has no shape in `schema/` takes any value."""
