"""A model as a picture. An SVG keeps names as text, and a PNG or PDF draws them with installed fonts."""

import io
import warnings
from typing import Any, Literal, get_args

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyBboxPatch, Polygon
from matplotlib.path import Path

from shaining.errors import LimitError, unknown_name
from shaining.files.fonts import FONT, fonts_for
from shaining.models.layout import (
    FONT_SIZE,
    LINE_HEIGHT,
    MAX_ARRANGED,
    Layout,
    Point,
    Shape,
    diagram_graph,
    lay_out,
    net_graph,
)
from shaining.models.markup import printable
from shaining.models.model import Model
from shaining.models.net import Net

Format = Literal["svg", "png", "pdf"]
Notation = Literal["petri", "bpmn"]

_INK, _EDGE, _BLUE, _PALE_BLUE = "#1f2937", "#6b7280", "#3b6ea5", "#eaf2fb"
_GREEN, _RED, _AMBER = ("#2f855a", "#e6f6ec"), ("#b83232", "#fdecec"), ("#a16207", "#fff8e1")
_MAX_PIXELS = 25_000_000
_TEXT_AS_TEXT: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42}
# A picture does not say when it was drawn.
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(model: Model, format: Format = "svg", notation: Notation | None = None) -> bytes:
    """Draw a model as a picture, by default in the notation that it was made in."""
    if format not in get_args(Format):
        raise unknown_name("picture format", format, get_args(Format))
    petri = notation == "petri" if notation else isinstance(model.source, Net)
    graph = net_graph(model.net) if petri else diagram_graph(model.diagram)
    if (size := len(graph.shapes) + len(graph.edges)) > MAX_ARRANGED:
        raise LimitError(
            f"The model has {size:,} nodes and arcs, and the limit for a picture is {MAX_ARRANGED:,}. "
            "Download it as PNML or BPMN."
        )
    # A viewer finds fonts for an SVG's text itself.
    text = "".join(line for shape in graph.shapes for line in shape.lines)
    fonts = [FONT, "sans-serif"] if format == "svg" else fonts_for(text)
    with rc_context(_TEXT_AS_TEXT | {"font.family": fonts, "font.sans-serif": [FONT]}):
        return _rendered(lay_out(graph, curved=True), model.net if petri else None, format)


def _rendered(layout: Layout, net: Net | None, format: Format) -> bytes:
    # One unit of the layout is one point.
    figure = Figure(figsize=(layout.width / 72, layout.height / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, layout.width), ylim=(layout.height, 0))
    axes.set_axis_off()
    _draw_edges(axes, layout)
    initial, final = (dict(net.initial), dict(net.final)) if net else ({}, {})
    for at, (shape, centre) in enumerate(zip(layout.graph.shapes, layout.centres, strict=True)):
        if shape.kind == "place":
            _draw_place(axes, shape, centre, initial.get(at, 0), final.get(at, 0))
        else:
            _draw_node(axes, shape, centre)
    zoom = min(2, (_MAX_PIXELS / (layout.width * layout.height)) ** 0.5, 30_000 / max(layout[-2:]))
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture, format=format, dpi=72 * zoom, metadata=_UNDATED.get(format))
    return picture.getvalue()


def _write(axes: Axes, centre: Point, text: str, size: float = FONT_SIZE, colour: str = _INK) -> None:
    """Write a line of text, so that an SVG centres it whatever font shows it."""
    x, baseline = centre[0], centre[1] + 0.35 * size
    axes.text(x, baseline, printable(text), ha="center", size=size, color=colour, parse_math=False)


def _draw_edges(axes: Axes, layout: Layout) -> None:
    curves, heads = [], []
    for (curve, tip), (_, _, weight) in zip(layout.routes, layout.graph.edges, strict=True):
        curves.append(Path(curve, [Path.MOVETO] + [Path.CURVE4] * (len(curve) - 1)))
        base = np.array(curve[-1])
        across = 0.4 * (tip - base)[::-1] * (1, -1)
        heads.append([tip, base + across, base - across])
        if weight > 1:
            x, y = np.mean(curve[len(curve) // 2 - 1 : len(curve) // 2 + 1], axis=0)
            _write(axes, (x, y - 8), str(weight), 10)
    axes.add_collection(PathCollection(curves, facecolors="none", edgecolors=_EDGE, linewidths=1.1, zorder=0))
    axes.add_collection(PolyCollection(heads, facecolors=_EDGE, linewidths=0, zorder=0))


def _draw_place(axes: Axes, shape: Shape, centre: Point, initial: int, final: int) -> None:
    edge, face = _GREEN if initial else _RED if final else (_INK, "white")
    axes.add_artist(Circle(centre, shape.width / 2, ec=edge, fc=face, lw=1.3))
    if final:
        axes.add_artist(Circle(centre, shape.width / 2 - 3.5, ec=_RED[0], fill=False, lw=1.3))
    if initial == 1:
        axes.add_artist(Circle(centre, 4, color=edge))
    elif initial or final > 1:
        _write(axes, centre, str(initial or final), 10, edge)


def _draw_node(axes: Axes, shape: Shape, centre: Point) -> None:
    (x, y), half = centre, shape.width / 2
    if shape.outline == "circle":
        (edge, face), line = (_GREEN, 1.5) if shape.kind == "start" else (_RED, 3.5)
        axes.add_artist(Circle(centre, half - line / 2, ec=edge, fc=face, lw=line))
    elif shape.outline == "diamond":
        cross = np.array([(-1, 0), (0, -1), (1, 0), (0, 1)])
        axes.add_artist(Polygon(centre + half * cross, ec=_AMBER[0], fc=_AMBER[1], lw=1.3))
        if shape.kind == "or":
            axes.add_artist(Circle(centre, 9, ec=_AMBER[0], fill=False, lw=2.5))
        else:
            arms = 10 * cross if shape.kind == "and" else 6.5 * (cross + np.roll(cross, 1, axis=0))
            for stroke in (arms[::2], arms[1::2]):
                axes.add_artist(Polygon(centre + stroke, closed=False, ec=_AMBER[0], lw=3))
    else:
        edge, face = (_INK, _INK) if shape.kind == "silent" else (_BLUE, _PALE_BLUE)
        style = f"round,pad=0,rounding_size={8 if shape.kind == 'task' else 2}"
        corner = x - half, y - shape.height / 2
        axes.add_artist(FancyBboxPatch(corner, shape.width, shape.height, style, ec=edge, fc=face, lw=1.3))
        for at, words in enumerate(shape.lines):
            _write(axes, (x, y + LINE_HEIGHT * (at - (len(shape.lines) - 1) / 2)), words)
