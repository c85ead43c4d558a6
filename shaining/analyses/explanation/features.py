"""A log explained by its features."""

from typing import Any

import numpy as np

from shaining.analyses.explanation.answer import FeatureOfLog, MetricExplanation, Status
from shaining.analyses.explanation.checks import ROUNDING, Checker
from shaining.analyses.explanation.forecasts import outlook
from shaining.analyses.explanation.measured import measured_result
from shaining.analyses.games.attribution import Cell
from shaining.analyses.rows import OTHER_FEATURES
from shaining.analyses.study_tables import StudyTables
from shaining.specs.expected import Expected
from shaining.specs.kinds import FeaturesSpec
from shaining.specs.valuation import AttributionMethod, Baseline

_ONLY_CONDITIONAL = (
    "This study was stored with conditional contributions only. Explain the log anew for marginal ones."
)


def by_features(
    results: StudyTables, spec: FeaturesSpec, cells: list[Cell], asked: AttributionMethod
) -> dict[str, Any]:
    """Return the fields of an explanation by features, whose contributions are those of a lookup.

    The study's logs answer for the miners that no shipped study has answered for.
    """
    found, games = list(map(measured_result, cells)), cells[0].attribution
    forecasts = [spec.forecast.under(asked)] if spec.forecast else []
    notes = [_ONLY_CONDITIONAL] * any(each.attribution != asked for each in forecasts)
    answered = {row.miner for each in forecasts for row in each.expected}
    if others := {label: label for label in spec.labels if label not in answered}:
        # A miner that was added later is explained in the same way as the others.
        forecasts.append(outlook(results, spec, others, forecasts[0].attribution if forecasts else asked))
    expected = {(row.miner, row.metric): (row, each) for each in forecasts for row in each.expected}
    checker = Checker(results.study, spec, games.baseline)
    marginal = by_features(results, spec, cells, "marginal")["results"] if asked == "conditional" else []
    own = {(one.miner, one.metric): one for one in marginal}
    for result in found:
        row, source = expected[result.miner, result.metric]
        result.attribution = source.attribution
        _expect(result, row, games.baseline)
        checker.check(result, row, own.get((result.miner, result.metric)))

    arrays, sample = games.arrays, results.study.sample
    reached = np.isin(arrays.lattice.games, sample.coalition_of).all(axis=1)
    counts = np.bincount(arrays.seat_features[reached].ravel(), minlength=len(spec.features))
    n_games = dict(zip(arrays.lattice.features, counts.tolist(), strict=True))
    explained = {
        name for result in found for name, value in result.contributions.items() if value is not None
    }
    left_out = {item.feature: item for each in forecasts for item in each.left_out}

    def status(name: str) -> Status:
        if name in explained:
            return "explained"
        if results.partial and others:
            return "pending"
        return "out_of_reach" if name in left_out else "unexplained"

    features = [
        FeatureOfLog(feature=name, value=value, status=status(name), n_games=n_games[name])
        for name, (value,) in spec.features.items()
    ] + [FeatureOfLog(feature=name, value=None, status="undefined", n_games=0) for name in spec.undefined]
    return {
        "results": found,
        "features": features,
        "left_out": list(left_out.values()),
        "notes": notes + [note for each in forecasts for note in each.notes],
        "attribution": forecasts[0].attribution,
        "masks": [tried.effect for tried in spec.tried_masks],
        "score_on": "masked" if spec.tried_masks else None,
        "source": spec.forecast.study if spec.forecast else None,
    }


def _expect(result: MetricExplanation, row: Expected, baseline: Baseline) -> None:
    result.expected, result.low, result.high, result.expected_cause = row.value, row.low, row.high, row.cause
    result.share_measured, result.share_estimated = row.share_measured, row.share_estimated
    result.empty = row.baseline_value if baseline == "prior" else 0
    players = [name for name in row.contributions if name != OTHER_FEATURES]
    for name, value in row.contributions.items():
        if value is None:
            continue
        if baseline == "zero" and name in players:
            value += (row.baseline_value or 0) / len(players)
        result.contributions[name] = value
        if name in row.half_widths:
            low, high = result.intervals[name] = value - row.half_widths[name], value + row.half_widths[name]
            result.unclear += [name] * (low < 0 < high and high - low > ROUNDING)
    if row.value is not None and result.measured is not None:
        result.rest = result.measured - row.value
