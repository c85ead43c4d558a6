"""How each stage grows with ten times the traces, length or activities, and what a slow feature costs.

python -m benchmarks.scaling
"""

import signal
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from shaining import run_study
from shaining.features import compute_features
from shaining.generators.draws import play
from shaining.logs import Log
from shaining.measuring.warming import warm_all
from shaining.metrics import METRICS, Absent, Cause, Run
from shaining.miners import DEFAULT_MINERS, MINERS
from shaining.registry import load
from tests.definitions import native_draw

N_LOGS = 12
CAP_SECONDS = 5


def prior(traces: int, activities: int) -> list[Log]:
    return [
        play(native_draw(2, number, (activities, activities), (traces, traces)).stored("native"))
        for number in range(N_LOGS)
    ]


def lengthened(log: Log) -> Log:
    """Each trace joins ten of those of a log with ten times the traces."""
    traces = [trace for trace, n in log.variants() for _ in range(n)]
    step = len(traces) // 10
    return Log.from_traces([a for trace in traces[at::step] for a in trace] for at in range(step))


def profile(title: str, logs: list[Log]) -> None:
    seconds, absent = Counter[str](), Counter[str]()

    @contextmanager
    def clock(stage: str) -> Iterator[None]:
        started = time.process_time()
        signal.alarm(CAP_SECONDS)
        try:
            yield
        except Absent as error:
            absent[f"{stage} {error.cause}"] += 1
        signal.alarm(0)
        seconds[stage] += time.process_time() - started

    for log in logs:
        with clock("features"):
            compute_features(log)
        for miner in DEFAULT_MINERS:
            run = None
            with clock(miner):
                run = Run(log, load(MINERS[miner].discover)(log, **MINERS[miner].complete({})))
            for metric in ("size", "fitness", "precision", "soundness") if run else ():
                with clock(metric):
                    run.value(METRICS[metric])
    spent = ", ".join(f"{stage} {1000 * total / len(logs):.1f}" for stage, total in seconds.items())
    events = sum(log.n_events for log in logs) // len(logs)
    print(f"{title}, {events:,} events. ms per log: {spent}. {dict(absent)}", flush=True)


def give_up(*_: object) -> None:
    raise Absent(Cause.TIMEOUT)


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, give_up)
    warm_all()
    profile("150 traces, 15 activities", prior(150, 15))
    profile("ten times the traces", prior(1500, 15))
    profile("ten times the length", [lengthened(log) for log in prior(1500, 15)])
    profile("ten times the activities", prior(150, 150))
    for feature in ("trace_len_mean", "distinct_activities_mean"):
        started = time.monotonic()
        run_study({"features": {feature: [3, 6, 9], "nusa": [1, 2, 3]}}, progress=False)
        print(f"a study of {feature} and nusa: {time.monotonic() - started:.1f} s")
