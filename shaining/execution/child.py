"""The worker process: runs what its parent sends, until the parent ends."""

import ctypes
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle

import cloudpickle

_PR_SET_PDEATHSIG = 1
_STARTED, _DONE = pickle.dumps(("started", None)), pickle.dumps(("done", None))


def portable(error: BaseException) -> BaseException:
    """The error with its traceback as a note, in a form that the parent can unpickle."""
    trace = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(trace)
    return error


def messages_of(request: bytes, *arguments: object) -> Iterator[bytes]:
    """Run the steps that a request holds, and yield the pickled messages that report on them."""
    try:
        steps = pickle.loads(request)
        yield _STARTED
        for item in steps(*arguments):
            yield cloudpickle.dumps(("item", item))
    except Exception as error:
        yield cloudpickle.dumps(("error", portable(error)))
    else:
        yield _DONE


def serve(connection: Connection) -> None:
    while True:
        if request := connection.recv_bytes():
            for message in messages_of(request):
                connection.send_bytes(message)
        else:
            # An empty request announces a shared file, and steps that report there until they have ended.
            with open(recv_handle(connection), "rb", buffering=0) as shared:
                *_, last = messages = list(messages_of(connection.recv_bytes(), shared.fileno()))
            connection.send_bytes(messages[-2] if last is _DONE else last)


if __name__ == "__main__":
    descriptor, parent, niceness = map(int, sys.argv[1:])
    if sys.platform == "linux":
        # Even a child that hangs inside C ends with its parent. Elsewhere it ends at its next message.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    os.nice(niceness)
    try:
        if os.getppid() == parent:
            serve(Connection(descriptor))
    except (EOFError, OSError):
        os._exit(0)
