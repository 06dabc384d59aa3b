"""The pool gives what a loop would give, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time

import pytest

from evalgate.base import parallel
from evalgate.base.errors import FatalError
from evalgate.base.parallel import parallel_map
from evalgate.repo.git import Git
from evalgate.repo.tree import CommitTree

WAITING_WORKERS = """
import multiprocessing, os, time
from evalgate.base import parallel, process
from evalgate.repo.scratch import scratch_folder

parent, each_has_an_item = os.getpid(), multiprocessing.get_context("fork").Barrier(3)

def wait(item):
    each_has_an_item.wait()
    if os.getpid() == parent:
        return
    with scratch_folder() as folder:
        open(f"{folder}/{os.getpid()}", "w").close()
        time.sleep(60)

parallel._cores = lambda: 3
process.run_and_exit(lambda: parallel.parallel_map(wait, range(3), worth_a_worker=1))
"""


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "_cores", lambda: 2)


def pid_after_a_while():
    time.sleep(0.002)
    return os.getpid()


def test_workers_keep_the_order_and_are_waited_for():
    values = parallel_map(lambda item: (item, pid_after_a_while()), range(601))
    assert [item for item, _ in values] == list(range(601))
    [worker] = {pid for _, pid in values} - {os.getpid()}
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_a_few_items_start_no_worker():
    assert set(parallel_map(lambda _: pid_after_a_while(), range(20))) == {os.getpid()}


def test_the_first_error_is_raised():
    def refuse(item):
        if item > 20:
            raise FatalError(str(item))

    with pytest.raises(FatalError, match=r"^21$"):
        parallel_map(refuse, range(100))


def test_each_worker_has_its_own_git(repo):
    for number in range(200):
        repo.write(f"files/{number}", str(number))
    tree = CommitTree(Git(str(repo.root)), repo.commit())
    assert tree.read("files/0", 9) == b"0"
    assert parallel_map(lambda number: int(tree.read(f"files/{number}", 9)), range(200)) == list(range(200))
    assert tree.read("files/1", 9) == b"1"


@pytest.mark.parametrize(
    ("target", "number", "status"),
    [
        ("group", signal.SIGINT, 130),
        ("parent", signal.SIGTERM, 130),
        ("parent", signal.SIGKILL, -signal.SIGKILL),
        ("worker", signal.SIGKILL, 2),
    ],
)
def test_a_signal_ends_every_worker(tmp_path, target, number, status):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", WAITING_WORKERS]
    process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True)
    while len(marks := list(tmp_path.glob("*/*"))) < 2 and process.poll() is None:
        time.sleep(0.01)
    os.kill({"group": -process.pid, "parent": process.pid, "worker": int(marks[0].name)}[target], number)
    errors = process.communicate(timeout=30)[1]  # which ends when the last worker has closed the pipe
    assert process.returncode == status
    if target == "worker":
        assert (errors.count("\n"), "a worker was killed" in errors) == (1, True)
    else:
        assert (errors, list(tmp_path.iterdir())) == ("", [])
