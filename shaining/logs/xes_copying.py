"""An XES file without some traces and events. All else is copied as it is."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from shaining.files.unpacking import Source
from shaining.logs.xes_reading import Layout
from shaining.numerics.arrays import Bools, Ints

_PIECE = 1 << 20
# A trace like <trace/> has none.
_END_TAG = re.compile(r"\A</(?:[^\s:>]+:)?(?:trace|event)\s*>")


def copy_xes(
    source: Source, text: IO[str] | None, layout: Layout, traces: Bools, events: Bools, out: IO[bytes]
) -> None:
    """Without these traces, and these events of the others. `text` was parsed, if the bytes were not."""
    pairs = (np.asarray(marks).reshape(-1, 2) for marks in (layout.traces, layout.events))
    cuts = np.sort(
        np.concatenate([spans[gone] for spans, gone in zip(pairs, (traces, events), strict=True)]), 0
    )
    if text is None:
        out.writelines(_between(source.stream, cuts))
        return
    mark, codec = source.byte_order()
    out.write(b"" if text.encoding == codec else mark)  # type: ignore[attr-defined]
    text.seek(0)
    with TemporaryFile() as parsed:
        parsed.writelines(map(str.encode, iter(partial(text.read, _PIECE), "")))
        out.writelines(codecs.iterencode(codecs.iterdecode(_between(parsed, cuts), "utf-8"), codec))


def _between(stream: IO[bytes], cuts: Ints) -> Iterator[bytes]:
    """A cut reaches from a start tag to its end tag. That goes too, and the white space before the cut."""
    stream.seek(0)
    head = stream.read(4)
    codec = "latin-1" if b"\0" not in head else "utf-16-be" if head[0] in (0, 0xFE) else "utf-16-le"

    def spelled(piece: bytes, after_cut: bool, before_cut: bool) -> bytes:
        text = piece.decode(codec, "surrogatepass")
        text = _END_TAG.sub("", text) if after_cut else text
        return (text.rstrip(" \t\r\n") if before_cut else text).encode(codec, "surrogatepass")

    stream.seek(0)
    at, after_cut = 0, False
    for start, stop in map(np.ndarray.tolist, cuts):
        while start - at > 2 * _PIECE:
            yield spelled(stream.read(_PIECE), after_cut, False)
            at, after_cut = at + _PIECE, False
        yield spelled(stream.read(start - at), after_cut, True)
        at, after_cut = stream.seek(stop), True
    yield spelled(stream.read(_PIECE), after_cut, False)
    yield from iter(partial(stream.read, _PIECE), b"")
