"""Advice on the public logs, beside a plain grid: python -m benchmarks.advice [NAME ...] [--seed N]

A NAME is the start of a log's name. `seconds` is the wall-clock time of a call that starts its own workers.
`equal` is advice with as many trials as the grid has. For `seen` and `unseen`, the search gets a random
half of the cases, and its model is scored on that half and on the other.
"""

import argparse
import time

import numpy as np
import pandas as pd

import shaining
from benchmarks.prediction import HELD_BACK, public_logs
from shaining.advice.request import AdviceRequest
from shaining.advice.trial_ranking import TrialRanking
from shaining.advice.trials import Setting, defaults_of, trial_task
from shaining.execution import Batch, LocalExecutor
from shaining.logs import Log

GRID_MINERS = [
    *[("split", {"eta": eta, "epsilon": epsilon}) for eta in (0, 0.4, 0.8, 1) for epsilon in (0.1, 0.5)],
    *[("inductive-infrequent", {"noise": noise}) for noise in (0.1, 0.2, 0.3, 0.4, 0.6, 0.8)],
    ("inductive", {}),
    ("ilp", {}),
]
GRID_MASKS = [
    {},
    *[{"top_variants": k} for k in (5, 10, 20, 50)],
    {"rare_variants": 1},
    {"rare_activities": 0.05},
    {"length_outliers": 1.5},
    {"repeats": True},
    {"rare_variants": 1, "rare_activities": 0.05},
]


def plain_grid(log, executor):
    """Its best F-score, and that of the miners at their defaults, under the conditions of advice."""
    request = AdviceRequest(log_id=log.id).resolved(log)
    miners = [miner.name for miner in request.miner_specs()]
    settings = [
        Setting(miner=miner, params=defaults_of(miner) | params, masks=masks)
        for miner, params in GRID_MINERS
        for masks in GRID_MASKS
        if miner in miners
    ]
    tasks = (trial_task(request, log, setting, False, {}) for setting in settings)
    outcomes = [outcome for outcome, _ in Batch(executor).map(tasks)]
    defaults = [outcome for outcome in outcomes if not outcome.setting.n_changes]
    bests = (TrialRanking(request, own).best for own in (outcomes, defaults))
    return [best.metrics["fscore"] if best else np.nan for best in bests]


def halves(log):
    variants, counts = zip(*log.variants(), strict=True)
    first = np.random.default_rng(0).multivariate_hypergeometric(counts, log.n_cases // 2)
    parts = (zip(variants, own.tolist(), strict=True) for own in (first, counts - first))
    return [Log.from_variants(pair for pair in part if pair[1]) for part in parts]


def measured(log, seed, executor):
    started = time.monotonic()
    advice = shaining.advise(log, seed=seed, progress=False)
    row = {"seconds": time.monotonic() - started, "trials": advice.n_trials, "advice": advice.best.score}
    options = {"workers": executor, "progress": False}
    row["equal"] = shaining.advise(log, seed=seed, trials=160, **options).best.score
    row["grid"], row["defaults"] = plain_grid(log, executor)
    seen, unseen = halves(log)
    half = shaining.advise(seen, seed=seed, trials=160, **options)
    scores = shaining.evaluate(unseen, models=[half.model()], metrics=["fscore"], **options)
    row |= {"floor": advice.floor, "seen": half.best.score, "unseen": scores["fscore"].iloc[0]}
    return row | {"fitting": advice.best.share_fitting, "late": advice.unscored.get("timeout", 0)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--seed", type=int, default=0)
    arguments, rows = parser.parse_args(), {}
    with LocalExecutor() as executor:
        for name, log in public_logs().items():
            if name.startswith(tuple(arguments.names)):
                rows[name] = measured(log, arguments.seed, executor)
                print(name, {key: round(float(value), 4) for key, value in rows[name].items()}, flush=True)
    table = pd.DataFrame(rows).T
    print(table.round(3).to_string())
    for is_held_back, own in table.groupby(table.index.str.startswith(HELD_BACK)):
        print("held back" if is_held_back else "shaped the search", len(own), own.mean().round(3).to_dict())
        print("  below the grid:", list(own.index[own["advice"] < own["grid"] - 1e-9]))
