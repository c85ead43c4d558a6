"""What a caller can set about a figure, beside its filters."""

from pydantic import Field

from shaining.analyses import Filters
from shaining.specs.validation import Strict

USUAL_FONT_SIZE = 9
MAX_INCHES = 40


class Layout(Strict):
    width: float | None = Field(None, ge=1, le=MAX_INCHES, description="In inches. By default what it needs.")
    height: float | None = Field(None, ge=1, le=MAX_INCHES, description="Likewise.")
    font_size: float = Field(USUAL_FONT_SIZE, ge=5, le=18, description="Of the labels, in points.")
    title: str | None = Field(None, max_length=200, description="Empty text leaves it out.")
    footer: bool = Field(True, description="Whether it has the lines on how to read it, and its notes.")


class FigureOptions(Filters, total=False):
    """The keyword arguments of a figure: its filters and its `Layout`."""

    width: float | None
    height: float | None
    font_size: float | None
    title: str | None
    footer: bool | None
