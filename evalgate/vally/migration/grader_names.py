"""New names for the graders whose names Vally refuses from 0.16 on."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from evalgate.readers.node import Node
from evalgate.vally.schema.graders import GRADER_TYPES

_LONGEST = 60
_VALID = f"[a-z0-9][a-z0-9-]{{0,{_LONGEST - 1}}}"


def new_names(graders: Sequence[Node]) -> dict[Node, str]:
    """By the node of each refused name. The first grader to have a valid name keeps it."""
    named = [(name, str(each.value_of("type"))) for each in graders if (name := each.get("name"))]
    types = Counter(str(grader.value_of("type")) for grader in graders) if named else Counter()
    taken, refused = set(), []
    for name, kind in named:
        is_anothers_type = types[name.text or ""] > (kind == name.text)
        if re.fullmatch(_VALID, name.text or "") and name.text not in taken and not is_anothers_type:
            taken.add(name.value)
        elif type(name.value) in (str, int, float, bool):
            refused.append((name, _kebab_case(str(name.value)) or _kebab_case(kind) or "grader"))
    taken.update(types, GRADER_TYPES)

    names: dict[Node, str] = {}
    last_number: Counter[str] = Counter()
    for name, stem in refused:
        candidate = stem
        while candidate in taken:
            last_number[stem] += 1
            suffix = f"-{last_number[stem] + 1}"
            candidate = stem[: _LONGEST - len(suffix)].rstrip("-") + suffix
        taken.add(candidate)
        names[name] = candidate
    return names


def _kebab_case(text: str) -> str:
    unaccented = "".join(char for char in unicodedata.normalize("NFKD", text[:500]) if not unicodedata.combining(char))
    words = re.findall("[a-z0-9]+", re.sub("(?<=[a-z0-9])(?=[A-Z])", "-", unaccented).casefold())
    return "-".join(words)[:_LONGEST].rstrip("-")
