"""Lookups in a study whose logs have no feature values."""

import pytest

from shaining.errors import InputError
from shaining.results import Results
from shaining.specs.study import Study

CELL = {"miner": "inductive", "metric": "size"}
NEAREST = {"activities_q1": 25.0, "b": 0.1, "c": 1.0, "d": 0.0}


@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_it_averages_the_complete_games_at_the_nearest_values(results, baseline):
    found = results.lookup({"aq1": 17, "b": 0.12, "c": 1, "d": 0.4}, baseline=baseline, **CELL)
    assert {match.feature: match.feature_value for match in found.matched} == NEAREST
    rows = results.shapley(baseline=baseline, **CELL)
    rows = rows[
        (rows["feature_value"] == rows["feature"].map(NEAREST)).groupby(rows["game"]).transform("all")
    ]
    for row in found.contributions:
        own = rows.loc[rows["feature"] == row.feature, "shapley_value"]
        assert (row.shapley_value, row.spread, row.n_games) == pytest.approx(
            (own.sum() / 4, own.std(ddof=0), 3)
        )
    utilities = results.utilities(**CELL).set_index("coalition")["value"]
    (expected,) = found.expected
    assert (expected.value, expected.n_games) == (pytest.approx(utilities[rows["game"].unique()].mean()), 4)
    assert expected.baseline_value == (utilities[""] if baseline == "prior" else 0)
    total = sum(row.shapley_value for row in found.contributions)
    assert total == pytest.approx(expected.value - expected.baseline_value)


def test_a_feature_out_of_range_is_named_and_there_is_no_number(results):
    found = results.lookup({"aq1": 900, "b": 0.2, "c": 2, "d": -3, "tlv": 4}, **CELL)
    causes = {item.feature: item.cause for item in found.left_out}
    assert causes == {
        "activities_q1": "above_range",
        "d": "below_range",
        "trace_len_variance": "not_in_study",
    }
    assert ([(row.value, row.cause) for row in found.expected], found.contributions) == (
        [(None, "out_of_range")],
        [],
    )
    assert "rare activity frequency is 900" in found.notes[0]


def test_fewer_features_form_a_smaller_game(results):
    found = results.lookup({"b": 0.2, "c": 2}, **CELL)
    (expected,) = found.expected
    assert expected.value == results.utilities(coalition="b=0.2;c=2", **CELL)["value"].item()
    total = sum(row.shapley_value for row in found.contributions)
    assert total == pytest.approx(expected.value - expected.baseline_value)


def test_a_value_that_meets_the_outermost_target_is_in_range(results):
    study = results.study
    spec = study.spec.model_copy(update={"tolerance": {"c": 0.5}})
    lenient = Results(Study(spec, study.sample, study.values, study.states))
    assert [len(lenient.lookup({"c": value}).matched) for value in (3.5, 3.51)] == [1, 0]


def test_without_a_usable_feature_it_says_so(results):
    found = results.lookup({"b": None, "c": float("nan")})
    assert [item.cause for item in found.left_out] == ["not_given", "undefined", "undefined", "not_given"]
    assert ({(row.value, row.cause) for row in found.expected}, found.contributions) == (
        {(None, "no_features")},
        [],
    )
    assert "says nothing" in found.notes[-1]


def test_a_hole_is_null_and_never_the_next_game(results):
    hole = next(row for row in results.page("utilities", None, **CELL).items if row["value"] is None)
    found = results.lookup(hole["coalition"], **CELL)
    assert [(row.value, row.n_games) for row in found.expected] == [(None, 0)]
    assert "nothing is imputed" in found.notes[-1]


@pytest.mark.parametrize(
    ("values", "message"), [({"activites_q1": 1}, "Did you mean"), ({"aq1": 5, "activities_q1": 5}, "twice")]
)
def test_a_misspelt_or_repeated_feature_is_refused(results, values, message):
    with pytest.raises(InputError, match=message):
        results.lookup(values)
