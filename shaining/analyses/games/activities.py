"""The game of a log's activities, whose Shapley values are estimated from the drawn coalitions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.games.attribution import Attribution, Cell, averaging
from shaining.analyses.games.pairing import PairedStudy
from shaining.games.estimation import Intervals, SampledGame
from shaining.games.lattice import ABSENT
from shaining.numerics.arrays import Floats, Ints
from shaining.specs.kinds import ActivitiesSpec
from shaining.specs.spans import spans_of
from shaining.specs.study import MEASURED, PENDING, Study
from shaining.specs.valuation import Valuation
from shaining.studies.kinds.words import percent

# With fewer of its coalitions measured, a game's values would be mostly guesses.
LEAST_MEASURED = 0.5
DIGITS = 12  # Further ones are rounding errors.


def _without_activities(study: Study) -> Floats:
    """Return the utility of no activity as [miner, metric], which is the best end of the metric's range.

    Where no such end is stated, it is the best value on a single activity.
    """
    if isinstance(study, PairedStudy):
        sides = _without_activities(study.original)
        return np.asarray(sides[list(study.miners)] - sides[study.versus])
    spec = study.spec
    assert isinstance(spec, ActivitiesSpec)
    signs = np.array([spec.direction(name) for name in spec.metrics])
    singles = study.values[study.sample.log_of[study.sample.coalition_of <= spec.max_players]]
    ends = np.array([spec.best_end(name) for name in spec.metrics], float)
    return np.where(np.isnan(ends), signs * np.fmax.reduce(signs * singles, initial=np.nan), ends)


class ActivityAttribution(Attribution):
    """The one game is complete once all is tried, if the whole log and most coalitions have a value."""

    def __init__(self, arrays: StudyArrays, valuation: Valuation) -> None:
        arrays.utilities.value[0] = _without_activities(arrays.study)
        super().__init__(arrays, valuation)
        states = np.moveaxis(arrays.states[1:], 0, -1)
        measured = states == MEASURED
        usable = (
            measured[..., -1] & (measured.mean(axis=2) >= LEAST_MEASURED) & ~np.isnan(self.utility[..., 0])
        )
        self.complete = (usable & (states != PENDING).all(axis=2))[..., None]
        self._cells: dict[tuple[int, int], ActivityCell] = {}

    def cell(self, miner: int, metric: int, games: Ints | None = None) -> "ActivityCell":
        """Return the one game of a miner and metric. It is kept, so that it is fitted only once."""
        fresh = ActivityCell(self, miner, metric, np.flatnonzero(self.complete[miner, metric]))
        return self._cells.setdefault((miner, metric), fresh)


@dataclass(frozen=True)
class ActivityCell(Cell):
    """One miner and metric's game. It has Shapley values only if it is complete, and so has `games`."""

    @property
    def spec(self) -> ActivitiesSpec:
        assert isinstance(self.arrays.spec, ActivitiesSpec)
        return self.arrays.spec

    @cached_property
    def game(self) -> SampledGame:
        arrays = self.arrays
        values, bounds = arrays.utilities.value[:, self.miner], arrays.utility_bounds
        spans = spans_of(values, None if bounds is None else bounds[:, self.miner], arrays.scales)
        spans = np.where(np.isnan(spans), arrays.metric_ends, spans)[1:, self.metric]
        events = {one.activity: one.n_events for one in self.spec.activities}
        guess = np.sqrt([events[name] for name in arrays.features])
        members = arrays.lattice.players[1:] != ABSENT
        return SampledGame(members, self.utility[1:], self.utility[0], spans, guess)

    @cached_property
    def shares(self) -> Intervals:
        """Each activity's Shapley value, with half its 95 % interval."""
        return Intervals(*np.round(self.game.shapley(), DIGITS))

    @cached_property
    def shapley(self) -> Floats:
        return self.shares.value[None]

    def load(self, groups: Ints, n_groups: int) -> sparse.csr_array:
        loads = np.vstack([np.full(groups.size, -1 / groups.size), self.game.loads])
        return sparse.csr_array(averaging(groups, n_groups) @ loads.T)

    @cached_property
    def pairs(self) -> tuple[Intervals, Floats]:
        """Each pair's interaction with half its interval, and each one's Shapley value without the other."""
        (index, half), apart = self.game.pairs()
        return Intervals(index.round(DIGITS), half.round(DIGITS)), apart.round(DIGITS)

    @property
    def interactions(self) -> Floats:
        index = self.pairs[0].value
        return index[np.triu_indices(len(index), 1)][None]

    @cached_property
    def gap_shares(self) -> tuple[float, float]:
        """The shares of the coalitions whose value is absent, and is an estimate."""
        counts, at = self.arrays.utilities, np.s_[1:, self.miner, self.metric]
        return float(counts.n_failed[at].mean()), float(counts.n_estimated[at].mean())

    @property
    def note(self) -> str | None:
        """What the intervals allow for beside the sampling of coalitions, if anything."""
        gaps = zip(("have no value", "are estimates"), self.gap_shares, strict=True)
        said = " and ".join(f"{percent(share)} {what}" for what, share in gaps if share)
        return (
            f"Of the coalitions, {said}. The intervals allow for what those may truly be." if said else None
        )
