"""Every table of a study's results."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from shaining.analyses import rows
from shaining.analyses.games.attribution import Attribution
from shaining.analyses.games.gaps import GAP_COLUMNS
from shaining.analyses.query import RowFilter
from shaining.analyses.tables import (
    activities,
    correlations,
    differences,
    feasibility,
    findings,
    importance,
    listings,
    portfolio,
    ranking,
    references,
    spread,
)
from shaining.specs.kinds import ActivitiesSpec
from shaining.specs.spec import StudySpec

COMMON_FILTERS = ("baseline", "attribution", "miner", "versus", "metric", "feature")


@dataclass(frozen=True)
class Analysis:
    """One table of a study, and how it is made.

    A long table has a `listing`, which makes only the rows of one page. A short one has a `summary`, which is
    computed whole and then stored. A `derived` table is made from stored summaries whenever they are read, so
    it is quick also for a study that an earlier release has stored.
    """

    row: type[rows.Row]
    description: str
    listing: Callable[[Attribution, RowFilter], listings.Listing] | None = None
    summary: Callable[..., Iterator[pd.DataFrame]] | None = None  # takes the attribution and its `needs`
    derived: Callable[..., pd.DataFrame] | None = None  # takes the `summary`, or else the `needs`
    added: tuple[str, ...] = ()  # the columns that `derived` adds to the `summary`, and that are not stored
    needs: tuple[str, ...] = ()
    checked: bool = False  # whether a conditional `summary` also takes the `OwnEffects`, where there are any
    when_empty: str = ""  # the note on a summary that has no row
    filters: tuple[str, ...] = COMMON_FILTERS
    about_games: bool = True  # whether it takes the notes on incomplete games and constant metrics
    # Whether it applies `versus` itself. The others are made of the study of differences.
    compares: bool = False
    # Whether it has rows for a study of activities, which has one game and no values to compare.
    of_activities: bool = True
    # Raise this whenever a summary's numbers or columns change: stored ones are then computed anew.
    version: int = 2

    @property
    def columns(self) -> list[str]:
        return list(self.row.model_fields)

    def suits(self, spec: StudySpec) -> bool:
        return self.of_activities or not isinstance(spec, ActivitiesSpec)

    @property
    def has_gaps(self) -> bool:
        """Whether its rows have the columns of `Gaps`, which `Coverage` stores once for all tables."""
        return issubclass(self.row, rows.Gaps)

    @property
    def stored_columns(self) -> list[str]:
        """The columns of a stored summary. Its gaps and its attribution are read from `Coverage`."""
        unstored = (*self.added, *GAP_COLUMNS * self.has_gaps, "attribution")
        return [name for name in self.columns if name not in unstored]


ANALYSES = {
    "utilities": Analysis(
        rows.UtilityRow,
        "The mean of each metric over the logs of each coalition.",
        listings.utilities,
        filters=(*COMMON_FILTERS, "coalition", "game"),
    ),
    "logs": Analysis(
        rows.LogRow,
        "The logs of the study, of a coalition or of a game.",
        listings.logs,
        filters=(*COMMON_FILTERS, "coalition", "game", "log_id"),
    ),
    "measurements": Analysis(
        rows.MeasurementRow,
        "What each miner scored on each log.",
        listings.measurements,
        filters=(*COMMON_FILTERS, "coalition", "game", "log_id"),
    ),
    "shapley": Analysis(
        rows.ShapleyRow,
        "Each feature's Shapley value in each complete game.",
        listings.shapley,
        filters=(*COMMON_FILTERS, "game"),
    ),
    "importance": Analysis(
        rows.ImportanceRow,
        "How much each feature moves each metric, with intervals and the level of noise.",
        summary=importance.importance,
        checked=True,
        version=3,
    ),
    "effects": Analysis(
        rows.EffectRow, "What each value of a feature contributes.", summary=importance.effects
    ),
    "ranking": Analysis(
        rows.RankingRow,
        "The features by mean rank: over everything, per metric across miners, per miner across metrics.",
        summary=ranking.ranking,
        of_activities=False,
        when_empty="Nothing can be ranked: that needs a metric that varies, and a position in the features' "
        "ranges at which each of them has a complete game.",
        checked=True,
        version=3,
    ),
    "correlations": Analysis(
        rows.CorrelationRow,
        "Whether a feature contributes more as its value rises.",
        summary=correlations.correlations,
        checked=True,
        version=4,
    ),
    "findings": Analysis(
        rows.FindingRow,
        "The verdicts: which features have a clear effect, which leads, and in which direction each acts.",
        derived=findings.findings,
        needs=("importance", "effects", "correlations"),
    ),
    "robustness": Analysis(
        rows.RobustnessRow,
        "How much each miner's results swing with the features.",
        summary=spread.robustness,
        of_activities=False,
        derived=spread.without_constant_means,
    ),
    "feasibility": Analysis(
        rows.FeasibilityRow,
        "The share of coalitions that each miner could be scored on, and why not the rest.",
        summary=feasibility.feasibility,
        version=3,
    ),
    "feasibility_map": Analysis(
        rows.FeasibilityMapRow,
        "Where the complete games lie, by feature value and normalised Shapley value.",
        summary=spread.feasibility_map,
        of_activities=False,
    ),
    "interactions": Analysis(
        rows.InteractionRow,
        "What two features add together beyond what they add apart: the Shapley interaction index.",
        summary=spread.interactions,
        when_empty="Interactions need complete games of at least two players.",
        version=3,
    ),
    "portfolio": Analysis(
        rows.PortfolioRow,
        "Each miner's weak spots, the smallest sets of miners that share none, and the best miner per value.",
        summary=portfolio.portfolio,
        of_activities=False,
        derived=portfolio.with_unclear_leads,
        added=("unclear",),
        needs=("correlations",),
        version=6,
    ),
    "differences": Analysis(
        rows.DifferenceRow,
        "One miner against another on the same logs: the mean difference, and how often each wins or fails. "
        "With `feature`, at each of its values.",
        differences.differences,
        of_activities=False,
        when_empty="Differences need two miners.",
        about_games=False,
        compares=True,
    ),
    "activities": Analysis(
        rows.ActivityRow,
        "What each activity of a log costs: its share, and what dropping it alone measures.",
        activities.activities,
        when_empty="Only a study of the kind activities has rows here, once all its coalitions are tried.",
    ),
    "references": Analysis(
        rows.ReferenceRow,
        "What no mining achieves on the logs of a join, and whether each miner beats that.",
        references.references,
        when_empty="Only a finished join has references, and only for the metrics that suit them.",
        about_games=False,
        compares=True,
    ),
    "validation": Analysis(
        rows.ValidationRow,
        "What the study expects of public logs, beside what the miners score on them.",
        listings.validation,
        when_empty="Only the shipped study real-life carries a comparison with public logs.",
        about_games=False,
    ),
}
