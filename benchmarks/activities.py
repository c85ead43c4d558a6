"""Explain logs by their activities: python -m benchmarks.activities PART [LOG ...] [--miner NAME] [--seed N]

planted    Two stray activities in an orderly process are among the three most blamed, in 95 % of logs.
seeds      Two seeds correlate at 0.95 on each real log of up to 60 activities, within 15 s a miner.
intervals  The intervals hold the exact values in 95 % of cases. shapiq gets the same games and budgets.

The method was shaped with the seeds below 200, and on the logs in SHAPED_ON.
"""

import argparse
import random
import time
import warnings
from itertools import islice

import numpy as np
import pandas as pd

import shaining
from benchmarks.explain import cpu_seconds
from benchmarks.known_processes import OPERATORS, known_processes
from benchmarks.peers.logs import SHARED, read_published
from shaining.execution import LocalExecutor
from shaining.games.estimation import SampledGame
from shaining.games.lattice import ABSENT
from shaining.games.sampling import SampledLattice, counts_by_size
from shaining.games.shapley import shapley_values
from shaining.generators.recipes import CHOICE, SEQUENCE
from shaining.limits import MAX_ACTIVITY_PLAYERS
from shaining.logs import Log
from shaining.measuring.choices import resolve_miners
from shaining.studies.kinds.activities import DEFAULT_MINERS

SHAPED_ON = "sepsis", "receipt", "bpic2012", "bpic2012_a"
STRAYS, STRAY_SHARES = {"stray 1", "stray 2"}, (0.1, 0.3, 0.5)
# A tangled process also has concurrency and loops, which cost precision of their own.
PROCESSES = {"orderly": {SEQUENCE: 2 / 3, CHOICE: 1 / 3}, "tangled": OPERATORS}
# The logs whose games can be measured whole, the share of a game that a sample has, and the samples.
SMALL, SAMPLED_SHARE, N_SAMPLES = range(10, 15), 1 / 8, 20


def real_logs(names):
    for path in sorted(SHARED.glob("real/*.*")) + sorted(SHARED.glob("corpus/*.gz")):
        name = path.name.split(".")[0]
        if path.name in ("INDEX.csv", "sepsis.csv") or name not in (names or [name]):
            continue
        if len((log := read_published(path)).activities) <= MAX_ACTIVITY_PLAYERS:
            yield name + " (shaped on)" * (name in SHAPED_ON), log


def with_strays(log, share, rng):
    """Insert each stray activity at a random place in this share of the cases."""
    cases = [list(trace) for trace, n in log.variants() for _ in range(n)]
    for case in cases:
        for stray in sorted(STRAYS):
            if rng.random() < share:
                case.insert(rng.randint(0, len(case)), stray)
    return Log.from_traces(cases)


def planted(asked, explain):
    rng = random.Random(asked.seed)
    processes = known_processes("blocks", asked.seed, 300, (0,), PROCESSES[asked.process])
    for at, known in enumerate(islice(processes, asked.planted)):
        log = with_strays(known.log, share := STRAY_SHARES[at % len(STRAY_SHARES)], rng)
        for result in explain(log, miners=asked.miners, seed=asked.seed).explanation.results:
            blamed = list(result.contributions)
            yield {
                "log": known.name,
                "miner": f"{result.miner} {result.metric}",
                "activities": len(log.activities),
                "stray cases": share,
                "found": set(blamed[:3]) >= STRAYS,
                "named": set(result.most_blamed) == STRAYS,
                "others named": bool(set(result.most_blamed) - STRAYS),
            }


def seeds(asked, explain):
    for name, log in real_logs(asked.logs):
        for miner in asked.miners:
            started, cpu = time.monotonic(), cpu_seconds()
            found = [explain(log, miners=[miner], seed=asked.seed + at).explanation for at in (0, 1)]
            seconds = (time.monotonic() - started) / 2, (cpu_seconds() - cpu) / 2
            yield {
                "log": name,
                "miner": miner.label,
                "activities": len(log.activities),
                "coalitions": found[0].sampling.n_coalitions,
                "measured": found[0].results[0].share_measured,
                **{
                    a.metric: _correlation(a, b) for a, b in zip(*(one.results for one in found), strict=True)
                },
                "seconds": seconds[0],
                "CPU seconds": seconds[1],
            }


