"""The figures of docs/findings.md: the precomputed study beside the paper's Table II.

python -m benchmarks.findings [TABLE2.CSV]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from shaining import Results, load_paper
from shaining.features import find_feature

TABLE = Path(__file__).resolve().parents[2] / "shared/paper/table2.csv"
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
