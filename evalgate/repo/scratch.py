"""Folders for work that must leave nothing behind."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from evalgate.base.process import uninterrupted


@contextmanager
def scratch_folder() -> Iterator[str]:
    """Ctrl-C waits while it is made and while it is removed."""
    stack = ExitStack()
    try:
        with uninterrupted():
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="evalgate-"))
        yield folder
    finally:
        with uninterrupted():
            stack.close()
