"""Miners and metrics that the test servers load as entry points. They are quick, or fail in one way each."""

import ctypes
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from shaining import Estimate, metrics, miners
from shaining.models import Model, Net, Transition
from tests.pacing import hang, pass_gate

MINERS = ("freely", "dawdling", "hanging", "greedy", "crashing", "raising")
METRICS = ("steps", "weight", "guess")


def freely(log):
    """Any activity at any time."""
    loops = tuple(Transition(name, ((1, 1),), ((1, 1),)) for name in log.activities)
    ends = (Transition(None, ((0, 1),), ((1, 1),)), Transition(None, ((1, 1),), ((2, 1),)))
    return Model(Net(3, loops + ends, ((0, 1),), ((2, 1),)))


def dawdling(log):
    """Waits for as long as the test keeps its `gate` closed."""
    pass_gate(log.id)
    return freely(log)


def hanging(log):
    pass_gate(log.id)
    hang()


def greedy(log):
    held = [b"x" * (20 << 20) for _ in range(40)]
    # It does not call `hang`, so that on a stopped clock only its memory can end it.
    time.sleep(3600)
    return held


def crashing(log):
    ctypes.string_at(0)


def raising(log):
    raise ValueError("no model today")


def steps(run):
    return len(run.model.net.transitions)


def weight(run):
    return run.log.n_events / run.log.n_cases


def guess(run):
    """The number of activities. An even one is an estimate, which has only a lower bound."""
    n = len(run.log.activities)
    return n if n % 2 else Estimate(n, n - 0.5)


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


@contextmanager
def installed(folder: Path):
    """This process and its new workers find the distribution in `folder`, until the block ends."""
    with ExitStack() as stack:
        stack.enter_context(patch.object(sys, "path", [*sys.path, str(folder)]))
        for registry in (miners.MINERS, metrics.METRICS):
            stack.enter_context(patch.dict(vars(registry)))
            # A registry reads the entry points when it has no parts yet.
            vars(registry).pop("_parts", None)
        yield
