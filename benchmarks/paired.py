"""How far comparisons of two miners can be trusted, on made-up studies whose truth is known.

python -m benchmarks.paired [STUDIES]
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.synthetic import synthetic_study
from shaining.results import Results
from shaining.specs.causes import Cause
from shaining.specs.study import CAUSE_CODES

_GRID = {name: [0, 0.5, 1] for name in "abc"}
# How often `synthetic_study` draws each value.
_CHANCES = np.diff(stats.beta.cdf(np.linspace(0, 1, 4), 1, 1.8))
_MEAN = _CHANCES @ _GRID["a"]
_LEAD, _SLOPE = 0.1, 0.15


def _measure(positions: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Both miners swing with `b` and with the log far more than they differ. `x` leads in precision alone."""
    shared = positions[:, 1] + random.normal(0, 0.5, len(positions))
    values = shared[:, None, None] + random.normal(0, 0.1, (len(positions), 2, 3))
    values[:, 0, 0] += _LEAD + _SLOPE * positions[:, 0]
    return values


def trial(seed: int, replicates: int, with_trends: bool = False) -> dict[str, float]:
    metrics = ["precision", "fitness", "size"]
    study = synthetic_study(
        _GRID,
        _measure,
        max_players=2,
        miners="xy",
        metrics=metrics,
        draws=400,
        replicates=replicates,
        seed=seed,
    )
    failed = np.random.default_rng([seed, 1]).random(study.values.shape[:2]) < [0.1, 0]
    study.values[failed], study.states[failed] = np.nan, CAUSE_CODES[Cause.BUDGET]
    results = Results(study)
    rows = results.differences(versus="y")
    lead = rows.iloc[0]
    best = results.portfolio(metric="precision").query("kind == 'best_miner'").dropna(subset="ci_low")
    signs = np.where(best["runner_up"] == "y", 1, -1)
    truths = signs * [_true_margin(results, row.feature, row.feature_value) for row in best.itertuples()]
    found = {
        "false_alarm": rows["significant"][1:].any(),
        "found": lead["significant"] and lead["mean_difference"] > 0,
        "difference_covered": lead["ci_low"] <= _LEAD + _SLOPE * _MEAN <= lead["ci_high"],
        "margin_covered": ((best["ci_low"] <= truths) & (truths <= best["ci_high"])).mean(),
    }
    if with_trends:
        trends = results.correlations(versus="y").query("metric != 'precision'")
        effects = results.effects(versus="y", metric="fitness")
        found["false_trend"] = trends["significant"].any()
        found["effect_covered"] = (effects["ci_low"] * effects["ci_high"] <= 0).mean()
    return found


def _true_margin(results: Results, feature: str, value: float) -> float:
    """Of `x`, over the coalitions with this value that both scored."""
    scored = ~np.isnan(results.attribution().utility[:, 0]).any(axis=0)
    coalitions = map(results.study.lattice.coalition, np.flatnonzero(scored))
    return _LEAD + _SLOPE * np.mean([own.get("a", _MEAN) for own in coalitions if own.get(feature) == value])


if __name__ == "__main__":
    n_studies = int(sys.argv[1]) if sys.argv[1:] else 400
    rates = {
        f"{replicates} per coalition": pd.DataFrame(
            [trial(seed, replicates, with_trends=True) for seed in range(1000, 1000 + n_studies)]
        ).mean()
        for replicates in (1, 3)
    }
    print(pd.DataFrame(rates).to_string(float_format="{:.1%}".format))
