"""One pool of forked workers. They inherit all that is loaded, so only their results are pickled."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any
from weakref import WeakMethod
lazy import multiprocessing
lazy from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

from evalgate.base.errors import FatalError
from evalgate.base.process import INTERRUPTS, raise_at_interrupts, uninterrupted

_MOST_WORKERS = 8
_MOST_BATCHES = 250  # they wait in a pipe, which must not fill up
_SECONDS_TO_TIDY_UP = 20

_take_share: Callable[[], dict[int, Any]] | None = None
"""Set only inside a worker."""


def parallel_map[Item, Value](
    function: Callable[[Item], Value], items: Sequence[Item], *, worth_a_worker: int = 12
) -> list[Value]:
    """The same as `list(map(function, items))`. It uses a core per `worth_a_worker` items."""
    cores = min(_cores(), _MOST_WORKERS, len(items) // worth_a_worker)
    if cores < 2:
        return [function(item) for item in items]
    outcomes = _map_in_pool(lambda index: function(items[index]), len(items), cores - 1)
    if errors := [index for index, outcome in outcomes.items() if isinstance(outcome, Exception)]:
        raise outcomes[min(errors)]
    return [outcomes[index] for index in range(len(items))]


def before_fork(method: Callable[[], object]) -> None:
    """Call a method before workers are started, for as long as its object lives."""
    reference = WeakMethod(method)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lambda: (alive := reference()) and alive())


def _map_in_pool(task: Callable[[int], Any], count: int, workers: int) -> dict[int, Any]:
    """This process works too, which spares a fork. Each takes batches from one queue until it is empty."""
    size = count // _MOST_BATCHES + 1
    try:
        context = multiprocessing.get_context("fork")
        starts = context.SimpleQueue()
        taken = (index for start in iter(starts.get, None) for index in range(count)[start : start + size])
        take_share = partial(_outcomes, task, taken)
        pool = ProcessPoolExecutor(workers, context, _become_worker, (take_share,))
    except OSError, NotImplementedError:  # some sandboxes have no semaphores
        return _outcomes(task, range(count))
    for start in [*range(0, count, size), *[None] * (workers + 1)]:
        starts.put(start)
    others = set(multiprocessing.active_children())
    try:
        with uninterrupted():
            shares = [pool.submit(_work) for _ in range(workers)]
        outcomes = take_share()
        for share in shares:
            outcomes |= share.result()
    except BaseException as error:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
            worker.join(_SECONDS_TO_TIDY_UP)  # so that its scratch files are gone before this process is
            worker.kill()
        pool.shutdown(wait=False)
        if isinstance(error, BrokenProcessPool):
            raise FatalError("a worker was killed, perhaps for lack of memory; check fewer suites at once") from error
        raise
    pool.shutdown()
    starts.close()
    return outcomes


def _outcomes(task: Callable[[int], Any], indexes: Iterable[int]) -> dict[int, Any]:
    """The values, up to and with the first error."""
    outcomes = {}
    for index in indexes:
        try:
            outcomes[index] = task(index)
        except Exception as error:
            return outcomes | {index: error}
    return outcomes


def _become_worker(take_share: Callable[[], dict[int, Any]]) -> None:
    global _take_share
    _take_share = take_share
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    _die_at_interrupts()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, INTERRUPTS)


def _stop_with_parent() -> None:
    """A parent that is killed cannot stop its workers, and they would wait for it for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _work() -> dict[int, Any]:
    assert _take_share
    try:
        try:
            raise_at_interrupts()
            return _take_share()
        finally:
            _die_at_interrupts()
    except KeyboardInterrupt:
        os._exit(1)  # the pool would take the interrupt for a result, and carry on


def _die_at_interrupts() -> None:
    """Outside its work there is nothing to tidy up, and an exception could leave the pool's queues locked."""
    for number in INTERRUPTS:
        signal.signal(number, signal.SIG_DFL)


def _cores() -> int:
    return (os.process_cpu_count() or 1) if hasattr(os, "fork") else 1
