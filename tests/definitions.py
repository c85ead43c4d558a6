"""The metrics as their definitions read, with no regard for speed: oracles for the kernels."""

import heapq
from collections import Counter, defaultdict
from functools import cache
from itertools import count, islice
from math import exp, pi, sqrt

import pytest
from hypothesis import strategies as st
from pm4py.algo.discovery.ilp.variants import classic
from pm4py.objects.process_tree.obj import Operator, ProcessTree

from shaining.generators.draws import draw, play
from shaining.generators.options import Space
from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py
from shaining.metrics.accuracy import altered_cases
from shaining.models import Net, Transition


class TooLarge(Exception):
    """The oracle gives up."""


def marking(net, tokens):
    return tuple(net.vector(tokens).tolist())


def firings(net, tokens):
    for number, (label, consumes, produces) in enumerate(net.transitions):
        for place, n in consumes:
            if tokens[place] < n:
                break
        else:
            after = list(tokens)
            for place, n in consumes:
                after[place] -= n
            for place, n in produces:
                after[place] += n
            yield number, label, tuple(after)


def best_alignment(net, trace, inserted=lambda _: 0, skipped=None, limit=4000):
    """Dijkstra over every move: the cost and the model's run. None if the final marking cannot be reached.

    With extra costs per position and per activity, ties go to the least sum of these, then to the latest
    skips, and then to the order with the cheapest skips first.
    """
    queue, seen = [((0, 0, 0, ()), 0, marking(net, net.initial), ())], set()
    final, moves = marking(net, net.final), cache(lambda tokens: list(firings(net, tokens)))
    while queue:
        costs, at, tokens, run = heapq.heappop(queue)
        cost, extra, earliness, skips = costs
        if (at, tokens) in seen:
            continue
        seen.add((at, tokens))
        if len(seen) > limit:
            raise TooLarge
        if at == len(trace) and tokens == final:
            return cost, run
        if at < len(trace):
            heapq.heappush(queue, ((cost + 1, extra + inserted(at), earliness, skips), at + 1, tokens, run))
        for _, label, after in moves(tokens):
            if label is None:
                heapq.heappush(queue, (costs, at, after, run))
                continue
            ties = (
                (extra + skipped[label], earliness - at, (*skips, skipped[label])) if skipped else costs[1:]
            )
            heapq.heappush(queue, ((cost + 1, *ties), at, after, (*run, label)))
            if at < len(trace) and label == trace[at]:
                heapq.heappush(queue, (costs, at + 1, after, (*run, label)))
    return None


def alignment_cost(net, trace, limit=4000):
    found = best_alignment(net, trace, limit=limit)
    return found and found[0]


def aligned_runs(net, log, limit=4000):
    """The model's run for each variant by the rule for ties, or None if the model has no complete run."""
    n_events = Counter(activity for trace, n in log.variants() for activity in trace * n)
    labels = {step.label for step in net.transitions} - {None}
    by_frequency = sorted(labels | set(n_events), key=lambda name: (-n_events[name], name))
    skipped = {name: int(2**16 * sqrt(rank + pi)) for rank, name in enumerate(by_frequency)}
    found = [
        best_alignment(net, trace, lambda at: int(2**25 * (1 + 1 / sqrt(at + pi))), skipped, limit)
        for trace, _ in log.variants()
    ]
    return None if None in found else [run for _, run in found]


def fitness(net, log):
    cheapest = alignment_cost(net, ())
    if cheapest is None:
        return None
    costs = sum(n * alignment_cost(net, trace) for trace, n in log.variants())
    worst = sum(n * (len(trace) + cheapest) for trace, n in log.variants())
    return 1 - costs / worst if worst else 1.0


def reachable(net, markings, silent_only, limit=2000):
    seen, stack = set(markings), list(markings)
    while stack:
        for _, label, after in firings(net, stack.pop()):
            if after not in seen and not (silent_only and label is not None):
                seen.add(after)
                stack.append(after)
        if len(seen) > limit:
            raise TooLarge
    return seen


def precision(net, log):
    runs = aligned_runs(net, log)
    return runs and prefix_precision(net, Log.from_variants(zip(runs, log.counts.tolist(), strict=True)))


def prefix_precision(net, log):
    weights, followers = Counter(), defaultdict(set)
    for trace, n in log.variants():
        for length in range(max(len(trace), 1)):
            weights[trace[:length]] += n
            followers[trace[:length]].update(trace[length : length + 1])
    after = {(): {marking(net, net.initial)}}
    allowed = escaping = 0
    for prefix in sorted(weights, key=len):
        labels = set()
        for tokens in reachable(net, after.get(prefix, ()), silent_only=True):
            for _, label, target in firings(net, tokens):
                if label is not None:
                    labels.add(label)
                    after.setdefault((*prefix, label), set()).add(target)
        allowed += weights[prefix] * len(labels)
        escaping += weights[prefix] * len(labels - followers[prefix])
    return 1 - escaping / allowed if allowed else 1.0


