"""The client, whose methods are the calls of the HTTP API."""

import os
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import httpx
from pydantic import BaseModel

from shaining.client.advice import RemoteAdvice
from shaining.client.connection import Connection, FilePath, as_json, connect, error_of, segment
from shaining.client.deviations import RemoteDeviations
from shaining.client.jobs import Evaluation, Extraction
from shaining.client.studies import RemoteStudy
from shaining.client.uploads import (
    RemoteLog,
    RemoteModel,
    frame,
    opened,
    stored_log,
    stored_model,
    table_file,
    upload_log,
    upload_model,
)
from shaining.defaults import none_as_default
from shaining.deviations.answer import Scope
from shaining.progress import Reporting
from shaining.schemas import DryRun, FeatureSelection, Status
from shaining.studies.arguments import named_models, study_request, with_lists

if TYPE_CHECKING:
    import pandas as pd

    from shaining.logs.filtering import Chosen, Filtered

# A preset's name, a request, or the `Path` of a spec file or of the authors' config.
Spec = str | Mapping[str, Any] | PathLike[str] | None
Catalogue = Literal["features", "factors", "miners", "masks", "metrics", "generators", "presets"]


@none_as_default
class Client:
    """A connection to a SHAining server, which threads may share.

    `url` and `api_key` default to SHAINING_SERVER and SHAINING_API_KEY.
    A request is repeated up to `retries` times, and may take `timeout` seconds to answer. An `http` client
    of your own, with its `base_url`, replaces `url` and `timeout`: for certificates or a proxy.

    Wherever a log stands, it is a `RemoteLog` or anything that `upload_log` takes. Likewise for models.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        retries: int = 4,
        timeout: float = 600,
        http: httpx.Client | None = None,
    ) -> None:
        http = http or connect(url or os.environ.get("SHAINING_SERVER") or "http://127.0.0.1:8000", timeout)
        key = os.environ.get("SHAINING_API_KEY") if api_key is None else api_key
        self._connection = Connection(http, key, retries)

    def close(self) -> None:
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def upload_log(
        self, source: Any, name: str | None = None, *, idempotency_key: str | None = None, **options: Any
    ) -> RemoteLog:
        """Upload a file, a DataFrame, a pm4py log, a `Log` or traces. `options` are `ReadOptions`."""
        return upload_log(self._connection, source, name, options, idempotency_key)

    def upload_model(
        self,
        source: Any,
        name: str | None = None,
        *,
        pool: str | None = None,
        idempotency_key: str | None = None,
    ) -> RemoteModel:
        """Upload a PNML, BPMN or PTML file, a `Model`, or one of pm4py's. `pool` chooses a BPMN pool."""
        return upload_model(self._connection, source, name, pool, idempotency_key)

    def evaluate(
        self, log: Any, miners: Sequence[Any] | None = None, *, progress: Reporting = True, **options: Any
    ) -> "pd.DataFrame":
        """Run `shaining.evaluate` on the server. The frame has `model_id` in place of `model`."""
        return self.start_evaluation(log, miners, **options).wait_or_cancel(progress).scores()

    def advise(
        self, log: Any, miners: Sequence[Any] | None = None, *, progress: Reporting = True, **options: Any
    ) -> RemoteAdvice:
        """Run `shaining.advise` on the server."""
        return self.start_advice(log, miners, **options).wait_or_cancel(progress)

    def explain(
        self,
        log: Any,
        kind: Literal["masks", "features", "activities"] = "masks",
        *,
        progress: Reporting = True,
        **options: Any,
    ) -> RemoteStudy:
        """Run `shaining.explain` on the server."""
        log_id = stored_log(self._connection, log).id
        return self.start_study(kind=kind, log_id=log_id, **options).wait_or_cancel(progress)

    def find_deviations(
        self,
        log: Any,
        model: Any,
        *,
        pool: str | None = None,
        keep_activities: Sequence[str] = (),
        drop_activities: Sequence[str] = (),
    ) -> RemoteDeviations:
        """Run `shaining.find_deviations` on the server."""
        scope = Scope.of(keep_activities, drop_activities)
        ((name, model),) = named_models([model]).items()
        stored = stored_log(self._connection, log), stored_model(self._connection, model, name, pool)
        return RemoteDeviations.find(self._connection, *stored, scope)

    def filter_log(
        self, source: Any, masks: "Chosen", out: FilePath | None = None, **options: Any
    ) -> "Filtered":
        """Filter a file on the server, or a DataFrame here. With `log_id`, the file must hold that log."""
        from shaining.client.filter import filter_remotely
        from shaining.logs.filtering import filter_log

        if isinstance(source, str | PathLike):
            return filter_remotely(self._connection, source, masks, out, options)
        return filter_log(source, masks, out, **options)

    def run_study(self, spec: Spec = None, *, progress: Reporting = True, **options: Any) -> RemoteStudy:
        """Run `shaining.run_study` on the server."""
        return self.start_study(spec, **options).wait_or_cancel(progress)

    def start_advice(
        self,
        log: Any,
        miners: Sequence[Any] | None = None,
        *,
        name: str | None = None,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> RemoteAdvice:
        request = with_lists({"miners": miners, "log_id": stored_log(self._connection, log).id, **options})
        answer = self._connection.post("/v1/advice", request, idempotency_key, name=name)
        return RemoteAdvice.of(self._connection, answer)

    def start_evaluation(
        self,
        log: Any,
        miners: Sequence[Any] | None = None,
        *,
        models: Sequence[Any] | Mapping[str, Any] = (),
        pool: str | None = None,
        name: str | None = None,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> Evaluation:
        """Start an evaluation. `options` are `metrics`, `masks`, `weights` and `limits`."""
        log_id, named = stored_log(self._connection, log).id, named_models(models)
        model_ids = [stored_model(self._connection, model, label, pool).id for label, model in named.items()]
        request = with_lists({"miners": miners, "log_id": log_id, "model_ids": model_ids, **options})
        answer = self._connection.post("/v1/evaluations", request, idempotency_key, name=name)
        return Evaluation.of(self._connection, answer)

    def start_study(
        self,
        spec: Spec = None,
        *,
        name: str | None = None,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> RemoteStudy:
        """Start a study. `options` override the spec's keys, and `logs` stand in for generated ones.

        With an `idempotency_key` of your own, a script that runs again gets the study that it started.
        """
        request, notes = self._request(spec, options)
        study = RemoteStudy.of(
            self._connection, self._connection.post("/v1/studies", request, idempotency_key, name=name)
        )
        study.notes[:0] = notes
        return study

    def plan(self, spec: Spec = None, **options: Any) -> DryRun:
        """Check a study, and estimate its size and time. Nothing is started."""
        request, notes = self._request(spec, options)
        answer = self._connection.post("/v1/studies", request, dry_run=True)
        return DryRun.model_validate(answer | {"notes": notes + answer["notes"]}, extra="allow")

    def _request(self, spec: Spec, options: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
        notes: list[str] = []
        if isinstance(spec, PathLike):
            from shaining.studies.authors import read_request

            with opened(spec) as (_, content):
                spec, notes = read_request(content if isinstance(content, bytes) else content.read())
        keys = dict(spec) if isinstance(spec, Mapping) else spec
        logs = options.pop("logs", keys.pop("logs", None) if isinstance(keys, dict) else None)
        return study_request(keys, options, logs, lambda log: stored_log(self._connection, log).id), notes

    def import_study(
        self,
        table: "FilePath | pd.DataFrame",
        name: str | None = None,
        features: Mapping[str, Sequence[float]] | Sequence[str] | None = None,
        **options: Any,
    ) -> RemoteStudy:
        """Import an archive, or a table of utilities with the `options` `encoding`, `separator`, `sheet`."""
        form = {"features": None if features is None else as_json(features).decode(), **options}
        with table_file(table) as upload:
            answer = self._connection.post_files("/v1/studies/import", {"file": upload}, form, name=name)
        return RemoteStudy.of(self._connection, answer)

    def select_features(
        self, table: "FilePath | pd.DataFrame | None" = None, *, logs: Iterable[Any] = (), **options: Any
    ) -> FeatureSelection:
        """Order features by how little they correlate, over a table of logs by features or over `logs`.

        `options` are `steps`, and for logs the candidate `features`.
        """
        fields = {"log_ids": [stored_log(self._connection, log).id for log in logs], **options}
        if table is None:
            return FeatureSelection.model_validate(self._connection.post("/v1/feature-selection", fields))
        with table_file(table) as upload:
            answer = self._connection.post_files("/v1/feature-selection", {"file": upload}, fields)
        return FeatureSelection.model_validate(answer)

    def log(self, id: str) -> RemoteLog:
        """Fetch the log with this id, be it an upload or a log of any study."""
        return RemoteLog.of(self._connection, self._connection.get(f"/v1/logs/{segment(id)}"))

    def model(self, id: str) -> RemoteModel:
        return RemoteModel.of(self._connection, self._connection.get(f"/v1/models/{segment(id)}"))

    def study(self, id: str) -> RemoteStudy:
        """The study with this id. The shipped studies have the ids `real-life` and `paper`."""
        return RemoteStudy.of(self._connection, self._connection.get(f"/v1/studies/{segment(id)}"))

    def advice(self, id: str) -> RemoteAdvice:
        return RemoteAdvice.of(self._connection, self._connection.get(f"/v1/advice/{segment(id)}"))

    def evaluation(self, id: str) -> Evaluation:
        return Evaluation.of(self._connection, self._connection.get(f"/v1/evaluations/{segment(id)}"))

    def extraction(self, id: str) -> Extraction:
        return Extraction.of(self._connection, self._connection.get(f"/v1/extractions/{segment(id)}"))

    def logs(self) -> "pd.DataFrame":
        """List the uploaded logs, the newest first."""
        return self._list(RemoteLog, "/v1/logs")

    def models(self) -> "pd.DataFrame":
        return self._list(RemoteModel, "/v1/models")

    def studies(self, status: Status | None = None, log_id: str | None = None) -> "pd.DataFrame":
        return self._list(RemoteStudy, "/v1/studies", status=status, log_id=log_id)

    def list_advice(self, status: Status | None = None, log_id: str | None = None) -> "pd.DataFrame":
        return self._list(RemoteAdvice, "/v1/advice", status=status, log_id=log_id)

    def evaluations(self, status: Status | None = None, log_id: str | None = None) -> "pd.DataFrame":
        return self._list(Evaluation, "/v1/evaluations", status=status, log_id=log_id)

    def extractions(self, status: Status | None = None, log_id: str | None = None) -> "pd.DataFrame":
        return self._list(Extraction, "/v1/extractions", status=status, log_id=log_id)

    def _list(self, row: type[BaseModel], path: str, **query: Any) -> "pd.DataFrame":
        return frame(self._connection.items(path, **query)).reindex(columns=list(row.model_fields))

    def catalogue(self, kind: Catalogue) -> "pd.DataFrame":
        """List the server's features, miners or other parts of one kind by name, plug-ins included."""
        return frame(self._connection.items(f"/v1/{segment(kind)}")).set_index("name")

    def health(self) -> dict[str, Any]:
        """Check that the server answers, and return its `version`."""
        return dict(self._connection.get("/healthz"))

    def ready(self) -> bool:
        """Whether jobs can run now. While they cannot, each unfinished job's `waiting` says why."""
        with self._connection.open("GET", "/readyz") as response:
            if response.status_code not in (200, 503):
                raise error_of(response)
            return response.is_success

    def prometheus(self) -> str:
        return self._connection.content("/metrics").decode()

    def download_source(self, path: FilePath) -> Path:
        """The code that the server runs, as a tar.gz."""
        return self._connection.download("/source", path)
