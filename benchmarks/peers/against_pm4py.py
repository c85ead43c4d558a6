"""pm4py's miners and prefix precision, and FEEED's features, on generated logs."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pm4py

from benchmarks.peers import ours
from benchmarks.peers.logs import generated
from benchmarks.peers.timing import LEAST_LOGS, Comparison
from shaining.features import PAPER_FEATURES, compute_features
from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py
from shaining.miners.ilp.places import best_places
from shaining.models.pm4py import net_to_pm4py, tree_from_pm4py
from tests.definitions import pm4py_optima


def features() -> Iterator[Comparison]:
    from gedi.features import compute_features_from_event_data

    def feeed(log: Log) -> Callable[[], dict[str, float]]:
        return partial(compute_features_from_event_data, PAPER_FEATURES, to_pm4py(log))

    def same(*sides: dict[str, Any]) -> bool:
        first, second = (np.array(list(values.values()), float) for values in sides)
        return np.allclose(first, second, 1e-9, 1e-9, equal_nan=True)

    our_side = partial(partial, compute_features)
    yield Comparison("the eight features, FEEED", generated(LEAST_LOGS), our_side, feeed, 2, same)


def inductive() -> Iterator[Comparison]:
    yield Comparison(
        "inductive, pm4py",
        generated(LEAST_LOGS),
        partial(ours.discovery, "inductive"),
        lambda log: partial(pm4py.discover_process_tree_inductive, to_pm4py(log)),
        cap=1,
        same=lambda tree, theirs: tree == tree_from_pm4py(theirs),
    )


def ilp() -> Iterator[Comparison]:
    def theirs(log: Log) -> Callable[[], int]:
        events = to_pm4py(log)
        return lambda: len(pm4py.discover_petri_net_ilp(events)[0].places)

    yield Comparison("ilp, pm4py", generated(LEAST_LOGS), partial(ours.discovery, "ilp"), theirs, cap=1)
    equal = []
    for log in [log for log in generated(LEAST_LOGS) if log.n_events < 800][:8]:
        best, names, optima = best_places(log), [*log.activities, "▶", "■"], pm4py_optima(log)
        equal += [optima[names[a], names[b]] == n for (a, b), n in zip(best.pairs, best.tokens, strict=True)]
    print(f"ilp: {sum(equal)} of {len(equal)} optima equal those of pm4py's programs, solved in integers")


def precision() -> Iterator[Comparison]:
    def theirs(miner: str, log: Log) -> Callable[[], float]:
        return partial(pm4py.precision_alignments, to_pm4py(log), *net_to_pm4py(ours.model(miner, log).net))

    for miner in ("inductive", "ilp", "split"):
        # pm4py refuses a model that cannot reach its final marking.
        plain = ours.with_plain_net(miner, generated(4 * LEAST_LOGS))
        usable = (log for log in plain if ours.scoring("fitness", miner, log)())
        sides = partial(ours.scoring, "prefix_precision", miner), partial(theirs, miner)
        logs = list(islice(usable, LEAST_LOGS))
        yield Comparison(f"prefix precision, {miner}, pm4py", logs, *sides, cap=0.5, same=ours.close)
