"""The realistic generator: its play-out against a plain one, case by case, and its studies."""

import random
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from shaining import InputError, compute_features
from shaining.errors import LimitError
from shaining.execution import Batch, LocalExecutor
from shaining.generators import build_log, generate, realistic_prior
from shaining.generators.case_kernels import play_cases
from shaining.generators.draws import draw
from shaining.generators.options import RealisticOptions
from shaining.generators.process_kernels import DECIDE, END, JOIN, SKIP, START, build_process
from shaining.generators.random_kernels import binomial
from shaining.generators.recipes import ProcessRecipe
from shaining.generators.settings import Settings
from shaining.logs import Log
from shaining.studies.bins import bins_of, sample_of
from shaining.studies.kinds import resolve
from shaining.studies.targets import Bins

PLAIN = Settings(*[0.0] * len(Settings._fields))._replace(activities=5.0, skew=1.0)
SMALL = {"name": "realistic", "traces": [50, 500], "activities": [3, 15], "max_events": 2000}


@pytest.fixture(scope="module")
def batch():
    with LocalExecutor(1) as executor:
        yield Batch(executor)


def variants(settings, n_cases, seed=0, structure=0, max_events=1_000_000):
    events, offsets, counts = play_cases(
        build_process(settings, structure), settings, n_cases, seed, max_events
    )
    return {tuple(events[offsets[v] : offsets[v + 1]].tolist()): n for v, n in enumerate(counts.tolist())}


def one_case(process, rng):
    step, trace, marks = START, [], []
    while (does := process.does[step]) != END:
        chance, otherwise, step = process.chance[step], process.otherwise[step], process.following[step]
        if does >= 0:
            trace.append(int(does))
        elif does in (DECIDE, SKIP):
            step = otherwise if rng.random() < chance and (trace or does == DECIDE) else step
        elif does == JOIN:
            middle, start = marks.pop(), marks.pop()
            trace, branches = trace[:start], (trace[start:middle], trace[middle:])
            while any(branches):
                weights = chance * len(branches[0]), (1 - chance) * len(branches[1])
                trace.append(rng.choices(branches, weights)[0].pop(0))
        else:
            marks.append(len(trace))
    return tuple(trace)


@pytest.mark.parametrize("structure", range(1, 7))
def test_cases_that_travel_together_have_the_distribution_of_single_ones(structure):
    settings = PLAIN._replace(
        choice=0.2, concurrency=0.4, loops=0.1, optional=0.3, repeats=0.2, jumps=0.2, reuse=0.2
    )
    process, rng = build_process(settings, structure), random.Random(0)
    plain = Counter(one_case(process, rng) for _ in range(4000))
    ours = Counter(variants(settings, 40_000, structure=structure))
    assert ours.total() == 40_000
    usual = [trace for trace, n in ours.items() if n >= 100]
    table = np.array(
        [
            [c[trace] for trace in usual] + [c.total() - sum(map(c.get, usual, [0] * 999))]
            for c in (plain, ours)
        ]
    )
    assert len(usual) > 3
    assert stats.chi2_contingency(table[:, table.any(axis=0)]).pvalue > 0.001


@pytest.mark.parametrize(("n", "chance"), [(1, 0.3), (7, 0.5), (40, 0.97), (50_000, 0.0005), (5000, 0.4)])
def test_binomial_draws_have_their_distribution(n, chance):
    rng = np.ones(1, np.uint64)
    drawn = np.sort([binomial(rng, n, chance) for _ in range(20_000)])
    found = np.searchsorted(drawn, np.unique(drawn), side="right") / len(drawn)
    assert np.abs(found - stats.binom.cdf(np.unique(drawn), n, chance)).max() < 0.012


def test_without_any_setting_a_process_is_one_sequence_for_any_number_of_cases():
    assert variants(PLAIN, 10**9) == {(0, 1, 2, 3, 4): 10**9}


