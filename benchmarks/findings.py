"""The figures of docs/findings.md: the precomputed studies beside the paper's Table II.

python -m benchmarks.findings [TABLE2.CSV]
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import polyvander2d
from statsmodels.regression.linear_model import OLS

from shaining import Results, compute_features, load_paper, load_real_life, run_study
from shaining.analyses.query import short_name
from shaining.api.session import session
from shaining.features import PAPER_FEATURES, find_feature
from shaining.generators import build_log
from shaining.generators.targets import as_sample, coalitions_met
from shaining.specs.kinds import GridSpec
from shaining.specs.precision import FOLLOW_PRECISION, PREFIXES
from shaining.specs.study import PENDING, Study
from shaining.studies.bins import bins_of
from shaining.studies.store import MemoryStore
from shaining.studies.targets import Bins

TABLE = Path(__file__).resolve().parents[2] / "shared/paper/table2.csv"
KEYS = ["game", "miner", "metric", "feature"]
RENAMED = {"sm1": "split", "trace_len_kurtosis_hist": "trace_len_kurtosis"}


def short(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(feature=[short_name(name) for name in frame.feature])


def agreement(results: Results, baseline: str, theirs: pd.DataFrame) -> None:
    both = theirs[theirs.direction != 0].merge(results.correlations(baseline=baseline), "left")
    both = both.assign(defined=both.rho.notna(), same=np.sign(both.rho) == both.direction)
    defined = both[both.defined]
    parts = {
        "all": defined,
        "significant": defined[defined.significant],
        "strong": defined[defined.strong == 1],
    }
    print(
        f"{len(both)} arrows, {len(defined)} with a rho;",
        {k: (int(p.same.sum()), len(p)) for k, p in parts.items()},
    )
    for key in ("miner", "metric", "feature"):
        print(defined.groupby(key).same.agg(["sum", "count"]).T.to_string())


def stability(results: Results) -> None:
    """Single games beside those of another seed, on the same grid cut to four features, for one miner."""
    spec, names = results.study.spec, [find_feature(name).name for name in ("aq1", "ekbr3", "svo", "tlv")]
    grid = {name: spec.features[name] for name in names}
    metrics, options = (
        ["precision", "size", "cfc"],
        spec.model_dump(include={"replicates", "precision", "attribution"}),
    )
    other = run_study(
        features=grid,
        miners=["inductive"],
        metrics=metrics,
        base_sample=1000,
        seed=2,
        progress=False,
        **options,
    )
    both = other.shapley(metric=metrics).merge(results.shapley(metric=metrics, feature=names), on=KEYS)
    same = np.sign(both.shapley_value_x) == np.sign(both.shapley_value_y)
    clear = both.shapley_value_y.abs() > 2 * both.std_error_y
    distance = (both.shapley_value_x - both.shapley_value_y).abs() / np.hypot(
        both.std_error_x, both.std_error_y
    )
    print(
        f"{len(both):,} values: the same sign {same.mean():.1%}; beyond 2 errors {clear.mean():.1%},", end=" "
    )
    print(f"of those {same[clear].mean():.1%}; seeds within 1.96 errors {(distance < 1.96).mean():.1%}")


def on_realistic_logs() -> Results:
    """The paper's players, in five bins each, over the base sample of `real-life` and its measurements.

    These results are held against the paper's, so precision and F-score are measured again by prefixes.
    """
    theirs = load_real_life()
    logs, names = theirs.sample.logs[: theirs.spec.base_sample], sorted(PAPER_FEATURES)
    values = np.array([list(compute_features(build_log(log.source), names).values()) for log in logs], float)
    bins = {
        name: bins_of(name, Bins(bins=5), np.sort(own[np.isfinite(own)]))
        for name, own in zip(names, values.T, strict=True)
    }
    n = theirs.spec.metrics.index("generalization")
    spec = GridSpec(
        features={name: medians for name, (_, medians) in bins.items()},
        edges={name: edges for name, (edges, _) in bins.items()},
        max_players=3,
        miners=theirs.spec.miners[:3],
        metrics=theirs.spec.metrics[:n],
        precision=PREFIXES,
        limits=theirs.spec.limits,
        scales=theirs.spec.scales,
    )
    sample = as_sample(logs, [coalitions_met(spec, own) for own in values], list(values))
    study = Study(spec, sample, theirs.values[: len(logs), :3, :n], theirs.states[: len(logs), :3, :n])
    again = np.isin(spec.metrics, FOLLOW_PRECISION)
    study.values[..., again], study.states[..., again] = np.nan, PENDING
    with session(None, False) as running:
        return Results(running.finish(MemoryStore(study)))


def entropy_and_activities(study: Study, n_activities: np.ndarray) -> None:
    """The shares of a metric's variance that ekbr3 and the number of activities explain, on the base sample.

    All are ranks, and the fit is a cubic polynomial.
    """
    column = study.spec.kept_features.index(find_feature("ekbr3").name)
    both = pd.DataFrame(
        {"ekbr3": study.sample.feature_values[: len(n_activities), column], "n": n_activities}
    )
    print("Spearman's rho of ekbr3 and the activities:", round(both.corr("spearman").iloc[0, 1], 2))
    ranks, rows = both.rank(pct=True).to_numpy(), {}
    for miner, metric in product(range(3), ("precision", "size")):
        target = (
            pd.Series(study.values[: len(ranks), miner, study.spec.metrics.index(metric)]).rank().dropna()
        )
        alone, activities, together = (
            OLS(target, polyvander2d(*(ranks[target.index] * used).T, [3 * used[0], 3 * used[1]]))
            .fit()
            .rsquared_adj
            for used in ((1, 0), (0, 1), (1, 1))
        )
        shared = (alone + activities - together) / alone
        rows[metric, study.spec.labels[miner]] = alone, activities, together, shared
    columns = ["ekbr3", "activities", "both", "share of ekbr3's that is also theirs"]
    print(pd.DataFrame(rows, columns).T.sort_index().round(2).to_string())


def describe(results: Results, baseline: str) -> None:
    ranking = short(results.ranking(baseline=baseline))
    overall = ranking[ranking.miner.isna() & ranking.metric.isna()]
    columns = ["feature", "mean_rank", "noise_rank", "p_value", "critical_difference"]
    print(overall[columns].round(3).to_string())
    importance = short(results.importance(baseline=baseline))
    print(importance.pivot_table("share", ["miner", "metric"], "feature").round(2).to_string())
    correlations = short(results.correlations(baseline=baseline))
    naive = (correlations.p_naive < 0.05).sum()
    print(f"significant: {correlations.significant.sum()} of {correlations.rho.count()}, naively {naive}")
    strong = correlations[correlations.significant & (correlations.band == "strong")]
    print(strong.pivot_table("rho", ["miner", "metric"], "feature").round(2).to_string())


def own_effects(results: Results) -> None:
    """The marginal verdicts, and what becomes of the conditional trends with the others held equal."""
    found = short(results.findings(attribution="marginal", metric=["fitness", "precision", "size"]))
    print(found[["metric", "miner", "feature", "share", "effect", "trend", "leads"]].round(2).to_string())
    trends = short(results.correlations(attribution="conditional"))
    print(pd.crosstab(trends.feature, trends.held_equal, margins=True).to_string())
    print(trends.note.str.extract("goes together with (.*)")[0].value_counts().to_string())
    ranking = short(results.ranking(attribution="marginal"))
    print(ranking[ranking.miner.isna() & ranking.metric.isna()][["feature", "mean_rank"]].to_string())


def signs_under_both_priors(native: Results, realistic: Results, theirs: pd.DataFrame) -> None:
    """Per feature, the arrows of Table II whose direction is significant under each prior."""
    arrows = theirs[theirs.direction != 0]
    for name, results in (("native", native), ("realistic", realistic)):
        ours = arrows.merge(results.correlations(), "left")
        arrows = arrows.assign(
            **{name: (np.sign(ours.rho) * ours.direction * ours.significant).to_numpy(float, na_value=np.nan)}
        )
    arrows = short(arrows.dropna())
    kinds = {
        "arrows": True,
        "both": (arrows.native > 0) & (arrows.realistic > 0),
        "native only": (arrows.native > 0) & (arrows.realistic <= 0),
        "of those reversed": (arrows.native > 0) & (arrows.realistic < 0),
        "realistic only": (arrows.native <= 0) & (arrows.realistic > 0),
        "neither": (arrows.native <= 0) & (arrows.realistic <= 0),
    }
    counts = pd.DataFrame(kinds).groupby(arrows.feature).sum()
    print(counts.to_string(), counts.sum().to_dict(), sep="\n")


if __name__ == "__main__":
    paper, real_life, realistic = Results(load_paper()), Results(load_real_life()), on_realistic_logs()
    theirs = pd.read_csv(sys.argv[1] if sys.argv[1:] else TABLE).replace(RENAMED)
    for title, results, baseline in (
        ("paper", paper, "prior"),
        ("paper", paper, "zero"),
        ("the paper's players on realistic logs", realistic, "prior"),
        ("real-life", real_life, "prior"),
    ):
        print(f"\n== {title}, baseline {baseline}")
        describe(results, baseline)
        if results is not real_life:
            agreement(results, baseline, theirs)
    signs_under_both_priors(paper, realistic, theirs)
    for study, source in ((paper.study, paper.study), (realistic.study, real_life.study)):
        column = source.spec.kept_features.index("n_unique_activities")
        entropy_and_activities(study, source.sample.feature_values[: source.spec.base_sample, column])
    players = pd.DataFrame(real_life.study.sample.feature_values[: real_life.study.spec.base_sample, :8])
    overlaps = players.corr("spearman").abs().to_numpy()[np.triu_indices(8, 1)]
    print("correlations of the players of real-life:", np.sort(overlaps).round(2))
    for results in (paper, real_life):
        own_effects(results)
        print(results.utilities(coalition="").pivot_table("value", "miner", "metric").round(3).to_string())
        feasibility = results.feasibility()
        print(
            feasibility[feasibility.metric.isna()].drop(columns=["metric", "baseline"]).round(4).to_string()
        )
    stability(paper)
