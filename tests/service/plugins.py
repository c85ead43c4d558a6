"""Miners and metrics that the test servers load as entry points. They are quick, or fail in one way each."""

import ctypes
import os
import time
from pathlib import Path

from shaining.models import Model, Net, Transition

MINERS = ("flower", "dawdling", "hanging", "greedy", "crashing", "raising")
METRICS = ("steps", "weight")


def flower(log):
    """Any activity at any time."""
    loops = tuple(Transition(name, ((1, 1),), ((1, 1),)) for name in log.activities)
    ends = (Transition(None, ((0, 1),), ((1, 1),)), Transition(None, ((1, 1),), ((2, 1),)))
    return Model(Net(3, loops + ends, ((0, 1),), ((2, 1),)))


def _note(log):
    if ledger := os.environ.get("TEST_LEDGER"):
        with open(ledger, "a") as file:
            file.write(f"{log.id} {os.getpid()}\n")


def dawdling(log):
    """Slow enough to be interrupted. Each call leaves a line in the ledger."""
    _note(log)
    time.sleep(float(os.environ.get("TEST_DAWDLE", "0.05")))
    return flower(log)


def hanging(log):
    """Spins inside C, where Python's signal handlers never run."""
    _note(log)
    sum(range(1 << 62))


def greedy(log):
    held = []
    for _ in range(100):
        held.append(b"x" * (20 << 20))
        time.sleep(0.01)


def crashing(log):
    ctypes.string_at(0)


def raising(log):
    raise ValueError("no model today")


def steps(run):
    return len(run.model.net.transitions)


def weight(run):
    return run.log.n_events / run.log.n_cases


def install(folder: Path) -> Path:
    """A distribution in this folder, which a server finds on its PYTHONPATH."""
    described = folder / "test_plugins-1.dist-info"
    described.mkdir(parents=True, exist_ok=True)
    (described / "METADATA").write_text("Metadata-Version: 2.1\nName: test-plugins\nVersion: 1\n")
    (described / "entry_points.txt").write_text(
        "".join(
            f"[shaining.{group}]\n" + "".join(f"{name} = {__name__}:{name}\n" for name in names)
            for group, names in (("miners", MINERS), ("metrics", METRICS))
        )
    )
    return folder
