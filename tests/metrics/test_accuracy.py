"""`true_accuracy`, its illegal traces, and the models of the true processes."""

from functools import partial
from itertools import product

import pytest

import shaining
from shaining.execution import Batch
from shaining.generators import build_fresh_log, build_log, build_true_model, native_prior, realistic_prior
from shaining.generators.options import RealisticOptions
from shaining.generators.realistic_replicates import varied
from shaining.generators.recipes import CHOICE, LOOP, SEQUENCE, SILENT, ProcessRecipe
from shaining.logs import Log
from shaining.measuring.trials import Trial, measure
from shaining.metrics import METRICS, Cause, Run
from shaining.metrics.accuracy import illegal_traces
from shaining.metrics.replay import accepted
from shaining.miners import MINERS
from shaining.models import Model, Net, Transition, as_model
from tests import definitions
from tests.library.conftest import quiet
from tests.metrics.test_conformance import mined

__all__ = ["quiet"]

SMALL = RealisticOptions(activities=(3, 3))
BUSY = {
    "concurrency": 0.4,
    "optional": 0.4,
    "jumps": 0.3,
    "reuse": 0.2,
    "repeats": 0.1,
    "skew": 0,
    "noise": 0,
}


def realistic(seed, space=SMALL, **fixed):
    settings = BUSY | {"cut_off": 0} | fixed
    return varied(realistic_prior.draw(seed, space), tuple(settings.items())).stored("realistic")


def native(*codes):
    return ProcessRecipe(native_prior.packed(codes), 20, 0).stored("native")


def accuracy(recipe, miner, quiet):
    trial = Trial(recipe, miner, [METRICS["true_accuracy"]], process=recipe)
    return Batch(quiet["workers"]).run(partial(measure, trial)).outcomes["true_accuracy"]


def accepts(net, trace):
    now = definitions.reachable(net, {definitions.marking(net, net.initial)}, silent_only=True)
    for activity in trace:
        fired = (step for tokens in now for step in definitions.firings(net, tokens))
        after = {tokens for _, label, tokens in fired if label == activity}
        now = definitions.reachable(net, after, silent_only=True)
    return definitions.marking(net, net.final) in now


def one_edit_from(trace, activities):
    for at in range(len(trace) + 1):
        before, rest = trace[:at], trace[at:]
        yield before + rest[1:]
        yield before + rest[:2][::-1] + rest[2:]
        yield from ((*before, new, *rest[gone:]) for new in activities for gone in (0, 1))


@pytest.mark.parametrize("generator", ["native", "realistic"])
def test_the_true_model_allows_exactly_the_short_traces_that_the_process_plays(generator):
    short = Log.from_traces(word for length in range(4) for word in product("abcd", repeat=length))
    for seed in range(25):
        drawn = native_prior.draw(seed, SMALL)._replace(n_traces=100_000)
        recipe = drawn.stored("native") if generator == "native" else realistic(seed, traces=100_000)
        played, model = build_log(recipe), build_true_model(recipe)
        assert accepted(Run(played, model)).all()
        fits = accepted(Run(short, model))
        allowed = {trace for (trace, _), fit in zip(short.variants(), fits, strict=True) if fit}
        assert allowed == {trace for trace, _ in played.variants() if len(trace) < 4}


@pytest.mark.parametrize("seed", range(3))
def test_an_illegal_trace_is_one_edit_from_a_fresh_one_and_no_run_of_the_process(seed):
    recipe = realistic(seed, RealisticOptions(activities=(5, 5)), jumps=0.1, skew=1)
    fresh, model = build_fresh_log(recipe), build_true_model(recipe)
    near = {edited for trace, _ in fresh.variants() for edited in one_edit_from(trace, model.labels)}
    illegal = illegal_traces(fresh, model)
    assert illegal.n_cases >= 500
    assert all(trace in near and not accepts(model.net, trace) for trace, _ in illegal.variants())


def test_it_follows_its_plain_definition(quiet):
    recipe = realistic(2, RealisticOptions(activities=(5, 5)), traces=40, skew=1)
    net, fresh = as_model(mined("inductive-infrequent", build_log(recipe))).net, build_fresh_log(recipe)
    legal, illegal = (
        sum(n for trace, n in log.variants() if accepts(net, trace)) / log.n_cases
        for log in (fresh, illegal_traces(fresh, build_true_model(recipe)))
    )
    assert 0 < legal < 1 and 0 < illegal < 1
    assert accuracy(recipe, Model(net), quiet) == pytest.approx(2 / (1 / legal + 1 / (1 - illegal)))


def test_the_true_process_wins_and_neither_memorising_nor_allowing_everything_does(quiet):
    recipe = realistic(0, RealisticOptions(activities=(12, 12)), traces=200)
    assert accuracy(recipe, build_true_model(recipe), quiet) == 1
    assert accuracy(recipe, MINERS["flower"], quiet) == 0
    assert (
        accuracy(recipe, MINERS["top-variant"], quiet) < accuracy(recipe, MINERS["prefix-tree"], quiet) < 0.9
    )


def test_a_model_without_a_complete_run_accepts_nothing(quiet):
    endless = Net(2, (Transition("a", ((0, 1),), ((0, 1),)),), ((0, 1),), ((1, 1),))
    assert accuracy(native(SEQUENCE, 0, 1), Model(endless), quiet) == 0


def test_a_process_that_allows_everything_has_no_value(quiet):
    assert accuracy(native(LOOP, SILENT, CHOICE, 0, 1), MINERS["flower"], quiet) == Cause.NOT_MEASURED


def test_the_illegal_traces_of_the_shipped_studies_never_change():
    firsts = [study.sample.logs[0].source for study in (shaining.load_paper(), shaining.load_real_life())]
    found = [illegal_traces(build_fresh_log(recipe), build_true_model(recipe)).id for recipe in firsts]
    assert found == ["cc34760fe1c0e31fff904646", "357fc0408e923e646c054d7c"]
