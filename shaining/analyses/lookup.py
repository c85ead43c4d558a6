"""What a study expects of a log, from the games at the grid values nearest to the log's own."""

from collections.abc import Iterator, Mapping
from math import isfinite
from typing import Any

import numpy as np

from shaining.analyses.attribution import Attribution
from shaining.analyses.query import RowFilter, feature_names
from shaining.analyses.rows import Contribution, Expectation, LeftOut, Lookup, Match
from shaining.errors import InputError, unknown_name
from shaining.features import find_feature
from shaining.games.lattice import ABSENT
from shaining.games.shapley import Means, group_means, shapley_values
from shaining.numerics.arrays import Ints, or_none
from shaining.specs.spec import StudySpec


def lookup(attribution: Attribution, values: Mapping[str, float | None], selection: RowFilter) -> Lookup:
    arrays, lattice = attribution.arrays, attribution.arrays.lattice
    if arrays.exact:
        raise InputError("A masks study has no grid of feature values. Look the log up in a grid study.")
    placed = list(_place(arrays.spec, values))
    matched = [item for item in placed if isinstance(item, Match)]
    result = Lookup(
        matched=matched,
        left_out=[item for item in placed if isinstance(item, LeftOut)],
        expected=[],
        contributions=[],
        baseline=attribution.baseline,
        partial=arrays.study.partial,
        notes=[],
    )
    if outside := [item.feature for item in result.left_out if item.cause.endswith("_range")]:
        result.notes.append(f"Outside the study's range, and left out: {', '.join(outside)}.")
    if not matched:
        result.notes.append("No feature lies within the study's range, so it says nothing about this log.")
        return result
    size = min(len(matched), lattice.max_players)
    if size < lattice.max_players:
        result.notes.append(f"Only {size} of the features can be used, so they form one smaller game.")

    games, features = _games(attribution, matched, size)
    for miner in selection.miners:
        for metric in selection.metrics:
            utility = attribution.utility[miner, metric][games]
            complete = ~np.isnan(utility).any(axis=1)
            names = {"miner": arrays.miners[miner], "metric": arrays.metrics[metric]}
            whole = group_means(utility[complete, -1], np.zeros(complete.sum(), int), 1)
            means = group_means(shapley_values(utility[complete]), features[complete], len(lattice.features))
            result.expected.append(
                Expectation(
                    **names,
                    value=or_none(whole.mean[0]),
                    baseline_value=or_none(utility[0, 0]),
                    **_basis(whole, 0),
                )
            )
            for match in matched:
                at = lattice.features.index(match.feature)
                if at in (selection.feature or [at]):
                    player = match.model_dump(exclude={"value"})
                    result.contributions.append(
                        Contribution(
                            **names, **player, shapley_value=or_none(means.mean[at]), **_basis(means, at)
                        )
                    )
    if 0 in [row.n_games for row in result.expected] + [row.n_games for row in result.contributions]:
        result.notes.append(
            "Where n_games is 0, no game at these values is complete, and nothing is imputed."
        )
    return result


def _place(spec: StudySpec, values: Mapping[str, float | None]) -> Iterator[Match | LeftOut]:
    """A value is in range as long as a log with it would meet the outermost target."""
    names = feature_names(spec)
    given = {names.get(name) or _other_feature(name, spec): value for name, value in values.items()}
    if len(given) < len(values):
        raise InputError("A feature is given twice, by its name and its short name. Give it once.")
    for name in sorted({*spec.features, *given}):
        value = given.get(name)
        value = value if value is not None and isfinite(value) else None
        if name not in spec.features:
            yield LeftOut(feature=name, value=value, cause="not_in_study", low=None, high=None)
            continue
        grid, tolerance = np.sort(spec.features[name]), spec.tolerance.get(name, 0)
        span = {"feature": name, "value": value, "low": grid[0], "high": grid[-1]}
        if value is None:
            yield LeftOut(**span, cause="undefined" if name in given else "not_given")
        elif grid[0] - tolerance <= value <= grid[-1] + tolerance:
            yield Match(feature=name, value=value, feature_value=grid[np.abs(grid - value).argmin()])
        else:
            yield LeftOut(**span, cause="below_range" if value < grid[0] else "above_range")


def _other_feature(name: str, spec: StudySpec) -> str:
    try:
        return find_feature(name).name
    except InputError:
        raise unknown_name("feature", name, spec.features) from None


def _games(attribution: Attribution, matched: list[Match], size: int) -> tuple[Ints, Ints]:
    """[game, subset]: the coalition, and [game, seat]: the feature, for the games of the matched players."""
    lattice = attribution.arrays.lattice
    chosen = np.full(len(lattice.features), ABSENT)
    for match in matched:
        feature = lattice.features.index(match.feature)
        chosen[feature] = np.searchsorted(lattice.values[feature], match.feature_value)
    games = lattice.games if size == lattice.max_players else lattice.subcoalitions(size)
    held = lattice.players[games[0, -1] : games[-1, -1] + 1]
    kept = ((held == ABSENT) | (held == chosen)).all(axis=1)
    return games[kept], np.nonzero(held[kept] != ABSENT)[1].reshape(-1, size)


def _basis(means: Means, at: int) -> dict[str, Any]:
    return {"spread": or_none(means.spread[at]), "n_games": int(means.n[at])}
