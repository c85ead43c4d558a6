"""The workers and the progress bar of one call."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from shaining.errors import InputError
from shaining.execution import Batch, Executor, LocalExecutor, calling
from shaining.measuring.warming import kernels_compiled, warm_all
from shaining.progress import Progress, Reporting, Step, reporter
from shaining.specs.study import Study
from shaining.studies.running import run
from shaining.studies.store import MemoryStore

Workers = int | Executor | None


class Session(NamedTuple):
    batch: Batch
    report: Callable[[Step], object]

    def finish(self, store: MemoryStore) -> Study:
        """A miner's first error becomes a warning, since the tables hold only its cause."""
        study = run(store, self.batch, self.report)
        for miner, error in store.errors.items():
            label = study.spec.labels[miner]
            warnings.warn(f"Some measurements of {label!r} are absent. The first: {error}", stacklevel=4)
        return study


@contextmanager
def session(workers: Workers, progress: Reporting) -> Iterator[Session]:
    """An executor that is given stays open. Otherwise the workers end with the call."""
    with ExitStack() as stack:
        report = stack.enter_context(reporter(progress))
        if isinstance(workers, int) and workers < 1:
            raise InputError("Set workers to 1 or more, or leave it out for one per core.")
        executor = stack.enter_context(LocalExecutor(workers)) if isinstance(workers, int | None) else workers
        batch = Batch(executor)
        if isinstance(executor, LocalExecutor) and not kernels_compiled():
            stage = "compiling kernels, once after installing"
            report(Progress(stage, 0, 1))
            batch.run(calling(warm_all))
            report(Progress(stage, 1, 1))
        yield Session(batch, report)
