"""How a run starts and ends: never with a traceback, and without the interpreter's slow tidying up."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from evalgate.base.errors import FatalError
from evalgate.base.wording import visible

CANNOT_CHECK = 2
INTERRUPTS = (signal.SIGINT, signal.SIGTERM)


def reason_for(error: Exception) -> str:
    """One line with cause and remedy."""
    if isinstance(error, FatalError):
        return visible(str(error))
    if isinstance(error, OSError):
        return visible(f"{error}; check the path, its permissions and the free space")
    if os.environ.get("EVALGATE_DEBUG"):
        raise error
    return visible(f"internal error ({error!r:.300}); please report it, with the output under EVALGATE_DEBUG=1")


def run_and_exit(main: Callable[[], int]) -> NoReturn:
    gc.disable()  # A run makes millions of objects and almost no cycles.
    raise_at_interrupts()
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()  # either may be closed
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write CRLF, which corrupts the commands of `verdict --split` in a POSIX shell.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        status = main()
        sys.stdout.flush()
    except BrokenPipeError:
        status = 128 + 13
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except Exception as error:
        status = CANNOT_CHECK
        with suppress(OSError):
            print(f"evalgate: {reason_for(error)}", file=sys.stderr)
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(status)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """An interrupt takes effect when the block ends."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, INTERRUPTS)


def raise_at_interrupts() -> None:
    """Only the first SIGINT or SIGTERM raises KeyboardInterrupt. A second would cut the tidying up short."""

    def interrupt(*_: object) -> NoReturn:
        for number in INTERRUPTS:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in INTERRUPTS:
        signal.signal(number, interrupt)
