"""The check of the paper's method against the marginal one, which holds the other features equal.

Features go together, and a conditional game that lacks one gives its credit to the others. So free ordering
can go with higher precision only because small logs have more of it.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shaining.analyses.games.attribution import ENTANGLED
from shaining.analyses.marginal.regression import Regression
from shaining.analyses.names import feature_name
from shaining.specs.spec import StudySpec
from shaining.studies.kinds.words import in_sentence

_KEYS = ["miner", "metric", "feature"]
_WHAT_HAPPENS = {"vanishes": "this trend is no longer clear", "reverses": "this trend runs the other way"}


class OwnEffects(NamedTuple):
    """A study's marginal `findings`, and the regression behind them."""

    spec: StudySpec
    findings: pd.DataFrame
    regression: Regression

    def beside_importance(self, rows: pd.DataFrame) -> pd.DataFrame:
        names = {"share": "own_share", "effect": "own_effect", "leads": "own_lead"}
        return rows.merge(self.findings[[*_KEYS, *names]].rename(columns=names), "left", _KEYS)

    def on_first_rank(self, feature: str, miner: str | None, metric: str | None) -> str | None:
        """Say so if the first of a ranking does not have the largest mean share among the own effects."""
        rows = self.findings[self.findings["effect"] != "none"]
        for column, chosen in (("miner", miner), ("metric", metric)):
            rows = rows[rows[column] == chosen] if chosen else rows
        shares, name = rows.groupby("feature")["share"].mean(), feature_name(feature, self.spec)
        if feature not in shares or shares[feature] == shares.max():
            return None
        if np.isnan(shares[feature]):
            return f"{name} ranks first, but its effect cannot be told from those of the other features."
        ahead = in_sentence(feature_name(str(shares.idxmax()), self.spec))
        return f"{name} ranks first, but with the other features held equal, {ahead} has a larger share."

    def beside_correlations(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Say of each significant trend what becomes of it with the other features held equal."""
        own = rows[_KEYS].merge(self.findings, "left", _KEYS)
        agreement = own["trend"].map({"rises": 1, "falls": -1}) * np.sign(rows["rho"])
        cases = {"entangled": own["effect"] == "entangled", "holds": agreement > 0, "reverses": agreement < 0}
        held = pd.Series(np.select(list(cases.values()), list(cases), "vanishes")).where(rows["significant"])
        rows = rows.assign(held_equal=held, reversed_by=None, note=rows["note"].astype(object))
        rows.loc[held == "entangled", "note"] = ENTANGLED
        for row in rows[held.isin(_WHAT_HAPPENS)].itertuples():
            note, other = (
                f"With the other features held equal, {_WHAT_HAPPENS[row.held_equal]}.",
                self._lender(row),
            )
            if other:
                note += f" The feature goes together with {in_sentence(feature_name(other, self.spec))}."
            rows.loc[row.Index, ["note", "reversed_by"]] = (
                note,
                other if row.held_equal == "reverses" else None,
            )
        return rows

    def _lender(self, row: Any) -> str | None:
        """Return the other feature that adds most to a conditional trend, if any adds to it."""
        fit = self.regression.fit(self.spec.labels.index(row.miner), self.spec.metrics.index(row.metric))
        drifts = np.sign(row.rho) * self.regression.drifts(fit, self.regression.names.index(row.feature))
        return self.regression.names[drifts.argmax()] if drifts.max() > 0 else None
