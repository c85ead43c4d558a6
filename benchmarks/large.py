"""Logs with hundreds of activities, and logs that are long or deep: wall-clock seconds on a warm worker.

python -m benchmarks.large             all parts
python -m benchmarks.large PART ...    some of them:
    bpic2015 ilp bpic2011 prefixes growth heuristics references
"""

import gzip
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import log2
from pathlib import Path
from typing import Any

from shaining import evaluate
from shaining.execution import Batch, Executor, Limits, LocalExecutor
from shaining.logs import Log
from shaining.logs.reading import read_log
from shaining.measuring.references import measure_references, reference_metrics
from shaining.metrics import DEFAULT_METRICS, QUALITY
from shaining.specs.precision import WHOLE_CASES

LOGS = Path(__file__).parents[2] / "shared/logs"
FAST_MINERS = ("inductive", "inductive-infrequent", "split")
SHOWN = ("fitness", "precision", "soundness", "exec_time")


def corpus(pattern: str) -> Iterator[tuple[str, Log]]:
    paths = sorted((LOGS / "corpus").glob(f"{pattern}.json.gz"))
    if not paths:
        sys.exit(f"{LOGS / 'corpus'} has no log {pattern}.")
    for path in paths:
        variants = json.loads(gzip.decompress(path.read_bytes()))["variants"]
        yield path.name.split(".")[0], Log.from_variants((v["activities"], v["count"]) for v in variants)


def timed(workers: Executor, log: Log, miner: str, **options: Any) -> tuple[float, str]:
    """The seconds of mining and measuring under the default limits, and the values or their causes."""
    started = time.monotonic()
    row = evaluate(log, [miner], workers=workers, progress=False, **options).iloc[0]
    seconds = time.monotonic() - started
    values = [f"{name} {row[name]:.4f}" for name in SHOWN if name in row and name not in row["causes"]]
    return seconds, ", ".join(values + [f"{name} ABSENT ({cause})" for name, cause in row["causes"].items()])


def report(
    workers: Executor, title: str, log: Log, miners: Sequence[str], target: int, **options: Any
) -> None:
    results = {miner: timed(workers, log, miner, **options) for miner in miners}
    total = sum(seconds for seconds, _ in results.values())
    print(f"{title}, {len(log.activities)} activities: {total:.1f} s (target {target} s)")
    for miner, (seconds, values) in results.items():
        print(f"    {miner}: {seconds:.1f} s, {values}", flush=True)


def names(n: int) -> list[str]:
    return [f"a{at:05}" for at in range(n)]


def bpic2015(workers: Executor) -> None:
    for name, log in corpus("bpic2015*"):
        report(workers, name, log, FAST_MINERS, 20)


def ilp(workers: Executor) -> None:
    for name, log in corpus("bpic2015*"):
        report(workers, name, log, ["ilp"], 120)


def bpic2011(workers: Executor) -> None:
    for name, log in corpus("bpic2011*"):
        report(workers, name, log, FAST_MINERS, 60)


def prefixes(workers: Executor) -> None:
    log = Log.from_traces(names(1000)[: length + 1] for length in range(1000))
    report(workers, "the prefixes of a sequence", log, ["inductive"], 2)


def growth(workers: Executor) -> None:
    """An exponent of 1 is linear, and 2 is quadratic."""
    shapes: list[tuple[str, int, Callable[[int], Sequence[str]]]] = [
        ("one sequence of n activities (target: exponent 2)", 500, names),
        ("one trace s(abcd)*e of n events (target: exponent 1)", 250_000, lambda n: f"s{'abcd' * (n // 4)}e"),
    ]
    for title, n, trace in shapes:
        print(title)
        for miner in FAST_MINERS:
            small, _ = timed(workers, Log.from_traces([trace(n)]), miner)
            large, values = timed(workers, Log.from_traces([trace(4 * n)]), miner)
            times = f"{small:.2f} s at {n:,}, {large:.2f} s at {4 * n:,}"
            print(f"    {miner}: {times}, exponent {log2(large / small) / 2:.1f}, {values}", flush=True)


def heuristics(workers: Executor) -> None:
    log = read_log(LOGS / "real/sepsis.xes.gz")
    report(workers, "fitness on Sepsis", log, ["heuristics"], 5, metrics=["fitness"])


def references(workers: Executor) -> None:
    """The part of every evaluation's time that goes to the three trivial miners."""
    logs = [
        *corpus("*"),
        ("the prefixes of a sequence", Log.from_traces(names(1000)[: length + 1] for length in range(1000))),
        ("one long trace", Log.from_traces([f"s{'abcd' * 250_000}e"])),
    ]
    metrics = reference_metrics([*DEFAULT_METRICS, QUALITY])
    for name, log in logs:
        started = time.monotonic()
        found = Batch(workers).run(partial(measure_references, log, metrics, Limits(), WHOLE_CASES))
        sizes = ", ".join(f"{miner} {measured.outcomes['size']}" for miner, measured in found.items())
        print(f"references of {name}: {time.monotonic() - started:.2f} s, sizes: {sizes}", flush=True)


PARTS = {part.__name__: part for part in (bpic2015, ilp, bpic2011, prefixes, growth, heuristics, references)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"No part is named {min(unknown)}. Choose from: {', '.join(PARTS)}.")
    with LocalExecutor(1) as executor:
        used = [*FAST_MINERS, "ilp", "heuristics"]
        evaluate(Log.from_traces(["abc", "acb"]), used, workers=executor, progress=False)
        for name in sys.argv[1:] or PARTS:
            PARTS[name](executor)
