"""The CPU time of discovery: that of this process, and of the programs that it has waited for."""

import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager

_left_out = 0.0


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() - _left_out + (children.ru_utime + children.ru_stime)


@contextmanager
def only_programs_count() -> Iterator[None]:
    """Leave this process's CPU time out of the discovery time, while it only serves a miner's program."""
    global _left_out
    began = time.process_time()
    try:
        yield
    finally:
        _left_out += time.process_time() - began
