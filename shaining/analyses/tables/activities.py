"""What each activity of a log costs a miner."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from shaining.analyses.games.activities import ActivityAttribution, ActivityCell
from shaining.analyses.games.attribution import Attribution
from shaining.analyses.games.blame import dropped_alone, harmful_pairs, most_blamed, shares_by_harm
from shaining.analyses.query import RowFilter
from shaining.analyses.tables.listings import Listing


def activities(attribution: Attribution, chosen: RowFilter) -> Listing:
    """List the activities of each complete game, that with the most harm first."""
    found: list[dict[str, Any]] = []
    if isinstance(attribution, ActivityAttribution):
        for metric, miner in product(chosen.metrics, chosen.miners):
            if attribution.complete[miner, metric].any():
                found += _rows(attribution.cell(miner, metric), chosen.feature)
    return Listing(
        len(found), lambda start, stop: {key: [row[key] for row in found[start:stop]] for key in found[0]}
    )


def _rows(cell: ActivityCell, chosen: tuple[int, ...]) -> Iterator[dict[str, Any]]:
    players = {one.activity: one for one in cell.spec.activities}
    alone, blamed = dropped_alone(cell), most_blamed(cell)
    pairs = [pair.activities for pair in harmful_pairs(cell)]
    wanted = {cell.arrays.features[at] for at in chosen} or players.keys()
    for name, share, low, high, unclear in (one for one in shares_by_harm(cell) if one.activity in wanted):
        yield {
            "miner": cell.names["miner"],
            "metric": cell.names["metric"],
            "feature": name,
            "n_events": players[name].n_events,
            "n_cases": players[name].n_cases,
            "shapley_value": share,
            "ci_low": low,
            "ci_high": high,
            "unclear": unclear,
            "most_blamed": name in blamed,
            "alone": alone[name],
            "harms_with": [other for pair in pairs if name in pair for other in pair if other != name],
            "estimated": bool(cell.gap_shares[1]),
            "note": cell.note,
        }
