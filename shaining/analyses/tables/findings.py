"""The verdicts on a study's features: which has an effect, which leads, and in which direction it acts.

The report, the figures, the command line and the dashboard only display these. `benchmarks.verdicts`
measures how often each rule is right.
"""

import numpy as np
import pandas as pd
from scipy import special

from shaining.analyses.games.attribution import CONSTANT
from shaining.analyses.statistics.permutations import ALPHA

_CELL, _FEATURE = ["miner", "metric"], ["miner", "metric", "feature"]
# For all intervals of a study together. It lies far below ALPHA, since a skewed metric has heavier tails
# than the intervals allow for.
_EFFECT_LEVEL = 0.001
_ROUNDING = 1e-12
_BENDS = "The metric clearly rises in one part of the range and falls in another, so it has no one direction."


def findings(importance: pd.DataFrame, effects: pd.DataFrame, correlations: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `importance` with their verdicts."""
    trends = correlations[[*_FEATURE, "rho", "band", "reversed_by", "note"]]
    rows = importance.merge(
        trends.assign(trend=trend_of(correlations)), on=_FEATURE, suffixes=("_on_size", "")
    )
    rows = rows.join(_by_feature(effects).join(_bends(effects)), on=_FEATURE)
    size = rows["mean_abs_shapley"]
    # Exact values have no noise floor, and no interval that would hide a rounding error.
    rounding = _ROUNDING * rows["noise_floor"].isna()
    idle = (rows["note_on_size"] == CONSTANT) | (size <= rounding)
    clear = ~idle & (rows["values_differ"] | rows["trend"].notna())
    # A strong trend holds over most of the range, whatever the curve does in the rest.
    moderate = rows["trend"].notna() & (rows["band"] == "moderate")
    bends = moderate & rows["falls_back"].where(rows["rho"] > 0, rows["climbs_back"])
    by_size = size.groupby([rows[key] for key in _CELL])
    lead = size - by_size.shift(-1, fill_value=0)
    return rows.assign(
        effect=np.select([idle, clear], ["none", "clear"], "unclear"),
        leads=clear & (by_size.cumcount() == 0) & (lead > rows["half_width"] + rounding),
        trend=rows["trend"].mask(bends),
        note=rows["note"].mask(bends, _BENDS).mask(idle, rows["note_on_size"]),
    )


def trend_of(correlations: pd.DataFrame) -> "pd.Series[str]":
    """Return "rises" or "falls" for each correlation that points one way, and null for the others.

    Significance is not enough: in a large study, a U-shaped effect has a significant but weak trend.
    """
    strong_enough = correlations["band"].isin(["moderate", "strong"])
    clear = correlations["significant"] & strong_enough & correlations["reversed_by"].isna()
    return np.sign(correlations["rho"]).map({1: "rises", -1: "falls"}).where(clear)


def _by_feature(effects: pd.DataFrame) -> pd.DataFrame:
    """Return for each feature the mean half-width of its values' intervals, and whether the values differ.

    The values of a feature without effect all contribute the same, which under the baseline `prior` is 0.
    So they differ if no such level lies in all their intervals, widened by Bonferroni's correction.
    """
    half = (effects["ci_high"] - effects["ci_low"]) / 2
    widened = half * special.ndtri(_EFFECT_LEVEL / 2 / max(len(effects), 1)) / special.ndtri(ALPHA / 2)
    mean = effects["mean_shapley"]
    values = effects.assign(half=half, low=mean - widened, high=mean + widened).groupby(_FEATURE)
    lowest, highest = values["low"].max(), values["high"].min()
    beside_zero = (values["baseline"].first() == "prior") & ((lowest > 0) | (highest < 0))
    return pd.DataFrame(
        {"half_width": values["half"].mean(), "values_differ": (lowest > highest) | beside_zero}
    )


def _bends(effects: pd.DataFrame) -> pd.DataFrame:
    """Return whether each feature's curve somewhere falls by more than it rises in all, and the reverse.

    A valley with almost level ends can have a significant, moderate trend. Only the gap between the intervals
    of two values counts as a fall or a climb, so noise takes no direction away.
    """
    curves = effects.groupby(_FEATURE)  # A feature's values are in ascending order.
    net = curves["mean_shapley"].transform("last") - curves["mean_shapley"].transform("first")
    fall, climb = (
        curves["ci_low"].cummax() - effects["ci_high"],
        effects["ci_low"] - curves["ci_high"].cummin(),
    )
    bends = effects[_FEATURE].assign(
        falls_back=fall > net.clip(lower=0), climbs_back=climb > -net.clip(upper=0)
    )
    return bends.groupby(_FEATURE).any()
