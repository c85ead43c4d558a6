"""Hash tables of a fixed size, and the counters that every search shares."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inlined

# Positions in a search's `status`: why it had to stop, or 0, and what is left of its budget.
STOPPED, STATES_LEFT = 0, 1
# Reasons to stop, as bits.
TABLE_FULL, TOO_MANY_TOKENS, OUT_OF_STATES = 1, 2, 4

_GOLDEN_RATIO = 0x9E3779B97F4A7C15 - 2**64  # the multiplier of Fibonacci hashing, as a signed integer
_KEY, _VALUE = 0, 1

# numba compiles a function again for each width of integer that it is called with, and for each literal.
widened = cast(Callable[[int], int], np.int64)


class Memo(NamedTuple):
    """A map from pairs of numbers below 2**31 to numbers other than 0."""

    slots: Ints  # rows (key, value), a power of two of them; the value of an empty slot is 0
    room: Ints  # one number: how many more pairs it takes


def new_status(max_states: int) -> Ints:
    status = np.zeros(2, np.int64)
    status[STATES_LEFT] = min(max_states, 2**62)
    return status


def new_slots(n: int) -> int:
    """How many slots a hash table needs for `n` keys."""
    return 1 << (2 * n - 1).bit_length()


def new_memo(n: int) -> Memo:
    return Memo(slots=np.zeros((new_slots(n), 2), np.int64), room=np.array([n]))


@inlined
def scrambled(key: int) -> int:
    key = (key ^ (key >> 32)) * _GOLDEN_RATIO
    return key ^ (key >> 29)


@inlined
def first_slot(key: int, n_slots: int) -> int:
    return (scrambled(key) >> 16) & (n_slots - 1)


@inlined
def _slot_of(memo: Memo, key: int) -> int:
    slot = first_slot(key, len(memo.slots))
    while memo.slots[slot, _VALUE] and memo.slots[slot, _KEY] != key:
        slot = (slot + 1) & (len(memo.slots) - 1)
    return slot


@inlined
def recall(memo: Memo, first: int, second: int) -> int:
    """The value of a pair, or 0."""
    return memo.slots[_slot_of(memo, first << 32 | second), _VALUE]


@inlined
def remember(memo: Memo, first: int, second: int, value: int, status: Ints) -> None:
    if memo.room[0] == 0:
        status[STOPPED] |= TABLE_FULL
        return
    slot = _slot_of(memo, first << 32 | second)
    memo.slots[slot, _KEY], memo.slots[slot, _VALUE] = first << 32 | second, value
    memo.room[0] -= 1


@inlined
def spend(status: Ints, n_states: int) -> None:
    status[STATES_LEFT] -= n_states
    if status[STATES_LEFT] < 0:
        status[STOPPED] |= OUT_OF_STATES
