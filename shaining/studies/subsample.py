"""A smaller study out of a larger one: fewer features, or a sample that leaves its estimates unbiased."""

import numpy as np

from shaining.errors import InputError
from shaining.games.lattice import ABSENT, Lattice
from shaining.numerics.arrays import Bools, Ints
from shaining.specs.sample import Sample
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study

# About this share of a sample's logs goes to the baseline. The rest goes first to as many games as it can.
_BASELINE_SHARE = 1 / 3


def with_features(study: Study, features: list[str], max_players: int) -> Study:
    """Return the study with only these features as players, and all their logs. The rest are predictors."""
    old, sample = study.spec, study.sample
    dropped = [name for name in study.lattice.features if name not in features]
    kept = {
        key: {name: value for name, value in getattr(old, key).items() if name in features}
        for key in ("features", "tolerance", "edges")
    }
    spec = changed(old, **kept, max_players=max_players, predictors=[*dropped, *old.predictors])
    held = study.lattice.players != ABSENT
    inside = ~held[:, np.isin(study.lattice.features, dropped)].any(axis=1) & (
        held.sum(axis=1) <= max_players
    )
    # Both lattices have these coalitions in the same order.
    renumbered = (inside.cumsum(dtype=np.int32) - 1)[sample.coalition_of]
    values = sample.feature_values
    if values is not None:
        values = values[:, [old.kept_features.index(name) for name in spec.kept_features]]
    whole = Sample(sample.logs, renumbered, sample.log_of, feature_values=values)
    renamed = Study(spec, whole, study.values, study.states, bounds=study.bounds)
    return _with_pairs(renamed, inside[sample.coalition_of])


def sample_of_logs(study: Study, n_logs: int, seed: int) -> Study:
    """Return the study with at most `n_logs` logs, for games that are drawn with equal chances.

    Each coalition of those games gets a uniform sample of its own logs, whatever their origin, and at least
    one. So its mean, each Shapley value, and their means over games estimate those of the whole study.
    A plain sample of logs would complete mostly the games of common logs.
    """
    coalition_of, log_of = study.sample.coalition_of, study.sample.log_of
    rng = np.random.default_rng(seed)
    games = study.lattice.games[rng.permutation(np.flatnonzero(games_with_logs(study)))]
    first_game = np.full(len(study.lattice), len(games))
    np.minimum.at(first_game, games, np.arange(len(games))[:, None])
    cost = _costs(study.lattice, study.sample, rng.random(len(study.sample.logs)))
    # Each game brings the cheap logs of its coalitions. After the last game come the others, by their cost.
    turn = np.where(cost <= _BASELINE_SHARE * n_logs, first_game[coalition_of], len(games) + cost)
    log_turn = np.full(len(study.sample.logs) + 1, np.inf)
    np.minimum.at(log_turn, log_of, turn)
    chosen = turn < np.sort(log_turn)[min(n_logs, len(study.sample.logs))]
    if not chosen.any():
        raise InputError(f"A sample of {n_logs:,} logs completes no game. Raise 'sample'.").at("sample")
    return _with_pairs(study, chosen)


def _costs(lattice: Lattice, sample: Sample, priorities: np.ndarray) -> np.ndarray:
    """Estimate for each pair of a coalition and a log how large a sample must be to include it.

    All coalitions take their logs in the one order of `priorities`, so that they share them. The first is
    free. One that has only base logs takes more, since the baseline has paid for them.
    """
    coalition_of, priority = sample.coalition_of, priorities[sample.log_of]
    first = np.ones(len(lattice))
    np.minimum.at(first, coalition_of, priority)
    in_baseline = _in_baseline(sample)
    has_others = np.bincount(coalition_of, ~in_baseline[sample.log_of], len(lattice)) > 0
    n_candidates = np.where(has_others, len(sample.logs), in_baseline.sum())
    return np.where(priority == first[coalition_of], 0, priority * n_candidates[coalition_of])


def games_with_logs(study: Study) -> Bools:
    """Return for each game whether all its coalitions have a log."""
    reached = np.bincount(study.sample.coalition_of, minlength=len(study.lattice)) > 0
    return np.asarray(reached[study.lattice.games].all(axis=1))


def changed(spec: StudySpec, **fields: object) -> StudySpec:
    """Copy the spec with these fields changed. Unlike `model_copy`, this drops the cached lattice."""
    return type(spec).model_validate(spec.model_dump() | fields)


def _in_baseline(sample: Sample) -> Bools:
    return np.bincount(sample.log_of[sample.coalition_of == 0], minlength=len(sample.logs)) > 0


def _with_pairs(study: Study, chosen: Bools) -> Study:
    """Return the study with only the chosen pairs of a coalition and a log, and only their logs."""
    old = study.sample
    logs: Ints
    logs, log_of = np.unique(old.log_of[chosen], return_inverse=True)
    values = None if old.feature_values is None else old.feature_values[logs]
    sample = Sample([old.logs[at] for at in logs], old.coalition_of[chosen], log_of.astype(np.int32))
    sample.feature_values = values
    # A base log that only a rare coalition took is no longer part of a plain sample.
    sample.logs = [
        log._replace(origin="drawn") if log.origin == "base" and not counts else log
        for log, counts in zip(sample.logs, _in_baseline(sample), strict=True)
    ]
    return Study(study.spec, sample, study.values[logs], study.states[logs], bounds=study.bounds_at(logs))
