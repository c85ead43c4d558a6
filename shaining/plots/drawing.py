"""The style of all figures, and a finished one in its file formats."""

import gc
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from threading import RLock
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib.figure import Figure

from shaining.analyses.names import COLOURS

PALETTE = {name: light for name, (light, _) in COLOURS.items()}
INK, GREY, PALE = "#1f2933", "#66727f", "#e4e8ec"
GOOD, BAD = PALETTE["better"], PALETTE["worse"]
DPI = 120
_PRINT_DPI = 300  # of the dots that a PDF holds as a picture, because they are too many
_OF_FILES: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "shaining",
    "pdf.fonttype": 42,  # TrueType: publishers refuse matplotlib's Type 3
    "ps.fonttype": 42,
    "text.hinting": "no_hinting",  # or small text is wider in a PNG than the layout has measured
}
_SAVING: dict[str, Any] = {
    "svg": {"metadata": {"Date": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {},
}
_STYLE = {
    "text.parse_math": False,  # dollar signs in names start no formula
    "text.color": INK,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # or matplotlib measures each panel's ticks to place its title
    "axes.labelcolor": GREY,
    "axes.edgecolor": "#b9c1c9",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.useoffset": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "grid.color": PALE,
    "legend.frameon": False,
}
# matplotlib's settings are shared by all threads.
_DRAWING = RLock()


@contextmanager
def styled(font_size: float, fonts: list[str]) -> Iterator[None]:
    # The last family is for a viewer of an SVG that has none of the others.
    text = {"font.family": [*fonts, "sans-serif"], "font.size": font_size, "axes.titlesize": 1.1 * font_size}
    style = mpl.style.context(["default", _OF_FILES, _STYLE, text])
    with _DRAWING, _collector_paused(), style, warnings.catch_warnings():
        # For a character that no installed font has, an SVG viewer uses its own. A PNG or PDF shows a box.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which would search a figure's many live objects in vain."""
    if not gc.isenabled():
        yield
        return
    gc.collect(1)  # frees the previous figure
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class Drawing(Figure):
    """A matplotlib figure that keeps its text as text when it is saved, and shows itself in a notebook."""

    font_size: float
    fonts: list[str]

    def savefig(self, fname: Any, **options: Any) -> None:
        if (options.get("format") or Path(str(fname)).suffix[1:]).lower() == "pdf":
            options = {"dpi": _PRINT_DPI, "metadata": {"CreationDate": None}} | options
        with _DRAWING, mpl.rc_context(_OF_FILES):
            super().savefig(fname, **options)

    def encoded(self, format: str) -> bytes:
        file = BytesIO()
        with styled(self.font_size, self.fonts):
            self.savefig(file, format=format, **_SAVING[format])
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.encoded("png")
