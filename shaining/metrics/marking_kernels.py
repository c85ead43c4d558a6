"""Nets as arrays, and their markings: numbered as they are met, and stored in a few bits per place."""

from typing import NamedTuple

from shaining.metrics.table_kernels import STOPPED, TABLE_FULL, TOO_MANY_TOKENS, first_slot, scrambled
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inlined, inner

SILENT = -1
WORD_BITS = 64
# The number of the initial marking.
INITIAL = 0
# Positions in `Markings.counters`: how many markings there are, and the number of the final one.
N_MARKINGS, FINAL = 0, 1


class Lists(NamedTuple):
    """List `i` is `items[starts[i]:starts[i + 1]]`, in ascending order."""

    starts: Ints
    items: Ints


class Arcs(NamedTuple):
    """The arcs on one side of each transition, as a list of places with their weights."""

    starts: Ints
    places: Ints
    weights: Ints


class PackedNet(NamedTuple):
    """The silent transitions come first."""

    needs: Arcs  # the tokens that a transition takes
    effects: Arcs  # by how much it changes a place, where that is not 0
    readers: Lists  # per place: the transitions that need it
    givers: Lists  # per place: the transitions that put tokens on it, if only to return them
    fillers: Lists  # per place: the transitions that add to it
    drainers: Lists  # per place: the transitions that remove from it
    labelled: Lists  # per label: its transitions
    labels: Ints  # per transition
    n_silent: int


class Markings(NamedTuple):
    rows: Ints  # [marking, word]: the tokens of each place in turn
    slots: Ints  # a hash table of each marking's number plus 1
    counters: Ints
    bits: int  # per place: a power of two, up to 32


@inlined
def tokens_in(markings: Markings, marking: int, place: int) -> int:
    bit = place * markings.bits
    return (markings.rows[marking, bit >> 6] >> (bit & 63)) & ((1 << markings.bits) - 1)


@inlined
def marked_places(markings: Markings, marking: int, places: Ints) -> int:
    """Write the places that have tokens to `places`, and return their number."""
    n, bits = 0, markings.bits
    per_word, mask = WORD_BITS // bits, (1 << bits) - 1
    for at in range(markings.rows.shape[1]):
        word, place = markings.rows[marking, at], at * per_word
        while word:
            places[n] = place
            n += word & mask != 0
            # The shift copies the sign bit, so clear what it brings in.
            word, place = (word >> bits) & ((1 << (WORD_BITS - bits)) - 1), place + 1
    return n


@inlined
def lacking_place(needs: Arcs, markings: Markings, marking: int, transition: int) -> int:
    """A place that keeps the transition from firing, or -1."""
    for arc in range(needs.starts[transition], needs.starts[transition + 1]):
        if tokens_in(markings, marking, needs.places[arc]) < needs.weights[arc]:
            return needs.places[arc]
    return -1


@inlined
def _add_tokens(markings: Markings, marking: int, place: int, n: int, status: Ints) -> None:
    if (tokens_in(markings, marking, place) + n) >> markings.bits:
        status[STOPPED] |= TOO_MANY_TOKENS
    bit = place * markings.bits
    markings.rows[marking, bit >> 6] += n << (bit & 63)


@inlined
def _number_of_new(markings: Markings, status: Ints) -> int:
    """The number of the marking that was just written to the first free row."""
    rows, slots, new, key = markings.rows, markings.slots, markings.counters[N_MARKINGS], 0
    for at in range(rows.shape[1]):
        key = scrambled(key + rows[new, at])
    slot = first_slot(key, len(slots))
    while slots[slot]:
        old, at = slots[slot] - 1, 0
        while at < rows.shape[1] and rows[old, at] == rows[new, at]:
            at += 1
        if at == rows.shape[1]:
            return old
        slot = (slot + 1) & (len(slots) - 1)
    if new + 1 == len(rows):
        status[STOPPED] |= TABLE_FULL
        return INITIAL
    slots[slot] = new + 1
    markings.counters[N_MARKINGS] += 1
    return new


@inner
def add_marking(markings: Markings, tokens: Ints, status: Ints) -> int:
    """The number of the marking with these tokens per place."""
    new = markings.counters[N_MARKINGS]
    for at in range(markings.rows.shape[1]):
        markings.rows[new, at] = 0
    for place in range(len(tokens)):
        _add_tokens(markings, new, place, tokens[place], status)
    return _number_of_new(markings, status)


@inlined
def fire(effects: Arcs, markings: Markings, marking: int, transition: int, status: Ints) -> int:
    """The number of the marking after an enabled transition."""
    new = markings.counters[N_MARKINGS]
    for at in range(markings.rows.shape[1]):
        markings.rows[new, at] = markings.rows[marking, at]
    for arc in range(effects.starts[transition], effects.starts[transition + 1]):
        _add_tokens(markings, new, effects.places[arc], effects.weights[arc], status)
    return _number_of_new(markings, status)
