"""The masks by their definitions, on a plain list of traces."""

from itertools import pairwise

import numpy as np


def kept_positions(trace, traces, masks):
    """The positions of the trace's events that stay, or None if the case goes."""

    def named(one):
        kept, dropped = masks.get("keep_activities", one), masks.get("drop_activities", [])
        return [at for at, activity in enumerate(one) if activity in kept and activity not in dropped]

    if trace and not named(trace):
        return None
    projected = [[one[at] for at in named(one)] for one in traces if named(one) or not one]
    left = _kept_by_thresholds([trace[at] for at in named(trace)], projected, masks)
    return left and [named(trace)[at] for at in left]


def _kept_by_thresholds(trace, traces, masks):
    def share(holds):
        return sum(map(holds, traces)) / len(traces)

    def is_outlier(fence):
        q1, q3 = np.percentile([len(other) for other in traces], [25, 75])
        return not q1 - fence * (q3 - q1) <= len(trace) <= q3 + fence * (q3 - q1)

    ranked = sorted({tuple(t) for t in traces}, key=lambda v: (-sum(tuple(t) == v for t in traces), v))
    removes_case = {
        "rare_variants": lambda count: traces.count(trace) <= count,
        "top_variants": lambda k: tuple(trace) not in ranked[:k],
        "rare_starts": lambda least: trace and share(lambda t: t[:1] == trace[:1]) < least,
        "rare_ends": lambda least: trace and share(lambda t: t[-1:] == trace[-1:]) < least,
        "rare_pairs": lambda least: any(
            share(lambda t, pair=pair: pair in pairwise(t)) < least for pair in pairwise(trace)
        ),
        "length_outliers": is_outlier,
    }
    if any(removes(masks[name]) for name, removes in removes_case.items() if name in masks):
        return None
    left = [
        at
        for at, activity in enumerate(trace)
        if not ("repeats" in masks and at and trace[at - 1] == activity)
        if share(lambda t, activity=activity: activity in t) >= masks.get("rare_activities", 0)
    ]
    return left if left or not trace else None


def masked(traces, masks):
    kept = ((trace, kept_positions(trace, traces, masks)) for trace in traces)
    return [[trace[at] for at in left] for trace, left in kept if left is not None]
