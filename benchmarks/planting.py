"""Made-up metrics on the logs of `real-life`, whose true marginal Shapley values are known."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from shaining.archive import load_real_life
from shaining.games.shapley import shapley_values
from shaining.generators.targets import as_sample, meeting
from shaining.specs.parts import MinerSpec, Scale
from shaining.specs.study import MEASURED, Study

# A shape maps a feature's values in the base sample to heights. All but the hill rise.
Shape = Callable[[np.ndarray], np.ndarray]
SHAPES: dict[str, Shape] = {
    "line": lambda x: x / x.std(),
    "logarithm": lambda x: np.log(x + np.quantile(x[x > 0], 0.1)),
    "square": lambda x: (x / x.std()) ** 2,
    "step": lambda x: 1.0 * (x > np.median(x)),
    "late step": lambda x: 1.0 * (x >= np.quantile(x, 0.85)),
    "hill": lambda x: np.sin(np.pi * pd.Series(x).rank(pct=True).to_numpy()),
}


class Planted(NamedTuple):
    """A metric that is the sum, or the product, of a shape of each of some features."""

    shapes: Mapping[str, str]
    product: bool = False

    def heights(self) -> dict[str, np.ndarray]:
        """Return each feature's heights in the base sample. They start at 0 and have the variance 1."""
        found = {name: SHAPES[shape](population()[name].to_numpy()) for name, shape in self.shapes.items()}
        return {name: (heights - heights.min()) / heights.std() for name, heights in found.items()}

    def combined(self, heights: Sequence[np.ndarray]) -> np.ndarray:
        return np.prod(heights, axis=0) if self.product else np.sum(heights, axis=0)


shipped = cache(load_real_life)


@cache
def population() -> pd.DataFrame:
    """Return the feature values of the base sample of `real-life`."""
    study = shipped()
    return pd.DataFrame(
        study.sample.feature_values[: study.spec.base_sample], columns=study.spec.kept_features
    )


def planted_study(planted: Planted, noise: float, seed: int, n_logs: int | None = None) -> Study:
    """Return the base sample of `real-life`, or so many of its logs, with this one metric.

    `noise` is a standard deviation, relative to the metric's. A small study has games of two players.
    """
    random, whole = np.random.default_rng(seed), shipped()
    spec = whole.spec.model_dump() | {
        "miners": [MinerSpec(name="planted", label="planted")],
        "metrics": ["planted"],
        "scales": {"planted": Scale(higher_is_better=True)},
        "seed": seed,
    }
    values = planted.combined(list(planted.heights().values()))
    values = values + random.normal(0, noise * values.std(), len(values))
    logs = np.arange(len(values))
    if n_logs:
        logs = random.choice(logs, n_logs, replace=False)
        spec = type(whole.spec)(**spec | {"max_players": 2, "base_sample": n_logs})
        features = population().to_numpy()[logs]
        coalitions = [np.flatnonzero(met) for met in meeting(spec, features).T]
        sample = as_sample([whole.sample.logs[at] for at in logs], coalitions, list(features))
    else:
        spec, sample = type(whole.spec)(**spec), whole.sample
        kept = sample.log_of < len(logs)
        sample = replace(
            sample,
            logs=sample.logs[: len(logs)],
            coalition_of=sample.coalition_of[kept],
            log_of=sample.log_of[kept],
            feature_values=population().to_numpy(),
        )
    return Study(spec, sample, values[logs, None, None], np.full((len(logs), 1, 1), MEASURED, np.int8))


def true_utilities(planted: Planted, study: Study) -> np.ndarray:
    """Return the marginal utility of each coalition by its definition, on the whole base sample.

    A feature that is set has the values of its bin, whatever the others are. So it enters by its mean there.
    """
    heights, lattice = planted.heights(), study.lattice
    players = [name for name in heights if name in lattice.features]
    positions = lattice.players[:, [lattice.features.index(name) for name in players]]
    distinct, inverse = np.unique(positions, axis=0, return_inverse=True)
    utilities = []
    for held in distinct:
        own = dict(heights)
        for name, at in zip(players, held, strict=True):
            if at >= 0:
                lows, highs = study.spec.intervals(name)
                inside = population()[name].between(lows[at], highs[at])
                own[name] = np.full(len(inside), heights[name][inside].mean())
        utilities.append(planted.combined(list(own.values())).mean())
    return np.array(utilities)[inverse]


def true_effects(planted: Planted, study: Study) -> "pd.Series[float]":
    """Return the mean true Shapley value of each feature value, over the games that have logs."""
    lattice = study.lattice
    games = lattice.games[np.isin(lattice.games, study.sample.coalition_of).all(axis=1)]
    held = lattice.players[games[:, -1]]
    rows, features = np.nonzero(held >= 0)
    frame = pd.DataFrame(
        {
            "feature": np.array(lattice.features)[features],
            "position": held[rows, features],
            "value": shapley_values(true_utilities(planted, study)[games]).ravel(),
        }
    )
    means = frame.groupby(["feature", "position"])["value"].mean()
    players = [(name, lattice.values[lattice.features.index(name)][at]) for name, at in means.index]
    return means.set_axis(pd.MultiIndex.from_tuples(players, names=["feature", "feature_value"]))
