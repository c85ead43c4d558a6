"""Nets and logs as the arrays that the search kernels take."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from shaining.logs import Log
from shaining.metrics.base import Run
from shaining.metrics.marking_kernels import SILENT, Arcs, Lists, PackedNet
from shaining.metrics.reduction import without_idle_steps
from shaining.models import Model, Net, Transition
from shaining.models.net import Tokens
from shaining.numerics.arrays import Ints

UNKNOWN = -1  # the label of an activity that the net does not have


class Searchable(NamedTuple):
    """A net in both forms, with its transitions in the same order, and a log's events as its labels."""

    net: Net
    packed: PackedNet
    events: Ints


def searchable(run: Run) -> Searchable:
    """Reduce the run's model, and pack it for the search kernels. Call it by `Run.shared`."""
    return _with_events(*run.of_model(_reduced), run.log)


def pack(net: Net, log: Log) -> Searchable:
    return _with_events(*_packed(net), log)


def _reduced(model: Model) -> tuple[Net, PackedNet, dict[str, int]]:
    return _packed(without_idle_steps(model.compact_net))


def _with_events(net: Net, packed: PackedNet, codes: dict[str, int], log: Log) -> Searchable:
    return Searchable(net, packed, as_labels(log, codes))


def as_labels(log: Log, codes: dict[str, int]) -> Ints:
    """Return the log's events as the numbers that a model has for their activities, or UNKNOWN."""
    return np.array([codes.get(name, UNKNOWN) for name in log.activities], np.int32)[log.events]


def _packed(net: Net) -> tuple[Net, PackedNet, dict[str, int]]:
    """Return the net with its silent transitions first, its arrays, and the number of each label."""
    steps = sorted(net.transitions, key=lambda step: step.label is not None)
    names = sorted({step.label for step in steps if step.label is not None})
    codes = {name: code for code, name in enumerate(names)}
    labels = np.array([SILENT if step.label is None else codes[step.label] for step in steps], np.int64)
    needs, effects = pack_arcs([step.consumes for step in steps]), pack_arcs(list(map(effect_of, steps)))
    gifts = pack_arcs([step.produces for step in steps])
    transitions, n_silent = np.arange(len(steps)), np.count_nonzero(labels == SILENT)
    needing, changing, giving = (
        transitions.repeat(arcs.starts[1:] - arcs.starts[:-1]) for arcs in (needs, effects, gifts)
    )
    adds = effects.weights > 0
    packed = PackedNet(
        needs=needs,
        effects=effects,
        readers=grouped(needing, needs.places, net.n_places),
        givers=grouped(giving, gifts.places, net.n_places),
        fillers=grouped(changing[adds], effects.places[adds], net.n_places),
        drainers=grouped(changing[~adds], effects.places[~adds], net.n_places),
        labelled=grouped(transitions[n_silent:], labels[n_silent:], len(names)),
        labels=labels,
        n_silent=int(n_silent),
    )
    return net._replace(transitions=tuple(steps)), packed, codes


def pack_arcs(sides: Sequence[Tokens]) -> Arcs:
    numbers = np.fromiter(chain.from_iterable(chain.from_iterable(sides)), np.int64)
    starts = np.fromiter(accumulate(map(len, sides), initial=0), np.int64)
    return Arcs(starts=starts, places=numbers[::2].copy(), weights=numbers[1::2].copy())


def effect_of(step: Transition) -> Tokens:
    change = dict(step.produces)
    for place, n in step.consumes:
        change[place] = change.get(place, 0) - n
    return tuple([arc for arc in change.items() if arc[1]])


def grouped(items: Ints, groups: Ints, n_groups: int) -> Lists:
    """Return a list per group, of the items that are in it."""
    order = groups.argsort(kind="stable")
    return Lists(starts=groups[order].searchsorted(np.arange(n_groups + 1)), items=items[order])
