"""What every kind of study stores, with every default filled in."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import Field

from shaining import limits
from shaining.errors import InputError, LimitError
from shaining.execution import Limits
from shaining.games.lattice import Lattice, count_coalitions
from shaining.numerics.arrays import Floats
from shaining.specs.parts import Cut, MinerSpec, Scale
from shaining.specs.precision import WHOLE_CASES, HeldPrecision
from shaining.specs.validation import Strict
from shaining.specs.valuation import AttributionMethod, Baseline, Valuation


def bin_intervals(edges: Sequence[float | None]) -> tuple[Floats, Floats]:
    """Return each bin's least and greatest value. Only the last bin holds its upper edge."""
    first, *inner, last = edges
    ends = np.array([-np.inf if first is None else first, *inner, np.inf if last is None else last], float)
    return ends[:-1], np.append(np.nextafter(ends[1:-1], -np.inf), ends[-1])


class StudySpec(Strict):
    """What a study is, with every default filled in. Each kind of study has a subclass in `kinds.py`."""

    # Whether its logs are a sample, so that its values hold noise.
    sampled: ClassVar[bool] = True
    # Whether it has logs that a miner can run on, and not only numbers.
    has_logs: ClassVar[bool] = True
    # Whether it sets its players on the same processes, with a log for each replicate and coalition.
    causal: ClassVar[bool] = False
    # Whether it draws logs across the ranges of its features, so that one feature may pass for another.
    is_survey: ClassVar[bool] = False
    # Whether its players are features of drawn logs, so that the others drift when one is fixed.
    drifts: ClassVar[bool] = False

    kind: str
    features: dict[str, list[float]] = Field(description="The target values of each feature.")
    tolerance: dict[str, float] = Field({}, description="How far from a target a log may be, per feature.")
    edges: dict[str, list[float | None]] = Field(
        {},
        description="Of each feature whose players are bins. A bin holds its lower edge, and the last "
        "its upper one too. Null is no bound.",
    )
    predictors: list[str] = Field([], description="Further features that each log keeps, for `lookup`.")
    controls: list[str] = Field(
        [], description="Further features that each log keeps, only for `marginal` to hold them equal."
    )
    max_players: int
    miners: list[MinerSpec]
    metrics: list[str]
    precision: HeldPrecision = Field(
        WHOLE_CASES,
        description="What its precision and F-score rest on, also for a miner that is added. `prefixes` is "
        "the measure of `prefix_precision`. That of an imported table is `unknown`.",
    )
    scales: dict[str, Scale] = Field(
        {}, description="Each metric's direction and range when the study was made, where they are known."
    )
    replicates: int = 1
    seed: int = 0
    baseline: Baseline = "prior"
    attribution: AttributionMethod = Field(
        "conditional",
        description="`marginal` credits a feature with its own effect, with the other features held equal. "
        "`conditional` is the paper's method, which also credits it with what occurs together with it.",
    )
    limits: Limits = Limits()
    cut: Cut | None = Field(None, description="Only in a joined study.", exclude_if=lambda cut: cut is None)

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(self.features, self.max_players)

    @property
    def valuation(self) -> Valuation:
        return Valuation(self.baseline, self.attribution)

    @property
    def kept_features(self) -> list[str]:
        """The columns of a sample's `feature_values`."""
        return [*sorted(self.features), *self.predictors, *self.controls]

    def reach(self, feature: str) -> float:
        """Return the tolerance plus a margin, so that a value halfway between two targets meets both.

        Bins have no tolerance. For them it is half the smallest gap between their values.
        """
        values = np.sort(self.features[feature])
        half_gap = np.diff(values).min() / 2 if len(values) > 1 else 0
        tolerance = half_gap if feature in self.edges else self.tolerance.get(feature, 0)
        return float(tolerance + 1e-10 * max(1, *np.abs(values)))

    def intervals(self, feature: str) -> tuple[Floats, Floats]:
        """Return the least and the greatest value that meets each of the feature's targets, ascending."""
        if feature not in self.edges:
            targets, reach = np.sort(self.features[feature]), self.reach(feature)
            return targets - reach, targets + reach
        return bin_intervals(self.edges[feature])

    @property
    def labels(self) -> list[str]:
        return [miner.label for miner in self.miners]

    @property
    def n_coalitions(self) -> int:
        """The number of coalitions, without the empty one."""
        return self._coalitions_up_to(self.max_players)

    @property
    def n_games(self) -> int:
        return self.n_coalitions - self._coalitions_up_to(self.max_players - 1)

    @property
    def explained_log(self) -> str | None:
        """The id of the one log that the study explains, if it does."""
        return None

    @property
    def input_logs(self) -> list[str]:
        """The ids of the stored logs that the study needs."""
        return []

    def direction(self, metric: str) -> int:
        """Return -1 if lower values of the metric are better, and otherwise 1."""
        return 1 if metric not in self.scales or self.scales[metric].higher_is_better else -1

    def check_size(self) -> None:
        """Raise `InputError` if the study passes a limit. The check only counts, and allocates nothing."""
        check_players(self.max_players, len(self.features))
        for what, size, limit, parts in self._sizes():
            if size > limit:
                raise LimitError(
                    f"The study has {size:,} {what}, and the limit is {limit:,}. Use fewer {parts}."
                )

    def _sizes(self) -> list[tuple[str, int, int, str]]:
        """Return for each limit what is counted, its count, the limit, and what makes the count large."""
        grid, n_cells = "features, values or players", len(self.miners) * len(self.metrics)
        return [
            ("coalitions", self.n_coalitions, limits.MAX_COALITIONS, grid),
            ("games times sub-coalitions", self.n_games << self.max_players, limits.MAX_GAME_CELLS, grid),
            (
                "coalitions times miners times metrics",
                self.n_coalitions * n_cells,
                limits.MAX_UTILITIES,
                f"miners, metrics, {grid}",
            ),
        ]

    def _coalitions_up_to(self, size: int) -> int:
        return count_coalitions([len(values) for values in self.features.values()], size)


def check_players(max_players: int, n: int, player: str = "feature") -> None:
    if max_players > n:
        raise InputError(
            f"max_players is {max_players}, but a coalition holds each of the {n} {player}s at most "
            f"once. Set max_players to {n} or less, or add {player}s."
        )
