"""Explain real logs, by masks and by features: python -m benchmarks.explain [FILE ...] [--kind KIND]

The targets are for Sepsis: masks in 15 s, features in 2 s. Each time is from the file to the
explanation, on warm workers.
"""

import argparse
import time
import warnings
from collections import Counter
from pathlib import Path

import psutil

import shaining
from shaining.execution import Batch, LocalExecutor
from shaining.measuring.warming import warm_all
from shaining.specs.study import CAUSE_CODES

REAL = Path(__file__).resolve().parents[2] / "shared" / "logs" / "real"
MINERS = ["inductive-infrequent", "split"]


def cpu_seconds():
    """Of this process and its workers."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def explain(path, kind, executor):
    started, cpu = time.monotonic(), cpu_seconds()
    stages = {}
    results = shaining.explain(
        path,
        kind,
        miners=MINERS,
        workers=executor,
        progress=lambda step: stages.setdefault(step.stage, time.monotonic() - started),
    )
    found, study = results.explanation, results.study
    seconds = time.monotonic() - started
    absent = {str(cause): int((study.states == code).sum()) for cause, code in CAUSE_CODES.items()}
    players = Counter([f.status for f in found.features] + ["dropped" for m in found.masks if m.dropped])
    print(
        f"{path.name:38} {kind:8} {seconds:6.1f} s ({seconds - stages['measuring']:5.1f} measuring)",
        f"{cpu_seconds() - cpu:6.1f} CPU s",
        f"{len(study.sample.logs):4} logs {dict(players)} absent: {dict(+Counter(absent))}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--kind", choices=["masks", "features"])
    arguments = parser.parse_args()
    files = arguments.files or [
        path for path in sorted(REAL.iterdir()) if path.name not in ("INDEX.csv", "sepsis.csv")
    ]
    warnings.simplefilter("ignore")
    with LocalExecutor() as executor:
        list(Batch(executor).map([lambda worker: worker.call(warm_all)] * executor.workers))
        for kind in [arguments.kind] if arguments.kind else ["masks", "features"]:
            for path in files:
                explain(path, kind, executor)


if __name__ == "__main__":
    main()
