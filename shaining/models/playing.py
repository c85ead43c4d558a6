"""The steps, silent ones included, by which a net plays a given sequence of activities.

Each activity is reached from the token that is nearest to it, and an earlier choice is changed only if the
rest cannot be played. In each marking only a *stubborn set* of steps is tried (Valmari): the others can as
well fire later, so their orders need no search.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import accumulate, count, islice
from operator import or_

from shaining.models.inclusive import InclusiveNet, one_each
from shaining.models.net import Transition
from shaining.models.token_game import Firing, Marking, TokenGame, after, distances_to, marking_of

Steps = tuple[int, ...]
# An activity, or None for the final marking.
_Goal = str | None
# Per step of the net, the markings that one search meets at first. Silent steps may reach endlessly many.
_FIRST_EFFORT, _GROWTH = 8, 8
# To take any other step than the nearest one counts as so many steps.
_DETOUR = 1000


class Player:
    """Plays sequences on one net, and remembers the ways that it finds.

    Its `steps` are the net's transitions, and then each way out of each inclusive join.
    `work` counts the steps and tokens that it has looked at.
    """

    def __init__(self, inclusive: InclusiveNet) -> None:
        net, joins = inclusive
        self._game, self.work = TokenGame(inclusive), 0
        self.steps, self._join_of = list(net.transitions), dict[int, int]()
        for join, (inputs, ways_out) in enumerate(joins):
            self._join_of |= dict.fromkeys(range(len(self.steps), len(self.steps) + len(ways_out)), join)
            self.steps += [Transition(None, one_each(inputs), way) for way in ways_out]
        self._firings = [Firing(marking_of(taken), [marking_of(given)]) for _, taken, given in self.steps]
        self._labelled: dict[_Goal, list[int]] = defaultdict(list)
        # Per place, the silent steps that take from it or give to it.
        self._takers, self._givers = (defaultdict[int, list[int]](list) for _ in range(2))
        for at, (label, consumes, produces) in enumerate(self.steps):
            if label is not None:
                self._labelled[label].append(at)
                continue
            for steps, tokens in ((self._takers, consumes), (self._givers, produces)):
                for place, _ in tokens:
                    steps[place].append(at)
        self._rivals = self._rivals_at_joins()
        self._bits = {label: 2 << at for at, label in enumerate(self._labelled)}
        self._exits = self._exits_of_places(net.n_places)
        self._useful: dict[_Goal, frozenset[int]] = {}
        self._searches: dict[tuple[Marking, _Goal], _Ways] = {}

    def play(self, run: Sequence[str], max_work: int) -> list[Steps] | None:
        """Return, per activity, the steps that end in it, and last the steps to the final marking.

        The net must be able to play `run`. The answer is None if `work` reaches `max_work` first.
        """
        goals: list[_Goal] = [*run, None]
        ahead = [*accumulate((self._bits.get(label, 0) for label in reversed(run)), or_, initial=1)][::-1]
        for attempt in count():
            effort, is_exhaustive = _FIRST_EFFORT * (len(self.steps) + 1) * _GROWTH**attempt, True
            path: list[Steps] = []
            stack, seen = [(self._ways(self._game.initial, goals[0]), count())], set()
            while stack:
                ways, tried = stack[-1]
                way = ways.get(next(tried), effort, lambda: self.work < max_work)
                if way is None and self.work >= max_work:
                    return None
                if way is None:
                    is_exhaustive &= ways.is_complete
                    del stack[-1], path[-1:]
                    self.work += 1
                    continue
                (steps, marking), at = way, len(stack)
                if at == len(goals):
                    return [*path, steps]
                if (at, marking) not in seen and all(self._exits[place] & ahead[at] for place in marking):
                    seen.add((at, marking))
                    path.append(steps)
                    stack.append((self._ways(marking, goals[at]), count()))
            if is_exhaustive:
                raise ValueError("The net cannot play this sequence.")
        raise AssertionError("count() has no end")

    def _ways(self, marking: Marking, goal: _Goal) -> "_Ways":
        if (marking, goal) not in self._searches:
            self._searches[marking, goal] = _Ways(self._search(marking, goal))
        return self._searches[marking, goal]

    def _search(self, start: Marking, goal: _Goal) -> Iterator[list[tuple[Steps, Marking]]]:
        """Yield the ways to the goal from each marking that silent steps reach.

        Each marking is queued twice: for the step that is nearest to the goal, and later for all the others.
        """
        queue: list[tuple[int, bool, Steps, Marking]] = [(0, True, (), start)]
        seen = {start}
        while queue:
            cost, is_new, steps, marking = heappop(queue)
            found = [(steps, marking)] if is_new and goal is None and marking == self._game.final else []
            for step, firing in islice(self._stubborn(marking, goal), *((1,) if is_new else (1, None))):
                (later,) = after(marking, [firing])
                self.work += len(later) + len(steps)
                if is_new:
                    heappush(queue, (cost + _DETOUR, False, steps, marking))
                if self.steps[step].label is not None:
                    found.append(((*steps, step), later))
                elif later not in seen:
                    seen.add(later)
                    heappush(queue, (cost + 1, True, (*steps, step), later))
            yield found

    def _stubborn(self, marking: Marking, goal: _Goal) -> Iterator[tuple[int, Firing]]:
        """Yield the enabled steps of a stubborn set, which is built backwards from the goal.

        If a way leads to the goal, one starts with such a step.
        """
        self.work += sum(1 + len(self._game.regions_of[place]) for place in marking)
        joins = {join: firing.inputs for join, _, firing in self._game.enabled_joins(marking)}
        tokens, useful = dict(one_each(marking)), self._useful_for(goal)
        agenda = list(self._toward_final(tokens) if goal is None else self._labelled.get(goal, ()))
        chosen, shared, lacking = set(agenda), set[int](), set[int]()
        for step in agenda:
            self.work += 1
            firing, join = self._firings[step], self._join_of.get(step)
            empty = next((place for place, n in self.steps[step].consumes if tokens.get(place, 0) < n), None)
            more: Iterable[int] = ()
            if join in joins or (join is None and empty is None):
                yield step, firing if join is None else firing._replace(inputs=joins[join])
                more = [rival for place in {*firing.inputs} - shared for rival in self._takers[place]]
                more += self._rivals[step]
                shared.update(firing.inputs)
            elif join is not None:
                more = self._unblocking(join, marking)
            elif empty is not None and empty not in lacking:
                lacking.add(empty)
                more = self._givers[empty]
            for other in more:
                if other in useful and other not in chosen:
                    chosen.add(other)
                    agenda.append(other)

    def _toward_final(self, tokens: dict[int, int]) -> list[int]:
        final = dict(one_each(self._game.final))
        ways = [self._givers[place] for place, n in final.items() if n > tokens.get(place, 0)]
        ways += [self._takers[place] for place, n in tokens.items() if n > final.get(place, 0)]
        return ways[0] if ways else []

    def _unblocking(self, join: int, marking: Marking) -> list[int]:
        """Return silent steps of which one has to fire before this inclusive join can."""
        inputs = self._game.joins[join].inputs
        self.work += len(marking)
        marked = sum(1 << bit for bit, place in enumerate(inputs) if place in marking)
        regions = ((place, *region) for place in marking for region in self._game.regions_of[place])
        late = next((place for place, at, reached in regions if at == join and not reached & marked), None)
        givers = [step for place in inputs if place not in marking for step in self._givers[place]]
        return givers if late is None else givers + self._takers[late]

    def _useful_for(self, goal: _Goal) -> frozenset[int]:
        """Return the steps that may have to fire before an activity: those that bring its tokens nearer."""
        if goal not in self._useful:
            useful = set(self._labelled.get(goal, ()))
            if goal is None or self._join_of:
                useful.update(at for at, step in enumerate(self.steps) if step.label is None)
            new = set(useful)
            while (
                new := {s for at in new for p in self._firings[at].inputs for s in self._givers[p]} - useful
            ):
                useful |= new
            self._useful[goal] = frozenset(useful)
        return self._useful[goal]

    def _rivals_at_joins(self) -> list[list[int]]:
        """Pair each inclusive join with the steps that bring a token which it would wait for."""
        rivals: list[list[int]] = [[] for _ in self.steps]
        for at, (inputs, (outputs,)) in enumerate(self._firings if self._join_of else ()):
            before, later = (set().union(*(self._game.regions_of[p] for p in ps)) for ps in (inputs, outputs))
            if at in self._join_of:
                before = set()  # it may fire with any one of its inputs
            entered = {join for join, _ in later - before}
            for other, join in self._join_of.items():
                if join in entered:
                    rivals[at].append(other)
                    rivals[other].append(at)
        return rivals

    def _exits_of_places(self, n_places: int) -> list[int]:
        """Give each place a bit per activity that can take its token next, and 1 if it needs none."""
        sources: dict[int, list[int]] = {place: [] for place in range(n_places)}
        exits = [int(place in self._game.final) for place in range(n_places)]
        for (label, *_), (inputs, (outputs,)) in zip(self.steps, self._firings, strict=True):
            for place in inputs:
                exits[place] |= self._bits[label] if label is not None else not outputs
            for place in outputs if label is None else ():
                sources[place] += inputs
        for place, bits in enumerate(list(exits)):
            for source in distances_to(place, sources) if bits else ():
                exits[source] |= bits
        return exits


class _Ways:
    """The ways from a marking to a goal, which are sought only as they are asked for."""

    def __init__(self, search: Iterator[list[tuple[Steps, Marking]]]) -> None:
        self._search, self._n_met, self.is_complete = search, 0, False
        self._found: list[tuple[Steps, Marking]] = []

    def get(self, number: int, effort: int, may_go_on: Callable[[], bool]) -> tuple[Steps, Marking] | None:
        while number >= len(self._found) and self._n_met < effort and not self.is_complete and may_go_on():
            found = next(self._search, None)
            self._found += found or []
            self._n_met, self.is_complete = self._n_met + 1, found is None
        return self._found[number] if number < len(self._found) else None
