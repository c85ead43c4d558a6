"""How often the verdicts and intervals are right, on generated logs with metrics whose truth is known.

python -m benchmarks.trust [STUDIES]
"""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shaining.execution import Batch
from shaining.features import compute_features
from shaining.generators import build_log, generate
from shaining.metrics import METRICS, Metric, Run
from shaining.results import Results
from shaining.specs.study import Study
from shaining.studies.kinds import resolve

GRID = {"aq1": [5, 25, 45], "tlv": [2, 10, 18], "ekbr3": [0.8, 1.6, 2.4]}
EKBR3 = "eventropy_k_block_ratio_3"


def _normal(run: Run, salt: int) -> float:
    """Noise that depends on nothing but the log's id, as a repeatable measurement does."""
    return np.random.default_rng([int(run.log.id[:15], 16), salt]).normal()


def _rising(run: Run) -> float:
    return (compute_features(run.log, [EKBR3])[EKBR3] or 0) + 0.3 * _normal(run, 0)


NOISE = {
    "noise": partial(_normal, salt=1),
    "skewed_noise": lambda run: np.exp(_normal(run, 2)),
    "coin": lambda run: _normal(run, 3) > 0.5,
}
SIGNAL = {
    "rising": _rising,
    "variant_share": lambda run: run.log.n_variants / run.log.n_cases,
    "events": lambda run: run.log.n_events,
    "long_traces": lambda run: run.log.n_events / run.log.n_cases > 6,
}


@contextmanager
def plugged_in() -> Iterator[None]:
    for name, compute in (NOISE | SIGNAL).items():
        METRICS.register(Metric(name, compute))
    try:
        yield
    finally:
        for name in NOISE | SIGNAL:
            METRICS.unregister(name)


class _Deferred(Future):
    """Runs its task only if the result is wanted, since a batch submits ahead of need."""

    def __init__(self, task: Any) -> None:
        super().__init__()
        self.set_result(task)

    def result(self, timeout: float | None = None) -> Any:
        return super().result()(_InProcess())


class _InProcess:
    """An executor, and its own worker."""

    workers = 1

    def submit(self, task: Any, urgent: bool = False) -> Future:
        return _Deferred(task)

    def call(self, function: Any, *_: Any) -> Any:
        return function()

    def stream(self, steps: Any, *_: Any) -> Any:
        return steps()

    def abort(self, futures: Any) -> None: ...

    def close(self) -> None: ...


def run_study(metrics: Sequence[str], **request: Any) -> Study:
    """A study from the native generator, measured in this process. No metric here looks at a model."""
    usual = {"features": GRID, "miners": ["inductive"], "attribution": "conditional"}
    spec = resolve({**usual, "metrics": list(metrics), **request})
    *_, sample = generate(spec, Batch(_InProcess()))
    study = Study.unmeasured(spec, sample)
    for at, log in enumerate(sample.logs):
        run = Run(build_log(log.source), None)
        study.record(at, 0, {name: run.value(METRICS[name]) for name in metrics})
    return study


def only(study: Study, metrics: Sequence[str]) -> Study:
    """The same logs, as if no other metric had been measured."""
    at = [study.spec.metrics.index(name) for name in metrics]
    spec = study.spec.model_copy(update={"metrics": list(metrics)})
    return Study(spec, study.sample, study.values[:, :, at], study.states[:, :, at])


def large_sample(n_logs: int, **request: Any) -> Results:
    """The truth: every log counts for each coalition that it meets."""
    sizes = {"base_sample": n_logs, "max_draws": n_logs, "search_draws": 0}
    return Results(run_study([*NOISE, *SIGNAL], **request | sizes | {"seed": 2**40}))


def covered(results: Results, truth: Results, table: str, **filters: Any) -> pd.DataFrame:
    """The table's rows, and whether each interval holds the true mean over the same games."""
    keys = ["metric", "feature"] + (["feature_value"] if table == "effects" else [])
    true = truth.shapley(**filters).merge(results.shapley(**filters)[["game", "metric", "feature"]])
    rows = results.table(table, **filters).join(true.groupby(keys)["shapley_value"].mean(), on=keys)
    return rows.assign(covered=rows["shapley_value"].between(rows["ci_low"], rows["ci_high"]))


def finds_ekbr3(results: Results) -> bool:
    first = results.importance(metric="rising").iloc[0]
    found = results.correlations(metric="rising", feature="ekbr3").iloc[0]
    return bool(first["feature"] == EKBR3 and found["significant"] and found["rho"] > 0)


def main(n_studies: int = 200) -> None:
    with plugged_in():
        truth = large_sample(60_000)
        for replicates in (1, 3):
            studies = [run_study([*NOISE, *SIGNAL], replicates=replicates, seed=s) for s in range(n_studies)]
            print(f"\n{n_studies} studies, {replicates} replicate(s)")
            noise = [Results(only(study, NOISE)) for study in studies]
            for table in ("correlations", "ranking"):
                frames = [results.table(table) for results in noise]
                ours = np.mean([frame["significant"].any() for frame in frames])
                naive = np.mean([(frame["p_naive"] < 0.05).any() for frame in frames])
                print(f"noise with a significant {table} row: {ours:.1%} (naive tests: {naive:.1%})")
            full = [Results(study) for study in studies]
            print(f"ekbr3 first in share, with significant rho > 0: {np.mean([*map(finds_ekbr3, full)]):.1%}")
            signal = [results.ranking(metric="rising")["significant"].any() for results in full]
            print(f"the ranking for that metric is significant: {np.mean(signal):.1%}")
            coverage = {
                (table, baseline): pd.concat([covered(r, truth, table, baseline=baseline) for r in full])
                .groupby("metric")["covered"]
                .mean()
                for table in ("importance", "effects")
                for baseline in ("prior", "zero")
            }
            print("coverage of the 95 % intervals", pd.DataFrame(coverage).round(3), sep="\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
