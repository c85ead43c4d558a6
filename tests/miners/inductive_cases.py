"""Random logs on which the Inductive Miners are compared with pm4py's, and that comparison."""

import pm4py

from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py
from shaining.models.pm4py import tree_from_pm4py


def pm4py_tree(log, noise):
    return tree_from_pm4py(pm4py.discover_process_tree_inductive(to_pm4py(log), noise))


def _counted(rng, traces):
    """With skewed counts, so that some edges are infrequent."""
    return Log.from_variants((trace, rng.choice([1, 1, 1, 2, 3, 5, 10])) for trace in traces)


def _names(rng, n):
    return [f"a{number}" for number in rng.sample(range(1000), n)]


def unstructured(rng):
    """Mostly fall-throughs."""
    names = _names(rng, rng.randint(1, 7))
    return _counted(rng, [rng.choices(names, k=rng.randint(0, 7)) for _ in range(rng.randint(1, 9))])


def skipping(rng):
    """Stretches of one sequence with gaps, which the strict sequence cut has to group."""
    names, traces = _names(rng, rng.randint(3, 10)), []
    for _ in range(rng.randint(1, 5)):
        start, stop = sorted(rng.choices(range(len(names) + 1), k=2))
        traces.append(
            rng.choice([names[:start] + names[stop:], names[start:stop], names[:stop], names[start:]])
        )
    return _counted(rng, [names, *traces])


def _run(rng, shape, names):
    """A random run of the block-structured process that the seed `shape` stands for."""
    if len(names) == 1:
        return list(names)
    shape, operator = divmod(shape, 7)
    middle = 1 + shape % (len(names) - 1)
    first, second = (shape // 3, names[:middle]), (shape // 11, names[middle:])
    if operator < 3:
        return _run(rng, *first) + _run(rng, *second)
    if operator < 5:
        return _run(rng, *rng.choice([first, second]))
    trace = _run(rng, *first)
    if operator == 5:
        branches = [trace, _run(rng, *second)]
        turns = [branch for branch in branches for _ in branch]
        return [branch.pop(0) for branch in rng.sample(turns, len(turns))]
    while rng.random() < 0.3:
        trace += _run(rng, *second) + _run(rng, *first)
    return trace


def structured(rng):
    """Runs of a block-structured process, a few of them with an event added or dropped."""
    names, shape = _names(rng, rng.randint(3, 10)), rng.getrandbits(128)
    traces = [_run(rng, shape, names) for _ in range(rng.randint(2, 20))]
    for trace in rng.choices(traces, k=rng.randint(0, 3)):
        at = rng.randint(0, len(trace))
        trace[at : at + rng.randint(0, 1)] = rng.sample(names, rng.randint(0, 1))
    return _counted(rng, traces)


def wide(rng):
    """Small processes in a row, with more activities than one word of a bit set holds."""
    names = _names(rng, rng.randint(65, 140))
    stages = [(rng.getrandbits(64), names[at : at + 5]) for at in range(0, len(names), 5)]
    traces = [[name for stage in stages for name in _run(rng, *stage)] for _ in range(12)]
    if rng.random() < 0.5:
        traces.append([*traces[0], "again", *traces[1]])
    if rng.random() < 0.5:
        for trace in traces + traces[: rng.randint(0, 2)]:
            trace.insert(rng.randint(0, len(trace)), "anywhere")
    return _counted(rng, traces)


def some_noise(rng):
    return rng.choice([0.2, 0.2, 0.5, 1.0, rng.random()])
