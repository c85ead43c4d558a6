"""Replay, alignments and soundness of a model without concurrency.

They take polynomial time, and memory that is about linear in the model, so they spend none of the budget.
"""

from typing import NamedTuple

import numpy as np

from shaining.metrics.aligned import Alignments
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.machine_alignment_kernels import Runs, align_with_machine
from shaining.metrics.machine_kernels import (
    NO_WAY,
    PackedMachine,
    distances_to,
    in_order,
    pass_idle_places,
    replay_on_machine,
)
from shaining.metrics.marking_kernels import SILENT
from shaining.metrics.packing import as_labels, grouped
from shaining.metrics.queue_kernels import UNALIGNED
from shaining.metrics.tie_kernels import INSERTED, MOST_MOVES
from shaining.metrics.tree_packing import prefers_tree
from shaining.metrics.trie_kernels import Walk
from shaining.models import Model, Net
from shaining.models.state_machine import diagram_machine, net_machine

_FEWEST_MOVES, _GROWTH = 1 << 14, 4


class Machine(NamedTuple):
    packed: PackedMachine
    codes: dict[str, int]  # the number of each label, in their order
    is_sound: bool


def machine_of(run: Run) -> Machine | None:
    """Return the run's model as a state machine, or None if it is not one."""
    return None if prefers_tree(run) else run.of_model(_pack)


def _pack(model: Model) -> Machine | None:
    """Keep the places that can be reached, and number them in the order that the kernels need."""
    found = net_machine(model.compact_net) if isinstance(model.source, Net) else diagram_machine(model.source)
    if found is None:
        return None
    n_places, initial, final, names, sources, labels, targets = found
    steps = np.arange(len(sources))
    order = in_order(grouped(steps, sources, n_places), targets, initial)
    distances = distances_to(grouped(steps, targets, n_places), sources, labels, final)
    # One token can take every step of a workflow net, and can always reach the end.
    has_ends = initial not in targets and final not in sources
    is_sound = has_ends and len(order) == n_places and bool(distances.max() < NO_WAY)
    numbers = np.full(n_places, -1)
    numbers[order] = np.arange(len(order))
    steps = np.argsort(numbers[sources] * (len(names) + 1) + labels - SILENT)
    steps = steps[numbers[sources[steps]] >= 0]
    sources, labels, targets = numbers[sources[steps]], labels[steps], numbers[targets[steps]]
    visible = np.flatnonzero(labels != SILENT)
    packed = PackedMachine(
        starts=sources.searchsorted(np.arange(len(order) + 1)),
        sources=sources,
        labels=labels,
        targets=targets,
        labelled=grouped(visible, labels[visible], len(names)),
        distances=distances[order],
        final=int(numbers[final]),
    )
    pass_idle_places(packed)
    return Machine(packed, {name: code for code, name in enumerate(names)}, is_sound)


def replay_machine(run: Run, walk: Walk) -> bool:
    """Replay the log on the model's state machine into `walk`, and return whether it has one."""
    if machine := machine_of(run):
        labels = as_labels(run.log, machine.codes)
        replay_on_machine(machine.packed, run.log.events, labels, run.log.offsets, walk)
    return machine is not None


def align_machine(run: Run, found: Alignments) -> bool:
    """Align the UNALIGNED traces with the model's state machine, and return whether that was possible."""
    if (machine := machine_of(run)) is None:
        return False
    packed, lengths = machine.packed, np.diff(found.offsets)
    traces = as_labels(run.log, machine.codes), found.offsets
    n_places, n_steps, shortest = len(packed.distances), len(packed.labels), packed.distances[0]
    if shortest == NO_WAY:
        raise Absent(Cause.NO_FINAL_MARKING)
    if max(shortest, lengths.max()) > MOST_MOVES:
        return False
    codes = {name: code for code, name in enumerate(found.activities)}
    activities = np.array([*(codes[name] for name in machine.codes), INSERTED], np.int64)
    inserted, skipped = found.weights()
    n_moves = max(_GROWTH * n_steps, _FEWEST_MOVES) if found.settles_ties else 1
    while len(in_turn := np.flatnonzero(found.costs == UNALIGNED)):
        runs = Runs(
            inserted=inserted,
            skipped=skipped[activities[:-1]],
            gains=np.empty(n_places, np.int64),
            lasts=np.empty(n_places, np.int64),
            raised=np.empty(n_places // 64 + 1, np.int64),
            matches=np.empty((n_steps, 3), np.int64),
            moves=np.zeros((n_moves, 4), np.int32),
            n_moves=np.empty(1, np.int64),
        )
        rows = np.empty(((lengths[in_turn] + shortest).sum() * found.settles_ties, 3), np.int64)
        n_rows = align_with_machine(packed, runs, traces, in_turn, found.costs, rows)
        found.record(np.column_stack([rows[:n_rows, :2], activities[rows[:n_rows, 2]]]))
        n_moves *= _GROWTH
    return True
