"""Whether `true_accuracy` tells the true process from what no mining achieves, on logs with over 50 variants.

python -m benchmarks.true_accuracy [LOGS [SEED]]    LOGS per source, by default 100
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

import shaining
from shaining.execution import Limits
from shaining.generators import build_fresh_log, build_log, build_true_model, process_of
from shaining.generators.draws import draw
from shaining.generators.factors import SPACE
from shaining.generators.options import RealisticOptions
from shaining.logs import Log
from shaining.metrics import METRICS, Absent, Run
from shaining.miners import MINERS, TRIVIAL_MINERS
from shaining.registry import load
from shaining.specs.sample import Recipe

SHOWN = [*TRIVIAL_MINERS, MINERS["inductive-infrequent"]]


def sources(seed: int) -> Iterator[tuple[str, list[Recipe], int]]:
    """Yield the name of each source, its recipes in a random order, and the states that its studies allow."""
    for name, study in (("paper", shaining.load_paper()), ("real-life", shaining.load_real_life())):
        recipes = [recipe for log in study.sample.logs if (recipe := process_of(log.source))]
        order = np.random.default_rng(seed).permutation(len(recipes))
        yield name, [recipes[at] for at in order], study.spec.limits.states
    drawn = (draw("realistic", RealisticOptions(**SPACE), seed, number) for number in range(5_000))
    yield "factors", [recipe.stored("realistic") for recipe in drawn], Limits().states


def accuracy(recipe: Recipe, log: Log, output: object, states: int) -> float | str:
    fresh, model = build_fresh_log(recipe), build_true_model(recipe)
    if fresh is None or model is None:
        return "budget"
    run = Run(log, output, None, states, fresh_log=lambda: fresh, true_model=lambda: model)
    try:
        return run.value(METRICS["true_accuracy"])
    except Absent as absent:
        return str(absent.cause)


def main(n_logs: int = 100, seed: int = 0) -> None:
    for name, recipes, states in sources(seed):
        rows, causes, seconds = [], Counter[str](), []
        for recipe in islice((one for one in recipes if build_log(one).n_variants > 50), n_logs):
            log, started = build_log(recipe), time.process_time()
            score = partial(accuracy, recipe, log, states=states)
            true = score(build_true_model(recipe))
            seconds.append(time.process_time() - started)
            if isinstance(true, str):
                causes[true] += 1
                continue
            mined = {miner.name: score(load(miner.discover)(log, **miner.complete({}))) for miner in SHOWN}
            rows.append({"true": true} | mined)
        table = pd.DataFrame(rows).apply(pd.to_numeric, errors="coerce")
        trivial = table[[miner.name for miner in TRIVIAL_MINERS]]
        wins = int(trivial.lt(table["true"], axis=0).all(axis=1).sum())
        print(f"{name}: the true process beats all three on {wins} of {len(seconds)} logs")
        print(f"  no value for the process: {dict(causes)}, for a miner: {table.isna().sum().to_dict()}")
        print(f"  ties with the prefix tree: {int((table['prefix-tree'] == table['true']).sum())}")
        print(f"  means: {table.mean().round(3).to_dict()}")
        print(f"  CPU seconds for the process: median {np.median(seconds):.3f}, most {max(seconds):.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
