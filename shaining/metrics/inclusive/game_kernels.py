"""The token game of a diagram, in which a token moves only when something needs it to.

A token that moves on can reach no more inputs of a join than before. So its move can wait until after any
join has fired, unless it brings the token to that join or out of its way. Every run can therefore be
reordered into *errands*: one token runs to a task and performs it, or tokens run to a join and out of its
way, and it fires. A join can in turn wait until after any errand that neither takes its output nor enters a
region of it.
"""

from typing import NamedTuple

from shaining.metrics.table_kernels import first_slot, scrambled, widened
from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.jit import inlined, inner

NONE = -1
# The labels of moves that match no event. Any other move performs the task with its label.
SILENT, MODEL_MOVE = -1, -2
# A state is these numbers, and then the place of each token in ascending order. The token in RUNNER must move
# next. The join in AWAITED must fire next. UNUSED has the bits of the joins that have fired with nothing
# depending on that yet, and no event is taken until it is 0. With a RUNNER in the sink, the case is ending.
RUNNER, AWAITED, UNUSED, TOKENS = 0, 1, 2, 3
# Positions in `States.counters`.
N_STATES, N_MOVES, FULL = 0, 1, 2


class Lists(NamedTuple):
    """List `i` is `items[starts[i]:starts[i + 1]]`."""

    starts: Ints
    items: Ints


class Game(NamedTuple):
    """The nodes are the inclusive joins, then the parallel joins, and then those with one input."""

    n_inclusive: int
    n_joins: int
    source: int
    sink: int
    labels: Ints  # per node
    tasks: Lists  # per label: nodes
    inputs: Lists  # per node: places
    first_way: Ints  # per node: where its ways out start
    outputs: Lists  # per way out: places
    usable: Bools  # per way out
    vanishes: Bools  # per place: whether a token there may merge with another
    taker: Ints  # per place: its node, or NONE
    givers: Lists  # per place: the nodes that lead to it
    bits: Ints  # per join: one that it may share with others, or none if it also splits
    uses: Ints  # per way out: the bits of the joins whose outputs it takes or whose regions it enters
    feeds: Bools  # [join, place]: whether the place leads to the join past no other
    region: Ints  # [join, place]: a row of `reached`, or NONE
    reached: Bools  # [region, input of its join]


class States(NamedTuple):
    """Tables of a fixed size. Once one is FULL, the results of a search mean nothing."""

    numbers: Lists  # per state
    slots: Ints  # a hash table of each state's number plus 1
    spans: Ints  # per state: its first row of `moves` and the row after its last, or zeros if not known yet
    moves: Ints  # from row 1 on: a label, the next state, and the way out that it takes or NONE
    counters: Ints


@inlined
def _count(states: States, state: int, place: int) -> int:
    n = 0
    for at in range(states.numbers.starts[state] + TOKENS, states.numbers.starts[state + 1]):
        n += states.numbers.items[at] == place
    return n


@inlined
def _holds_up(game: Game, states: States, state: int, join: int, place: int) -> bool:
    """Whether a token in this place reaches some input of the join, and no marked one."""
    region, first = game.region[join, place], game.inputs.starts[join]
    if region == NONE:
        return False
    for at in range(game.inputs.starts[join + 1] - first):
        if game.reached[region, at] and _count(states, state, game.inputs.items[first + at]):
            return False
    return True


@inlined
def _may_fire(game: Game, states: States, state: int, join: int) -> bool:
    """Whether a join that has a marked input may fire in this state."""
    if join < game.n_inclusive:
        for at in range(states.numbers.starts[state] + TOKENS, states.numbers.starts[state + 1]):
            if _holds_up(game, states, state, join, widened(states.numbers.items[at])):
                return False
        return True
    for at in range(game.inputs.starts[join], game.inputs.starts[join + 1]):
        if not _count(states, state, game.inputs.items[at]):
            return False
    return True


@inlined
def _number_of_new(states: States, end: int) -> int:
    """The state whose numbers were just written behind the last state's, up to `end`."""
    starts, items, new, key = states.numbers.starts, states.numbers.items, states.counters[N_STATES], 0
    for at in range(starts[new], end):
        key = scrambled(key + items[at] + 2)
    slot = first_slot(key, len(states.slots))
    while states.slots[slot]:
        old = states.slots[slot] - 1
        at, shift = starts[old], starts[new] - starts[old]
        if starts[old + 1] + shift == end:
            while at < starts[old + 1] and items[at] == items[at + shift]:
                at += 1
            if at == starts[old + 1]:
                return old
        slot = (slot + 1) & (len(states.slots) - 1)
    states.slots[slot], starts[new + 1], states.counters[N_STATES] = new + 1, end, new + 1
    return new


