"""Where the nodes and edges of a model go, left to right. It needs no program or library of the system."""

import textwrap
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from math import dist, hypot, isqrt
from typing import NamedTuple
from unicodedata import category

import numpy as np

from shaining.models.diagram import Diagram
from shaining.models.net import Net

# Past this many nodes and edges, arranging takes too long, and no picture is readable anyway.
MAX_ARRANGED = 1_500
# With more, as in the ILP Miner's nets, layers show nothing. Springs place those nodes.
_MAX_CYCLES = 200
FONT_SIZE, LINE_HEIGHT = 12, 15
_MARGIN = 20
_ARROW = 8
_CORNER = 36  # how far from a corner its rounding starts, at most
_CLEARANCE = 10  # between a layer's widest node and the corners of edges
_PARALLEL = 14  # between edges that join the same two nodes
# The gap between two layers grows with the steepest edge across it.
_MIN_GAP, _MAX_GAP, _GAP_PER_RISE = 14, 120, 0.2
# Width and height, and the outline that edges end on.
_FIXED = {
    "place": (26, 26, "circle"),
    "silent": (12, 30, "box"),
    "start": (36, 36, "circle"),
    "end": (36, 36, "circle"),
    **dict.fromkeys(("xor", "and", "or"), (44, 44, "diamond")),
}

Point = tuple[float, float]


class Shape(NamedTuple):
    kind: str  # of a diagram's node, or "place", "transition" or "silent"
    width: float
    height: float
    outline: str = "box"
    lines: tuple[str, ...] = ()

    @property
    def has_activity(self) -> bool:
        return self.kind in ("task", "transition") and bool(self.lines)


class Graph(NamedTuple):
    shapes: list[Shape]
    edges: list[tuple[int, int, int]]  # source, target, weight
    first: list[int]
    last: list[int]
    label_width: float = 0  # the room that each edge needs for a label


class Route(NamedTuple):
    curve: list[Point]  # a start, then three points for each cubic Bézier segment
    tip: Point

    def corners(self) -> list[Point]:
        return [*self.curve[:-1:3], self.tip]


class Layout(NamedTuple):
    """The positions of a graph's nodes and edges, in pixels from the top left."""

    graph: Graph
    centres: list[Point]
    routes: list[Route]
    width: float
    height: float


def net_graph(net: Net) -> Graph:
    """Return the graph to draw for a net. Its shapes are the places, and then the transitions."""
    shapes, edges = [Shape("place", *_FIXED["place"])] * net.n_places, []
    for at, (label, consumes, produces) in enumerate(net.transitions, net.n_places):
        shapes.append(
            Shape("silent", *_FIXED["silent"]) if label is None else _box("transition", label, 36, 36)
        )
        edges += [(place, at, n) for place, n in consumes] + [(at, place, n) for place, n in produces]
    return Graph(shapes, edges, [place for place, _ in net.initial], [place for place, _ in net.final])


def diagram_graph(diagram: Diagram) -> Graph:
    shapes = [
        _box(kind, label or "", 90, 50) if kind == "task" else Shape(kind, *_FIXED[kind])
        for kind, label in diagram.nodes
    ]
    first, last = ([at for at, s in enumerate(shapes) if s.kind == kind] for kind in ("start", "end"))
    return Graph(shapes, [(source, target, 1) for source, target in diagram.flows], first, last)


def _box(kind: str, label: str, width: float, height: float) -> Shape:
    lines = textwrap.wrap(label[:200], 18, max_lines=4, placeholder="…")
    for at in range(1, len(lines)):
        # An accent or a vowel sign stays with its letter.
        while lines[at] and category(lines[at][0]).startswith("M"):
            lines[at - 1 : at + 1] = lines[at - 1] + lines[at][0], lines[at][1:]
    width = max(width, text_width(lines, FONT_SIZE) + 16)
    return Shape(kind, width, max(height, LINE_HEIGHT * len(lines) + 16), "box", tuple(lines))


def text_width(lines: Iterable[str], size: float) -> float:
    return size * max((sum(map(_ems, line)) for line in lines), default=0)


def _ems(letter: str) -> float:
    """Return a letter's greatest width in common fonts, since the font of an SVG's viewer is not known."""
    if category(letter) == "Mn":
        return 0
    if letter >= "\u0530" or letter.lower() in "mw@%&#+<=>^~æœмжфшщыюω":
        return 1.2 if category(letter) == "So" else 1.05
    return 0.8 if letter.isupper() else 0.64


def lay_out(graph: Graph, curved: bool = False) -> Layout:
    """Place a graph's nodes and edges. Edges are straight between corners, which are rounded if `curved`."""
    if not graph.shapes or len(graph.shapes) + len(graph.edges) > MAX_ARRANGED:
        centres, corners = _on_a_grid(graph), None
    elif len(graph.edges) > len(graph.shapes) + _MAX_CYCLES:
        centres, corners = _by_springs(graph), None
    else:
        centres, corners = _by_layers(graph)
    corners = corners or [[] for _ in graph.edges]
    for at, (source, target, _) in enumerate(graph.edges):
        if source == target:
            x, y = centres[source][0], centres[source][1] - graph.shapes[source].height / 2 - 2 * _ARROW
            corners[at] = [(x + _PARALLEL, y), (x - _PARALLEL, y)]
    extent = [point for points in corners for point in points]
    for (x, y), shape in zip(centres, graph.shapes, strict=True):
        extent += [(x + side * shape.width / 2, y + side * shape.height / 2) for side in (-1, 1)]
    (left, top), (right, bottom) = np.quantile(extent or [(0, 0)], [0, 1], axis=0).tolist()

    def moved(points: list[Point]) -> list[Point]:
        return [(x - left + _MARGIN, y - top + _MARGIN) for x, y in points]

    centres = moved(centres)
    routes = [
        _route([centres[a], *moved(points), centres[b]], graph.shapes[a], graph.shapes[b], curved)
        for (a, b, _), points in zip(graph.edges, corners, strict=True)
    ]
    return Layout(graph, centres, routes, right - left + 2 * _MARGIN, bottom - top + 2 * _MARGIN)


