"""Choosing features that say different things about a set of logs."""

from typing import Annotated, Any

from fastapi import Depends, Form, Request, UploadFile
from pydantic import Field

from app.actions import selection
from app.http.route import TheService, json_of, new_router, request_context
from app.http.uploads import TableUpload, sent_file
from shaining import features, limits, schemas
from shaining.errors import InputError
from shaining.specs.fields import Context, checked
from shaining.specs.validation import Strict, parse
from shaining.studies.arguments import split_names

router = new_router("/v1", "feature selection")


def _check_logs(joined: str, context: Context) -> None:
    for log_id in split_names([joined]):
        context.find("log", log_id)


class SelectionRequest(Strict):
    log_ids: list[Annotated[str, checked(_check_logs)]] = Field(
        [], max_length=limits.MAX_BASE_SAMPLE, description="In place of a file."
    )
    features: list[
        Annotated[str, checked(lambda joined, _: features.choose_features(split_names([joined])))]
    ] = Field([], description="The candidates for `log_ids`. By default, all fast ones.")
    steps: int = Field(10, ge=1, le=limits.MAX_VALUES, description="The values per feature in the grid.")


class SelectionUpload(SelectionRequest, TableUpload):
    file: UploadFile | None = Field(None, description="A row per log and a column per feature.")


async def _json_body(request: Request) -> Any:
    is_json = request.headers.get("content-type", "").startswith("application/json")
    return json_of(await request.body()) if is_json else None


@router.post(
    "/feature-selection",
    openapi_extra={
        "requestBody": {"content": {"application/json": {"schema": SelectionRequest.model_json_schema()}}}
    },
)
def choose_features(
    service: TheService,
    form: Annotated[SelectionUpload, Form(media_type="multipart/form-data")],
    body: Annotated[Any, Depends(_json_body)],
) -> schemas.FeatureSelection:
    """Order features greedily, each the least correlated with those before it, and propose a grid."""
    given = form.model_dump(include=set(SelectionRequest.model_fields)) if body is None else body
    request = parse(SelectionRequest, given, request_context.get())
    if (form.file is None) == (not request.log_ids) or (form.file and form.features):
        raise InputError("Give either a 'file' of features per log, or 'log_ids' and maybe 'features'.")
    if form.file:
        return selection.from_table(service, sent_file(form.file), form.options, request.steps)
    return selection.from_logs(
        service, split_names(request.log_ids), split_names(request.features), request.steps
    )
