"""Which attribution applies to a study, and that each answer names it."""

from dataclasses import replace

import numpy as np
import pytest

from shaining.analyses import ANALYSES
from shaining.errors import InputError
from shaining.generators.targets import as_sample, meeting
from shaining.metrics import scales_of
from shaining.results import Results
from shaining.specs.kinds import FactorsSpec, GridSpec, TableSpec, read_spec
from shaining.specs.parts import MinerSpec
from shaining.specs.sample import SampledLog
from shaining.specs.study import MEASURED, Study
from shaining.specs.valuation import SIZE_FEATURES
from shaining.studies.kinds import resolve


def drawn_study(n_logs=120, n_distinct=120, attribution="marginal"):
    random = np.random.default_rng(0)
    values = random.uniform(-1, 1, (n_distinct, 2))[np.arange(n_logs) % n_distinct]
    spec = GridSpec(
        features={name: [-0.5, 0.5] for name in "ab"},
        tolerance=dict.fromkeys("ab", 0.5),
        max_players=2,
        miners=[MinerSpec(name=name, label=name) for name in ("split", "ilp")],
        metrics=["precision"],
        scales=scales_of(["precision"]),
        base_sample=n_logs,
        attribution=attribution,
    )
    logs = [SampledLog(str(at % n_distinct), "base", None) for at in range(n_logs)]
    coalitions = [np.flatnonzero(met) for met in meeting(spec, values).T]
    study = Study.unmeasured(spec, as_sample(logs, coalitions, list(values)))
    study.values[..., 0], study.states[:] = (values + 1) / 2, MEASURED
    return study


@pytest.mark.parametrize(
    ("default", "filters", "used"),
    [
        ("marginal", {}, "marginal"),
        ("marginal", {"attribution": "conditional"}, "conditional"),
        ("conditional", {"attribution": "marginal", "versus": "ilp"}, "marginal"),
    ],
)
def test_every_answer_names_the_attribution_of_the_filter_or_else_of_the_study(default, filters, used):
    results = Results(drawn_study(attribution=default))
    for name, analysis in ANALYSES.items():
        table = results.table(name, **filters)
        assert table.attrs["attribution"] == used
        assert ("baseline" in analysis.columns) == ("attribution" in analysis.columns)
        assert set(table.get("attribution", ())) <= {used}
        assert table.get("attribution") is None or len(table), name
    assert results.lookup({"a": 0, "b": 0}, **filters).attribution == used


@pytest.mark.parametrize(("n_distinct", "used"), [(59, "conditional"), (60, "marginal")])
def test_holding_features_equal_takes_sixty_distinct_logs(n_distinct, used):
    results = Results(drawn_study(n_distinct=n_distinct))
    page, found = results.page("utilities"), results.lookup({"a": 0, "b": 0})
    assert page.attribution == found.attribution == used
    for notes in (page.notes, found.notes):
        assert any("fewer than 60" in note for note in notes) == (used == "conditional")
    assert not any("60" in note for note in results.page("utilities", attribution="conditional").notes)


@pytest.mark.parametrize(
    ("kind", "why"), [(GridSpec, "known feature values"), (TableSpec, "imported"), (FactorsSpec, "drifts")]
)
def test_a_study_that_cannot_hold_features_equal_says_why(kind, why):
    study = drawn_study(n_logs=90)
    spec = kind(**study.spec.model_dump(include=kind.model_fields.keys() - {"kind"}))
    sample = replace(study.sample, feature_values=None) if kind is GridSpec else study.sample
    page = Results(replace(study, spec=spec, sample=sample)).page("utilities")
    assert page.attribution == "conditional"
    assert page.frame["adjusted_value"].isna().all()
    assert sum(why in note for note in page.notes) == 1


def test_a_spec_that_was_stored_without_an_attribution_is_conditional():
    assert read_spec(drawn_study().spec.model_dump(exclude={"attribution"})).attribution == "conditional"


def test_an_unknown_attribution_is_refused():
    with pytest.raises(InputError, match="Unknown attribution"):
        Results(drawn_study()).importance(attribution="causal")


@pytest.mark.parametrize(
    ("asked", "controls"),
    [
        ({}, ["n_traces"]),
        ({"predictors": []}, ["n_unique_activities", "n_traces"]),
        ({"features": {"n_traces": [10, 20]}}, []),
    ],
)
def test_a_new_grid_keeps_the_size_of_each_log_once(asked, controls):
    spec = resolve({"features": {"tlv": [2, 10]}} | asked)
    assert spec.controls == controls
    assert [spec.kept_features.count(name) for name in SIZE_FEATURES] == [1, 1]
    assert resolve(spec.model_dump(mode="json")) == spec


def test_a_lookup_ignores_the_controls():
    plain = drawn_study(attribution="conditional")
    sizes = np.arange(len(plain.values))
    sample = replace(plain.sample, feature_values=np.column_stack([plain.sample.feature_values, sizes]))
    kept = replace(plain, spec=plain.spec.model_copy(update={"controls": ["n_traces"]}), sample=sample)
    players = {"a": 0.2, "b": -0.3}
    for values in (players, players | {"n_traces": 150_000}):
        assert Results(kept).lookup(values) == Results(plain).lookup(players)
