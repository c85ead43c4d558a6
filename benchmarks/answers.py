"""Summaries and lookups through HTTP, under both attributions: python -m benchmarks.answers

The studies are the shipped ones, and one of the preset `quick` that has just finished. No request is
repeated, so no answer comes from the service's cache of pages.
"""

import random
from itertools import product
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.service import follow, prepared, wait_until_warm
from shaining.analyses import ANALYSES
from shaining.archive import load_paper, load_real_life
from shaining.specs.study import Study
from tests.service.server import Server

N_LOOKUPS = 50
SUMMARIES = [name for name, analysis in ANALYSES.items() if analysis.summary or analysis.derived]


def summary_times(server: Server, url: str, attribution: str) -> dict[str, float]:
    """Return the milliseconds of the first request for each whole summary, under each baseline."""
    times = {}
    for name, baseline in product(SUMMARIES, ("prior", "zero")):
        asked = {"attribution": attribution, "baseline": baseline, "limit": 10_000}
        answer = server.http.get(f"{url}/{name}", params=asked).raise_for_status()
        assert answer.json()["attribution"] == attribution
        times[f"{name}, {baseline}"] = 1000 * answer.elapsed.total_seconds()
    return times


def lookup_times(server: Server, url: str, attribution: str, study: Study) -> list[float]:
    """Return the milliseconds of lookups of the study's own logs, for all miners and metrics."""
    values, times = study.sample.feature_values, []
    for row in random.Random(0).sample(list(values[np.isfinite(values).all(axis=1)]), N_LOOKUPS):
        body: dict[str, Any] = {"features": dict(zip(study.spec.kept_features, row.tolist(), strict=True))}
        answer = server.http.post(
            f"{url}/lookup", params={"attribution": attribution}, json=body, timeout=600
        )
        assert answer.raise_for_status().json()["attribution"] == attribution
        times.append(1000 * answer.elapsed.total_seconds())
    return times


def main() -> None:
    shipped = {"/v1/studies/real-life": load_real_life, "/v1/studies/paper": load_paper}
    with TemporaryDirectory() as folder, prepared(folder) as server:
        wait_until_warm(server)
        quick = follow(server, "/v1/studies", {"preset": "quick"})["url"]
        for url, attribution in product((*shipped, quick), ("marginal", "conditional")):
            times = summary_times(server, url, attribution)
            slowest = max(times, key=times.__getitem__)
            print(f"{'quick' if url == quick else url.split('/')[-1]}, {attribution}")
            print(
                f"  summaries: median {np.median(list(times.values())):.0f} ms, at most "
                f"{times[slowest]:.0f} ms for {slowest} (target 200)"
            )
            if url in shipped:
                first, *later = lookup_times(server, url, attribution, shipped[url]())
                print(
                    f"  lookups: the first {first:.0f} ms, then median {np.median(later):.0f} ms, at most "
                    f"{max(later):.0f} ms (target 50)"
                )


if __name__ == "__main__":
    main()
