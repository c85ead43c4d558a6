"""One figure in the making: its data, panels, colours, legend and footer."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import ceil
from typing import TYPE_CHECKING, Any, TypeVar

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch

from shaining.analyses import ANALYSES, Filters, StudyTables
from shaining.analyses.games.attribution import ENTANGLED
from shaining.analyses.games.gaps import gaps_text
from shaining.analyses.games.pairing import PairedStudy
from shaining.analyses.names import (
    MINUS,
    WITHHELD_TRENDS,
    attribution_text,
    baseline_name,
    feature_name,
    metric_name,
    miner_name,
    tone,
)
from shaining.analyses.query import select
from shaining.analyses.tables.notes import GAPS_NOTE
from shaining.errors import InputError
from shaining.files.fonts import fonts_for
from shaining.plots.drawing import BAD, DPI, GOOD, GREY, PALETTE, Drawing, styled
from shaining.plots.labels import fit_labels, fix_ticks, text_width, wrapped
from shaining.plots.layout import MAX_INCHES, USUAL_FONT_SIZE, Layout

if TYPE_CHECKING:
    from shaining import plots

Key = TypeVar("Key")

_MAX_PANELS, _MIN_WIDTH = 64, 7.5
# How far a panel can shrink before its labels collide.
_LEAST_WIDTH, _LEAST_HEIGHT = 0.7, 0.75
_EDGE = 0.12  # inches
_LINE = 1.45 / 72  # inches per line and point of font size


def shortened(name: str, width: int = 28) -> str:
    """Cut a name to `width` characters, and drop the characters that XML forbids."""
    text = "".join(character if character.isprintable() else " " for character in name)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def metric_label(metric: str) -> str:
    return shortened(metric_name(metric))


def miner_label(miner: str) -> str:
    return MINUS.join(shortened(side) for side in miner_name(miner).split(MINUS)[:4])


def inches(texts: Iterable[str]) -> float:
    """Return the width of the widest text at the usual font size."""
    font = FontProperties(size=USUAL_FONT_SIZE)
    return max((text_width(text, font) for text in texts), default=0) / 72


class Chart:
    """A figure in the making. Its table is computed before the drawing lock is taken, to block no other.

    Drawing functions give their sizes in inches at the usual font size.
    """

    def __init__(
        self, results: StudyTables, filters: Filters, figure: "plots.Figure", layout: Layout
    ) -> None:
        games = select(results.study.spec, filters).game
        if figure.by_game and len(games) > 1:
            raise InputError("This figure shows one game. Give only one.")
        table = "shapley" if figure.by_game and games else figure.table
        # The beeswarm reads the attribution's arrays. One row of its long table shows that there are some.
        self.page = results.page(table, 1 if figure.table == "shapley" else None, **filters)
        self.frame: pd.DataFrame = self.page.frame
        self.notes = self.page.notes
        self.results, self.filters = (
            (results, filters) if ANALYSES[table].compares else results.compared(filters)
        )
        self.spec = self.results.study.spec
        self.selection = select(self.spec, self.filters)
        self.attribution = self.results.attribution(self.page.valuation)
        self.about, self.layout, self.scale = figure, layout, layout.font_size / USUAL_FONT_SIZE
        self.figure: Drawing
        self.columns = 1
        self._flagged: dict[str, dict[str, str]] = {}
        self._legend: Sequence[tuple[str, Artist]] = []
        if figure.by_game and games:
            self.notes += self._incomplete()

    def _incomplete(self) -> list[str]:
        """Return a note on the chosen miners and metrics for which the chosen game has no values."""
        lacking = [
            f"{metric_label(metric)} · {miner_label(miner)}"
            for metric in (self.spec.metrics[at] for at in self.selection.metrics)
            for miner in (self.spec.labels[at] for at in self.selection.miners)
            if self.rows(miner=miner, metric=metric).empty
        ]
        return [f"This game is not complete for: {', '.join(lacking)}."] * bool(lacking)

    def feature_labels(self, names: Iterable[str]) -> list[str]:
        return [shortened(feature_name(name, self.spec), 40) for name in names]

    @property
    def label_width(self) -> float:
        return inches(self.feature_labels(self.spec.features))

    def colour(self, miner: str) -> Any:
        """Return the colour that a miner has everywhere. A difference has that of its first miner."""
        study, labels = self.results.study, self.spec.labels
        if isinstance(study, PairedStudy):
            sides = study.original.spec.labels
            miner, labels = sides[study.miners[labels.index(miner)]] if miner in labels else miner, sides
        at = labels.index(miner)
        return PALETTE.get(f"series-{at}") or mpl.colormaps["turbo"](at / len(labels))

    def tone(self, metric: str, change: float) -> str:
        return PALETTE[tone(self.spec, metric, change)]

    def tone_entries(self, suffix: str = "") -> list[tuple[str, Artist]]:
        known = [self.spec.metrics[at] in self.spec.scales for at in self.selection.metrics]
        return [
            *[(f"Better{suffix}", Patch(color=GOOD)), (f"Worse{suffix}", Patch(color=BAD))] * any(known),
            *[("Direction unknown", Patch(color=PALETTE["neutral"]))] * (not all(known)),
        ]

    def miner_entries(self, miners: Iterable[str]) -> list[tuple[str, Artist]]:
        return [(miner_label(miner), Patch(color=self.colour(miner))) for miner in miners]

    def gaps(self, miner: str, metric: str) -> str:
        """Say how many of a miner's logs are estimated or absent. Without any, the text is empty."""
        at = self.spec.labels.index(miner), self.spec.metrics.index(metric)
        return gaps_text(self.results.coverage(self.page.valuation).gaps.of_cell(*at), with_total=False)

    def flag(self, miner: str, metric: str) -> str:
        """Return the sign that leads from a miner's numbers to the note on their gaps, if they have any."""
        if not self.gaps(miner, metric):
            return ""
        self._flagged.setdefault(metric, {})[miner] = self.gaps(miner, metric)
        return " ‡"

    def flagged_metric(self, metric: str) -> str:
        """Return the name of a metric whose panel shows all the chosen miners."""
        return metric_label(metric) + max(
            [self.flag(self.spec.labels[at], metric) for at in self.selection.miners]
        )

    def withheld(self, trends: pd.DataFrame) -> "pd.Series[bool]":
        """Return which trends get a †, since they are significant but do not hold. A note says so."""
        marked = trends["held_equal"].isin(WITHHELD_TRENDS) & trends["rho"].notna()
        if reasons := [
            why for fate, why in WITHHELD_TRENDS.items() if fate in set(trends["held_equal"][marked])
        ]:
            self.notes.append(f"†: a significant trend, but it {', or '.join(reasons)}.")
        return marked

    def write_entangled(self, axes: Axes, x: float, y: float, **style: Any) -> None:
        """Write the word that stands in place of an entangled feature's numbers. A note explains it."""
        axes.text(x, y, " entangled ", va="center", color=GREY, size="small").set(**style)
        if (note := f"Entangled: {ENTANGLED}") not in self.notes:
            self.notes.append(note)

    def legend(self, entries: Sequence[tuple[str, Artist]]) -> None:
        self._legend = entries

    def panels(
        self,
        keys: Sequence[Key],
        columns: int,
        size: tuple[float, float],
        least_width: float | None = None,
        in_twos: bool = False,
    ) -> list[tuple[Key, Axes]]:
        """Add a panel of `size` per key, row by row, in as many of the `columns` as fit on the page."""
        width, height = size[0] * self.scale, size[1] * self.scale
        least = least_width * self.scale if least_width else _LEAST_WIDTH * width
        if self.layout.width and self.layout.width < least:
            raise self._too_small("width", least)
        columns = max(min(columns, len(keys), int((self.layout.width or MAX_INCHES) / least)), 1)
        self.columns = columns = columns - columns % 2 if in_twos and columns > 1 else columns
        rows = max(min(ceil(len(keys) / columns), _MAX_PANELS // columns, int(MAX_INCHES / height)), 1)
        if rows * columns < len(keys):
            self.notes.append(f"{rows * columns} of {len(keys)} panels are shown. Filter to see the others.")
        usual = max(min(columns * width, MAX_INCHES), least, _MIN_WIDTH * self.scale)
        self.figure.set_size_inches(self.layout.width or usual, rows * height)
        grid = self.figure.add_gridspec(rows, columns)
        return [(key, self.figure.add_subplot(grid[at])) for at, key in enumerate(keys[: rows * columns])]

    def cells(
        self, size: tuple[float, float], least_width: float, every: bool = False
    ) -> list[tuple[tuple[str, str], Axes]]:
        """Add a panel per chosen miner and metric, by default only for those with a complete game."""
        keys = [
            (self.spec.labels[miner], self.spec.metrics[metric])
            for metric in self.selection.metrics
            for miner in self.selection.miners
            if every or self.attribution.complete[miner, metric].any()
        ]
        n_miners = len({miner for miner, _ in keys})
        panels = self.panels(keys, n_miners if 2 <= n_miners <= 4 else 3, size, least_width)
        for (miner, metric), axes in panels:
            gaps = self.gaps(miner, metric)
            axes.set_title(f"{metric_label(metric)} · {miner_label(miner)}" + f"\n{gaps}" * bool(gaps))
        return panels

    def rows(self, **columns: Any) -> pd.DataFrame:
        """Return the rows of the table that have these values."""
        return self.frame[np.all([self.frame[name].isin([value]) for name, value in columns.items()], axis=0)]

    def build(self, draw: Callable[["Chart"], None]) -> Drawing:
        names = *self.spec.labels, *self.spec.metrics, *self.spec.features, self.layout.title or ""
        fonts = fonts_for("".join(names))
        with styled(self.layout.font_size, fonts):
            self.figure = Drawing((self.layout.width or _MIN_WIDTH * self.scale, 0.1), DPI)
            # Without a canvas, each measuring makes a new renderer, and forgets the sizes of all texts.
            FigureCanvasAgg(self.figure)
            self.figure.font_size, self.figure.fonts = self.layout.font_size, fonts
            if len(self.frame):
                draw(self)
            self._finish()
        return self.figure

    def _too_small(self, side: str, least: float) -> InputError:
        return InputError(
            f"At a font size of {self.layout.font_size:g}, this figure needs a {side} of "
            f"{ceil(10 * least) / 10:g} inches, or its labels collide. Give it that, a smaller font_size, "
            "or filters that leave less to show."
        )

    def _finish(self) -> None:
        """Put a title and a legend above the panels, and the notes below."""
        figure, size = self.figure, self.layout.font_size
        width, panels = figure.get_size_inches()
        room = 72 * (width - 2 * _EDGE)
        title_font = FontProperties(size=1.4 * size, weight="bold")
        footer_font = FontProperties(size=0.93 * size)
        title = wrapped(self._title(), title_font, room)
        notes = [shortened(text, 600) for text in self._footer()]
        footer = [line for text in notes for line in wrapped(text, footer_font, room)]
        names = [name for name, _ in self._legend]
        columns = max(int(width / (self.scale * (0.45 + inches(names)))), 1)
        above = _EDGE / 2 + len(title) * 1.4 * size * _LINE
        top = above + (ceil(len(names) / columns) * 1.1 + 0.5 * bool(names)) * size * _LINE
        bottom = (_EDGE if footer else 0) + len(footer) * 0.93 * size * _LINE
        height = self.layout.height or top + panels + bottom
        if height < (least := top + _LEAST_HEIGHT * panels + bottom):
            raise self._too_small("height", least)
        figure.set_size_inches(width, height)
        write = partial(figure.text, _EDGE / width, linespacing=1.3)
        write(1 - _EDGE / height, "\n".join(title), font=title_font, va="top")
        write(_EDGE / 1.5 / height, "\n".join(footer), font=footer_font, color=GREY, va="bottom")
        if names:
            handles = [handle for _, handle in self._legend]
            place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, 1 - above / height)}
            spacing: dict[str, Any] = {"handletextpad": 0.5, "handlelength": 1.4, "columnspacing": 1.2}
            figure.legend(handles, names, ncols=columns, borderaxespad=0.3, **place, **spacing)
        if figure.axes:
            self._arrange((0, bottom / height, 1, 1 - (top + bottom) / height))

    def _arrange(self, area: tuple[float, float, float, float]) -> None:
        """Lay the panels out once, so that saving the figure neither moves them nor measures them again."""
        layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.07, wspace=0, hspace=0, rect=area)
        for axes in self.figure.axes:
            fix_ticks(axes.xaxis)
            fix_ticks(axes.yaxis)
            # These lie inside their panel, and measuring them is slow.
            for artist in (*axes.texts, *axes.patches, *axes.lines, *axes.collections, *axes.spines.values()):
                artist.set_in_layout(False)
        layout.execute(self.figure)
        if sum(map(fit_labels, self.figure.axes)):
            layout.execute(self.figure)

    def _title(self) -> str:
        """Return the title. Even the user's title says so if the study is unfinished."""
        title = self.about.title if self.layout.title is None else shortened(self.layout.title, 200)
        return title + " (partial)" * self.page.partial

    def _footer(self) -> list[str]:
        baseline = f" Baseline: {baseline_name(self.page.baseline, self.spec)}."
        # The portfolio's figure shows measured means, which no attribution changes.
        if self.about.table != "portfolio":
            baseline = f"{baseline} {attribution_text(self.spec, self.page.attribution)}".rstrip()
        if not self.figure.axes:
            return ["There is nothing to draw." + baseline, *self.notes]
        baseline *= not ANALYSES[self.about.table].compares
        flagged = [
            f"‡ {metric_label(metric)}: "
            + "; ".join(f"{miner_label(m)}, {text}" for m, text in gaps.items())
            + "."
            for metric, gaps in self._flagged.items()
        ]
        # The panels' titles or the flags say this already, and they stay in a figure without its footer.
        notes = [note for note in self.notes if not note.startswith(GAPS_NOTE)]
        return flagged + [self.about.description + baseline, *notes] * self.layout.footer
