"""Trends that reverse at equal values of another feature."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from shaining.archive import load_real_life
from shaining.generators.targets import as_sample, meeting
from shaining.metrics import scales_of
from shaining.results import Results
from shaining.specs.kinds import GridSpec
from shaining.specs.parts import MinerSpec
from shaining.specs.sample import SampledLog
from shaining.specs.study import MEASURED, Study
from shaining.studies.join import JoinRequest, joined

N_LOGS = 1500


def confounded(own_effect, seed=0, rare=False):
    """Precision rises with `a`, and `b` goes with `a`. A `rare` third feature is defined on few logs."""
    random = np.random.default_rng(seed)
    a = random.normal(size=N_LOGS)
    values = np.column_stack([a, 0.8 * a + 0.6 * random.normal(size=N_LOGS)])
    if rare:
        values = np.column_stack([values, np.where(np.arange(N_LOGS) < 15, 0, np.nan)])
    names = "abc"[: values.shape[1]]
    spec = GridSpec(
        features={name: [-1, 0, 1] for name in names},
        tolerance=dict.fromkeys(names, 0.5),
        max_players=2,
        miners=[MinerSpec(name="split", label="split")],
        metrics=["precision"],
        scales=scales_of(["precision"]),
        base_sample=N_LOGS,
    )
    logs = [SampledLog(str(at), "base", None) for at in range(N_LOGS)]
    coalitions = [np.flatnonzero(met) for met in meeting(spec, values).T]
    study = Study.unmeasured(spec, as_sample(logs, coalitions, list(values)))
    study.values[:, 0, 0] = a + own_effect * values[:, 1] + random.normal(0, 0.3, N_LOGS)
    study.states[:] = MEASURED
    return Results(study)


@pytest.mark.parametrize(("own_effect", "other"), [(-0.15, "a"), (0, None), (0.15, None)])
def test_a_trend_is_reversed_only_if_the_features_own_effect_is_against_it(own_effect, other):
    for seed in range(5):
        trends = confounded(own_effect, seed).correlations().set_index("feature")
        assert trends["significant"].all()
        assert (trends["rho"] > 0.5).all()
        assert trends["reversed_by"].to_dict() == {"a": None, "b": other}


def test_a_feature_that_most_logs_lack_hides_no_reversal_among_the_others():
    trends = confounded(-0.15, rare=True).correlations().set_index("feature")
    assert trends["reversed_by"].dropna().to_dict() == {"b": "a"}


def test_a_trend_still_reverses_where_the_number_of_activities_is_no_player():
    request = JoinRequest(
        miners=["alpha"], against=["ilp"], metrics=["size"], features=["either_order_share"]
    )
    trends = Results(joined(load_real_life(), "real-life", request)).correlations(miner="ilp")
    assert trends["reversed_by"].tolist() == ["n_unique_activities"]


def test_a_reversed_trend_is_no_weak_spot_and_is_marked_in_print():
    results = confounded(-0.15)
    assert results.portfolio().query("kind == 'weak_spot'")["feature"].tolist() == ["a"]
    assert "Reverses at equal" in results.latex("correlations")
    for name in ("correlations", "importance", "effects"):
        texts = [text.get_text() for text in results.figure(name).findobj(Text)]
        assert sum(text.strip().endswith("†") for text in texts) == 1
        assert any("runs the other way among logs that are equal in a." in text for text in texts)


def test_what_reverses_in_real_life_does_so_among_logs_of_exactly_one_size():
    study = load_real_life()
    spec, base = study.spec, slice(study.spec.base_sample)
    logs = pd.DataFrame(study.sample.feature_values[base], columns=spec.kept_features)
    trends = Results(study).correlations().query("reversed_by == 'n_unique_activities'")
    assert ("ilp", "precision", "either_order_share") in trends.set_index(
        ["miner", "metric", "feature"]
    ).index
    for row in trends.itertuples():
        scores = study.values[base, spec.labels.index(row.miner), spec.metrics.index(row.metric)]
        own = logs.assign(score=scores).dropna(subset="score")
        ranks = own.groupby("n_unique_activities")[[row.feature, "score"]].rank(pct=True)
        assert ranks.corr().iloc[0, 1] * np.sign(row.rho) < -0.05, row
