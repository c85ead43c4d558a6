"""Models without concurrency, scored under the presets' limits: python -m benchmarks.machines [N_LOGS]

Each model is mined from a log of a shipped study, or from BPIC 2011, and is scored on that log.
Times are the CPU seconds of scoring.
"""

import random
import sys
import time
from functools import partial

import numpy as np
import pandas as pd

import shaining
from benchmarks.large import corpus
from shaining.generators import build_log
from shaining.logs import Log
from shaining.metrics import METRICS, Absent, Run
from shaining.metrics.warming import warm_up
from shaining.miners import automata
from shaining.specs.estimates import Estimate

STATES, SECONDS = 500_000, 15
SCORES = ("fitness", "precision", "fitting", "soundness")


def ten_variants(log):
    return automata.prefix_tree(
        Log.from_variants(sorted(log.variants(), key=lambda variant: -variant[1])[:10])
    )


MINERS = {
    "top-variant": automata.top_variant,
    "prefix tree of ten variants": ten_variants,
    "prefix-tree": automata.prefix_tree,
    "flower": automata.flower,
    "directly-follows, keep 0.8": partial(automata.directly_follows, keep=0.8),
    "history of 2, keep 0.8": partial(automata.history, order=2, keep=0.8),
}


def scored(log, miner):
    """Whether all scores are exact within the limits, and the time that they took."""
    run = Run(log, miner(log), max_states=STATES)
    started = time.process_time()
    try:
        is_exact = not any(isinstance(run.value(METRICS[name]), Estimate) for name in SCORES)
    except Absent:
        is_exact = False
    seconds = time.process_time() - started
    return is_exact and seconds < SECONDS, seconds


def every_third_variant(log):
    return automata.prefix_tree(Log.from_variants(log.variants()[::3]))


def main(n_logs=300):
    warm_up()
    studies(n_logs)
    hardest()


def hardest():
    ((name, log),) = corpus("bpic2011*")
    for title, miner in (MINERS | {"prefix tree of every third variant": every_third_variant}).items():
        print(f"{name}, {title}: {scored(log, miner)[1]:.2f} s")


def studies(n_logs):
    for name, study in (("real-life", shaining.load_real_life()), ("paper", shaining.load_paper())):
        stored = study.sample.logs
        logs = (build_log(stored[at].source) for at in random.Random(0).sample(range(len(stored)), n_logs))
        exact, seconds = np.array([[scored(log, miner) for miner in MINERS.values()] for log in logs]).T
        columns = {
            "exact": exact.sum(axis=1),
            "median": np.median(seconds, axis=1),
            "most": seconds.max(axis=1),
        }
        print(f"{name}, {n_logs} logs\n{pd.DataFrame(columns, list(MINERS)).round(4)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