def behaves_soundly(net):
    """On the whole marking graph: the end is always in reach and clean, and no transition is dead."""
    final = marking(net, net.final)
    markings = reachable(net, [marking(net, net.initial)], silent_only=False, limit=500)
    steps = [(tokens, number, after) for tokens in markings for number, _, after in firings(net, tokens)]
    finishing = {final} & markings
    while more := {tokens for tokens, _, after in steps if after in finishing} - finishing:
        finishing |= more
    clean = all(tokens == final for tokens in markings if tokens[net.final[0][0]])
    return finishing == markings and clean and len({number for _, number, _ in steps}) == len(net.transitions)


def random_net(rng, labels="abc"):
    """Any net: duplicate labels, arc weights, several tokens, and often unsound or unbounded."""
    n_places = rng.randint(2, 6)

    def side(sizes):
        places = rng.sample(range(n_places), rng.choice(sizes))
        return tuple(sorted((place, rng.choice([1, 1, 1, 1, 2])) for place in places))

    transitions = tuple(
        Transition(
            rng.choice([*labels, None, None]), side([1] * 12 + [2] * 4 + [0]), side([1] * 12 + [2] * 4 + [0])
        )
        for _ in range(rng.randint(1, 8))
    )
    net = Net(n_places, transitions, side([1, 1, 2]), side([1]))
    tokens = marking(net, net.initial)
    for _ in range(rng.randint(0, 6)):
        tokens = rng.choice([after for *_, after in firings(net, tokens)] or [tokens])
    walked = tuple((place, n) for place, n in enumerate(tokens) if n)
    return net._replace(final=walked) if rng.random() < 0.8 else net


def random_tree(rng, labels, depth=4):
    """Rich in what mined trees have: optional blocks, and loops that repeat silently."""
    if depth == 0 or rng.random() < 0.15:
        return ProcessTree(label=rng.choice(labels) if rng.random() < 0.9 else None)
    operator = rng.choice([Operator.SEQUENCE, Operator.XOR, Operator.PARALLEL, Operator.LOOP])
    children = [
        random_tree(rng, labels, depth - 1 - rng.randrange(depth)) for _ in range(rng.choice([2, 2, 3]))
    ]
    if operator in (Operator.XOR, Operator.LOOP) and rng.random() < 0.6:
        children[1:] = [ProcessTree()]
    tree = ProcessTree(operator, children=children)
    for child in children:
        child.parent = tree
    return tree


def noisy_log(rng, net, labels="abcx"):
    """Random runs of the net, some with an event added or dropped."""
    traces = []
    for _ in range(rng.randint(1, 6)):
        tokens, trace = marking(net, net.initial), []
        for _ in range(rng.randint(0, 25)):
            if len(trace) < 7 and (options := list(firings(net, tokens))):
                _, label, tokens = rng.choice(options)
                trace += [label] if label else []
        for _ in range(rng.choice([0, 0, 1, 2])):
            at = rng.randint(0, len(trace))
            trace[at : at + rng.randint(0, 1)] = rng.sample(labels, rng.randint(0, 1))
        traces += [trace] * rng.randint(1, 3)
    return Log.from_traces(traces)


logs = st.lists(st.text("abcde", max_size=8), min_size=1, max_size=25).filter(any).map(Log.from_traces)


def drawn_logs(n, activities=(5, 12), traces=(10, 60), seed=3, max_events=1500):
    """The first logs of the prior that are small enough for slow peers."""
    every = (play(native_draw(seed, number, activities, traces).stored("native")) for number in count())
    return list(islice((log for log in every if 0 < log.n_events <= max_events), n))


def pm4py_optima(log):
    """The optimum of each causal pair's program, as pm4py builds it.

    pm4py's own solver ignores that the variables are integers, and rounds. HiGHS does not.
    """
    names, optima, solve = sorted([*log.activities, "▶", "■"]), {}, classic.lp_solver.apply

    def recording(costs, *constraints, variant, parameters):
        result = solve(costs, *constraints, variant=variant, parameters=parameters | {"method": "highs"})
        source, target = (row.index(1) % len(names) for row in constraints[2][-2:])
        optima[names[source], names[target]] = round(result.fun)
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classic.lp_solver, "apply", recording)
        patch.setattr(classic.murata, "apply_reduction", lambda *net: net)
        classic.apply(to_pm4py(log), {"show_progress_bar": False})
    return optima


def native_draw(seed, number, activities, traces):
    return draw("native", Space(activities=activities, traces=traces), seed, number)


def quality(net, log, size):
    def allowed(cases):
        return sum(n for trace, n in cases.variants() if alignment_cost(net, trace) == 0) / cases.n_cases

    fscore = 2 / (1 / fitness(net, log) + 1 / precision(net, log))
    separation = max(allowed(log) - allowed(altered_cases(log)), max(log.counts) / log.n_cases)
    return (fscore + separation) / 2 * exp(-size * (0.0004 + 0.4 / (log.n_cases + 30)))
