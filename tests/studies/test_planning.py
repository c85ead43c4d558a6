from hypothesis import example, given
from hypothesis import strategies as st

from shaining.features import compute_features
from shaining.features.formulas import FORMULAS
from shaining.logs import Log
from shaining.studies.kinds import resolve
from shaining.studies.plan import plan
from shaining.studies.reach import least_need

variants = st.lists(
    st.tuples(st.text("abcde", min_size=1, max_size=7), st.integers(1, 9)), min_size=1, max_size=25
)


@given(variants)
@example([("abc", 1)])
def test_no_log_is_smaller_than_its_features_are_said_to_need(variants):
    log = Log.from_variants(variants)
    values = {name: value for name, value in compute_features(log, FORMULAS).items() if value is not None}
    for name, value in values.items():
        need = least_need(name, value, value)
        assert need.traces <= log.n_cases, name
        assert need.activities <= len(log.activities), name
    own = {name: [values[name]] for name in ("n_unique_start_activities", "start_activities_q1")}
    request = {"features": own, "tolerance": dict.fromkeys(own, 0), "generator": {"traces": [1, log.n_cases]}}
    assert plan(resolve(request), 1).warnings == []


def test_the_bound_is_tight_when_one_count_stands_out():
    log = Log.from_traces(["a"] * 39 + ["ab"])
    for name, value in compute_features(log, ["trace_len_skewness", "tlkh"]).items():
        assert least_need(name, value, value).traces == 40


def test_targets_beyond_the_space_are_named():
    features = {"saq1": [50, 150, 250], "nusa": [2, 9], "svo": [1, 2, 12]}
    request = {
        "features": features,
        "tolerance": {"nusa": 0},
        "generator": {"traces": [10, 100], "activities": [5, 8]},
    }
    saq1, nusa, svo, pairs = plan(resolve(request), 2).warnings
    assert "start_activities_q1 = 250: " in saq1 and "generator.traces" in saq1
    assert "n_unique_start_activities = 9: " in nusa and "generator.activities" in nusa
    assert "skewness_variant_occurrence = 12: " in svo
    assert "1 pairs" in pairs


def test_a_plan_counts_the_lattice_and_weighs_the_work():
    spec = resolve("quick")
    found = plan(spec, 2)
    assert (found.coalitions, found.games, found.warnings) == (len(spec.lattice) - 1, 27, [])
    through_gedi = resolve({"preset": "quick", "generator": {"name": "gedi"}})
    assert plan(spec, 8).seconds < found.seconds < plan(through_gedi, 2).seconds
