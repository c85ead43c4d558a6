"""The worker process: runs what its parent sends, until the parent ends.

This module is run as a program. Python warns at each start if another module has imported it before.
"""

import ctypes
import os
import signal
import sys
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle

from shaining.execution.messages import DONE, messages_of

_PR_SET_PDEATHSIG = 1


def serve(connection: Connection) -> None:
    while True:
        if request := connection.recv_bytes():
            for message in messages_of(request):
                connection.send_bytes(message)
        else:
            # An empty request announces a shared file, and steps that report there until they have ended.
            with open(recv_handle(connection), "rb", buffering=0) as shared:
                os.set_blocking(connection.fileno(), True)  # see `Worker.call_sharing`
                *_, last = messages = list(messages_of(connection.recv_bytes(), shared.fileno()))
            connection.send_bytes(messages[-2] if last is DONE else last)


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
