"""Real alignments and proven bounds on their costs, for the traces that the exact search did not reach.

It plays any model as a token game. Each pass takes more effort than the last, and starts with the traces
whose cost and bound are furthest apart. Work is counted and never timed, so the result is always the same.
"""

import numpy as np

from shaining.metrics.aligned import Alignments
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.budget import STATES_PER_MARKING
from shaining.metrics.inclusive.alignment_kernels import Ahead
from shaining.metrics.inclusive.alignments import new_bounds, ties_of
from shaining.metrics.inclusive.beam_kernels import (
    CREDIT,
    GIVEN_UP,
    SPENT,
    STEPS_PER_STATE,
    UNKNOWN,
    Beam,
    Candidates,
    Effort,
    Endings,
    improve,
)
from shaining.metrics.inclusive.bound_kernels import find_bounds
from shaining.metrics.inclusive.game import any_game_of, has_game, new_states
from shaining.metrics.inclusive.game_kernels import N_STATES, TOKENS, Game
from shaining.metrics.inclusive.pruning import pruned
from shaining.metrics.inclusive.relaxation import effect_matrix, relaxed_net
from shaining.metrics.packing import searchable
from shaining.metrics.pruning import more_cuts, toward_final
from shaining.metrics.queue_kernels import UNALIGNED, new_queue
from shaining.metrics.tie_kernels import INSERTED
from shaining.numerics.arrays import Ints

# The passes may take these states, and as many more as the budget has. A quick one is made regardless.
_ALLOWANCE = 20_000_000
# They end sooner once the bounds on fitness are this close.
_CLOSE_ENOUGH = 0.02
_FIRST, _QUICK = Effort(width=4, patience=1000, n_rounds=3), Effort(width=4, patience=1000)
_FOR_FITTING = Effort(width=256, patience=0, ceiling=1)
_WIDER = Effort(width=16, patience=1500, n_rounds=8)
_THOROUGH = (
    Effort(width=16, patience=2000, n_iterations=300),
    Effort(width=32, patience=6000, n_iterations=900),
    Effort(width=128, patience=20_000, n_iterations=2700),
)
_NONE_YET = 1 << 30  # in place of a cost
# The states that the tables hold: so many per event up to the usual number, or more if the budget allows.
_STORED_PER_EVENT, _FEWEST_STORED, _USUALLY_STORED, _MOST_STORED = 256, 1 << 15, 1 << 18, 1 << 20
_ENTRIES_PER_STORED = 4
# A trace is searched only if its positions times the model's places are at most these.
_MOST_VALUES = 1 << 23
# To the search for an ending, one token less is worth this many tasks.
_WORTH_OF_TOKEN = 3
# Cuts are sought after this many traces of a pass, among so many states, with so many linear programs.
_PAUSES, _STATES_TO_SAMPLE, _MOST_PROGRAMS, _STATES_PER_PROGRAM = (2, 8, 32, 128), 256, 16, 10_000
_TRACES_FOR_A_RUN = 8


def allowance_of(run: Run, found: Alignments) -> int:
    """Return the states that a search past the budget may take."""
    # Where only the costs matter, several logs share the time of one.
    return (_ALLOWANCE + min(run.max_states, 2**40)) // (1 if found.settles_ties else 6)


