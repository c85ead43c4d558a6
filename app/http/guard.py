"""Who may ask: the holder of a key, or, where there are no keys, anyone but a page of another site."""

from base64 import b64decode
from contextlib import suppress
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from app.dashboard import is_dashboard
from app.http.problems import problem
from app.settings import Settings


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._keys = [key.get_secret_value().encode() for key in settings.api_keys]
        self._hosts = {name.lower() for name in ("localhost", settings.host, *settings.allowed_hosts)}
        self._origins = settings.cors_origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", "")) or "/"
        guarded = scope["type"] == "http" and path != "/healthz" and not is_dashboard(path)
        refusal = self._refusal(scope["method"], Headers(scope=scope)) if guarded else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, method: str, headers: Headers) -> Response | None:
        scheme, _, credentials = headers.get("authorization", "").partition(" ")
        if self._keys and not self._is_key(scheme.lower(), credentials.strip()):
            # A browser cannot send a bearer key for a page, but can ask its user for a password.
            page = "text/html" in headers.get("accept", "")
            return problem(
                401,
                "This server needs an API key. Send 'Authorization: Bearer KEY', or in a browser give the "
                "key as the password, with any user name.",
                {"WWW-Authenticate": 'Basic realm="SHAining", charset="UTF-8"' if page else "Bearer"},
            )
        if self._keys and scheme.lower() == "bearer":
            return None
        if not self._keys and not self._is_own_host(headers.get("host", "")):
            return problem(
                403,
                f"The host {headers.get('host', '')[:100]!r} is not a known name of this server. "
                "Add it to SHAINING_ALLOWED_HOSTS, or set SHAINING_API_KEYS.",
            )
        # A browser adds a stored password to any site's requests, so that needs this check too.
        if self._is_foreign(method, headers):
            return problem(
                403, "A page of another origin may not use this server. Add it to SHAINING_CORS_ORIGINS."
            )
        return None

    def _is_key(self, scheme: str, credentials: str) -> bool:
        given = credentials.encode("latin-1") if scheme == "bearer" else b""
        if scheme == "basic":
            with suppress(ValueError):
                given = b64decode(credentials).partition(b":")[2]
        return any(compare_digest(given, key) for key in self._keys)

    def _is_own_host(self, host: str) -> bool:
        """Tell whether the Host header is a known name or an address. DNS rebinding can fake neither."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or ip_address(name) is not None
        except ValueError:
            return False

    def _is_foreign(self, method: str, headers: Headers) -> bool:
        if origin := headers.get("origin"):
            listed = origin in self._origins or "*" in self._origins
            return not listed and origin.partition("://")[2] != headers.get("host")
        # An image or a script tag sends no Origin. A link that the user follows shows its source nothing.
        follows_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link
