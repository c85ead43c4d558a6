"""The default objective, against its definition, on a planted process and on models that cheat."""

import random

import pytest

import shaining
from shaining.logs import Log
from shaining.metrics import METRICS, QUALITY, Run
from shaining.metrics.accuracy import altered_cases
from shaining.miners import automata, inductive
from shaining.specs.estimates import Estimate
from tests import definitions
from tests.metrics.test_aligned_precision import distance, trace_then_anything


def planted(n_cases, seed):
    """After `a` come three steps in any order, a loop, and an end that is long in one of twenty cases."""
    rng = random.Random(seed)

    def case():
        ending = "xyzw" if rng.random() < 0.05 else rng.choice("gh")
        return ["a", *rng.sample("bcd", 3), *"ef" * rng.choice((1, 1, 1, 2, 2, 3)), *ending]

    return [case() for _ in range(n_cases)]


def quality(log, model):
    return Run(log, model).value(METRICS[QUALITY])


def test_quality_and_rejecting_are_as_defined():
    log = Log.from_traces(["abcd"] * 9 + ["acbd"] * 4 + ["abd", "dcab"])
    for model in (inductive.discover(log, 0.2), automata.history(log, 1, 0.9), automata.flower(log)):
        run = Run(log, model)
        net, altered = run.model.net, altered_cases(log)
        rejected = sum(n for trace, n in altered.variants() if definitions.alignment_cost(net, trace))
        assert run.value(METRICS["rejecting"]) == pytest.approx(rejected / altered.n_cases)
        assert quality(log, model) == pytest.approx(definitions.quality(net, log, run.model.complexity.size))


def test_each_altered_case_is_one_edit_from_a_case_and_frequent_cases_give_more():
    altered = altered_cases(Log.from_variants([("aaab", 9), ("cdcdcdcdc", 1)]))
    near = {len(trace) < 7: 0 for trace, _ in altered.variants()}
    for trace, n in altered.variants():
        assert distance(trace, "aaab" if len(trace) < 7 else "cdcdcdcdc") <= 2
        near[len(trace) < 7] += n
    assert near == {True: 1350, False: 150}


@pytest.mark.parametrize("n_cases", [150, 1000])
def test_the_true_process_beats_memorising_and_dropping_rare_or_long_cases(n_cases):
    cases, rng = planted(n_cases, 0), random.Random(1)
    true = inductive.discover(Log.from_traces(cases))
    short = [case for case in cases if case.count("e") < 2]
    common = [case for case in cases if "x" not in case]
    dropping = [inductive.discover(Log.from_traces(part)) for part in (short, common)]
    cases = [case.copy() for case in cases]
    for case in cases[::10]:
        case.insert(rng.randrange(len(case)), rng.choice("abcdefgh"))
    log = Log.from_traces(cases)
    memorising = [automata.prefix_tree(log), automata.history(log, 5, 1)]
    trivial = [automata.flower(log), automata.top_variant(log), inductive.discover(log)]
    assert quality(log, true) > max(quality(log, model) for model in (*dropping, *memorising, *trivial))


def test_quality_is_an_estimate_if_the_f_score_is():
    log = Log.from_traces(["ab"])
    run = Run(log, automata.top_variant(log), outcomes={"fscore": Estimate(1)})
    assert isinstance(run.value(METRICS[QUALITY]), Estimate)


def test_an_evaluation_ranks_by_quality_unless_it_lacks_the_metrics_or_has_weights(quiet):
    log, miners = planted(100, 0), ["inductive", "prefix-tree"]
    found = shaining.evaluate(log, miners, **quiet)
    assert list(found.index) == miners and list(found["score"]) == pytest.approx(list(found[QUALITY]))
    for options in ({"weights": {"fscore": 1}}, {"metrics": ["fscore"]}):
        other = shaining.evaluate(log, miners, **options, **quiet)
        assert list(other.index) == miners[::-1] and QUALITY not in other


@pytest.mark.parametrize("name", ["receipt.xes.gz", "pdc2019_training_4.xes.gz", "running_example.xes.gz"])
def test_one_trace_and_then_anything_ranks_below_the_best_default_miner(shared, quiet, name):
    log = shaining.read_log(shared / "logs/real" / name)
    traces = [trace for trace, _ in sorted(log.variants(), key=lambda pair: -pair[1])[:8]]
    best = shaining.evaluate(log, **quiet)["score"].max()
    for trace in (*traces, traces[0][:1]):
        assert quality(log, trace_then_anything(trace, log.activities)) < best
