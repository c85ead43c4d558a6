from collections import Counter
from itertools import combinations, count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining.models import Diagram, Node
from shaining.models.diagram_net import block_net
from tests.models.standard import sketch

blocks = st.recursive(
    st.sampled_from(["task", "task", "skip"]),
    lambda inner: st.tuples(
        st.sampled_from(["sequence", "xor", "and", "or", "or", "xor-or", "and-or"]),
        st.lists(inner, min_size=2, max_size=3),
    ),
    max_leaves=5,
)


def build(block):
    """The diagram of a block, and its traces by the definition of each operator."""
    nodes, flows, names = [Node("start")], [], count(ord("a"))

    def add(node, *sources):
        flows.extend((source, len(nodes)) for source in sources)
        nodes.append(node)
        return len(nodes) - 1

    def walk(block, last):
        if block == "skip":
            return last, {""}
        if block == "task":
            name = chr(next(names))
            return add(Node("task", name), last), {name}
        kind, children = block
        if kind == "sequence":
            traces = {""}
            for child in children:
                last, more = walk(child, last)
                traces = {a + b for a in traces for b in more}
            return last, traces
        split, _, join = kind.partition("-")
        gateway = add(Node(split), last)
        ends, branches = zip(*(walk(child, gateway) for child in children), strict=True)
        sizes = {"xor": [1], "and": [len(ends)], "or": range(1, len(ends) + 1)}[split]
        traces = {trace for n in sizes for taken in combinations(branches, n) for trace in interleaved(taken)}
        return add(Node(join or split), *ends), traces

    last, traces = walk(block, 0)
    add(Node("end"), last)
    return Diagram(tuple(nodes), tuple(flows)), traces


def interleaved(branches):
    def merges(a, b):
        if not (a and b):
            return {a + b}
        return {a[0] + rest for rest in merges(a[1:], b)} | {b[0] + rest for rest in merges(a, b[1:])}

    traces = {""}
    for branch in branches:
        traces = {merged for a in traces for b in branch for merged in merges(a, b)}
    return traces


def language(net, longest=9):
    """The complete traces, by playing the token game. No run may get stuck."""
    todo, seen, traces = [(net.initial, "")], set(), set()
    while todo:
        marking, trace = state = todo.pop()
        if state in seen or len(trace) > longest:
            continue
        seen.add(state)
        tokens = Counter(dict(marking))
        enabled = [t for t in net.transitions if all(tokens[place] >= n for place, n in t.consumes)]
        assert enabled or marking == net.final
        traces |= {trace} if marking == net.final else set()
        for label, consumes, produces in enabled:
            after = tokens - Counter(dict(consumes)) + Counter(dict(produces))
            todo.append((tuple(sorted(after.items())), trace + (label or "")))
    return traces


@given(blocks)
def test_nested_gateways_allow_exactly_the_traces_of_their_definition(block):
    diagram, traces = build(block)
    assert language(block_net(diagram)) == traces


@pytest.mark.parametrize(
    ("flows", "traces"),
    [
        ("start>or or>a a>xor xor>or xor>end", "a aa"),
        ("start>a a>xor xor>end b>c b>d c>or d>or or>xor or>b", "a"),
        ("start>or or>a or>b a>end1 b>end2", "a b ab ba"),
        ("start>or1 or1>a or1>b a>or2 b>or2 or2>c or2>d c>or3 d>or3 or3>end", "ac ad bc bd"),
        ("start>xor1 xor1>or1 or1>a or1>b a>or2 b>or2 or2>xor2 xor2>xor1 xor2>end", "a b aa ab ba bb"),
        ("start>or1 or1>xor1 xor1>a a>xor2 xor2>xor1 xor2>or2 or1>b b>or2 or2>end", "a b aa ab ba"),
    ],
)
def test_open_splits_mixed_gateways_and_loops_keep_their_meaning(flows, traces):
    assert language(block_net(sketch(flows)), longest=2) == set(traces.split())
