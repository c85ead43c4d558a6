"""A process that runs functions under hard limits. A solver in C ignores signals: only a kill is hard."""

import os
import pickle
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from math import inf
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import send_handle
from typing import Any, Literal, NamedTuple, TypeVar

import cloudpickle
import psutil
from pydantic import BaseModel, ConfigDict, Field

Result = TypeVar("Result")
# Imports and compiling, each under a key. A process runs each of them once, outside the limits.
Preparations = Mapping[Hashable, Callable[[], object]]
# Passes a first answer to whoever submitted a task, while that task goes on running.
HandIn = Callable[[Any], object]

# Whoever serves requests or a user on the same cores goes first.
NICENESS = 10
_WATCH_SECONDS = 0.05
_FAMILY_SECONDS = 0.5
# A kill from outside is no fault of the work, which starts again. This many in a row are the kernel's
# answer to a lack of memory.
_OUTSIDE_KILLS = 6
_ENVIRONMENT = {
    # Some of pm4py's miners walk sets of names, so their models depend on the hash seed.
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PM4PY_SHOW_PROGRESS_BAR": "false",
    "PM4PY_SHOW_INTERNAL_WARNINGS": "false",
    "MPLBACKEND": "agg",
}


class Limits(BaseModel):
    """What one discovery, or one metric, may use."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seconds: float = Field(300, gt=0, le=7 * 86400, description="Wall-clock time, after which it is killed.")
    memory_mb: int = Field(
        4096, ge=256, le=1 << 20, description="Resident memory of the worker and what it starts."
    )
    states: int = Field(
        20_000_000,
        ge=1,
        le=2_000_000_000,
        description="States that a metric may search: the same everywhere.",
    )

    def within(self, most: "Limits") -> "Limits":
        """Return these limits, lowered to the time and memory of `most`."""
        lower = {"seconds": min(self.seconds, most.seconds), "memory_mb": min(self.memory_mb, most.memory_mb)}
        return self.model_copy(update=lower)


class WorkerFailure(Exception):
    """The process passed a limit or crashed."""

    def __init__(self, cause: Literal["timeout", "memory", "crash"], message: str) -> None:
        super().__init__(cause, message)
        self.cause = cause

    def __str__(self) -> str:
        return str(self.args[1])


class Aborted(Exception):
    """The task was aborted."""


class KilledFromOutside(Exception):
    """The process was killed, but not for a limit."""


class Step(NamedTuple):
    """When the work that a process is doing began, and its limits, which may be infinite."""

    started: float
    seconds: float
    memory_mb: float

    @classmethod
    def under(cls, limits: Limits | None, started: float) -> "Step":
        return cls(started, limits.seconds, limits.memory_mb) if limits else cls(started, inf, inf)


def _once(function: Callable[..., Result], *arguments: object) -> Iterator[Result]:
    yield function(*arguments)


def _resident(process: psutil.Process, family: bool) -> int:
    total = 0
    for member in (process, *(process.children(recursive=True) if family else ())):
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total


class Worker:
    """A worker owns one child process, started on demand and after it dies. One thread uses it at a time."""

    def __init__(self, niceness: int = NICENESS) -> None:
        self._niceness = niceness
        self.aborted = False
        self._child: tuple[psutil.Popen, Connection] | None = None
        self.prepared: set[Hashable] = set()
        self.hand_in: HandIn | None = None

    def call(
        self,
        function: Callable[[], Result],
        limits: Limits | None = None,
        prepare: Preparations | None = None,
    ) -> Result:
        """Return the result of `function()` in the child process. Its exceptions are raised here."""
        (result,) = self.stream(partial(_once, function), limits, prepare)
        return result

    def stream(
        self,
        steps: Callable[[], Iterator[Result]],
        limits: Limits | None = None,
        prepare: Preparations | None = None,
    ) -> Generator[Result, None, None]:
        """Yield what `steps()` yields in the child process. Each step has the limits to itself."""
        delivered = 0
        for _ in range(_OUTSIDE_KILLS):
            with suppress(KilledFromOutside):
                self._prepare(prepare)
                for number, item in enumerate(self._exchange(steps, limits)):
                    if number == delivered:
                        delivered += 1
                        yield item
                return
        raise WorkerFailure("memory", "The system kept killing the worker, as it does when memory runs out.")

    def call_sharing(self, function: Callable[[int], Any], descriptor: int, step: Callable[[], Step]) -> Any:
        """Return the result of a function that gets an open file, and there notes the steps that it takes.

        `step` reads the present one from that file. A kill from outside is raised, and nothing starts again.
        """
        request = cloudpickle.dumps(partial(_once, function))
        with self._talking() as (process, connection):
            connection.send_bytes(b"")
            send_handle(connection, descriptor, process.pid)
            # Passing a file leaves the connection non-blocking, if sockets have a default timeout.
            os.set_blocking(connection.fileno(), True)
            connection.send_bytes(request)
            kind, payload = self._receive(process, connection, step)
        if kind == "error":
            raise payload
        return payload

    def stop(self) -> None:
        if self._child is not None:
            process, connection = self._child
            # The whole group, so that whatever a miner started ends too.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            connection.close()
        self._child = None
        self.prepared.clear()

    def _start(self) -> None:
        ours, theirs = Pipe()
        arguments = map(str, (theirs.fileno(), os.getpid(), self._niceness))
        import_path = os.pathsep.join(map(os.path.abspath, sys.path))
        with theirs:
            process = psutil.Popen(
                [sys.executable, "-P", "-m", "shaining.execution.child", *arguments],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                process_group=0,
                env=os.environ | _ENVIRONMENT | {"PYTHONPATH": import_path},
            )
        self._child = process, ours

    def _prepare(self, prepare: Preparations | None) -> None:
        for key, setup in (prepare or {}).items():
            if key not in self.prepared:
                self._set_up(setup)
                self.prepared.add(key)

    def _set_up(self, setup: Callable[[], object]) -> None:
        list(self._exchange(partial(_once, setup), None))

    def _exchange(self, steps: Callable[[], Iterator[Result]], limits: Limits | None) -> Iterator[Result]:
        request = cloudpickle.dumps(steps)
        with self._talking() as (process, connection):
            connection.send_bytes(request)
            # The child answers once it has unpickled the request, so that imports do not count as work.
            kind, payload = self._receive(process, connection, None)
            while kind not in ("done", "error"):
                kind, payload = self._receive(process, connection, limits)
                if kind == "item":
                    yield payload
        if kind == "error":
            raise payload

    @contextmanager
    def _talking(self) -> Iterator[tuple[psutil.Popen, Connection]]:
        """Give the child for one request. Unless its last answer is read, the child is stopped."""
        if self._child is None:
            self._start()
        assert self._child is not None
        process, _ = self._child
        try:
            yield self._child
        except (EOFError, OSError, psutil.Error):
            status = process.wait()
            self.stop()
            if status in (-signal.SIGKILL, -signal.SIGTERM):
                raise KilledFromOutside from None
            raise WorkerFailure("crash", f"The worker process ended with status {status}.") from None
        except BaseException:
            self.stop()
            raise

    def _receive(
        self, process: psutil.Popen, connection: Connection, watched: Limits | Callable[[], Step] | None
    ) -> tuple[str, Any]:
        """Wait for a message, during one step with these limits or during the steps that a function tells."""
        step, pause = Step.under(None if callable(watched) else watched, time.monotonic()), _WATCH_SECONDS
        answer = select.poll()
        answer.register(connection, select.POLLIN)
        while not self.aborted:
            if answer.poll(1000 * pause):
                message: tuple[str, Any] = pickle.loads(connection.recv_bytes())
                return message
            step = watched() if callable(watched) else step
            seconds = time.monotonic() - step.started
            # A step is first looked at when it is as old as one pause.
            if callable(watched) and 0 <= seconds < _WATCH_SECONDS:
                pause = _WATCH_SECONDS - seconds
                continue
            pause = _WATCH_SECONDS
            if process.poll() is not None:
                raise EOFError
            if seconds > step.seconds:
                raise WorkerFailure("timeout", f"It took more than the limit of {step.seconds:g} s.")
            # Finding what a miner has started means reading every process, which short steps are spared.
            family = seconds > _FAMILY_SECONDS
            if step.memory_mb < inf and _resident(process, family) > step.memory_mb * (1 << 20):
                raise WorkerFailure("memory", f"It needed more than the limit of {step.memory_mb:.0f} MB.")
        raise Aborted


# A task supervises: it does its heavy work through the worker that it is given, which enforces the limits.
# It must be picklable and pure, since it may run on another machine, and may run twice.
Task = Callable[[Worker], Result]