def changed(kind):
    trace = (0, 1, 2, 3, 4)
    return {
        "dropped": {trace[:at] + trace[at + 1 :] for at in range(5)},
        "inserted": {(*trace[:at], new, *trace[at:]) for at in range(5) for new in trace},
        "swapped": {(*trace[:at], at + 1, at, *trace[at + 2 :]) for at in range(4)},
        "redone": {trace[:at] + trace[at - n :] for at in range(1, 6) for n in range(1, min(at, 3) + 1)},
        "cut_off": {trace[:at] for at in range(1, 5)},
    }[kind]


@pytest.mark.parametrize("kind", ["dropped", "inserted", "swapped", "redone", "cut_off"])
def test_each_deviation_changes_its_share_of_the_cases_in_its_own_way(kind):
    found = variants(PLAIN._replace(**{kind: 0.2, "noise": 0.2 * (kind != "cut_off")}), 20_000)
    assert found.pop((0, 1, 2, 3, 4)) == pytest.approx(16_000, abs=200)
    assert set(found) == changed(kind)


def test_skew_makes_one_variant_frequent():
    def top_share(skew):
        settings = PLAIN._replace(activities=8.0, choice=0.3, concurrency=0.3, optional=0.3, skew=skew)
        return np.mean([max(variants(settings, 1000, structure=s).values()) for s in range(30)]) / 1000

    assert top_share(0.0) < top_share(1.0) - 0.1 < top_share(6.0) - 0.2


def test_a_log_past_the_limit_of_events_is_not_given():
    settings = PLAIN._replace(concurrency=1.0, activities=4.0, skew=0.0)
    assert len(variants(settings, 5000, max_events=96)) == 24
    assert variants(settings, 5000, max_events=95) == {}


def test_stored_recipes_still_give_the_same_logs():
    settings = Settings(12, 0.2, 0.25, 0.125, 0.25, 0.125, 0.25, 0.5, 0.25, 2, 0.125, 0.125, 1, 1, 1, 1)
    recipes = [ProcessRecipe(realistic_prior.packed(settings, seed), 3000, 7) for seed in (1, 2)]
    assert [build_log(recipe.stored("realistic", 1)).id for recipe in recipes] == [
        "ffde2cdc64b1d66fd10b20ef",
        "9e301b0599969c13be10f033",
    ]


def test_draws_and_mutations_stay_in_the_space():
    space = RealisticOptions(traces=(100, 120), activities=(7, 9))
    recipes = [draw("realistic", space, 0, number) for number in range(300)]
    processes = [recipe.process for recipe in recipes]
    processes += [realistic_prior.mutate(processes[0], seed, space) for seed in range(300)]
    assert {realistic_prior.unpacked(process)[0].activities for process in processes} == {7, 8, 9}
    assert {recipe.n_traces for recipe in recipes} == set(range(100, 121))
    assert len(set(processes)) > 500
    logs = [build_log(recipe.stored("realistic")) for recipe in recipes]
    assert [log.n_cases for log in logs] == [recipe.n_traces for recipe in recipes]
    assert min(log.lengths.min() for log in logs) == 1


def test_its_logs_meet_their_bins_and_keep_their_features_however_it_is_resumed(batch, monkeypatch):
    request = {
        "features": {"detour_share": {"bins": 3}, "n_unique_activities": {"edges": [3, 6, 14, 15]}},
        "generator": SMALL,
        "base_sample": 60,
        "max_draws": 70,
        "search_draws": 1500,
    }
    spec = resolve(request, lambda trial: sample_of(trial, batch))
    monkeypatch.setattr("shaining.generators.sampling._CHECKPOINT_SECONDS", -1)
    *steps, sample = generate(spec, batch)
    assert {log.origin for log in sample.logs} >= {"base", "searched"}
    for at, sampled in enumerate(sample.logs):
        log = build_log(sampled.source)
        values = compute_features(log, spec.kept_features)
        assert (log.id, len(log.events) <= 2000, 50 <= log.n_cases <= 500) == (sampled.log_id, True, True)
        np.testing.assert_array_equal(np.array(list(values.values()), float), sample.feature_values[at])
        for number in sample.coalition_of[sample.log_of == at]:
            for name, median in spec.lattice.coalition(number).items():
                low, high = spec.edges[name][spec.features[name].index(median) :][:2]
                assert low is None or low <= values[name]
                assert high is None or values[name] < high or values[name] == high == 15
    *_, again = generate(spec, batch, steps[1].checkpoint)
    assert again.logs == sample.logs
    np.testing.assert_array_equal(again.feature_values, sample.feature_values)


