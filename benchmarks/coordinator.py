"""How many workers one server feeds, locally and on Dask: python -m benchmarks.coordinator [WORKERS [LOGS]]

Measuring is a simulation. The run loop, the database, the executors and Dask are real, but the workers only
wait for as long as a measurement takes, and answer with made-up values. Generating is real, on one worker.
"""

import gc
import os
import random
import sys
import time
from contextlib import closing
from importlib import import_module
from multiprocessing import Pipe
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import psutil

from app.jobs.journal import Journal
from app.jobs.store import DatabaseStore
from app.storage.database import Database
from app.storage.jobs import add_job
from app.storage.tables import JobRow
from shaining.execution import Batch, LocalExecutor, Worker, bundle, child
from shaining.generators import generate
from shaining.measuring import trials
from shaining.measuring.trials import Measurement
from shaining.specs.sample import Sample
from shaining.studies.kinds import resolve
from shaining.studies.run_loop import run
from shaining.studies.store import Measured
from tests.execution.cluster import Cluster
from tests.forking import Forked
from tests.pacing import until

TASK_SECONDS = 0.016
TARGET = 250


def waited(tasks):
    time.sleep(TASK_SECONDS * len(tasks))
    return [
        Measured(logs, miner, Measurement({m.name: random.random() for m in trial.metrics}, mined=True))
        for logs, miner, trial in (task.args for task in tasks)
    ]


def wait_inside(tasks, prepared, *_):
    """Stand in for the part of a bundle that runs in a local worker's process."""
    return waited(tasks), prepared


def wait_alone(trial, _):
    """Stand in for the steps of a trial that travels alone, as the first ones do."""
    time.sleep(TASK_SECONDS)
    yield Measurement(mined=True)
    yield from (Measurement({metric.name: random.random()}) for metric in trial.metrics)


def only_wait_on_dask():
    """Have this Dask worker's threads wait themselves, without a process each."""
    bundle.Bundle.__call__ = lambda self, _: bundle.Finished(
        waited(self.tasks), TASK_SECONDS * len(self.tasks)
    )


def cpu(process):
    return sum(process.cpu_times()[:2])


def measure(spec, drawn, n_logs, executor, processes):
    """Run a study on a new database, and return seconds per task.

    They are the CPU time of each process, the time of the whole run, and that of its middle eight tenths.
    """
    n_tasks, marks = n_logs * len(spec.miners), []

    def report(progress):
        journal.progress(progress)
        if progress.done in (n_tasks // 10, 9 * n_tasks // 10):
            marks.append(time.monotonic())

    logs = [drawn.logs[at % len(drawn.logs)]._replace(log_id=f"{at:016x}") for at in range(n_logs)]
    with TemporaryDirectory() as folder, closing(Database(Path(folder))) as database:
        with database.write() as session:
            add_job(session, job := JobRow(type="study", request=spec.model_dump(mode="json")), {})
        with Journal(database, job, Batch(executor)) as journal:
            store = DatabaseStore(journal)
            store.save_sample(Sample(logs, np.zeros(n_logs, np.int32), np.arange(n_logs, dtype=np.int32)))
            before = np.array([*map(cpu, processes), time.monotonic()])
            study = run(store, journal.batch, report)
        spent = [*map(cpu, processes), time.monotonic()] - before
        np.testing.assert_array_equal(store.load().values, study.values)
    assert not study.partial
    return *spent / n_tasks, (marks[1] - marks[0]) / (0.8 * n_tasks)


def simulate(named, executor, spec, drawn, n_logs):
    processes = named.values()
    measure(spec, drawn, executor.workers, executor, processes)  # starts the workers
    *costs, whole, middle = measure(spec, drawn, n_logs, executor, processes)
    for name, cost in zip(named, costs, strict=True):
        print(f"{name:20} {1e6 * cost:4.0f} µs per task, enough for {TASK_SECONDS / cost:.0f} workers")
    for span, seconds in {"from the start to the end": whole, "in the middle eight tenths": middle}.items():
        print(f"{'':20} {TASK_SECONDS / seconds:.0f} of {executor.workers} were busy {span}")


def generating(executor, spec):
    """Return the workers' CPU time per CPU time of this process, while a study generates."""
    here = psutil.Process()
    before = cpu(here), sum(map(cpu, here.children()))
    list(generate(spec, Batch(executor)))
    return (sum(map(cpu, here.children())) - before[1]) / (cpu(here) - before[0])


def forked_workers(n):
    """Start processes at once that would take minutes as new interpreters. Each is a pair for a `Worker`."""
    gc.freeze()
    children = []
    for _ in range(n):
        ours, theirs = Pipe()
        if not (pid := os.fork()):
            for connection in (ours, *(other for _, other in children)):
                connection.close()
            try:
                child.serve(theirs)
            finally:
                os._exit(0)
        os.setpgid(pid, pid)
        theirs.close()
        children.append((Forked(pid), ours))
    gc.unfreeze()
    return children


def locally(workers, *study):
    children = forked_workers(workers)
    with (
        patch.object(Worker, "_start", lambda worker: setattr(worker, "_child", children.pop())),
        patch.object(bundle, "_run_inside", wait_inside),
        patch.multiple(trials, _steps=wait_alone, _warm_ups=lambda _: {}),
        LocalExecutor(workers) as executor,
    ):
        simulate({"local, the server": psutil.Process()}, executor, *study)


def on_dask(workers, *study):
    from distributed import Client

    from shaining.execution.dask import DaskExecutor

    with TemporaryDirectory() as folder, Cluster(folder) as cluster:
        cluster.start_scheduler()
        for threads in np.array_split(range(workers), min(workers, 2)):
            cluster.start_worker(len(threads))
        with DaskExecutor(cluster.address) as executor, Client(cluster.address) as client:
            until(lambda: executor.workers == workers)
            client.run(only_wait_on_dask)
            scheduler = psutil.Process(cluster.scheduler.pid)
            simulate(
                {"Dask, the server": psutil.Process(), "Dask, the scheduler": scheduler}, executor, *study
            )


def main(workers=TARGET, n_logs=60_000):
    sys.setswitchinterval(0.001)  # as in the server
    spec = resolve({"features": {"nusa": [1]}, "base_sample": 1000})
    with LocalExecutor(1) as executor:
        *_, drawn = generate(spec, Batch(executor))
        print(f"Generating the preset quick feeds {generating(executor, resolve('quick')):.0f} workers")
    print(
        f"{n_logs * len(spec.miners):,} measurements of {1000 * TASK_SECONDS:.0f} ms, target {TARGET} workers"
    )
    locally(workers, spec, drawn, n_logs)
    on_dask(workers, spec, drawn, n_logs)


if __name__ == "__main__":
    # By its name, so that the workers get the stand-ins as they get any function.
    import_module("benchmarks.coordinator").main(*map(int, sys.argv[1:]))
