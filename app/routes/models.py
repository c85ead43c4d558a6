"""Process models: uploaded ones, and those that evaluations discovered."""

from functools import partial
from typing import Annotated, Literal

from fastapi import File, Response, UploadFile
from sqlalchemy.orm import defer
from sqlmodel import col, func, select

from app import schemas
from app.errors import Conflict
from app.http.paging import Paged, download, inert, listing, offers
from app.http.route import new_router
from app.http.uploads import name_of, on_disk
from app.service import Service, TheService
from app.storage.logs import drop_unused, find_model, store_model
from app.storage.tables import ModelRow
from shaining.models import Model
from shaining.models.files import read_model, write_bpmn, write_pnml
from shaining.plots import MEDIA_TYPES, Format
from shaining.registry import load

router = new_router("/v1/models", "models")


def _info(row: ModelRow) -> schemas.ModelInfo:
    return schemas.ModelInfo.model_validate(row, from_attributes=True)


def _model(service: Service, model_id: str) -> Model:
    with service.database.read() as session:
        return Model.from_bytes(find_model(session, model_id).content)


@router.post("", status_code=201)
def upload_model(
    service: TheService, response: Response, file: Annotated[UploadFile, File(description="PNML or BPMN.")]
) -> schemas.ModelInfo:
    """Keep a model, to score it in evaluations. The same model always gets the same id."""
    with on_disk(file, service.database.scratch) as path:
        model = service.workers.call(partial(read_model, path, name_of(file)))
    with service.database.write() as session:
        row = store_model(session, model, name_of(file))
    response.headers["Location"] = f"{router.prefix}/{row.id}"
    return _info(row)


@router.get("", response_model=schemas.Items[schemas.ModelInfo], responses=offers("text/csv"))
def list_models(service: TheService, paging: Paged) -> Response:
    """The uploaded models, the newest first. An evaluation names those that it discovered."""
    uploaded = col(ModelRow.name).is_not(None)
    with service.database.read() as session:
        total = session.exec(select(func.count()).where(uploaded)).one()
        newest = select(ModelRow).where(uploaded).order_by(col(ModelRow.created_at).desc())
        page = newest.options(defer(ModelRow.content)).slice(*paging.window.indices(total)[:2])  # type: ignore[arg-type]
        return listing([_info(row) for row in session.exec(page)], total, paging, schemas.ModelInfo)


@router.get("/{id}")
def get_model(service: TheService, id: str) -> schemas.ModelInfo:
    with service.database.read() as session:
        return _info(find_model(session, id))


@router.delete("/{id}", status_code=204)
def delete_model(service: TheService, id: str) -> None:
    """Remove an upload. An evaluation that uses the model keeps it until that is deleted too."""
    with service.database.write() as session:
        row = find_model(session, id)
        if row.name is None:
            raise Conflict("This model is no upload, but belongs to an evaluation. Delete that.")
        row.name = None
        drop_unused(session)
    service.database.shrink()


@router.get("/{id}/file", response_class=Response, responses=offers("application/xml"))
def download_model(service: TheService, id: str, format: Literal["pnml", "bpmn"] = "pnml") -> Response:
    write = write_pnml if format == "pnml" else write_bpmn
    document = service.workers.call(partial(write, _model(service, id)))
    return download([document], f"{id}.{format}", "application/xml")


@router.get("/{id}/picture", response_class=Response, responses=offers(*MEDIA_TYPES.values()))
def draw_model(
    service: TheService, id: str, format: Format = "svg", notation: Literal["petri", "bpmn"] | None = None
) -> Response:
    """By default in the notation that the model was made in."""
    model = _model(service, id)
    # By name, so that only the worker loads matplotlib.
    picture = service.workers.call(lambda: load("shaining.models.picture:draw")(model, format, notation))
    return inert(picture, MEDIA_TYPES[format])