def _correlation(first, second):
    """Return Pearson's r of the shares. Equal ones have 1, also if all are 0, and absent ones have 0."""
    if not (first.intervals and second.intervals):
        return 0.0
    shares = pd.Series(first.contributions), pd.Series(second.contributions)
    return 1.0 if first.contributions == second.contributions else shares[0].corr(shares[1])


def intervals(asked, explain):
    for name, log in real_logs(asked.logs):
        if (n := len(log.activities)) not in SMALL:
            continue
        study = explain(log, miners=asked.miners, metrics=["precision"], coalitions=2**n - 1).study
        events = {one.activity: one.n_events for one in study.spec.activities}
        guess = np.sqrt([events[activity] for activity in sorted(events)])
        for at, miner in enumerate(asked.miners):
            game = np.ones(2**n)
            game[_bits(study.spec.lattice.players[1:] != ABSENT)] = study.utilities().value[1:, at, 0]
            samples = [_estimated(game, guess, asked.seed + more) for more in range(N_SAMPLES)]
            yield {"log": name, "miner": miner.label, "activities": n} | pd.DataFrame(
                samples
            ).mean().to_dict()


def _bits(members):
    return members @ (1 << np.arange(members.shape[1]))


def _estimated(game, guess, seed):
    """Estimate a whole game from one sample. An error is relative to the spread of the exact values."""
    import shapiq

    n, budget = len(guess), int(SAMPLED_SHARE * len(game))
    exact, exact_pairs = shapley_values(game[None])[0], shapley_values(game[None], 2)[0]
    started = time.process_time()
    members = SampledLattice([*map(chr, range(n))], counts_by_size(n, budget), seed).players[1:] != ABSENT
    values = game[_bits(members)]
    ours = SampledGame(members, values, game[0], np.column_stack([values, values]), guess)
    shares, half = ours.shapley()
    index, pair_half = (part[np.triu_indices(n, 1)] for part in ours.pairs()[0])
    row = {
        "covered": np.mean(np.abs(shares - exact) <= half + 1e-12),
        "all pairs covered": np.all(np.abs(index - exact_pairs) <= pair_half + 1e-12),
        "error": np.std(shares - exact) / np.std(exact),
        "CPU seconds": time.process_time() - started,
    }
    peers = {
        "KernelSHAP": shapiq.KernelSHAP(n, pairing_trick=True, random_state=seed),
        "SVARM": shapiq.SVARM(n, random_state=seed),
    }
    for name, peer in peers.items():
        started = time.process_time()
        theirs = peer.approximate(budget, lambda held: game[_bits(np.atleast_2d(held))])
        row[f"{name} error"] = np.std([theirs[at,] for at in range(n)] - exact) / np.std(exact)
        row[f"{name} CPU seconds"] = time.process_time() - started
    return row


def main():
    parts = {part.__name__: part for part in (planted, seeds, intervals)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("logs", nargs="*", help="the names of real logs, by default all")
    parser.add_argument("--miner", dest="miners", action="append")
    parser.add_argument("--seed", type=int, default=200)
    parser.add_argument("--planted", type=int, default=42, help="the number of planted logs")
    parser.add_argument("--process", choices=PROCESSES, default="orderly")
    parser.add_argument("--workers", type=int)
    asked, rows = parser.parse_args(), []
    asked.miners = resolve_miners(asked.miners or DEFAULT_MINERS)
    warnings.simplefilter("ignore")
    with LocalExecutor(asked.workers) as executor:

        def explain(log, **options):
            return shaining.explain(log, "activities", workers=executor, progress=False, **options)

        explain(Log.from_traces(["abcdefgh", "bac", "hdd"]), miners=asked.miners)  # warms the workers
        for row in parts[asked.part](asked, explain):
            rows.append(row)
            shown = {key: round(one, 3) if isinstance(one, float) else one for key, one in row.items()}
            print(", ".join(f"{key} {one}" for key, one in shown.items()), flush=True)
    numbers = pd.DataFrame(rows).set_index("miner").drop(columns="log").astype(float)
    print(numbers.groupby("miner").agg(["min", "mean", "max"]).T.round(3).to_string())


if __name__ == "__main__":
    main()
