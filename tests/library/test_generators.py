"""What every generator owes a study."""

import os
import tempfile
from collections import Counter
from functools import cache

import numpy as np
import psutil
import pytest

from shaining import Log, compute_features
from shaining.execution import Batch, LocalExecutor
from shaining.generators import GENERATORS, build_log, gedi, generate, sampling
from shaining.progress import Progress
from shaining.studies.kinds import resolve
from shaining.studies.kinds.masks import mask_effects, masks_spec
from shaining.studies.request import MasksRequest

OWN = [Log.from_traces(t) for t in (["ab"], ["ab", "ba"] * 6, ["a", "abbc"] * 9, ["a"] * 15, [*"abcd"] * 4)]
LOGS = {log.id: log for log in OWN}
SPACE = {"traces": [10, 20], "activities": [4, 6]}
OPTIONS = {
    "native": SPACE,
    "realistic": SPACE,
    "gedi": SPACE | {"n_trials": 100},
    "stored": {"log_ids": list(LOGS)},
}
GRID = {
    "features": {"n_unique_activities": [4], "n_traces": [12, 18]},
    "tolerance": {"n_unique_activities": 2},
    "replicates": 2,
    "base_sample": 2,
    "max_draws": 50,
    "search_draws": 300,
}


def spec_for(name, **changes):
    if name == "masks":
        request = MasksRequest(kind="masks", log_id=OWN[2].id)
        return masks_spec(request, mask_effects(OWN[2], request))
    return resolve(GRID | {"generator": {"name": name, **OPTIONS[name]}} | changes)


def content(sample):
    return sample.logs, sample.coalition_of.tolist(), sample.log_of.tolist()


@pytest.fixture(params=[generator.name for generator in GENERATORS])
def run(request, quiet):
    return generated(request.param, quiet["workers"])


@cache
def generated(name, executor):
    spec = spec_for(name)
    with pytest.MonkeyPatch.context() as patch:
        for module in (sampling, gedi):
            patch.setattr(module, "_CHECKPOINT_SECONDS", 0)
        *steps, sample = generate(spec, Batch(executor), None, LOGS)
    return spec, steps, sample


def test_progress_comes_before_the_sample(run):
    _, steps, sample = run
    assert steps and all(isinstance(step, Progress) and step.done <= step.total for step in steps)
    assert 0 in sample.coalition_of
    assert set(sample.log_of) == set(range(len(sample.logs)))
    assert all(build_log(log.source).id == log.log_id for log in sample.logs)


@pytest.mark.parametrize("run", OPTIONS, indirect=True)
def test_a_log_counts_only_where_it_meets_every_target_and_a_base_log_wherever_it_does(run):
    spec, _, sample = run
    for at, log in enumerate(sample.logs):
        values = compute_features(build_log(log.source), spec.kept_features)
        met = {
            number
            for number in range(len(spec.lattice))
            if all(
                abs(values[f] - t) <= spec.tolerance[f] + 1e-9
                for f, t in spec.lattice.coalition(number).items()
            )
        }
        np.testing.assert_allclose(sample.feature_values[at], np.array(list(values.values()), float))
        counted = set(sample.coalition_of[sample.log_of == at].tolist())
        assert counted == met if log.origin == "base" else counted <= met - {0}
    assert any(len(spec.lattice.coalition(number)) == 2 for number in sample.coalition_of)
    assert spec.generator.name == "stored" or len(Counter(log.origin for log in sample.logs)) > 1


def test_going_on_from_a_checkpoint_gives_the_same_sample(run, quiet):
    spec, steps, sample = run
    saved = [step.checkpoint for step in steps if step.checkpoint] or [None]
    *rest, again = generate(spec, Batch(quiet["workers"]), saved[len(saved) // 3], LOGS)
    assert content(again) == content(sample)
    assert len(rest) < len(steps) or saved == [None]


@pytest.mark.fresh_workers
@pytest.mark.parametrize("run", ["gedi"], indirect=True)
def test_gedi_is_the_same_in_a_new_process_and_leaves_nothing_behind(run, tmp_path, monkeypatch, capfd):
    spec, _, sample = run
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    before = set(psutil.Process().children(recursive=True))
    with LocalExecutor(1) as executor:
        *_, again = generate(spec, Batch(executor))
        assert len(set(psutil.Process().children(recursive=True)) - before) == 1
        hopeless = {"features": {"tlv": [10**6]}, "tolerance": {}, "limits": {"seconds": 1}, "base_sample": 1}
        endless = spec_for("gedi", **hopeless, generator={"name": "gedi", **SPACE, "n_trials": 10_000})
        *_, cut_short = generate(endless, Batch(executor))
    assert content(again) == content(sample)
    assert set(cut_short.coalition_of.tolist()) <= {0}
    assert (os.listdir(tmp_path), *capfd.readouterr()) == ([], "", "")
    assert set(psutil.Process().children(recursive=True)) <= before
