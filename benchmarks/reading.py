"""Reading logs: time and memory beside pm4py's, growth up to 3 million events, and refusals past a limit.

python -m benchmarks.reading [--peer BPIC2012.xes.gz] [--events 3000000]

Each figure comes from a fresh process. Time is CPU time. Memory is the process's peak, with its imports,
and in brackets what reading added to that.
"""

import argparse
import gzip
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

_EVENTS_PER_CASE = 12
_DATE_FORMATS = {"CSV, ISO dates": "%Y-%m-%d %H:%M:%S", "CSV, day-first dates": "%d/%m/%Y %H:%M:%S"}


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    added_mb: float
    n_events: int | None  # None if the file was refused

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.peak_mb:5.0f} MB (+{self.added_mb:.0f})"


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _read(path: Path, peer: bool) -> Cost:
    if peer:
        from pm4py.objects.log.importer.xes.variants import iterparse
    else:
        from shaining.errors import LimitError
        from shaining.logs.reading import read_file
    before, start, n_events = peak_mb(), time.process_time(), None
    if peer:
        n_events = sum(map(len, iterparse.apply(str(path), {"show_progress_bar": False})))
    else:
        with suppress(LimitError):
            n_events = read_file(path)[1].events_read
    return Cost(time.process_time() - start, peak_mb(), peak_mb() - before, n_events)


def _write(path: Path, kind: str, n_events: int) -> None:
    """The worst case for a reader that shares work: nearly every trace and every timestamp is different."""
    import numpy as np
    import pandas as pd

    from shaining.logs import Log
    from shaining.logs.xes import save_xes

    random = np.random.default_rng(0)
    names, codes = [f"Activity {n}" for n in range(30)], random.integers(0, 30, n_events)
    if kind == "XES":
        save_xes(Log.from_codes(names, codes, np.arange(0, n_events + 1, _EVENTS_PER_CASE)), path)
        return
    frame = pd.DataFrame(
        {
            "case_id": random.permutation(n_events) // _EVENTS_PER_CASE,
            "activity": pd.Categorical.from_codes(codes, names),
            "timestamp": pd.to_datetime(1_600_000_000 + 30 * random.permutation(n_events), unit="s"),
            "cost": random.integers(0, 1000, n_events),
        }
    )
    frame.to_csv(path, index=False, date_format=_DATE_FORMATS[kind])


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--peer", type=Path, default=Path("../shared/logs/real/bpic2012.xes.gz"))
    parser.add_argument("--events", type=int, default=3_000_000)
    arguments = parser.parse_args()
    if arguments.peer.is_file():
        ours, theirs = apart(_read, arguments.peer, False), apart(_read, arguments.peer, True)
        assert ours.n_events == theirs.n_events
        print(f"{arguments.peer.name}: ours {ours}, pm4py's iterparse {theirs}")
        speed, memory = theirs.seconds / ours.seconds, ours.peak_mb / theirs.peak_mb
        print(f"  {speed:.1f} times as fast, in {memory:.0%} of its memory")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "log"
        for kind in ("XES", *_DATE_FORMATS):
            for n_events in (arguments.events // 10, arguments.events // 3, arguments.events):
                apart(_write, path, kind, n_events)
                cost = apart(_read, path, False)
                print(
                    f"{kind:21}{cost.n_events:10,} events {cost} {1e6 * cost.seconds / n_events:5.1f} µs each"
                )
        for name, head, unit, megabytes in (
            ("4 GB of spaces", b"<log>", b" ", 4000),
            ("20 million XES events", b"<log><trace>", b"<event></event>", 300),
            ("25 million CSV rows", b"case,activity\n", b"1,a\n", 100),
        ):
            path.write_bytes(gzip.compress(head) + gzip.compress(unit * (10**6 // len(unit))) * megabytes)
            cost = apart(_read, path, False)
            assert cost.n_events is None
            print(f"refusing a gzip of {name}: {cost}")


if __name__ == "__main__":
    main()
