"""BPMN 2.0's token game as the standard words it, with a token on each flow: an oracle for diagrams."""

from functools import cache
from itertools import combinations

from shaining.models import Diagram, Node
from tests.definitions import TooLarge

STARTING, ENDED = -1, -2  # where a token is before the start event, and after an end event


def sketch(text):
    """From flows such as 'start>or1 or1>a': a single letter is a task."""
    pairs = [flow.split(">") for flow in text.split()]
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    nodes = [Node("task", name) if len(name) == 1 else Node(name.rstrip("123456789")) for name in names]
    return Diagram(tuple(nodes), tuple((names.index(a), names.index(b)) for a, b in pairs))


class Game:
    """A marking is a sorted tuple with the flow of each token."""

    def __init__(self, diagram):
        self.nodes, self.flows = diagram
        self.into, self.out_of = (
            [[f for f, flow in enumerate(self.flows) if flow[side] == at] for at in range(len(self.nodes))]
            for side in (1, 0)
        )
        self.moves, self.flows_ahead = cache(self.moves), cache(self.flows_ahead)
        # Branches of an inclusive split that no inclusive join collects may all run to an end event.
        joins = {at for at, node in enumerate(self.nodes) if node.kind == "or" and len(self.into[at]) > 1}
        self.ends_apart = any(
            self.nodes[self.flows[ahead][1]].kind == "end"
            for node, flows in zip(self.nodes, self.out_of, strict=True)
            for flow in flows
            if node.kind == "or" and len(flows) > 1
            for ahead in self.flows_ahead(flow, frozenset(joins))
        )

    def flows_ahead(self, flow, avoided):
        ahead = [flow]
        for each in ahead:
            targets = [at for at, node in enumerate(self.nodes) if node.kind == "start"]
            for node in {*targets} if each == STARTING else {self.flows[each][1]} - avoided:
                ahead += [onward for onward in self.out_of[node] if onward not in ahead]
        return set(ahead)

    def may_join(self, join, marking):
        marked, empty = set(self.into[join]) & set(marking), set(self.into[join]) - set(marking)
        paths = [self.flows_ahead(flow, frozenset([join])) for flow in marking if flow != ENDED]
        return marked and all(ahead & marked for ahead in paths if ahead & empty)

    def moves(self, marking):
        found = []
        for at, (kind, label) in enumerate(self.nodes):
            into = [STARTING] if kind == "start" else self.into[at]
            marked, out_of = (
                [flow for flow in into if flow in marking],
                self.out_of[at] + [ENDED] * (kind == "end"),
            )
            ways_in, ways_out = [[flow] for flow in marked], [out_of]
            if kind == "and":
                ways_in = [marked] if marked == into else []
            elif kind == "xor":
                ways_out = [[flow] for flow in out_of]
            elif kind == "or":
                ways_in = [marked] if marked and self.may_join(at, marking) else []
                ways_out = [way for n in range(len(out_of)) for way in combinations(out_of, n + 1)]
            for taken in ways_in:
                rest = list(marking)
                for flow in taken:
                    rest.remove(flow)
                found += [(label, tuple(sorted([*rest, *way]))) for way in ways_out]
        return found

    def is_final(self, marking):
        return set(marking) == {ENDED} and (len(marking) == 1 or self.ends_apart)

    def reachable(self, markings, silently=False, limit=1500):
        seen, agenda = set(markings), list(markings)
        for marking in agenda:
            new = {after for label, after in self.moves(marking) if not (silently and label)} - seen
            seen |= new
            agenda += new
            if len(seen) > limit:
                raise TooLarge
        return seen

    def is_sound(self):
        markings = self.reachable([(STARTING,)])
        finishing = {(ENDED,)} & markings
        while more := {m for m in markings - finishing if any(a in finishing for _, a in self.moves(m))}:
            finishing |= more
        return finishing == markings and {f for m in markings for f in m} >= set(range(len(self.flows)))

    def prefixes(self, longest):
        """Per prefix, whether it is a complete trace."""
        found, level = {}, {(): {(STARTING,)}}
        for _ in range(longest + 1):
            level, before = {}, level
            for prefix, markings in before.items():
                closure = self.reachable(markings, silently=True)
                found[prefix] = any(map(self.is_final, closure))
                for label, after in (move for marking in closure for move in self.moves(marking)):
                    if label:
                        level.setdefault((*prefix, label), set()).add(after)
        return found

    def alignment_cost(self, trace, limit=6000):
        """None if no run is complete."""
        seen, dearer, cost = set(), [(0, (STARTING,))], 0
        while dearer:
            agenda, dearer = dearer, []
            for at, marking in agenda:
                if (at, marking) not in seen:
                    seen.add((at, marking))
                    if at == len(trace) and self.is_final(marking):
                        return cost
                    if len(seen) > limit:
                        raise TooLarge
                    dearer += [(at + 1, marking)] * (at < len(trace))
                    for label, after in self.moves(marking):
                        (dearer if label else agenda).append((at, after))
                        agenda += [(at + 1, after)] * (trace[at : at + 1] == (label,))
            cost += 1
        return None

    def fitness(self, log):
        if (cheapest := self.alignment_cost(())) is None:
            return None
        worst = log.n_events + log.n_cases * cheapest
        return 1 - sum(n * self.alignment_cost(trace) for trace, n in log.variants()) / worst if worst else 1

    def prefix_precision(self, log):
        allowed = escaping = 0
        for trace, n in log.variants():
            markings = {(STARTING,)}
            for at in range(max(len(trace), 1)):
                moves = [move for m in self.reachable(markings, silently=True) for move in self.moves(m)]
                labels = {label for label, _ in moves if label}
                seen = {t[at] for t, _ in log.variants() if len(t) > at and t[:at] == trace[:at]}
                allowed, escaping = allowed + n * len(labels), escaping + n * len(labels - seen)
                markings = {after for label, after in moves if (label,) == trace[at : at + 1]}
        return 1 - escaping / allowed if allowed else 1

    def random_trace(self, rng):
        marking, trace = (STARTING,), []
        while len(trace) < 6 and self.moves(marking) and rng.random() < 0.98:
            label, marking = rng.choice(self.moves(marking))
            trace += [label] if label else []
        return trace


def random_diagram(rng):
    """A chain of gateways with more flows between them, forwards and backwards. Each cycle has a task."""
    n = rng.randint(2, 6)
    nodes = [Node("start"), *[Node("xor")] * n, Node("end")]
    pairs = [(at, at + 1) for at in range(n + 1)]
    for _ in range(rng.randint(1, 6)):
        first, second = sorted(rng.sample(range(1, n + 1), 2))
        pairs.append((second, first) if rng.random() < 0.2 else (first, second))
    for at in range(1, n + 1):
        joins = sum(target == at for _, target in pairs) > 1
        loops = any(target < source == at for source, target in pairs) and rng.random() < 0.8
        nodes[at] = Node(rng.choice(["xor"] if loops else ["or"] * 4 * joins + ["xor", "and", "or"]))
    flows = []
    for source, target in pairs:
        if source > target or rng.random() < 0.6:
            flows.append((source, source := len(nodes)))
            nodes.append(Node("task", rng.choice("abcdef")))
        flows.append((source, target))
    return Diagram(tuple(nodes), tuple(flows))
