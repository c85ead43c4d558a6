"""The main loop of an Inductive Miner for noisy logs.

The infrequent variant filters a sublog's graph only if that has no cut, but noise often makes a false one.
This variant always filters first. Filtering also removes true edges between concurrent activities, so its
parallel and loop cuts do not ask for a complete graph.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from shaining.miners.inductive.cut_kernels import CHOICE, FLOWER, LOOP, PARALLEL, SEQUENCE, Cut, find_cut
from shaining.miners.inductive.graph_kernels import BORDER, NONE, Graph, Groups
from shaining.miners.inductive.mining_kernels import SILENT, fall_through, find_occurrences
from shaining.miners.inductive.sublog_kernels import Sublog, split
from shaining.numerics.arrays import Bools, Floats, Ints

# A count is lopsided if it is at most this share of another, and this many standard errors below it.
_LOPSIDED, _SIGNIFICANT = 0.3, 3
_LEAST_CORRELATION = 0.15


def mine(whole: Sublog, noise: float) -> Iterator[tuple[int, int]]:
    """Yield the tree's nodes as `mining_kernels.mine` lists them."""
    pending = [whole]
    while pending:
        log = pending.pop()
        if not (n_filled := int(log.counts.sum())):
            yield SILENT, 0
            continue
        if log.n_empty > noise * (n_filled + log.n_empty):
            yield from ((CHOICE, 2), (SILENT, 0))
        follows = _directly_follows(log)
        if len(activities := _activities(follows)) == 1:
            if log.counts[np.diff(log.borders) > 2].sum() > noise * n_filled:
                yield from ((FLOWER, 2), (SILENT, 0))
            yield log.names[activities[0]], 0
            continue
        graph = _as_graph(_frequent(follows, noise))
        cut = _cut(log, follows, graph, noise)
        yield cut.rule, cut.groups.n
        pending += split(log, graph, cut, True)


def _cut(log: Sublog, follows: Floats, graph: Graph, noise: float) -> Cut:
    usual = find_cut(graph)
    if usual.groups.n > 1 and usual.rule in (CHOICE, SEQUENCE):
        return usual
    if (branches := _branches(log, follows, noise)).n > 1:
        return Cut(PARALLEL, branches)
    if (parts := _body_and_redo(_frequent(follows, noise))).n > 1:
        return Cut(LOOP, parts)
    return usual if usual.groups.n > 1 else fall_through(log, graph, find_occurrences(log))


def _directly_follows(log: Sublog) -> Floats:
    n, events = len(log.names), log.events.astype(np.int64)
    weights = log.counts.repeat(np.diff(log.borders))
    return np.bincount(events[:-1] * n + events[1:], weights, n * n).reshape(n, n).astype(float)


def _activities(edges: Floats | Bools) -> Ints:
    """Return the codes that occur. A sublog keeps the code of an activity whose events were all noise."""
    return np.flatnonzero(edges[1:].any(axis=1)) + 1


def _of_the_rarer(values: Floats) -> Floats:
    return np.minimum(values[:, None], values)


def _frequent(follows: Floats, noise: float) -> Bools:
    """Keep the edges that are not rare beside the rarer of their activities, and each one's strongest."""
    occurrences = follows.sum(axis=1)
    kept = follows > noise * _of_the_rarer(occurrences) + (noise > 0)
    others, codes = follows * (1 - np.eye(len(follows))), np.flatnonzero(occurrences)
    kept[codes, others.argmax(axis=1)[codes]] = kept[others.argmax(axis=0)[codes], codes] = True
    return kept


def _as_graph(edges: Bools) -> Graph:
    def bits(rows: Bools) -> Ints:
        padded = np.pad(rows, ((0, 0), (0, -len(edges) % 64)))
        return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view(np.int64)

    present = np.isin(np.arange(len(edges)), _activities(edges))
    return Graph(activities=bits(present[None])[0], after=bits(edges), before=bits(edges.T))


def _body_and_redo(edges: Bools) -> Groups:
    """Find a loop's redo: the parts that are entered only from end activities, and lead only to starts."""
    starts, ends = edges[BORDER], edges[:, BORDER]
    present, outer = np.isin(np.arange(len(edges)), _activities(edges)), starts | ends
    between = present & ~outer
    _, parts = connected_components(edges & between & between[:, None], directed=False)
    in_body = edges[outer & ~ends].any(axis=0) | edges[:, outer & ~starts].any(axis=1)
    redo = between & ~np.isin(parts, parts[in_body])
    return Groups(of=np.where(present, redo, NONE), n=1 + int(redo.any()))


def _branches(log: Sublog, follows: Floats, noise: float) -> Groups:
    """Group the activities that depend on each other. The groups are then taken to be concurrent."""
    ordered = (_LOPSIDED * follows >= follows.T) & (follows > 2 * noise * _of_the_rarer(follows.sum(axis=1)))
    ordered &= follows - follows.T >= _SIGNIFICANT * np.sqrt(follows + follows.T)
    activities, group_of = _activities(follows), np.full(len(follows), NONE)
    ties = (ordered | _occur_dependently(log, noise))[np.ix_(activities, activities)]
    n_groups, group_of[activities] = connected_components(ties, directed=False)
    return Groups(of=group_of, n=int(n_groups))


def _occur_dependently(log: Sublog, noise: float) -> Bools:
    """Tell for each two activities whether they exclude each other, or come and repeat together."""
    traces, n_cases = np.arange(len(log.counts)).repeat(np.diff(log.borders)), log.counts.sum()
    times = csr_array((np.ones(len(traces)), (traces, log.events[1:])), (len(log.counts), len(log.names)))
    shares = log.counts / n_cases
    together, products = ((one.T @ (one * shares[:, None])).toarray() for one in (times.sign(), times))
    by_chance, means = np.outer(np.diag(together), np.diag(together)), shares @ times
    exclusive = (together <= _LOPSIDED * by_chance) & (n_cases * by_chance >= _SIGNIFICANT**2)
    covariance = products - np.outer(means, means)
    deviations = np.sqrt(np.diag(covariance).clip(1e-9))
    least = max(_LEAST_CORRELATION, _SIGNIFICANT / n_cases**0.5) * np.outer(deviations, deviations)
    # Where two counts vary only by noise, their correlation can be high and still mean nothing.
    dependent: Bools = exclusive | (covariance > np.maximum(least, noise * _of_the_rarer(means)))
    return dependent
