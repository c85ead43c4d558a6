"""Time both sides of a comparison, the peer's under a cap."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import psutil

from shaining.logs import Log

LEAST_LOGS = 50
_POLL_SECONDS = 0.02

# A side prepares its input from a log, and returns the call that is timed.
Side = Callable[[Log], Callable[[], Any]]


class Comparison(NamedTuple):
    """Our side gives None where it proves that there is no value, and theirs where it gives up."""

    title: str
    logs: list[Log]
    ours: Side
    theirs: Side
    cap: float
    same: Callable[[Any, Any], bool] | None = None
    intake: Side | None = None  # a call in which the peer only takes the log in; its time is subtracted
    repeats: int = 1  # the least time counts


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    started = time.process_time()
    return call(), time.process_time() - started


def capped(side: Side, log: Log, cap: float, repeats: int = 1) -> tuple[Any, float]:
    """In a fork of this warm process, which is killed once its calls have used their CPU time.

    It is watched from outside, since with a CPU timer of its own its clock would move only in ticks of 4 ms.
    """

    def run() -> None:
        # Ebi prints the models that it finds.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        call = side(log)
        theirs.send(time.process_time())
        theirs.send(_quickest(timed(call) for _ in range(repeats)))

    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    theirs.close()
    try:
        deadline, process = ours.recv() + cap * repeats, psutil.Process(child.pid)
        while not ours.poll(_POLL_SECONDS):
            if sum(process.cpu_times()[:2]) > deadline:
                return None, cap
        return ours.recv()
    except EOFError:
        child.join()
        # Ebi's infrequent miner panics on some logs. It is charged no time for those.
        if child.exitcode == -signal.SIGABRT:
            return None, 0
        raise RuntimeError(f"The peer failed on {log}.") from None
    finally:
        child.kill()
        child.join()


def _quickest(runs: Iterable[tuple[Any, float]]) -> tuple[Any, float]:
    return min(runs, key=lambda run: run[1])


def compare(comparison: Comparison, patience: float = 1) -> str:
    title, logs, ours, theirs, cap, same, intake, repeats = comparison
    assert len(logs) >= LEAST_LOGS, f"{title} has only {len(logs)} logs"
    cap *= patience
    # The first calls load the kernels. Ours all run first, since a process pays for each fork in page faults.
    for log in sorted(logs, key=lambda log: len(log.events))[:5]:
        ours(log)()
    our_runs = [_quickest(timed(ours(log)) for _ in range(repeats)) for log in logs]
    their_runs = [capped(theirs, log, cap, repeats) for log in logs]
    our_times, their_times = (np.array([seconds for _, seconds in runs]) for runs in (our_runs, their_runs))
    if intake:
        their_times = np.maximum(their_times - [capped(intake, log, cap, repeats)[1] for log in logs], 0)
    answered = np.array([result is not None for result, _ in their_runs])
    ratios = their_times / our_times
    line = (
        f"{title}: {len(logs)} logs, {our_times.sum():.3f} s against {their_times.sum():.3f} s, "
        f"{their_times.sum() / our_times.sum():.1f} times; median ratio {np.median(ratios):.1f}; "
        f"peer capped at {cap:g} s or gave up on {(~answered).sum()}"
    )
    if answered.any():
        line += (
            f"; where it answers {their_times[answered].sum() / our_times[answered].sum():.1f} times, "
            f"least ratio {ratios[answered].min():.1f}"
        )
    if same:
        pairs = [(a, b) for (a, _), (b, _) in zip(our_runs, their_runs, strict=True)]
        equal = [same(a, b) for a, b in pairs if a is not None and b is not None]
        line += f"; {sum(equal)} equal, {len(equal) - sum(equal)} differ"
    return line
