"""Choosing features that say different things about a set of logs."""

from typing import Annotated

from fastapi import Depends, Form, Request, UploadFile
from pydantic import Field

from app import schemas
from app.actions import selection
from app.http.route import TheService, new_router
from app.http.uploads import TableUpload, sent_file
from shaining import limits
from shaining.errors import InputError
from shaining.specs.validation import Strict, parse
from shaining.studies.arguments import split_names

router = new_router("/v1", "feature selection")


class SelectionRequest(Strict):
    log_ids: list[str] = Field([], max_length=limits.MAX_BASE_SAMPLE, description="In place of a file.")
    features: list[str] = Field([], description="The candidates for `log_ids`. By default, all fast ones.")
    steps: int = Field(10, ge=1, le=limits.MAX_VALUES, description="The values per feature in the grid.")


class SelectionUpload(SelectionRequest, TableUpload):
    file: UploadFile | None = Field(None, description="A row per log and a column per feature.")


async def _json_body(request: Request) -> SelectionRequest | None:
    is_json = request.headers.get("content-type", "").startswith("application/json")
    return parse(SelectionRequest, await request.json()) if is_json else None


@router.post(
    "/feature-selection",
    openapi_extra={
        "requestBody": {"content": {"application/json": {"schema": SelectionRequest.model_json_schema()}}}
    },
)
def choose_features(
    service: TheService,
    form: Annotated[SelectionUpload, Form(media_type="multipart/form-data")],
    body: Annotated[SelectionRequest | None, Depends(_json_body)],
) -> schemas.FeatureSelection:
    """Order features greedily, each the least correlated with those before it, and propose a grid."""
    request = body or form
    if (form.file is None) == (not request.log_ids) or (form.file and form.features):
        raise InputError("Give either a 'file' of features per log, or 'log_ids' and maybe 'features'.")
    if form.file:
        return selection.from_table(service, sent_file(form.file), form.options, request.steps)
    return selection.from_logs(
        service, split_names(request.log_ids), split_names(request.features), request.steps
    )
