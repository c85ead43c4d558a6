"""What the executor tests send to the workers. It imports little, since each new process loads it."""

import ctypes
import os
import resource
from pathlib import Path


def call(function, worker):
    return worker.call(function)


def hang_in_c(*_):
    # PyDLL keeps the interpreter lock, and the loop outlasts any signal.
    while True:
        ctypes.PyDLL(None).sleep(1000)


def eat_memory(*_):
    held = [b"x" * (20 << 20) for _ in range(25)]
    hang_in_c(held)


def segfault(*_):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(0)


def sign(folder):
    Path(folder, str(os.getpid())).touch()


def sign_and_hang(folder):
    sign(folder)
    hang_in_c()


def hang_only_the_first_time(folder):
    first = not os.listdir(folder)
    sign(folder)
    return hang_in_c() if first else "finished"


def keep(log):
    return log


def cases(run):
    return run.output.n_cases
