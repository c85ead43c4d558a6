"""A shipped study through the service: its time, memory, coverage and holes.

python -m benchmarks.shipped NAME FOLDER [KEY=N ...]   runs or resumes it, and writes FOLDER/NAME.zip
python -m benchmarks.shipped NAME                      describes the study that the package carries

NAME is paper or real-life. A KEY such as replicates or seed overrides the preset's.
"""

import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import numpy as np
import psutil

from benchmarks.prediction import compared, public_logs
from benchmarks.service import most_memory, wait_until_warm
from shaining.analyses import ANALYSES
from shaining.archive import load_paper, load_real_life, load_study, save_study
from shaining.games.lattice import format_coalition
from shaining.metrics import Cause
from shaining.results import Results
from shaining.specs.study import CAUSE_CODES, CAUSE_OF, MEASURED, Study
from tests.service.server import Server


def run(name: str, folder: Path, overrides: dict[str, int]) -> Study:
    with Server(folder / "data", workers=2) as server:
        wait_until_warm(server)
        request = {"preset": name, **overrides}
        started, peak, stages, seconds = time.monotonic(), 0, Counter[str](), dict[int, float]()
        job = server.post("/v1/studies", request, headers={"Idempotency-Key": name})
        url = f"/v1/studies/{job['id']}"
        if job["status"] in ("failed", "cancelled"):
            server.post(f"{url}/resume")
        while (job := server.get(url))["status"] in ("queued", "running"):
            before, resident = time.monotonic(), 0
            for process in [psutil.Process(server.process.pid), *server.workers()]:
                with suppress(psutil.Error):
                    resident += process.memory_info().rss
                    seconds[process.pid] = sum(process.cpu_times()[:2])
            peak = max(peak, resident)
            print(f"\r{job['progress']}", end="", file=sys.stderr)
            time.sleep(1)
            stages[job["progress"]["stage"]] += time.monotonic() - before
        print(f"\n{job['status']} in {(time.monotonic() - started) / 60:.1f} min", end=", ")
        print(f"{sum(seconds.values()) / 60:.1f} min of CPU time, at most {peak / 2**30:.2f} GB in all")
        print("minutes per stage:", {stage: round(spent / 60, 1) for stage, spent in stages.items()})
        print(f"slowest first request for a summary: {slowest_summary(server, url):.0f} ms")
        archive = server.http.get(f"{url}/archive", params={"summaries": True}, timeout=3600)
        (path := folder / f"{name}.zip").write_bytes(archive.raise_for_status().content)
        print(f"most memory of the API process: {most_memory(server):.0f} MB")
        server.stop()
        print(f"slowest summary after a restart: {slowest_summary(server.start(), url):.0f} ms")
    study = load_study(path)
    if name == "real-life":
        study.validation = compared(Results(study), public_logs())
        save_study(study, path)
    return study


def slowest_summary(server: Server, url: str) -> float:
    names = [name for name, analysis in ANALYSES.items() if analysis.summary]
    answers = [
        server.http.get(f"{url}/{name}", params={"baseline": baseline, "limit": 10_000}).raise_for_status()
        for name in names
        for baseline in ("prior", "zero")
    ]
    return 1000 * max(answer.elapsed.total_seconds() for answer in answers)


def describe(study: Study) -> None:
    lattice, spec = study.lattice, study.spec
    reached = np.bincount(study.sample.coalition_of, minlength=len(lattice)) > 0
    print("logs:", dict(Counter(log.origin for log in study.sample.logs)))
    counts = np.bincount(study.sample.coalition_of)[1:]
    print(f"of the coalitions with a log, {(counts == 1).sum() / (counts > 0).sum():.1%} have only one")
    print(f"coalitions with a log: {reached[1:].sum():,} of {len(lattice) - 1:,} ({reached[1:].mean():.1%})")
    for miner, label in enumerate(spec.labels):
        fitness, precision, soundness = (
            study.states[:, miner, spec.metrics.index(name)] for name in ("fitness", "precision", "soundness")
        )
        finishes = fitness != CAUSE_CODES[Cause.NO_FINAL_MARKING]
        scored = (fitness == MEASURED) & (precision == MEASURED)
        estimated = study.estimated[:, miner, spec.metrics.index("fscore")]
        causes = Counter(
            CAUSE_OF[code].value for own in study.states[:, miner] for code in set(own) if CAUSE_OF[code]
        )
        print(
            f"{label}: can finish {finishes.mean():.2%}, of those scored {scored[finishes].mean():.2%}",
            end=" ",
        )
        print(f"and estimated {estimated[finishes].mean():.2%}", end=", ")
        print(f"soundness decided {(soundness == MEASURED).mean():.2%}, logs by cause {dict(causes)}")
        for metric in {"fitness", "generalization"}.intersection(spec.metrics):
            if (bounds := study.bounds_at((slice(None), miner, spec.metrics.index(metric)))) is not None:
                gaps = np.diff(bounds[~np.isnan(bounds[:, 0])])
                print(
                    f"    {len(gaps)} estimates of {metric}, {(gaps < 0.05).mean():.1%} with a gap under 0.05"
                )

    triples = lattice.games[~reached[lattice.games[:, -1]]]
    searched = reached[triples[:, :-1]].all(axis=1).sum()
    print(f"unreached triples: {len(triples):,}, of which {searched:,} have logs for all their pairs")
    for block in combinations(range(len(lattice.features)), 2):
        if missing := [number for number in lattice.blocks[block] if not reached[number]]:
            above = np.isin(triples, missing).any(axis=1).sum()
            print(f"{len(missing)} unreached pairs, under {above:,} triples:")
            print(*(f"    {format_coalition(lattice.coalition(number))}" for number in missing), sep="\n")


if __name__ == "__main__":
    name, *rest = sys.argv[1:]
    overrides = {key: int(value) for key, value in (each.split("=") for each in rest[1:])}
    shipped = {"paper": load_paper, "real-life": load_real_life}[name]
    describe(run(name, Path(rest[0]).resolve(), overrides) if rest else shipped())
