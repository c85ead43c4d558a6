"""A running job's writes, which reach the database together, about three times a second."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple, Self

from sqlmodel import Session

from app.errors import is_disk_full
from app.storage.database import Database
from app.storage.tables import JobRow
from shaining.execution import Batch, Cancelled
from shaining.progress import StageProgress

Write = Callable[[Session], object]

# With the 0.2 s for which a bundle may hold results back, a kill costs half a second of finished work.
_FLUSH_SECONDS = 0.3
# The time left follows the pace of this many of the last seconds.
_PACE_SECONDS = 300


class Deferred(NamedTuple):
    """A write that is costly to make. `prepare` makes it before the transaction, if it is still queued."""

    prepare: Callable[[], Write]


class Journal:
    """The queue of a job's writes. While the disk is full it keeps them, and holds the job back."""

    def __init__(self, database: Database, job: JobRow, batch: Batch) -> None:
        self.database = database
        self.job = job
        self.batch = batch
        self.disk_full = False
        self._pending: dict[Hashable, Write | Deferred] = {}
        self._gathered: dict[Hashable, list[Any]] = {}
        self._queueing, self._storing = threading.Lock(), threading.Lock()
        self._pace: deque[tuple[float, int]] = deque()
        self._stage = ""
        self._cancelled = threading.Event()
        self._ended = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def add(self, write: Write | Deferred, replaces: Hashable = None) -> None:
        """Queue a write. It takes the place of a queued one with the same `replaces`."""
        if self.disk_full:
            self.commit()
        with self._queueing:
            self._pending[object() if replaces is None else replaces] = write

    def gather(self, prepare: Callable[[list[Any]], Write], item: object) -> None:
        """Queue an item. `prepare` makes one write of all that it was given since the last transaction."""
        if self.disk_full:
            self.commit()
        with self._queueing:
            if (items := self._gathered.get(prepare)) is None:
                items = self._gathered[prepare] = []
                self._pending[object()] = Deferred(partial(prepare, items))
            items.append(item)

    def progress(self, progress: StageProgress, steady: bool = True) -> None:
        """Queue the job's progress, with an estimate of the time left if its pace is `steady`."""
        stage, done, total = progress.stage, progress.done, progress.total
        now = time.monotonic()
        if stage != self._stage:
            self._stage = stage
            self._pace.clear()
        if not self._pace or now - self._pace[-1][0] > 1:
            self._pace.append((now, done))
        while len(self._pace) > 2 and now - self._pace[0][0] > _PACE_SECONDS:
            self._pace.popleft()
        then, before = self._pace[0]
        known = steady and done > before
        left = round(max(total - done, 0) * (now - then) / (done - before), 1) if known else None
        fields = {"stage": stage, "done": int(done), "total": int(total), "seconds_left": left}
        self.add(lambda session: session.get_one(JobRow, self.job.key).sqlmodel_update(fields), "progress")

    def commit(self, write: Write | None = None) -> None:
        """Store what is queued, and then `write`, before returning."""
        if write:
            with self._queueing:
                self._pending[object()] = write
        with self._storing:
            while True:
                try:
                    self._store()
                    break
                except Exception as error:
                    if not is_disk_full(error):
                        raise
                    self.disk_full = True
                    if self._cancelled.wait(2 * _FLUSH_SECONDS):
                        raise Cancelled from error
            self.disk_full = False

    def is_current(self) -> bool:
        """Tell whether the job is as it was when this run began, with no change from outside."""
        with self.database.read() as session:
            job = session.get(JobRow, self.job.key)
            return job is not None and job.revision == self.job.revision

    def discard(self) -> None:
        with self._queueing:
            self._pending.clear()
            self._gathered.clear()

    def cancel(self) -> None:
        self._cancelled.set()
        self.batch.cancel()

    def wait_for(self, ready: threading.Event) -> None:
        while not ready.wait(0.1):
            if self._cancelled.is_set():
                raise Cancelled

    def _store(self) -> None:
        """Make the queued writes. The job goes on queueing meanwhile, so its workers do not wait."""
        with self._queueing:
            taken = dict(self._pending)
            self._gathered.clear()
        if not taken:
            return
        writes = [write.prepare() if isinstance(write, Deferred) else write for write in taken.values()]
        with self.database.write() as session:
            if session.get(JobRow, self.job.key):
                for write in writes:
                    write(session)
                    # Writes mix objects with plain statements, which would otherwise overtake them.
                    session.flush()
        with self._queueing:
            self._pending = {
                key: write for key, write in self._pending.items() if taken.get(key) is not write
            }

    def _tick(self) -> None:
        try:
            while not self._ended.wait(_FLUSH_SECONDS):
                self.commit()
        except Exception:
            # The writes are still queued, so the job's thread meets this error again as it leaves.
            self.batch.cancel()

    def __enter__(self) -> Self:
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._ticker.join()
        self.commit()
