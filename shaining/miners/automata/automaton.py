"""Deterministic automata, and the merging of their equivalent states."""

END = -1  # the label of the move that ends a case, and the state that it leads to
Move = tuple[int, int]  # the code of an activity, and the state that it leads to
EXIT: Move = (END, END)
# Each state's moves, sorted. State 0 is the initial one, and a state without moves is not in use.
Automaton = list[tuple[Move, ...]]


def minimal(automaton: Automaton) -> Automaton:
    """Merge states that have the same moves, until none are left.

    That gives the minimal automaton wherever equivalent states reach one state after some number of equal
    moves. In a tree they do so at the end of a case, and over a history after `order` moves.
    """
    while True:
        # Later states come first, so that in a tree the targets of a state's moves are merged before it.
        twins = [*range(len(automaton)), END]
        seen: dict[tuple[Move, ...], int] = {}
        for state in reversed(range(len(automaton))):
            if moves := automaton[state]:
                twins[state] = seen.setdefault(tuple([(label, twins[to]) for label, to in moves]), state)
        if len(seen) == len(automaton):
            return automaton
        kept = dict.fromkeys([twins[0], *reversed(seen.values())])
        numbers = {state: number for number, state in enumerate(kept)} | {END: END}
        automaton = [tuple([(label, numbers[twins[to]]) for label, to in automaton[at]]) for at in kept]
