"""The part of `vally-schema` that `vally lint` does not see: git settings and plugins that fail once a run starts."""

import re

from evalgate.base.finding import Problem
from evalgate.base.wording import quote
from evalgate.evidence.facts import Facts
from evalgate.rules.base import Problems
from evalgate.vally.model.suite import Suite
from evalgate.vally.versions import OBSERVED

_REMOTE = r"(?i)(?:https?|git|ssh|file)://\S+|git@[^\s:]+:\S+"
_HTTP_EXTRAS = r"(?i)https?://(?:[^/]*@|.*[?#].|.*\\)"


def setup_failures(suite: Suite, facts: Facts) -> Problems:
    for git in suite.gits:
        kind, url, source = git.value_of("type"), git.get("url"), git.get("source")
        if kind == "clone" and url and url.text:
            # A URL may hold a secret, so messages leave it out.
            if not re.fullmatch(_REMOTE, url.value):
                remedy = "write the whole URL, as in `https://HOST/OWNER/NAME`; a local folder takes `type: worktree`"
                yield Problem(url.span, "`url` is not a URL to clone from, so set-up fails", remedy, versions=OBSERVED)
            elif re.match(_HTTP_EXTRAS, url.value):
                message = "`url` holds a user name, a query, a fragment or a backslash, so set-up fails"
                remedy = "write the plain URL, with the branch under `ref` and credentials in a git credential helper"
                yield Problem(url.span, message, remedy, versions=OBSERVED)
        elif kind == "worktree" and source and re.fullmatch(_REMOTE, source.text or ""):
            message = "`source` is a URL, but a worktree is made from a local folder, so set-up fails"
            yield Problem(source.span, message, "write `type: clone` and `url`")
    for plugin in facts.missing_plugins:
        yield Problem(
            plugin.span,
            f"the plugin {quote(plugin.value)} does not exist, so Vally stops before any trial",
            "write its path relative to this file; if a build writes it, list it under `generated` in `.evalgate.yaml`",
        )
