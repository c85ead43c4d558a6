"""A study's arrays in the forms that the analyses read, whatever the baseline."""

from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from shaining.games.lattice import ABSENT, format_coalition
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.specs.study import CAUSE_CODES, CAUSE_OF, MEASURED, PENDING, SCORING_CODES, Study

# The states of a measurement by their codes, and one more that only a coalition can have.
UNREACHED = len(CAUSE_OF)
CAUSES = np.array(["pending", None, *map(str, CAUSE_OF[2:]), "unreached"], object)


def absences_in(states: Ints) -> list[int]:
    """Return the codes of the absences among these states, in the order that breaks a tie of their counts."""
    return sorted(
        np.unique(states[states > MEASURED]).tolist(), key=lambda code: list(CAUSES).index(CAUSES[code])
    )


class StudyArrays:
    """The arrays of one study. Its players are numbered across features, in the order of the lattice."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.spec = study.spec
        self.lattice = study.lattice
        self.miners = np.array(self.spec.labels, object)
        self.metrics = np.array(self.spec.metrics, object)
        self.scales = [self.spec.scales.get(name) for name in self.spec.metrics]
        self.features = np.array(self.lattice.features, object)
        sizes = [len(values) for values in self.lattice.values]
        self.first_player = np.cumsum([0, *sizes])
        self.feature_of = np.repeat(np.arange(len(sizes)), sizes)
        self.value_of: Floats = np.concatenate(self.lattice.values)
        self.utilities = study.utilities()
        self.estimated, self.miner_failed = study.estimated, study.miner_failed
        self.members = study.membership()  # [coalition, log]: whether the log counts for the coalition
        self.log_ids = np.array([log.log_id for log in study.sample.logs], object)
        self.origins = np.array([log.origin for log in study.sample.logs], object)
        self.exact = not self.spec.sampled  # whether the utilities are free of sampling error
        self.orders: Ints | None = None  # [permutation, distinct log], once `permutations` has drawn them

    @cached_property
    def constant(self) -> Bools:
        """Whether all measurements are equal, as [miner, metric]."""
        return np.asarray(np.equal(*self.study.extremes()))

    @cached_property
    def metric_ends(self) -> Floats:
        """The ends of each metric's range, as [metric, end]. Where it has none, the study's values set it."""
        lows, highs = self.study.extremes()
        seen = np.column_stack([lows.min(axis=0), highs.max(axis=0)])
        stated = np.array(
            [(scale.low, scale.high) if scale else (None, None) for scale in self.scales], float
        )
        ends = np.column_stack([np.fmin(stated[:, 0], seen[:, 0]), np.fmax(stated[:, 1], seen[:, 1])])
        return np.where(np.isfinite(seen), ends, np.nan)

    @cached_property
    def worst_values(self) -> Floats:
        """The worse of the `metric_ends` of each metric."""
        lows, highs = self.metric_ends.T
        return np.where([self.spec.direction(name) > 0 for name in self.spec.metrics], lows, highs)

    @cached_property
    def utility_bounds(self) -> Floats | None:
        """The means of the logs' bounds, as [coalition, miner, metric, end]. An exact value is its own."""
        study = self.study
        if study.bounds is None:
            return None
        ends = np.where(self.estimated[..., None], study.bounds, np.nan_to_num(study.values)[..., None])
        totals = (self.members @ ends.reshape(len(ends), -1)).reshape(-1, *ends.shape[1:])
        counts = self.members @ (study.states == MEASURED).reshape(len(ends), -1).astype(float)
        means = totals / np.maximum(counts, 1).reshape(*totals.shape[:-1], 1)
        return np.where(self.utilities.n_estimated[..., None] > 0, means, np.nan)

    @cached_property
    def holdings(self) -> sparse.csr_array:
        """A matrix [coalition, player] that is 1 where the coalition holds the player."""
        coalitions, features = np.nonzero(self.lattice.players != ABSENT)
        players = self.first_player[features] + self.lattice.players[coalitions, features]
        shape = len(self.lattice), len(self.value_of)
        return sparse.csr_array((np.ones(len(players)), (coalitions, players)), shape)

    @property
    def player_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"feature": self.features[self.feature_of], "feature_value": self.value_of})

    @cached_property
    def seats(self) -> Ints:
        """The player at each [game, seat]. A seat is a position in a game, and a bit of its subsets."""
        players: Ints = self.holdings[self.lattice.games[:, -1]].sorted_indices().indices
        return players.reshape(-1, self.spec.max_players)

    @cached_property
    def seat_features(self) -> Ints:
        """The feature at each [game, seat]."""
        return self.feature_of[self.seats]

    @cached_property
    def n_served(self) -> Ints:
        """The number of coalitions that each log counts for."""
        return np.bincount(self.members.indices, minlength=len(self.log_ids))

    @cached_property
    def coalition_texts(self) -> np.ndarray:
        labels = [
            format_coalition({name: value})
            for name, value in zip(self.features[self.feature_of], self.value_of, strict=True)
        ]
        held, starts = [labels[at] for at in self.holdings.indices.tolist()], self.holdings.indptr.tolist()
        return np.array([";".join(held[a:b]) for a, b in pairwise(starts)], object)

    @cached_property
    def distinct_logs(self) -> tuple[Ints, sparse.csr_array]:
        """Each distinct log's first position, and how often it counts, as [coalition, distinct log]."""
        codes, _ = pd.factorize(self.log_ids)
        firsts = np.unique(codes, return_index=True)[1]
        merge = sparse.csr_array(
            (np.ones(len(codes)), (np.arange(len(codes)), codes)), (len(codes), len(firsts))
        )
        counts = self.members @ merge
        # The log that a `features` study explains is measured too, but is no draw.
        counted = np.flatnonzero(counts.sum(axis=0))
        # Sorted now, since SciPy would otherwise do it at some later use, and so change the order of sums.
        return firsts[counted], counts[:, counted].sorted_indices()

    @cached_property
    def states(self) -> Ints:
        """The state of each [coalition, miner, metric]: MEASURED, or else why it has no utility."""
        shape = self.utilities.value.shape
        states = np.full(shape, UNREACHED if len(self.log_ids) else PENDING, np.int8)
        per_log = self.study.states.copy()
        for cause, code in SCORING_CODES.items():
            per_log[(per_log == CAUSE_CODES[cause]) & ~self.miner_failed] = code
        per_log = per_log.reshape(len(self.log_ids), shape[1] * shape[2])
        most = np.zeros(shape)
        # A pending log may yet give a utility, so it outweighs any number of failures.
        for code in [*absences_in(per_log), PENDING]:
            count = (self.members @ (per_log == code).astype(float)).reshape(shape)
            states[count > (0 if code == PENDING else most)] = code
            most = np.maximum(most, count)
        states[~np.isnan(self.utilities.value)] = MEASURED
        return states
