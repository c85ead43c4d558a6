"""Compile the kernels once before the tests, on all cores, so that no two processes compile the same."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

# Each compiles other kernels than the rest. The longest come first.
_PARTS = (
    "warm_metrics()",
    "warm_features(); warm_generator()",
    "warm_miner(MINERS['inductive'])",
    "warm_miner(MINERS['ilp'])",
)


def compile_kernels(processes):
    with ThreadPoolExecutor(processes) as pool:
        list(pool.map(_run, _PARTS))
    _run("warm_all()")


def _run(call):
    subprocess.run([sys.executable, "-c", f"from shaining.measuring.warming import *; {call}"], check=True)
