"""The service on a free loopback port: in the test's own process, or as a process of its own."""

import json
import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

import httpx
import psutil

from shaining.client.connection import LIMITS
from tests.pacing import PATIENCE_SECONDS, until

ROOT = Path(__file__).resolve().parents[2]
ENDED = ("succeeded", "failed", "cancelled")
_answering = ContextVar("answering")


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Requests:
    """What tests ask of either kind of server. Each request must be accepted, unless it is sent by `http`."""

    http = None

    def _connect(self, url):
        if self.http:
            self.http.close()
        self.url = url
        self.http = httpx.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False, limits=LIMITS)
        self.http.get("/healthz").raise_for_status()
        return self

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def get(self, url, **params):
        return _accepted(self.http.get(url, params=params))

    def post(self, url, body=None, **options):
        return _accepted(self.http.post(url, json=body, **options))

    def items(self, url, **params):
        return self.get(url, limit=10_000, **params)["items"]

    def upload(self, content, name="log.csv", url="/v1/logs", **options):
        if isinstance(content, Path):
            content, name = content.read_bytes(), content.name
        return self.post(url, files={"file": (name, content)}, data=options)

    def ended(self, job):
        return until(lambda: (now := self.get(job["url"]))["status"] in ENDED and now)

    def run(self, url, body=None, **options):
        """Post a job, and return it once it has succeeded."""
        job = self.ended(self.post(url, body, **options))
        assert job["status"] == "succeeded", job["error"]
        return job


class InProcessServer(Requests):
    """The application in a thread of this process. `settings` are those of the service."""

    def __init__(self, data_dir, **settings):
        self.data_dir = Path(data_dir)
        self._settings = {"data_dir": data_dir} | settings
        self._thread = None
        self._records = []
        self._handler = logging.Handler()
        self._handler.emit = self._keep

    def start(self):
        import uvicorn

        from app.main import create_app
        from app.settings import Settings

        logging.getLogger("shaining").addHandler(self._handler)
        app = create_app(Settings(**self._settings))
        options = {"log_config": None, "access_log": False, "timeout_keep_alive": PATIENCE_SECONDS}
        self._uvicorn = uvicorn.Server(uvicorn.Config(app, port=0, timeout_graceful_shutdown=5, **options))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        until(lambda: self._uvicorn.started or not self._thread.is_alive())
        assert self._uvicorn.started, "The captured log has the cause."
        (listener,) = self._uvicorn.servers[0].sockets
        return self._connect(f"http://127.0.0.1:{listener.getsockname()[1]}")

    def _serve(self):
        _answering.set(self)
        self._uvicorn.run()

    def _keep(self, record):
        if _answering.get(self) is self:
            self._records.append(record)

    def logged(self, message):
        """The warnings and errors with this message."""
        return [record for record in self._records if record.getMessage() == message]

    def stop(self):
        if self.http:
            self.http.close()
        if self._thread:
            self._uvicorn.config.app.state.stopping = self._uvicorn.should_exit = True
            self._thread.join()
        logging.getLogger("shaining").removeHandler(self._handler)


class Server(Requests):
    """A process of its own, for benchmarks and for tests of the process, which take seconds longer for it.

    `settings` are those of the service. `lines` is what it has written to standard error.
    """

    def __init__(self, data_dir, env=None, **settings):
        self.data_dir = Path(data_dir)
        settings = {"data_dir": data_dir, "port": 0} | settings
        kept = ("SHAINING_CACHE_DIR",)
        self.env = {k: v for k, v in os.environ.items() if k in kept or not k.startswith("SHAINING_")}
        self.env |= {f"SHAINING_{name.upper()}": str(value) for name, value in settings.items()} | (env or {})
        self.lines = []
        self.process = self.http = None

    def launch(self):
        self.lines = []
        self.process = psutil.Popen(
            [sys.executable, "-m", "app"], env=self.env, cwd=ROOT, stderr=subprocess.PIPE, text=True
        )
        self._reader = threading.Thread(target=_read, args=[self.process.stderr, self.lines], daemon=True)
        self._reader.start()
        return self

    def start(self):
        self.launch()
        until(lambda: self.logged("listening") or self.process.poll() is not None)
        assert self.logged("listening"), "".join(self.lines)
        return self._connect(self.logged("listening")[0]["url"])

    def refusal(self):
        """What a server says that does not start."""
        assert self.launch().process.wait(PATIENCE_SECONDS) == 1
        self._reader.join()
        return "".join(self.lines)

    def logged(self, message):
        entries = (json.loads(line) for line in list(self.lines) if line.startswith("{"))
        return [entry for entry in entries if entry["message"] == message]

    def workers(self):
        return [child for child in self.process.children(recursive=True) if alive(child)]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Send SIGTERM, read `lines` to their end, and return the exit status."""
        if self.process is None:
            return None
        if self.process.poll() is None:
            self.process.terminate()
        try:
            return self.process.wait(PATIENCE_SECONDS)
        finally:
            if self.process.poll() is None:
                self.kill()
            self._reader.join(PATIENCE_SECONDS)
            if self.http:
                self.http.close()


def _read(pipe, lines):
    with pipe:
        lines.extend(pipe)


def _accepted(response):
    assert response.is_success, f"{response.status_code}: {response.text}"
    return response.json()
