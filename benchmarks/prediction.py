"""How well `real-life` predicts public logs: python -m benchmarks.prediction [ARCHIVE] [--seed ARCHIVE]

No real log is in the study, or in the fit of its predictor. Some shaped the generator's prior and the choice
of features, and whole families were held back from that. With --seed, an archive of the same preset under
another seed, it also compares single games.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import shaining
from benchmarks.peers.logs import SHARED, read_published, some_cases
from shaining.analyses.rows import ValidationRow
from shaining.execution import LocalExecutor
from shaining.logs import Log
from shaining.miners import DEFAULT_MINERS

HELD_BACK = "bpic2013", "bpic2015", "bpic2019", "helpdesk", "road_traffic"
MOST_ACTIVITIES = 100


def public_logs():
    """By name. `sepsis.csv` has the traces of `sepsis.xes.gz`."""
    paths = [path for folder in ("real", "corpus") for path in sorted((SHARED / folder).iterdir())]
    return {
        p.name.split(".")[0]: read_published(p) for p in paths if p.name not in ("INDEX.csv", "sepsis.csv")
    }


def parts(logs):
    """Of each log of 1,000 cases or more: 300 of them, and 1,000 with only its frequent activities."""
    rng, found = np.random.default_rng(0), {}
    for name, log in logs.items():
        if log.n_cases < 1000:
            continue
        events = np.bincount(log.events, np.repeat(log.counts, log.lengths))
        n_kept = min(max(len(events) * 2 // 3, 3), MOST_ACTIVITIES // 2)
        kept = {log.activities[at] for at in np.argsort(-events, kind="stable")[:n_kept]}
        variants = (
            ([a for a in trace if a in kept], n) for trace, n in some_cases(log, 1000, rng).variants()
        )
        found[f"{name}, frequent activities"] = Log.from_variants(
            (trace, n) for trace, n in variants if trace
        )
        if len(log.activities) <= MOST_ACTIVITIES:
            found[f"{name}, 300 cases"] = some_cases(log, 300, rng)
    return found


def compared(results, logs):
    """The rows of the table `validation`. A log without any expectation is not measured."""
    spec, rows = results.study.spec, []
    with LocalExecutor() as executor:
        for name, log in logs.items():
            expected = results.lookup(shaining.compute_features(log, spec.kept_features)).expected
            scores = None
            if any(row.value is not None for row in expected):
                options = {"metrics": spec.metrics, "precision": spec.precision, "progress": False}
                scores = shaining.evaluate(log, spec.labels, workers=executor, **options)
            for row in expected:
                measured = None if scores is None else scores.loc[row.miner, row.metric]
                found = ValidationRow(
                    log=name,
                    held_back=name.startswith(HELD_BACK),
                    n_activities=len(log.activities),
                    measured=None if pd.isna(measured) else measured,
                    estimated=scores is not None and row.metric in scores.loc[row.miner, "estimated"],
                    expected=row.value,
                    cause=row.cause or scores.loc[row.miner, "causes"].get(row.metric),
                    **row.model_dump(include={"miner", "metric", "low", "high"}),
                )
                rows.append(found.model_dump())
    return rows


def print_errors(title, rows):
    frame = pd.DataFrame(rows).astype(dict.fromkeys(("measured", "expected", "low", "high"), float))
    small = frame[frame.n_activities <= MOST_ACTIVITIES]
    answered = small.groupby("log").expected.count() > 0
    print(f"\n== {title}: {answered.sum()} of {len(answered)} answered, up to {MOST_ACTIVITIES} activities")
    print("not answered:", dict(frame[frame.expected.isna()].groupby("log").cause.first()))
    both = frame.dropna(subset=["measured", "expected"])
    both = both.assign(
        error=(both.expected - both.measured).abs() / both.measured.where(both.metric == "size", 1),
        bias=both.expected - both.measured,
        inside=(both.low - 1e-9 <= both.measured) & (both.measured <= both.high + 1e-9),
    )
    # A metric that never varies would flatter the coverage.
    varying = both[both.low < both.high]
    table = varying.groupby(["metric", "miner"]).apply(
        lambda own: pd.Series(
            {
                "logs": len(own),
                "error": own.error.mean(),
                "bias": own.bias.mean(),
                "rank correlation": own.expected.rank().corr(own.measured.rank())
                if own.measured.std()
                else np.nan,
                "inside": own.inside.mean(),
                "width": (own.high - own.low).mean(),
            }
        ),
        include_groups=False,
    )
    print(table.round(3).to_string())
    default = varying[varying.miner.isin(DEFAULT_MINERS)]
    inside = default[default.metric == "precision"].inside.mean()
    means = default.groupby("metric").error.mean().round(3)
    print(f"three default miners: precision {means['precision']}, relative size {means['size']}", end="; ")
    print(f"inside the interval: {varying.inside.mean():.1%} of all, {inside:.1%} of precision")


def print_stability(results, other):
    """Per miner and metric, the correlation of single games' Shapley values."""
    lattice, both = results.study.lattice, (results, other)
    assert other.study.spec.edges == results.study.spec.edges
    found = {}
    for miner in results.study.spec.labels:
        for metric in other.study.spec.metrics:
            values = np.full((2, len(lattice.games), lattice.max_players), np.nan)
            for own, each in zip(values, both, strict=True):
                spec = each.study.spec
                cell = each.attribution().cell(spec.labels.index(miner), spec.metrics.index(metric))
                own[cell.games] = np.nan if cell.constant else cell.shapley
            found[metric, miner] = pd.DataFrame(values.reshape(2, -1).T).corr().iloc[0, 1]
    print("\n== correlation of single games' Shapley values between two seeds")
    print(pd.Series(found).unstack().round(3).to_string())


def print_speed(results, logs):
    values = [shaining.compute_features(log, results.study.spec.kept_features) for log in logs.values()]
    seconds = []
    for own in values[:1] + values:
        started = time.perf_counter()
        results.lookup(own)
        seconds.append(time.perf_counter() - started)
    print(
        f"first lookup, with the fit: {seconds[0]:.2f} s; then {1000 * np.median(seconds[1:]):.0f} ms,",
        end=" ",
    )
    print(f"at most {1000 * max(seconds[1:]):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", nargs="?", type=Path)
    parser.add_argument("--seed", type=Path)
    parser.add_argument("--shaping", action="store_true", help="Leave the held-back logs unseen.")
    arguments = parser.parse_args()
    results = shaining.Results(
        shaining.load_study(arguments.archive) if arguments.archive else shaining.load_real_life()
    )
    unseen = HELD_BACK if arguments.shaping else ()
    logs = {name: log for name, log in public_logs().items() if not name.startswith(unseen)}
    print_speed(results, logs)
    for held_back in (False,) if arguments.shaping else (False, True):
        own = {name: log for name, log in logs.items() if name.startswith(HELD_BACK) == held_back}
        title, whole = "held back" if held_back else "shaping", compared(results, own)
        print_errors(f"{title}, whole logs", whole)
        print_errors(f"{title}, with parts of them", whole + compared(results, parts(own)))
    if arguments.seed:
        print_stability(results, shaining.Results(shaining.load_study(arguments.seed)))


if __name__ == "__main__":
    main()
