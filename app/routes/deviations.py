"""Where the cases of a log deviate from a model: by activity, by variant and by case."""

from functools import partial
from typing import Annotated, Literal

from fastapi import Form, Query, Response
from pydantic import Field

from app.actions import deviations, download_names
from app.http.downloads import UntilSent, download_file, file_name, offers
from app.http.paging import Paging, as_json, listing
from app.http.route import TheService, new_router
from app.http.uploads import sent_file
from app.results import deviations as tasks
from app.routes.logs import KnownLog, LogUpload, from_worker
from app.service import Service
from shaining import schemas
from shaining.deviations.answer import ActivityDeviations, Alignment, DeviatingCase, Scope, VariantChoice
from shaining.logs.reading import ReadOptions

router = new_router("/v1/models", "models")


class _OfLog(Scope):
    log_id: KnownLog = Field(description="The log that is compared with the model.")


class DeviationsQuery(Paging, _OfLog):
    pass


class AlignmentsQuery(VariantChoice, DeviationsQuery):
    pass


class CasesQuery(_OfLog):
    format: Literal["json", "csv"] = "json"


def _name(service: Service, model_id: str, content: str, query: Scope) -> list[str]:
    return [*download_names.of_model(service, model_id), content, *download_names.of_settings(query.masks)]


@router.get(
    "/{id}/deviations", response_model=schemas.Deviations[ActivityDeviations], responses=offers("text/csv")
)
def list_deviations(service: TheService, id: str, query: Annotated[DeviationsQuery, Query()]) -> Response:
    """List how often each activity is skipped and inserted, the one with the most deviations first.

    The log is aligned with the model once. Further pages, the other tables and the picture reuse that.
    """
    summary, rows, _ = deviations.found(service, id, query.log_id, query)
    if query.format == "csv":
        return listing(rows, len(rows), query, ActivityDeviations, *_name(service, id, "deviations", query))
    return as_json({"items": rows[query.window], "total": len(rows), **dict(summary)})


@router.get("/{id}/alignments", response_model=schemas.Deviations[Alignment], responses=offers("text/csv"))
def list_alignments(service: TheService, id: str, query: Annotated[AlignmentsQuery, Query()]) -> Response:
    """List each variant's alignment with the model, the most frequent variant first.

    A page has at most 32 MiB, so it may have fewer items than `limit`: go on at `offset` plus their number.
    """
    kept = deviations.found(service, id, query.log_id, query)
    choice = VariantChoice(deviating=query.deviating, activity=query.activity)
    if query.format == "csv":
        name = file_name("csv", *_name(service, id, "alignments", query), query.activity or "")
        return from_worker(service, partial(tasks.csv_steps, kept, choice), name, "text/csv")
    page = service.workers.analyses.call(partial(tasks.page, kept, choice, query.window))
    return Response(page, media_type="application/json")


@router.post(
    "/{id}/deviating-cases", response_model=schemas.Deviations[DeviatingCase], responses=offers("text/csv")
)
def list_deviating_cases(
    service: TheService,
    id: str,
    query: Annotated[CasesQuery, Query()],
    form: Annotated[LogUpload, Form(media_type="multipart/form-data")],
    until_sent: UntilSent,
) -> Response:
    """List all deviating cases by their ids in the log's original file. Nothing of the file is kept.

    The file is read as the log was uploaded, unless the form has other options.
    """
    kept = deviations.found(service, id, query.log_id, query)
    options = form.model_dump(include=set(ReadOptions.model_fields), exclude_none=True)
    content = deviations.cases(
        service, kept, query.log_id, sent_file(form.file), options, query.format, until_sent
    )
    name = file_name(query.format, *_name(service, id, "deviating cases", query))
    return download_file(content, name, "text/csv" if query.format == "csv" else "application/json")
