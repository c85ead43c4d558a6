"""The service's worker processes: those that jobs share, and the pools that serve requests."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from importlib import import_module

from app.settings import Settings
from app.workers.request_pool import RequestPool
from shaining.execution import Executor, Limits, LocalExecutor, Worker
from shaining.features.worker_tasks import warm_features
from shaining.generators import build_log
from shaining.logs import Log
from shaining.measuring.warming import can_keep_kernels, kernels_compiled, warm_all, warm_generator
from shaining.specs.sample import LogSource

_COMPILING = "The server is compiling its kernels, as it does once after installing. Give it a minute."
_COMPILING_AT_EACH_START = (
    "Each worker is compiling the kernels, as at each start while the cache folder cannot be written. "
    "Give it a few minutes, or set SHAINING_CACHE_DIR to another folder."
)

logger = logging.getLogger("shaining.workers")


class Workers:
    """All worker processes. Requests have local pools, so an upload or a page never waits for a miner."""

    def __init__(self, settings: Settings) -> None:
        self._scheduler = settings.dask_scheduler
        limits = Limits(seconds=settings.request_seconds, memory_mb=settings.request_memory_mb)
        self.executor = executor_for(settings)
        # For files, logs and models.
        self.inputs = RequestPool(limits, niceness=3, spares=1)
        # For pages of long tables. It is one process, so that each study is loaded once.
        self.pages = RequestPool(limits, niceness=0, spares=0)
        # For summaries, figures and reports. A study that ends takes two of the three.
        self.analyses = RequestPool(limits, niceness=3, spares=2)
        # For long downloads, which hold their process for as long as the client reads.
        self.downloads = RequestPool(limits, niceness=3, spares=2)
        self._keeps_kernels = can_keep_kernels()
        self.compiled = threading.Event()
        self.warm = threading.Event()
        if not settings.warm_up or self._scheduler or kernels_compiled():
            self.compiled.set()
        if not settings.warm_up:
            self.warm.set()

    @property
    def obstacle(self) -> str | None:
        if not self.compiled.is_set():
            return _COMPILING if self._keeps_kernels else _COMPILING_AT_EACH_START
        # Only a cluster can be without workers, and it says why.
        return None if self.executor.workers else getattr(self.executor, "status", None)

    def built(self, source: LogSource) -> Log:
        return source if isinstance(source, Log) else self.inputs.call(partial(build_log, source))

    def close(self) -> None:
        for pool in (self.inputs, self.pages, self.analyses, self.downloads):
            pool.executor.close()
        self.executor.close()

    def warm_up(self, for_pages: Sequence[Callable[[], None]] = ()) -> None:
        """Have each process load its code now, so that the first job is quick."""
        # A closed executor refuses tasks: the service stopped before it was warm.
        with suppress(RuntimeError):
            futures = [self.pages.executor.submit(partial(_warm, step)) for step in (_warm_pages, *for_pages)]
            futures.append(self.analyses.executor.submit(partial(_warm, _warm_analyses)))
            if not self.compiled.is_set() and not self._keeps_kernels:
                logger.warning("compiling kernels that cannot be saved: set SHAINING_CACHE_DIR")
            elif not self.compiled.is_set():
                # One process compiles, and the others then load its work.
                logger.info("compiling kernels")
                wait([self.executor.submit(partial(_warm, warm_all))])
                self.compiled.set()
            futures.append(self.inputs.executor.submit(partial(_warm, _warm_inputs)))
            if not self._scheduler:
                # Each takes seconds, so each lands on its own process.
                tasks = [partial(_warm, warm_all)] * self.executor.workers
                futures += [self.executor.submit(task) for task in tasks]
            wait(futures)
            self.compiled.set()
            logger.info("workers are warm")
        self.warm.set()


def executor_for(settings: Settings) -> Executor:
    if settings.dask_scheduler:
        from shaining.execution.dask import DaskExecutor

        return DaskExecutor(settings.dask_scheduler)
    return LocalExecutor(settings.workers)


def _warm(function: Callable[[], None], worker: Worker) -> None:
    try:
        worker.call(function)
    except Exception:
        if not worker.aborted:
            logger.warning("warming up failed", exc_info=True)


def _warm_inputs() -> None:
    import_module("shaining.logs.reading")
    warm_features()
    warm_generator()


def _warm_pages() -> None:
    import_module("app.results.tasks")


def _warm_analyses() -> None:
    _warm_pages()
    import_module("scipy.stats")
