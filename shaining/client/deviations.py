"""The deviations of a log from a model, on a server."""

from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import PrivateAttr

from shaining.client.connection import Connection, Resource
from shaining.client.uploads import RemoteLog, RemoteModel, frame, opened
from shaining.defaults import none_as_default
from shaining.deviations.answer import ALIGNMENT_COLUMNS, CASE_COLUMNS, DeviationSummary, Scope
from shaining.files.options import ReadLimits

if TYPE_CHECKING:
    import pandas as pd


@none_as_default
class RemoteDeviations(Resource, DeviationSummary):
    """It has the methods of the library's `Deviations`. Each of them asks the server."""

    _log: RemoteLog = PrivateAttr()
    _model: RemoteModel = PrivateAttr()
    _scope: Scope = PrivateAttr()

    @classmethod
    def find(cls, connection: Connection, log: RemoteLog, model: RemoteModel, scope: Scope) -> Self:
        answer = connection.get(f"/v1/models/{model.id}/deviations", log_id=log.id, limit=0, **dict(scope))
        found = cls.of(connection, {key: answer[key] for key in answer if key not in ("items", "total")})
        found._log, found._model, found._scope = log, model, scope
        return found

    def activities(self) -> "pd.DataFrame":
        return frame(self._connection.items(self._path("deviations"), **self._query))

    def alignments(self, deviating: bool = False, activity: str | None = None) -> "pd.DataFrame":
        path = self._path("alignments")
        items = self._connection.items(path, deviating=deviating, activity=activity, **self._query)
        return frame(items).reindex(columns=ALIGNMENT_COLUMNS)

    def cases(self, original: Any, **options: Any) -> "pd.DataFrame":
        """List the deviating cases by their ids. A file is read by the server, and a DataFrame here."""
        if isinstance(original, str | PathLike):
            with opened(original) as upload:
                path = self._path("deviating-cases")
                answer = self._connection.post_files(path, {"file": upload}, options, **self._query)
            return frame(answer["items"]).reindex(columns=CASE_COLUMNS)
        from shaining.deviations.cases import deviating_cases
        from shaining.logs.originals import list_cases
        from shaining.logs.reading import read_options

        log, cases = list_cases(original, read_options(options), ReadLimits(), self._log.digest)
        deviating = self._connection.items(self._path("alignments"), deviating=True, **self._query)
        return deviating_cases(log, cases, self._scope.masks, deviating)

    def picture(
        self, format: Literal["svg", "png", "pdf"] = "svg", notation: Literal["petri", "bpmn"] = "bpmn"
    ) -> bytes:
        return self._connection.content(
            self._path("picture"), format=format, notation=notation, **self._query
        )

    def _repr_svg_(self) -> str:
        return self.picture().decode()

    def _path(self, ending: str) -> str:
        return f"/v1/models/{self._model.id}/{ending}"

    @property
    def _query(self) -> dict[str, Any]:
        return {"log_id": self._log.id, **dict(self._scope)}
