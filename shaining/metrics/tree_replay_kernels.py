"""Replay a trace on a process tree, with sets of positions in place of sets of markings.

Each node knows from which positions its own events so far are the beginning of one of its runs (`begun`), and
from which they are a whole run (`complete`). An event updates these on the way from its leaf to the root.
Going down from the root then gives each node the positions at which its current run may have started, and so
the labels that may come next. No label occurs twice, so parallel branches only have to agree on a start.

A set of positions is a row of 64-bit words. Positions past a node's last event have seen no event of it.
"""

from typing import NamedTuple

from shaining.metrics.table_kernels import STOPPED, spend, widened
from shaining.metrics.tree_kernels import CHOICE, LEAF, LOOP, NO_NODE, PARALLEL, SEQUENCE, PackedTree
from shaining.metrics.trie_kernels import Walk, prefix_index, shared_prefix
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner

_WORDS_PER_STATE = 256
_ALL, _NEVER, _NO_STOP = -1, -1, 0


class Positions(NamedTuple):
    """What each node of the tree knows of the trace so far. Each array has an entry or a set per node."""

    begun: Ints
    complete: Ints
    starts: Ints
    last: Ints  # its last event, or _NEVER
    overtaken: Ints  # of a sequence: the last event of its right child before the last of its left child
    stack: Ints


class Stops(NamedTuple):
    """The positions at which a loop may have changed between its body and its way back.

    They are the loop's start, and the position after each of its events.
    A loop keeps a linked list of the stops from which a child may still be running. Stop 0 is not used.
    """

    latest: Ints  # per node
    earlier: Ints  # per stop: the next in its list, or _NO_STOP
    position: Ints  # per stop
    before_body: Ints  # per stop: the loop's starts from which its body may start here
    after_body: Ints  # per stop: those from which its body may end here
    n_stops: Ints  # one number


@inner
def _after(position: int, word: int) -> int:
    """One 64-bit word of the set of all positions after this one."""
    first = position + 1 - 64 * word
    return 0 if first >= 64 else _ALL << max(first, 0)


@inner
def _has(sets: Ints, row: int, position: int) -> bool:
    return (sets[row, position >> 6] >> (position & 63)) & 1 != 0


@inner
def _add_stop(stops: Stops, node: int, position: int, before_body: int, after_body: int) -> int:
    """Every word of its two sets is the given one."""
    stop = stops.n_stops[0] = stops.n_stops[0] + 1
    stops.earlier[stop], stops.latest[node], stops.position[stop] = stops.latest[node], stop, position
    stops.before_body[stop, :], stops.after_body[stop, :] = before_body, after_body
    return stop


@inner
def _update_loop(tree: PackedTree, sets: Positions, stops: Stops, node: int, event: int) -> int:
    """Returns the number of stops visited."""
    body, back, n_words, zero = tree.lefts[node], tree.rights[node], (event + 1) // 64 + 1, widened(0)
    skips_body, skips_back = -widened(tree.shortest[body] == 0), -widened(tree.shortest[back] == 0)
    if stops.latest[node] == _NO_STOP:
        _add_stop(stops, node, zero, widened(_ALL), skips_body)
    stop = stops.latest[node]
    for word in range(event >> 6, stops.before_body.shape[1]):
        stops.before_body[stop, word] &= ~_after(event, word)
        stops.after_body[stop, word] &= ~_after(event, word)
    new = kept = _add_stop(stops, node, event + 1, zero, zero)
    in_body = sets.last[body] == event
    child, other = (body, back) if in_body else (back, body)
    entering = stops.before_body if in_body else stops.after_body
    leaving = stops.after_body if in_body else stops.before_body
    sets.begun[node, :n_words], visited = 0, 1
    while stop != _NO_STOP:
        position = stops.position[stop]
        if position > sets.last[other] and _has(sets.begun, child, position):
            ends = -widened(_has(sets.complete, child, position))
            for word in range(n_words):
                sets.begun[node, word] |= entering[stop, word]
                leaving[new, word] |= entering[stop, word] & ends
            stops.earlier[kept], kept = stop, stop
        stop, visited = stops.earlier[stop], visited + 1
    stops.earlier[kept] = _NO_STOP
    for word in range(stops.before_body.shape[1]):
        stops.before_body[new, word] |= _after(event, word) | stops.after_body[new, word] & skips_back
        stops.after_body[new, word] |= stops.before_body[new, word] & skips_body
        sets.begun[node, word] |= _after(event, word)
        sets.complete[node, word] = stops.after_body[new, word]
    return visited


@inner
def _update(tree: PackedTree, sets: Positions, stops: Stops, leaf: int, event: int) -> int:
    """Take in the event at this position, and return the words visited."""
    begun, complete, last, n_words = sets.begun, sets.complete, sets.last, (event + 1) // 64 + 1
    for word in range(n_words):
        begun[leaf, word] = _after(last[leaf], word)
        complete[leaf, word] = begun[leaf, word] & ~_after(event, word)
    last[leaf], node, visited = event, tree.parents[leaf], 1
    while node != NO_NODE:
        kind, left, right = tree.kinds[node], tree.lefts[node], tree.rights[node]
        last_left, last_right = last[left], last[right]
        if kind == PARALLEL:
            for word in range(n_words):
                begun[node, word] = begun[left, word] & begun[right, word]
                complete[node, word] = complete[left, word] & complete[right, word]
        elif kind == CHOICE:
            for word in range(n_words):
                only_left, only_right = _after(last_right, word), _after(last_left, word)
                begun[node, word] = begun[left, word] & only_left | begun[right, word] & only_right
                complete[node, word] = complete[left, word] & only_left | complete[right, word] & only_right
        elif kind == SEQUENCE:
            if last_left == event:
                sets.overtaken[node] = last_right
            overtaken, skips = sets.overtaken[node], -widened(tree.shortest[left] == 0)
            goes_on = -widened(_has(begun, right, last_left + 1))
            ends = -widened(_has(complete, right, last_left + 1))
            for word in range(n_words):
                only_left, only_right = _after(last_right, word), _after(last_left, word)
                both = complete[left, word] & _after(overtaken, word) & ~only_right
                only_right &= skips
                begun[node, word] = (
                    begun[left, word] & only_left | both & goes_on | begun[right, word] & only_right
                )
                complete[node, word] = both & ends | complete[right, word] & only_right
        else:
            visited += _update_loop(tree, sets, stops, node, event)
        last[node], node, visited = event, tree.parents[node], visited + 1
    return visited * n_words


