"""Quick calls that go to their worker together, since a trip there takes longer than one of them does."""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any

from shaining.execution import Limits, Worker
from shaining.execution.messages import portable

_MAX_CALLS = 64


class Bundle:
    """A task that takes more calls for as long as it waits for its worker."""

    def __init__(self, limits: Limits) -> None:
        self.calls: list[Callable[[], Any]] = []
        self._limits = limits
        self._lock = Lock()
        self._started = False

    def add(self, function: Callable[[], Any]) -> bool:
        """Add a call, or return False if the bundle has started or is full."""
        with self._lock:
            if self._started or len(self.calls) == _MAX_CALLS:
                return False
            self.calls.append(function)
            return True

    def __call__(self, worker: Worker) -> list[Any]:
        """Return each call's result, or the exception that it raised."""
        with self._lock:
            self._started = True
        return worker.call(partial(_call_each, self.calls), self._limits)


def _call_each(calls: list[Callable[[], Any]]) -> list[Any]:
    outcomes = []
    for call in calls:
        try:
            outcomes.append(call())
        except Exception as error:
            outcomes.append(portable(error))
    return outcomes
