"""Fitting a figure's texts to its panels, which matplotlib's constrained layout leaves undone.

All lengths are in points.
"""

from functools import lru_cache
from math import ceil

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

_TICK_GAP = 3


def fix_ticks(axis: Axis, step: int = 1) -> None:
    """Keep every `step`-th tick in view, and among them that of zero.

    matplotlib would otherwise make the ticks anew for each drawing, in the style that holds then.
    """
    places, formatter = axis.get_majorticklocs(), axis.get_major_formatter()
    texts = np.array(formatter.format_ticks(list(places)), object)
    low, high = sorted(axis.get_view_interval())
    slack, zero = 1e-9 * (high - low), np.abs(places).argmin() if len(places) else 0
    kept = (low - slack <= places) & (places <= high + slack) & (np.arange(len(places)) % step == zero % step)
    fixed = ticker.FixedFormatter(list(texts[kept]))
    fixed.set_offset_string(formatter.get_offset())
    axis.set(major_locator=ticker.FixedLocator(places[kept]), major_formatter=fixed)
    axis.get_major_ticks()


def fit_labels(axes: Axes) -> bool:
    """Drop ticks and break lines until they fit the panel's width. Return whether a text gained a line."""
    points, title = 72 / axes.figure.dpi, axes.get_title("left")
    width = points * axes.bbox.width
    if axes.axison:
        _thin_ticks(axes.xaxis, width)
    gained = _rewrap(axes.xaxis.label, width)
    for text in axes.get_children():
        if title and isinstance(text, Text) and text.get_text() == title and text not in axes.texts:
            # The title starts above the labels that stand left of the panel.
            labels = axes.yaxis.get_tightbbox() if axes.axison else None
            left = points * (axes.bbox.x0 - labels.x0) if labels else 0
            text.set_x(-left / width)
            gained |= _rewrap(text, left + width)
    return gained


def _thin_ticks(axis: Axis, length: float) -> None:
    places, labels = axis.get_majorticklocs(), axis.get_majorticklabels()
    if len(labels) > 1 and not labels[0].get_rotation():
        gap = length * np.abs(np.diff(places)).min() / np.ptp(axis.get_view_interval())
        widths = np.array([text_width(label.get_text(), label.get_fontproperties()) for label in labels])
        fix_ticks(axis, ceil(((widths[1:] + widths[:-1]).max() / 2 + _TICK_GAP) / gap))


def _rewrap(text: Text, room: float) -> bool:
    before = text.get_text().splitlines()
    lines = [piece for line in before for piece in wrapped(line, text.get_fontproperties(), room)]
    text.set_text("\n".join(lines))
    return len(lines) > len(before)


def wrapped(text: str, font: FontProperties, room: float) -> list[str]:
    """Return the lines of a text. They break at spaces, and inside a word only if it is wider than a line."""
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


@lru_cache(4096)
def text_width(text: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
