"""What a study expects of a log with given feature values, and what each feature adds to that."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import product
from math import isfinite
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.games.attribution import ENTANGLED, Attribution
from shaining.analyses.marginal.games import MarginalAttribution
from shaining.analyses.names import feature_name
from shaining.analyses.prediction.conditional import ConditionalMeans
from shaining.analyses.prediction.marginal import marginal_shares
from shaining.analyses.prediction.nearest_games import NearestGames
from shaining.analyses.prediction.regression import LEAST_LOGS, Predictor
from shaining.analyses.query import RowFilter, full_name
from shaining.analyses.rows import OTHER_FEATURES, Contribution, Lookup, Match
from shaining.errors import InputError
from shaining.features import FEATURES
from shaining.numerics.arrays import or_none
from shaining.specs.estimates import MARK_MEANING
from shaining.specs.expected import LeftOut
from shaining.specs.spec import StudySpec
from shaining.studies.kinds.words import in_sentence

_MOST_LOGS = 20_000  # that a predictor is fitted on
_KEPT_FITS = 4
_WHY_NOT = {
    "no_features": "None of the study's features has a value, so the study says nothing about this log.",
    "far_from_all": "Each value lies within the study's range, but none of its logs comes close to their "
    "combination, so it gives no number.",
    "too_few_logs": "Where the cause is too_few_logs, too few logs like this one have that metric.",
    "no_complete_game": "Where n_games is 0, no game at these values is complete, and nothing is imputed.",
}


class _Span(NamedTuple):
    side: float  # of a value: negative below the study's range, and positive above it
    low: float
    high: float


class _Fit(NamedTuple):
    predictor: Predictor
    means: ConditionalMeans | None  # None without any player


class Expectations:
    """Looks logs up in one study. It fits once for each set of features that it is given."""

    def __init__(self, arrays: StudyArrays) -> None:
        self._arrays, self._spec = arrays, arrays.spec
        self._fits, self._lock = LRUCache[tuple[str, ...], _Fit](_KEPT_FITS), Lock()

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        """The logs' values of each feature that enough of them have. A table or an old study has none."""
        values, logs = self._arrays.study.sample.feature_values, self._arrays.distinct_logs[0]
        if values is None:
            return {}
        columns = zip(self._spec.kept_features, np.where(np.isfinite(values), values, np.nan).T, strict=True)
        return {
            name: column
            for name, column in columns
            if name not in self._spec.controls and np.isfinite(column[logs]).sum() >= LEAST_LOGS
        }

    def _fit(self, names: tuple[str, ...]) -> _Fit:
        with self._lock:
            if names not in self._fits:
                study, spec = self._arrays.study, self._spec
                features = np.column_stack([self._columns[name] for name in names])
                targets = study.values.reshape(len(features), -1)
                logs = np.random.default_rng(0).permutation(self._arrays.distinct_logs[0])[:_MOST_LOGS]
                scales, estimated = self._arrays.scales * len(spec.miners), self._arrays.estimated[logs]
                predictor = Predictor(features[logs], targets[logs], scales, estimated.reshape(len(logs), -1))
                base, players = self._arrays.members[[0]].indices, [name in spec.features for name in names]
                points = predictor.coordinates(features[base])[:, players]
                self._fits[names] = _Fit(
                    predictor, ConditionalMeans(points, targets[base]) if points.size else None
                )
            return self._fits[names]

    def prepare(self) -> None:
        """Fit for a log with all features, so that the first lookup is quick."""
        if self._columns:
            self._fit(tuple(self._columns))

    def lookup(
        self, attribution: Attribution, values: Mapping[str, float | None], chosen: RowFilter
    ) -> Lookup:
        if self._arrays.exact:
            raise InputError(
                "This kind of study has no grid of feature values. Look the log up in a grid study."
            )
        if self._spec.causal:
            raise InputError("A log does not show the factors that made it. Look it up in a grid study.")
        given = _by_full_name(self._spec, values)
        known = {name: value for name, value in given.items() if value is not None}
        names = tuple(name for name in self._columns if name in known)
        fit, point = self._fit(names) if names else None, np.array([known[name] for name in names])
        if fit:
            spans = _spans_of_logs(fit.predictor, names, point)
        else:
            players = [] if self._columns else known.keys() & self._spec.features.keys()
            spans = {name: self._span_of_grid(name, known[name]) for name in players}
        placed = list(self._place(given, spans))
        matched, left_out = ([item for item in placed if isinstance(item, kind)] for kind in (Match, LeftOut))
        result = Lookup(
            matched=matched,
            left_out=left_out,
            baseline=attribution.baseline,
            attribution=attribution.method,
            partial=self._arrays.study.partial,
        )
        games, cells = NearestGames(attribution, result.matched), list(product(chosen.miners, chosen.metrics))
        if cause := _obstacle(result, fit, point):
            result.expected = [games.absent(cell, cause) for cell in cells]
        elif fit:
            self._predict(result, fit, dict(zip(names, point, strict=True)), games, cells)
        else:
            games.average(result, cells)
        wanted = {self._arrays.lattice.features[at] for at in chosen.feature}
        result.contributions = [row for row in result.contributions if row.feature in wanted or not wanted]
        result.notes += _notes(result, self._spec)
        if result.contributions and (n_lacking := len(self._columns) - len(names)):
            result.notes.append(
                f"{n_lacking} of the study's {len(self._columns)} features and predictors have no value "
                "here. With all of them the prediction is sharper."
            )
        return result

    def _place(
        self, given: Mapping[str, float | None], spans: Mapping[str, _Span]
    ) -> Iterator[Match | LeftOut]:
        """Match each feature to a player, or say why it is left out. `spans` has the features in use."""
        spec = self._spec
        for name in sorted({*spec.features, *given}.difference(spec.controls)):
            value, grid = given.get(name), np.sort(spec.features.get(name, []))
            side, low, high = spans.get(name) or (0, *(grid[[0, -1]] if len(grid) else (None, None)))
            about = {"feature": name, "value": value, "low": low, "high": high}
            if name not in spec.kept_features:
                yield LeftOut(**about, cause="not_in_study")
            elif value is None:
                yield LeftOut(**about, cause="undefined" if name in given else "not_given")
            elif name not in spans:
                yield LeftOut(**about, cause="too_few_logs")
            elif side := side or _impossible_side(spec, name, value):
                yield LeftOut(**about, cause="below_range" if side < 0 else "above_range")
            elif name in spec.features:
                yield Match(feature=name, value=value, feature_value=grid[_player_at(spec, name, value)])

    def _span_of_grid(self, name: str, value: float) -> _Span:
        """Place a value in the range that the players cover. An outer bin ends where the logs do."""
        spec, values = self._spec, self._arrays.study.sample.feature_values
        (low, *_), (*_, high) = spec.intervals(name)
        shown = min(spec.features[name]), max(spec.features[name])
        if name in spec.edges and values is not None:
            column = values[:, spec.kept_features.index(name)]
            if np.isfinite(column).any():
                shown = low, high = max(low, np.nanmin(column)), min(high, np.nanmax(column))
        return _Span(int(value > high) - int(value < low), *shown)

    def _predict(
        self,
        result: Lookup,
        fit: _Fit,
        values: dict[str, float],
        games: NearestGames,
        cells: list[tuple[int, int]],
    ) -> None:
        point, players = np.array(list(values.values())), [name in self._spec.features for name in values]
        predicted, shape = fit.predictor(point), games.attribution.utility.shape[:2]
        rows: list[dict[str, Any]] = [match.model_dump(exclude={"value"}) for match in result.matched]
        attribution = games.attribution
        if fit.means and isinstance(attribution, MarginalAttribution):
            rows.append({"feature": OTHER_FEATURES, "feature_value": None})
            own = {match.feature: match.value for match in result.matched}
            shares = marginal_shares(attribution, own, cells, predicted.value.reshape(shape))
        elif fit.means:
            rows += [{"feature": OTHER_FEATURES, "feature_value": None}] * (not all(players))
            baseline = attribution.utility[..., 0].ravel()
            position = fit.predictor.coordinates(point)[players]
            shares = fit.means.shares(position, baseline, predicted.value, with_rest=not all(players))
        entangled = attribution.arrays.features[attribution.entangled]
        for cell in cells:
            at = int(np.ravel_multi_index(cell, shape))
            numbers = {name: or_none(column[at]) for name, column in predicted._asdict().items()}
            cause = "too_few_logs" if numbers["value"] is None else None
            result.expected.append(expected := games.absent(cell, cause).model_copy(update=numbers))
            if cause or expected.baseline_value is None or not fit.means:
                continue
            for row, (value, error, half) in zip(rows, np.transpose(shares)[at].tolist(), strict=True):
                share = {
                    "shapley_value": value,
                    "ci_low": value - half,
                    "ci_high": value + half,
                    "spread": error,
                }
                if row["feature"] in entangled:
                    share = dict.fromkeys(share) | {"note": ENTANGLED}
                n_games = games.n_complete(cell, row["feature"])
                result.contributions.append(
                    Contribution(**games.names(cell), **row, **share, n_games=n_games)
                )