@inner
def _start_loop_children(tree: PackedTree, sets: Positions, stops: Stops, node: int, n_words: int) -> int:
    """Returns the number of stops visited."""
    starts, body, back, stop, visited = (
        sets.starts,
        tree.lefts[node],
        tree.rights[node],
        stops.latest[node],
        0,
    )
    starts[body, :n_words] = starts[back, :n_words] = 0
    while stop != _NO_STOP:
        position, to_body, to_back = stops.position[stop], 0, 0
        for word in range(n_words):
            to_body |= starts[node, word] & stops.before_body[stop, word]
            to_back |= starts[node, word] & stops.after_body[stop, word]
        if to_body and position > sets.last[back]:
            starts[body, position >> 6] |= 1 << (position & 63)
        if to_back and position > sets.last[body]:
            starts[back, position >> 6] |= 1 << (position & 63)
        stop, visited = stops.earlier[stop], visited + 1
    return visited


@inner
def _count_allowed(tree: PackedTree, sets: Positions, stops: Stops, length: int) -> tuple[int, int]:
    """The labels that may follow the `length` events so far, and the words visited."""
    starts, last, n_words, root = sets.starts, sets.last, length // 64 + 1, len(tree.kinds) - 1
    starts[root, :n_words] = 0
    starts[root, 0], sets.stack[0], n_open, allowed, visited = 1, root, 1, 0, 0
    while n_open:
        n_open, visited = n_open - 1, visited + 1
        node, afresh, running = sets.stack[n_open], 0, 0
        for word in range(n_words):
            afresh |= starts[node, word] & _after(last[node], word)
            running |= starts[node, word] & sets.begun[node, word] & ~_after(last[node], word)
        kind, left, right = tree.kinds[node], tree.lefts[node], tree.rights[node]
        if not running or kind == LEAF or (afresh and tree.n_first[node] == tree.n_labels[node]):
            allowed += tree.n_first[node] if afresh else 0
            continue
        if kind == LOOP:
            visited += _start_loop_children(tree, sets, stops, node, n_words)
        elif kind == PARALLEL:
            for word in range(n_words):
                starts[left, word] = starts[right, word] = starts[node, word] & sets.begun[node, word]
        else:
            skips, left_done = -widened(kind == CHOICE or tree.shortest[left] == 0), 0
            for word in range(n_words):
                node_starts, only_right = starts[node, word], _after(last[left], word)
                starts[left, word], starts[right, word] = (
                    node_starts & _after(last[right], word),
                    node_starts & only_right & skips,
                )
                left_done |= (
                    node_starts & sets.complete[left, word] & _after(sets.overtaken[node], word) & ~only_right
                )
            if kind == SEQUENCE and left_done:
                starts[right, (last[left] + 1) >> 6] |= 1 << ((last[left] + 1) & 63)
        sets.stack[n_open], sets.stack[n_open + 1] = left, right
        n_open += 2
    return allowed, visited * n_words


@inner
def _reset(tree: PackedTree, sets: Positions, stops: Stops, length: int) -> None:
    for node in range(len(tree.kinds)):
        for word in range(length // 64 + 1):
            sets.begun[node, word], sets.complete[node, word] = _ALL, -widened(tree.shortest[node] == 0)
        sets.last[node], sets.overtaken[node], stops.latest[node] = _NEVER, _NEVER, _NO_STOP
    stops.n_stops[0] = 0


@inner
def replay_on_tree(
    tree: PackedTree, sets: Positions, stops: Stops, traces: tuple[Ints, Ints, Ints], walk: Walk, status: Ints
) -> None:
    """Fill in the walk for events, their leaves, and offsets. If the search is STOPPED, only `fits` holds."""
    (events, leaves, offsets), root, work = traces, len(tree.kinds) - 1, 0
    for variant in range(len(walk.fits)):
        shared, length = shared_prefix(events, offsets, variant), offsets[variant + 1] - offsets[variant]
        _reset(tree, sets, stops, length)
        for depth in range(length + 1):
            walk.n_replayed[variant] = depth
            if shared <= depth < max(length, 1):
                walk.n_allowed[prefix_index(offsets, variant, depth)], words = _count_allowed(
                    tree, sets, stops, depth
                )
                work += words
            if depth == length:
                walk.fits[variant] = _has(sets.complete, root, widened(0))
                break
            leaf = widened(leaves[offsets[variant] + depth])
            if leaf == NO_NODE:
                break
            work += _update(tree, sets, stops, leaf, depth)
            spend(status, work // _WORDS_PER_STATE)
            work %= _WORDS_PER_STATE
            if status[STOPPED]:
                return
            if not _has(sets.begun, root, widened(0)):
                break
