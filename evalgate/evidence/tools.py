"""`tool-calls` entries that look at an argument which some of the tools that they match do not have."""

from collections.abc import Iterator
from contextlib import suppress

from evalgate.base.errors import UndecidedError
from evalgate.evidence.facts import UnfitTool
from evalgate.vally.grading.static import TOOL_LISTS, tool_name
from evalgate.vally.model.suite import Suite
from evalgate.vally.patterns.regex import InvalidRegexError, RegexEngine

# The tools of Copilot, which is Vally's own executor.
SHELLS = ("bash", "powershell")
_SHELL_HELPERS = tuple(f"{verb}_{shell}" for verb in ("read", "write", "stop", "list") for shell in SHELLS)
_OTHERS = ("apply_patch", "web_fetch", "web_search", "skill", "task", "report_intent")
_TOOLS_WITHOUT = {
    "command": (*_SHELL_HELPERS, "view", "create", "edit", "grep", "glob", *_OTHERS),
    "path": (*SHELLS, *_SHELL_HELPERS, *_OTHERS),
}


def unfit_tools(suite: Suite, engine: RegexEngine) -> Iterator[UnfitTool]:
    graders = (grader for grader in suite.graders if grader.type == "tool-calls")
    for entry in (entry for grader in graders for key in TOOL_LISTS for entry in grader.items(key)):
        name = tool_name(entry)
        for argument, tools in _TOOLS_WITHOUT.items() if name.text else ():
            with suppress(InvalidRegexError, UndecidedError):  # both are reported for the pattern itself
                if entry.get(argument) and (tool := next((t for t in tools if engine.search(name.value, t)), None)):
                    yield UnfitTool(name, argument, tool)
                    break
