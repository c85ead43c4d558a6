"""Writing a log as XES (IEEE 1849)."""

import gzip
from collections.abc import Iterator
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
# XML cannot hold these even as references. Control characters have pictures, which keep names apart.
_STAND_INS = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"} | {
    code: f"\\u{code:04x}" for code in (*range(0xD800, 0xE000), 0xFFFE, 0xFFFF)
}


def write_xes(log: Log) -> Iterator[bytes]:
    """The document in pieces. Cases are numbered, and events are a second apart, for tools that sort."""
    names = {name: quoteattr(name.translate(_STAND_INS)) for name in log.activities}
    times = (np.datetime64("2000-01-01T00:00:00") + np.arange(log.lengths.max(initial=0))).astype(str)
    piece = bytearray(_HEAD)
    case = 0
    for trace, count in log.variants():
        events = "".join(
            f'<event><string key="concept:name" value={names[name]}/>'
            f'<date key="time:timestamp" value="{time}.000+00:00"/></event>\n'
            for name, time in zip(trace, times, strict=False)
        ).encode()
        for _ in range(count):
            case += 1
            piece += b'<trace><string key="concept:name" value="%d"/>\n%b</trace>\n' % (case, events)
            if len(piece) >= _PIECE:
                yield bytes(piece)
                piece.clear()
    yield bytes(piece) + b"</log>\n"


def save_xes(log: Log, path: str | PathLike[str]) -> None:
    """Gzipped if the name ends in `.gz`."""
    path = Path(path)
    with gzip.GzipFile(path, "wb", 6, mtime=0) if path.suffix.lower() == ".gz" else path.open("wb") as file:
        file.writelines(write_xes(log))
