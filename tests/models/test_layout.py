from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining.models import Diagram, Node
from shaining.models.layout import diagram_graph, lay_out

NODES = st.sampled_from([Node("xor"), Node("task", "a"), Node("task", "W" * 70), Node("start"), Node("end")])
BLOCKS = st.recursive(
    st.just("task"),
    lambda parts: st.tuples(st.sampled_from(["sequence", "choice"]), parts, parts),
    max_leaves=20,
)


@st.composite
def diagrams(draw):
    nodes = draw(st.lists(NODES, min_size=1, max_size=12))
    ends = st.integers(0, len(nodes) - 1)
    return Diagram(tuple(nodes), tuple(draw(st.lists(st.tuples(ends, ends), max_size=25))))


def structured(block):
    nodes, flows = [Node("start"), Node("end")], []

    def add(block, before):
        if block == "task":
            inputs, node = [before], Node("task", "a")
        elif block[0] == "sequence":
            return add(block[2], add(block[1], before))
        else:
            flows.append((before, split := len(nodes)))
            nodes.append(node := Node("xor"))
            inputs = [add(part, split) for part in block[1:]]
        flows.extend((source, len(nodes)) for source in inputs)
        nodes.append(node)
        return len(nodes) - 1

    flows.append((add(block, 0), 1))
    return Diagram(tuple(nodes), tuple(flows))


def boxes(layout):
    halves = np.array([(shape.width, shape.height) for shape in layout.graph.shapes]) / 2
    return np.array(layout.centres), halves


def assert_nodes_lie_apart_on_the_page(layout):
    centres, halves = boxes(layout)
    assert (centres - halves > 0).all()
    assert (centres + halves < (layout.width, layout.height)).all()
    overlaps = (np.abs(centres[:, None] - centres) < halves[:, None] + halves).all(axis=2)
    assert overlaps.sum() == len(centres)


@given(diagrams())
def test_each_edge_joins_its_own_nodes_and_passes_through_no_other(diagram):
    layout = lay_out(diagram_graph(diagram))
    assert_nodes_lie_apart_on_the_page(layout)
    centres, halves = boxes(layout)
    for (source, target), route in zip(diagram.flows, layout.routes, strict=True):
        points = np.concatenate([np.linspace(a, b, 50) for a, b in pairwise(route.corners())])
        inside = (np.abs(points[:, None] - centres) <= halves + 1e-6).all(axis=2)
        assert inside[0, source]
        assert inside[-1, target]
        assert set(np.flatnonzero(inside.any(axis=0))) == {source, target}


@given(BLOCKS)
def test_a_structured_model_runs_left_to_right_without_crossings(block):
    diagram = structured(block)
    layout = lay_out(diagram_graph(diagram))
    assert all(layout.centres[a][0] < layout.centres[b][0] for a, b in diagram.flows)
    for one, other in combinations((np.array(route.corners()).T for route in layout.routes), 2):
        left, right = max(one[0, 0], other[0, 0]), min(one[0, -1], other[0, -1])
        if left < right:
            x = np.linspace(left, right, 50)
            above = np.interp(x, *one) - np.interp(x, *other)
            assert above.min() > -1e-6 or above.max() < 1e-6


def test_crossings_that_the_order_of_the_edges_suggests_are_removed():
    flows = (0, 1), (0, 2), (0, 3), (1, 4), (2, 5), (3, 4)
    y = [y for _, y in lay_out(diagram_graph(Diagram((Node("xor"),) * 6, flows))).centres]
    assert not min(y[1], y[3]) < y[2] < max(y[1], y[3])


@pytest.mark.parametrize(("n_nodes", "n_edges"), [(40, 400), (800, 800)])
def test_the_nodes_of_tangled_and_of_huge_models_lie_apart(n_nodes, n_edges):
    flows = tuple(nx.gnm_random_graph(n_nodes, n_edges, seed=0, directed=True).edges)
    assert_nodes_lie_apart_on_the_page(lay_out(diagram_graph(Diagram((Node("task", "a"),) * n_nodes, flows))))
