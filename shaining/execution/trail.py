"""A file in memory, in which a worker process notes its progress without waking its parent.

The parent looks at the header now and then. It reads the rest only when the work is slow or the process dead.
"""

import io
import os
import pickle
import struct
import tempfile
import time
from typing import Any

from shaining.execution.worker import Limits, Step

# The end of the finished tasks' outcomes, the end of the present task's messages, and the present `Step`.
_HEADER = struct.Struct("qqddd")


class Trail:
    """The pickled outcomes of finished tasks, and after them the messages of the task that runs."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._outcomes_end = self._messages_end = _HEADER.size

    @classmethod
    def new(cls) -> "Trail":
        if hasattr(os, "memfd_create"):
            trail = cls(os.memfd_create("trail"))
        else:
            with tempfile.TemporaryFile() as file:
                trail = cls(os.dup(file.fileno()))
        trail._begin_step(None)
        return trail

    def close(self) -> None:
        os.close(self.descriptor)

    def add_message(self, message: bytes, limits: Limits | None) -> None:
        """Note a message of the present task, and the limits of the step that follows it."""
        self._append(message)
        self._begin_step(limits)

    def add_outcome(self, outcome: bytes) -> None:
        """Note the end of the present task. Its outcome takes the place of its messages."""
        self._messages_end = self._outcomes_end
        self._begin_step(None)
        self._append(outcome)
        self._outcomes_end = self._messages_end
        self._begin_step(None)

    def step(self) -> Step:
        return Step(*self._header()[2:])

    def outcomes(self) -> list[Any]:
        return self._read(_HEADER.size, self._header()[0])

    def messages(self) -> list[Any]:
        """Return the messages of the task that was running. The process must have ended."""
        return self._read(*self._header()[:2])

    def _append(self, pickled: bytes) -> None:
        self._messages_end += os.pwrite(self.descriptor, pickled, self._messages_end)

    def _begin_step(self, limits: Limits | None) -> None:
        # The header is written last, so whatever it points to is whole.
        step = Step.under(limits, time.monotonic())
        os.pwrite(self.descriptor, _HEADER.pack(self._outcomes_end, self._messages_end, *step), 0)

    def _header(self) -> tuple[Any, ...]:
        return _HEADER.unpack(os.pread(self.descriptor, _HEADER.size, 0))

    def _read(self, start: int, end: int) -> list[Any]:
        content, found = io.BytesIO(os.pread(self.descriptor, end - start, start)), []
        while content.tell() < end - start:
            found.append(pickle.load(content))
        return found
