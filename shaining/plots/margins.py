"""Where the panels of a figure go. Their margins follow from the sizes of their labels.

matplotlib's own layout engines draw every panel several times to find them, which is slow.
"""

from functools import lru_cache
from math import ceil, cos, radians, sin
from typing import NamedTuple

import numpy as np
from matplotlib import rcParams, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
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
    grid, pads = margins.reshape(rows, columns, -1), np.array([_PAD_X, _PAD_Y, _PAD_X, _PAD_Y])
    left, _, right, _ = (grid.max(axis=0) + pads).T
    width = max((area.width - left.sum() - right.sum()) / columns, 1)
    for at, axes in enumerate(panels):
        margins[at] += _fit_texts(axes, width, left[at % columns] - _PAD_X, right[at % columns])
    _, bottom, _, top = (grid.max(axis=1) + pads).T
    height = max((area.height - top.sum() - bottom.sum()) / rows, 1)
    x = area.x0 + np.cumsum(left + width + right) - right - width
    y = area.y1 - np.cumsum(top + height + bottom) + bottom
    page = 72 * np.tile(panels[0].figure.bbox.size, 2) / panels[0].figure.dpi
    for at, axes in enumerate(panels):
        axes.set_position(np.array([x[at % columns], y[at // columns], width, height]) / page)


def _fit_texts(axes: Axes, width: float, left: float, right: float) -> Margins:
    """Break lines and drop ticks until they fit the panel's width. Returns the room that this takes."""
    title = axes.get_title("left")
    top = 0.0
    for text in axes.get_children():
        if title and isinstance(text, Text) and text.get_text() == title and text not in axes.texts:
            text.set_x(-left / width)
            top = _rewrap(text, left + width + right - _PAD_X)
    if not axes.axison:
        return Margins(0, 0, 0, top)
    _thin_ticks(axes.xaxis, width)
    return Margins(0, _rewrap(axes.xaxis.label, width + 2 * min(right, left + _PAD_X) - _PAD_X), 0, top)


def _rewrap(text: Text, room: float) -> float:
    """Returns the height that it gains."""
    font, before = text.get_fontproperties(), text.get_text().splitlines()
    lines = [line for own in before for line in wrapped(own, font, room)]
    text.set_text("\n".join(lines))
    return (len(lines) - len(before)) * font.get_size_in_points() * _LINE_SPACING


def wrapped(text: str, font: FontProperties, room: float) -> list[str]:
    """Its lines, broken at spaces, and inside only those words that are wider than a line."""
    lines, used = list[str](), np.inf
    space = text_width("n n", font) - text_width("nn", font)
    for word in text.split():
        size = ceil(len(word) / ceil(text_width(word, font) / room or 1))
        for piece in (word[at : at + size] for at in range(0, len(word), size)):
            used += space + (width := text_width(piece, font))
            if used <= room:
                lines[-1] += f" {piece}"
            else:
                lines.append(piece)
                used = width
    return lines


def _thin_ticks(axis: Axis, length: float) -> None:
    """Keep every n-th label, and among them that of zero."""
    places, formatter = np.array(axis.get_majorticklocs()), axis.get_major_formatter()
    style, texts = axis.majorTicks[0].label1, formatter.format_ticks(places.tolist())
    if len(places) < 2 or style.get_rotation():
        return
    gap = length * np.abs(np.diff(places)).min() / np.ptp(axis.get_view_interval())
    widths = np.array([_size(style, text)[0] for text in texts])
    step = ceil(((widths[1:] + widths[:-1]).max() / 2 + _LABEL_PAD) / gap)
    kept = slice(np.abs(places).argmin() % step, None, step)
    _set_ticks(axis, dict(zip(places[kept].tolist(), texts[kept], strict=True)))


def _set_ticks(axis: Axis, texts: dict[float, str]) -> None:
    fixed = ticker.FixedFormatter(list(texts.values()))
    fixed.set_offset_string(axis.get_major_formatter().get_offset())
    axis.set_major_locator(ticker.FixedLocator(list(texts)))
    axis.set_major_formatter(fixed)
    # matplotlib would make the ticks when it first draws them, in the style that holds then.
    axis.get_major_ticks()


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
    _set_ticks(axis, texts)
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
    n_lines = len(axis.label.get_text().splitlines())
    return (
        away + n_lines * axis.label.get_fontproperties().get_size_in_points() * _LINE_SPACING
        if n_lines
        else room
    )


def _size(style: Text, text: str) -> tuple[float, float]:
    if not text:
        return 0, 0
    font, angle = style.get_fontproperties(), radians(style.get_rotation())
    width, height = text_width(text, font), font.get_size_in_points() * _LINE_SPACING
    return width * cos(angle) + height * sin(angle), width * sin(angle) + height * cos(angle)


@lru_cache(4096)
def text_width(text: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
