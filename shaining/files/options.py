"""What a user can say about a file, how large it may be, and the account of how it was read."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from shaining.errors import LimitError
from shaining.files.safe_xml import MAX_DEPTH

Format = Literal["xes", "csv", "parquet", "xlsx", "json", "dataframe"]
Compression = Literal["gzip", "zip"]
HEAD_ROWS = 100  # a table's header is among these


class ReadOptions(BaseModel):
    """Whatever is left out, or empty, is found from the file."""

    model_config = ConfigDict(extra="forbid", str_max_length=1_000, coerce_numbers_to_str=True)

    case_column: str | None = Field(None, description="The column of case ids, or several joined by `+`.")
    activity_column: str | None = Field(None, description="The column, or XES attribute, of activities.")
    time_column: str | None = Field(None, description="The column to order by, or `none` for file order.")
    order_column: str | None = Field(
        None, description="The column of numbers that orders events with equal times, or `none`."
    )
    lifecycle_column: str | None = Field(
        None, description="The column, or XES attribute, of lifecycle transitions; `none` keeps all events."
    )
    classifier: str | None = Field(
        None, description="A classifier that the XES declares, or attributes or columns joined by `+`."
    )
    date_format: str | None = Field(None, description="`day-first`, `month-first`, or like `%d/%m/%Y %H:%M`.")
    encoding: str | None = Field(None, description="The text encoding, such as `cp1250`.")
    separator: str | None = Field(None, description="The character between cells, or `tab`.")
    sheet: str | None = Field(None, description="The worksheet's name, or its number from 1.")
    header_row: str | None = Field(None, description="The row, from 1, that names the columns, or `none`.")

    @field_validator("*")
    @classmethod
    def _empty_is_unset(cls, value: str | None) -> str | None:
        return value or None

    @field_validator("header_row")
    @classmethod
    def _is_a_row(cls, value: str | None) -> str | None:
        if value and value.lower() not in ("none", *map(str, range(1, HEAD_ROWS + 1))):
            raise ValueError(f"give a number from 1 to {HEAD_ROWS}, or none")
        return value and value.lower()


class ReadLimits(BaseModel):
    """The sizes past which a file is refused."""

    model_config = ConfigDict(extra="forbid")

    max_unpacked_bytes: int = Field(3_000_000_000, ge=1, description="The size of a file once unpacked.")
    max_events: int = Field(10_000_000, ge=1, description="A log's events or cases, and a table's rows.")
    max_activities: int = Field(10_000, ge=1, description="A log's distinct activities.")
    max_xml_depth: int = Field(MAX_DEPTH, ge=4, description="How deep XML elements nest.")
    max_name_length: int = Field(10_000, ge=1, description="The characters in an activity's name.")
    max_total_name_length: int = Field(2_000_000, ge=1, description="The characters in all of a log's names.")
    max_sheet_cells: int = Field(30_000_000, ge=1, description="A worksheet's rows times its columns.")

    def check(self, limit: str, found: int, what: str) -> None:
        """Refuse if `found`, a number of `what`, is past the limit of this name."""
        if found > (allowed := getattr(self, limit)):
            raise LimitError(
                f"The file is past the limit of {allowed:,} {what} ({limit}). "
                "Use a smaller one, or raise the limit."
            )


class Reading(BaseModel):
    """How a file was read, and what was left out: enough to check it, and to correct it with options."""

    format: Format
    compression: Compression | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    sheets: list[str] = Field([], description="All worksheets of the workbook.")
    header_row: int | None = Field(None, description="The row, from 1, that names the columns, if one does.")
    columns: list[str] = Field([], description="All columns, or the attributes of the first XES events.")
    preview: list[list[str]] = Field([], description="The first rows or events, in the order of `columns`.")
    case_column: str | None = None
    activity_column: str | None = None
    time_column: str | None = Field(None, description="What ordered the events.")
    time_candidates: list[str] = Field([], description="What may be the time. `+` joins a date and a clock.")
    order_column: str | None = Field(None, description="What broke ties. Without either: file order.")
    lifecycle_column: str | None = None
    classifier: str | None = Field(None, description="The parts of an activity's name, joined by `+`.")
    classifiers: list[str] = Field([], description="The classifiers that the XES declares.")
    date_format: str | None = None
    events_read: int = Field(0, description="The events in the file, before any were left out.")
    left_out: dict[str, int] = Field({}, description="How many rows or events were left out, by reason.")
    notes: list[str] = []
