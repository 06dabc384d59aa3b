"""Many missing fixtures under one folder, which usually have one cause: a set-up step makes them."""

import json
import posixpath
from collections.abc import Sequence

from evalgate.base.finding import Finding
from evalgate.base.paths import is_within, lineage
from evalgate.base.wording import quote
from evalgate.config.settings import CONFIG_FILE
from evalgate.vally.patterns.globs import parse_globs

MANY = 8
_FEW_NAMES = 4


def with_shared_hints(findings: Sequence[Finding]) -> list[Finding]:
    """The findings about such a folder are filed under it, and get one remedy that clears them all."""
    under: dict[str, list[int]] = {}
    for index, finding in enumerate(findings):
        for folder in lineage(posixpath.dirname(finding.absent)) if finding.absent else ():
            under.setdefault(folder, []).append(index)
    result = list(findings)
    for folder in sorted(filter(None, under), key=len, reverse=True):
        indexes = [index for index in under[folder] if result[index].filed_under is None]
        if len(indexes) >= MANY and (glob := _glob_for(folder, [findings[index] for index in indexes])):
            setting = quote(f"generated: [{json.dumps(glob, ensure_ascii=False)}]", 400)
            remedy = (
                f"if a set-up step makes these {len(indexes):,}, put {setting} in {quote(CONFIG_FILE)}; "
                "otherwise add them to git"
            )
            for index in indexes:
                result[index] = findings[index]._replace(help=remedy, filed_under=folder)
    return result


def _glob_for(folder: str, findings: list[Finding]) -> str | None:
    """The narrowest simple one. None if it would have to cover whole suites."""
    paths = {finding.absent for finding in findings if finding.absent}
    names = sorted(set(map(posixpath.basename, paths)))
    if len(names) <= _FEW_NAMES:
        depth = "" if set(map(posixpath.dirname, paths)) == {folder} else "**/"
        glob = f"{folder}/{depth}" + ("{" + ",".join(names) + "}" if names[1:] else names[0])
    elif any(is_within(finding.home, folder) for finding in findings):
        return None
    else:
        glob = f"{folder}/**"
    return glob if any(all(map(each.covers, paths)) for each in parse_globs([glob])) else None
