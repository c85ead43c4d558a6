from collections import Counter

import numpy as np
import pytest

from shaining.execution import Batch, LocalExecutor
from shaining.features import compute_features
from shaining.generators import build_log, generate, sampling
from shaining.generators.draws import play
from shaining.studies.kinds import resolve
from tests.definitions import native_draw

SPEC = {
    "features": {"tlv": [0, 30, 60], "nusa": [1, 5], "aq1": [3, 40, 10_000]},
    "tolerance": {"aq1": 4, "tlv": 5},
    "generator": {"traces": [10, 80], "activities": [5, 12]},
    "replicates": 2,
    "base_sample": 40,
    "max_draws": 300,
    "search_draws": 6000,
}


@pytest.fixture(scope="module")
def executor():
    with LocalExecutor(2) as running:
        yield running


@pytest.fixture(scope="module")
def sample(executor):
    *_, last = generate(resolve(SPEC), Batch(executor))
    return last


def meets(spec, log, coalition):
    values = compute_features(log, coalition)
    return all(
        abs(values[name] - target) <= spec.tolerance[name] + 1e-9 for name, target in coalition.items()
    )


def test_logs_count_as_the_method_says(sample):
    spec = resolve(SPEC)
    origins = np.array([log.origin for log in sample.logs])
    assert Counter(origins)["base"] == 40 and {"drawn", "searched"} <= set(origins)
    logs = [build_log(log.source) for log in sample.logs]
    assert [log.id for log in logs] == [log.log_id for log in sample.logs]
    stream = [play(native_draw(0, number, (5, 12), (10, 80)).stored("native")) for number in range(300)]
    for number in range(len(spec.lattice)):
        coalition, members = spec.lattice.coalition(number), sample.log_of[sample.coalition_of == number]
        base, later = (
            [log for log in part if meets(spec, log, coalition)] for part in (stream[:40], stream[40:])
        )
        expected = base + later[: max(2 - len(base), 0)]
        assert [logs[at] for at in members if origins[at] != "searched"] == expected
        assert len(members) == len(expected) or len(members) <= 2
        assert all(meets(spec, logs[at], coalition) for at in members)


def test_a_target_out_of_reach_gets_no_near_miss(sample):
    lattice = resolve(SPEC).lattice
    reached = [lattice.coalition(number) for number in set(sample.coalition_of.tolist())]
    assert len(reached) > 25
    assert all(coalition.get("activities_q1") != 10_000 for coalition in reached)


def assert_same(first, second):
    assert first.logs == second.logs
    assert np.array_equal(first.coalition_of, second.coalition_of) and np.array_equal(
        first.log_of, second.log_of
    )


def test_one_worker_and_any_checkpoint_give_the_same_sample(sample, monkeypatch):
    monkeypatch.setattr(sampling, "_CHECKPOINT_SECONDS", -1)
    with LocalExecutor(1) as one:
        *steps, last = generate(resolve(SPEC), Batch(one))
        assert_same(last, sample)
        assert {step.stage for step in steps[:4]} == {"drawing", "searching"}
        for step in steps[:4]:
            *_, resumed = generate(resolve(SPEC), Batch(one), step.checkpoint)
            assert_same(resumed, sample)


def test_a_feature_that_only_feeed_computes_can_be_a_player(executor):
    spec = resolve(
        SPEC | {"features": {"distinct_activities_max": [3, 6]}, "tolerance": {}, "base_sample": 20}
    )
    *_, sample = generate(spec, Batch(executor))
    assert set(sample.coalition_of) == {0, 1, 2}
    for number, at in zip(sample.coalition_of, sample.log_of, strict=True):
        assert meets(spec, build_log(sample.logs[at].source), spec.lattice.coalition(number))
