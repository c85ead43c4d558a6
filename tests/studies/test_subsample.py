"""A part of a study says what the whole study says."""

import numpy as np
import pytest

from shaining import InputError, Results, load_paper, load_real_life
from shaining.games.shapley import shapley_values
from shaining.specs.kinds import GridSpec
from shaining.specs.parts import MinerSpec
from shaining.specs.sample import Sample, SampledLog
from shaining.specs.study import MEASURED, Study
from shaining.studies.join import JoinRequest, joined
from shaining.studies.subsample import games_with_logs, sample_of_logs, with_features

N_SEEDS = 1500


@pytest.fixture(scope="module")
def whole():
    """Base, drawn and searched logs score far apart, and so do common and rare coalitions."""
    rng, values = np.random.default_rng(1), [0.0, 1, 2, 3]
    spec = GridSpec(
        features=dict.fromkeys("abc", values), max_players=2, miners=[MinerSpec(name="m")], metrics=["k"]
    )
    players, wanted = spec.lattice.players, np.array([0] + [4] * spec.n_coalitions)
    logs, met, scores = [], [], []
    for origin, n, chances, bonus in (
        ("base", 40, [0.6, 0.25, 0.1, 0.05], 0),
        ("drawn", 60, [0.6, 0.25, 0.1, 0.05], 10),
        ("searched", 150, None, 30),
    ):
        for own in rng.choice(4, (n, 3), p=chances):
            counts = ((players == own) | (players < 0)).all(axis=1) & ((wanted > 0) | (origin == "base"))
            wanted -= counts
            if counts.any():
                logs.append(SampledLog(str(len(logs)), origin, None))
                met.append(np.flatnonzero(counts))
                scores.append(bonus + own.prod() + 3 * own[0] + rng.normal())
    sample = Sample(logs, np.concatenate(met), np.repeat(np.arange(len(logs)), list(map(len, met))))
    return Study(spec, sample, np.reshape(scores, (-1, 1, 1)), np.full((len(logs), 1, 1), MEASURED, np.int8))


def estimates(study):
    """Each coalition's mean, each game's Shapley values, and their mean over the complete games."""
    utility = study.utilities().value.ravel()
    games = shapley_values(utility[study.lattice.games])
    games[np.isnan(games).any(axis=1)] = np.nan
    return np.concatenate([utility, games.ravel(), np.nanmean(games, axis=0)])


@pytest.mark.parametrize(("n_logs", "all_games"), [(25, False), (80, True)])
def test_over_many_seeds_a_sample_gives_the_values_of_the_whole_study(whole, n_logs, all_games):
    parts = [sample_of_logs(whole, n_logs, seed) for seed in range(N_SEEDS)]
    assert n_logs - 5 < np.mean([len(part.sample.logs) for part in parts]) <= n_logs < len(whole.sample.logs)
    assert max(len(part.sample.logs) for part in parts) == n_logs
    chances = np.mean([games_with_logs(part) for part in parts], axis=0)[games_with_logs(whole)]
    assert (chances.min() == 1) == all_games and np.ptp(chances) < 0.1
    errors = (np.array(list(map(estimates, parts))) - estimates(whole))[:, ~np.isnan(estimates(whole))]
    standard_errors = np.nanstd(errors, axis=0) / np.sqrt(np.isfinite(errors).sum(axis=0))
    assert (np.abs(np.nanmean(errors, axis=0)) <= 4 * standard_errors + 1e-9).all()


def test_a_sample_too_small_for_any_game_is_refused():
    with pytest.raises(InputError, match="Raise 'sample'"):
        sample_of_logs(load_paper(), 1, 0)


def test_fewer_features_leave_their_coalitions_and_the_logs_values_as_they_were():
    study = load_real_life()
    part = with_features(study, ["rework_share", "detour_share", "n_unique_activities"], 2)
    same = [study.lattice.number(part.lattice.coalition(at)) for at in range(len(part.lattice))]
    np.testing.assert_allclose(part.utilities().value, study.utilities().value[same])
    first, again = (
        dict(zip(own.spec.kept_features, own.sample.feature_values[0], strict=True)) for own in (study, part)
    )
    assert first == again


@pytest.mark.parametrize(("load", "games"), [(load_paper, 500), (load_real_life, 5000)])
def test_the_default_sample_of_a_shipped_study_has_games_for_each_feature_and_no_failure_of_its_own(
    load, games
):
    source = load()
    part = joined(source, "it", JoinRequest(miners=["alpha"], metrics=["size"], against=["inductive"]))
    assert part.owed() == {"alpha": part.spec.cut.n_logs} and len(part.sample.logs) <= 1500
    shares = Results(part).importance(miner="inductive")
    assert set(shares["feature"]) == set(source.spec.features) and shares["ci_low"].notna().all()
    assert shares["n_games"].sum() == 3 * part.spec.cut.n_games > 3 * games
    assert not part.utilities().n_failed.any()
    assert "no failure" in shares.attrs["notes"][0]
