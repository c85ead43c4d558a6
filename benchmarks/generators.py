"""The native generator on one core: python -m benchmarks.generators [alone | study | scaling | paper]

`alone` generates one coalition, against GEDI as published (its own generator, FEEED, all 200 trials).
Our figures are means over 5 seeds.
`study` runs one small study with each generator, and compares the conclusions.
`scaling` generates the paper's grid with 4 values per feature, with 1 and with 3 replicates.
`paper` generates the preset of that name, and mines a sample of its logs with `ilp`.
"""

import contextlib
import io
import sys
import tempfile
import time
import warnings
from collections import deque
from functools import partial

import numpy as np
import pandas as pd

import shaining
from benchmarks.explain import cpu_seconds
from shaining.execution import Batch, LocalExecutor
from shaining.generators import build_log, generate
from shaining.measuring.warming import warm_all
from shaining.miners import MINERS
from shaining.registry import load
from shaining.studies.kinds import resolve

# Positions in the paper's grid, whose tolerances apply.
COALITIONS = [{"aq1": 3, "nusa": 2, "tlv": 1}, {"ekbr3": 4, "rt5v": 5, "svo": 2}]
STUDY = {
    "features": {"ekbr3": [1, 2], "nusa": [1, 2, 3]},
    "miners": ["inductive", "split"],
    "metrics": ["precision", "size"],
    "replicates": 2,
    "base_sample": 30,
}


def published_gedi(targets, spec):
    """In a worker: the CPU seconds, and the features of the log that GEDI would save."""
    from shaining.generators.gedi_calls import config_space, warm_up

    warm_up()
    from gedi import GediTask
    from gedi.generation.generator import PTLGenerator

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        with contextlib.redirect_stderr(io.StringIO()), warnings.catch_warnings(action="ignore"):
            started, generator = time.process_time(), PTLGenerator(config_space(spec.generator))
            best = GediTask.HPOTask((0, pd.Series(targets)), generator).optimize({"n_trials": 200})
            _, features = generator.generate_log(best[0] if isinstance(best, list) else best, list(targets))
        return time.process_time() - started, features


def alone(batch):
    paper = resolve("paper")
    through_gedi = resolve({"preset": "paper", "generator": {"name": "gedi"}})
    for positions in COALITIONS:
        names = list(shaining.compute_features(shaining.Log.from_traces(["a"]), positions))
        targets = {name: paper.features[name][at] for name, at in zip(names, positions.values(), strict=True)}
        request = {
            "features": {name: [target] for name, target in targets.items()},
            "tolerance": {name: paper.tolerance[name] for name in targets},
            "replicates": 1,
            "base_sample": 1,
        }

        def miss(values, targets=targets):
            return max(abs(values[name] - target) / paper.tolerance[name] for name, target in targets.items())

        times, misses = [], []
        for seed in range(5):
            spec, started = resolve(request | {"seed": seed}), cpu_seconds()
            *_, sample = generate(spec, batch)
            times.append(cpu_seconds() - started)
            logs = [sample.logs[at] for at in sample.log_of[sample.coalition_of == len(spec.lattice) - 1]]
            misses.append(miss(shaining.compute_features(build_log(logs[0].source))) if logs else np.inf)
        job = partial(published_gedi, targets, through_gedi)
        seconds, features = batch.run(lambda worker, job=job: worker.call(job))
        print({name: round(target, 2) for name, target in targets.items()})
        print(f"  native {np.mean(times):6.2f} s, worst feature {np.mean(misses):.2f} tolerances off")
        print(f"  GEDI   {seconds:6.2f} s, worst feature {miss(features):.2f} tolerances off")
        print(f"  native is {seconds / np.mean(times):.0f} times as fast", flush=True)


def study(batch):
    shares, values = {}, {}
    for name, options in (("native", {}), ("gedi", {"n_trials": 40})):
        marks, started = {}, cpu_seconds()
        results = shaining.run_study(
            STUDY,
            generator={"name": name, **options},
            attribution="conditional",
            workers=batch.executor,
            progress=lambda step, marks=marks: (
                step.stage in marks or marks.update({step.stage: cpu_seconds()})
            ),
        )
        n_logs = np.bincount(results.study.sample.coalition_of, minlength=len(results.study.lattice))[1:]
        print(
            f"{name:6} generates in {marks['measuring'] - started:6.1f} s: of {len(n_logs)} coalitions,",
            f"{(n_logs > 0).sum()} have a log and {(n_logs >= STUDY['replicates']).sum()} all replicates",
        )
        shares[name] = results.importance().set_index(["miner", "metric", "feature"])["share"]
        values[name] = results.shapley().set_index(["miner", "metric", "game", "feature"])["shapley_value"]
    print(pd.DataFrame(shares).round(2).to_string())
    for key, both in pd.DataFrame(values).dropna().groupby(["miner", "metric"], observed=True):
        print(*key, f"Shapley values: n = {len(both)}, r = {both['native'].corr(both['gedi']):.2f}")


def timed_generation(spec, batch):
    started, own = cpu_seconds(), time.process_time()
    (sample,) = deque(generate(spec, batch), maxlen=1)
    n_logs = np.bincount(sample.coalition_of, minlength=len(spec.lattice))[1:]
    print(
        f"{spec.replicates} replicates: {cpu_seconds() - started:.0f} s,",
        f"{time.process_time() - own:.1f} s of them in the coordinator; {len(sample.logs):,} logs;",
        f"of {len(n_logs):,} coalitions, {np.mean(n_logs > 0):.1%} have a log",
        f"and {np.mean(n_logs >= spec.replicates):.1%} all replicates",
        flush=True,
    )
    return sample


def scaling(batch):
    ranges = {
        name: {"min": min(values), "max": max(values), "steps": 4}
        for name, values in resolve("paper").features.items()
    }
    for replicates in (1, 3):
        timed_generation(resolve({"features": ranges, "replicates": replicates}), batch)


def time_ilp(sampled):
    discover, seconds = load(MINERS["ilp"].discover), []
    discover(shaining.Log.from_traces(["ab"]))
    for log in (build_log(each.source) for each in sampled):
        started = time.process_time()
        discover(log)
        seconds.append(time.process_time() - started)
    mean, median, most = (1000 * summary(seconds) for summary in (np.mean, np.median, max))
    print(f"ilp on {len(seconds):,} logs: mean {mean:.1f} ms, median {median:.1f} ms, at most {most:.0f} ms")


def paper(batch):
    time_ilp(timed_generation(resolve({"preset": "paper", "replicates": 1}), batch).logs[::4])


def main():
    with LocalExecutor(1) as executor:
        batch = Batch(executor)
        batch.run(lambda worker: worker.call(warm_all))
        for part in (alone, study, scaling, paper):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(batch)


if __name__ == "__main__":
    main()
