"""What an inclusive join means in BPMN 2.0.

It may fire once some input has a token, unless another token can reach an empty input and no marked one. A
way through the join itself does not count. It then takes one token from each marked input.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from shaining.models.net import Net, Tokens


class Join(NamedTuple):
    inputs: list[int]  # places. A set of inputs has one bit for each.
    ways_out: list[Tokens]  # several, if the gateway also splits


class InclusiveNet(NamedTuple):
    """A net, and the inclusive joins between its places."""

    net: Net
    joins: list[Join]

    def sources(self) -> dict[int, set[int]]:
        """The places from which one step leads to each place."""
        sources: dict[int, set[int]] = {place: set() for place in range(self.net.n_places)}
        steps = [
            ([place for place, _ in consumes], produces) for _, consumes, produces in self.net.transitions
        ]
        steps += [(inputs, produces) for inputs, ways_out in self.joins for produces in ways_out]
        for inputs, produces in steps:
            for place, _ in produces:
                sources[place].update(inputs)
        return sources

    def regions(self) -> list[dict[int, list[int]]]:
        """Group each join's places into regions, keyed by the set of its inputs that they can reach.

        A token in a region holds the join up while those inputs are all empty. So the places that reach
        every input, or none, are left out.
        """
        sources, found = self.sources(), []
        for inputs, _ in self.joins:
            bit_of = {place: 1 << at for at, place in enumerate(inputs)}
            reach, agenda = dict(bit_of), list(inputs)
            for place in agenda:
                for source in sources[place]:
                    if source not in bit_of and reach[place] & ~reach.get(source, 0):
                        reach[source] = reach.get(source, 0) | reach[place]
                        agenda.append(source)
            regions = defaultdict(list)
            for place, reached in reach.items():
                if reached.bit_count() < len(inputs):
                    regions[reached].append(place)
            found.append(dict(regions))
        return found


def one_each(places: Iterable[int]) -> Tokens:
    """A token for each time that a place is listed."""
    tokens = tuple((place, 1) for place in sorted(places))
    if len(tokens) < 2 or len(set(tokens)) == len(tokens):
        return tokens
    return tuple(Counter(place for place, _ in tokens).items())


def chosen(places: list[int], bits: int) -> list[int]:
    return [place for at, place in enumerate(places) if bits >> at & 1]
