"""An XES file without some traces and events, and without what its header and comments may tell of them."""

import codecs
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from shaining.files.metadata_copying import may_tell_of
from shaining.files.safe_xml import MAX_TAG_BYTES, Position, local_name, stream_xml
from shaining.files.unpacking import Source
from shaining.logs.removal import instance_code, is_instance_name
from shaining.logs.xes_reading import NAME
from shaining.numerics.arrays import Bools, Ints

_PIECE = MAX_TAG_BYTES + (2 << 20)  # holds any comment whole
_DECLARATIONS = "extension", "classifier", "global"
# The last of what a cut removes. An element like <trace/> has no end tag, and its parent's may follow.
_PARENT = rf"(?:[^\s:>]+:)?(?:log|{'|'.join(_DECLARATIONS)})\s*>"
_END = re.compile(rf"\A(?:</(?!{_PARENT})[^>]*>|<!--.*?-->|<\?.*?\?>)", re.DOTALL)
_MAX_HEADER = 20_000  # characters, in which each value of a trace is looked for
_TRACE, _EVENT, _ATTRIBUTE = 2, 3, 4  # their depths


class Layout(Position):
    """The places of an XES file's parts. A span is the bytes at which a start and an end tag start."""

    def __init__(self, max_name_length: int) -> None:
        self.max_name_length = max_name_length
        self.ids: list[str] = []
        self.traces, self.events, self.comments = array("q"), array("q"), array("q")
        self.instances = array("q")  # each event's `instance_code`
        self.others: list[tuple[str, int, int]] = []  # the key and span of what always goes
        # The same of what may stay, with its value and whether it is a global.
        self.optional: list[tuple[str, int, int, str, bool]] = []
        self.header = ""  # those keys and values
        self.uses = defaultdict[tuple[str, str], "array[int]"](lambda: array("q"))  # where traces have a part

    def parse(
        self,
        stream: IO[bytes] | IO[str],
        on_start: Callable[[str, dict[str, str]], object],
        on_end: Callable[[str], object],
    ) -> None:
        """Call back for each tag, as `stream_xml` does, and note where it is."""
        depth, section, in_event = 0, "", False
        # The open element of the header: its depth, key, value and start.
        opened: tuple[int, str, str, int] | None = None
        may_stay = False
        uses, instance_keys = self.uses, dict[str, bool]()

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal depth, section, in_event, opened, may_stay
            on_start(tag, attributes)
            depth += 1
            key, value = pair = attributes.get("key", ""), attributes.get("value", "")
            if depth == _TRACE:
                section = local_name(tag)
            if section == "trace":
                if value and value in self.header:
                    uses[pair].append(self.now())
                if depth == _ATTRIBUTE and in_event:
                    if key not in instance_keys:
                        instance_keys[key] = is_instance_name(key)
                    if instance_keys[key] and not self.instances[-1]:
                        self.instances[-1] = instance_code(value)
                elif depth == _EVENT:
                    if in_event := local_name(tag) == "event":
                        self.events.append(self.now())
                        self.instances.append(0)
                    elif key == NAME:
                        self.ids[-1] = value[: self.max_name_length]
                elif depth == _TRACE:
                    self.ids.append("")
                    self.traces.append(self.now())
            elif opened:
                may_stay = False  # since nested attributes may hold anything
            elif depth > _TRACE or (depth == _TRACE and section not in _DECLARATIONS):
                opened = depth, key or local_name(tag), value, self.now()
                is_short = len(self.header) + len(key) + len(value) < _MAX_HEADER
                may_stay = is_short and not self.ids and (section == "global" or not may_tell_of(key, value))

        def end(tag: str) -> None:
            nonlocal depth, opened
            on_end(tag)
            if section == "trace":
                if depth == _TRACE or (depth == _EVENT and in_event):
                    (self.traces if depth == _TRACE else self.events).append(self.now())
            elif opened and depth == opened[0]:
                (_, key, value, first), opened = opened, None
                if may_stay:
                    self.header += f"{key} {value}\n"
                    self.optional.append((key, first, self.now(), value, section == "global"))
                else:
                    self.others.append((key, first, self.now()))
            depth -= 1

        stream_xml(stream, start, end, position=self, comment=lambda *_: self.comments.append(self.now()))


def copy_xes(
    source: Source, text: IO[str] | None, layout: Layout, traces: Bools, events: Bools, out: IO[bytes]
) -> list[str]:
    """Write the file without these traces and events, and return notes on what else was left out.

    `text` is what was parsed, if the bytes were not.
    """
    removed = np.concatenate([_spans(layout.traces)[traces], _spans(layout.events)[events]])
    starts, stops = map(np.sort, removed.T)
    only_removed = {
        pair
        for pair, at in layout.uses.items()
        if (np.searchsorted(starts, at, "right") > np.searchsorted(stops, at, "right")).all()
    }
    gone = {value for _, value in only_removed} - {value for _, value in layout.uses.keys() - only_removed}
    header = layout.others + [
        (key, start, stop)
        for key, start, stop, value, is_global in layout.optional
        if ((key, value) in only_removed if is_global else may_tell_of(key, value, gone))
    ]
    header.sort(key=lambda part: part[1])
    cuts = np.concatenate(
        [removed, _spans([span for _, *span in header]), _spans(np.repeat(layout.comments, 2))]
    )
    cuts = cuts[np.argsort(cuts[:, 0])]
    if text is None:
        out.writelines(_between(source.stream, cuts))
    else:
        mark, codec = source.byte_order()
        out.write(b"" if text.encoding == codec else mark)  # type: ignore[attr-defined]
        text.seek(0)
        with TemporaryFile() as parsed:
            parsed.writelines(map(str.encode, iter(partial(text.read, _PIECE), "")))
            out.writelines(codecs.iterencode(codecs.iterdecode(_between(parsed, cuts), "utf-8"), codec))
    keys = ", ".join(repr(key[:50]) for key, *_ in header[:3])
    parts = [f"attributes outside the traces ({len(header):,}), such as {keys}"] if header else []
    parts += [f"XML comments ({len(layout.comments):,})"] if layout.comments else []
    note = f"These were left out, since they may describe removed cases: {', and '.join(parts)}."
    return [note] if parts else []


def _spans(marks: object) -> Ints:
    return np.asarray(marks, np.int64).reshape(-1, 2)


def _between(stream: IO[bytes], cuts: Ints) -> Iterator[bytes]:
    """Yield the bytes between the cuts. A cut takes its end tag along, and the white space before it."""
    stream.seek(0)
    head = stream.read(4)
    codec = "latin-1" if b"\0" not in head else "utf-16-be" if head[0] in (0, 0xFE) else "utf-16-le"

    def spelled(piece: bytes, after_cut: bool, before_cut: bool) -> bytes:
        text = piece.decode(codec, "surrogatepass")
        text = _END.sub("", text, 1) if after_cut else text
        return (text.rstrip(" \t\r\n") if before_cut else text).encode(codec, "surrogatepass")

    stream.seek(0)
    at, after_cut = 0, False
    for start, stop in map(np.ndarray.tolist, cuts):
        if start < at:  # a comment inside what was just cut
            continue
        while start - at > 2 * _PIECE:
            yield spelled(stream.read(_PIECE), after_cut, False)
            at, after_cut = at + _PIECE, False
        yield spelled(stream.read(start - at), after_cut, True)
        at, after_cut = stream.seek(stop), True
    yield spelled(stream.read(_PIECE), after_cut, False)
    yield from iter(partial(stream.read, _PIECE), b"")
