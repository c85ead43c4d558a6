"""The service's worker processes: those that jobs share, and the desk, which serves requests."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TypeVar

from app.settings import Settings
from shaining.errors import InputError, LimitError
from shaining.execution import Batch, Executor, Limits, LocalExecutor, Worker, WorkerFailure
from shaining.features import compute_features
from shaining.generators import build_log
from shaining.logs import Log
from shaining.measuring.warming import kernels_compiled, warm_all, warm_generator
from shaining.specs.sample import LogSource

Result = TypeVar("Result")

logger = logging.getLogger("shaining.workers")


class Workers:
    """The desk is local and apart, so an upload waits neither for a hung miner nor for a cluster."""

    def __init__(self, settings: Settings) -> None:
        self._scheduler = settings.dask_scheduler
        self._limits = Limits(seconds=settings.request_seconds, memory_mb=settings.request_memory_mb)
        self.executor = _executor(settings)
        self.desk = LocalExecutor(1)
        self.compiled = threading.Event()
        self.warm = threading.Event()
        if not settings.warm_up or self._scheduler or kernels_compiled():
            self.compiled.set()
        if not settings.warm_up:
            self.warm.set()

    @property
    def obstacle(self) -> str | None:
        if not self.compiled.is_set():
            return "The server is compiling its kernels, as it does once after installing. Give it a minute."
        # Only a cluster can be without workers, and it says why.
        return None if self.executor.workers else getattr(self.executor, "status", None)

    def call(self, function: Callable[[], Result]) -> Result:
        """Do a request's heavy work at the desk, under the limits for requests."""
        try:
            return Batch(self.desk, urgent=True).run(lambda worker: worker.call(function, self._limits))
        except WorkerFailure as failure:
            if failure.cause == "crash":
                raise InputError(f"This input cannot be processed, and may be damaged. {failure}") from None
            setting = "SECONDS" if failure.cause == "timeout" else "MEMORY_MB"
            raise LimitError(f"{failure} Send less, or raise SHAINING_REQUEST_{setting}.") from None

    def built(self, source: LogSource) -> Log:
        return source if isinstance(source, Log) else self.call(partial(build_log, source))

    def close(self) -> None:
        self.executor.close()
        self.desk.close()

    def warm_up(self) -> None:
        """Have each process load its code now, so that the first job is quick."""
        # A closed executor refuses tasks: the service stopped before it was warm.
        with suppress(RuntimeError):
            if not self.compiled.is_set():
                # One process compiles, and the others then load its work.
                logger.info("compiling kernels")
                wait([self.executor.submit(partial(_run, warm_all))])
                self.compiled.set()
            futures = [self.desk.submit(partial(_run, _warm_desk))]
            if not self._scheduler:
                # Each takes seconds, so each lands on its own process, the spare one included.
                tasks = [partial(_run, warm_all)] * (self.executor.workers + 1)
                futures += [self.executor.submit(task, urgent=True) for task in tasks]
            wait(futures)
            logger.info("workers are warm")
        self.warm.set()


def _executor(settings: Settings) -> Executor:
    if settings.dask_scheduler:
        from shaining.execution.dask import DaskExecutor

        return DaskExecutor(settings.dask_scheduler)
    return LocalExecutor(settings.workers)


def _run(function: Callable[[], None], worker: Worker) -> None:
    try:
        worker.call(function)
    except Exception:
        if not worker.aborted:
            logger.warning("warming up failed", exc_info=True)


def _warm_desk() -> None:
    import_module("shaining.logs.reading")
    compute_features(Log.from_traces(["ab"]))
    warm_generator()
