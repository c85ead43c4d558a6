"""The markings of a net with inclusive joins, found by playing it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from heapq import heappop, heappush
from typing import NamedTuple, TypeVar

from shaining.models.inclusive import InclusiveNet, chosen
from shaining.models.net import Tokens

Marking = tuple[int, ...]  # the place of each token, in ascending order
State = TypeVar("State")


class Firing(NamedTuple):
    """The tokens that a node of a diagram takes and gives. No two nodes take from one place."""

    inputs: Marking
    ways_out: list[Marking]


class TokenGame:
    def __init__(self, inclusive: InclusiveNet) -> None:
        net, self.joins = inclusive
        self.initial, self.final = marking_of(net.initial), marking_of(net.final)
        ways = defaultdict(list)
        for _, consumes, produces in net.transitions:
            ways[marking_of(consumes)].append(marking_of(produces))
        self._steps = {inputs[0]: Firing(inputs, ways_out) for inputs, ways_out in ways.items() if inputs}
        self._join_of = {place: at for at, join in enumerate(self.joins) for place in join.inputs}
        # Per place, each join that it may hold up, with the inputs that it reaches.
        self.regions_of: list[set[tuple[int, int]]] = [set() for _ in range(net.n_places)]
        for at, regions in enumerate(inclusive.regions()):
            for reached, places in regions.items():
                for place in places:
                    self.regions_of[place].add((at, reached))

    def enabled_steps(self, marking: Marking) -> list[Firing]:
        """The nodes that may fire in this marking, apart from inclusive joins."""
        steps = (self._steps[place] for place in dict.fromkeys(marking) if place in self._steps)
        return [step for step in steps if all(marking.count(p) >= step.inputs.count(p) for p in step.inputs)]

    def enabled_joins(self, marking: Marking) -> Iterator[tuple[int, int, Firing]]:
        """Yield each inclusive join that may fire: its number, its set of marked inputs, and its firing."""
        for at in {self._join_of[place] for place in marking if place in self._join_of}:
            inputs, ways_out = self.joins[at]
            marked = sum(1 << bit for bit, place in enumerate(inputs) if place in marking)
            regions = (region for place in marking for region in self.regions_of[place])
            if all(join != at or reached & marked for join, reached in regions):
                yield at, marked, Firing(tuple(chosen(inputs, marked)), list(map(marking_of, ways_out)))

    def enters_region(self, step: Firing) -> bool:
        """Whether firing the node moves a token into a join's region. If not, it may as well fire first."""
        before = set().union(*(self.regions_of[place] for place in step.inputs))
        return any(self.regions_of[place] - before for way in step.ways_out for place in way)


def marking_of(tokens: Tokens) -> Marking:
    return tuple(place for place, n in tokens for _ in range(n))


def after(marking: Marking, steps: list[Firing]) -> Iterator[Marking]:
    for inputs, ways_out in steps:
        rest = list(marking)
        for place in inputs:
            rest.remove(place)
        for way in ways_out:
            yield tuple(sorted([*rest, *way]))


def is_sound(inclusive: InclusiveNet, max_tokens: int) -> bool | None:
    """Whether every case can finish with just one token, and each place gets one.

    None if the markings that it meets have over `max_tokens` in all. Those nearest to the end come first,
    since that is where an unsound diagram shows it soonest.
    """
    game, net = TokenGame(inclusive), inclusive.net
    (sink,) = game.final
    distances = distances_to(sink, inclusive.sources())
    if len(distances) < net.n_places or not all(step.consumes for step in net.transitions):
        return False
    earlier: dict[Marking, list[Marking]] = {game.initial: []}
    queue = [(0, game.initial)]
    while queue:
        _, marking = heappop(queue)
        steps = game.enabled_steps(marking)
        alone = next(([step] for step in steps if not game.enters_region(step)), None)
        steps = alone or steps + [step for *_, step in game.enabled_joins(marking)]
        if not steps and marking != game.final:
            return False
        for later in after(marking, steps):
            if later not in earlier:
                if sink in later and later != game.final:
                    return False
                max_tokens -= len(later)
                heappush(queue, (sum(distances[place] for place in later), later))
            earlier.setdefault(later, []).append(marking)
        if max_tokens < 0:
            return None
    marked = {place for marking in earlier for place in marking}
    return len(marked) == net.n_places and len(distances_to(game.final, earlier)) == len(earlier)


def distances_to(goal: State, sources: Mapping[State, Iterable[State]]) -> dict[State, int]:
    distances, agenda = {goal: 0}, [goal]
    for state in agenda:
        for source in sources[state]:
            if source not in distances:
                distances[source] = distances[state] + 1
                agenda.append(source)
    return distances


class Bounds(NamedTuple):
    """What each inclusive join meets, over all reachable markings."""

    marked_sets: list[set[int]]  # the sets of inputs that it fires with
    most_tokens: list[dict[int, int]]  # in each of its regions that ever has one


def bounds(inclusive: InclusiveNet, max_markings: int, max_tokens: int) -> Bounds | None:
    """Explore all markings for the joins' bounds. It gives None past the limit of markings or of tokens."""
    game = TokenGame(inclusive)
    found = Bounds([set() for _ in game.joins], [{} for _ in game.joins])
    seen, stack = {game.initial}, [game.initial]
    while stack:
        marking = stack.pop()
        if len(seen) > max_markings or len(marking) > max_tokens:
            return None
        for (at, reached), n in Counter(region for p in marking for region in game.regions_of[p]).items():
            found.most_tokens[at][reached] = max(n, found.most_tokens[at].get(reached, 0))
        steps = game.enabled_steps(marking)
        for at, marked, step in game.enabled_joins(marking):
            found.marked_sets[at].add(marked)
            steps.append(step)
        new = set(after(marking, steps)) - seen
        seen |= new
        stack += sorted(new, key=len)
    return found
