"""The worker process: runs what its parent sends, until the parent ends."""

import ctypes
import os
import pickle
import signal
import sys
import traceback
from multiprocessing.connection import Connection

import cloudpickle

_PR_SET_PDEATHSIG = 1


def portable(error: Exception) -> Exception:
    """The error with its traceback as a note, in a form that the parent can unpickle."""
    trace = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(trace)
    return error


def serve(connection: Connection) -> None:
    def send(kind: str, payload: object = None) -> None:
        connection.send_bytes(cloudpickle.dumps((kind, payload)))

    while True:
        request = connection.recv_bytes()
        try:
            steps = pickle.loads(request)
            send("started")
            for item in steps():
                send("item", item)
        except Exception as error:
            send("error", portable(error))
        else:
            send("done")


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
