"""An executor for tests that interrupt often, each of which would otherwise start a new worker."""

from concurrent.futures import Future

from shaining.execution.bundle import Bundle


class InProcess:
    """It runs each task at once in this process, and is its own worker, without limits."""

    workers = 1

    def submit(self, task, urgent=False, hand_in=None):
        if isinstance(task, Bundle):
            task = task._replace(tasks=task.tasks[:1])
        future = Future()
        future.set_result(task(self))
        return future

    def call(self, function, limits=None, prepare=None):
        return function()

    def stream(self, steps, limits=None, prepare=None):
        return steps()

    def abort(self, futures):
        pass

    def close(self):
        pass
