"""Jobs on a server: waiting for them, and stopping them."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from pydantic_core import from_json

from shaining import schemas
from shaining.client.connection import PASSING, Resource, error_of, segment
from shaining.client.errors import ApiError, JobFailed, Unreachable
from shaining.defaults import none_as_default
from shaining.progress import Reporting, reporter

if TYPE_CHECKING:
    import pandas as pd


@none_as_default
class Job(Resource, schemas.Job):
    """A job on a server, as it was last read. Each method that returns the job brings it up to date."""

    @property
    def _path(self) -> str:
        """The job's `url` without a proxy's prefix, which the server's address has already."""
        return self.url[self.url.rindex("/v1/") :]

    def refresh(self) -> Self:
        return self._become(self._connection.get(self._path))

    def wait(self, progress: Reporting = True, timeout: float | None = None, outage: float = 300) -> Self:
        """Wait until the job has succeeded. The server may be away for up to `outage` seconds meanwhile.

        Raises `JobFailed`, or `TimeoutError` after `timeout` seconds. The job goes on if waiting ends early.
        """
        started, shown = time.monotonic(), None
        with reporter(progress) as report:
            for silence in self._polls(outage):
                if shown and shown.stage != self.progress.stage and self.status in ("running", "succeeded"):
                    # That stage has ended between two polls.
                    report(shown.model_copy(update={"done": shown.total, "seconds_left": 0}))
                    shown = None
                if self.status == "succeeded":
                    return self
                if self.status in ("failed", "cancelled"):
                    cause = f"failed: {self.error}" if self.error else "was cancelled."
                    raise JobFailed(f"The job {self.id} {cause}")
                if obstacle := silence or self.waiting:
                    report(schemas.Progress(stage=obstacle, done=0, total=0))
                elif self.progress.total and self.progress.stage not in ("queued", "starting"):
                    report(shown := self.progress)
                if timeout is not None and time.monotonic() - started > timeout:
                    break
        raise TimeoutError(f"The job {self.id} is still {self.status} after {timeout:g} s, and goes on.")

    def _polls(self, outage: float) -> Iterator[str | None]:
        """Refresh the job again and again. Each time it yields None, or why the server did not answer."""
        started = answered = time.monotonic()
        while True:
            try:
                self.refresh()
            except ApiError as error:
                passing = isinstance(error, Unreachable) or error.status in PASSING
                if not passing or time.monotonic() - answered > outage:
                    raise
                yield "waiting for the server to answer again"
            else:
                answered = time.monotonic()
                yield None
            # The pause adds at most a tenth to a short job's time.
            time.sleep(min(max((time.monotonic() - started) / 10, 0.02), 0.5))

    def wait_or_cancel(self, progress: Reporting = True) -> Self:
        """Wait for the job, and cancel it if the user interrupts, as that would end a local call."""
        try:
            return self.wait(progress)
        except KeyboardInterrupt:
            with suppress(ApiError):
                self.cancel()
            raise

    def events(self) -> Iterator[Self]:
        """Yield the job now and at each change that the server pushes, until it ends or the server stops."""
        with self._connection.open("GET", f"{self._path}/events") as response:
            if not response.is_success:
                raise error_of(response)
            unfinished = b""
            # iter_lines would also split at the line separators of Unicode, which a name may hold.
            for piece in response.iter_bytes():
                *lines, unfinished = (unfinished + piece).split(b"\n")
                for line in lines:
                    if line.startswith(b"data:"):
                        yield self._become(from_json(line.removeprefix(b"data:"))).model_copy()

    def cancel(self) -> Self:
        """Stop the job, which keeps the results that it has."""
        return self._become(self._connection.post(f"{self._path}/cancel"))

    def resume(self) -> Self:
        """Continue a job that was cancelled or has failed."""
        return self._become(self._connection.post(f"{self._path}/resume"))

    def delete(self) -> None:
        self._connection.delete(self._path)

    def _become(self, answer: Any) -> Self:
        vars(self).update(vars(self.of(self._connection, answer)))
        return self

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return [(name, getattr(self, name)) for name in ("id", "name", "status")]


class Evaluation(Job, schemas.Evaluation):
    def scores(self) -> "pd.DataFrame":
        """The frame of `shaining.evaluate`, with `model_id` in place of `model`."""
        from shaining.measuring.score_frame import scores_frame

        if (results := self.results or self.refresh().results) is None:
            raise ApiError(f"The evaluation is {self.status}, so it has no scores yet. Call wait() first.")
        names = [result.miner or self._model_name(result.model_id or "") for result in results]
        return scores_frame(
            results,
            names,
            self.references,
            self.request.precision,
            model_id=[result.model_id for result in results],
        )

    def _model_name(self, model_id: str) -> str:
        return self._connection.get(f"/v1/models/{segment(model_id)}")["name"] or model_id


class Extraction(Job, schemas.Extraction):
    """A job that computes features of a log."""