@inlined
def _add_move(
    game: Game, states: States, state: int, step: tuple[int, int], label: int, errand: tuple[int, int, int]
) -> None:
    """The step is a node and a way out, or NONE twice. The errand is RUNNER, AWAITED and UNUSED after it."""
    (node, way), starts, items, counters = step, states.numbers.starts, states.numbers.items, states.counters
    first = starts[counters[N_STATES]]
    given = game.outputs.items[game.outputs.starts[max(way, 0)] : game.outputs.starts[way + 1]]
    longest = first + starts[state + 1] - starts[state] + len(given)
    if (
        longest > len(items)
        or counters[N_STATES] == len(states.spans)
        or counters[N_MOVES] == len(states.moves)
    ):
        counters[FULL] = True
        return
    items[first + RUNNER], items[first + AWAITED], items[first + UNUSED] = errand
    end, previous = first + TOKENS, NONE
    for at in range(starts[state] + TOKENS, starts[state + 1]):
        if items[at] == previous or node == NONE or game.taker[items[at]] != node:
            items[end], end = items[at], end + 1
        previous = items[at]
    for place in given:
        at, end = end, end + 1
        while at > first + TOKENS and items[at - 1] > place:
            items[at], at = items[at - 1], at - 1
        items[at] = place
    move = states.moves[counters[N_MOVES]]
    move[0], move[1], move[2] = label, _number_of_new(states, end), way
    counters[N_MOVES] += 1


@inlined
def _add_runs(game: Game, states: States, state: int, place: int) -> None:
    """The moves of the token in a place whose node is no join."""
    header, node = states.numbers.items[states.numbers.starts[state] :], game.taker[place]
    awaited, none = widened(header[AWAITED]), widened(NONE)
    in_the_way = awaited != NONE and _holds_up(game, states, state, awaited, place)
    label = widened(SILENT if game.labels[node] == SILENT else MODEL_MOVE)
    for way in range(game.first_way[node], game.first_way[node + 1]):
        given = game.outputs.items[game.outputs.starts[way] : game.outputs.starts[way + 1]]
        if not game.usable[way]:
            continue
        unused = widened(header[UNUSED]) & ~game.uses[way]
        if label == MODEL_MOVE and awaited == NONE and not unused:
            _add_move(game, states, state, (node, way), game.labels[node], (none, none, unused))
        for output in given:
            taker = game.taker[output]
            runs_on = taker >= game.n_joins
            if awaited == NONE and taker == NONE:
                errand, wanted = (output, none, widened(0)), True
            elif awaited == NONE:
                errand = (output, none, unused) if runs_on else (none, taker, unused)
                wanted = runs_on or not _count(states, state, output)
            elif taker == awaited or (in_the_way and game.region[awaited, output] == NONE):
                errand, wanted = (
                    (none, awaited, unused),
                    taker != awaited or not _count(states, state, output),
                )
            else:
                errand, wanted = (
                    (output, awaited, unused),
                    runs_on and (in_the_way or game.feeds[awaited, output]),
                )
            if wanted:
                _add_move(game, states, state, (node, way), label, errand)


@inner
def expand(game: Game, states: States, state: int) -> None:
    """Work out the moves from a state, unless they are known."""
    if states.spans[state, 0]:
        return
    states.spans[state, 0], none = states.counters[N_MOVES], widened(NONE)
    numbers = states.numbers.items[states.numbers.starts[state] : states.numbers.starts[state + 1]]
    runner, awaited, previous = numbers[RUNNER], numbers[AWAITED], none
    for at in range(TOKENS, len(numbers)):
        # The inputs of a node have consecutive numbers.
        place, node = widened(numbers[at]), game.taker[numbers[at]]
        if node in (previous, none) or (runner != NONE and runner != place and runner != game.sink):
            continue
        previous = node
        if node >= game.n_joins:
            _add_runs(game, states, state, place)
        elif awaited != NONE and awaited != node:
            continue
        elif _may_fire(game, states, state, node):
            for way in range(game.first_way[node], game.first_way[node + 1]):
                unused = numbers[UNUSED] & ~game.uses[way] | game.bits[node]
                _add_move(game, states, state, (node, way), widened(SILENT), (none, none, unused))
        elif awaited == NONE and node < game.n_inclusive:
            errand = (none, node, widened(numbers[UNUSED]))
            _add_move(game, states, state, (none, none), widened(SILENT), errand)
    states.spans[state, 1] = states.counters[N_MOVES]


@inner
def list_tasks(
    game: Game, states: States, members: Ints, seen: Ints, search: int, found: Ints, most: int
) -> tuple[int, int]:
    """Write to `found` the rows of all moves that perform a task after silent moves from some states.

    Returns their number, and that of the states passed, which is at `most` as given. `seen` holds the last
    search that met each state.
    """
    stack, n_open, n_found, n_passed = found[::-1], len(members), 0, 0
    for at in range(n_open):
        stack[at], seen[members[at]] = members[at], search
    while n_open and n_passed < most and not states.counters[FULL]:
        n_open, n_passed = n_open - 1, n_passed + 1
        state = widened(stack[n_open])
        expand(game, states, state)
        for row in range(states.spans[state, 0], states.spans[state, 1]):
            label, target = states.moves[row, 0], states.moves[row, 1]
            if label >= 0:
                found[n_found], n_found = row, n_found + 1
            elif label == SILENT and seen[target] != search:
                seen[target] = search
                if states.numbers.items[states.numbers.starts[target] + RUNNER] != game.sink:
                    stack[n_open], n_open = target, n_open + 1
    return n_found, n_passed
