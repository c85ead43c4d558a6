"""Kernels for the features in `formulas`: count a few series, then summarise them."""

import numpy as np

from shaining.features.case_kernels import measure_cases
from shaining.features.formulas import CASE_FEATURES, FORMULAS, GRAPH_FEATURES, Series, Statistic
from shaining.features.graph_kernels import MIX, build_graph, measure_graph
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import kernel

_DENSE_TRIPLES = 1 << 18
# In place of a series.
_NOT_MINE, _GRAPH, _CASES = -1, -2, -3
_N_CASE_FEATURES = len(CASE_FEATURES)


def formula_row(name: str | None) -> tuple[int, int, float]:
    """What `profile` takes for one of its features. For None it gives NaN."""
    if name is None:
        return _NOT_MINE, 0, 0.0
    if name in CASE_FEATURES:
        return _CASES, CASE_FEATURES[name], 0.0
    return (_GRAPH, GRAPH_FEATURES[name], 0.0) if name in GRAPH_FEATURES else FORMULAS[name]


@kernel
def _tally(keys: Ints, weights: Ints) -> Floats:
    """The total weight of each distinct 64-bit key."""
    bits = 4
    while 1 << bits < 2 * len(keys):
        bits += 1
    slots = np.full(1 << bits, -1, np.int32)
    totals = np.zeros(len(keys))
    for i in range(len(keys)):
        at = np.int64((keys[i] * MIX) >> np.uint64(64 - bits))
        while slots[at] >= 0 and keys[slots[at]] != keys[i]:
            at = (at + 1) & (len(slots) - 1)
        if slots[at] < 0:
            slots[at] = i
        totals[slots[at]] += weights[i]
    return totals[totals > 0]


@kernel
def _variants(events: Ints, offsets: Ints, counts: Ints) -> Floats:
    digests = np.empty(len(counts), np.uint64)
    for trace in range(len(counts)):
        digest = MIX
        for activity in events[offsets[trace] : offsets[trace + 1]]:
            digest = (digest + np.uint64(activity + 1)) * MIX
            digest ^= digest >> np.uint64(29)
        digests[trace] = digest
    return _tally(digests, counts)


@kernel
def _triples(events: Ints, offsets: Ints, counts: Ints, n_activities: int) -> Floats:
    """Counted in a table of all triples if that is small, and else by hashing."""
    dense = n_activities**3 <= _DENSE_TRIPLES
    table = np.zeros(n_activities**3 if dense else 0, np.int64)
    keys, weights = np.empty(len(events), np.uint64), np.empty(len(events), np.int64)
    n = 0
    for trace in range(len(counts)):
        steps, count = events[offsets[trace] : offsets[trace + 1]], counts[trace]
        for at in range(len(steps) - 2):
            key = np.uint64((steps[at] * n_activities + steps[at + 1]) * n_activities + steps[at + 2])
            keys[np.uint64(n)] = key
            if dense:
                # Only a new triple keeps its key. A branch for that would often be mispredicted.
                n += table[key] == 0
                table[key] += count
            else:
                weights[n], n = count, n + 1
    for at in range(n if dense else 0):
        weights[at] = table[keys[at]]
    return weights[:n].astype(np.float64) if dense else _tally(keys[:n], weights[:n])


@kernel
def _series(series: int, events: Ints, offsets: Ints, counts: Ints, n_activities: int) -> Floats:
    if series == Series.VARIANTS.value:
        return _variants(events, offsets, counts)
    if series == Series.TRIPLES.value:
        return _triples(events, offsets, counts, n_activities)
    if series == Series.LENGTHS.value:
        return np.repeat((offsets[1:] - offsets[:-1]).astype(np.float64), counts)
    totals = np.zeros(n_activities, np.int64)
    for trace in range(len(counts)):
        start, stop = offsets[trace], offsets[trace + 1]
        if series == Series.STARTS.value:
            stop = min(stop, start + 1)
        elif series == Series.ENDS.value:
            start = max(start, stop - 1)
        count = counts[trace]
        for activity in events[start:stop]:
            totals[np.uint32(activity)] += count
    return totals[totals > 0].astype(np.float64)


@kernel
def _quantile(ascending: Floats, share: float) -> float:
    position = share * (len(ascending) - 1)
    below = int(position)
    above = min(below + 1, len(ascending) - 1)
    return ascending[below] + (ascending[above] - ascending[below]) * (position - below)


@kernel
def _moments(values: Floats) -> tuple[float, float, float, float]:
    """The population's mean, variance, skewness and excess kurtosis. Equal values have no last two."""
    n = len(values)
    mean = values.sum() / n
    second = third = fourth = 0.0
    for value in values:
        square = (value - mean) ** 2
        second += square
        third += square * (value - mean)
        fourth += square * square
    variance = second / n
    if variance <= (1e-15 * mean) ** 2:
        return mean, 0.0, np.nan, np.nan
    return mean, variance, third / n / variance**1.5, fourth / n / variance**2 - 3


@kernel
def _entropy(values: Floats) -> float:
    """The entropy, in nats, of the distribution that is proportional to these values."""
    total, weighted = values.sum(), 0.0
    for value in values:
        if value > 1:
            weighted += value * np.log(value)
    return max(np.log(total) - weighted / total, 0.0) if total else np.nan


