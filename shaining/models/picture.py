"""A model as a picture. An SVG keeps names as text, and a PNG or PDF draws them with installed fonts."""

import io
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Literal, get_args

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyBboxPatch, Polygon, Rectangle
from matplotlib.path import Path

from shaining.errors import LimitError, unknown_name
from shaining.files.fonts import FONT, fonts_for
from shaining.models.annotation import NOTE_HEIGHT, NOTE_SIZE, Annotation, Band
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
    text_width,
)
from shaining.models.markup import printable
from shaining.models.model import Model
from shaining.models.net import Net
from shaining.models.traffic import Aligned, traffic
from shaining.numerics.arrays import Floats

Format = Literal["svg", "png", "pdf"]
Notation = Literal["petri", "bpmn"]

_INK, _EDGE, _BLUE, _PALE_BLUE = "#1f2937", "#6b7280", "#3b6ea5", "#eaf2fb"
_GREEN, _RED, _AMBER = ("#2f855a", "#e6f6ec"), ("#b83232", "#fdecec"), ("#a16207", "#fff8e1")
_UNUSED = "#c3c8d1"
_BANDS = {"passed": _BLUE, "skipped": "#e5484d", "inserted": "#f5a524"}
_KEY = [
    Band(
        "passed",
        ["The cases that come this way, also if they deviate.", "× counts each pass through a loop."],
    ),
    Band("skipped", ["Skip: the model needs this task here,", "and these cases lack it."], 0.1),
    Band("inserted", ["Insert: next, these cases have events", "that the model does not allow there."], 0.1),
]
_TITLE_SIZE, _TITLE_HEIGHT, _INDENT = 14, 20, 20
_MAX_PIXELS = 25_000_000
_TEXT_AS_TEXT: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42}
# A picture does not say when it was drawn.
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(
    model: Model,
    format: Format = "svg",
    notation: Notation | None = None,
    aligned: Iterable[Aligned] | None = None,
    title: Sequence[str] = (),
) -> bytes:
    """Draw a model as a picture, by default in the notation that it was made in.

    With a log's `aligned` variants, it shows their cases and deviations below the lines of `title`.
    """
    if format not in get_args(Format):
        raise unknown_name("picture format", format, get_args(Format))
    if notation not in (None, *get_args(Notation)):
        raise unknown_name("notation", str(notation), get_args(Notation))
    petri = notation == "petri" if notation else isinstance(model.source, Net)
    graph = net_graph(model.net) if petri else diagram_graph(model.diagram)
    if (size := len(graph.shapes) + len(graph.edges)) > MAX_ARRANGED:
        raise LimitError(
            f"The model has {size:,} nodes and arcs, and the limit for a picture is {MAX_ARRANGED:,}. "
            "Download it as PNML or BPMN."
        )
    # A viewer finds fonts for an SVG's text itself.
    text = "".join(line for shape in graph.shapes for line in shape.lines)
    notes = None if aligned is None else Annotation(traffic(model, petri, aligned), title)
    if notes:
        graph = notes.with_room(graph)
        text += "".join({name for marks in notes.traffic.marks.values() for name in marks.inserted})
    fonts = [FONT, "sans-serif"] if format == "svg" else fonts_for(text)
    with rc_context(_TEXT_AS_TEXT | {"font.family": fonts, "font.sans-serif": [FONT]}):
        return _rendered(lay_out(graph, curved=True), model.net if petri else None, notes, format)


def _rendered(layout: Layout, net: Net | None, notes: Annotation | None, format: Format) -> bytes:
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    left, top, right, bottom = _draw_notes(axes, layout, notes) if notes else (0, 0, *layout[-2:])
    width, height = right - left, bottom - top
    # One unit of the layout is one point.
    figure.set_size_inches(width / 72, height / 72)
    axes.set(xlim=(left, right), ylim=(bottom, top))
    _draw_edges(axes, layout, notes.traffic.edge_cases / (notes.traffic.n_cases or 1) if notes else None)
    initial, final = (dict(net.initial), dict(net.final)) if net else ({}, {})
    for at, (shape, centre) in enumerate(zip(layout.graph.shapes, layout.centres, strict=True)):
        if shape.kind == "place":
            _draw_place(axes, shape, centre, initial.get(at, 0), final.get(at, 0))
        else:
            _draw_node(axes, shape, centre, notes.bands(at) if notes and shape.has_activity else [])
    zoom = min(2, (_MAX_PIXELS / (width * height)) ** 0.5, 30_000 / max(width, height))
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture, format=format, dpi=72 * zoom, metadata=_UNDATED.get(format))
    return picture.getvalue()


def _write(axes: Axes, centre: Point, text: str, size: float = FONT_SIZE, colour: str = _INK) -> None:
    """Write a line of text, so that an SVG centres it whatever font shows it."""
    x, baseline = centre[0], centre[1] + 0.35 * size
    axes.text(x, baseline, printable(text), ha="center", size=size, color=colour, parse_math=False)


