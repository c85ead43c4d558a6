"""Files to download, and their names."""

import re
import unicodedata
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Annotated, Any, BinaryIO
from urllib.parse import quote

from fastapi import Depends, Response
from fastapi.responses import StreamingResponse

_CHUNK_BYTES = 1 << 18
# File systems take 255 bytes. No one part may crowd the others out.
_NAME_BYTES, _PART_BYTES = 200, 60
_SANDBOX = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"


def offers(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """Declare for OpenAPI that a route can also answer in these media types."""
    if not any(kind.startswith("text/") for kind in media_types):
        # Generators of clients know a download only by this type.
        media_types = *media_types, "application/octet-stream"
    text, binary = {"type": "string"}, {"type": "string", "format": "binary"}
    content = {kind: {"schema": text if kind.startswith("text/") else binary} for kind in media_types}
    return {200: {"content": content}}


def file_name(ending: str, *parts: str) -> str:
    """Join the parts into a name of letters, digits and `._-`, so it is no path, option or hidden file."""
    stem = _plain("-".join(_plain(part, _PART_BYTES) for part in parts), _NAME_BYTES) or "download"
    return f"{stem}.{_plain(ending, _PART_BYTES)}".removesuffix(".")


def _plain(text: str, n_bytes: int) -> str:
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" or c in "._" else "-" for c in text)
    return re.sub(r"[.-]{2,}", "-", kept).strip(".-").encode()[:n_bytes].decode(errors="ignore").rstrip(".-")


def disposition(name: str, kind: str = "attachment") -> dict[str, str]:
    """Make the header that names a download (RFC 6266), with an ASCII form for clients such as curl."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    fallback = re.sub(r"[^\w.-]+", "_", "".join(letters), flags=re.ASCII)[-255:].lstrip(".-")
    whole = "" if fallback == name else f"; filename*=UTF-8''{quote(name, safe='')}"
    return {"Content-Disposition": f'{kind}; filename="{fallback}"{whole}'}


def download(pieces: Iterable[bytes], name: str, media_type: str) -> Response:
    return StreamingResponse(_joined(pieces), headers=disposition(name), media_type=media_type)


def download_file(content: BinaryIO, name: str, media_type: str) -> Response:
    return download(iter(partial(content.read, 1 << 20), b""), name, media_type)


def _until_sent() -> Iterator[ExitStack]:
    with ExitStack() as stack:
        yield stack


# Holds what has to stay open until the response is sent.
UntilSent = Annotated[ExitStack, Depends(_until_sent)]


async def streamed(items: AsyncIterator[Any], name: str, media_type: str) -> Response:
    """Stream a download whose first item is a dict of headers. An error before that item is a problem."""
    return StreamingResponse(items, headers=disposition(name) | await anext(items), media_type=media_type)


def inert(content: bytes | str, name: str, media_type: str) -> Response:
    """Send a picture or page with users' text in it, so that a browser lets it run and fetch nothing."""
    if media_type == "application/pdf":  # a browser shows no PDF in a sandbox, so it is saved
        return Response(content, media_type=media_type, headers=disposition(name))
    headers = disposition(name, "inline") | {"Content-Security-Policy": _SANDBOX}
    return Response(content, media_type=media_type, headers=headers)


def _joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Join small pieces into large ones, since each piece of a stream costs a switch of threads."""
    held = bytearray()
    for piece in pieces:
        held += piece
        if len(held) >= _CHUNK_BYTES:
            yield bytes(held)
            held.clear()
    yield bytes(held)
