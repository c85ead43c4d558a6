"""The CPU time of tables under `versus` and of the exports for print, in the shipped studies.

python -m benchmarks.versus
"""

import time
from collections.abc import Callable
from functools import partial

import pandas as pd

from shaining.archive import load_paper, load_real_life
from shaining.plots import render
from shaining.results import Results

_CELL = {"miner": "split", "metric": "precision"}
_PAIR = _CELL | {"versus": "ilp"}
_TABLES = (
    "differences",
    "importance",
    "effects",
    "correlations",
    "ranking",
    "interactions",
    "portfolio",
    "shapley",
)
_STEPS: dict[str, Callable[[Results], object]] = {
    **{f"{name}, versus": partial(Results.page, name=name, **_PAIR) for name in _TABLES},
    "differences of all pairs": Results.differences,
    "importance as PDF": partial(render, name="importance", format="pdf", **_CELL),
    "importance as LaTeX": partial(Results.latex, name="importance", **_CELL),
    "method": Results.method,
}


def first_time(step: Callable[[Results], object], results: Results) -> float:
    started = time.process_time()
    step(results)
    return time.process_time() - started


if __name__ == "__main__":
    seconds = {}
    for name, study in (("paper", load_paper()), ("real-life", load_real_life())):
        render(Results(study), "ranking", "pdf", **_CELL)  # loads matplotlib
        seconds[name] = {step: first_time(run, Results(study)) for step, run in _STEPS.items()}
    print(pd.DataFrame(seconds).to_string(float_format="{:.2f}".format))