def _write_lines(axes: Axes, centre: Point, lines: Sequence[str], size: float, height: float) -> None:
    for at, line in enumerate(lines):
        _write(axes, (centre[0], centre[1] + height * (at - (len(lines) - 1) / 2)), line, size)


def _draw_notes(axes: Axes, layout: Layout, notes: Annotation) -> tuple[float, float, float, float]:
    """Draw the counts of edges, and all that stands outside the model. Return the picture's four sides."""
    for (x, y), lines in notes.edge_labels(layout):
        width, height = 0.9 * text_width(lines, NOTE_SIZE), NOTE_HEIGHT * len(lines)
        axes.add_artist(Rectangle((x - width / 2, y - height / 2), width, height, fc="white", zorder=0.5))
        _write_lines(axes, (x, y), lines, NOTE_SIZE, NOTE_HEIGHT)
    left, top, bottom = 0.0, 0.0, layout.height
    for band in notes.bands(None):
        y = layout.centres[layout.graph.first[0]][1] if layout.graph.first else 0
        left, top = -band.width - _INDENT, min(y - band.height / 2, 0)
        bottom = max(bottom, y + band.height)
        _draw_band(axes, band, (-band.width, y - band.height / 2), band.width)
    x, top = left + _INDENT, top - _KEY[0].height - _TITLE_HEIGHT * len(notes.title) - _INDENT
    for at, line in enumerate(notes.title, 1):
        axes.text(x, top + _TITLE_HEIGHT * at, line, size=_TITLE_SIZE, color=_INK, parse_math=False)
    right = max(layout.width, x + text_width(notes.title, _TITLE_SIZE))
    for band in _KEY:
        _draw_band(axes, band, (x, top + _TITLE_HEIGHT * (len(notes.title) + 0.6)), 0.85 * band.width)
        x += 0.85 * band.width + _INDENT / 2
    return left, top - _INDENT / 2, max(right, x + _INDENT / 2), bottom


def _draw_band(axes: Axes, band: Band, corner: Point, width: float) -> Rectangle:
    tint = 1 - (1 - np.array(to_rgb(_BANDS[band.kind]))) * (0.18 + 0.65 * band.share**0.5)
    strip = Rectangle(corner, width, band.height, fc=tint)
    axes.add_artist(strip)
    _write_lines(
        axes, (corner[0] + width / 2, corner[1] + band.height / 2), band.lines, NOTE_SIZE, NOTE_HEIGHT
    )
    return strip


def _draw_edges(axes: Axes, layout: Layout, shares: Floats | None) -> None:
    """An edge is the wider the greater its share of the cases is, and pale if no case passes it."""
    curves, heads = [], []
    widths = np.full(len(layout.routes), 1.1) if shares is None else 0.8 + 3.7 * shares
    colours: Any = _EDGE if shares is None else [_EDGE if share else _UNUSED for share in shares]
    for (curve, tip), (_, _, weight), width in zip(layout.routes, layout.graph.edges, widths, strict=True):
        curves.append(Path(curve, [Path.MOVETO] + [Path.CURVE4] * (len(curve) - 1)))
        base = np.array(curve[-1])
        across = max(0.4, 0.17 * width) * (tip - base)[::-1] * (1, -1)
        heads.append([tip, base + across, base - across])
        if weight > 1:
            x, y = np.mean(curve[len(curve) // 2 - 1 : len(curve) // 2 + 1], axis=0)
            _write(axes, (x, y - (8 if shares is None else 20)), str(weight), 10)
    axes.add_collection(
        PathCollection(curves, facecolors="none", edgecolors=colours, linewidths=widths, zorder=0)
    )
    axes.add_collection(PolyCollection(heads, facecolors=colours, linewidths=0, zorder=0))


def _draw_place(axes: Axes, shape: Shape, centre: Point, initial: int, final: int) -> None:
    edge, face = _GREEN if initial else _RED if final else (_INK, "white")
    axes.add_artist(Circle(centre, shape.width / 2, ec=edge, fc=face, lw=1.3))
    if final:
        axes.add_artist(Circle(centre, shape.width / 2 - 3.5, ec=_RED[0], fill=False, lw=1.3))
    if initial == 1:
        axes.add_artist(Circle(centre, 4, color=edge))
    elif initial or final > 1:
        _write(axes, centre, str(initial or final), 10, edge)


def _draw_node(axes: Axes, shape: Shape, centre: Point, bands: Sequence[Band]) -> None:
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
        box = FancyBboxPatch(corner, shape.width, shape.height, style, ec=edge, fc=face, lw=1.3)
        axes.add_artist(box)
        below = corner[1] + shape.height - sum(band.height for band in bands)
        _write_lines(axes, (x, (corner[1] + below) / 2), shape.lines, FONT_SIZE, LINE_HEIGHT)
        for band in bands:
            _draw_band(axes, band, (corner[0], below), shape.width).set_clip_path(box)
            below += band.height
