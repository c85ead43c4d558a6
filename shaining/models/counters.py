"""Inclusive joins as transitions of a plain net.

A join waits for regions to be empty, which no arc can test. So each region gets a counter: a place that holds
the region's capacity less the tokens in it. The region is empty when its counter is full.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from shaining import limits
from shaining.errors import LimitError
from shaining.models.inclusive import InclusiveNet, Join, chosen, one_each
from shaining.models.net import Net, Tokens, Transition
from shaining.models.token_game import Bounds

# For a region without a known bound. A search stores each marking on its way, and so runs out of
# `limits.states` long before this many tokens have piled up.
AMPLE = 1 << 24
# Up to this many inputs, a join has one transition for each set of them.
_FEW_INPUTS = 4


class _GuardedTransition(NamedTuple):
    """A transition, before it gets its arcs to counters and locks."""

    transition: Transition
    tested: Sequence[int] = ()  # the counters that must be full
    holds: int | None = None  # the lock that it takes, keeps or returns


class _Builder:
    def __init__(self, inclusive: InclusiveNet) -> None:
        self.inclusive, self.n_places = inclusive, inclusive.net.n_places
        self.steps = [_GuardedTransition(transition) for transition in inclusive.net.transitions]
        self.capacities: dict[int, int] = {}  # per counter or lock
        self.counters_of: dict[int, list[int]] = {}  # per place
        self.lock_of: dict[int, int] = {}  # per counter

    def add_place(self) -> int:
        self.n_places += 1
        return self.n_places - 1

    def add_counter(self, region: list[int], capacity: int) -> int:
        counter = self.add_place()
        self.capacities[counter] = capacity
        for place in region:
            self.counters_of.setdefault(place, []).append(counter)
        return counter

    def add_at_once(self, join: Join, counters: Mapping[int, int], marked_sets: Sequence[int]) -> None:
        for marked in marked_sets:
            tested = [counter for reached, counter in counters.items() if not reached & marked]
            consumes = one_each(chosen(join.inputs, marked))
            self.steps += [
                _GuardedTransition(Transition(None, consumes, way), tested) for way in join.ways_out
            ]

    def add_in_turns(self, join: Join, counters: Mapping[int, int]) -> None:
        """Take the marked inputs one after another, under a lock that keeps tokens out of the regions.

        What was found empty then stays so, and the join in effect fires with the last turn. A round that
        cannot finish leaves the net stuck: it has the diagram's traces, but not its soundness.
        """
        lock = self.add_counter([], 1)
        self.lock_of |= dict.fromkeys(counters.values(), lock)
        # To other joins, a round under way looks like a token that still waits at this one.
        waiting = [each for each in self.counters_of[join.inputs[0]] if self.lock_of.get(each) != lock]
        # A stage is the next input to look at, and the regions that are neither excused nor tested yet.
        stages = {(0, tuple(counters)): lock}
        agenda = list(stages)
        for stage in agenda:
            for at in range(stage[0], len(join.inputs)):
                consumes = one_each([stages[stage], join.inputs[at]])
                pending = [reached for reached in stage[1] if not reached >> at & 1]
                tested = [counters[reached] for reached in pending]
                for way in join.ways_out:
                    self.steps.append(
                        _GuardedTransition(Transition(None, consumes, (*way, (lock, 1))), tested, lock)
                    )
                if at + 1 < len(join.inputs):
                    later = (at + 1, tuple(reached for reached in pending if reached >> at))
                    if later not in stages:
                        stages[later] = self.add_place()
                        self.counters_of[stages[later]] = waiting
                        agenda.append(later)
                    passed = [counters[reached] for reached in pending if not reached >> at]
                    self.steps.append(
                        _GuardedTransition(Transition(None, consumes, ((stages[later], 1),)), passed, lock)
                    )
            check_transitions(len(self.steps))

    def _transitions(self) -> Iterator[Transition]:
        for transition, tested, holds in self.steps:
            gains: dict[int, int] = {}
            for sign, tokens in ((-1, transition.consumes), (1, transition.produces)):
                for place, n in tokens:
                    for counter in self.counters_of.get(place, ()):
                        gains[counter] = gains.get(counter, 0) + sign * n
            needs = {counter: gain for counter, gain in gains.items() if gain > 0}
            needs |= {self.lock_of[each]: 1 for each in needs if self.lock_of.get(each, holds) != holds}
            needs |= {counter: self.capacities[counter] for counter in tested}
            returns = {each: needs.get(each, 0) - gains.get(each, 0) for each in needs.keys() | gains.keys()}
            yield Transition(
                transition.label, _plus(transition.consumes, needs), _plus(transition.produces, returns)
            )

    def net(self) -> Net:
        markings = []
        for tokens in (self.inclusive.net.initial, self.inclusive.net.final):
            room = dict(self.capacities)
            for place, n in tokens:
                room |= {counter: room[counter] - n for counter in self.counters_of.get(place, ())}
            markings.append(_plus(tokens, room))
        return Net(self.n_places, tuple(self._transitions()), *markings)


def _plus(tokens: Tokens, others: Mapping[int, int]) -> Tokens:
    return tuple(sorted([*tokens, *((place, n) for place, n in others.items() if n)]))


def check_transitions(n: int) -> None:
    if n > limits.MAX_INCLUSIVE_TRANSITIONS:
        raise LimitError(
            f"The inclusive gateways of this model pass the limit of {limits.MAX_INCLUSIVE_TRANSITIONS:,} "
            "transitions for its Petri net. Give them fewer flows."
        )


def counting_net(inclusive: InclusiveNet) -> Net:
    """A net with the same prefixes and complete runs, bounded or not."""
    builder = _Builder(inclusive)
    counters = [
        {reached: builder.add_counter(region, AMPLE) for reached, region in regions.items()}
        for regions in inclusive.regions()
    ]
    for join, join_counters in zip(inclusive.joins, counters, strict=True):
        if len(join.inputs) <= _FEW_INPUTS:
            builder.add_at_once(join, join_counters, range(1, 1 << len(join.inputs)))
        else:
            builder.add_in_turns(join, join_counters)
    return builder.net()


def bounded_net(inclusive: InclusiveNet, bounds: Bounds) -> Net:
    """A net that is also as sound as the diagram. Its first and last steps fill and clear the counters."""
    builder = _Builder(inclusive)
    for join, regions, marked_sets, most in zip(inclusive.joins, inclusive.regions(), *bounds, strict=True):
        counters = {reached: builder.add_counter(regions[reached], n) for reached, n in sorted(most.items())}
        builder.add_at_once(join, counters, sorted(marked_sets))
    net = builder.net()
    source, sink = one_each([net.n_places]), one_each([net.n_places + 1])
    ends = Transition(None, source, net.initial), Transition(None, net.final, sink)
    return Net(net.n_places + 2, (*net.transitions, *ends), source, sink)
