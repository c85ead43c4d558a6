"""The precomputed study is what today's code gives."""

import random

import numpy as np
import pytest

from shaining import compute_features, load_paper
from shaining.execution import Batch, LocalExecutor
from shaining.generators import build_log
from shaining.specs.study import PENDING
from shaining.studies.resolving import resolve
from shaining.studies.running import run
from shaining.studies.store import MemoryStore


@pytest.fixture(scope="module")
def paper():
    return load_paper()


def test_it_is_the_preset_with_three_replicates(paper):
    assert paper.spec.model_dump() == resolve({"preset": "paper", "replicates": 3}).model_dump()
    assert not paper.partial


def test_its_logs_are_rebuilt_and_meet_their_coalitions(paper):
    for at in random.Random(0).sample(range(len(paper.sample.logs)), 150):
        log = build_log(paper.sample.logs[at].source)
        assert log.id == paper.sample.logs[at].log_id
        values = compute_features(log)
        for number in paper.sample.coalition_of[paper.sample.log_of == at]:
            for name, target in paper.lattice.coalition(number).items():
                assert abs(values[name] - target) <= paper.spec.tolerance[name] + 1e-7


def test_measuring_again_gives_its_values(paper):
    again, chosen = load_paper(), random.Random(1).sample(range(len(paper.sample.logs)), 30)
    again.states[chosen], again.values[chosen] = PENDING, np.nan
    with LocalExecutor(1) as executor:
        run(MemoryStore(again), Batch(executor), lambda _: None)
    timeless = [name != "exec_time" for name in paper.spec.metrics]
    np.testing.assert_array_equal(again.states, paper.states)
    np.testing.assert_allclose(again.values[..., timeless], paper.values[..., timeless], atol=1e-12)
