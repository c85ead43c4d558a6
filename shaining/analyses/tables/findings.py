"""The verdicts on a study's features: which has an effect, which leads, and in which direction it acts.

The report, the figures, the command line and the dashboard only display these. `benchmarks.verdicts`
measures how often each rule is right.
"""

import numpy as np
import pandas as pd
from scipy import special

from shaining.analyses.games.attribution import CONSTANT, ENTANGLED
from shaining.analyses.statistics.permutations import ALPHA

BANDS = {"strong": 0.5, "moderate": 0.3, "weak": 0.1}
_CELL, _FEATURE = ["miner", "metric"], ["miner", "metric", "feature"]
# For all intervals of a study together. It lies far below ALPHA, since a skewed metric has heavier tails
# than the intervals allow for.
_EFFECT_LEVEL = 0.001
_ROUNDING = 1e-12
_BORROWED = "With the other features held equal, its effect is not clear."
_NO_OWN_LEAD = "It has the largest share, but does not lead with the other features held equal."
_BENDS = "The metric clearly rises in one part of the range and falls in another, so it has no one direction."


def findings(importance: pd.DataFrame, effects: pd.DataFrame, correlations: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `importance` with their verdicts."""
    trends = correlations[[*_FEATURE, "rho", "reversed_by", "held_equal", "note"]]
    trends = trends.assign(trend=trend_of(correlations), strength=strength_of(correlations))
    rows = importance.merge(trends, on=_FEATURE, suffixes=("_on_size", ""))
    rows = rows.join(_by_feature(effects).join(_bends(effects)), on=_FEATURE)
    size = rows["mean_abs_shapley"]
    # Exact values have no noise floor, and no interval that would hide a rounding error.
    rounding = _ROUNDING * rows["noise_floor"].isna()
    idle = (rows["note_on_size"] == CONSTANT) | (size <= rounding)
    entangled = ~idle & ((rows["note_on_size"] == ENTANGLED) | (rows["own_effect"] == "entangled"))
    seen = ~idle & ~entangled & (rows["values_differ"] | rows["trend"].notna())
    # The paper's method credits a feature for others, so a verdict must also hold with those held equal.
    borrowed = seen & rows["own_effect"].isin(["unclear", "none"])
    clear = seen & ~borrowed
    # A strong trend holds over most of the range, whatever the curve does in the rest.
    moderate = rows["trend"].notna() & (rows["strength"].abs() <= BANDS["strong"])
    bends = moderate & rows["falls_back"].where(rows["strength"] > 0, rows["climbs_back"])
    cells = rows.groupby(_CELL)
    # Entangled features have no size, but together they have the share that the others leave.
    unknown = (1 - cells["share"].transform("sum")) * size / rows["share"]
    lead = size - np.fmax(cells["mean_abs_shapley"].shift(-1, fill_value=0), unknown)
    ahead = clear & (cells.cumcount() == 0) & (lead > rows["half_width"] + rounding)
    overruled = ahead & rows["own_lead"].eq(False)
    note = rows["note"].mask(bends, _BENDS).mask(idle, rows["note_on_size"]).mask(entangled, ENTANGLED)
    return rows.assign(
        effect=np.select([idle, entangled, clear], ["none", "entangled", "clear"], "unclear"),
        leads=ahead & ~overruled,
        trend=rows["trend"].mask(bends),
        note=note.mask(note.isna() & borrowed, _BORROWED).mask(note.isna() & overruled, _NO_OWN_LEAD),
    )


def strength_of(correlations: pd.DataFrame) -> "pd.Series[float]":
    """Return the correlation by which a trend is judged.

    Marginal values hardly vary between games, so along a flat part of a curve mere noise would set the ranks.
    """
    return correlations["rho"].mask(correlations["attribution"] == "marginal", correlations["pearson"])


def trend_of(correlations: pd.DataFrame, band: str = "moderate") -> "pd.Series[str]":
    """Return "rises" or "falls" for each correlation of at least that band, and null for the others.

    Significance is not enough: in a large study, a U-shaped effect has a significant but weak trend.
    """
    strength, holds = strength_of(correlations), correlations["held_equal"].isin([None, "holds"])
    clear = correlations["significant"] & (strength.abs() > BANDS[band]) & holds
    return np.sign(strength).map({1: "rises", -1: "falls"}).where(clear)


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
