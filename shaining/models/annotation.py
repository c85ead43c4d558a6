"""What a picture says about the cases that pass a model, and where it says so."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from shaining.models.layout import Graph, Layout, Point, Route, text_width
from shaining.models.traffic import Marks, Traffic
from shaining.numerics.arrays import Floats

NOTE_SIZE, NOTE_HEIGHT, BAND_PADDING = 10, 13, 4
_NAMED_INSERTIONS, _LONGEST_NAME = 2, 22
# An edge is tried at so many points for its count.
_POINTS_PER_EDGE = 41


class Band(NamedTuple):
    """Lines of text on a strip below a task's name. The strip is the darker the more cases it is about."""

    kind: Literal["passed", "skipped", "inserted"]
    lines: list[str]
    share: float = 0

    @property
    def width(self) -> float:
        return text_width(self.lines, NOTE_SIZE) + BAND_PADDING

    @property
    def height(self) -> float:
        return NOTE_HEIGHT * len(self.lines) + BAND_PADDING


class Annotation(NamedTuple):
    traffic: Traffic
    heading: Sequence[str]

    @property
    def title(self) -> list[str]:
        """The lines above the model."""
        n = self.traffic.n_left_out
        lacking = (
            f"The counts below leave out {_cases(n)}, whose ways through the model were too hard to find."
        )
        return [*self.heading, *[lacking] * (n > 0)]

    def bands(self, node: int | None) -> list[Band]:
        """Return the bands of a node that has an activity, or with None those before the start."""
        found, bands = self.traffic, []
        if node is not None:
            n, times = found.node_cases[node], found.node_times[node]
            bands.append(Band("passed", [_cases(n) + f", {times:,}×" * int(times > n)]))
        marks = found.marks.get(node, Marks())
        if n := marks.skipping:
            bands.append(Band("skipped", [f"{n:,} {_verb('skip', n)} it"], n / found.n_cases))
        if n := marks.inserting:
            named = marks.inserted.most_common(_NAMED_INSERTIONS)
            lines = [f"{n:,} {'first' if node is None else 'then'} {_verb('insert', n)}"]
            lines += [_short(name) + f" ({cases:,})" * (len(marks.inserted) > 1) for name, cases in named]
            lines += [f"and {len(marks.inserted) - len(named)} more"] * (len(marks.inserted) > len(named))
            bands.append(Band("inserted", lines, n / found.n_cases))
        return bands

    def edge_lines(self, edge: int) -> list[str]:
        n, times = self.traffic.edge_cases[edge], self.traffic.edge_times[edge]
        return [f"{n:,}", f"{times:,}×"] if times > n else [f"{n:,}"]

    def with_room(self, graph: Graph) -> Graph:
        """Return the graph with boxes that hold their bands, and with room for the counts on edges."""
        shapes = list(graph.shapes)
        for at, shape in enumerate(shapes):
            if shape.has_activity:
                bands = self.bands(at)
                width = max(shape.width, *(band.width for band in bands))
                shapes[at] = shape._replace(width=width, height=shape.height + sum(b.height for b in bands))
        counts = [line for edge in range(len(graph.edges)) for line in self.edge_lines(edge)]
        return graph._replace(shapes=shapes, label_width=text_width(counts, NOTE_SIZE))

    def edge_labels(self, layout: Layout) -> list[tuple[Point, list[str]]]:
        """Place each count on its edge, near the middle and as clear as possible of all else."""
        tracks = np.array([_points_on(route) for route in layout.routes]).reshape(-1, _POINTS_PER_EDGE, 2)
        centres = list(layout.centres)
        halves = [(shape.width / 2, shape.height / 2) for shape in layout.graph.shapes]
        off_middle, labels = np.abs(np.linspace(-1, 0.9, _POINTS_PER_EDGE)), []
        # Short edges have the least choice.
        for edge in np.linalg.norm(tracks[:, 0] - tracks[:, -1], axis=1).argsort(kind="stable"):
            lines, points = self.edge_lines(edge), tracks[edge][:, None]
            half = text_width(lines, NOTE_SIZE) / 2, NOTE_HEIGHT * len(lines) / 2
            overlaps = (np.add(halves, half) - np.abs(points - centres)).clip(0).prod(axis=2).sum(axis=1)
            others = np.delete(tracks, edge, axis=0).reshape(-1, 2)
            others = others[((others > points.min(0) - half) & (others < points.max(0) + half)).all(axis=1)]
            covered = (np.abs(points - others) < half).all(axis=2).sum(axis=1)
            x, y = tracks[edge][np.argmin(overlaps / 10 + covered.clip(0, 3) + off_middle)]
            centres.append((x, y))
            halves.append(half)
            labels.append(((x, y), lines))
        return labels


def _cases(n: int) -> str:
    return f"{n:,} case{'s' * int(n != 1)}"


def _verb(plural: str, n: int) -> str:
    return plural + "s" * (n == 1)


def _short(name: str) -> str:
    """Shorten a name in its middle, since long names often differ only at their ends."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def _points_on(route: Route) -> Floats:
    """Return points at equal distances along a route's Bézier segments."""
    curve, t = np.array(route.curve), np.linspace(0, 1, 5)[:, None]
    weights = np.array([1, 3, 3, 1]) * t ** np.arange(4) * (1 - t) ** np.arange(4)[::-1]
    line = np.concatenate([weights @ curve[at : at + 4] for at in range(0, len(curve) - 1, 3)])
    lengths = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
    wanted = np.linspace(0, lengths[-1], _POINTS_PER_EDGE)
    return np.column_stack([np.interp(wanted, lengths, axis) for axis in line.T])
