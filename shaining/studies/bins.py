"""Players that are intervals: their edges and medians, from a trial sample of the study's own generator."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from shaining.errors import InputError
from shaining.execution import Batch, LocalExecutor
from shaining.features import Feature
from shaining.generators import GENERATORS, generate, options_of
from shaining.generators.options import GediOptions, Space
from shaining.logs import Log
from shaining.numerics.arrays import Floats
from shaining.specs.kinds import GridSpec
from shaining.specs.parts import GeneratorSpec
from shaining.specs.sample import Sample
from shaining.specs.spec import bin_intervals
from shaining.studies.targets import Bins, Edges

# Gives the sample of a spec. A door passes its own, to use its workers and its stored logs.
Sampler = Callable[[GridSpec], Sample]

_DRAWS, _SLOW_DRAWS = 1000, 100
_LEAST_FILLING = 0.25  # of a bin, as a part of the share that each is meant to hold
_DIGITS = 2  # of an edge or a median, so that people can read them


def sample_of(spec: GridSpec, batch: Batch | None = None, logs: Mapping[str, Log] | None = None) -> Sample:
    """Generate the spec's sample, as a `Sampler` does. Without a batch, workers are started for it."""
    if batch is None:
        with LocalExecutor() as executor:
            return sample_of(spec, Batch(executor), logs)
    *_, sample = generate(spec, batch, logs=logs)
    assert isinstance(sample, Sample)
    return sample


@cached(LRUCache(16), key=lambda features, generator, _: (features, generator.model_dump_json()), lock=Lock())
def trial_values(
    features: tuple[Feature, ...], generator: GeneratorSpec, sampler: Sampler
) -> dict[str, Floats]:
    """Return each feature's values in a trial sample, ascending. Its seed is fixed, so studies share bins."""
    options, n_logs = options_of(generator), _SLOW_DRAWS
    if isinstance(options, Space) and not isinstance(options, GediOptions) and all(f.fast for f in features):
        n_logs = int(np.clip(_DRAWS / options.relative_size, _SLOW_DRAWS, _DRAWS))
    spec = GridSpec(
        features={feature.name: [0] for feature in features},
        tolerance={feature.name: 0 for feature in features},
        max_players=1,
        miners=[],
        metrics=[],
        generator=generator,
        base_sample=n_logs,
        max_draws=n_logs,
    )
    if not GENERATORS[generator.name].keeps_features or (values := sampler(spec).feature_values) is None:
        raise InputError(
            f"The generator {generator.name!r} keeps no feature values, so give each feature's values."
        )
    return {
        name: np.sort(own[np.isfinite(own)]) for name, own in zip(spec.kept_features, values.T, strict=True)
    }


def bins_of(name: str, asked: Bins | Edges, values: Floats) -> tuple[list[float | None], list[float]]:
    """Return the edges of a feature's bins, and the median in each bin."""
    if isinstance(asked, Bins) and not len(values):
        raise InputError(
            f"None of the generator's logs has a value of {name}, so it has no bins. Leave it out."
        )
    edges = asked.edges if isinstance(asked, Edges) else [None, *_quantile_edges(values, asked.bins), None]
    least, greatest = bin_intervals(edges)
    starts, stops = np.searchsorted(values, least), np.searchsorted(values, greatest, "right")
    return edges, [_median(values[starts[at] : stops[at]], *ends) for at, ends in enumerate(pairwise(edges))]


def _quantile_edges(values: Floats, n_bins: int) -> list[float]:
    """Return edges at the quantiles. Equal values stay in one bin, so there may be fewer bins than asked."""
    digits = _DIGITS
    while len(candidates := np.unique(_rounded(values, digits))) < min(10 * n_bins, len(np.unique(values))):
        digits += 1
    below = np.searchsorted(values, candidates) / len(values)
    # Of candidates that part the same logs, one is enough.
    below, firsts = np.unique(below, return_index=True)
    useful = (below > 0) & (below < 1)
    if not useful.any():
        return []
    nearest = np.abs(below[useful, None] - np.arange(1, n_bins) / n_bins).argmin(axis=0)
    edges, last = [], 0.0
    for edge, share in zip(candidates[firsts][useful][nearest].tolist(), below[useful][nearest], strict=True):
        # Two quantiles beside a frequent value would otherwise leave a bin with hardly any log.
        if min(share - last, 1 - share) * n_bins >= _LEAST_FILLING:
            edges.append(edge)
            last = share
    return edges


def _median(inside: Floats, low: float | None, high: float | None) -> float:
    """Return a bin's median. A bin without any of the trial's logs has its middle, or else its one edge."""
    if not len(inside):
        if low is None:
            return 0.0 if high is None else float(np.nextafter(high, -np.inf))
        return low if high is None else (low + high) / 2
    median = float(inside[(len(inside) - 1) // 2])
    (short,) = _rounded([median], _DIGITS)
    return short if (low is None or low <= short) and (high is None or short < high) else median


def _rounded(values: Sequence[float] | Floats, digits: int) -> list[float]:
    return [float(f"{value:.{digits}g}") for value in values]
