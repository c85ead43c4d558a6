"""Choosing features that say different things about a set of logs."""

from functools import partial
from typing import Annotated, Any

import pandas as pd
from fastapi import Depends, Form, Request, UploadFile
from pydantic import Field

from app.http.route import new_router
from app.http.uploads import TableUpload, name_of, on_disk, split_names
from app.schemas import Answer, Items
from app.service import Service, TheService
from shaining import limits
from shaining.errors import InputError
from shaining.features import FEATURES, compute_features, find_feature
from shaining.features.selection import propose_grid, read_feature_table, select_features
from shaining.games.lattice import count_coalitions
from shaining.generators import build_log
from shaining.studies.request import parse
from shaining.studies.spec import Strict

router = new_router("/v1", "feature selection")


class SelectionRequest(Strict):
    log_ids: list[str] = Field([], max_length=limits.MAX_BASE_SAMPLE, description="In place of a file.")
    features: list[str] = Field([], description="The candidates for `log_ids`. By default, all fast ones.")
    steps: int = Field(10, ge=1, le=limits.MAX_VALUES, description="The values per feature in the grid.")


class SelectionUpload(SelectionRequest, TableUpload):
    file: UploadFile | None = Field(None, description="A row per log and a column per feature.")


class Choice(Answer):
    feature: str = Field(examples=["ratio_top_5_variants"])
    criterion: float = Field(
        description="The largest absolute correlation with those before it; for the first, the mean with all."
    )


class Selection(Items[Choice]):
    elbow: int = Field(description="How many of the items are worth keeping.", examples=[8])
    left_out: dict[str, str] = Field(description="The features that were no candidates, with the reason.")
    spec: dict[str, Any] | None = Field(
        description="A study of the features up to the elbow, each from its minimum to its 70th percentile, "
        "ready to be posted. Null if a table's column is no feature that this server knows."
    )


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
) -> Selection:
    """Order features greedily, each the least correlated with those before it, and propose a grid."""
    request = body or form
    if (form.file is None) == (not request.log_ids) or (form.file and form.features):
        raise InputError("Give either a 'file' of features per log, or 'log_ids' and maybe 'features'.")
    frame = _read(service, form, form.file) if form.file else _computed(service, request)
    return _selection(frame, request.steps)


def _read(service: Service, form: TableUpload, file: UploadFile) -> pd.DataFrame:
    with on_disk(file, service.database.scratch) as path:
        reading = partial(read_feature_table, path, name_of(file), form.options, service.settings.read_limits)
        return service.workers.call(reading)


def _computed(service: Service, request: SelectionRequest) -> pd.DataFrame:
    features = [find_feature(name) for name in split_names(request.features)]
    features = features or [feature for feature in FEATURES if feature.fast]
    sources = list(service.logs(split_names(request.log_ids)).values())
    rows = service.workers.call(lambda: [compute_features(build_log(source), features) for source in sources])
    return pd.DataFrame(rows, dtype=float)


def _selection(frame: pd.DataFrame, steps: int) -> Selection:
    found = select_features(frame)
    try:
        grid = propose_grid(frame, found.features[: limits.MAX_FEATURES], steps)
    except InputError:
        grid = {}
    sizes = [len(values) for values in grid.values()]
    fitting = [n for n in (1, 2, 3)[: len(grid)] if count_coalitions(sizes, n) <= limits.MAX_COALITIONS]
    return Selection(
        items=[Choice(**item) for item in found.items.to_dict("records")],
        total=len(found.items),
        elbow=found.elbow,
        left_out=found.left_out,
        spec={"features": grid, "max_players": max(fitting)} if grid else None,
    )
