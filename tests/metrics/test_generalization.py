from collections import Counter
from statistics import fmean

import numpy as np
import pm4py
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining import Log, Miner, Parameter, evaluate, explain
from shaining.execution import LocalExecutor
from shaining.logs.masks import Masks
from shaining.logs.pm4py import to_pm4py
from shaining.measuring.choices import resolve_metrics
from shaining.metrics.generalization import folds
from shaining.miners import MINERS
from shaining.models import Net, Transition, as_model
from shaining.registry import load
from shaining.specs.study import Study
from shaining.studies.run_loop import pending_tasks
from tests import definitions

LOG = Log.from_variants(
    [("abcd", 9), ("acbd", 4), ("aed", 2), ("abbcd", 2), ("ad", 1), ("axbcd", 1), ("bacd", 1), ("abcdy", 1)]
)
ONLY = {"metrics": ["generalization"]}


@pytest.fixture(scope="module")
def quiet():
    with LocalExecutor(1) as executor:
        yield {"workers": executor, "progress": False}


def splits(log):
    """The training and the held-out log of each fold, built from lists of cases."""
    traces = [trace for trace, _ in log.variants()]
    cases = [Counter(dict(zip(traces, fold.tolist(), strict=True))) for fold in folds(log)]
    everything = Counter(dict(log.variants()))
    return [
        (Log.from_traces((everything - own).elements()), Log.from_traces(own.elements())) for own in cases
    ]


def by_definition(log, discover):
    return fmean(definitions.fitness(as_model(discover(seen)).net, unseen) for seen, unseen in splits(log))


def first_events(log, n):
    """A model of the start of the most frequent variant."""
    trace = log.variants()[log.counts.argmax()][0][: int(n)]
    steps = tuple(Transition(label, ((at, 1),), ((at + 1, 1),)) for at, label in enumerate(trace))
    return Net(len(trace) + 1, steps, ((0, 1),), ((len(trace), 1),))


def needs_all_cases(log):
    return first_events(log, {LOG.n_cases: 2}[log.n_cases])


def dead_end_on_parts(log):
    net = first_events(log, 2)
    return net if log == LOG else Net(net.n_places, net.transitions[:1], net.initial, net.final)


@given(st.lists(st.tuples(st.text("abc", max_size=3), st.integers(1, 10**7)), min_size=3, max_size=9))
def test_folds_share_out_the_cases_evenly_and_by_content_alone(variants):
    log = Log.from_variants(variants)
    dealt = np.array(folds(log))
    assert dealt.min() >= 0 and (dealt.sum(axis=0) == log.counts).all()
    assert len(dealt) == 3 and np.ptp(dealt.sum(axis=1)) <= 1
    assert (dealt == folds(Log.from_variants(variants[::-1]))).all()


def test_two_cases_of_a_variant_share_a_fold_as_often_as_by_chance():
    dealt = np.array(folds(Log.from_variants(([str(n)], 2) for n in range(3000))))
    assert (dealt == 2).sum(axis=1) == pytest.approx([3000 / 9] * 3, rel=0.15)


def test_it_is_the_held_out_fitness_by_definition(quiet):
    miners = ["inductive", "ilp", "split", "inductive-infrequent"]
    for log in (LOG, Log.from_traces(["ab", "ba", ""])):
        found = evaluate(log, miners, **ONLY, **quiet)["generalization"]
        for name in miners:
            discover, params = load(MINERS[name].discover), MINERS[name].complete({})
            expected = by_definition(log, lambda part: discover(part, **params))  # noqa: B023
            assert found[name] == pytest.approx(expected) and expected < 1


def test_it_equals_pm4pys_miner_and_alignments(quiet):
    theirs = [
        pm4py.fitness_alignments(to_pm4py(unseen), *pm4py.discover_petri_net_inductive(to_pm4py(seen)))
        for seen, unseen in splits(LOG)
    ]
    found = evaluate(LOG, ["inductive"], **ONLY, **quiet)["generalization"].item()
    # pm4py charges a ten-thousandth for a silent move.
    assert found == pytest.approx(fmean(fold["log_fitness"] for fold in theirs), abs=1e-3)


def test_each_fold_is_mined_with_the_miners_parameters(quiet):
    miner = MINERS.register(Miner("first", first_events, parameters={"n": Parameter(4, high=9)}))
    try:
        found = evaluate(LOG, [{"name": miner.name, "params": {"n": 1}}], **ONLY, **quiet)
    finally:
        MINERS.unregister(miner.name)
    assert found["generalization"].item() == pytest.approx(
        by_definition(LOG, lambda log: first_events(log, 1))
    )


def test_it_is_absent_with_the_cause(quiet):
    options = {"metrics": ["generalization", "fitness"], **quiet}
    found = evaluate(
        LOG, [needs_all_cases, dead_end_on_parts], models={"given": first_events(LOG, 2)}, **options
    )
    assert found["causes"].to_dict() == {
        "needs_all_cases": {"generalization": "miner_error"},
        "dead_end_on_parts": {"generalization": "no_final_marking"},
        "given": {"generalization": "not_measured"},
    }
    assert found["error"]["needs_all_cases"].startswith("KeyError")
    for traces in (["ab", "ab"], ["ab", "", ""]):
        found = evaluate(Log.from_traces(traces), ["inductive"], **options)
        assert found["causes"].item() == {"generalization": "not_measured"}


@pytest.mark.parametrize("score_on", ["original", "masked"])
def test_masks_never_see_the_cases_that_the_model_is_scored_on(quiet, score_on):
    # No variant of the whole log is rare, but some of a training part are.
    log = Log.from_variants([("abc", 12), ("abbc", 2), ("ac", 2), ("cab", 2), ("axc", 2)])
    study = explain(log, miners=["inductive"], score_on=score_on, **ONLY, **quiet).study
    discover = load(MINERS["inductive"].discover)
    for number, value in enumerate(study.values[:, 0, 0]):

        def masked(part, number=number):
            return Masks(part).apply(study.spec.masks_of(number))

        if score_on == "original":
            assert value == pytest.approx(by_definition(log, lambda part: discover(masked(part))))
        else:
            assert value == pytest.approx(by_definition(masked(log), discover))


def events_mined_from_half(run):
    half = Log.from_variants((trace, count // 2) for trace, count in run.log.variants())
    return run.rediscover(half)


def count_events(log):
    return log.n_events


def test_any_metric_can_rediscover_under_each_coalition_of_masks(quiet):
    # No variant of the whole log is rare, but most of its half are.
    log = Log.from_variants([("abc", 12), ("abbc", 2), ("ac", 2), ("cab", 2), ("axc", 2)])
    half = Masks(Log.from_variants([("abc", 6), ("abbc", 1), ("ac", 1), ("cab", 1), ("axc", 1)]))
    study = explain(log, miners=[count_events], metrics=[events_mined_from_half], **quiet).study
    expected = [half.apply(study.spec.masks_of(number)).n_events for number in range(len(study.lattice))]
    assert study.values[:, 0, 0].tolist() == expected
    ids = [sampled.log_id for sampled in study.sample.logs]
    assert len(set(zip(ids, expected, strict=True))) > len(set(ids))


def test_masks_that_leave_the_same_log_are_mined_once_for_the_default_metrics(quiet):
    study = explain(LOG, miners=["inductive"], **quiet).study
    tasks = list(pending_tasks(Study.unmeasured(study.spec, study.sample)))
    assert len(tasks) == len(study.sample.positions_by_id()) < len(study.lattice)


def test_it_is_measured_only_on_request():
    assert "generalization" not in resolve_metrics(None)
