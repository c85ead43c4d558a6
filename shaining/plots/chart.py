"""One figure in the making: its data, panels, colours, legend and footer."""

import gc
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from math import ceil
from textwrap import fill
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

import matplotlib as mpl
import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox
from PIL import Image

from shaining.analyses import Filters, Results
from shaining.analyses.query import select, short_name
from shaining.errors import InputError
from shaining.plots.margins import arrange

if TYPE_CHECKING:
    from shaining import plots

Key = TypeVar("Key")

INK, GREY, PALE = "#1f2933", "#66727f", "#e4e8ec"
GOOD, BAD = "#1b8a6b", "#c8502c"
# Mostly Okabe and Ito's, which readers with colour blindness can tell apart.
_COLOURS = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#6b5b95", "#56b4e9", "#b8ab1f"
_STYLE = {
    "text.parse_math": False,  # dollar signs in names start no formula
    "svg.fonttype": "none",
    "svg.hashsalt": "shaining",
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 10,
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
_MAX_PANELS, _MAX_HEIGHT, _MIN_WIDTH = 64, 40, 7.5
_DPI = 120
_LINE = 0.17  # inches per line of the footer
# matplotlib's settings are shared by all threads.
_DRAWING = Lock()


def label(name: str, width: int = 28) -> str:
    """The name cut to `width` characters, without the characters that XML forbids."""
    text = "".join(character if character.isprintable() else " " for character in name)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def feature_labels(names: Iterable[str]) -> list[str]:
    return [label(short_name(name), 40) for name in names]


def cell_title(miner: str, metric: str) -> str:
    return f"{label(metric, 22)} · {label(miner, 22)}"


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A figure's many small objects all live to its end, so searching them for garbage wastes time."""
    if not gc.isenabled():
        yield
        return
    gc.collect(1)  # frees the previous figure
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class Chart:
    """The table is computed here, outside the lock, so that a slow analysis doesn't block other figures."""

    def __init__(self, results: Results, filters: Filters, figure: "plots.Figure") -> None:
        self.results, self.filters, self.about = results, filters, figure
        self.selection = select(results.study.spec, filters)
        if figure.by_game and len(self.selection.game) > 1:
            raise InputError("This figure shows one game. Give only one.")
        table = "shapley" if figure.by_game and self.selection.game else figure.table
        # The beeswarm reads the attribution's arrays. One row of its long table shows that there are some.
        page = results.page(table, 1 if figure.table == "shapley" else None, **filters)
        self.frame: pd.DataFrame = page.frame
        self.attribution = results.attribution(page.baseline)
        self.spec = results.study.spec
        self.notes = page.notes
        self.figure: Figure
        self._legend: Sequence[tuple[str, Artist]] = []
        self._columns = 1

    def colour(self, miner: str) -> Any:
        """A miner's colour is the same in every figure of the study, whatever the filters."""
        at, n = self.spec.labels.index(miner), len(self.spec.miners)
        return _COLOURS[at] if n <= len(_COLOURS) else mpl.colormaps["turbo"]((at + 0.5) / n)

    def miner_entries(self, miners: Iterable[str]) -> list[tuple[str, Artist]]:
        return [(miner, Patch(color=self.colour(miner))) for miner in miners]

    def legend(self, entries: Sequence[tuple[str, Artist]]) -> None:
        self._legend = entries

    def panels(self, keys: Sequence[Key], columns: int, size: tuple[float, float]) -> list[tuple[Key, Axes]]:
        """A panel of `size` inches per key, row by row, as far as they fit on a page."""
        columns = min(columns, len(keys))
        rows = max(min(ceil(len(keys) / columns), _MAX_PANELS // columns, int(_MAX_HEIGHT / size[1])), 1)
        if rows * columns < len(keys):
            self.notes.append(f"{rows * columns} of {len(keys)} panels are shown. Filter to see the others.")
        self.figure.set_size_inches(max(columns * size[0], _MIN_WIDTH), rows * size[1])
        self._columns = columns
        # The size decides how many ticks fit. `arrange` sets the place.
        rough = 0, 0, 0.8 / columns, 0.7 / rows
        return [(key, self.figure.add_axes(rough)) for key in keys[: rows * columns]]

    def cells(self, size: tuple[float, float], every: bool = False) -> list[tuple[tuple[str, str], Axes]]:
        """A panel per chosen miner and metric, by default only those with a complete game."""
        keys = [
            (self.spec.labels[miner], self.spec.metrics[metric])
            for metric in self.selection.metrics
            for miner in self.selection.miners
            if every or self.attribution.complete[miner, metric].any()
        ]
        n_miners = len({miner for miner, _ in keys})
        panels = self.panels(keys, n_miners if 2 <= n_miners <= 4 else 3, size)
        for key, axes in panels:
            axes.set_title(cell_title(*key))
        return panels

    def rows(self, **columns: Any) -> pd.DataFrame:
        """The rows of the table that have these values."""
        return self.frame[np.all([self.frame[name].isin([value]) for name, value in columns.items()], axis=0)]

    def render(self, draw: Callable[["Chart"], None], formats: Iterable[str]) -> dict[str, bytes]:
        """The figure is built once, and written in each format."""
        with _DRAWING, _collector_paused(), mpl.style.context(["default", _STYLE]), warnings.catch_warnings():
            # For a character that the font lacks, an SVG viewer uses another font, and a PNG shows a box.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            self.figure = Figure((_MIN_WIDTH, 0.1), _DPI)
            if len(self.frame):
                draw(self)
            self._finish()
            return {format: self._encoded(format) for format in formats}

    def _encoded(self, format: str) -> bytes:
        file = BytesIO()
        self.figure.set_dpi(_DPI)  # writing an SVG changes it
        if format == "svg":
            FigureCanvasSVG(self.figure).print_svg(file, metadata={"Date": None})
        else:
            pixels, size = FigureCanvasAgg(self.figure).print_to_buffer()
            Image.frombuffer("RGBA", size, pixels).convert("RGB").save(
                file, "png", compress_level=3, dpi=(_DPI, _DPI)
            )
        return file.getvalue()

    def _finish(self) -> None:
        """Grow the page by a title and a legend above the panels, and by the notes below."""
        figure = self.figure
        width, height = figure.get_size_inches()
        lines = [self.about.description if figure.axes else "There is nothing to draw.", *self.notes]
        lines[0] += f" Baseline: {self.attribution.baseline}."
        footer = "\n".join(fill(label(line, 600), int(width * 14)) for line in lines)
        names = [label(name) for name, _ in self._legend]
        columns = max(int(width / (0.6 + 0.075 * max(map(len, names), default=0))), 1)
        top = 0.45 + 0.22 * ceil(len(names) / columns)
        bottom = 0.15 + _LINE * (footer.count("\n") + 1)
        height += top + bottom
        figure.set_size_inches(width, height)
        left, title = 0.12 / width, self.about.title + (" (partial)" if self.results.partial else "")
        figure.text(left, 1 - 0.12 / height, title, size=13, weight="bold", va="top")
        figure.text(left, 0.1 / height, footer, size=8.5, color=GREY, va="bottom", linespacing=1.35)
        if names:
            handles = [handle for _, handle in self._legend]
            place: dict[str, Any] = {
                "loc": "upper left",
                "bbox_to_anchor": (0, 1 - 0.33 / height),
                "ncols": columns,
            }
            figure.legend(handles, names, handletextpad=0.5, handlelength=1.6, columnspacing=1.2, **place)
        if figure.axes:
            arrange(
                figure.axes, self._columns, Bbox.from_extents(0, 72 * bottom, 72 * width, 72 * (height - top))
            )
