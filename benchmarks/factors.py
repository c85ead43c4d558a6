"""Studies of factors: python -m benchmarks.factors time | trust [PROCESSES]

`time` runs three factors of three values, and leaves the rest to the defaults. The target is 30 s on
2 idle cores, with the workers' start and the summaries.

`trust` measures many processes once, as the truth, and draws studies of the default size from them.
"""

import argparse
import time
import warnings
from collections import Counter

import numpy as np
import pandas as pd

import shaining
from benchmarks.explain import cpu_seconds
from benchmarks.synthetic import replicated_study
from shaining.specs.study import CAUSE_CODES
from shaining.studies.kinds import resolve

STUDIES = [
    {"noise": [0, 0.05, 0.2], "traces": [100, 300, 1000], "concurrency": [0, 0.2, 0.5]},
    {"noise": [0, 0.05, 0.2], "traces": [100, 1000, 10_000], "loops": [0, 0.1, 0.3]},
    {"noise": [0, 0.1, 0.3], "activities": [5, 15, 40], "skew": [0, 2, 6]},
]
TRUSTED = {"noise": [0, 0.05, 0.2], "concurrency": [0, 0.2, 0.5]}
N_STUDIES = 200


def timed(factors, seed):
    started, cpu = time.monotonic(), cpu_seconds()
    results = shaining.run_study(kind="factors", factors=factors, seed=seed, progress=False)
    results.summaries()
    seconds, cpu = time.monotonic() - started, cpu_seconds() - cpu
    absent = +Counter(
        {str(cause): int((results.study.states == code).sum()) for cause, code in CAUSE_CODES.items()}
    )
    found = results.correlations(feature="noise").query("significant")
    print(f"{', '.join(factors):28} seed {seed}: {seconds:5.1f} s, {cpu:5.1f} CPU s, absent: {dict(absent)}")
    print("  noise moves:", ", ".join(found["metric"] + " of " + found["miner"]), flush=True)


def trust(n_processes):
    """An idle factor is `concurrency`, with its values and its absence shuffled within each replicate."""
    study = shaining.run_study(factors=TRUSTED, replicates=n_processes, seed=1000, progress=False).study
    lattice, n, random = study.lattice, resolve("factors").replicates, np.random.default_rng(0)
    values = study.values.reshape(n_processes, len(lattice), *study.values.shape[1:])
    keys = ["miner", "metric", "feature", "feature_value"]
    truth = shaining.Results(replicated_study(TRUSTED, values)).effects().query("ci_low < ci_high")
    # [value of concurrency, value of noise], each with the absent one first: the coalition.
    table = np.empty((4, 4), int)
    table[tuple(lattice.players.T + 1)] = np.arange(len(lattice))
    intervals, trends, alarms, rankings = [], [], [], []
    for seed in range(N_STUDIES):
        drawn = values[random.integers(n_processes, size=n)]
        results = shaining.Results(replicated_study(TRUSTED, drawn, seed))
        intervals.append(
            results.effects().merge(truth[[*keys, "mean_shapley"]], on=keys, suffixes=("_own", ""))
        )
        trends.append(results.correlations(feature="noise"))
        idle, all_idle = np.empty_like(drawn), np.empty_like(drawn)
        for own, one, both in zip(drawn, idle, all_idle, strict=True):
            one[table] = own[random.permutation(table)]
            both[table] = own[random.permutation(random.permutation(table), axis=1)]
        idle, all_idle = (shaining.Results(replicated_study(TRUSTED, own, seed)) for own in (idle, all_idle))
        alarms.append(
            [
                idle.correlations(feature="concurrency")["significant"].any(),
                all_idle.correlations()["significant"].any(),
            ]
        )
        rankings.append([all_idle.ranking()["significant"].any(), results.ranking()["significant"].any()])
    names = {f"metric-{at}": name for at, name in enumerate(study.spec.metrics)}
    names |= {f"miner-{at}": name for at, name in enumerate(study.spec.labels)}
    rows, found = (pd.concat(frames).replace(names) for frames in (intervals, trends))
    covered = (rows["ci_low"] <= rows["mean_shapley"]) & (rows["mean_shapley"] <= rows["ci_high"])
    print(f"{N_STUDIES} studies of {n} replicates, from {n_processes} processes")
    print(
        "a trend is flagged: for one idle factor {:.1%}, with all idle {:.1%}".format(
            *np.mean(alarms, axis=0)
        )
    )
    print(
        "a ranking is flagged: with all idle {:.1%}, with the real effects {:.1%}".format(
            *np.mean(rankings, axis=0)
        )
    )
    print(f"intervals cover: {covered.mean():.1%}", covered.groupby(rows["metric"]).mean().round(3).to_dict())
    print("noise is found:", found.pivot_table("significant", "metric", "miner").round(2), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["time", "trust"])
    parser.add_argument("processes", nargs="?", type=int, default=200)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.what == "trust":
        trust(arguments.processes)
    else:
        for seed, factors in enumerate(STUDIES):
            timed(factors, seed)


if __name__ == "__main__":
    main()
