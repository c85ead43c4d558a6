"""What the executor tests send to the workers. It imports little, since each new process loads it."""

import ctypes
import os
import resource
from pathlib import Path

from tests.pacing import hang, stopped_clock


def call(function, worker):
    return worker.call(function)


def on_stopped_clock(task, worker):
    with stopped_clock():
        return task(worker)


def eat_memory(*_):
    held = [b"x" * (20 << 20) for _ in range(25)]
    hang(held)


def segfault(*_):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(0)


def sign(folder):
    Path(folder, str(os.getpid())).touch()


def sign_and_hang(folder):
    sign(folder)
    hang()


def hang_only_the_first_time(folder):
    first = not os.listdir(folder)
    sign(folder)
    return hang() if first else "finished"


def keep(log):
    return log


def cases(run):
    return run.output.n_cases


def last_of(values):
    """Change the argument, as a careless miner may."""
    return values.pop()


def signed_cases(folder, run):
    with Path(folder, "calls").open("a") as calls:
        calls.write(".")
    return cases(run)
