"""Writing a log again with its 20 most frequent variants: through each door, beside pm4py, and as it grows.

python -m benchmarks.filtering [--xes BPIC2012.xes.gz] [--events 1000000]

Time is CPU time. The library's and pm4py's are without their imports, and each runs in a fresh process. The
command's is with them. The client's is its own and that of a server that has filtered a file before.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import shaining
from benchmarks.reading import Cost, apart, peak_mb
from tests.service.server import Server

_TOP = 20


def _filter(path: Path, out: Path, peer: bool) -> Cost:
    import pandas as pd

    from shaining.logs.filtering import filter_log

    if peer:
        import pm4py

        warnings.simplefilter("ignore")
    before, start = peak_mb(), time.process_time()
    if not peer:
        n_events = filter_log(path, {"top_variants": _TOP}, out).events_kept
    elif path.suffix == ".csv":
        frame = pd.read_csv(path, dtype={"case:concept:name": str}, parse_dates=["time:timestamp"])
        frame = frame.sort_values(["case:concept:name", "time:timestamp"])  # or pm4py finds no variants
        (kept := pm4py.filter_variants_top_k(frame, _TOP)).to_csv(out, index=False)
        n_events = len(kept)
    else:
        pm4py.write_xes(kept := pm4py.filter_variants_top_k(pm4py.read_xes(str(path)), _TOP), str(out))
        n_events = len(kept)
    return Cost(time.process_time() - start, peak_mb(), peak_mb() - before, n_events)


def _write(path: Path, n_events: int) -> None:
    """Cases of ten events that overlap in time. Their variants' frequencies follow Zipf's law."""
    import numpy as np
    import pandas as pd

    random, n_cases = np.random.default_rng(0), n_events // 10
    codes = random.integers(0, 30, (5000, 10))[random.zipf(1.3, n_cases) % 5000]
    seconds = 60 * np.arange(n_cases)[:, None] + random.integers(1, 9000, codes.shape).cumsum(axis=1)
    frame = pd.DataFrame(
        {
            "case:concept:name": np.repeat(np.arange(n_cases), 10),
            "concept:name": pd.Categorical.from_codes(codes.ravel(), [f"Activity {n}" for n in range(30)]),
            "time:timestamp": pd.to_datetime(1_600_000_000 + seconds.ravel(), unit="s"),
            "cost": random.integers(0, 1000, n_events),
        }
    ).sort_values("time:timestamp")
    getattr(frame, {".csv": "to_csv", ".parquet": "to_parquet", ".xlsx": "to_excel"}[path.suffix])(
        path, index=False
    )


def _by_command(path: Path, out: Path) -> float:
    command = [sys.executable, "-c", "import app.cli; app.cli.main()", "filter", path, "-o", out]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, "--overwrite", f"--mask=top_variants={_TOP}"], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _by_client(server: Server, path: Path, out: Path) -> float:
    def spent() -> float:
        return time.process_time() + sum(sum(p.cpu_times()[:2]) for p in (server.process, *server.workers()))

    with shaining.Client(server.url, api_key="") as client:
        start = spent()
        client.filter_log(path, {"top_variants": _TOP}, out)
        return spent() - start


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--xes", type=Path, default=Path("../shared/logs/real/bpic2012.xes.gz"))
    parser.add_argument("--events", type=int, default=1_000_000)
    arguments = parser.parse_args()
    os.environ.pop("SHAINING_SERVER", None)
    os.environ["PM4PY_SHOW_PROGRESS_BAR"] = "False"
    with TemporaryDirectory() as name:
        folder, most = Path(name), arguments.events
        for suffix, largest in ((".xlsx", most // 20), (".parquet", most), (".csv", most)):
            for n_events in (largest // 10, largest):
                apart(_write, path := folder / f"{n_events}{suffix}", n_events)
                cost = apart(_filter, path, folder / f"out{suffix}", False)
                print(f"{suffix:9}{n_events:10,} events {cost} {1e6 * cost.seconds / n_events:5.1f} µs each")
        with Server(folder / "data", workers=1, warm_up=False) as server:
            _by_client(server, folder / f"{most // 10}.csv", folder / "out.csv")
            for log in filter(Path.is_file, (arguments.xes, path)):
                out = folder / f"out-{log.name}"
                ours, theirs = apart(_filter, log, out, False), apart(_filter, log, out, True)
                print(f"{log.name}: library {ours}, pm4py {theirs}")
                print(f"  command {_by_command(log, out):.2f} s, client {_by_client(server, log, out):.2f} s")
                print(f"  events kept: {ours.n_events:,}, and by pm4py {theirs.n_events:,}")


if __name__ == "__main__":
    main()