def align_roughly(run: Run, found: Alignments) -> None:
    """Fill in the alignments that are UNALIGNED. Raises `Absent` if it finds no complete run of the model."""
    allowance = allowance_of(run, found)
    passes = _Passes(_pruned_game(run), found, run.max_states, credit=allowance // 8)
    passes.find_a_run(allowance)
    passes.make(passes.open_traces(), _FIRST, allowance // 8)
    passes.make(np.flatnonzero(passes.costs == _NONE_YET), _QUICK, 2**62)
    if found.settles_ties:
        undecided = np.flatnonzero((passes.costs > 0) & (passes.least == 0))
        passes.make(undecided, _FOR_FITTING, passes.spent + allowance // 2)
    # The bounds of linear programs are the best, but a large log cannot afford them for every trace.
    is_large = 3 * passes.states_for(_THOROUGH[0]) > allowance
    for effort in (_WIDER,) * is_large + _THOROUGH:
        if passes.gap() > _CLOSE_ENOUGH:
            passes.make(passes.open_traces(), effort, allowance)
    passes.finish()


def _pruned_game(run: Run) -> Game:
    if has_game(run):
        game = pruned(any_game_of(run))
    else:
        net = toward_final(run.shared(searchable).net)
        game = None if net is None else any_game_of(run, net)
    if game is None:
        raise Absent(Cause.NO_FINAL_MARKING)
    return game


class _Passes:
    """Holds each trace's best cost so far and its proven `least` one, and records better alignments."""

    def __init__(self, game: Game, found: Alignments, max_states: int, credit: int) -> None:
        self._game, self._net, self._found, self._ties = (
            game,
            relaxed_net(game),
            found,
            ties_of(game, found, 0),
        )
        self._lengths, self._weights = np.diff(found.offsets), np.append(found.log.n_cases, found.log.counts)
        self._longest = min(int(self._lengths.max()), _MOST_VALUES // self._net.n_places)
        wanted = _STORED_PER_EVENT * len(found.log.events)
        most = min(max(max_states // STATES_PER_MARKING, _USUALLY_STORED), _MOST_STORED)
        size = min(max(wanted, _FEWEST_STORED), most)
        self._beam, self._patience = _new_beam(game, self._net.n_places, self._longest, size), 0
        self._beam.endings.counters[CREDIT] = credit
        is_open = found.costs == UNALIGNED
        self.costs = np.where(is_open, _NONE_YET, found.costs)
        self.least = np.where(is_open, found.least, found.costs)

    @property
    def spent(self) -> int:
        return int(self._beam.endings.counters[SPENT])

    def gap(self) -> float:
        """Return about how far the bounds on fitness are apart."""
        worst = self._found.log.n_events + self._weights[0] * self.least[0]
        return float(self._gaps().sum() / max(worst, 1))

    def open_traces(self) -> Ints:
        """Return the traces that may have a cheaper alignment, first those with most to gain per event."""
        order = np.argsort(-self._gaps() / (self._lengths + 4), kind="stable")
        return order[(self.costs > self.least)[order]]

    def states_for(self, effort: Effort) -> int:
        """Return what the linear programs of a pass over the open traces would take."""
        n_steps = int(self._lengths[self.costs > self.least].sum()) * (
            self._net.n_places + len(self._net.costs)
        )
        return effort.n_iterations * n_steps // STEPS_PER_STATE

    def find_a_run(self, allowance: int) -> None:
        """Make sure that some trace has an alignment, or raise `Absent`."""
        shortest = np.argsort(self._lengths, kind="stable")[:_TRACES_FOR_A_RUN]
        for effort in (_FIRST, *_THOROUGH):
            if (self.costs == _NONE_YET).all():
                self.make(shortest, effort, allowance // 4)
        if (self.costs == _NONE_YET).all():
            raise Absent(Cause.NO_FINAL_MARKING if self.least[0] == _NONE_YET else Cause.BUDGET)

    def make(self, in_turn: Ints, effort: Effort, allowance: int) -> None:
        """Search for better alignments and bounds of some traces, until the whole `allowance` is spent."""
        if effort.patience > self._patience:
            self._patience, self._beam.endings.costs[self._given_up()] = effort.patience, UNKNOWN
        traces = Candidates(self._found.log.events, self._found.offsets, self.costs, self.least)
        for part in np.split(in_turn[self._lengths[in_turn] <= self._longest], _PAUSES):
            if len(part) and self.spent <= allowance:
                before = self.costs[part]
                rows = improve(self._game, self._net, self._beam, self._ties, traces, part, effort, allowance)
                self._found.forget(part[self.costs[part] < before])
                self._found.record(rows)
                self._learn_cuts()

    def finish(self) -> None:
        """Hand the costs over. A trace with nothing better is inserted whole, before the shortest run."""
        found = self._found
        (events, offsets), rows = found.runs(), found.deviations()
        run_lengths = np.append(self.costs[0], np.diff(offsets))
        # Where only the costs matter, a tree gives them without the deviations.
        has_run = np.bincount(rows[:, 0], minlength=len(self.costs)) == self.costs
        has_run[0] = True
        shortest = int(np.where(has_run, run_lengths, _NONE_YET).argmin())
        run = events[offsets[shortest - 1] : offsets[shortest]] if shortest else rows[rows[:, 0] == 0, 2]
        dearest = self._lengths + run_lengths[shortest]
        replaced = np.flatnonzero((self.costs > dearest) & found.settles_ties)
        found.forget(replaced)
        for trace, n in zip(replaced, self._lengths[replaced], strict=True):
            positions, skipped = np.arange(n + len(run)).clip(max=n), np.append(np.full(n, INSERTED), run)
            found.record(np.column_stack([np.full(len(positions), trace), positions, skipped]))
        found.costs[:], found.least = np.minimum(self.costs, dearest), self.least
        found.is_optimal = bool((found.costs == found.least).all())

    def _gaps(self) -> Ints:
        cheapest_run = min(self.costs[0], self._lengths.max() + self.costs.min())
        gaps: Ints = (np.minimum(self.costs, self._lengths + cheapest_run) - self.least) * self._weights
        return gaps

    def _given_up(self) -> Ints:
        return np.flatnonzero(self._beam.endings.costs[: self._beam.states.counters[N_STATES]] == GIVEN_UP)

    def _learn_cuts(self) -> None:
        """Let the marking equation prove states dead whose ending was sought in vain."""
        given_up, endings, (starts, items) = self._given_up(), self._beam.endings, self._beam.states.numbers
        if not len(given_up):
            return
        sample = given_up[:: len(given_up) // _STATES_TO_SAMPLE + 1]
        tokens = (items[starts[state] + TOKENS : starts[state + 1]] for state in sample)
        excesses = np.array([np.bincount(places, minlength=self._net.n_places) for places in tokens])
        excesses[:, self._net.sink] -= 1
        effects = effect_matrix(self._net)
        cuts, n_programs = more_cuts(effects, excesses, endings.cuts, _MOST_PROGRAMS)
        endings.counters[SPENT] += n_programs * (_STATES_PER_PROGRAM + effects.size // 4)
        if len(cuts) > len(endings.cuts):
            endings.costs[given_up] = UNKNOWN
            self._beam = self._beam._replace(endings=endings._replace(cuts=cuts))


def _new_beam(game: Game, n_places: int, longest: int, size: int) -> Beam:
    # Without prices and fees, a token's value is the tasks on its way to the end, or to a join.
    distances = new_bounds(game, 0)
    find_bounds(game, distances, np.zeros(0, np.int32), 0, False)
    endings = Endings(
        costs=np.full(size, UNKNOWN, np.int32),
        onward=np.zeros(size, np.int32),
        ahead=Ahead(distances.values + _WORTH_OF_TOKEN, distances.rest),
        cuts=np.zeros((0, n_places), np.int64),
        queue=new_queue(size),
        counters=np.zeros(2, np.int64),
    )
    queue = new_queue(_ENTRIES_PER_STORED * size + longest)
    return Beam(new_states(game.source, size), endings, queue, new_bounds(game, longest))
