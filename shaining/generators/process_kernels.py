"""Kernels that build the process of a `realistic` recipe from its settings and a seed.

A process is nested blocks, as in a process tree, with jumps between them. Each block has random numbers of
its own, so a change of one setting leaves the rest of the process as it was.

Stored studies hold settings and seeds instead of logs, so what `build_process` returns must never change.
"""

from typing import NamedTuple

import numpy as np

from shaining.generators.random_kernels import between, derive, uniform
from shaining.generators.settings import Settings
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import inner, kernel

# What a step does, unless it is an activity's code. FORK, SECOND and JOIN enclose two parallel branches.
# SKIP is a decision that only a case with an event takes, so that no trace is empty.
DECIDE, SKIP, FORK, SECOND, JOIN, END = -1, -2, -3, -4, -5, -6
START, _LAST = 0, 1

_STEPS_PER_ACTIVITY = 14  # at most
_RAREST = 0.0005  # outcome of a decision
_MOST_AGAIN = 0.7  # the chance of a repetition, so that cases end
_LARGER_IS_USUAL = 0.75  # the chance that the likelier branch of a choice is its larger one
# A large block that holds most of the process is a sequence of phases with at least this chance.
_LARGE, _PHASES = 5, 0.6
_FAR_JUMP, _JUMP_TO_END, _JUMP_TO_LAST = 0.3, 0.15, 0.2  # chances
_NEAR, _LAST_FEW = 4, 3  # activities
_SKEW_AHEAD, _SKEW_BACK = 3, 1.5  # by which the skew of a jump is divided


class Process(NamedTuple):
    """A process as a program whose arrays have an entry per step. A case begins at the step `START`."""

    does: Ints
    following: Ints
    otherwise: Ints  # where a decision leads with its `chance`, in place of `following`
    chance: Floats  # of a JOIN: the weight of its first branch in the interleaving
    size: Ints  # one number: the steps so far


class _Block(NamedTuple):
    entry: int  # the step that is still to be defined
    exit: int
    first: int  # its activities are `first` and the next ones
    n_activities: int
    branch_end: int  # of the innermost parallel branch around it, which no jump may leave
    seed: int


@inner
def _new(process: Process) -> int:
    process.size[0] += 1
    return int(process.size[0] - 1)


@inner
def _define(process: Process, step: int, does: int, following: int, otherwise: int, chance: float) -> int:
    process.does[step], process.following[step] = does, following
    process.otherwise[step], process.chance[step] = otherwise, chance
    return step


@inner
def _rare(rng: Ints, skew: float) -> float:
    """The chance of a decision's less likely outcome."""
    return max(0.5 * uniform(rng) ** skew, _RAREST)


@inner
def _skewed(rng: Ints, skew: float, low_share: float) -> float:
    chance = _rare(rng, skew)
    return chance if uniform(rng) < low_share else 1 - chance


@inner
def _again(rng: Ints, skew: float) -> float:
    return min(_skewed(rng, skew, 0.8), _MOST_AGAIN)


@inner
def _wrapped(process: Process, block: _Block, settings: Settings, rng: Ints) -> tuple[int, int]:
    """The entry and exit of the block itself, inside the decisions to skip it and to do it again."""
    entry, exit, single = block.entry, block.exit, block.n_activities == 1
    skip, again = _skewed(rng, settings.skew, 0.5 if single else 0.85), _again(rng, settings.skew)
    if uniform(rng) < settings.optional:
        entry = _new(process)
        _define(process, block.entry, SKIP, entry, exit, skip)
    if uniform(rng) < (settings.repeats if single else settings.rework):
        exit = _define(process, _new(process), DECIDE, exit, entry, again)
    return entry, exit


