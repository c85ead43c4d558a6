"""The logs that both sides get."""

import gzip
import json
import random
from functools import cache
from pathlib import Path

import numpy as np

import shaining
from shaining.generators import build_log
from shaining.logs import Log
from shaining.logs.reading import read_log

SHARED = Path(__file__).resolve().parents[3] / "shared/logs"


@cache
def generated(n: int) -> list[Log]:
    """Picked blindly from the logs of the `paper` study, the largest included."""
    stored = shaining.load_paper().sample.logs
    return [build_log(stored[at].source) for at in random.Random(0).sample(range(len(stored)), 1000)[:n]]


@cache
def published(folder: str) -> list[Log]:
    """The distinct logs in `real`, which holds their files, or in `corpus`, which holds their variants."""
    paths = [path for path in sorted((SHARED / folder).iterdir()) if path.name != "INDEX.csv"]
    return list(dict.fromkeys(map(read_published, paths)))


def read_published(path: Path) -> Log:
    if path.parent.name == "real":
        return read_log(path)
    variants = json.loads(gzip.decompress(path.read_bytes()))["variants"]
    return Log.from_variants((variant["activities"], variant["count"]) for variant in variants)


def some_cases(log: Log, n: int, rng: np.random.Generator) -> Log:
    counts = rng.multivariate_hypergeometric(log.counts, min(n, log.n_cases))
    return Log.from_variants(
        ([log.activities[code] for code in log.events[log.offsets[at] : log.offsets[at + 1]]], counts[at])
        for at in np.flatnonzero(counts)
    )


def with_parts(logs: list[Log], shares: tuple[float, ...]) -> list[Log]:
    """The logs, and of each with 100 cases or more a seeded sample of its cases per share."""
    rng = np.random.default_rng(0)
    large = [log for log in logs if log.n_cases >= 100]
    return logs + [some_cases(log, round(share * log.n_cases), rng) for log in large for share in shares]
