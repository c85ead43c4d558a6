"""The two places where a command on one log can do its work: this machine, and a server."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shaining
from app.cli.folders import Writer
from app.cli.options import LogFile
from app.cli.terminal import note

if TYPE_CHECKING:
    import pandas as pd

    from shaining.files.options import Reading
    from shaining.progress import Reporting
    from shaining.results import Results


class Local:
    """Works on a log on this machine, through the library."""

    def __init__(self, file: LogFile, workers: int | None) -> None:
        from shaining.logs.reading import read_file, read_options

        self._log, reading = read_file(file.path, read_options(file.options))
        log = self._log
        self.about = _about(log.id, log.n_cases, log.n_events, len(log.activities), log.n_variants, reading)
        self._workers = workers

    def features(self, names: list[str], progress: "Reporting") -> dict[str, float | None]:
        from shaining import features
        from shaining.numerics.jit import cache_folder

        if progress and not os.path.exists(cache_folder(Path(features.__file__).parent)):
            note("Compiling kernels, once after installing.")
        chosen = features.choose_features(names)
        # Only a feature that is not the kernel's can hang.
        return shaining.compute_features(self._log, chosen, None if all(f.fast for f in chosen) else {})

    def evaluate(self, **request: Any) -> "pd.DataFrame":
        return shaining.evaluate(self._log, workers=self._workers, **request)

    def advise(self, **request: Any) -> Any:
        return shaining.advise(self._log, workers=self._workers, **request)

    def explain(self, **request: Any) -> Any:
        return shaining.explain(self._log, workers=self._workers, **request)

    def find_deviations(self, model: Any, progress: "Reporting" = False, **options: Any) -> Any:
        return shaining.find_deviations(self._log, model, progress=progress, **options)

    def results(self, study: Any) -> "Results":
        return study

    def model_writers(self, scores: "pd.DataFrame") -> Iterator[tuple[str, Writer]]:
        for name, model in scores["model"].dropna().items():
            yield name, self.writer(model)

    def writer(self, model: Any) -> Writer:
        from shaining.models.files import write_model
        from shaining.registry import load

        return lambda format: (load("shaining.models.picture:draw") if format == "svg" else write_model)(
            model, format
        )


class Remote:
    """Uploads a log, and lets a server work on it."""

    def __init__(self, file: LogFile, client: "shaining.Client") -> None:
        from shaining.client.uploads import REUSED

        self._client, log = client, client.upload_log(file.path, idempotency_key=REUSED, **file.options)
        assert log.reading
        self.about = _about(log.digest, log.cases, log.events, log.activities, log.variants, log.reading)
        self._log, self.features = log, log.features
        self.evaluate = partial(client.evaluate, log)
        self.advise = partial(client.advise, log)
        self.explain = partial(client.explain, log)

    def find_deviations(self, model: Any, progress: "Reporting" = False, **options: Any) -> Any:
        return self._client.find_deviations(self._log, model, **options)

    def results(self, study: Any) -> "Results":
        return study.load()

    def model_writers(self, scores: "pd.DataFrame") -> Iterator[tuple[str, Writer]]:
        for name, model_id in scores["model_id"].dropna().items():
            yield name, self.writer(self._client.model(model_id))

    def writer(self, model: Any) -> Writer:
        return lambda format: model.picture() if format == "svg" else model.file(format)


@contextmanager
def backend_for(file: LogFile, server: str | None, workers: int | None = None) -> Iterator[Local | Remote]:
    warnings.filterwarnings("ignore", category=UnicodeWarning)  # `note_reading` shows a guessed encoding
    if server is None:
        yield Local(file, workers)
    else:
        with shaining.Client(server) as client:
            yield Remote(file, client)


def _about(
    id: str, cases: int, events: int, activities: int, variants: int, reading: "Reading"
) -> dict[str, Any]:
    """Say how the file was read, so that a wrong column shows at once, and return that for `--json`."""
    note(f"Read {cases:,} cases, {events:,} events, {activities:,} activities and {variants:,} variants.")
    note_reading(reading)
    sizes = {"cases": cases, "events": events, "activities": activities, "variants": variants}
    return {"id": id, **sizes, "reading": reading.model_dump(exclude={"preview"})}


def note_reading(reading: "Reading") -> None:
    roles = "case_column", "activity_column", "classifier", "time_column", "order_column", "lifecycle_column"
    used = [f"{role.replace('_', ' ')} {value!r}" for role in roles if (value := getattr(reading, role))]
    for line in (
        *([f"Used {', '.join(used)}."] if used else []),
        *(f"Left out {n:,}: {reason}." for reason, n in reading.left_out.items()),
        *reading.notes,
    ):
        note(line)