def _by_layers(graph: Graph) -> tuple[list[Point], list[list[Point]]]:
    """The centres, and each edge's corners. An edge changes its height between layers, where no node is."""
    from shaining.models.layers import in_layers

    heights, n = [shape.height for shape in graph.shapes], len(graph.shapes)
    layer, y, chains = in_layers(heights, [edge[:2] for edge in graph.edges], graph.first, graph.last)
    half, gap = np.zeros(max(layer) + 1), np.full(max(layer) + 1, float(max(_MIN_GAP, graph.label_width)))
    np.maximum.at(half, layer[:n], [shape.width / 2 + _CLEARANCE for shape in graph.shapes])
    for a, b in (link for chain in chains for link in pairwise(chain)):
        later = max(layer[a], layer[b])
        gap[later] = min(max(gap[later], _GAP_PER_RISE * abs(y[a] - y[b])), _MAX_GAP)
    x = (np.cumsum(gap + 2 * half) - half)[layer].tolist()

    def leaving(vertex: int, other: int, shift: float) -> Point:
        """The point at which an edge to `other` leaves the layer of `vertex`, clear of other nodes."""
        across = float(half[layer[vertex]] * np.sign(x[other] - x[vertex]))
        room = heights[vertex] / 2 + _CLEARANCE if vertex < n else 0
        rise = (y[other] - y[vertex]) * across / (x[other] - x[vertex]) + shift
        return x[vertex] + across, y[vertex] + min(max(rise, -room), room)

    total, seen = Counter(frozenset(chain) for chain in chains), Counter[frozenset[int]]()
    corners = []
    for chain in chains:
        key = frozenset(chain)
        shift = _PARALLEL * (seen[key] - (total[key] - 1) / 2)
        seen[key] += 1
        links = [(a, b) for a, b in pairwise(chain) if a != b]
        corners.append([point for a, b in links for point in (leaving(a, b, shift), leaving(b, a, shift))])
    return list(zip(x[:n], y[:n], strict=True)), corners


def _by_springs(graph: Graph) -> list[Point]:
    """Place the nodes by a spring layout, and move each to a cell of a sparse grid so that none overlap."""
    import networkx as nx
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    springs = nx.empty_graph(len(graph.shapes))
    springs.add_edges_from(edge[:2] for edge in graph.edges)
    wanted = np.array(list(nx.spring_layout(springs, seed=0).values()))
    side = isqrt(2 * len(wanted)) + 1
    # By rank, or a few outlying nodes would squeeze the rest together.
    wanted = wanted.argsort(axis=0).argsort(axis=0) * side / len(wanted)
    # Every other row is shifted, so that fewer edges run through other nodes.
    cells = np.array([(column + row % 2 / 2, row) for row in range(side) for column in range(side)])
    _, taken = linear_sum_assignment(cdist(wanted, cells, "sqeuclidean"))
    width, height = _cell(graph)
    return [(x * width, y * height) for x, y in cells[taken].tolist()]


def _on_a_grid(graph: Graph) -> list[Point]:
    side, (width, height) = isqrt(len(graph.shapes)) + 1, _cell(graph)
    return [(at // side * width, at % side * height) for at in range(len(graph.shapes))]


def _cell(graph: Graph) -> Point:
    width, height = np.max([(0, 0), *((shape.width, shape.height) for shape in graph.shapes)], axis=0)
    return float(width) + 2 * _MARGIN, float(height) + 2 * _MARGIN


def _route(points: list[Point], source: Shape, target: Shape, curved: bool) -> Route:
    """Turn `points`, which run from centre to centre, into a route from outline to outline."""
    turns = [b for a, b, c in zip(points, points[1:], points[2:], strict=False) if _is_corner(a, b, c)]
    points = [points[0], *turns, points[-1]]
    start, tip = _on_outline(source, points[0], points[1]), _on_outline(target, points[-1], points[-2])
    points = [start, *turns, _towards(tip, points[-2], _ARROW)]
    curve = [start]
    for before, corner, after in zip(points, turns, points[2:], strict=False):
        enter, leave = (
            _towards(corner, other, min(_CORNER, dist(corner, other) / 2) * curved)
            for other in (before, after)
        )
        curve += [curve[-1], enter, enter]
        if curved:
            curve += [_towards(corner, end, dist(corner, end) / 3) for end in (enter, leave)] + [leave]
    return Route([*curve, curve[-1], points[-1], points[-1]], tip)


def _is_corner(before: Point, point: Point, after: Point) -> bool:
    return dist(before, point) + dist(point, after) > dist(before, after) + 1e-6


def _towards(start: Point, end: Point, length: float) -> Point:
    share = length / (dist(start, end) or 1)
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


def _on_outline(shape: Shape, centre: Point, outside: Point) -> Point:
    x, y = abs(outside[0] - centre[0]) / (shape.width / 2), abs(outside[1] - centre[1]) / (shape.height / 2)
    radii = {"circle": hypot(x, y), "diamond": x + y, "box": max(x, y)}[shape.outline]
    return _towards(centre, outside, dist(centre, outside) / radii)
