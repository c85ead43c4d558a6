"""A miner of 0.1 s a log joins each shipped study by the simple call: python -m benchmarks.join [STUDY ...]

The target is a usable comparison in 3 minutes on 2 cores. The miner sleeps, and then runs Inductive Miner
with a filter, so that its models cost as much to score as real ones. With --seeds N nothing is mined:
N samples of the study's own measurements are held against the whole study. With --references only the
trivial miners of a join are timed.
"""

import argparse
import time
import warnings

import numpy as np
import psutil

import shaining
from shaining.api.join import unmeasured_join
from shaining.execution import Batch, LocalExecutor
from shaining.miners import MINERS
from shaining.registry import load
from shaining.studies.references import reference_logs, score_references

SECONDS_A_LOG = 0.1
LOADERS = {"real-life": shaining.load_real_life, "paper": shaining.load_paper}


def slow(log):
    time.sleep(SECONDS_A_LOG)
    return load(MINERS["inductive-infrequent"].discover)(log, noise=0.1)


def join(name):
    planned = shaining.plan_join(name, slow, workers=2, progress=False)
    started = time.monotonic()
    results = shaining.join_study(name, slow, workers=2, progress=False)
    measured = time.monotonic() - started
    pair = {"miner": "slow", "versus": "inductive", "metric": "precision"}
    (gap,), shares = results.differences(**pair).to_dict("records"), results.importance(**pair)
    ranks = results.ranking(miner="slow")
    print(
        f"{name}: {measured:.0f} s (estimate {planned.seconds:.0f} s),",
        f"{time.monotonic() - started:.0f} s with tables. {planned.logs:,} logs, {planned.games:,} games,",
        f"{len(ranks)} features ranked, {shares['ci_low'].count()} with an interval.",
        f"Precision minus inductive's: {gap['ci_low']:.3f} to {gap['ci_high']:.3f}.",
    )


def against_the_whole(name, n_seeds, metric="precision"):
    """Of the miner `inductive`: how the effects of samples stand to those of the whole study."""
    source, keys = LOADERS[name](), ["feature", "feature_value"]

    def effects(**options):
        part = unmeasured_join(source, "alpha", {"metrics": [metric], "against": ["inductive"], **options})
        return shaining.remove_miners(part, "alpha").effects().set_index(keys)

    whole, covered, correlations = effects(sample="all")["mean_shapley"], [], []
    for seed in range(n_seeds):
        own = effects(seed=seed).assign(whole=whole)
        covered += own["whole"].between(own["ci_low"], own["ci_high"]).tolist()
        correlations.append(own["whole"].corr(own["mean_shapley"]))
    print(
        f"{name}: {np.mean(covered):.1%} of {len(covered):,} intervals hold the whole study's effect, and "
        f"the effects correlate at {np.mean(correlations):.3f}, at least {min(correlations):.3f}."
    )


def references(name):
    study = unmeasured_join(name, "alpha", {})
    logs, spent = reference_logs(study), []

    def note(_):
        spent.append(sum(sum(worker.cpu_times()[:2]) for worker in psutil.Process().children()))

    with LocalExecutor(1) as executor:
        score_references(study.spec, logs, Batch(executor), note)
    print(f"{name}: the references take {spent[-1] - spent[0]:.0f} CPU seconds on {len(logs)} logs.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(LOADERS))
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--references", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.studies:
        if arguments.references:
            references(name)
        else:
            against_the_whole(name, arguments.seeds) if arguments.seeds else join(name)


if __name__ == "__main__":
    main()