@inner
def _divide(process: Process, block: _Block, settings: Settings, rng: Ints) -> tuple[_Block, _Block]:
    entry, exit = _wrapped(process, block, settings, rng)
    n, kind, size = block.n_activities, uniform(rng), uniform(rng)
    if n >= _LARGE and 2 * n > settings.activities and uniform(rng) < _PHASES:
        kind = np.inf
    is_sequence = kind >= settings.choice + settings.concurrency + settings.loops
    # The second part of a choice, parallel block or loop is mostly a small one.
    n_second = 1 + int((n - 1) * (size if is_sequence else size**3))
    one, two, end_one, end_two = entry, _new(process), block.branch_end, block.branch_end
    exit_one = exit_two = exit
    if is_sequence:
        exit_one = two
    elif kind < settings.choice:
        one = _new(process)
        low_share = _LARGER_IS_USUAL if 2 * n_second <= n else 1 - _LARGER_IS_USUAL
        _define(process, entry, DECIDE, one, two, _skewed(rng, settings.skew, low_share))
    elif kind < settings.choice + settings.concurrency:
        one = _new(process)
        _define(process, entry, FORK, one, 0, 0.0)
        end_one = exit_one = _define(process, _new(process), SECOND, two, 0, 0.0)
        end_two = exit_two = _define(process, _new(process), JOIN, exit, 0, _skewed(rng, settings.skew, 0.5))
    else:
        exit_one = _define(process, _new(process), DECIDE, exit, two, _again(rng, settings.skew))
        exit_two = entry
    return (
        _Block(one, exit_one, block.first, n - n_second, end_one, int(np.int64(derive(block.seed, 0)))),
        _Block(
            two, exit_two, block.first + n - n_second, n_second, end_two, int(np.int64(derive(block.seed, 1)))
        ),
    )


@inner
def _other_activity(activity: int, n_activities: int, rng: Ints) -> int:
    """Mostly one close by."""
    reach = n_activities if uniform(rng) < _FAR_JUMP else _NEAR
    return between(rng, max(activity - reach, 0), min(activity + reach, n_activities - 1))


@kernel
def _activity(process: Process, activity: int, leaves: list[_Block], settings: Settings) -> None:
    """Define the steps of an activity, with its repetition, its jumps, and another one's second place."""
    block = leaves[activity]
    rng = np.full(1, block.seed, np.uint64)
    entry, exit = _wrapped(process, block, settings, rng)
    for _ in range(2):
        other = _other_activity(activity, len(leaves), rng)
        if uniform(rng) < _JUMP_TO_LAST:
            other = between(rng, max(len(leaves) - _LAST_FEW, 0), len(leaves) - 1)
        # A jump ahead makes no loop, and is often a usual way.
        chance = _rare(rng, settings.skew / (_SKEW_AHEAD if other > activity else _SKEW_BACK))
        target = block.branch_end if uniform(rng) < _JUMP_TO_END else leaves[other].entry
        if uniform(rng) < settings.jumps and leaves[other].branch_end == block.branch_end:
            exit = _define(process, _new(process), DECIDE, exit, target, chance)
    reused, chance = _other_activity(activity, len(leaves), rng), _skewed(rng, settings.skew, 0.7)
    if uniform(rng) < settings.reuse:
        second_place = _define(process, _new(process), reused, exit, 0, 0.0)
        exit = _define(process, _new(process), DECIDE, exit, second_place, chance)
    _define(process, entry, activity, exit, 0, 0.0)


@kernel
def build_process(settings: Settings, seed: int) -> Process:
    n = int(settings.activities)
    room = _STEPS_PER_ACTIVITY * n
    process = Process(
        does=np.full(room, END, np.int32),
        following=np.zeros(room, np.int32),
        otherwise=np.zeros(room, np.int32),
        chance=np.zeros(room),
        size=np.full(1, _LAST + 1, np.int64),
    )
    waiting = [_Block(START, _LAST, 0, n, _LAST, seed)]
    leaves, rng = waiting[:0], np.zeros(1, np.uint64)
    while waiting:
        block = waiting.pop()
        if block.n_activities == 1:
            leaves.append(block)
        else:
            rng[0] = block.seed
            first, second = _divide(process, block, settings, rng)
            waiting.append(second)
            waiting.append(first)
    for activity in range(n):
        _activity(process, activity, leaves, settings)
    return process
