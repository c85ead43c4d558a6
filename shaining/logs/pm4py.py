"""The log as pm4py's objects, for the miners and features that take nothing else."""

from datetime import UTC, datetime, timedelta
from itertools import count

from pm4py.objects.log.obj import Event, EventLog, Trace

from shaining.logs.log import Log

_START = datetime(2000, 1, 1, tzinfo=UTC)


def to_pm4py(log: Log) -> EventLog:
    """Make a pm4py log with one trace per case, in the canonical order, and events a second apart."""
    times = (_START + timedelta(seconds=second) for second in count())
    cases = (trace for trace, n in log.variants() for _ in range(n))
    return EventLog(
        [
            Trace(
                [Event({"concept:name": name, "time:timestamp": next(times)}) for name in trace],
                attributes={"concept:name": str(number)},
            )
            for number, trace in enumerate(cases)
        ]
    )
