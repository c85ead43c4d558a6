import os
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from shaining.execution import Limits, LocalExecutor, Worker, WorkerFailure, calling
from tests.pacing import until

pytestmark = pytest.mark.fresh_workers


def test_a_program_that_a_miner_starts_counts_toward_its_memory():
    greedy = [sys.executable, "-c", "import time; held = b'x' * (500 << 20); time.sleep(600)"]
    with pytest.raises(WorkerFailure) as failure:
        Worker().call(partial(subprocess.run, greedy), Limits(memory_mb=300))
    assert failure.value.cause == "memory"


def test_a_spare_process_ends_once_it_is_idle_and_starts_again_on_demand(monkeypatch):
    monkeypatch.setattr("shaining.execution.local._SPARE_IDLE_SECONDS", 0.1)
    with LocalExecutor(1) as executor:
        busy = executor.submit(calling(partial(time.sleep, 600)))
        until(busy.running)
        spare = executor.submit(calling(os.getpid), urgent=True).result()
        until(lambda: not psutil.pid_exists(spare))
        assert executor.submit(calling(os.getpid), urgent=True).result() != spare


def test_a_worker_starts_without_a_word_on_the_terminal(capfd):
    with LocalExecutor(1) as executor:
        assert executor.submit(calling(os.getpid)).result() != os.getpid()
    assert capfd.readouterr().err == ""
