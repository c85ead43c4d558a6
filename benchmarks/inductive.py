"""The Inductive Miners: their trees beside pm4py's on thousands of logs, and their time on hard logs.

python -m benchmarks.inductive [trees] [speed]
"""

import gc
import random
import sys
from collections import Counter
from collections.abc import Iterable
from functools import partial

import numpy as np

from benchmarks.peers.logs import generated, published, some_cases
from benchmarks.peers.timing import capped, timed
from shaining.logs import Log
from shaining.miners.inductive import discover
from shaining.models import as_model
from tests.miners.inductive_cases import pm4py_tree, skipping, some_noise, structured, unstructured, wide

SEED = 1  # the tests use 0


def compare_trees(title: str, logs: Iterable[Log], cap: float | None = None) -> int:
    """Each log without noise and with some. Returns the number of trees that differ."""
    rng, tally = random.Random(SEED), Counter[str]()
    for log in logs:
        tally["logs"] += 1
        for noise in (0, some_noise(rng)):
            oracle = partial(partial, pm4py_tree, noise=noise)
            theirs = capped(oracle, log, cap)[0] if cap else oracle(log)()
            equal = theirs == discover(log, noise)
            tally["pm4py stopped" if theirs is None else "trees equal" if equal else "differ"] += 1
    outcomes = ("logs", "trees equal", "differ", "pm4py stopped")
    print(f"{title}:", ", ".join(f"{tally[outcome]} {outcome}" for outcome in outcomes), flush=True)
    return tally["differ"]


def small_part(log: Log, rng: np.random.Generator) -> Log:
    """Up to 40 cases and 12 activities, which pm4py mines in moments."""
    part = some_cases(log, int(rng.integers(5, 41)), rng)
    kept = {part.activities[code] for code in rng.permutation(len(part.activities))[:12]}
    return Log.from_variants(([name for name in trace if name in kept], n) for trace, n in part.variants())


def trees() -> None:
    rng, real, n_different = random.Random(SEED), published("real") + published("corpus"), 0
    for kind, n in ((unstructured, 1500), (skipping, 1500), (structured, 1500), (wide, 20)):
        n_different += compare_trees(f"random, {kind.__name__}", (kind(rng) for _ in range(n)))
    picks = np.random.default_rng(SEED)
    n_different += compare_trees("parts of real logs", (small_part(log, picks) for log in real * 50))
    n_different += compare_trees("logs of the study", generated(100), cap=0.5)
    n_different += compare_trees("whole real logs", real, cap=3)
    if n_different:
        sys.exit(f"{n_different} trees differ")


def prefixes(n: int) -> Log:
    events = np.concatenate([np.arange(length) for length in range(1, n + 1)])
    return Log.from_codes([f"a{at}" for at in range(n)], events, np.cumsum(np.arange(n + 1)))


def mine_and_convert(log: Log, noise: float) -> tuple[float, float]:
    """Seconds to mine, and to make every form of the model that the metrics use."""
    tree, mining = timed(partial(discover, log, noise))
    _, converting = timed(lambda: ((model := as_model(tree)).diagram, model.compact_net))
    return mining, converting


def speed() -> None:
    groups = {"logs of the study, mean": generated(1000)}
    groups |= {str(log): [log] for log in published("corpus") if len(log.activities) > 100}
    groups |= {f"the prefixes of {n} activities": [prefixes(n)] for n in (500, 1000)}
    for n in (2000, 4000, 8000):
        groups[f"one sequence of {n} activities"] = [Log.from_traces([map(str, range(n))])]
    for n in (250_000, 500_000, 1_000_000):
        groups[f"s(abcd)*e, {n} events"] = [Log.from_traces(["s" + "abcd" * (n // 4) + "e"])]
    mine_and_convert(prefixes(3), 0)
    gc.freeze()
    for title, logs in groups.items():
        for noise in (0, 0.2):
            mining, converting = 1000 * np.mean([mine_and_convert(log, noise) for log in logs], axis=0)
            print(f"{title}, noise {noise}: {mining:.2f} ms to mine, {converting:.2f} ms to convert")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("trees", "speed"):
        {"trees": trees, "speed": speed}[name]()
