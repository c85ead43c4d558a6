"""Models that pass the budget: how many get a score, how close it is, and how far its bounds are apart.

python -m benchmarks.bounds [generated] [real] [--logs N] [--miner NAME]
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice

import numpy as np

from benchmarks.large import corpus
from shaining.generators.draws import log_of
from shaining.generators.options import RealisticOptions, Space
from shaining.generators.priors import prior_of
from shaining.generators.random_kernels import derive
from shaining.generators.recipes import VERSIONS
from shaining.logs import Log
from shaining.metrics import METRICS, Absent, Cause, Run
from shaining.metrics.aligned import Alignments
from shaining.metrics.alignments import align_optimally
from shaining.metrics.fitness import fitness_of
from shaining.metrics.precision import prefix_precision
from shaining.metrics.warming import warm_up
from shaining.miners import MINERS
from shaining.registry import load
from shaining.specs.estimates import Estimate

SEED = 7  # the passes were tuned on 101
PRESET_STATES = 500_000
SHOWN = ("fitness", "fitting", "precision")


def drawn(generator: str, space: Space) -> Iterator[Log]:
    prior = prior_of(generator)
    for number in count():
        played = prior.play(prior.draw(derive(SEED, number), space), VERSIONS[generator], space.most_events)
        if len(played.events):
            yield log_of(played)


def scored(log: Log, miner: str, max_states: int) -> tuple[Run, float]:
    """Return a run that has the outcomes of the metrics, and the CPU seconds that these took."""
    run = Run(log, load(MINERS[miner].discover)(log, **MINERS[miner].complete({})), None, max_states)
    started = time.process_time()
    for name in SHOWN:
        with suppress(Absent):
            run.value(METRICS[name])
    return run, time.process_time() - started


def errors(run: Run) -> dict[str, float]:
    """Return how far each estimate is from what the exact searches find with ten times the budget."""
    larger, exact = Run(run.log, run.model, None, 10 * run.max_states), {}
    with suppress(Absent):
        align_optimally(larger, found := Alignments(run.log, run.model.labels))
        exact["fitness"] = fitness_of(found)
        exact["precision"] = prefix_precision(larger.on(found.aligned_log()))
    estimates = {
        name: one for name, one in run.outcomes.items() if isinstance(one, Estimate) and name in exact
    }
    assert all(one.ends[0] - 1e-9 <= exact[name] <= one.ends[1] + 1e-9 for name, one in estimates.items())
    return {name: abs(one - exact[name]) for name, one in estimates.items()}


def show_share(title: str, values: list[float], limit: float) -> None:
    if values:
        print(
            f"  {title}: under {limit} on {sum(value < limit for value in values)} of {len(values)}, "
            f"median {np.median(values):.3f}, at most {max(values):.3f}"
        )


def generated(miner: str, n_logs: int) -> None:
    for generator, space in (("realistic", RealisticOptions()), ("native", Space())):
        outcomes, seconds, missed = [], [], []
        for log in islice(drawn(generator, space), n_logs):
            run, spent = scored(log, miner, PRESET_STATES)
            if run.outcomes["fitness"] is not Cause.NO_FINAL_MARKING:
                outcomes.append(run.outcomes)
                seconds.append(spent)
            if isinstance(run.outcomes["precision"], Estimate) or isinstance(
                run.outcomes["fitness"], Estimate
            ):
                missed.append(errors(run))
        print(f"{generator}: {len(outcomes)} of {n_logs} models of {miner} may have a complete run")
        for name in SHOWN:
            n_absent, n_estimated = (
                sum(isinstance(one[name], kind) for one in outcomes) for kind in (Cause, Estimate)
            )
            print(f"  {name}: {n_absent} absent, {n_estimated} estimated")
        print(f"  CPU seconds: mean {np.mean(seconds):.3f}, at most {max(seconds):.1f}")
        bounded = [one["fitness"].ends for one in outcomes if isinstance(one["fitness"], Estimate)]
        show_share("high minus low", [high - low for low, high in bounded], 0.05)
        for name, limit in (("fitness", 0.01), ("precision", 0.1)):
            show_share(f"error of {name}", [one[name] for one in missed if name in one], limit)


def real(miner: str, _: int) -> None:
    for name, log in (*corpus("bpic2011*"), *corpus("bpic2015_?")):
        run, seconds = scored(log, miner, Run.max_states)
        shown = {
            name: (one, one.ends) if isinstance(one, Estimate) else one for name, one in run.outcomes.items()
        }
        print(f"{name}: {seconds:.1f} CPU seconds, {shown}", flush=True)


if __name__ == "__main__":
    parts, parser = {"generated": generated, "real": real}, argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--logs", type=int, default=500)
    parser.add_argument("--miner", default="split")
    asked = parser.parse_args()
    warm_up()
    for part in asked.parts:
        parts[part](asked.miner, asked.logs)
