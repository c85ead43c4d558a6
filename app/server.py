"""Run the service until it is told to stop."""

import ctypes
import gc
import logging
import platform
import signal
import socket
import sys
import threading
from contextlib import closing, suppress

import uvicorn

from app.errors import StartupError
from app.json_logging import log_as_json
from app.main import create_app
from app.settings import Settings
from app.storage.database import Database

_M_ARENA_MAX = -8


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # What is loaded by now stays. Searching it for garbage would hold up all requests for 0.3 s.
        gc.freeze()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Streams of events end now, so that their connections do not hold the shutdown up.
        self.config.app.state.stopping = True  # type: ignore[union-attr]
        await super().shutdown(sockets)


def serve(settings: Settings | None = None) -> None:
    """Serve until SIGTERM or Ctrl-C. A `StartupError` tells the operator why that is not possible."""
    settings = settings or Settings()
    if not (settings.on_loopback or settings.api_keys or settings.allow_unauthenticated):
        raise StartupError(
            f"Serving on {settings.host} would open this service to others. Set SHAINING_API_KEYS, or "
            "SHAINING_ALLOW_UNAUTHENTICATED=true if something else guards it."
        )
    log_as_json(settings.log_level)
    # A request gives the interpreter up dozens of times, and waits this long for a busy thread each time.
    sys.setswitchinterval(0.001)
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each of many threads keeps a heap of its own, with all that it has ever freed.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    with closing(Database(settings.data_dir)) as database, _listen(settings) as listener:
        app = create_app(settings, database)
        config = uvicorn.Config(
            app, log_config=None, access_log=False, timeout_graceful_shutdown=5, timeout_keep_alive=30
        )
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        url = f"http://{host}:{listener.getsockname()[1]}"
        logging.getLogger("shaining").info("listening", extra={"url": url, "data": str(database.path.parent)})
        if threading.current_thread() is threading.main_thread():
            # uvicorn raises the signal again once it has stopped, and a clean stop should exit with 0.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        server = _Server(config)
        with suppress(KeyboardInterrupt):
            server.run([listener])
            if not server.started:
                raise StartupError("The service did not start. The log above has the cause.")


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise StartupError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}. Choose another port."
        ) from None
    # Connections inherit this. Without it, a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
