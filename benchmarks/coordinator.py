"""The CPU time that coordinating one measurement costs, locally and on Dask: python -m benchmarks.coordinator

The tasks are real trials of generated logs with a miner that does nothing. Storing results is not counted.
"""

import tempfile

import psutil

from benchmarks.explain import cpu_seconds
from shaining.execution import Batch, LocalExecutor
from shaining.execution.dask import DaskExecutor
from shaining.generators import generate
from shaining.metrics import METRICS, Metric
from shaining.miners import MINERS, Miner
from shaining.specs.study import Study
from shaining.studies.kinds import resolve
from shaining.studies.run_loop import run
from shaining.studies.store import MemoryStore
from tests.execution.cluster import Cluster
from tests.pacing import until

TASKS = 1000


def cost(spec, sample, executor, processes):
    """Per task, the CPU seconds of each process."""
    started = [sum(process.cpu_times()[:2]) for process in processes]
    run(MemoryStore(Study.unmeasured(spec, sample)), Batch(executor), lambda _: None)
    n = len(sample.positions_by_id())
    return [(sum(p.cpu_times()[:2]) - before) / n for p, before in zip(processes, started, strict=True)]


def mean_task(executor):
    """The CPU seconds of a measurement with the default miners and metrics."""
    spec = resolve("quick")
    *_, sample = generate(spec, Batch(executor))
    ends = []
    run(MemoryStore(Study.unmeasured(spec, sample)), Batch(executor), lambda _: ends.append(cpu_seconds()))
    # The first ones wait for imports.
    return (ends[-1] - ends[30]) / len(ends[31:])


def main():
    MINERS.register(Miner("idle", lambda log: None))
    metrics = [METRICS.register(Metric(f"zero{n}", lambda run: 0)).name for n in range(7)]
    spec = resolve({"features": {"nusa": [1]}, "miners": ["idle"], "metrics": metrics, "base_sample": TASKS})
    with LocalExecutor() as executor:
        seconds = mean_task(executor)
        *_, sample = generate(spec, Batch(executor))
        costs = {"local, the server": cost(spec, sample, executor, [psutil.Process()])[0]}
    with tempfile.TemporaryDirectory() as folder, Cluster(folder) as cluster:
        cluster.start_scheduler()
        # Many threads, as the cost could grow with the tasks in flight.
        cluster.start_worker(4)
        cluster.start_worker(4)
        with DaskExecutor(cluster.address) as executor:
            until(lambda: executor.workers == 8)
            processes = [psutil.Process(), psutil.Process(cluster.scheduler.pid)]
            costs["Dask, the server"], costs["Dask, the scheduler"] = cost(spec, sample, executor, processes)
    print(f"A measurement of the preset quick takes {1000 * seconds:.0f} ms.")
    for name, each in costs.items():
        print(f"{name:20} {1000 * each:5.2f} ms per task, so it feeds about {seconds / each:.0f} workers")


if __name__ == "__main__":
    main()
