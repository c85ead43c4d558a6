"""A log as a graph of states, on which each place has a number of tokens.

Each variant gets an artificial start and end, which are numbered after the log's activities. A place's
*effect* is, per activity, the tokens produced minus those consumed. Every variant must leave the place empty,
so the effects lie in a subspace. Prefixes that no effect of that subspace can tell apart are one state.
"""

from typing import NamedTuple

import numpy as np

from shaining.logs import Log
from shaining.numerics.arrays import Floats, Ints

# States are told apart by the tokens of a few random effects, rounded: about 64 bits in all.
_PROJECTIONS = 3
_STEPS_PER_TOKEN = 2.0**22
_HASH_FACTOR = 0x2545F4914F6CDD1D


class States(NamedTuple):
    """State 0 is that of the empty prefix and of whole variants. A state's parent has a lower number."""

    parents: Ints
    activities: Ints  # per state: the activity that leads to it from its parent
    visits: Ints  # per state: its prefixes, over all variants
    edges: Ints  # rows of a state, an activity and the next state
    weights: Ints  # per activity: the prefixes that have it, once per occurrence


def framed(log: Log) -> tuple[Ints, Ints]:
    """The events and offsets of the variants, each between the start and the end."""
    offsets = log.offsets + 2 * np.arange(len(log.offsets))
    events = np.empty(offsets[-1], np.int64)
    events[np.arange(len(log.events)) + np.repeat(2 * np.arange(log.n_variants) + 1, log.lengths)] = (
        log.events
    )
    events[offsets[:-1]], events[offsets[1:] - 1] = len(log.activities), len(log.activities) + 1
    return events, offsets


def causal_pairs(events: Ints, n: int) -> Ints:
    """The pairs (a, b) in which b directly follows a, and a never directly follows b, as sorted rows."""
    follows = np.zeros((n, n), bool)
    follows[events[:-1], events[1:]] = True
    follows[-1] = False
    return np.ascontiguousarray(np.argwhere(follows & ~follows.T))


def state_graph(events: Ints, offsets: Ints, subspace: Floats) -> States:
    """`subspace` is [activity, dimension]."""
    n, lengths = len(subspace), np.diff(offsets)
    keys = np.zeros(len(events), np.int64)  # of the prefix before each event
    for mixture in np.random.default_rng(0).normal(size=(_PROJECTIONS, subspace.shape[1])):
        changes = (subspace * mixture).sum(axis=1)[events]
        tokens = np.cumsum(changes) - changes
        tokens -= np.repeat(tokens[offsets[:-1]], lengths)
        keys = keys * _HASH_FACTOR + np.rint(tokens * _STEPS_PER_TOKEN).astype(np.int64)
    firsts, state_of = _number_by_first_occurrence(keys)
    steps, _ = _number_by_first_occurrence(state_of * n + events)
    prefixes_with = np.repeat(offsets[1:], lengths) - np.arange(len(events)) - 1
    return States(
        parents=state_of[firsts - 1].astype(np.uint32),
        activities=events[firsts - 1].astype(np.uint32),
        visits=np.bincount(state_of),
        edges=np.stack([state_of[steps], events[steps], state_of[(steps + 1) % len(events)]], axis=1),
        weights=np.bincount(events, prefixes_with, n).astype(np.int64),
    )


def _number_by_first_occurrence(keys: Ints) -> tuple[Ints, Ints]:
    """The ascending positions at which distinct keys first occur, and each key's number in that order."""
    distinct, groups = np.unique(keys, return_inverse=True)
    firsts = np.full(len(distinct), len(keys))
    np.minimum.at(firsts, groups, np.arange(len(keys)))
    ascending = np.sort(firsts)
    return ascending, np.searchsorted(ascending, firsts)[groups]
