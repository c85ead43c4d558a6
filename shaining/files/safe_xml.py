"""XML from users: parsed in pieces, to a bounded depth, and with no entity expanded or fetched."""

import io
from collections.abc import Callable
from typing import IO, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from shaining.errors import InputError, LimitError

MAX_DEPTH = 100
# expat holds a tag or comment whole, and scans it again with each piece that arrives.
MAX_TAG_BYTES = 16_000_000
_PIECE = 1 << 20


class Position:
    """Tells a callback of `stream_xml` at which byte its tag starts. Text counts as UTF-8."""

    parser: expat.XMLParserType
    skipped: int

    def now(self) -> int:
        return self.parser.CurrentByteIndex + self.skipped


def local_name(tag: str) -> str:
    """The name without its namespace prefix."""
    return tag.rpartition(":")[2]


def too_deep(max_depth: int) -> LimitError:
    return LimitError(f"The XML nests past the limit of {max_depth} levels (max_xml_depth). Flatten it.")


def parse_xml(data: bytes, max_depth: int = MAX_DEPTH) -> Element:
    """The root of a whole document. Tags lose their namespace prefix, and attributes keep theirs."""
    builder = TreeBuilder()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > max_depth:
            raise too_deep(max_depth)
        builder.start(local_name(tag), attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(local_name(tag))

    stream_xml(io.BytesIO(data), start, end, builder.data)
    return builder.close()


def stream_xml(
    stream: IO[bytes] | IO[str],
    start: Callable[[str, dict[str, str]], object],
    end: Callable[[str], object],
    text: Callable[[str], object] | None = None,
    position: Position | None = None,
    comment: Callable[..., object] | None = None,
) -> None:
    """Call back for each tag. The callbacks keep the depth, and raise `too_deep`."""
    # Blank lines before the declaration are an error to XML, but harmless.
    first = stream.read(_PIECE)
    piece = first.lstrip()
    # An editor that saves as UTF-16 leaves the declaration as it was. Only UTF-16 has zero bytes.
    wide = isinstance(piece, bytes) and b"\0" in piece[:4]
    parser = expat.ParserCreate("UTF-16" if wide else None, intern=None)
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    parser.CommentHandler = parser.ProcessingInstructionHandler = comment
    parser.StartDoctypeDeclHandler = _check_doctype
    if position:
        position.parser, position.skipped = parser, _size(first) - _size(piece)
    size = 0
    try:
        while piece:
            parser.Parse(piece, False)
            size += _size(piece)
            if size - parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise LimitError(f"One XML tag is past the limit of {MAX_TAG_BYTES:,} bytes. Shorten it.")
            piece = stream.read(_PIECE)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        if not piece:  # all was well until the end
            raise InputError(
                f"The XML is cut off at line {error.lineno}. Download or export the file again."
            ) from None
        raise InputError(
            f"The XML is not well-formed ({error}). Mend it, or check its declared encoding."
        ) from None
    except (InputError, UnicodeError):
        raise
    except (LookupError, ValueError) as error:
        raise InputError(f"The XML's declared encoding cannot be read ({error}). Save it as UTF-8.") from None


def _size(piece: bytes | str) -> int:
    return len(piece.encode() if isinstance(piece, str) else piece)


def _check_doctype(name: str, system_id: str | None, public_id: str | None, has_subset: int) -> None:
    if name.lower() == "html":
        refuse_web_page()
    if has_subset or system_id:
        raise InputError(
            "The XML has a DOCTYPE that can declare entities, which are never expanded or fetched. "
            "Remove the DOCTYPE, and write out any entity's text."
        )


def refuse_web_page() -> NoReturn:
    raise InputError("This is a web page (HTML). Download the file that it links to.")
