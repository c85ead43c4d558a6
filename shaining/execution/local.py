"""The default executor: worker processes on this machine."""

import os
import threading
from collections import deque
from collections.abc import Collection
from concurrent.futures import Future
from typing import Any, Self

from shaining.execution.worker import NICENESS, HandIn, Result, Task, Worker

_Queue = deque[tuple[Task[Any], Future[Any], HandIn | None]]

# A spare process that has had no task for this long ends, and so gives its memory back.
_SPARE_IDLE_SECONDS = 60


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalExecutor:
    """An executor with a process per core, and `spares` more for urgent tasks while those are busy."""

    def __init__(self, workers: int | None = None, niceness: int = NICENESS, spares: int = 1) -> None:
        self._niceness = niceness
        self.workers = workers or count_cores()
        self._lock = threading.RLock()
        # A task wakes one idle thread. Waking hundreds would cost more than the task does.
        self._for_regulars, self._for_spares = (threading.Condition(self._lock) for _ in range(2))
        self._urgent: _Queue = deque()
        self._ordinary: _Queue = deque()
        self._running: dict[Future[Any], Worker] = {}
        self._closed = False
        self._threads = [
            threading.Thread(target=self._serve, args=[number], daemon=True)
            for number in range(self.workers + spares)
        ]
        for thread in self._threads:
            thread.start()

    def submit(
        self, task: Task[Result], urgent: bool = False, hand_in: HandIn | None = None
    ) -> Future[Result]:
        future: Future[Result] = Future()
        with self._lock:
            if self._closed:
                raise RuntimeError("The executor is closed.")
            (self._urgent if urgent else self._ordinary).append((task, future, hand_in))
            self._for_regulars.notify()
            self._wake_spares()
        return future

    def abort(self, futures: Collection[Future[Any]]) -> None:
        with self._lock:
            for future in futures:
                if not future.cancel() and future in self._running:
                    self._running[future].aborted = True

    def close(self) -> None:
        with self._lock:
            self._closed = True
            queued = [future for _, future, _ in (*self._urgent, *self._ordinary)]
            self.abort([*queued, *self._running])
            self._for_regulars.notify_all()
            self._for_spares.notify_all()
        for thread in self._threads:
            thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wake_spares(self) -> None:
        if self._urgent:
            self._for_spares.notify_all()

    def _queue_for(self, number: int) -> _Queue:
        spare = number >= self.workers
        if spare and len(self._running) < number:
            return deque()
        return self._urgent if spare or self._urgent else self._ordinary

    def _serve(self, number: int) -> None:
        worker = Worker(self._niceness)
        spare = number >= self.workers
        called, patience = (self._for_spares, _SPARE_IDLE_SECONDS) if spare else (self._for_regulars, None)
        while True:
            with self._lock:
                if not called.wait_for(lambda: self._closed or self._queue_for(number), patience):
                    worker.stop()
                    continue
                if not (queue := self._queue_for(number)):
                    break
                task, future, worker.hand_in = queue.popleft()
                if not future.set_running_or_notify_cancel():
                    continue
                worker.aborted = False
                self._running[future] = worker
                self._wake_spares()
            try:
                future.set_result(task(worker))
            except Exception as error:
                future.set_exception(error)
            with self._lock:
                del self._running[future]
        worker.stop()
