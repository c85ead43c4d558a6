import subprocess
import sys
from functools import partial

import pytest

from shaining.execution import Limits, Worker, WorkerFailure


def test_a_program_that_a_miner_starts_counts_toward_its_memory():
    greedy = [sys.executable, "-c", "import time; held = b'x' * (500 << 20); time.sleep(60)"]
    with pytest.raises(WorkerFailure) as failure:
        Worker().call(partial(subprocess.run, greedy), Limits(seconds=30, memory_mb=300))
    assert failure.value.cause == "memory"
