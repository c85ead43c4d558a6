"""The alignments of a log's variants with a model, as the searches fill them in."""

from collections.abc import Iterable

import numpy as np

from shaining.logs import Log
from shaining.metrics.queue_kernels import UNALIGNED
from shaining.metrics.ties import extra_costs
from shaining.numerics.arrays import Ints

# In place of a skipped activity: the event at the deviation's position is a move of the log alone.
INSERTED = -1


class Alignments:
    """An alignment per trace, given by its deviations. Every other event is matched by the model.

    Trace 0 is empty, so that its alignment is the model's cheapest run. Trace `v + 1` is variant `v`.
    A search fills in `costs` that are UNALIGNED, and hands the deviations of those traces to `record`.
    Without `settles_ties`, any optimal alignment will do, and else the one that `ties.py` picks.
    """

    def __init__(self, log: Log, labels: Iterable[str], settles_ties: bool = True) -> None:
        self.log, self.settles_ties = log, settles_ties
        self.activities = (*log.activities, *sorted(set(labels).difference(log.activities)))
        self.extras = extra_costs(log, self.activities)
        self.offsets = np.append(0, log.offsets)
        self.costs = np.full(log.n_variants + 1, UNALIGNED)
        self._recorded = [np.zeros((0, 3), np.int64)]

    def record(self, deviations: Ints) -> None:
        """Keep the deviations of some traces, as rows like those of `deviations`."""
        self._recorded.append(deviations)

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
