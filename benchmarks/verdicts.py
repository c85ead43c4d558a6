"""How often the table `findings` is right on made-up studies, beside simpler rules.

python -m benchmarks.verdicts [STUDIES]

The planted effects are those of the features `a` and `b`. All other features are idle.
"""

import sys
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.synthetic import replicated_study, synthetic_study
from shaining.results import Results
from shaining.specs.study import Study

# A metric maps [log, feature], each from 0 to 1, and a standard normal draw per log to its values.
Metrics = Mapping[str, Callable[[np.ndarray, np.ndarray], np.ndarray]]
NOISE: Metrics = {
    "normal": lambda _, noise: noise,
    "skewed": lambda _, noise: np.exp(noise),
    "coin": lambda _, noise: noise > 0.5,
}
PLANTED: Metrics = {
    "slope": lambda at, noise: 3 * at[:, 0] + noise,
    "weak": lambda at, noise: 1.5 * at[:, 0] + noise,
    "valley": lambda at, noise: 6 * abs(at[:, 0] - 0.48) + noise,
    "twins": lambda at, noise: 3 * at[:, 0] + 3 * at[:, 1] + noise,
    "double": lambda at, noise: 4 * at[:, 0] + 2 * at[:, 1] + noise,
}
_KEYS = ["miner", "metric", "feature"]


def _measured(metrics: Metrics, positions: np.ndarray, random: np.random.Generator) -> np.ndarray:
    columns = [metric(positions, random.normal(size=len(positions))) for metric in metrics.values()]
    return np.stack(columns, axis=1, dtype=float)[:, None]


def grid(metrics: Metrics, seed: int, size: int = 3, **sampling: int) -> Study:
    """Return a study of `size` features with `size` values each."""
    features, measure = dict.fromkeys("abcde"[:size], range(size)), partial(_measured, metrics)
    return synthetic_study(features, measure, miners=["split"], metrics=list(metrics), seed=seed, **sampling)


def factors(metrics: Metrics, seed: int, replicates: int = 30) -> Study:
    """Return a study of three factors. A factor that is not set has its first value."""
    values, random = dict.fromkeys("abc", (1, 2, 3)), np.random.default_rng(seed)
    players = replicated_study(values, np.zeros((2, 64, 1, 1))).lattice.players
    measured = _measured(metrics, np.tile(players.clip(0) / 2, (replicates, 1)), random)
    study = replicated_study(values, measured.reshape(replicates, len(players), 1, -1), seed)
    study.spec.metrics = list(metrics)
    return study


DESIGNS = {
    "small grid": grid,
    "large grid": partial(grid, size=5, base_sample=1000, draws=5000),
    "factors": factors,
    "5 replicates": partial(factors, replicates=5),
}


def _verdicts(study: Study) -> pd.DataFrame:
    """Return what each rule says of each feature."""
    results = Results(study)
    rows = results.findings().merge(results.importance(), on=_KEYS).merge(results.correlations(), on=_KEYS)
    ratio, first = rows["mean_abs_shapley"] / rows["noise_floor"], ~rows.duplicated("metric")
    said = {
        "effect": rows["effect"] == "clear",
        "effect: floor": ratio > 1,
        "effect: 2.5 floors": ratio > 2.5,
        "leader": rows["leads"],
        "leader: floor": first & (ratio > 1),
        "leader: 2.5 floors": first & (ratio > 2.5),
        "trend": rows["trend"].notna(),
        "trend: significant": rows["significant"],
    }
    return pd.DataFrame(said).set_index([rows["metric"], rows["feature"]])


def _outcomes(design: Callable[[Metrics, int], Study], seed: int) -> pd.DataFrame:
    noise, planted = _verdicts(design(NOISE, seed)), _verdicts(design(PLANTED, seed))
    said = {
        "pure noise": noise.any(),
        "an idle feature": planted.query("feature > 'b'").any(),
        **{name: planted.loc[name, "a"] for name in PLANTED},
        "twins": planted.loc["twins"].loc[["a", "b"]].any(),
    }
    return pd.DataFrame(said)


def main(n_studies: int = 200) -> None:
    for name, design in DESIGNS.items():
        shares = sum(_outcomes(design, seed).astype(int) for seed in range(n_studies)) / n_studies
        print(f"\n{name}: the share of {n_studies} studies in which a rule gives a verdict")
        print(shares.round(3).to_string(), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
