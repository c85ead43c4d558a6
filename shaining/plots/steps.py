"""The bars and marks of a waterfall."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from shaining.plots.drawing import GREY, INK
from shaining.specs.estimates import MARK

UNCLEAR_STYLE: dict[str, Any] = {"color": "white", "edgecolor": GREY, "hatch": "////", "lw": 0.6}


class Bar(NamedTuple):
    row: int
    start: float
    size: float
    colour: str
    unclear: bool = False


def unclear_entry(text: str = "Unclear") -> tuple[str, Patch]:
    return text, Patch(facecolor="white", edgecolor=GREY, hatch="////")


def draw_steps(
    axes: Axes,
    steps: Sequence[Bar],
    marks: dict[int, float],
    joined: bool,
    also_shown: Sequence[float] = (),
    estimated: Container[int] = (),
) -> None:
    """Draw bars, and `marks` in the other rows. With `joined`, each bar's end leads to the next row.

    The numbers in the rows `estimated` rest on estimates.
    """
    shown = [*marks.values(), *(step.start + step.size for step in steps), *also_shown]
    rounding = 1e-12 * np.abs(shown).max()
    steps = [step if abs(step.size) > rounding else step._replace(size=0) for step in steps]
    marks = {row: value if abs(value) > rounding else 0 for row, value in marks.items()}
    for unclear in (False, True):
        if alike := [step for step in steps if step.unclear == unclear]:
            rows, starts, sizes, colours, _ = zip(*alike, strict=True)
            style = UNCLEAR_STYLE if unclear else {"color": colours}
            axes.barh(rows, sizes, 0.66, starts, **style)
    ends = marks | {step.row: step.start + step.size * joined for step in steps}
    upper = sorted(ends)[:-1]
    axes.vlines([ends[row] for row in upper], upper, np.add(upper, 1), color=GREY, lw=0.7)
    axes.plot(list(marks.values()), list(marks), "D", color=INK, ms=5)
    texts = [(value, row, f"{value:.4g}", INK) for row, value in marks.items()]
    for step in steps:
        text = (f"{step.size:+.3g}" if step.size else "0") + " ?" * step.unclear
        texts.append((step.start + max(step.size, 0), step.row, text, GREY))
    behind = {"facecolor": "white", "edgecolor": "none", "pad": 0.5, "alpha": 0.8}
    for x, y, text, colour in texts:
        axes.annotate(
            MARK * (y in estimated) + text,
            (x, y),
            (6, 0),
            textcoords="offset points",
            va="center",
            color=colour,
            bbox=behind,
        )
    span = np.ptp(shown) if np.ptp(shown) > rounding else abs(shown[0]) / 10 or 1
    axes.set_xlim(min(shown) - 0.06 * span, min(shown) + 1.5 * span)
