"""A workbook keeps each text once, in a list that its cells point into. So text outlives a deleted cell."""

import re
from collections.abc import Callable, Container
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder

from shaining.files.safe_xml import local_name, stream_xml, too_deep

# As spreadsheets read it, which take +3 and 3.0 for 3.
_NUMBER = re.compile(r"\s*\+?0*(\d{1,10})")


def used_strings(sheet: IO[bytes]) -> set[int]:
    """The numbers of the texts that its cells show."""
    used, digits, is_text = set[int](), list[str](), False

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_text
        digits.clear()
        if local_name(tag) == "c":
            is_text = attributes.get("t") == "s"

    def end(tag: str) -> None:
        if is_text and local_name(tag) == "v" and (number := _NUMBER.match("".join(digits))):
            used.add(int(number[1]))

    stream_xml(sheet, start, end, digits.append)
    return used


def each_string(
    strings: IO[bytes], used: Container[int], take: Callable[[Element], object], max_depth: int
) -> Element:
    """Give each item to `take`, and return the root. An unused one is empty, so all keep their numbers."""
    builder, open, count = TreeBuilder(), list[Element](), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        open.append(builder.start(tag, attributes))
        if len(open) > max_depth:
            raise too_deep(max_depth)

    def end(tag: str) -> None:
        nonlocal count
        builder.end(tag)
        item = open.pop()
        if len(open) == 1 and local_name(tag) == "si":
            del open[0][:]
            if count not in used:
                item[:] = [Element(tag.removesuffix("si") + "t")]
            take(item)
            count += 1

    stream_xml(strings, start, end, builder.data)
    return builder.close()
