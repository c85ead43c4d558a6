"""The figures of docs/findings.md: the precomputed study beside the paper's Table II.

python -m benchmarks.findings [TABLE2.CSV]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from shaining import Results, load_paper, run_study
from shaining.features import find_feature

TABLE = Path(__file__).resolve().parents[2] / "shared/paper/table2.csv"
KEYS = ["game", "miner", "metric", "feature"]
RENAMED = {"sm1": "split", "trace_len_kurtosis_hist": "trace_len_kurtosis"}


def short(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(feature=[find_feature(name).short for name in frame.feature])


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
    metrics, options = ["precision", "size", "cfc"], {"replicates": spec.replicates, "base_sample": 1000}
    other = run_study(features=grid, miners=["inductive"], metrics=metrics, seed=2, progress=False, **options)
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


if __name__ == "__main__":
    results = Results(load_paper())
    theirs = pd.read_csv(sys.argv[1] if sys.argv[1:] else TABLE).replace(RENAMED)
    for baseline in ("prior", "zero"):
        print(f"\n== baseline {baseline}")
        ranking = short(results.ranking(baseline=baseline))
        overall = ranking[ranking.miner.isna() & ranking.metric.isna()]
        print(
            overall[["feature", "mean_rank", "noise_rank", "p_value", "critical_difference"]]
            .round(3)
            .to_string()
        )
        importance = short(results.importance(baseline=baseline))
        print(importance.pivot_table("share", ["miner", "metric"], "feature").round(2).to_string())
        correlations = short(results.correlations(baseline=baseline))
        naive = (correlations.p_naive < 0.05).sum()
        print(f"significant: {correlations.significant.sum()} of {correlations.rho.count()}, naively {naive}")
        strong = correlations[correlations.significant & (correlations.band == "strong")]
        print(strong.pivot_table("rho", ["miner", "metric"], "feature").round(2).to_string())
        agreement(results, baseline, theirs)
    feasibility = results.feasibility()
    print(feasibility[feasibility.metric.isna()].drop(columns=["metric", "baseline"]).round(4).to_string())
    stability(results)
