"""Requests to one server: repeated where that may help, and with its refusals as errors."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from ipaddress import ip_address
from itertools import count
from os import PathLike
from pathlib import Path
from time import sleep
from typing import Any, Self, TypeVar
from urllib.parse import quote
from uuid import uuid4

import httpx
from pydantic import BaseModel, PrivateAttr
from pydantic_core import PydanticSerializationError, from_json, to_json

from shaining.client.errors import ApiError, Refused, Unreachable
from shaining.errors import InputError
from shaining.files.packing import drafted

Read = TypeVar("Read")
FilePath = str | PathLike[str]

PAGE_ROWS = 10_000
# The queue is full, or a proxy cannot reach the server.
PASSING = (429, 502, 503, 504)
# Past its limit of idle connections, httpx closes some, and may close one that another thread has just taken.
LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=None)
_MISTAKES = (400, 404, 409, 413, 422)
_LONGEST_PAUSE = 30


class Connection:
    def __init__(self, http: httpx.Client, api_key: str | None, retries: int) -> None:
        key = (api_key or "").strip()
        if not key.isprintable():
            # httpx would refuse it too, but with the key in its message.
            raise InputError("The API key holds a line break or a control character. Give the key alone.")
        self.http = http
        self._headers = {b"Authorization": f"Bearer {key}".encode()} if key else {}
        self._retries = retries

    def get(self, path: str, **query: Any) -> Any:
        return self.send("GET", path, _json, query)

    def post(self, path: str, body: Any = None, key: str | None = None, **query: Any) -> Any:
        headers = {"Content-Type": "application/json", "Idempotency-Key": key or uuid4().hex}
        return self.send("POST", path, _json, query, headers, content=None if body is None else as_json(body))

    def post_files(
        self, path: str, files: Any, form: Mapping[str, Any], key: str | None = None, **query: Any
    ) -> Any:
        """Post a form with files, which httpx rewinds for each attempt."""
        headers = {"Idempotency-Key": key or uuid4().hex}
        return self.send("POST", path, _json, query, headers, files=files, data=_given(form))

    def delete(self, path: str, **query: Any) -> None:
        self.send("DELETE", path, httpx.Response.read, query)

    def content(self, path: str, **query: Any) -> bytes:
        return self.send("GET", path, httpx.Response.read, query)

    def items(self, path: str, first: Mapping[str, Any] | None = None, **query: Any) -> list[dict[str, Any]]:
        """The items of all pages. `first` is the first page, if the caller has it."""
        page = first or self.get(path, limit=PAGE_ROWS, **query)
        items = list(page["items"])
        while page["items"] and len(items) < page["total"]:
            page = self.get(path, limit=PAGE_ROWS, offset=len(items), **query)
            items += page["items"]
        return items

    def download(self, path: str, target: FilePath, **query: Any) -> Path:
        """Save the answer to a file, which is written whole or not at all."""
        with drafted(target) as draft:
            self.send("GET", path, partial(save, draft), query)
        return Path(target)

    def send(
        self,
        method: str,
        path: str,
        read: Callable[[httpx.Response], Read],
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        **body: Any,
    ) -> Read:
        """Send a request, and repeat it where that may help. A POST keeps its Idempotency-Key."""
        for attempt in count():
            pause = 0.25 * 2**attempt * random.uniform(0.75, 1.25)
            try:
                with self.open(method, path, query, headers, **body) as response:
                    # The attempt whose answer was lost has deleted it.
                    gone = attempt and method == "DELETE" and response.status_code == 404
                    if response.is_success or gone:
                        return read(response)
                    if response.status_code not in PASSING or attempt >= self._retries:
                        raise error_of(response)
                    asked = response.headers.get("Retry-After", "")
                    pause = int(asked) if asked.isdecimal() else pause
            except Unreachable:
                if attempt >= self._retries:
                    raise
            sleep(min(pause, _LONGEST_PAUSE))
        raise AssertionError("count() has no end")

    @contextmanager
    def open(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        **body: Any,
    ) -> Iterator[httpx.Response]:
        """Send a request once, and give the response before its body is read."""
        sent = self._headers | {name.encode(): value.encode() for name, value in (headers or {}).items()}
        request = self.http.build_request(method, path, params=_given(query or {}), headers=sent, **body)
        try:
            with closing(self.http.send(request, stream=True)) as response:
                yield response
        except httpx.TransportError as error:
            address = self.http.base_url.copy_with(userinfo=b"")
            cause = str(error).rstrip(".") or type(error).__name__
            mend = (
                "To trust its certificate, name that file in SSL_CERT_FILE."
                if "CERTIFICATE_VERIFY_FAILED" in cause
                else "Check the address, or start a server with `shaining serve`."
            )
            raise Unreachable(f"No answer from {address}: {cause}. {mend}") from error


class Resource(BaseModel):
    """A log, model or job as the server described it, with the connection to ask for more."""

    _connection: Connection = PrivateAttr()

    @classmethod
    def of(cls, connection: Connection, answer: Any) -> Self:
        # A later server may say more than this client knows.
        resource = cls.model_validate(answer, extra="allow")
        resource._connection = connection
        return resource


def connect(url: str, timeout: float | None) -> httpx.Client:
    try:
        address = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError("The server's address is no HTTP URL. Give one like http://127.0.0.1:8000.")
    # A proxy from the environment would take this machine's address for its own.
    return httpx.Client(
        base_url=address,
        limits=LIMITS,
        timeout=httpx.Timeout(timeout, connect=10),
        trust_env=not _is_loopback(address.host),
        # SSL_CERT_FILE holds for this machine too.
        verify=httpx.create_ssl_context(),
    )


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def segment(name: str) -> str:
    """Quote an id or a name so that it is one segment of a URL's path, whatever it holds."""
    return quote(name, safe="").replace(".", "%2E") or "%20"


def as_json(body: Any) -> bytes:
    try:
        return to_json(body, inf_nan_mode="null", fallback=_plain)
    except PydanticSerializationError:
        raise InputError(
            "A server takes names and numbers, and never code. Install your function there as a plug-in, "
            "and give its name."
        ) from None


def _plain(value: Any) -> Any:
    """A list or a number in place of a range, or of a value of NumPy or pandas."""
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def save(path: Path, response: httpx.Response) -> None:
    with path.open("wb") as file:
        file.writelines(response.iter_bytes())


def _json(response: httpx.Response) -> Any:
    if "json" not in response.headers.get("Content-Type", ""):
        raise error_of(response)
    return from_json(response.read())


def error_of(response: httpx.Response) -> ApiError:
    status = response.status_code
    if response.headers.get("Content-Type") != "application/problem+json":
        detail = (
            f"The answer to {response.request.url.path} was {status} {response.reason_phrase}, and did not "
            "come from SHAining. Check the server's address, and any proxy before it."
        )
        return ApiError(detail, status)
    problem = from_json(response.read())
    hint = " This client takes it from SHAINING_API_KEY." if status == 401 else ""
    kind = Refused if status in _MISTAKES else ApiError
    return kind(f"{problem.get('detail')}{hint}", status, *map(problem.get, ("request_id", "type", "errors")))
