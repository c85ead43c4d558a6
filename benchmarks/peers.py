"""Each stage beside its peer, on the same logs, one core each, with the results compared.

python -m benchmarks.peers [STAGE ...]

Needs `pip install r4pm`, best into a folder of its own on PYTHONPATH: pm4py reads XES through it once it
is installed. A peer's time per case is capped, and the cap counts as its time: each ratio is a lower bound.
"""

import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pm4py
import r4pm
from gedi.features import compute_features_from_event_data
from pm4py.util import constants
from r4pm import bindings, petri_net

from shaining.features import PAPER_FEATURES, compute_features
from shaining.generators import build_log
from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py
from shaining.logs.reading import read_log
from shaining.logs.xes import save_xes
from shaining.measuring.warming import warm_all
from shaining.metrics import METRICS, Absent, Run
from shaining.miners import MINERS
from shaining.miners.ilp.places import best_places
from shaining.models import Model, as_model
from shaining.models.pm4py import net_to_pm4py
from shaining.registry import load
from shaining.studies.archive import load_paper
from tests.definitions import pm4py_optima

REAL = Path(__file__).resolve().parents[2] / "shared/logs/real"
# A side of a case prepares its inputs, and returns the call that is timed.
Side = Callable[[], Callable[[], Any]]


@cache
def generated(n: int) -> list[Log]:
    """Picked blindly from the logs of the `paper` study, the largest included."""
    return [build_log(log.source) for log in random.Random(0).sample(load_paper().sample.logs, 200)[:n]]


def mine(miner: str, log: Log) -> Any:
    return load(MINERS[miner].discover)(log, **MINERS[miner].complete({}))


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    started = time.process_time()
    return call(), time.process_time() - started


def capped(side: Side, cap: float) -> tuple[Any, float]:
    """In a fork of this warm process, which the kernel kills once the call has used its CPU time."""

    def run() -> None:
        call = side()
        signal.setitimer(signal.ITIMER_PROF, cap)
        result = timed(call)
        signal.setitimer(signal.ITIMER_PROF, 0)
        theirs.send(result)

    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        child.join()
        assert child.exitcode == -signal.SIGPROF, "the peer failed"
        return None, cap
    finally:
        child.join()


def compare(title: str, cases: list[tuple[Side, Side]], cap: float, same: Callable[..., bool] | None) -> None:
    """Our side gives None where it proves that there is no value, and theirs where it gives up."""
    seconds, ratios, stopped, agree, differ = [], [], 0, 0, 0
    # Ours all run first, since a process pays for each fork in page faults.
    for (our_result, our_time), (_, theirs) in zip([timed(ours()) for ours, _ in cases], cases, strict=True):
        their_result, their_time = capped(theirs, cap)
        seconds.append((our_time, their_time))
        stopped += their_result is None
        if their_time > 0.05:
            ratios.append((their_time / our_time, their_result is not None))
        if same and our_result is not None and their_result is not None:
            equal = same(our_result, their_result)
            agree, differ = agree + equal, differ + (not equal)
    ours_total, theirs_total = np.sum(seconds, axis=0)
    worst, answered = (min((r for r, ok in ratios if ok or all_), default=np.nan) for all_ in (True, False))
    print(
        f"{title}: {ours_total:.3f} s against {theirs_total:.1f} s, {theirs_total / ours_total:.0f} times; "
        f"least ratio above 50 ms {worst:.1f}, where it answers {answered:.1f}; "
        f"{agree} equal, {differ} differ, "
        f"peer capped at {cap} s or gave up on {stopped} of {len(cases)}",
        flush=True,
    )


def our_metric(name: str, log: Log, model: Model) -> Callable[[], float | None]:
    def call() -> float | None:
        try:
            return Run(log, model).value(METRICS[name])
        except Absent:
            return None

    return call


