"""The route that returns an uploaded log file without the cases and events that masks remove."""

import json
from typing import Annotated, Literal

from fastapi import Form, Response
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from app.actions import download_names, log_filter
from app.http.downloads import UntilSent, download_file, file_name, offers
from app.http.route import TheService, new_router
from app.http.uploads import json_text, sent_file
from app.routes.logs import KnownLog, LogUpload
from shaining.logs.filtering import FilterCounts, FilterSummary
from shaining.logs.reading import ReadOptions
from shaining.specs.fields import ChosenMasks

router = new_router("/v1/filter", "logs")
_MASKS = TypeAdapter[ChosenMasks](ChosenMasks, config=ConfigDict(strict=True))


class FilterUpload(LogUpload):
    masks: Annotated[str, json_text(_MASKS, '["repeats"] or {"top_variants": 20}')] = Field(
        min_length=1,
        description="JSON: a list of names, or an object of thresholds.",
        examples=['{"top_variants": 20}'],
    )
    log_id: KnownLog | None = Field(
        None, description="A log that the file must be, and whose options it gets."
    )
    answer: log_filter.Answer = Field(
        "file", description="`removed` is CSV, `summary` is JSON, and `zip` holds the summary and the file."
    )
    name: str | None = Field(None, description="Of the filtered file. Its ending says how that is packed.")


class RemovedCase(BaseModel):
    case: str
    position: int = Field(description="The trace's number in XES, or the case's first row in a table.")
    outcome: Literal["removed", "shortened"]
    masks: str = Field(description="Those that did it, joined by commas.")
    events: int
    events_removed: int


class FilterReport(FilterSummary):
    removed: list[RemovedCase]


@router.post(
    "",
    response_model=FilterReport,
    responses=offers("application/octet-stream", "text/csv", "application/zip"),
)
def filter_log(
    service: TheService,
    form: Annotated[FilterUpload, Form(media_type="multipart/form-data")],
    until_sent: UntilSent,
) -> Response:
    """Return the file without the cases and events that masks remove, or list those. Nothing is kept.

    The header `X-Filtered` has the counts and notes, as JSON.
    """
    masks = _MASKS.validate_json(form.masks)
    file = sent_file(form.file)
    options = form.model_dump(include=set(ReadOptions.model_fields), exclude_none=True)
    (stem, ending), chosen = download_names.split_ending(file.name), download_names.of_settings(masks)
    name = form.name or file_name(ending, stem, "filtered", *chosen)
    summary, content = log_filter.filtered(
        service, file, masks, options, form.log_id, form.answer, name, until_sent
    )
    out_stem, out_ending = download_names.split_ending(name)
    kinds = {
        "file": (file_name(out_ending, *out_stem.split("-")), "application/octet-stream"),
        "removed": (file_name("csv", stem, "removed", *chosen), "text/csv"),
        "summary": (file_name("json", stem, "summary", *chosen), "application/json"),
        "zip": (file_name("zip", stem, "filtered", *chosen), "application/zip"),
    }
    response = download_file(content, *kinds[form.answer])
    response.headers["X-Filtered"] = json.dumps(summary.model_dump(include=set(FilterCounts.model_fields)))
    return response
