"""A log's variants as JSON, CSV or XES. Each event repeats its name, so a small log can give gigabytes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic_core import to_json

from shaining.errors import LimitError
from shaining.files.csv_export import protect
from shaining.generators import build_log
from shaining.logs import Log
from shaining.logs.log import tally
from shaining.logs.xes import write_xes
from shaining.numerics.arrays import Ints
from shaining.schemas import Activity
from shaining.specs.sample import LogSource

MAX_PAGE_BYTES = 32 << 20
# No item of a page, and no page, has more than this around its content.
_FRAME_BYTES = 50
_PIECE_BYTES = 1 << 18
_NAMES_PER_STEP = 256


def page(source: LogSource, window: slice) -> bytes:
    """Return the variants in the window as JSON, or as many of them as fit into a page."""
    log = build_log(source)
    wanted = _by_frequency(log)[window]
    name_bytes = np.array([len(to_json(name)) + 1 for name in log.activities], np.int64)
    names, items, size = np.array(log.activities, object), [], _FRAME_BYTES
    for at in wanted:
        codes = _codes(log, at)
        size += _FRAME_BYTES + name_bytes[codes].sum()
        if size > MAX_PAGE_BYTES:
            break
        items.append({"activities": names[codes].tolist(), "count": int(log.counts[at])})
    if len(wanted) and not items:
        raise LimitError(
            f"The variant at offset {window.start} alone is past the limit of {MAX_PAGE_BYTES >> 20} MiB for "
            "a page. Download the variants as CSV (format=csv), or go on at the next offset."
        )
    return to_json({"items": items, "total": log.n_variants})


def csv_steps(source: LogSource) -> Iterator[Any]:
    """Yield an empty dict of HTTP headers, and then the variants' CSV in pieces, since a cell may be huge."""
    log = build_log(source)
    # A cell is a list in JSON, so the start of a name is never the start of a cell.
    names = [protect(f"[{to_json(name).decode()}")[1:].replace('"', '""').encode() for name in log.activities]
    yield {}
    piece = bytearray(b"activities,count\r\n")
    for at in _by_frequency(log):
        codes = _codes(log, at).tolist()
        piece += b'"[' if codes else b"[]"
        for start in range(0, len(codes), _NAMES_PER_STEP):
            stop = start + _NAMES_PER_STEP
            piece += b",".join([names[code] for code in codes[start:stop]])
            piece += b"," if stop < len(codes) else b']"'
            if len(piece) >= _PIECE_BYTES:
                yield bytes(piece)
                piece.clear()
        piece += b",%d\r\n" % log.counts[at]
    yield bytes(piece)


def activities(source: LogSource) -> list[Activity]:
    log = build_log(source)
    counts = tally(log.events, log.offsets, log.counts, len(log.activities))
    return [Activity(activity=a, events=e, cases=c) for a, e, c in zip(log.activities, *counts, strict=True)]


def xes_steps(source: LogSource) -> Iterator[Any]:
    """Yield an empty dict of HTTP headers, and then the log's XES in pieces."""
    log = build_log(source)
    yield {}
    yield from write_xes(log)


def _by_frequency(log: Log) -> Ints:
    return np.argsort(-log.counts, kind="stable")


def _codes(log: Log, variant: int) -> Ints:
    return log.events[log.offsets[variant] : log.offsets[variant + 1]]
