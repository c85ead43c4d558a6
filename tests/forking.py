"""Worker processes that start at once, because they are forked from one that has loaded their code.

A new interpreter spends seconds on its imports, and the tests start hundreds of workers. A forked worker is
still a process of its own, and runs `shaining.execution.child` as any other does. The mark `fresh_workers`
gives a test new interpreters instead, as it needs for a limit of memory below the 350 MB that a forked worker
starts with. Any system but Linux gets new interpreters too.
"""

import ctypes
import gc
import os
import runpy
import subprocess
import sys
import tempfile
import threading
import time
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle

import psutil

from shaining.execution.worker import _ENVIRONMENT

_PR_SET_CHILD_SUBREAPER = 36
_PRELOADED = (
    "app.service",
    "autorank",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_svg",
    "matplotlib.figure",
    "scipy.stats",
    "shaining.logs.reading",
    "tests.service.plugins",
)


class Forked(psutil.Process):
    """What a `Worker` needs of `psutil.Popen`."""

    def poll(self):
        try:
            return self.wait(0)
        except psutil.TimeoutExpired:
            return None


class Template:
    """The process that workers are forked from. It starts when the first one is needed."""

    def __init__(self):
        self._lock = threading.Lock()
        self._process = None
        self._env = os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(_import_path())}

    def start_worker(self, worker):
        """Stands in for `Worker._start`."""
        ours, theirs = Pipe()
        with self._lock, theirs:
            if self._process is None:
                self._start()
            env = os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(_import_path())}
            self._orders.send((os.getcwd(), env, os.getpid(), worker._niceness))
            for descriptor in (theirs.fileno(), 2):
                send_handle(self._orders, descriptor, self._process.pid)
            worker._child = Forked(self._orders.recv()), ours

    def _start(self):
        # This process adopts each worker, and so can wait for it as for any child.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
        self._orders, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-P", "-m", __name__]
            self._process = subprocess.Popen(
                command, env=self._env, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, process_group=0
            )

    def close(self):
        if self._process is not None:
            self._orders.close()
            self._process.kill()
            self._process.wait()


def _import_path():
    return list(map(os.path.abspath, sys.path))


def _preload():
    import shaining
    from shaining.measuring.warming import warm_all
    from shaining.registry import Registry

    gc.disable()
    warm_all()
    for name in shaining.__all__:
        getattr(shaining, name)
    for name in _PRELOADED:
        import_module(name)
    # Each worker finds the plug-ins of its own import path, and the temporary folder of its own environment.
    for registry in (found for found in gc.get_objects() if type(found) is Registry):
        vars(registry).pop("_parts", None)
    tempfile.tempdir = None
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


def _fork_on_order(orders):
    """Returns only in a new worker, with what was ordered."""
    while True:
        order = orders.recv(), recv_handle(orders), recv_handle(orders)
        told, telling = Pipe(duplex=False)
        # The process in between ends at once, which hands the worker to the one that ordered it.
        if (between := os.fork()) == 0:
            if (worker := os.fork()) == 0:
                return order
            os.setpgid(worker, worker)
            telling.send(worker)
            os._exit(0)
        os.waitpid(between, 0)
        orders.send(told.recv())
        for descriptor in order[1:]:
            os.close(descriptor)


def _work(order, connection, errors):
    folder, env, parent, niceness = order
    os.dup2(errors, 2)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:] = env["PYTHONPATH"].split(os.pathsep)
    while os.getppid() != parent and psutil.pid_exists(parent):
        time.sleep(0.001)
    sys.argv[1:] = map(str, (connection, parent, niceness))
    sys.modules.pop("shaining.execution.child", None)
    runpy.run_module("shaining.execution.child", run_name="__main__")


if __name__ == "__main__":
    _preload()
    try:
        with Connection(os.dup(0)) as orders:
            ordered = _fork_on_order(orders)
    except (EOFError, ConnectionError):
        sys.exit()
    _work(*ordered)
