"""How fast a paper-sized study answers: from the start of a process, once warm, and in how much memory.

python -m benchmarks.analyses [ARCHIVE]. By default the study that the package carries, or else a made-up one.
"""

import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from shaining.analyses import ANALYSES
from shaining.archive import PAPER, load_study, save_study
from shaining.results import Results


def measure(path: str, started: float) -> None:
    results = Results(load_study(path))
    assert results.page("importance").items
    print(f"first answer: {time.time() - started:.2f} s after the start ({time.process_time():.2f} s of CPU)")
    spec, sample = results.study.spec, results.study.sample
    megabytes = Path(path).stat().st_size / 1e6
    print(f"{len(sample.logs):,} logs, {len(sample.log_of):,} memberships, {megabytes:.1f} MB")
    game = results.page("shapley", 1).items[0]["game"]
    choices = product(("prior", "zero"), (None, spec.labels[-1]), (None, spec.metrics[1]), (None, min(game)))
    queries = [dict(zip(("baseline", "miner", "metric", "feature"), c, strict=True)) for c in choices]
    print(f"{'ms at the 95th percentile':26}{'100 rows':>10}{'1,000':>10}{'10,000':>10}")
    for name, analysis in ANALYSES.items():
        asked = queries + [{"game": game}] * ("game" in analysis.filters)
        middles = [results.page(name, 1, **query).total // 2 for query in asked]
        line = f"{name:26}"
        for limit in (100, 1000, 10_000):
            times = []
            for query, offset in zip(asked, middles, strict=True):
                before = time.process_time()
                _ = results.page(name, limit, offset, **query).items
                times.append(time.process_time() - before)
            line += f"{1000 * np.percentile(times, 95):10.1f}"
        print(line)
    before = time.process_time()
    results.lookup({name: values[1] for name, values in spec.features.items()})
    print(f"lookup: {1000 * (time.process_time() - before):.1f} ms")
    print(f"memory: {psutil.Process().memory_info().rss / 1e6:.0f} MB")


def main(path: str | Path = PAPER) -> None:
    with TemporaryDirectory() as folder:
        if not Path(path).exists():
            from benchmarks.synthetic import paper_sized_study

            study, path, before = paper_sized_study(), Path(folder, "made-up.zip"), time.process_time()
            save_study(study, path)
            print(f"a made-up study; all its summaries, twice: {time.process_time() - before:.0f} s of CPU")
        script = f"from benchmarks.analyses import measure; measure({str(path)!r}, {time.time()})"
        subprocess.run([sys.executable, "-c", script], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