def _by_full_name(spec: StudySpec, values: Mapping[str, float | None]) -> dict[str, float | None]:
    given = {full_name(spec, name): value for name, value in values.items()}
    if len(given) < len(values):
        raise InputError("A feature is given twice, by its name and its short name. Give it once.").at(
            "features"
        )
    return {name: value if value is not None and isfinite(value) else None for name, value in given.items()}


def _spans_of_logs(predictor: Predictor, names: tuple[str, ...], point: np.ndarray) -> dict[str, _Span]:
    scale = predictor.coordinates
    return dict(zip(names, map(_Span, scale.sides(point), scale.lows, scale.highs), strict=True))


def _impossible_side(spec: StudySpec, name: str, value: float) -> float:
    """Return how far a value lies outside what the feature can be. An imported column can be anything."""
    is_possible = not spec.has_logs or name not in FEATURES or FEATURES[name].can_be(value)
    return 0 if is_possible else value - FEATURES[name].nearest_possible(value)


def _player_at(spec: StudySpec, name: str, value: float) -> int:
    """Return the position of the value's bin, or else of the nearest target."""
    if name in spec.edges:
        return int(np.searchsorted(spec.intervals(name)[0][1:], value, side="right"))
    return int(np.abs(np.sort(spec.features[name]) - value).argmin())


def _obstacle(result: Lookup, fit: _Fit | None, point: np.ndarray) -> str | None:
    if any(item.cause.endswith("_range") for item in result.left_out):
        return "out_of_range"
    if not fit:
        return None if result.matched else "no_features"
    return "far_from_all" if fit.predictor.is_far(point) else None


def _notes(result: Lookup, spec: StudySpec) -> list[str]:
    causes = {row.cause for row in result.expected}
    notes = [note for cause, note in _WHY_NOT.items() if cause in causes]
    if any(row.often_unmeasured for row in result.expected if row.value is not None):
        notes.append(
            "Some miners failed, or could not be scored, on many logs like this one. Their numbers are about "
            "the other logs, and may be too hopeful."
        )
    if any(row.share_estimated for row in result.expected if row.value is not None):
        notes.append(MARK_MEANING)
    if outside := [item for item in result.left_out if item.cause.endswith("_range")]:
        named = "; ".join(
            f"{in_sentence(feature_name(o.feature, spec))} is {o.value:.4g}, "
            f"and the study has {o.low:.4g} to {o.high:.4g}"
            for o in outside
        )
        notes.insert(0, f"This log is unlike the study's, so there is no number: {named}.")
    return notes
