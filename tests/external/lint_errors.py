"""Reads an error of `vally lint`, to tell whether a finding is of its kind and at its place."""

import re

import yaml

# The rules that can stand for an error, by a pattern for "code: path: message". The first that fits counts.
KINDS = {
    r"Map keys must be unique": {"duplicate-key"},
    r" at line \d+, column": {"yaml-syntax"},
    r"Duplicate stimulus names|stimuli\[\d+\]: duplicate name": {"duplicate-stimulus-name"},
    r"unknown top-level field 'config'": {"config-alias"},
    r"unknown field 'timeout'": {"stimulus-timeout", "vally-schema"},
    r"^grading-file-dest-unconfined": {"unsafe-path", "vally-schema"},
    r"^undefined-param": {"param-undefined"},
    r"^unknown-grader-type": {"unknown-grader"},
    r"^environment-file-not-found": {"fixture-missing"},
    r"^environment-file-missing-field: \S+dest:|\.dest must be a non-empty|dest\?\.trim": {"fixture-dest-missing"},
    r"Invalid regular expression|[Ii]nvalid regex": {"regex-invalid"},
    r"^invalid-grader-config": {"grader-config", "vally-schema"},
    r"": {"vally-schema"},
}
# Where the errors that give no path are.
PATHS = {
    r"at least one stimulus|Duplicate stimulus names": "stimuli",
    r"^param ": "params",
    r"name_suffix template": "name_suffix",
}
POINTS_AT_ITEM_OF = {"grader-config": "graders", "unknown-grader": "graders", "fixture-dest-missing": "files"}
_FOR_PYYAML = str.maketrans("\x01\x85", "__")  # Vally reads these as letters
_KEY = r'\["([^"]*)"\]|\[(\d+)\]|([^.\[]+)'
_OWNER = r"(?:(stimuli\[\d+\])(?: \(.*?\))?: )?"
_PATH = r"""'?((?:\w|\.\w|\[\d+\]|\["[^"]*"\])*)"""
_UNKNOWN_KEY = r"""(?s)unknown (?:top-level )?(?:field|key) (?:'(.*?)'(?: \(allowed|\.$)|"(.*?)"\. Allowed)"""


def is_same_defect(error, finding, texts):
    """`texts` are the suite's files by name."""
    described = "{code}: {path}: {message}".format(**error).translate(_FOR_PYYAML)
    if "name_suffix" in finding["message"] and described.startswith("undefined-param"):
        return True  # Vally blames the spec for a placeholder in the suffix, and evalgate the line that has it
    name = _file_of(described)
    text = texts[name].translate(_FOR_PYYAML)
    stated = [int(line) for line in re.findall(r" at line (\d+), column", described)]
    rules = next(rules for pattern, rules in KINDS.items() if re.search(pattern, described))
    try:
        root = yaml.compose(text, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as slip:  # two parsers can stop at different ends of it
        rules = rules | {"yaml-syntax"}
        stated += [mark.line + 1 for mark in (slip.context_mark, slip.problem_mark) if mark]
    if "\n" in described and "Invalid param placeholder" in described:  # Vally fills in params before it parses
        rules = rules | {"yaml-syntax"}
    if finding["rule"] not in rules or not finding["path"].endswith(f"/{name}"):
        return False
    if stated:  # Vally counts the end of a line where evalgate counts the start of the next
        return min(stated) - 1 <= finding["line"] <= max(stated) + 1
    if placeholder := re.search(
        r"(?:^undefined-param: .*|Invalid param) [Pp]laceholder '?(\$\{.*?\})", described, re.S
    ):
        spans = (found.span() for found in re.finditer(re.escape(placeholder[1]), text))
        return any(text.count("\n", 0, start) < finding["line"] <= text.count("\n", 0, end) + 1 for start, end in spans)
    keys = _keys_of(error["path"].translate(_FOR_PYYAML), error["message"].translate(_FOR_PYYAML))
    other = re.search(r"overlaps agent-visible (\S+):", described)  # the defect may lie in either of the two
    if other and finding["line"] in _lines_of(_keys_of(other[1], ""), root, text):
        return True
    if (owner := POINTS_AT_ITEM_OF.get(finding["rule"])) in keys:
        keys = keys[: keys.index(owner) + 2]
    return finding["line"] in _lines_of(keys, root, text)


def _file_of(described):
    if re.search(r"^invalid-params-file|name_suffix template", described):
        return "eval.params.yaml"
    return ".vally.yaml" if re.search(r"\.vally\.yaml: |Invalid config: ", described) else "eval.yaml"


def _keys_of(path, message):
    message = re.sub(r"^(?:\S*\.yaml: |eval spec: |Invalid config: )+", "", message)
    if param := re.match(r"param '(\w+(?:\[\d+\])?)", message):
        path = f"params.{param[1]}"
    elif not path or path.startswith("/"):
        named = (path for pattern, path in PATHS.items() if re.search(pattern, message))
        path = next(named, None) or ".".join(filter(None, re.match(_OWNER + _PATH, message).groups()))
    keys = [int(index) if index else quoted or plain for quoted, index, plain in re.findall(_KEY, path)]
    if unknown := re.search(_UNKNOWN_KEY, message):
        keys = [*(key for key in keys if key != "unknown"), unknown[1] or unknown[2] or ""]
    return keys[:-1] if "duplicate criterion name" in message else keys


def _lines_of(keys, node, text):
    """Of the deepest entry on the path that exists. PyYAML finds it, so evalgate's reader has no say."""
    first, last = 1, text.count("\n") + 1
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            spellings = (key, "agent_environment") if key == "environment" else (key,)
            entries = [(name.start_mark.line, value) for name, value in node.value if name.value in spellings]
        else:
            items = node.value if isinstance(node, yaml.SequenceNode) else []
            entries = [(item.start_mark.line, item) for index, item in enumerate(items) if index == key]
        if not entries:
            break
        line, node = entries[-1]
        if node.tag.endswith(":null") and isinstance(key, str):  # evalgate may say that its mapping lacks the key
            return range(first, line + 2)
        first, last = line + 1, max(_last_line(node), line + 1)
    return range(first, last + 1)


def _last_line(node):
    """A block's own end mark is at the start of whatever follows it."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return node.end_mark.line + 1
    return _last_line(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
