import asyncio
import math
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client

from shaining import run_study
from shaining.errors import InputError
from shaining.execution import Batch, Cancelled, Limits, LocalExecutor
from shaining.execution.bundle import Bundle
from shaining.execution.dask import DaskExecutor
from shaining.execution.dispatch import Dispatch
from shaining.logs import Log
from shaining.measuring.trials import Trial, measure
from shaining.metrics import Metric
from shaining.miners import Miner
from tests.execution import work
from tests.execution.cluster import Cluster
from tests.pacing import PATIENCE_SECONDS, hang, until

pytestmark = pytest.mark.fresh_workers

KINDS = ["local", pytest.param("dask", marks=pytest.mark.slow)]
LOG = Log.from_traces(["ab", "ab", "b"])
STUDY = {
    "features": {"tlv": [2, 10], "nusa": [1, 2]},
    "miners": [work.keep],
    "metrics": [work.cases],
    "base_sample": 10,
    "progress": False,
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.start_scheduler()
        cluster.start_worker()
        cluster.start_worker()
        yield cluster


@pytest.fixture(scope="module")
def local():
    with LocalExecutor(2) as executor:
        yield executor


@pytest.fixture(scope="module")
def dask(cluster):
    with DaskExecutor(cluster.address) as executor:
        until(lambda: executor.workers == 2)
        yield executor


@pytest.fixture(params=KINDS)
def executor(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=[False, True], ids=["alone", "bundled"])
def bundled(request):
    if request.param:
        request.getfixturevalue("full_bundles")
    return request.param


@pytest.fixture
def full_bundles(monkeypatch):
    """Tasks travel in bundles of up to eight from the start, however quick they are."""
    monkeypatch.setattr(Dispatch, "_size", lambda _: 8)


def task(function, *arguments):
    return partial(work.call, partial(function, *arguments))


def signed(folder, n=1):
    until(lambda: len(os.listdir(folder)) >= n)
    return [psutil.Process(int(name)) for name in os.listdir(folder)]


def ended(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def test_results_can_come_in_the_order_of_their_tasks(executor, bundled):
    results = Batch(executor).map((task(math.factorial, n) for n in range(60)), ordered=True, bundled=bundled)
    assert list(results) == [math.factorial(n) for n in range(60)]


@pytest.mark.parametrize(("failing", "error"), [((int, "x"), ValueError), ((os.stat, ""), FileNotFoundError)])
def test_an_error_in_a_task_reaches_the_caller(executor, bundled, failing, error):
    results = Batch(executor).map([task(abs, -1)] * 17 + [task(*failing)], ordered=True, bundled=bundled)
    assert list(islice(results, 17)) == [1] * 17
    with pytest.raises(error):
        next(results)


@pytest.mark.parametrize(
    ("fault", "limits", "causes"),
    [
        (hang, Limits(seconds=0.5), ("timeout", "timeout")),
        (work.eat_memory, Limits(memory_mb=450), ("memory", "memory")),
        (work.segfault, Limits(), ("miner_error", "metric_error")),
    ],
)
@pytest.mark.parametrize("size", [1, 5], ids=["alone", "bundled"])
def test_a_fault_in_c_costs_one_measurement(executor, fault, limits, causes, size, tmp_path):
    good, cases = Miner("good", work.keep), Metric("cases", work.cases)
    signing = Metric("signing", partial(work.signed_cases, tmp_path))
    trials = [
        Trial(LOG, good, [signing]),
        Trial(LOG, Miner("bad", fault), [cases], limits=limits),
        Trial(LOG, good, [signing], limits=limits),
        Trial(LOG, good, [signing, Metric("bad", fault), cases], limits=limits),
        Trial(LOG, good, [signing]),
    ]
    results = []
    # One bundle at a time, since each stops the clock of the whole process that supervises it.
    while tasks := [partial(measure, trial) for trial in trials[len(results) :][:size]]:
        results += Batch(executor).run(partial(work.on_stopped_clock, Bundle(tasks, 600))).outcomes
    assert [result.outcomes for result in results] == [
        {"signing": 3},
        {"cases": causes[0]},
        {"signing": 3},
        {"signing": 3, "bad": causes[1], "cases": 3},
        {"signing": 3},
    ]
    assert (tmp_path / "calls").read_text() == "....", "Nothing that had ended runs again."


def test_the_tasks_before_and_behind_a_slow_one_do_not_wait_for_it(executor, full_bundles, tmp_path):
    tasks = [task(abs, -n) for n in range(48)]
    tasks[3] = task(work.sign_and_hang, tmp_path)
    with closing(Batch(executor).map(tasks, bundled=True)) as results:
        assert sorted(islice(results, 47)) == [n for n in range(48) if n != 3]
        children = signed(tmp_path)
    assert until(lambda: ended(children)) and len(os.listdir(tmp_path)) == 1


def test_a_task_does_not_see_what_another_of_its_bundle_has_changed(executor):
    assert Batch(executor).run(Bundle([task(work.last_of, [1, 2, 3])] * 3, 600)).outcomes == [3, 3, 3]


def test_bundles_travel_although_both_sides_have_set_a_default_timeout_for_sockets():
    before, large = socket.getdefaulttimeout(), bytes(8 << 20)
    with LocalExecutor(1) as executor:
        batch = Batch(executor)
        batch.run(task(socket.setdefaulttimeout, 600))
        child = batch.run(task(os.getpid))
        socket.setdefaulttimeout(600)
        try:
            future = executor.submit(Bundle([task(bytes, large), task(os.getpid)], 600))
            assert future.result(PATIENCE_SECONDS).outcomes == [large, child]
        finally:
            socket.setdefaulttimeout(before)


def test_a_bundle_goes_on_when_its_process_is_killed(executor, full_bundles, tmp_path):
    tasks = [task(abs, -1)] * 48
    tasks[3] = task(work.hang_only_the_first_time, tmp_path)
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(list, Batch(executor).map(tasks, ordered=True, bundled=True))
        signed(tmp_path)[0].kill()
        assert job.result(PATIENCE_SECONDS) == [1] * 3 + ["finished"] + [1] * 44


def test_cancelling_kills_what_runs_and_frees_the_workers(executor, bundled, tmp_path):
    batch = Batch(executor)
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(list, batch.map([task(work.sign_and_hang, tmp_path)] * 20, bundled=bundled))
        try:
            children = signed(tmp_path, 2)
        finally:
            batch.cancel()
        with pytest.raises(Cancelled):
            job.result()
    until(lambda: ended(children))
    assert list(Batch(executor).map([task(abs, -1)] * 6)) == [1] * 6


def test_work_starts_again_when_its_process_is_killed(executor, tmp_path):
    future = executor.submit(task(work.hang_only_the_first_time, tmp_path))
    signed(tmp_path)[0].kill()
    assert future.result(PATIENCE_SECONDS) == "finished"


@pytest.mark.parametrize("kind", KINDS)
def test_no_work_outlives_a_killed_coordinator(kind, request, tmp_path):
    address = request.getfixturevalue("cluster").address if kind == "dask" else None
    opening = {
        "local": "from shaining.execution import LocalExecutor; executor = LocalExecutor(1)",
        "dask": f"from shaining.execution.dask import DaskExecutor as D; executor = D({address!r})",
    }
    script = f"""{opening[kind]}
from functools import partial
from tests.execution import work
executor.submit(partial(work.call, partial(work.sign_and_hang, {str(tmp_path)!r}))).result()"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[2]) as coordinator:
        try:
            children = signed(tmp_path)
        finally:
            coordinator.kill()
    assert until(lambda: ended(children))


@pytest.mark.slow
def test_a_task_runs_again_when_its_dask_worker_is_killed(dask, cluster, tmp_path):
    until(lambda: dask.workers == 2)
    future = dask.submit(task(work.hang_only_the_first_time, tmp_path))
    (child,) = signed(tmp_path)
    (host,) = [worker for worker in cluster.workers if worker.pid == child.ppid()]
    host.kill()
    cluster.start_worker()
    assert future.result(PATIENCE_SECONDS) == "finished"
    assert len(os.listdir(tmp_path)) == 2
    assert until(lambda: ended([child]))


@pytest.mark.slow
def test_the_default_miners_score_the_same_in_bundles_as_alone(executor, local, monkeypatch):
    request = {"features": {"nusa": [1, 2]}, "base_sample": 30, "progress": False}
    monkeypatch.setattr(Dispatch, "_size", lambda _: 1)
    alone = run_study(**request, workers=local).study
    sizes, launch = [], Dispatch._launch
    monkeypatch.setattr(Dispatch, "_size", lambda _: 8)
    monkeypatch.setattr(
        Dispatch,
        "_launch",
        lambda self, parcel: sizes.append(len(parcel.tasks) * self._bundled) or launch(self, parcel),
    )
    found = run_study(**request, workers=executor).study
    assert max(sizes) == 8
    untimed = np.array(found.spec.metrics) != "exec_time"
    np.testing.assert_array_equal(found.states, alone.states)
    np.testing.assert_array_equal(found.values[..., untimed], alone.values[..., untimed])
    assert np.isfinite(found.values).mean() > 0.5


def twice(task, worker):
    task(worker)
    return task(worker)


@pytest.mark.slow
def test_a_study_on_dask_equals_a_local_one_despite_a_killed_worker_and_repeated_tasks(
    local, dask, cluster, monkeypatch, full_bundles
):
    expected = run_study(**STUDY, workers=local).study
    until(lambda: dask.workers == 2)
    victim = next(worker for worker in cluster.workers if worker.poll() is None)
    submit = dask.submit
    monkeypatch.setattr(dask, "submit", lambda task, **options: submit(partial(twice, task), **options))

    def kill_midway(progress):
        if progress.stage == "measuring" and progress.done > 2:
            victim.kill()

    found = run_study(**STUDY | {"progress": kill_midway}, workers=dask).study
    assert victim.wait(PATIENCE_SECONDS) < 0
    assert found.sample.logs == expected.sample.logs
    assert not np.isnan(found.values).any()
    np.testing.assert_array_equal(found.utilities().value, expected.utilities().value)


@pytest.mark.slow
def test_tasks_wait_for_an_absent_scheduler_and_outlast_its_loss(tmp_path):
    (folder := tmp_path / "signatures").mkdir()
    with Cluster(tmp_path) as cluster, DaskExecutor(cluster.address) as executor:
        future = executor.submit(task(work.hang_only_the_first_time, folder))
        assert f"{cluster.address} does not answer" in executor.status
        assert executor.workers == 0
        cluster.start_scheduler()
        until(lambda: "has no workers" in executor.status)
        assert not future.done()
        cluster.start_worker()
        children = signed(folder)
        cluster.scheduler.kill()
        until(lambda: "does not answer" in executor.status and ended(children))
        cluster.start_scheduler()
        cluster.start_worker()
        assert future.result(PATIENCE_SECONDS) == "finished"


def test_closing_drops_the_tasks_that_wait_for_a_scheduler(tmp_path):
    with DaskExecutor(Cluster(tmp_path).address) as executor:
        future = executor.submit(task(abs, 1))
    assert future.cancelled()
    with pytest.raises(RuntimeError, match="closed"):
        executor.submit(task(abs, 1))


def closes(executor):
    closing = threading.Thread(target=executor.close, daemon=True)
    closing.start()
    closing.join(PATIENCE_SECONDS)
    return not closing.is_alive()


@pytest.mark.slow
def test_closing_ends_while_the_client_of_a_lost_scheduler_is_being_closed(tmp_path, monkeypatch):
    waiting, wait = threading.Event(), Client._wait_for_handle_report_task

    def signalling(client, fast=False):
        # Here Dask waits two seconds for its own attempts to reconnect, and swallows a cancellation.
        asyncio.get_running_loop().call_later(0.2, waiting.set)
        return wait(client, fast)

    with Cluster(tmp_path) as cluster:
        cluster.start_scheduler()
        executor = DaskExecutor(cluster.address)
        until(lambda: "has no workers" in executor.status)
        monkeypatch.setattr(Client, "_wait_for_handle_report_task", signalling)
    assert waiting.wait(PATIENCE_SECONDS)
    assert closes(executor)


@pytest.mark.slow
def test_the_executor_connects_again_after_its_client_has_given_up(cluster, monkeypatch):
    nthreads, refusals = Client.nthreads, [RuntimeError("ConnectionPool is closed")]

    def refusing_once(client):
        if refusals:
            raise refusals.pop()
        return nthreads(client)

    monkeypatch.setattr(Client, "nthreads", refusing_once)
    with DaskExecutor(cluster.address) as executor:
        assert executor.submit(task(abs, -1)).result(PATIENCE_SECONDS) == 1


@pytest.mark.parametrize("address", ["127.0.0.1", "nonsense://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_a_malformed_scheduler_address_is_refused(address):
    with pytest.raises(InputError, match="tcp://host:port"):
        DaskExecutor(address)
