"""Every table of a study's results."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from shaining.analyses import importance, listings, rows
from shaining.analyses.attribution import Attribution
from shaining.analyses.query import Selection

_COMMON = ("baseline", "miner", "metric", "feature")


@dataclass(frozen=True)
class Analysis:
    """A long table has a `listing`. A short one is a `summary`, made whole and then kept."""

    row: type[rows.Row]
    description: str
    listing: Callable[[Attribution, Selection], listings.Listing] | None = None
    summary: Callable[[Attribution], Iterator[pd.DataFrame]] | None = None
    filters: tuple[str, ...] = _COMMON

    @property
    def columns(self) -> list[str]:
        return list(self.row.model_fields)


ANALYSES = {
    "utilities": Analysis(
        rows.UtilityRow,
        "The mean of each metric over the logs of each coalition.",
        listings.utilities,
        filters=(*_COMMON, "coalition", "game"),
    ),
    "logs": Analysis(
        rows.LogRow,
        "The logs of the study, of a coalition or of a game.",
        listings.logs,
        filters=(*_COMMON, "coalition", "game", "log_id"),
    ),
    "measurements": Analysis(
        rows.MeasurementRow,
        "What each miner scored on each log.",
        listings.measurements,
        filters=(*_COMMON, "coalition", "game", "log_id"),
    ),
    "shapley": Analysis(
        rows.ShapleyRow,
        "Each feature's Shapley value in each complete game.",
        listings.shapley,
        filters=(*_COMMON, "game"),
    ),
    "importance": Analysis(
        rows.ImportanceRow,
        "How much each feature moves each metric, with intervals and the level of noise.",
        summary=importance.importance,
    ),
    "effects": Analysis(
        rows.EffectRow, "What each value of a feature contributes.", summary=importance.effects
    ),
}
