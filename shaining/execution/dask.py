"""Tasks on a Dask cluster. Each thread of a Dask worker supervises one process, as a local thread does."""

import asyncio
import pickle
import threading
from collections.abc import Collection
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from typing import Any, Self
from uuid import uuid4

import cloudpickle
from distributed import Client, KilledWorker, get_worker
from distributed.comm import get_address_host_port
from distributed.core import Status

from shaining import __version__
from shaining.errors import InputError
from shaining.execution.worker import Aborted, HandIn, Result, Task, Worker

_POLL_SECONDS = 0.5
_CONNECT_SECONDS = 5
# None of these is the task's fault: its own work runs in a child, whose death it reports as a result.
_LOST = (KilledWorker, CancelledError, OSError)
# The events that say that a task has handed something in.
_TOPIC = "shaining"


class DaskExecutor:
    """An executor that connects in the background, and again if the scheduler is lost. Tasks wait for it."""

    def __init__(self, address: str) -> None:
        try:
            get_address_host_port(address)
        except (ValueError, NotImplementedError):
            raise InputError(
                f"{address!r} is no address of a Dask scheduler. Write tcp://host:port."
            ) from None
        self.address = address
        self._client: Client | None = None
        self._threads = 0
        self._closed = False
        self._hand_ins: dict[str, HandIn] = {}
        self._fetching: set[asyncio.Task[None]] = set()
        self._connected, self._stopping = asyncio.Event(), asyncio.Event()
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = runner.get_loop()
        self._thread = threading.Thread(target=self._serve, args=[runner], daemon=True)
        self._thread.start()

    @property
    def workers(self) -> int:
        return self._threads

    @property
    def status(self) -> str:
        scheduler = f"The Dask scheduler at {self.address}"
        if self._client is None:
            return f"{scheduler} does not answer. Start it, or check the address. Tasks wait until it does."
        if not self._threads:
            return f"{scheduler} has no workers. Start some with `dask worker`. Tasks wait until it has."
        return f"{scheduler} runs {self._threads} tasks at once."

    def submit(
        self, task: Task[Result], urgent: bool = False, hand_in: HandIn | None = None
    ) -> Future[Result]:
        """Queue a task. An urgent one takes the next thread that is free."""
        if self._closed:
            raise RuntimeError("The executor is closed.")
        return asyncio.run_coroutine_threadsafe(
            self._run_remotely(cloudpickle.dumps(task), urgent, hand_in), self._loop
        )

    def abort(self, futures: Collection[Future[Any]]) -> None:
        for future in futures:
            future.cancel()

    def close(self) -> None:
        """Disconnect from the cluster, which keeps its idle processes warm for the next executor."""
        if not self._closed:
            self._closed = True
            self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _serve(self, runner: asyncio.Runner) -> None:
        with runner:
            runner.run(self._work_until_stopped())

    async def _work_until_stopped(self) -> None:
        connection = asyncio.create_task(self._stay_connected())
        await self._stopping.wait()
        # Dask swallows a cancellation in places, such as while it closes a client, so one is not enough.
        # The first round leaves a client the time to tell its scheduler that it goes.
        tasks: set[asyncio.Task[Any]] = {connection}
        while tasks:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=_POLL_SECONDS)
            tasks = asyncio.all_tasks() - {asyncio.current_task()}

    async def _stay_connected(self) -> None:
        while not self._closed:
            client = Client(self.address, asynchronous=True, set_as_default=False, timeout=_CONNECT_SECONDS)
            try:
                # A client that has given up on its scheduler refuses calls with a RuntimeError.
                with suppress(OSError, RuntimeError):
                    await client
                    client.subscribe_topic(_TOPIC, partial(self._on_event, client))
                    while client.status == "running":
                        self._threads = sum((await client.nthreads()).values())
                        self._client = client
                        self._connected.set()
                        await asyncio.sleep(_POLL_SECONDS)
            finally:
                self._connected.clear()
                self._client, self._threads = None, 0
                with suppress(OSError):  # such as a timeout
                    await client.close()
            await asyncio.sleep(_POLL_SECONDS)

    async def _run_remotely(self, task: bytes, urgent: bool, hand_in: HandIn | None) -> Any:
        while True:
            await self._connected.wait()
            if self._client is not None and self._client.status == "running":
                key = f"shaining-{uuid4().hex}"
                remote = self._client.submit(_run, key, task, __version__, key=key, priority=int(urgent))
                if hand_in:
                    self._hand_ins[key] = hand_in
                try:
                    answer = await remote
                except _LOST:
                    answer = None
                finally:
                    remote.release()
                    self._hand_ins.pop(key, None)
                if answer is not None:
                    result, error = pickle.loads(answer)
                    if error is not None:
                        raise error
                    return result
            await asyncio.sleep(_POLL_SECONDS)

    def _on_event(self, client: Client, event: tuple[float, dict[str, str]]) -> None:
        _, where = event
        if hand_in := self._hand_ins.get(where["key"]):
            fetching = asyncio.create_task(_fetch(client, where["worker"], where["key"], hand_in))
            self._fetching.add(fetching)
            fetching.add_done_callback(self._fetching.remove)


async def _fetch(client: Client, worker: str, key: str, hand_in: HandIn) -> None:
    # If the worker or the scheduler is lost, the task runs again.
    with suppress(OSError, RuntimeError):
        found = await client.run(_handed_in_by, key, workers=[worker])
        if found[worker] is not None:
            hand_in(pickle.loads(found[worker]))


class _ThreadWorker(Worker):
    """The worker of one Dask thread. Dask cannot stop a running task, but marks it as cancelled.

    Watching that mark ends the child both on `abort` and when the coordinator dies.
    """

    key = ""

    @property
    def aborted(self) -> bool:
        host = get_worker()
        task = host.state.tasks.get(self.key)
        return task is None or task.state == "cancelled" or host.status in (Status.closing, Status.closed)

    @aborted.setter
    def aborted(self, _: bool) -> None:
        pass


_this_thread = threading.local()
# What the running tasks have handed in. An event does not carry it, since the scheduler keeps events.
_handed_in: dict[str, bytes] = {}


def _hand_in(key: str, answer: object) -> None:
    _handed_in[key] = cloudpickle.dumps(answer)
    get_worker().log_event(_TOPIC, {"key": key})


def _handed_in_by(key: str) -> bytes | None:
    return _handed_in.get(key)


def _run(key: str, task: bytes, version: str) -> bytes | None:
    """Run a task on a Dask worker. Return its pickled result and error, or None if it was aborted."""
    if version != __version__:
        raise RuntimeError(f"A Dask worker has SHAining {__version__}. Install {version} there, as here.")
    if not hasattr(_this_thread, "worker"):
        _this_thread.worker = _ThreadWorker()
    _this_thread.worker.key, _this_thread.worker.hand_in = key, partial(_hand_in, key)
    try:
        outcome = pickle.loads(task)(_this_thread.worker), None
    except Aborted:
        return None
    except Exception as error:
        return bytes(cloudpickle.dumps((None, error)))
    finally:
        _handed_in.pop(key, None)
    return bytes(cloudpickle.dumps(outcome))
