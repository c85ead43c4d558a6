"""Smaller nets with the same behaviour, for the searches."""

from collections import Counter

from shaining.models import Net, Transition


def without_idle_steps(net: Net) -> Net:
    """Fuse silent transitions into their neighbours, keeping prefixes, complete runs and soundness."""
    # The initial marking is what an extra transition produces, and the final marking what another consumes.
    start, end = len(net.transitions), len(net.transitions) + 1
    before = {t: Counter(dict(step.consumes)) for t, step in enumerate(net.transitions)}
    after = {t: Counter(dict(step.produces)) for t, step in enumerate(net.transitions)}
    before |= {start: Counter(), end: Counter(dict(net.final))}
    after |= {start: Counter(dict(net.initial)), end: Counter()}
    takers: list[set[int]] = [set() for _ in range(net.n_places)]
    givers: list[set[int]] = [set() for _ in range(net.n_places)]
    for t in before:
        for arcs, neighbours in ((before, takers), (after, givers)):
            for place in arcs[t]:
                neighbours[place].add(t)

    def fuse(t: int, place: int, arcs: dict[int, Counter[int]], neighbours: list[set[int]]) -> None:
        """Whoever has `place` on this side gets that side of `t` instead."""
        for other in neighbours[place]:
            weight = arcs[other].pop(place)
            for replacement, n in arcs[t].items():
                arcs[other][replacement] += weight * n
                neighbours[replacement].add(other)
        for touched in (*before.pop(t), *after.pop(t)):
            takers[touched].discard(t)
            givers[touched].discard(t)

    for t, step in enumerate(net.transitions):
        if step.label is not None or not before[t] or not after[t] or before[t].keys() & after[t].keys():
            continue
        first, last = next(iter(before[t])), next(iter(after[t]))
        if before[t].total() == 1 and takers[first] == {t}:
            fuse(t, first, after, givers)  # it may as well fire at once
        elif after[t].total() == 1 and givers[last] == {t} and takers[last] and end not in takers[last]:
            # It may as well fire last of all, if that does not postpone a choice that could get stuck.
            unopposed = all(takers[place] == {t} for place in before[t])
            if unopposed or all(before[other].total() == 1 for other in takers[last]):
                fuse(t, last, before, takers)

    used = sorted({place for arcs in (*before.values(), *after.values()) for place in arcs})
    number = {place: at for at, place in enumerate(used)}
    consumes, produces = (
        {t: tuple(sorted((number[place], n) for place, n in side.items())) for t, side in arcs.items()}
        for arcs in (before, after)
    )
    steps = (Transition(net.transitions[t].label, consumes[t], produces[t]) for t in before if t < start)
    return Net(len(used), tuple(steps), produces[start], consumes[end])