@kernel
def _mode(ascending: Floats) -> float:
    mode, longest, start = ascending[0], 0, 0
    for at in range(len(ascending)):
        if ascending[at] != ascending[start]:
            start = at
        if at - start > longest:
            mode, longest = ascending[at], at - start
    return mode


@kernel
def _histogram(values: Floats) -> Floats:
    """The density in ten equal bins, with NumPy's edges."""
    low, high = values.min(), values.max()
    if low == high:
        low, high = low - 0.5, high + 0.5
    width = (high - low) / 10
    density = np.zeros(10)
    for value in values:
        at = 9
        while value < low + at * width:
            at -= 1
        density[at] += 1
    return density / (width * len(values))


@kernel
def _of_order(statistic: int, argument: float, values: Floats) -> float:
    ascending = np.sort(values)
    if statistic == Statistic.QUANTILE.value:
        return _quantile(ascending, argument)
    if statistic == Statistic.IQR.value:
        return _quantile(ascending, 0.75) - _quantile(ascending, 0.25)
    if statistic == Statistic.MODE.value:
        return _mode(ascending)
    return ascending[len(values) - int(len(values) * argument) :].sum() / values.sum()


@kernel
def _of_moments(statistic: int, values: Floats) -> float:
    mean, variance, skewness, kurtosis = _moments(values)
    if statistic == Statistic.MEAN.value:
        return mean
    if statistic == Statistic.STD.value:
        return variance**0.5
    if statistic == Statistic.VARIANCE.value:
        return variance
    if statistic == Statistic.VARIATION.value:
        return variance**0.5 / mean
    return skewness if statistic == Statistic.SKEWNESS.value else kurtosis


@kernel
def _summarise(statistic: int, argument: float, values: Floats) -> float:
    n = len(values)
    if statistic == Statistic.SIZE.value or statistic == Statistic.SIZE_PER_VARIANT.value:
        return n
    if statistic == Statistic.BLOCK_ENTROPY.value:
        # FEEED rounds the entropy, and then its share per activity.
        return np.rint(np.rint(_entropy(values) / np.log(2) * 1000) / argument) / 1000 if n else 0.0
    if n == 0:
        return np.nan
    if Statistic.QUANTILE.value <= statistic <= Statistic.TOP_SHARE.value:
        return _of_order(statistic, argument, values)
    if Statistic.MEAN.value <= statistic <= Statistic.VARIATION.value:
        return _of_moments(statistic, values)
    if statistic == Statistic.SUM.value:
        return values.sum()
    if statistic == Statistic.MAX_SHARE.value:
        return values.max() / values.sum()
    if statistic == Statistic.SIZE_PER_SUM.value:
        return n / values.sum()
    if statistic == Statistic.LOG_SIZE_PER_LOG_SUM.value:
        return np.log(n) / np.log(values.sum())
    if statistic == Statistic.ENTROPY.value:
        return _entropy(values)
    if statistic == Statistic.HARMONIC_MEAN.value:
        return n / (1 / values).sum()
    if statistic == Statistic.GEOMETRIC_MEAN.value:
        return np.exp(np.log(values).sum() / n)
    if statistic == Statistic.GEOMETRIC_STD.value:
        return np.exp((_moments(np.log(values))[1] * n / (n - 1)) ** 0.5) if values.min() else np.nan
    if statistic == Statistic.HISTOGRAM_BIN.value:
        return _histogram(values)[int(argument)]
    shape = _moments(_histogram(values))
    return shape[2] if statistic == Statistic.HISTOGRAM_SKEWNESS.value else shape[3]


@kernel
def profile(events: Ints, offsets: Ints, counts: Ints, n_activities: int, formulas: Floats) -> Floats:
    """A log's value for each row of `formulas`. Each series, and the graph, is counted at most once."""
    result = np.full(len(formulas), np.nan)
    for series in range(Series.TRIPLES.value + 1):
        counted, values = False, result
        for row in range(len(formulas)):
            if formulas[row, 0] != series:
                continue
            if not counted:
                counted, values = True, _series(series, events, offsets, counts, n_activities)
            result[row] = _summarise(int(formulas[row, 1]), formulas[row, 2], values)
            if formulas[row, 1] == Statistic.SIZE_PER_VARIANT.value:
                result[row] /= len(_variants(events, offsets, counts))
    for first in range(len(formulas)):
        if formulas[first, 0] == _GRAPH:
            graph = build_graph(events, offsets, counts, n_activities)
            for row in range(first, len(formulas)):
                if formulas[row, 0] == _GRAPH:
                    result[row] = measure_graph(int(formulas[row, 1]), graph)
            break
    wanted = np.zeros(_N_CASE_FEATURES, np.int64)
    for row in range(len(formulas)):
        if formulas[row, 0] == _CASES:
            wanted[int(formulas[row, 1])] = 1
    if wanted.sum():
        of_cases = measure_cases(events, offsets, counts, n_activities, wanted)
        for row in range(len(formulas)):
            if formulas[row, 0] == _CASES:
                result[row] = of_cases[int(formulas[row, 1])]
    return result
