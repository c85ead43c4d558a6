"""Where the panels of a figure go. Their margins follow from the sizes of their labels.

matplotlib's own layout engines draw every panel several times to find them, which is slow.
"""

from functools import lru_cache
from math import cos, radians, sin
from typing import NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedFormatter, FixedLocator
from matplotlib.transforms import Bbox, offset_copy

# All lengths are in points.
_LINE_SPACING = 1.2
_TITLE_PAD, _LABEL_PAD = 4, 3
_PAD_X, _PAD_Y = 7, 5  # around each panel


class Margins(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


def arrange(panels: list[Axes], columns: int, area: Bbox) -> None:
    """Fill `area` row by row, with panels of one size. Their ticks are final afterwards."""
    rows = -(-len(panels) // columns)
    margins = np.zeros((rows * columns, len(Margins._fields)))
    margins[: len(panels)] = [_margins(axes) for axes in panels]
    grid = (margins + np.array([_PAD_X, _PAD_Y, _PAD_X, _PAD_Y])).reshape(rows, columns, -1)
    left, _, right, _ = grid.max(axis=0).T
    _, bottom, _, top = grid.max(axis=1).T
    width = max((area.width - left.sum() - right.sum()) / columns, 1)
    height = max((area.height - top.sum() - bottom.sum()) / rows, 1)
    x = area.x0 + np.cumsum(left + width + right) - right - width
    y = area.y1 - np.cumsum(top + height + bottom) + bottom
    page = 72 * np.tile(panels[0].figure.bbox.size, 2) / panels[0].figure.dpi
    for at, axes in enumerate(panels):
        axes.set_position(np.array([x[at % columns], y[at // columns], width, height]) / page)


def _margins(axes: Axes) -> Margins:
    title = axes.get_title("left")
    top = _TITLE_PAD + len(title.splitlines()) * rcParams["axes.titlesize"] * _LINE_SPACING if title else 0
    if not axes.axison:
        return Margins(0, 0, 0, top)
    (across, below), (beside, _) = (_fix_ticks(axis) for axis in (axes.xaxis, axes.yaxis))
    slanted = any(tick.label1.get_rotation() for tick in axes.xaxis.majorTicks)
    # The outermost labels reach past the panel: by half, or all to the left if they are slanted.
    left, right = (across - _PAD_X, 0.0) if slanted else (0.0, across / 2 - _PAD_X / 2)
    bottom = _place_label(axes, axes.xaxis, below)
    left = max(left, _place_label(axes, axes.yaxis, beside))
    # Very large or small numbers have their power of ten at the end of the axis.
    if axes.yaxis.get_major_formatter().get_offset():
        top = max(top, _size(axes.yaxis.offsetText, "1e6")[1] + _LABEL_PAD)
    if axes.xaxis.get_major_formatter().get_offset():
        bottom = max(bottom, _tick_room(axes.xaxis, below) + _size(axes.xaxis.offsetText, "1e6")[1])
    return Margins(left, bottom, max(right, 0), top)


def _fix_ticks(axis: Axis) -> tuple[float, float]:
    """Keep the ticks in view, with their texts. Returns the width and height that hold each text."""
    places, formatter = axis.get_majorticklocs().tolist(), axis.get_major_formatter()
    low, high = sorted(axis.get_view_interval())
    slack = 1e-9 * (high - low)
    ticks = zip(places, formatter.format_ticks(places), strict=True)
    texts = {place: text for place, text in ticks if low - slack <= place <= high + slack}
    fixed = FixedFormatter(list(texts.values()))
    fixed.set_offset_string(formatter.get_offset())
    axis.set_major_locator(FixedLocator(list(texts)))
    axis.set_major_formatter(fixed)
    style = axis.majorTicks[0].label1
    width, height = np.max([(0, 0), *(_size(style, text) for text in texts.values())], axis=0)
    return (width, height) if style.get_visible() else (0, 0)


def _tick_room(axis: Axis, text: float) -> float:
    return axis.majorTicks[0].get_tick_padding() + (rcParams["xtick.major.pad"] + text if text else 0)


def _place_label(axes: Axes, axis: Axis, text: float) -> float:
    """Put the axis label beyond tick labels of this extent. Returns the room that both take."""
    room, figure = _tick_room(axis, text), axes.get_figure(root=True)
    x, y = (0, 1) if axis is axes.xaxis else (1, 0)
    away = room + _LABEL_PAD
    axis.set_label_coords(y / 2, x / 2, offset_copy(axes.transAxes, figure, -x * away, -y * away, "points"))
    return (
        away + axis.label.get_fontproperties().get_size_in_points() * _LINE_SPACING
        if axis.label.get_text()
        else room
    )


def _size(style: Text, text: str) -> tuple[float, float]:
    if not text:
        return 0, 0
    font, angle = style.get_fontproperties(), radians(style.get_rotation())
    width, height = _width(text, font), font.get_size_in_points() * _LINE_SPACING
    return width * cos(angle) + height * sin(angle), width * sin(angle) + height * cos(angle)


@lru_cache(4096)
def _width(text: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
