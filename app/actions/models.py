"""Uploading models, and their files and pictures."""

from functools import partial

from app.actions.files import SentFile
from app.errors import Conflict
from app.service import Service
from app.storage.jobs import Attempt
from app.storage.logs import find_model, list_models, store_model
from app.storage.tables import ModelRow
from shaining.models import Model
from shaining.models.files import FileFormat, read_model, write_model
from shaining.registry import load


def read(service: Service, file: SentFile, pool: str | None) -> Model:
    with file.on_disk(service.database.scratch) as path:
        return service.workers.inputs.call(partial(read_model, path, file.name, pool))


def upload(service: Service, file: SentFile, pool: str | None, key: str | None) -> ModelRow:
    model = read(service, file, pool)
    with service.database.write() as session:
        return store_model(session, model, Attempt.of(key, model.id, file.name).upload_id(), file.name)


def listed(service: Service, window: slice) -> tuple[list[ModelRow], int]:
    with service.database.read() as session:
        return list_models(session, window)


def find(service: Service, model_id: str) -> ModelRow:
    with service.database.read() as session:
        return find_model(session, model_id)


def delete(service: Service, model_id: str) -> None:
    with service.database.write(makes_room=True) as session:
        row = find_model(session, model_id)
        if row.name is None:
            raise Conflict("This model is no upload, but belongs to an evaluation or to advice. Delete that.")
        row.name = None
    service.after_deletion()


def document(service: Service, model_id: str, format: FileFormat) -> bytes:
    stored = find(service, model_id).content
    return service.workers.inputs.call(lambda: write_model(Model.from_bytes(stored), format))


def picture(service: Service, model_id: str, format: str, notation: str | None) -> bytes:
    stored = find(service, model_id).content
    # By name, so that only the worker loads matplotlib.
    return service.workers.inputs.call(
        lambda: load("shaining.models.picture:draw")(Model.from_bytes(stored), format, notation)
    )
