"""The tables of a search: small at first, and never larger than the state budget allows.

Every table is sized by the markings that its graph has room for. Together they take under 100 bytes per state
of the budget, whatever the net, so a search ends in `budget` long before the default memory runs out.
"""

import numpy as np

from shaining.metrics.base import Absent
from shaining.metrics.graph_kernels import N_USABLE, NO_MOVES, ROUND, Agenda, Graph
from shaining.metrics.marking_kernels import FINAL, WORD_BITS, Markings, add_marking
from shaining.metrics.table_kernels import (
    OUT_OF_STATES,
    STATES_LEFT,
    STOPPED,
    TABLE_FULL,
    TOO_MANY_TOKENS,
    new_memo,
    new_slots,
    new_status,
)
from shaining.models import Net
from shaining.numerics.arrays import Ints
from shaining.specs.causes import Cause

# A marking takes as much memory and time as this many of the states that refer to one.
STATES_PER_MARKING = 16
# The stored markings take at most this many 64-bit words per state of the budget.
_WORDS_PER_STATE = 4
# Per marking that a graph has room for: its lists of moves, and their rows.
LISTS_PER_MARKING, _MOVES_PER_MARKING = 3, 32
_FEWEST_MARKINGS, _MOST_AT_FIRST, _MOST_MARKINGS, _GROWTH = 1 << 11, 1 << 16, 1 << 25, 8
_WIDER = {2: 4, 4: 8, 8: 32}  # bits per place


class Budget:
    """Hands out the empty graphs of one metric, and keeps count of the states that searches spend in them."""

    def __init__(self, max_states: int, expected_markings: int = 0) -> None:
        self.max_states = max_states
        self._wanted = min(max(expected_markings, _FEWEST_MARKINGS), _MOST_AT_FIRST)
        self._bits = min(_WIDER)
        self._status = new_status(max_states)

    @property
    def stopped(self) -> bool:
        """Whether the search in the latest graph had to stop."""
        return bool(self._status[STOPPED])

    @property
    def can_widen(self) -> bool:
        """Whether the search stopped for a place with too many tokens, and the next graph can hold more."""
        reasons = self._status[STOPPED] & (TOO_MANY_TOKENS | OUT_OF_STATES)
        return reasons == TOO_MANY_TOKENS and self._bits in _WIDER

    def may_grow_to(self, n_markings: int, net: Net) -> bool:
        """Return whether the search filled a graph that is smaller than `n_markings` and than the largest."""
        return self._status[STOPPED] == TABLE_FULL and self._wanted < min(
            n_markings, self._most_markings(net)
        )

    def has_room_to_grow(self, net: Net) -> bool:
        """Return whether the budget allows a larger graph than the latest."""
        return self._wanted < self._most_markings(net)

    def is_largest(self, net: Net) -> bool:
        """Return whether the search filled a graph of the largest size that the budget allows."""
        return self._status[STOPPED] == TABLE_FULL and not self.has_room_to_grow(net)

    def spend(self, n_states: int) -> None:
        self._status[STATES_LEFT] -= n_states
        if self._status[STATES_LEFT] < 0:
            raise Absent(Cause.BUDGET)

    def enlarge(self, net: Net) -> None:
        """Make the next graph larger in the way that the search stopped for. Raises `Absent` if it cannot."""
        if self.can_widen:
            self._bits = _WIDER[self._bits]
        elif self._status[STOPPED] == TABLE_FULL and not self.is_largest(net):
            # A graph of nearly the largest size would only put off the largest.
            most = self._most_markings(net)
            self._wanted = self._wanted * _GROWTH if 3 * _GROWTH * self._wanted < most else most
        else:
            raise Absent(Cause.BUDGET)

    def new_graph(self, net: Net) -> Graph:
        while any(n >> self._bits for _, n in (*net.initial, *net.final)):
            if self._bits not in _WIDER:
                raise Absent(Cause.BUDGET)
            self._bits = _WIDER[self._bits]
        size, status = min(self._wanted, self._most_markings(net)), self._status
        status[STOPPED] = 0
        markings = Markings(
            rows=np.empty((size, self._words(net)), np.int64),
            slots=np.zeros(new_slots(size), np.int32),
            counters=np.zeros(2, np.int64),
            bits=self._bits,
        )
        add_marking(markings, net.vector(net.initial), status)
        markings.counters[FINAL] = add_marking(markings, net.vector(net.final), status)
        moves = np.empty((_MOVES_PER_MARKING * size, 2), np.int32)
        moves[0], moves[NO_MOVES] = NO_MOVES + 1, 0
        return Graph(
            markings=markings,
            first_move=new_memo(LISTS_PER_MARKING * size),
            moves=moves,
            agenda=_new_agenda(net),
            status=status,
        )

    def _words(self, net: Net) -> int:
        return net.n_places * self._bits // WORD_BITS + 1

    def _most_markings(self, net: Net) -> int:
        affordable = self.max_states * _WORDS_PER_STATE // self._words(net)
        # The initial marking, the final one and the one being written always have rows.
        return min(self.max_states // STATES_PER_MARKING, affordable, _MOST_MARKINGS) + 3


def _new_agenda(net: Net) -> Agenda:
    n = len(net.transitions)
    counters = np.zeros(4, np.int64)
    counters[ROUND], counters[N_USABLE] = 1, n
    return Agenda(
        transitions=np.empty(n, np.int64),
        chosen=np.zeros(n, np.int64),
        listed=np.zeros((net.n_places, 3), np.int64),
        usable=np.zeros(n, np.int64),
        useful=np.zeros(n, np.int64),
        counters=counters,
    )


def unpack(markings: Markings, numbers: Ints, n_places: int) -> Ints:
    """[marking, place]: the tokens of some stored markings."""
    words, bits = np.divmod(np.arange(n_places) * markings.bits, WORD_BITS)
    return (markings.rows[numbers][:, words] >> bits) & ((1 << markings.bits) - 1)
