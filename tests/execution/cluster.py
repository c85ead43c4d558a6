"""A real Dask scheduler and its workers, as processes on loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path


class Cluster:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"tcp://127.0.0.1:{self.port}"
        self.workers = []
        self._folder = folder
        self._started = []

    def start_scheduler(self):
        self.scheduler = self._dask("scheduler", "--port", str(self.port))

    def start_worker(self, threads=1):
        self.workers.append(self._dask("worker", self.address, "--nthreads", str(threads), "--no-nanny"))

    def _dask(self, *arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        own = {"PYTHONPATH": str(Path(__file__).parents[2]), "DASK_TEMPORARY_DIRECTORY": str(self._folder)}
        command = [sys.executable, "-m", "dask", *arguments, *loopback]
        process = subprocess.Popen(command, cwd=self._folder, env=os.environ | own, stderr=subprocess.DEVNULL)
        self._started.append(process)
        return process

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.wait()