def test_quantile_bins_hold_equal_shares_of_other_logs_and_are_named_by_their_medians(batch):
    request = {"features": {"rework_share": {"bins": 4}}, "generator": SMALL, "seed": 5, "base_sample": 600}
    spec = resolve(request, lambda trial: sample_of(trial, batch))
    sample = sample_of(spec, batch)
    assert np.bincount(sample.coalition_of)[1:] == pytest.approx([150] * 4, abs=40)
    medians = [
        np.median(sample.feature_values[sample.log_of[sample.coalition_of == c], 0]) for c in range(1, 5)
    ]
    assert spec.features["rework_share"] == pytest.approx(medians, abs=0.03)
    assert resolve(spec.model_dump(mode="json"), sampler=None) == spec


def test_equal_values_stay_in_one_bin(batch):
    logs = {
        log.id: log
        for log in (Log.from_traces(["abcdefg"[:n]] * k) for n in (2, 2, 2, 2, 5, 7) for k in (n, 9))
    }
    logs |= {log.id: log for log in (Log.from_traces(["ab"] * k) for k in range(10, 20))}
    request = {
        "features": {"n_unique_activities": {"bins": 5}},
        "generator": {"name": "stored", "log_ids": list(logs)},
    }
    spec = resolve(request, lambda trial: sample_of(trial, batch, logs))
    assert (spec.edges, spec.features) == (
        {"n_unique_activities": [None, 5, None]},
        {"n_unique_activities": [2, 5]},
    )


def test_no_bin_beside_a_frequent_value_is_nearly_empty():
    values = np.append(np.zeros(390), np.linspace(0.001, 1, 610))
    edges, _ = bins_of("detour_share", Bins(bins=5), values)
    assert np.histogram(values, [0, *edges[1:-1], 1])[0] == pytest.approx([390, 210, 200, 200], abs=5)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"features": {"detour_share": {"edges": [0.5, 0.2]}}}, "ascending"),
        ({"features": {"detour_share": {"edges": [0, None, 1]}}}, "first and the last"),
        ({"features": {"detour_share": {"edges": [0, 0.5, 2]}}}, "from 0 to 1"),
        ({"features": {"detour_share": {"edges": [0, 0.5, 1], "values": [0.6, 0.7]}}}, "inside each"),
        ({"features": {"tlv": {"edges": [None, None], "values": [-5]}}}, "at least 0"),
        ({"features": {"detour_share": {"edges": [None, 0, 1]}}}, "Remove the first bin"),
        ({"features": {"detour_share": {"bins": 0}}}, r"features\.detour_share\.bins"),
        ({"features": {"tlv": {"edges": [0, 1], "values": [1]}}, "tolerance": {"tlv": 1}}, "edges instead"),
        ({"features": {"tlv": [1]}, "predictors": ["eventropy_knn_3"]}, "too slow"),
    ],
)
def test_wrong_bins_and_predictors_are_refused_before_anything_is_drawn(asked, message):
    with pytest.raises(InputError, match=message):
        resolve(asked, sampler=None)


def test_a_space_whose_logs_are_all_too_large_is_refused(batch):
    generator = {"name": "realistic", "traces": [5000, 5000], "activities": [1000, 1000], "max_events": 100}
    with pytest.raises(LimitError, match="100 events"):
        sample_of(resolve({"features": {"tlv": [1]}, "generator": generator}), batch)
