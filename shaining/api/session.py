"""The workers and the progress bar of one call, and how the call runs a study with them."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from shaining.errors import InputError
from shaining.execution import Batch, Executor, LocalExecutor, calling
from shaining.measuring.warming import can_keep_kernels, kernels_compiled, warm_all
from shaining.progress import Progress, Reporting, StageProgress, reporter
from shaining.specs.study import Study
from shaining.studies.run_loop import run
from shaining.studies.store import MemoryStore, first_errors

Workers = int | Executor | None


class Session(NamedTuple):
    batch: Batch
    report: Callable[[StageProgress], object]

    def finish(self, store: MemoryStore) -> Study:
        """Run a study to its end. A miner's first error becomes a warning, since tables hold only causes."""
        study = run(store, self.batch, self.report)
        for line in first_errors(store.failures):
            warnings.warn(line, stacklevel=5)
        return study


@contextmanager
def session(workers: Workers, progress: Reporting) -> Iterator[Session]:
    """Start the workers and the bar, which end with the call. An executor that is given stays open."""
    with ExitStack() as stack:
        report = stack.enter_context(reporter(progress))
        if isinstance(workers, int) and workers < 1:
            raise InputError("Set workers to 1 or more, or leave it out for one per core.")
        executor = stack.enter_context(LocalExecutor(workers)) if isinstance(workers, int | None) else workers
        batch = Batch(executor)
        if isinstance(executor, LocalExecutor) and not kernels_compiled() and can_keep_kernels():
            stage = "compiling kernels, once after installing"
            report(Progress(stage, 0, 1))
            batch.run(calling(warm_all))
            report(Progress(stage, 1, 1))
        yield Session(batch, report)
