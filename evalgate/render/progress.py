"""Shows how far a long run has come."""

import shutil
import time
from typing import TextIO

from evalgate.base.wording import visible
from evalgate.render.workflow import defuse

_QUIET_SECONDS = 2
_SECONDS_BETWEEN_LOG_LINES = 10


class ProgressLine:
    """One line that a terminal redraws, or now and then a new line in a log. A short run shows nothing."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.is_terminal = stream.isatty()
        self.shown = ""
        self.due = time.monotonic() + _QUIET_SECONDS

    def show(self, text: str) -> None:
        if text == self.shown or time.monotonic() < self.due:
            return
        self.shown = text
        if self.is_terminal:
            self.stream.write("\r\x1b[K" + visible(text)[: shutil.get_terminal_size().columns - 1])
        else:
            self.stream.write(defuse(visible(text)) + "\n")
            self.due = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES
        self.stream.flush()

    def close(self) -> None:
        if self.is_terminal and self.shown:
            self.stream.write("\r\x1b[K")
            self.stream.flush()
