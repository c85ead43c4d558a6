"""The deviations of logs from models: what the service keeps of them, and what workers make of that."""

import pickle
import zlib
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from cachetools import LRUCache
from pydantic_core import to_json

from app.results.variants import MAX_PAGE_BYTES
from app.workers.request_pool import RequestPool
from shaining.deviations.aligned_variants import AlignedVariants
from shaining.deviations.aligning import WARM_UPS, align
from shaining.deviations.answer import (
    ALIGNMENT_COLUMNS,
    ActivityDeviations,
    DeviationSummary,
    VariantChoice,
)
from shaining.deviations.cases import with_json_lists
from shaining.errors import LimitError
from shaining.execution import Limits, Worker
from shaining.files.csv_export import csv_chunks, save_csv
from shaining.files.options import ReadLimits, ReadOptions
from shaining.logs.masks import Threshold
from shaining.models import Model
from shaining.specs.sample import LogSource

_KEPT_BYTES, _BYTES_PER_ROW = 64 << 20, 1024
_VARIANTS_PER_PIECE = 64


class Kept(NamedTuple):
    summary: DeviationSummary
    rows: list[ActivityDeviations]
    packed: bytes  # the `AlignedVariants`, which only workers unpack

    @property
    def size(self) -> int:
        """One that is larger than the whole cache takes all of it, so that it need not be aligned again."""
        return min(len(self.packed) + _BYTES_PER_ROW * len(self.rows), _KEPT_BYTES)

    def unpacked(self) -> AlignedVariants:
        aligned: AlignedVariants = pickle.loads(zlib.decompress(self.packed))
        return aligned


class KeptDeviations:
    """Has workers align logs with models, and keeps the latest results. Only the event loop may `get`."""

    def __init__(self, pool: RequestPool) -> None:
        self._pool = pool
        self.forget()

    def forget(self) -> None:
        """Drop all results, also those under way, since they hold traces and models that may be deleted."""
        self._kept = LRUCache[Hashable, Kept](_KEPT_BYTES, lambda kept: kept.size)

    async def get(self, digest: str, log: LogSource, model: bytes, masks: Mapping[str, Threshold]) -> Kept:
        key, kept = (digest, sha256(model).digest(), repr(masks)), self._kept
        if key not in kept:
            task = partial(_aligned, log, model, masks, self._pool.limits)
            kept[key] = await self._pool.result(task, key)
        return kept[key]


def _aligned(
    log: LogSource, model: bytes, masks: Mapping[str, Threshold], limits: Limits, worker: Worker
) -> Kept:
    def packed() -> Kept:
        aligned = align(log, Model.from_bytes(model), masks, limits.states)
        return Kept(aligned.summary, aligned.by_activity(), zlib.compress(pickle.dumps(aligned), 1))

    return worker.call(packed, limits, WARM_UPS)


def page(kept: Kept, choice: VariantChoice, window: slice) -> bytes:
    """Return the alignments in the window as JSON, or as many of them as fit into a page."""
    aligned, items, size = kept.unpacked(), [], 0
    chosen = aligned.chosen(choice)
    for item in map(to_json, aligned.alignments(chosen[window])):
        if (size := size + len(item) + 1) > MAX_PAGE_BYTES:
            break
        items.append(item)
    if size and not items:
        raise LimitError(
            f"The alignment at offset {window.start} alone is past the limit of {MAX_PAGE_BYTES >> 20} MiB "
            "for a page. Download the alignments as CSV (format=csv), or go on at the next offset."
        )
    return _listing(kept.summary, b"[%b]" % b",".join(items), len(chosen))


def _listing(summary: DeviationSummary, items: bytes, total: int) -> bytes:
    return b'{"items":%b,"total":%d,%b' % (items, total, to_json(summary)[1:])


def csv_steps(kept: Kept, choice: VariantChoice) -> Iterator[Any]:
    """Yield an empty dict of HTTP headers, and then the alignments' CSV in pieces."""
    aligned = kept.unpacked()
    chosen, n = aligned.chosen(choice), _VARIANTS_PER_PIECE
    pieces = (aligned.alignments(chosen[at : at + n]) for at in range(0, len(chosen) or 1, n))
    yield {}
    yield from csv_chunks(with_json_lists(pd.DataFrame(rows, columns=ALIGNMENT_COLUMNS)) for rows in pieces)


def write_cases(
    kept: Kept, file: Path, name: str, options: ReadOptions, limits: ReadLimits, out: Path
) -> None:
    """Write the deviating cases of the log's file to `out`, whose ending says whether as JSON or CSV."""
    cases = kept.unpacked().cases(file, options, limits, name)
    if out.suffix == ".csv":
        save_csv(with_json_lists(cases), out)
    else:
        out.write_bytes(_listing(kept.summary, cases.to_json(orient="records").encode(), len(cases)))
