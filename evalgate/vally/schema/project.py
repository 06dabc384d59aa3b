"""What `.vally.yaml` and a params file may hold."""

from evalgate.readers.node import Node
from evalgate.shapes.records import Breaches, Record
from evalgate.shapes.values import (
    ANYTHING,
    FLAG,
    NON_BLANK,
    TEXT,
    Either,
    ListOf,
    MapOf,
    Number,
    Pattern,
)
from evalgate.shapes.versioned import Aside
from evalgate.vally import versions
from evalgate.vally.schema.environment import GIT
from evalgate.vally.versions import ADDED_KEYS


def _selects_evals(suite: Node) -> Breaches:
    if not suite.get("filter") and suite.value_of("evals") in (None, []):
        yield suite, "the suite has neither `filter` nor `evals`", "add one of them"


_PARAM_NAME = Pattern(
    "(?!(?:__proto__|constructor|prototype)$)[A-Za-z_][A-Za-z0-9_]*", "a name of letters, digits and `_`"
)
_SCALARS = (TEXT, Number(), FLAG)
_PARAM_VALUE = Either(*_SCALARS, ListOf(Either(*_SCALARS), empty=False))
_PATHS = dict.fromkeys(("skills", "evals", "evalFilenames"), Either(TEXT, ListOf(TEXT)))
_PLUGINS = dict.fromkeys(("grader", "executor", "reporter", "eval_provider", "backend"), ListOf(NON_BLANK))
_BACKEND = Record(
    {"name": NON_BLANK, "args": ListOf(Pattern(r"\s*[^=\s][^=]*=[\s\S]*", "`key=value`"))},
    required=["name"],
    not_null=["args"],
)
_SUITE = Record(
    {"filter": MapOf(ANYTHING), "evals": _PATHS["evals"], "metadata": MapOf(ANYTHING)},
    not_null=["metadata"],
    refuses_others=None,
    constraints=[_selects_evals],
)
_ENVIRONMENT = Record({"git": Aside(GIT, versions.REFUSES_UNKNOWN_GIT_KEYS)}, not_null=["git"], refuses_others=None)
PROJECT = Record(
    {
        "paths": Record(_PATHS, not_null=_PATHS, refuses_others=None),
        "environments": MapOf(_ENVIRONMENT),
        "suites": MapOf(_SUITE),
        "params": MapOf(_PARAM_VALUE, _PARAM_NAME),
        "plugins": Record(_PLUGINS, not_null=_PLUGINS),
        "defaults": Record({"backend": _BACKEND, "eval_provider": NON_BLANK}, not_null=["backend", "eval_provider"]),
        "metadata": MapOf(ANYTHING),
    },
    not_null=["plugins", "defaults", "metadata"],
    refuses_others=versions.OBSERVED,
    added=ADDED_KEYS["project"],
)
PARAMS_FILE = Record(
    {"params": MapOf(_PARAM_VALUE, _PARAM_NAME, empty=False), "name_suffix": TEXT},
    required=["params"],
    not_null=["name_suffix"],
)
