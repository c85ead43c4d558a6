"""Studies with made-up logs and measurements, sampled as the native generator samples."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from shaining.metrics import Cause, scales_of
from shaining.specs.kinds import FactorsSpec, GridSpec
from shaining.specs.parts import MinerSpec
from shaining.specs.sample import Recipe, Sample, SampledLog
from shaining.specs.study import CAUSE_CODES, MEASURED, Study
from shaining.studies.kinds import resolve


def synthetic_study(
    grid: Mapping[str, Sequence[float]],
    measure: Callable[[np.ndarray, np.random.Generator], np.ndarray] | None = None,
    *,
    max_players: int | None = None,
    miners: Sequence[str] = ("inductive", "split"),
    metrics: Sequence[str] = ("precision", "size"),
    base_sample: int = 60,
    draws: int = 1500,
    replicates: int = 2,
    seed: int = 0,
) -> Study:
    """`measure(positions, random)` maps [log, feature] in 0 to 1 to the values, [log, miner, metric].

    A draw meets one value of each feature, and higher values are rarer.
    """
    spec = GridSpec(
        features={name: list(values) for name, values in grid.items()},
        max_players=max_players or min(3, len(grid)),
        miners=[MinerSpec(name=miner, label=miner) for miner in miners],
        metrics=list(metrics),
        scales=scales_of(metrics),
        replicates=replicates,
        base_sample=base_sample,
        seed=seed,
    )
    random, lattice = np.random.default_rng(seed), spec.lattice
    sizes = np.array([len(values) for values in lattice.values])
    met = (random.beta(1, 1.8, (draws, len(sizes))) * sizes).astype(int)
    pairs = []
    for block, rows in lattice.blocks.items():
        numbers = np.full(draws, rows.start)
        if block:
            numbers += np.ravel_multi_index(tuple(met[:, block].T), sizes[list(block)])
        order = np.argsort(numbers, kind="stable")
        turn = np.arange(draws) - np.searchsorted(numbers[order], numbers[order])
        taken = order[(order < base_sample) | (turn < replicates)]
        pairs.append((numbers[taken], taken))
    coalition_of, draw_of = map(np.concatenate, zip(*pairs, strict=True))
    kept, log_of = np.unique(draw_of, return_inverse=True)
    logs = [
        SampledLog(
            random.bytes(16).hex(),
            "base" if draw < base_sample else "drawn",
            Recipe("native", 1, random.bytes(106)),
        )
        for draw in kept
    ]
    study = Study.unmeasured(spec, Sample(logs, coalition_of.astype(np.int32), log_of.astype(np.int32)))
    positions = met[kept] / np.maximum(sizes - 1, 1)
    if measure is None:
        slopes = random.normal(size=(len(sizes), len(miners), len(metrics))) ** 3 / 3
        study.values[:] = np.tensordot(positions, slopes, 1) + random.normal(3, 0.5, study.values.shape)
    else:
        study.values[:] = measure(positions, random)
    study.states[:] = MEASURED
    return study


def replicated_study(
    factors: Mapping[str, Sequence[float]], values: np.ndarray, seed: int = 0, max_players: int | None = None
) -> Study:
    """A study of factors with these values: [replicate, coalition, miner, metric]. NaN is a timeout."""
    n_replicates, n_coalitions, n_miners, n_metrics = values.shape
    spec = FactorsSpec(
        features={name: list(own) for name, own in factors.items()},
        max_players=max_players or min(3, len(factors)),
        miners=[MinerSpec(name=f"miner-{at}", label=f"miner-{at}") for at in range(n_miners)],
        metrics=[f"metric-{at}" for at in range(n_metrics)],
        replicates=n_replicates,
        seed=seed,
    )
    positions = np.arange(n_replicates * n_coalitions, dtype=np.int32)
    logs = [SampledLog(str(at), "varied" if at % n_coalitions else "base", None) for at in positions]
    values = values.reshape(-1, n_miners, n_metrics)
    states = np.where(np.isnan(values), CAUSE_CODES[Cause.TIMEOUT], MEASURED).astype(np.int8)
    return Study(spec, Sample(logs, positions % n_coalitions, positions), values, states)


def paper_sized_study() -> Study:
    """The paper's grid, miners and metrics, with holes and failures."""
    spec = resolve("paper")
    study = synthetic_study(
        spec.features, miners=spec.labels, metrics=spec.metrics, base_sample=1000, draws=45_000, replicates=6
    )
    chance = np.random.default_rng(0).random(len(study.values))
    study.values[..., -1] = study.values[..., -1] > 3
    study.values[:, 0, 0] = 1
    for at, cause in (((chance < 0.2, 2), Cause.NO_FINAL_MARKING), ((chance > 0.97, 1), Cause.BUDGET)):
        study.values[*at, :3], study.states[*at, :3] = np.nan, CAUSE_CODES[cause]
    return study
