"""Measure each feature's usual range in a generator's logs: python -m benchmarks.usual_ranges GENERATOR

It rewrites that generator's part of shaining/data/usual_ranges.json. Run it after a change of a generator's
prior, and for each generator after adding a feature.
"""

import json
import sys
from dataclasses import asdict
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from shaining.execution import Batch, LocalExecutor
from shaining.features import FEATURES
from shaining.features.compute import Profiler
from shaining.features.meanings import MEANINGS
from shaining.features.usual_ranges import USUAL_RANGES, UsualRange, read_usual_ranges
from shaining.generators import build_log, generate
from shaining.studies.kinds import resolve

SEED, DRAWS = 0, 1000
# FEEED compares all pairs of traces, and lists every stretch of each.
SLOW_DRAWS, MOST_CASES, MOST_EVENTS = 60, 400, 5000


def drawn(generator, n, seed):
    """The base sample of a study, in the generator's default space."""
    sizes = {"base_sample": n, "max_draws": n, "search_draws": 0}
    spec = resolve({"features": {"nusa": [1]}, "generator": {"name": generator}, "seed": seed, **sizes})
    with LocalExecutor(1) as executor:
        *_, sample = generate(spec, Batch(executor))
    logs = (build_log(log.source) for log in sample.logs if log.origin == "base")
    return (log for log in logs if log.n_events)


def usual_range(feature, values):
    """The ends are values that occurred, rounded outwards to three digits."""
    low, high = np.percentile(values, [5, 95], method="nearest").round(9).tolist()
    low, high = (
        feature.nearest_possible(float(Context(3, rounding).create_decimal(repr(end)))) + 0.0
        for end, rounding in ((low, ROUND_FLOOR), (high, ROUND_CEILING))
    )
    return UsualRange(low, high, len(values), small_logs=not feature.fast)


def measure(generator):
    fast, slow = ([f for f in FEATURES if f.name in MEANINGS and f.fast == kind] for kind in (True, False))
    of_fast, of_slow, fast_rows, slow_rows = Profiler(fast), Profiler(slow), [], []
    for log in drawn(generator, DRAWS, SEED):
        fast_rows.append(of_fast(log))
        if len(slow_rows) < SLOW_DRAWS and log.n_cases <= MOST_CASES and log.n_events <= MOST_EVENTS:
            slow_rows.append(of_slow(log))
    return {
        feature.name: usual_range(feature, values[np.isfinite(values)])
        for features, rows in ((fast, fast_rows), (slow, slow_rows))
        for feature, values in zip(features, np.reshape(rows, (-1, len(features))).T, strict=True)
        if np.isfinite(values).any()
    }


def write(ranges):
    """A line per feature, so that a diff shows what has moved."""
    parts = (
        f'"{generator}": {{\n'
        + ",\n".join(f'  "{name}": {json.dumps(asdict(span))}' for name, span in sorted(spans.items()))
        + "\n}"
        for generator, spans in sorted(ranges.items())
    )
    USUAL_RANGES.write_text("{" + ",\n".join(parts) + "}\n")


if __name__ == "__main__":
    (generator,) = sys.argv[1:]
    write(read_usual_ranges() | {generator: measure(generator)})