def r4pm_fitness(log: Log, model: Model) -> Callable[[], float | None]:
    with tempfile.TemporaryDirectory() as folder:
        save_xes(
            Log(log.activities, log.events, log.offsets, np.ones_like(log.counts)), Path(folder, "log.xes")
        )
        variants = bindings.log_to_activity_projection(
            r4pm.import_item("EventLog", f"{folder}/log.xes", "log")
        )
    net, counts = petri_net.from_pm4py(*net_to_pm4py(model.net)), dict(log.variants())

    def call() -> float | None:
        try:
            cheapest = bindings.align_empty_trace(net)["cost"]
            aligned = bindings.align_variants(net, variants)
            cost = sum(counts[tuple(v["activities"])] * v["result"]["Ok"]["cost"] for v in aligned)
        except (KeyError, TypeError):  # its two ways to report that a search gave up
            return None
        return 1 - cost / (log.n_events + log.n_cases * cheapest)

    return call


def pm4py_call(name: str, log: Log, model: Model | None = None) -> Callable[[], Any]:
    call = partial(getattr(pm4py, name), to_pm4py(log), *(net_to_pm4py(model.net) if model else ()))
    return lambda: result if isinstance(result := call(), float) else str(result)


def scoring(metric: str, peer: Callable[..., Any], miner: str, logs: list[Log]) -> list[tuple[Side, Side]]:
    models = [as_model(mine(miner, log)) for log in logs]
    return [
        (partial(our_metric, metric, *case), partial(peer, *case)) for case in zip(logs, models, strict=True)
    ]


def close(ours: float, theirs: float) -> bool:
    return abs(ours - theirs) < 1e-9


def fitness() -> None:
    for miner in ("inductive", "ilp", "split"):
        compare(f"fitness, {miner}", scoring("fitness", r4pm_fitness, miner, generated(200)), 0.5, close)
    logs = list(dict.fromkeys(read_log(path) for path in sorted(REAL.glob("*")) if path.name != "INDEX.csv"))
    miners = ("inductive", "inductive-infrequent", "split")
    cases = [case for miner in miners for case in scoring("fitness", r4pm_fitness, miner, logs)]
    compare("fitness, real logs", cases, 2, close)


def precision() -> None:
    peer = partial(pm4py_call, "precision_alignments")
    for miner in ("inductive", "ilp", "split"):
        # pm4py refuses a model that cannot reach its final marking.
        logs = [log for log in generated(12) if our_metric("fitness", log, as_model(mine(miner, log)))()]
        compare(f"precision, {miner}", scoring("precision", peer, miner, logs), 3, close)


def discovery(miner: str, peer: str, logs: list[Log]) -> list[tuple[Side, Side]]:
    return [(partial(partial, mine, miner, log), partial(pm4py_call, peer, log)) for log in logs]


def ilp() -> None:
    compare("ilp", discovery("ilp", "discover_petri_net_ilp", generated(12)), 35, None)
    equal = []
    for log in [log for log in generated(40) if log.n_events < 800][:8]:
        best, names = best_places(log), [*log.activities, "▶", "■"]
        theirs = pm4py_optima(log)
        equal += [
            theirs[names[a], names[b]] == tokens
            for (a, b), tokens in zip(best.pairs, best.tokens, strict=True)
        ]
    print(f"ilp: {sum(equal)} of {len(equal)} optima equal those of pm4py's programs, solved in integers")


def inductive() -> None:
    cases = discovery("inductive", "discover_process_tree_inductive", generated(60))
    compare("inductive", cases, 10, lambda ours, theirs: str(ours) == theirs)


def feeed(log: Log) -> Callable[[], list[float]]:
    events = to_pm4py(log)
    return lambda: list(compute_features_from_event_data(PAPER_FEATURES, events).values())


def features() -> None:
    def same(ours: dict[str, float | None], theirs: list[float]) -> bool:
        return np.allclose(np.array(list(ours.values()), float), theirs, 1e-9, 1e-9, equal_nan=True)

    cases = [(partial(partial, compute_features, log), partial(feeed, log)) for log in generated(60)]
    compare("the eight features", cases, 10, same)


if __name__ == "__main__":
    os.environ["RAYON_NUM_THREADS"] = "1"
    constants.SHOW_PROGRESS_BAR = False
    warm_all()
    stages = {stage.__name__: stage for stage in (features, inductive, ilp, fitness, precision)}
    for name in sys.argv[1:] or stages:
        stages[name]()
