"""Seeded slips, of the kinds that people make, in data and in text."""

import copy
import json

import yaml

VALUES = [
    *(None, True, False, 0, 1, -1, 2, 0.5, 1.5, 300, "", " ", "x", "true", "5m", "0s", "1h30m", ".", "x/", "..", "*"),
    *("(", "(?i)", "${NOPE}", "${N=2}", "${A:-b}", "$${HOME}", "parent", "assets", "prompt", "bash", "mock"),
    *(
        [],
        {},
        ["x"],
        [""],
        [1],
        [None],
        ["x", "x"],
        [["x"]],
        [{}],
        {"x": "y"},
        {"x": 1},
        {"name": "x"},
        [{"name": "x"}],
    ),
]
CHARACTERS = [
    *" \t\n:-#'\"[]{},&*!|>%@?\\$`",
    ": ",
    "- ",
    " #",
    "\n  ",
    "\r\n",
    "\u00e9",
    "\U0001f600",
    "\x85",
    "\x01",
    "---\n",
]


def places(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def mutate_data(data, random):
    data = copy.deepcopy(data)
    everywhere = list(places(data))
    holder, key = random.choice(everywhere)
    other, other_key = random.choice(everywhere)
    kind = random.randrange(10)
    if kind < 5:
        holder[key] = copy.deepcopy(random.choice(VALUES))
    elif kind == 5:
        del holder[key]
    elif kind == 6:
        holder[key] = copy.deepcopy(other[other_key])
    elif isinstance(holder, list):
        holder.append(copy.deepcopy(holder[key]))
    elif kind == 7:
        holder[key[:-1]] = holder.pop(key)
    else:
        holder[str(other_key)] = copy.deepcopy(other[other_key])
    return data


def mutate_text(text, random):
    at = random.randrange(len(text))
    lines = text.splitlines(keepends=True)
    line = random.randrange(len(lines))
    kind = random.randrange(8)
    if kind < 3:
        return text[:at] + random.choice(CHARACTERS) + text[at:]
    if kind == 3:
        return text[:at] + text[at + 1 :]
    lines[line] = random.choice(
        [
            "",
            lines[line] * 2,
            f" {lines[line]}",
            f"  {lines[line]}",
            lines[line][1:],
            lines[line][2:],
            f"\t\n{lines[line]}",
        ]
    )
    return "".join(lines)


def as_yaml(data, random):
    style = random.choice([False, False, None, "json"])
    if style == "json":
        return json.dumps(data, indent=1)
    return yaml.dump(
        data, Dumper=yaml.CSafeDumper, default_flow_style=style, sort_keys=False, width=random.choice([60, 1000])
    )
