"""Whole-process time and memory. Memory is read from /proc, so this needs Linux."""

import statistics
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sandbox import CLEAN_ENVIRONMENT


class Command(NamedTuple):
    words: list
    folder: Path
    variables: dict | None = None

    def start(self):
        environment = CLEAN_ENVIRONMENT | (self.variables or {})
        return subprocess.Popen(
            self.words, cwd=self.folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.mebibytes:.0f} MiB"


def measure(commands, runs):
    """The commands take turns, so that a busy spell slows them all alike."""
    memory = [peak_memory(command) for command in commands]  # which also brings the files into the page cache
    rounds = [[seconds(command) for command in commands] for _ in range(runs)]
    medians = map(statistics.median, zip(*rounds, strict=True))
    return [Cost(*each) for each in zip(medians, memory, strict=True)]


def seconds(command):
    started = time.perf_counter()
    if command.start().wait() not in (0, 1):
        raise SystemExit(f"{command.words} could not run in {command.folder}")
    return time.perf_counter() - started


def peak_memory(command):
    """Of the process and all its children together, with shared pages counted once."""
    process, peak = command.start(), 0
    while process.poll() is None:
        peak = max(peak, kibibytes(process.pid))
        time.sleep(0.002)
    return peak / 1024


def kibibytes(pid):
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0])
        return own + sum(map(kibibytes, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return 0
