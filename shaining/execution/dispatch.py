"""How the tasks of one `Batch.map` go to an executor: a little ahead of need, and quick ones in bundles."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import islice
from queue import SimpleQueue
from typing import Any

from shaining.execution.bundle import Bundle, Finished, Raised
from shaining.execution.worker import Task

# So many tasks, or bundles, are under way for each worker.
_AHEAD = 3
# A bundle costs its coordinator a millisecond, so with more workers it must last longer. A short one keeps
# progress smooth, lets other jobs in, and loses little in a kill.
_SECONDS_PER_WORKER, _SHORTEST, _LONGEST = 0.004, 0.1, 1.0
# A bundle may start tasks for this many times as long as it is expected to last.
_PATIENCE = 1.6
# A bundle holds at most this share of the tasks that have ended, so a few quick ones prove little.
_GROWTH = 1 / 8
# The weight of all earlier bundles in the pace, when another one ends.
_MEMORY = 0.9


@dataclass(eq=False)
class _Parcel:
    """The tasks that were submitted as one. `numbers` are their positions among all tasks."""

    numbers: list[int]
    tasks: list[Task[Any]]
    taken: int = 0  # so many of their outcomes were handed in early


class Dispatch:
    """The state of one `Batch.map`. Only `wake` may be called from another thread."""

    def __init__(
        self, submit: Callable[..., Future[Any]], tasks: Iterable[Task[Any]], ordered: bool, bundled: bool
    ) -> None:
        self._submit, self._source = submit, iter(tasks)
        self._ordered, self._bundled = ordered, bundled
        self._waiting = _Parcel([], [])
        self._flying: dict[_Parcel, Future[Any]] = {}
        self._events: SimpleQueue[tuple[_Parcel | None, Finished | None]] = SimpleQueue()
        self._held: dict[int, Any] = {}  # outcomes that wait for their turn
        self._n_taken = self._n_ended = self._turn = 0
        self._target = _SHORTEST
        self._recent_tasks = self._recent_seconds = 0.0

    @property
    def futures(self) -> list[Future[Any]]:
        return list(self._flying.values())

    def wake(self) -> None:
        """Have `receive` return now."""
        self._events.put((None, None))

    def send(self, workers: int) -> bool:
        """Submit as many tasks as there is room for, and return whether any is under way."""
        self._target = min(max(workers * _SECONDS_PER_WORKER, _SHORTEST), _LONGEST)
        room, size, waiting = _AHEAD * workers - len(self._flying), self._size(), self._waiting
        new = list(islice(self._source, max(room * size - len(waiting.tasks) - len(self._held), 0)))
        waiting.numbers += range(self._n_taken, self._n_taken + len(new))
        waiting.tasks += new
        self._n_taken += len(new)
        while room > 0 and waiting.tasks:
            # The last tasks are spread over all the room.
            n = min(size, -(-len(waiting.tasks) // room))
            self._launch(_Parcel(waiting.numbers[:n], waiting.tasks[:n]))
            del waiting.numbers[:n], waiting.tasks[:n]
            room -= 1
        return bool(self._flying)

    def receive(self) -> list[Any]:
        """Wait for news of the tasks, and return the outcomes whose turn has come."""
        parcel, early = self._events.get()
        if parcel not in self._flying:
            return []
        finished = early or self._result(self._flying.pop(parcel))
        outcomes = finished.outcomes[parcel.taken : len(parcel.tasks)]
        numbers = parcel.numbers[parcel.taken : parcel.taken + len(outcomes)]
        # A parcel that hands in early keeps the task that is running. The others go to any worker.
        parcel.taken += len(outcomes)
        kept = parcel.taken + bool(early)
        self._waiting.numbers[:0], self._waiting.tasks[:0] = parcel.numbers[kept:], parcel.tasks[kept:]
        parcel.numbers, parcel.tasks = parcel.numbers[:kept], parcel.tasks[:kept]
        self._n_ended += len(outcomes)
        if not early:
            self._note_pace(finished)
        return self._in_turn(numbers, outcomes) if self._ordered else outcomes

    def _size(self) -> int:
        if not self._recent_seconds:
            return 1
        fitting = self._target * self._recent_tasks / self._recent_seconds
        return max(int(min(fitting, self._n_ended * _GROWTH)), 1)

    def _note_pace(self, finished: Finished) -> None:
        # One very slow task, or a worker's start, says little about the tasks that follow.
        seconds = min(finished.seconds, 2 * self._target)
        self._recent_seconds = _MEMORY * self._recent_seconds + seconds
        self._recent_tasks = _MEMORY * self._recent_tasks + len(finished.outcomes)

    def _launch(self, parcel: _Parcel) -> None:
        if self._bundled:
            bundle = Bundle(parcel.tasks, _PATIENCE * self._target)
            future = self._submit(bundle, hand_in=lambda early: self._events.put((parcel, early)))
        else:
            future = self._submit(parcel.tasks[0])
        self._flying[parcel] = future
        future.add_done_callback(lambda _: self._events.put((parcel, None)))

    def _result(self, future: Future[Any]) -> Finished:
        if self._bundled:
            finished: Finished = future.result()
            return finished
        error = future.exception()
        return Finished([Raised(error) if error else future.result()], 0)

    def _in_turn(self, numbers: list[int], outcomes: list[Any]) -> list[Any]:
        self._held.update(zip(numbers, outcomes, strict=True))
        first = self._turn
        while self._turn in self._held:
            self._turn += 1
        return [self._held.pop(number) for number in range(first, self._turn)]
