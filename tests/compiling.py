"""Compile the kernels once before the tests, on all cores, so that no two processes compile the same."""

import compileall
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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
    # Where Python is told to write no bytecode, each new process would translate the project again.
    for package in ("shaining", "app"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)


def _run(call):
    script = f"import gc; gc.disable(); from shaining.measuring.warming import *; {call}"
    subprocess.run([sys.executable, "-c", script], check=True)
