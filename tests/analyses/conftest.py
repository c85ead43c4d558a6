from functools import cache

import numpy as np
import pytest

from benchmarks.synthetic import synthetic_study
from shaining.metrics import Cause
from shaining.results import Results

GRID = {"activities_q1": [5, 25, 45], "b": [0.1, 0.2, 0.3], "c": [1, 2, 3], "d": [-1, 0, 1]}


@pytest.fixture(scope="package")
def results():
    """A study with unreached coalitions, and with a miner that fails on some logs. Never change it."""
    study = synthetic_study(GRID, draws=300, seed=3)
    for log in np.flatnonzero(np.random.default_rng(0).random(len(study.values)) < 0.25):
        study.record(log, 1, {"precision": Cause.TIMEOUT if log % 3 else Cause.BUDGET})
    return Results(study)


@pytest.fixture(scope="package")
def drawn(results):
    """By name, a figure of `results` as matplotlib holds it, and its file in each format."""

    @cache
    def drawn(name):
        figure = results.figure(name)
        return figure, {format: figure.encoded(format) for format in ("svg", "png")}

    return drawn
