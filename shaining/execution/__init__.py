"""Where tasks run: in processes that can be killed, on this machine or on a cluster."""

from shaining.execution.base import Batch, Cancelled, Executor, calling
from shaining.execution.local import LocalExecutor
from shaining.execution.worker import Limits, Task, Worker, WorkerFailure

__all__ = [
    "Batch",
    "Cancelled",
    "Executor",
    "Limits",
    "LocalExecutor",
    "Task",
    "Worker",
    "WorkerFailure",
    "calling",
]
