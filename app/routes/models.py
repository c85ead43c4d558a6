"""Process models: uploaded ones, and those that evaluations discovered."""

from typing import Annotated, Literal

from fastapi import File, Query, Response, UploadFile
from pydantic import Field

from app.actions import deviations, download_names, models
from app.http.downloads import download, file_name, inert, offers
from app.http.paging import Paged, listing
from app.http.route import TheService, new_router
from app.http.uploads import IdempotencyKey, Pool, sent_file
from app.routes.logs import KnownLog
from app.storage.tables import ModelRow
from shaining import schemas
from shaining.deviations.answer import Scope
from shaining.errors import InputError
from shaining.models.files import FileFormat
from shaining.plots import MEDIA_TYPES, Format

router = new_router("/v1/models", "models")


class PictureQuery(Scope):
    format: Format = "svg"
    notation: Literal["petri", "bpmn"] | None = Field(
        None, description="By default the one that the model was made in, or with `log_id` BPMN."
    )
    log_id: KnownLog | None = None


def _info(row: ModelRow) -> schemas.ModelInfo:
    return schemas.ModelInfo.model_validate(row, from_attributes=True)


@router.post("", status_code=201)
def upload_model(
    service: TheService,
    response: Response,
    file: Annotated[UploadFile, File(description="PNML, BPMN or PTML.")],
    pool: Pool = None,
    idempotency_key: IdempotencyKey = None,
) -> schemas.ModelInfo:
    """Keep a model, to score it in evaluations. Each upload gets an id of its own."""
    row = models.upload(service, sent_file(file), pool, idempotency_key)
    response.headers["Location"] = service.url(f"{router.prefix}/{row.id}")
    return _info(row)


@router.get("", response_model=schemas.Items[schemas.ModelInfo], responses=offers("text/csv"))
def list_models(service: TheService, paging: Paged) -> Response:
    """List the uploaded models, the newest first. An evaluation names those that it discovered."""
    rows, total = models.listed(service, paging.window)
    return listing([_info(row) for row in rows], total, paging, schemas.ModelInfo, "models")


@router.get("/{id}")
def get_model(service: TheService, id: str) -> schemas.ModelInfo:
    return _info(models.find(service, id))


@router.delete("/{id}", status_code=204)
def delete_model(service: TheService, id: str) -> None:
    """Remove an upload. An evaluation that uses the model keeps it until that is deleted too."""
    models.delete(service, id)


@router.get("/{id}/file", response_class=Response, responses=offers("application/xml"))
def download_model(service: TheService, id: str, format: FileFormat = "pnml") -> Response:
    """Download the model. A format that cannot hold its behaviour is refused: only a tree has PTML."""
    name = file_name(format, *download_names.of_model(service, id))
    return download([models.document(service, id, format)], name, "application/xml")


@router.get("/{id}/picture", response_class=Response, responses=offers(*MEDIA_TYPES.values()))
def draw_model(service: TheService, id: str, query: Annotated[PictureQuery, Query()]) -> Response:
    """Draw the model. With `log_id`, show how many cases pass each task and arc, and where they deviate."""
    format, notation, name = query.format, query.notation, download_names.of_model(service, id)
    if query.log_id is not None:
        picture = deviations.picture(
            service, deviations.found(service, id, query.log_id, query), format, notation
        )
        name += ["deviations", *download_names.of_settings(query.masks)]
    elif query.masks:
        raise InputError("This chooses activities of a log. Give 'log_id' too.").about(*query.masks)
    else:
        picture = models.picture(service, id, format, notation)
    return inert(picture, file_name(format, *name, notation or ""), MEDIA_TYPES[format])
