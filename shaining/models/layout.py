"""Where the nodes and edges of a model go, left to right, by the Graphviz library in pygraphviz's wheel."""

import textwrap
import threading
from math import isqrt
from typing import NamedTuple

from shaining.models.diagram import Diagram
from shaining.models.net import Net

# Past this many nodes and edges, Graphviz takes too long, and no picture is readable anyway.
MAX_ARRANGED = 1_500
# With more, as in the ILP Miner's nets, layers take minutes and show nothing. Springs place those nodes.
_MAX_CYCLES = 200
LINE_HEIGHT = 15
_CHARACTER_WIDTH = 7.4
_MARGIN = 20
_POINTS_PER_INCH = 72
# Width and height, and the outline that edges end on.
_FIXED = {
    "place": (26, 26, "circle"),
    "silent": (12, 30, "box"),
    "start": (36, 36, "circle"),
    "end": (36, 36, "circle"),
    **dict.fromkeys(("xor", "and", "or"), (44, 44, "diamond")),
}
# Graphviz keeps global state.
_GRAPHVIZ = threading.Lock()

Point = tuple[float, float]


class Shape(NamedTuple):
    kind: str  # of a diagram's node, or "place", "transition" or "silent"
    width: float
    height: float
    outline: str = "box"
    lines: tuple[str, ...] = ()


class Graph(NamedTuple):
    shapes: list[Shape]
    edges: list[tuple[int, int, int]]  # source, target, weight
    first: list[int]
    last: list[int]


class Route(NamedTuple):
    curve: list[Point]  # a start, then three points for each cubic Bézier segment
    tip: Point

    def corners(self) -> list[Point]:
        return [*self.curve[:-1:3], self.tip]


class Layout(NamedTuple):
    """In pixels, from the top left."""

    graph: Graph
    centres: list[Point]
    routes: list[Route]
    width: float
    height: float


def net_graph(net: Net) -> Graph:
    """The places, then the transitions."""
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
    # Capitals are wider than the mean letter, and the characters of Asian scripts twice as wide.
    widths = [sum(2 if c >= "\u2e80" else 1.2 if c.isupper() else 1 for c in line) for line in lines]
    width = max(width, _CHARACTER_WIDTH * max(widths, default=0) + 16)
    return Shape(kind, width, max(height, LINE_HEIGHT * len(lines) + 16), "box", tuple(lines))


def lay_out(graph: Graph, curved: bool = False) -> Layout:
    if len(graph.shapes) + len(graph.edges) > MAX_ARRANGED:
        return _on_a_grid(graph)
    with _GRAPHVIZ:
        return _by_graphviz(graph, curved)


def _by_graphviz(graph: Graph, curved: bool) -> Layout:
    import pygraphviz

    dot = pygraphviz.AGraph(directed=True, strict=False, rankdir="LR", nodesep=0.3, ranksep=0.4, nslimit=5)
    dot.graph_attr["splines"] = "spline" if curved else "polyline"
    # Graphviz gets sizes and no text, so it needs no fonts and reads nothing that a user wrote.
    dot.node_attr.update(label="", fixedsize="true")
    # It breaks cycles by a search from the nodes that come first.
    for at in dict.fromkeys([*graph.first, *range(len(graph.shapes))]):
        _, width, height, outline, _ = graph.shapes[at]
        dot.add_node(at, width=width / _POINTS_PER_INCH, height=height / _POINTS_PER_INCH, shape=outline)
    for at, (source, target, _) in enumerate(graph.edges):
        dot.add_edge(source, target, key=f"e{at}", arrowsize=0.8)
    dot.add_subgraph([at for at in graph.last if at not in graph.first], name="last", rank="sink")
    tangled = len(graph.edges) > len(graph.shapes) + _MAX_CYCLES
    if tangled:
        dot.graph_attr.update(splines="line", overlap="vpsc", sep="+24")
    dot.layout("neato" if tangled else "dot")
    left, bottom, right, top = map(float, dot.graph_attr["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return x - left + _MARGIN, top - y + _MARGIN

    centres = [point(dot.get_node(at).attr["pos"]) for at in range(len(graph.shapes))]
    routes = []
    for at, (source, target, _) in enumerate(graph.edges):
        # The tip of the arrow comes first. Graphviz leaves out an edge that it fails to route.
        points = [point(text) for text in (dot.get_edge(source, target, f"e{at}").attr["pos"] or "").split()]
        routes.append(Route(points[1:], points[0]) if points else _straight(centres[source], centres[target]))
    dot.close()
    return Layout(graph, centres, routes, right - left + 2 * _MARGIN, top - bottom + 2 * _MARGIN)


def _on_a_grid(graph: Graph) -> Layout:
    side, step = isqrt(len(graph.shapes)) + 1, 2 * _MARGIN + max(shape.width for shape in graph.shapes)
    centres = [((at // side + 0.5) * step, (at % side + 0.5) * step) for at in range(len(graph.shapes))]
    routes = [_straight(centres[source], centres[target]) for source, target, _ in graph.edges]
    return Layout(graph, centres, routes, side * step, side * step)


def _straight(start: Point, end: Point) -> Route:
    return Route([start, start, end, end], end)
