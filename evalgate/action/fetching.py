"""Fetches that outlast a passing fault, and that say why they failed."""

import re
import time
from collections.abc import Callable, Sequence

from evalgate.action import certificates
from evalgate.base import limits
from evalgate.base.errors import FatalError
from evalgate.base.wording import quote
from evalgate.repo.git import Git

_ABSENT = re.compile("not our ref|couldn't find remote ref|no such remote ref|unadvertised object")
_LASTING_FAULTS = {
    "Authentication failed|could not read Username|error: 40[134]|repository .* not found|not appear to be a git": (
        "give the job `contents: read`, or check out with `fetch-depth: 0`"
    ),
    "certificate": certificates.REMEDY,
}


class FetchError(FatalError):
    """The remote could not be asked, so nothing is known about what it has."""


def fetch(git: Git, remotes: Sequence[str], arguments: Sequence[str], meanwhile: Callable[[], None]) -> bool:
    """False if the remote does not have what is asked for. If all remotes fail, the first one's reason counts."""
    attempt = 1
    while remotes:
        failures = []
        for remote in remotes:
            running = git.start("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", remote, *arguments)
            meanwhile()
            result = running.result(timeout=limits.FETCH_SECONDS)
            if result.ok:
                return True
            failures.append(result)
        errors, reason = failures[0].errors, quote(failures[0].reason, 300)
        if _ABSENT.search(errors):
            break
        for pattern, remedy in _LASTING_FAULTS.items():
            if re.search(pattern, errors):
                raise FetchError(f"a commit that is needed could not be fetched ({reason}); {remedy}")
        if attempt == limits.NETWORK_TRIES:
            raise FetchError(f"fetching from the git server failed {attempt} times ({reason}); run the job again")
        time.sleep(attempt)
        attempt += 1
    return False
