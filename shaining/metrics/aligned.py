"""The alignments of a log's variants with a model, as the searches fill them in."""

from collections.abc import Iterable

import numpy as np

from shaining.logs import Log
from shaining.metrics.packing import grouped
from shaining.metrics.queue_kernels import UNALIGNED
from shaining.metrics.tie_kernels import INSERTED, UNIT_BITS, Ties
from shaining.metrics.ties import extra_costs
from shaining.numerics.arrays import Ints


def activities_of(log: Log, labels: Iterable[str]) -> tuple[str, ...]:
    """Return the activities that alignments number: the log's own, and then the model's other labels."""
    return (*log.activities, *sorted(set(labels).difference(log.activities)))


class Alignments:
    """An alignment per trace, given by its deviations. Every other event is matched by the model.

    Trace 0 is empty, so that its alignment is the model's cheapest run. Trace `v + 1` is variant `v`.
    A search fills in `costs` that are UNALIGNED, and hands the deviations of those traces to `record`.
    Without `settles_ties`, any optimal alignment will do, and else the one that `ties.py` picks.

    Past the budget, an alignment is the best that was found. Unless each is known to be optimal,
    `is_optimal` is false, and `least` has the cost that each trace's optimal one provably has at least.
    """

    def __init__(self, log: Log, labels: Iterable[str], settles_ties: bool = True) -> None:
        self.log, self.settles_ties = log, settles_ties
        self.activities = activities_of(log, labels)
        self.extras = extra_costs(log, self.activities)
        self.offsets = np.append(0, log.offsets)
        self.costs = np.full(log.n_variants + 1, UNALIGNED)
        self.least = np.zeros_like(self.costs)
        self.is_optimal = True
        self._recorded: list[Ints] = [np.zeros((0, 3), np.int64)]

    def ties(self, activities: Ints, steps: Ints, places: Ints, n_places: int, max_states: int) -> Ties:
        """Return the rule for ties for a search whose steps have these activities.

        Each of `steps` depends on or changes the place that stands beside it in `places`.
        """
        return Ties(
            *self.extras,
            activities=activities,
            places=grouped(places, steps, len(activities)),
            last_step=np.full(n_places, -1),
            allowance=np.array([min(max_states, 2**62) * self.settles_ties]),
        )

    def weights(self) -> tuple[Ints, Ints]:
        """Return the whole cost of inserting at each position, and of skipping each activity."""
        inserted, skipped = ((1 << UNIT_BITS) + extra * self.settles_ties for extra in self.extras)
        return inserted, skipped

    def record(self, deviations: Ints) -> None:
        """Keep the deviations of some traces, as rows like those of `deviations`."""
        self._recorded.append(deviations)

    def forget(self, traces: Ints) -> None:
        """Drop the deviations of some traces, which are to get better ones."""
        rows = np.concatenate(self._recorded)
        self._recorded = [rows[~np.isin(rows[:, 0], traces)]]

    def deviations(self) -> Ints:
        """Return a row per deviation: its trace, its position, and the skipped activity or INSERTED.

        An activity is skipped just before the event at its position. A trace's rows are in their order.
        """
        rows = np.concatenate(self._recorded)
        return rows[rows[:, 0].argsort(kind="stable")]

    def runs(self) -> tuple[Ints, Ints]:
        """Return the model's run for each variant, as codes of `activities` and offsets."""
        rows = self.deviations()
        traces, positions, skipped = rows[rows[:, 0] > 0].T
        at, is_inserted = self.offsets[traces] + positions, skipped == INSERTED
        events = self.log.events.astype(np.int64)
        events[at[is_inserted]] = INSERTED
        events = np.insert(events, at[~is_inserted], skipped[~is_inserted])
        growth = np.bincount(traces, np.where(is_inserted, -1, 1), len(self.costs)).astype(np.int64)
        return events[events != INSERTED], self.log.offsets + growth.cumsum()

    def aligned_log(self) -> Log:
        """Return the log in which each case is replaced by the model's run."""
        return Log.from_codes(self.activities, *self.runs(), self.log.counts)
