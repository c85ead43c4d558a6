"""A real server process on a free loopback port, for tests and benchmarks."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from shaining.client.connection import LIMITS

ROOT = Path(__file__).resolve().parents[2]
ENDED = ("succeeded", "failed", "cancelled")


def until(condition, seconds=120, pause=0.03):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(pause)
    return value


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Server:
    """`settings` are those of the service. `lines` is what it has written to standard error."""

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
        self.url = self.logged("listening")[0]["url"]
        if self.http:
            self.http.close()
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False, limits=LIMITS)
        self.http.get("/healthz").raise_for_status()
        return self

    def refusal(self):
        """What a server says that does not start."""
        assert self.launch().process.wait(60) == 1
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
        """SIGTERM, and the exit status."""
        if self.process.poll() is None:
            self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            if self.process.poll() is None:
                self.kill()
            if self.http:
                self.http.close()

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

    def ended(self, job, seconds=240):
        return until(lambda: (now := self.get(job["url"]))["status"] in ENDED and now, seconds)

    def run(self, url, body=None, **options):
        """Post a job, and return it once it has succeeded."""
        job = self.ended(self.post(url, body, **options))
        assert job["status"] == "succeeded", job["error"]
        return job


def _read(pipe, lines):
    with pipe:
        lines.extend(pipe)


def _accepted(response):
    assert response.is_success, f"{response.status_code}: {response.text}"
    return response.json()
