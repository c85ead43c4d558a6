"""The messages in which a worker process reports on the steps that it runs."""

import pickle
import traceback
from collections.abc import Iterator

import cloudpickle

_STARTED, DONE = pickle.dumps(("started", None)), pickle.dumps(("done", None))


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
        yield DONE
