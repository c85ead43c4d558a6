"""The games at the grid values nearest to a log's own. They answer where a study has no feature values."""

import numpy as np

from shaining.analyses.games.attribution import Attribution
from shaining.analyses.rows import Contribution, Expectation, Lookup, Match
from shaining.games.shapley import group_means, shapley_values
from shaining.numerics.arrays import Bools, or_none

MinerAndMetric = tuple[int, int]


class NearestGames:
    """The games of the matched values. Fewer values than a game has players form one smaller game."""

    def __init__(self, attribution: Attribution, matched: list[Match]) -> None:
        self.attribution, self._matched = attribution, matched
        self._lattice = lattice = attribution.arrays.lattice
        size = min(len(matched), lattice.max_players)
        players = {match.feature: match.feature_value for match in matched}
        games = lattice.games_among(players, size)
        self._utility = attribution.utility[..., games]  # [miner, metric, game, subset]
        self._largest = games[:, -1]
        self._holds: Bools = lattice.players[games[:, -1]] >= 0  # [game, feature]
        self._complete: Bools = np.asarray(~np.isnan(self._utility).any(axis=3) & (size > 0))

    def names(self, cell: MinerAndMetric) -> dict[str, str]:
        arrays = self.attribution.arrays
        return {"miner": arrays.miners[cell[0]], "metric": arrays.metrics[cell[1]]}

    def n_complete(self, cell: MinerAndMetric, feature: str) -> int:
        """Count the complete games that hold the feature."""
        if feature not in self._lattice.features:
            return 0
        return int(self._complete[cell][self._holds[:, self._lattice.features.index(feature)]].sum())

    def absent(self, cell: MinerAndMetric, cause: str | None) -> Expectation:
        """Return an expectation that has no number yet."""
        baseline, n_games = or_none(self.attribution.utility[cell][0]), int(self._complete[cell].sum())
        return Expectation.model_validate(
            self.names(cell) | {"cause": cause, "n_games": n_games, "baseline_value": baseline}
        )

    def average(self, result: Lookup, cells: list[MinerAndMetric]) -> None:
        """Add the means over the complete games. A feature adds nothing in a game that doesn't hold it."""
        result.notes.append(
            "The study has too few logs with known feature values to predict from. These are means over "
            "the games at the nearest values, without intervals."
        )
        for cell in cells:
            utility = self._utility[cell][self._complete[cell]]
            result.expected.append(
                expected := self.absent(cell, None if len(utility) else "no_complete_game")
            )
            if not len(utility):
                continue
            expected.value, expected.spread = float(utility[:, -1].mean()), float(utility[:, -1].std())
            _, n_logs, _, n_absent, n_estimated, _ = (
                part[self._largest, *cell].sum() for part in self.attribution.arrays.utilities
            )
            expected.share_measured, expected.share_estimated = (
                float(n / max(n_logs + n_absent, 1)) for n in (n_logs, n_estimated)
            )
            features = np.nonzero(self._holds[self._complete[cell]])[1]
            means = group_means(shapley_values(utility), features, len(self._lattice.features))
            for match in self._matched:
                at = self._lattice.features.index(match.feature)
                result.contributions.append(
                    Contribution(
                        **self.names(cell),
                        **match.model_dump(exclude={"value"}),
                        shapley_value=or_none(means.mean[at] * means.n[at] / len(utility)),
                        spread=or_none(means.spread[at]),
                        n_games=int(means.n[at]),
                    )
                )
