"""How a test sets the pace of work in another process, so that nothing depends on the machine's speed.

The two sides talk through files in the folder that the environment variable TEST_PACING names.
"""

import ctypes
import fcntl
import os
import signal
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

# Only a test that is failing waits this long. It is less than a miner's default limit of time.
PATIENCE_SECONDS = 240


def until(condition, seconds=PATIENCE_SECONDS, pause=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s.")
        time.sleep(pause)
    return value


def _file(name):
    return Path(os.environ["TEST_PACING"], name)


class Gate:
    """Counts the calls of `pass_gate` in all processes, and can hold them up. It is open at first."""

    def __init__(self):
        _file("calls").write_text("")
        self.open()

    @property
    def calls(self):
        """The name and the process id of each call that has arrived, whether or not it has passed."""
        return [(name, int(pid)) for name, pid in map(str.split, _file("calls").read_text().splitlines())]

    def close(self, after=0):
        """Hold up each call but the first `after`, which are counted from the start of the test."""
        _file("draft").write_text(str(after))
        _file("draft").replace(_file("allowed"))

    def open(self):
        self.close(after=10**9)


def pass_gate(name):
    if not _file("allowed").exists():
        return
    with _file("calls").open("a+") as calls:
        fcntl.flock(calls, fcntl.LOCK_EX)
        calls.seek(0)
        earlier = len(calls.readlines())
        calls.write(f"{name} {os.getpid()}\n")
    while earlier >= int(_file("allowed").read_text()):
        time.sleep(0.01)


@contextmanager
def stopped_clock():
    """For the limits that this process enforces, a worker's time passes only in `spend` and `hang`."""
    from shaining.execution import worker

    watched, receive = threading.local(), worker.Worker._receive

    def watching(self, process, *arguments):
        watched.pid = process.pid
        return receive(self, process, *arguments)

    def monotonic():
        pid = getattr(watched, "pid", None)
        if _file(f"hangs-{pid}").exists():
            return time.monotonic()
        return spent.stat().st_size if (spent := _file(f"spent-{pid}")).exists() else 0

    with (
        patch.object(worker.Worker, "_receive", watching),
        patch.object(worker, "time", SimpleNamespace(monotonic=monotonic)),
    ):
        yield


def spend(seconds):
    """Move this worker's stopped clock on by whole seconds, and let its supervisor look before and after."""
    time.sleep(0.02)
    with _file(f"spent-{os.getpid()}").open("a") as spent:
        spent.write("." * seconds)
    time.sleep(0.08)


def hang(*_):
    """Stay inside C for ever, with the interpreter's lock and deaf to signals, as a solver may."""
    _file(f"hangs-{os.getpid()}").touch()
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    while True:
        ctypes.PyDLL(None).pause()
