"""r4pm's alignments, of the same variants on the same nets."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import r4pm
from r4pm import bindings, petri_net

from benchmarks.peers import ours
from benchmarks.peers.logs import generated, published, with_parts
from benchmarks.peers.timing import LEAST_LOGS, Comparison
from shaining.logs import Log
from shaining.logs.xes import save_xes
from shaining.models.pm4py import net_to_pm4py


def _their_fitness(miner: str, log: Log) -> Callable[[], float | None]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.xes")
        save_xes(Log(log.activities, log.events, log.offsets, np.ones_like(log.counts)), path)
        variants = bindings.log_to_activity_projection(r4pm.import_item("EventLog", str(path), "log"))
    net, counts = petri_net.from_pm4py(*net_to_pm4py(ours.model(miner, log).net)), dict(log.variants())

    def call() -> float | None:
        try:
            cheapest = bindings.align_empty_trace(net)["cost"]
            aligned = bindings.align_variants(net, variants)
            cost = sum(counts[tuple(v["activities"])] * v["result"]["Ok"]["cost"] for v in aligned)
        except (KeyError, TypeError):  # its two ways to report that a search gave up
            return None
        return 1 - cost / (log.n_events + log.n_cases * cheapest)

    return call


def _comparison(title: str, miner: str, logs: list[Log]) -> Comparison:
    sides = partial(ours.scoring, "fitness", miner), partial(_their_fitness, miner)
    return Comparison(f"{title}, {miner}, r4pm", logs, *sides, cap=0.5, same=ours.close)


def fitness() -> Iterator[Comparison]:
    for miner in ("inductive", "ilp", "split"):
        yield _comparison(
            "fitness", miner, ours.with_plain_net(miner, generated(2 * LEAST_LOGS))[:LEAST_LOGS]
        )


def fitness_on_real_logs() -> Iterator[Comparison]:
    logs = with_parts(published("real"), (0.02, 0.05, 0.1, 0.25, 0.5))
    for miner in ("inductive", "inductive-infrequent", "split"):
        yield _comparison("fitness on real logs", miner, ours.with_plain_net(miner, logs))
