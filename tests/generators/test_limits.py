"""The native generator under a study's limits, and the memory that it keeps."""

import os
import sys
import time
import tracemalloc
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

from shaining import generators
from shaining.errors import LimitError
from shaining.execution import Batch, LocalExecutor, calling
from shaining.features import FEATURES, Feature
from shaining.generators import sampling, supervision
from shaining.studies.kinds import resolve
from tests.pacing import hang, spend

SMALL = {"generator": {"traces": [5, 10], "activities": [3, 5]}, "base_sample": 10, "max_draws": 10}


@pytest.fixture(scope="module")
def executor():
    with LocalExecutor(1) as running:
        yield running


@pytest.fixture
def generate(executor, clock):
    """The sample of a study of one plug-in feature, named `mine`, or of the features in the request."""

    def run(compute=None, **request):
        FEATURES.register(Feature("mine", compute))
        spec = resolve(SMALL | {"features": {"nusa": [1], "mine": [1]}, "search_draws": 0} | request)
        *_, sample = generators.generate(spec, Batch(executor))
        return sample

    yield run
    FEATURES.unregister("mine")


def test_a_feature_that_hangs_fails_the_study_by_name(generate):
    with pytest.raises(LimitError, match=r"'mine' passed limits.seconds \(0.3 s\)"):
        generate(hang, limits={"seconds": 0.3})


def test_a_feature_that_hangs_only_in_the_search_fails_it_too(generate):
    calls = []

    def hangs_later(_):
        # Each task unpickles its own list, and only the search's task has more than 10 logs.
        calls.append(None)
        return hang() if len(calls) > 10 else 100

    with pytest.raises(LimitError, match=r"'mine' passed limits\.seconds"):
        generate(hangs_later, limits={"seconds": 0.3}, search_draws=100)


def test_a_feature_that_eats_memory_fails_the_study_by_name(generate):
    def eats(_):
        held = np.ones(600 << 20, np.uint8)
        time.sleep(3600)
        return len(held)

    with pytest.raises(LimitError, match=r"'mine' passed limits.memory_mb \(512 MB\)"):
        generate(eats, limits={"memory_mb": 512})


def test_a_feature_that_crashes_is_named(generate):
    with pytest.raises(LimitError, match="'mine' crashed"):
        generate(lambda _: os._exit(3))


def test_the_time_limit_is_per_log_and_not_per_task(generate):
    assert len(generate(lambda _: spend(1) or 1, limits={"seconds": 6}).logs) == 10


def test_importing_feeed_is_outside_the_limits(generate, executor):
    def make_its_import_slow():
        assert "feeed" not in sys.modules
        slow = SimpleNamespace(find_spec=lambda name, *_: spend(5) if name == "feeed" else None)
        sys.meta_path.insert(0, slow)

    Batch(executor).run(calling(make_its_import_slow))
    assert len(generate(features={"distinct_activities_max": [4]}, limits={"seconds": 1}).logs) == 10


def test_the_kernels_pass_no_time_limit(generate, monkeypatch):
    steps = supervision._steps

    def after_a_long_play_out(*arguments):
        spend(5)
        yield from steps(*arguments)

    monkeypatch.setattr(supervision, "_steps", after_a_long_play_out)
    assert len(generate(features={"tlv": [4]}, limits={"seconds": 1}).logs) == 10
    assert len(generate(lambda _: 1, limits={"seconds": 1}).logs) == 10


def test_a_pair_of_a_log_and_a_coalition_takes_few_bytes(executor, monkeypatch):
    monkeypatch.setattr(sampling, "_CHECKPOINT_SECONDS", -1)
    names = [
        f"{series}_{end}"
        for series in ("trace_len", "activities")
        for end in ["min", "q1", "median", "q3", "max"]
    ]
    everywhere = {"features": {name: [1] for name in names}, "tolerance": dict.fromkeys(names, 1e9)}
    spec = resolve(SMALL | everywhere | {"max_players": 10, "base_sample": 6000, "max_draws": 6000})
    deque(generators.generate(resolve(SMALL | everywhere), Batch(executor)))  # imports are not counted
    tracemalloc.start()
    try:
        (sample,) = deque(generators.generate(spec, Batch(executor)), maxlen=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(sample.coalition_of) > 5_000_000
    # 4 bytes in the state, and as many in each of two checkpoints and in numpy's buffer for writing one.
    # The rest is for the results that wait their turn, whose number depends on the workers' pace.
    assert peak < 30 * len(sample.coalition_of)
