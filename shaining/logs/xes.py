"""Writing a log as XES (IEEE 1849)."""

import gzip
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise, repeat, starmap
from os import PathLike
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np

from shaining.logs.log import Log

_HEAD = b"""<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1.0" xes.features="" xmlns="http://www.xes-standard.org/">
<extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>
<extension name="Time" prefix="time" uri="http://www.xes-standard.org/time.xesext"/>
<global scope="trace"><string key="concept:name" value=""/></global>
<global scope="event"><string key="concept:name" value=""/></global>
<classifier name="Activity" keys="concept:name"/>
"""
_PIECE = 1 << 16
# A long trace is written in steps, since its names may add up to gigabytes.
_EVENTS_PER_STEP = 256
_FIRST_TIME = np.datetime64("2000-01-01T00:00:00")
# XML cannot hold these even as references. Control characters have pictures, which keep names apart.
_STAND_INS = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"} | {
    code: f"\\u{code:04x}" for code in (*range(0xD800, 0xE000), 0xFFFE, 0xFFFF)
}


def write_xes(log: Log) -> Iterator[bytes]:
    """Yield a log as XES in pieces. Cases are numbered, and events are a second apart."""
    names = [quoteattr(name.translate(_STAND_INS)) for name in log.activities]

    @lru_cache(1)
    def times(first: int) -> list[str]:
        return list((_FIRST_TIME + np.arange(first, first + _EVENTS_PER_STEP)).astype(str))

    @lru_cache(1)  # the cases of a variant follow each other
    def events(start: int, stop: int, first: int) -> bytes:
        codes = log.events[start + first : stop][:_EVENTS_PER_STEP].tolist()
        return "".join(
            f'<event><string key="concept:name" value={names[code]}/>'
            f'<date key="time:timestamp" value="{time}.000+00:00"/></event>\n'
            for code, time in zip(codes, times(first), strict=False)
        ).encode()

    def parts() -> Iterator[bytes]:
        variants = zip(pairwise(log.offsets.tolist()), log.counts.tolist(), strict=True)
        cases = chain.from_iterable(starmap(repeat, variants))
        for case, (start, stop) in enumerate(cases, 1):
            yield b'<trace><string key="concept:name" value="%d"/>\n' % case
            for first in range(0, stop - start, _EVENTS_PER_STEP):
                yield events(start, stop, first)
            yield b"</trace>\n"

    piece = bytearray(_HEAD)
    for part in parts():
        piece += part
        if len(piece) >= _PIECE:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece) + b"</log>\n"


def save_xes(log: Log, path: str | PathLike[str]) -> None:
    """Gzipped if the name ends in `.gz`."""
    path = Path(path)
    with gzip.GzipFile(path, "wb", 6, mtime=0) if path.suffix.lower() == ".gz" else path.open("wb") as file:
        file.writelines(write_xes(log))
