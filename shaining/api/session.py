"""The workers and the progress bar of one call."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from shaining.errors import InputError
from shaining.execution import Batch, Executor, LocalExecutor, calling
from shaining.measuring.warming import kernels_compiled, warm_all
from shaining.progress import Progress, Reporting, reporter
from shaining.studies.running import Report

Workers = int | Executor | None


class Session(NamedTuple):
    batch: Batch
    report: Report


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
