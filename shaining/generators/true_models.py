"""The process behind a generated log, as a model that allows exactly the traces that it can make."""

from collections.abc import Sequence

from shaining.generators.process_kernels import DECIDE, END, FORK, JOIN, SECOND, SKIP, START, Process
from shaining.generators.recipes import CHOICE, LOOP, PARALLEL, SEQUENCE, SILENT
from shaining.models import Model, Net, Transition, Tree
from shaining.models.net import Tokens
from shaining.models.tree import Operator

_OPERATORS = {
    SEQUENCE: Operator.SEQUENCE,
    CHOICE: Operator.CHOICE,
    PARALLEL: Operator.PARALLEL,
    LOOP: Operator.LOOP,
}
# A step of a program, and whether the case has had an event: only then may it skip a block.
_Position = tuple[int, bool]


def tree_model(codes: Sequence[int], names: Sequence[str]) -> Model:
    """Return the model of a binary tree whose nodes are written in prefix order."""
    children: list[list[int]] = [[] for _ in codes]
    unattached: list[int] = []
    for node in reversed(range(len(codes))):
        if codes[node] < SILENT:
            children[node] = [unattached.pop(), unattached.pop()]
        unattached.append(node)

    def describe(node: int) -> tuple[Operator | None, list[int], str | None]:
        return _OPERATORS.get(codes[node]), children[node], names[codes[node]] if codes[node] >= 0 else None

    return Model.of_tree(Tree.from_nested(0, describe))


def program_model(process: Process, names: Sequence[str]) -> Model:
    """Return the net of a `realistic` process, with a place for each position that a case can reach."""
    does, following, otherwise = (steps.tolist() for steps in process[:3])
    positions: list[_Position] = [(START, False)]
    places, transitions = {positions[0]: 0}, []

    def tokens(*marked: _Position) -> Tokens:
        for position in marked:
            if places.setdefault(position, len(positions)) == len(positions):
                positions.append(position)
        return tuple(sorted((places[position], 1) for position in marked))

    for here in positions:
        step, has_begun = here
        onward = following[step]
        if does[step] >= 0:
            transitions.append(Transition(names[does[step]], tokens(here), tokens((onward, True))))
        elif does[step] in (DECIDE, SKIP):
            ways = [onward, otherwise[step]] if has_begun or does[step] == DECIDE else [onward]
            transitions += [Transition(None, tokens(here), tokens((way, has_begun))) for way in ways]
        elif does[step] == FORK:
            # The steps that end the two branches are the next two after the entry of the first branch.
            second, join = onward + 1, onward + 2
            assert (does[second], does[join]) == (SECOND, JOIN)
            # The first branch is played first, and has an event by its end.
            branches = tokens((onward, has_begun), (following[second], True))
            transitions.append(Transition(None, tokens(here), branches))
            transitions.append(
                Transition(None, tokens((second, True), (join, True)), tokens((following[join], True)))
            )
    final = tokens((does.index(END), True))
    return Model(Net(len(positions), tuple(dict.fromkeys(transitions)), ((0, 1),), final))
