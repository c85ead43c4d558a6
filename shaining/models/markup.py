"""What the formats of models have in common."""

import re
from collections.abc import Iterable, Sequence
from typing import NoReturn
from xml.etree.ElementTree import Element, indent, tostring

from shaining import limits
from shaining.errors import InputError, LimitError

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def check_size(nodes: Sequence[Element], arcs: Sequence[Element]) -> None:
    for what, n, limit in (
        ("nodes", len(nodes), limits.MAX_MODEL_NODES),
        ("arcs", len(arcs), limits.MAX_MODEL_ARCS),
    ):
        if n > limit:
            raise LimitError(f"The model has {n:,} {what}, and the limit is {limit:,}. Give a smaller one.")


def by_id(nodes: Sequence[Element]) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for node in nodes:
        if not node.get("id") or found.setdefault(node.attrib["id"], node) is not node:
            raise InputError(f"The {named(node)} has no id of its own. Give each node a different one.")
    return found


def named(element: Element) -> str:
    """Describe an element for a message, by its tag and its name or id."""
    name = element.get("name") or element.findtext("name/text") or element.get("id", "")
    return f"{element.tag[:50]} {name[:100]!r}"


def refuse(element: Element, what: str, mend: str) -> NoReturn:
    raise InputError(f"The {named(element)} {what}, which has no exact meaning here. {mend}")


def printable(text: str) -> str:
    """The text with a replacement mark for each control character that XML cannot hold."""
    return _NOT_IN_XML.sub("\ufffd", text)


def check_labels(labels: Iterable[str | None]) -> None:
    """Refuse a label that XML cannot hold, since a file that changed it would describe another model."""
    for label in labels:
        if label is not None and (not label or printable(label) != label):
            raise InputError(f"A model's file cannot hold the name {label[:100]!r}. Rename that activity.")


def serialise(root: Element) -> bytes:
    indent(root)
    # A parser would turn a bare carriage return into a line feed.
    text = printable(tostring(root, encoding="unicode")).replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()
