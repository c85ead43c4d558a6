"""Fitness and precision against the process behind a generated log."""

from functools import partial

import pytest

import shaining
from shaining import InputError
from shaining.execution import Batch
from shaining.generators import build_fresh_log, build_log, build_true_model, native_prior, realistic_prior
from shaining.generators.options import RealisticOptions
from shaining.generators.realistic_replicates import varied
from shaining.measuring.trials import Trial, measure
from shaining.metrics import METRICS, Cause
from shaining.miners import MINERS
from shaining.models import as_model
from shaining.registry import load
from shaining.specs.parts import MinerSpec
from shaining.studies.external import add_miners, score_models
from shaining.studies.kinds import resolve
from tests import definitions
from tests.library.conftest import quiet

__all__ = ["quiet"]

TRUE = ["true_fitness", "true_precision", "true_fscore"]


def realistic(seed, **fixed):
    drawn = realistic_prior.draw(seed, RealisticOptions(activities=(4, 7), traces=(100, 300)))
    return varied(drawn, tuple(({"noise": 0.3, "cut_off": 0.2} | fixed).items()))


def scores(recipe, miner, quiet, metrics=("fitness", *TRUE)):
    trial = Trial(recipe, miner, [METRICS[name] for name in metrics], process=recipe)
    return Batch(quiet["workers"]).run(partial(measure, trial)).outcomes


@pytest.mark.parametrize("seed", range(6))
def test_the_generating_model_has_true_fitness_1_although_its_log_is_noisy(seed, quiet):
    recipe = realistic(seed, concurrency=0.3, jumps=0.1, reuse=0, repeats=0.1)
    stored = recipe.stored("realistic")
    found = scores(stored, build_true_model(stored), quiet)
    assert found["true_fitness"] == 1 and found["fitness"] < 1


@pytest.mark.parametrize("version", [1, 2])
def test_a_native_tree_fits_its_fresh_traces_and_the_model_of_two_of_its_cases_does_not(version, quiet):
    recipe = native_prior.draw(4, RealisticOptions(activities=(6, 6), traces=(2, 2)))
    stored = recipe.stored("native", version)
    assert scores(stored, build_true_model(stored), quiet)["true_fitness"] == 1
    mined = scores(stored, MINERS["inductive"], quiet)
    assert mined["true_fitness"] < mined["fitness"] == 1


def test_they_follow_their_plain_definitions(quiet):
    recipe = realistic(
        1, traces=3, concurrency=0.3, optional=0.5, jumps=0, reuse=0, repeats=0.1, skew=1
    ).stored("realistic")
    net = as_model(load(MINERS["ilp"].discover)(build_log(recipe))).net
    fitness, precision = (
        plain(net, build_fresh_log(recipe)) for plain in (definitions.fitness, definitions.precision)
    )
    assert fitness < 1 and precision < 1
    expected = [fitness, precision, 2 / (1 / fitness + 1 / precision)]
    assert list(scores(recipe, MINERS["ilp"], quiet, TRUE).values()) == pytest.approx(expected)


def test_fresh_traces_are_new_and_the_same_whatever_the_size_and_noise_of_the_log():
    clean = realistic(2, traces=1000, noise=0, cut_off=0).stored("realistic")
    fresh = build_fresh_log(clean)
    assert fresh.n_cases == 1000 and fresh != build_log(clean)
    for fixed in ({"traces": 5}, {"traces": 5000, "swapped": 1}):
        assert build_fresh_log(realistic(2, **fixed).stored("realistic")) == fresh


def test_the_fresh_traces_of_the_shipped_studies_never_change():
    firsts = [study.sample.logs[0].source for study in (shaining.load_paper(), shaining.load_real_life())]
    assert [build_fresh_log(recipe).id for recipe in firsts] == [
        "a5fed6f07d5e0c37afb044ea",
        "5deadbe0ecac144a49d6c987",
    ]


def test_equal_logs_of_two_processes_are_each_scored_against_their_own(quiet):
    request = {"factors": {"traces": [1], "optional": [0, 1]}, "generator": {"activities": [2, 3]}}
    study = shaining.run_study(request, miners=["inductive"], metrics=TRUE[:1], replicates=4, **quiet).study
    study = add_miners(study, [MinerSpec(name="posted", external=True)])
    logs = {log.log_id: build_log(log.source) for log in study.sample.logs}
    models = {log_id: as_model(load(MINERS["inductive"].discover)(log)) for log_id, log in logs.items()}
    list(score_models(study, "posted", models, Batch(quiet["workers"])))
    alone = [scores(log.source, MINERS["inductive"], quiet, TRUE[:1])[TRUE[0]] for log in study.sample.logs]
    assert study.values[:, 0, 0].tolist() == study.values[:, 1, 0].tolist() == alone
    assert any(len({alone[at] for at in equal}) > 1 for equal in study.sample.positions_by_id().values())


def test_without_a_process_there_is_no_number(quiet):
    traces = ["abc", "acb"] * 5
    (causes,) = shaining.evaluate(list(map(list, traces)), ["inductive"], metrics=TRUE, **quiet)["causes"]
    assert causes == dict.fromkeys(TRUE, Cause.NOT_MEASURED)
    with pytest.raises(InputError, match="needs the process"):
        shaining.explain(list(map(list, traces)), metrics=TRUE, **quiet)
    for generator in ({"name": "gedi"}, {"name": "stored", "log_ids": ["a"]}):
        with pytest.raises(InputError, match="needs the process"):
            resolve({"features": {"nusa": [1]}, "metrics": TRUE, "generator": generator})
