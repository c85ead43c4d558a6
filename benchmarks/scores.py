"""Whether the scores can be fooled, on the public logs: python -m benchmarks.scores [cheats] [files] [time]

cheats   one trace and then a loop that allows everything, against the best default miner
files    the precision of a mined model, and of its PNML and BPMN files
time     CPU seconds of fitness and precision, against those of fitness and prefix precision
"""

import sys
import time
from contextlib import suppress

import numpy as np

import shaining
from benchmarks.prediction import public_logs
from shaining.errors import InputError
from shaining.metrics import METRICS, Absent, Run
from shaining.metrics.alignments import alignments
from shaining.metrics.warming import warm_up
from shaining.models import as_model
from shaining.models.files import parse_model, write_bpmn, write_pnml
from tests.metrics.test_aligned_precision import trace_then_anything
from tests.metrics.test_conformance import mined

MOST_ACTIVITIES = 100
RANKINGS = ("model_quality", "fscore")
# Of a log with more variants, the most frequent ones are tried, and as many again over all lengths.
VARIANTS, VARIANTS_OF_WIDE_LOGS = 100, 8


def cheats(logs):
    print("log, traces tried, and then the best default miner and the best cheat by", " and ".join(RANKINGS))
    for name, log in logs.items():
        is_wide = len(log.activities) > MOST_ACTIVITIES
        miners = ["inductive", "split"] if is_wide else None
        best = shaining.evaluate(log, miners, progress=False)[list(RANKINGS)].max()
        n, variants = VARIANTS_OF_WIDE_LOGS if is_wide else VARIANTS, log.variants()
        by_length = np.argsort(log.lengths)[np.linspace(0, log.n_variants - 1, n).astype(int)]
        traces = {(), *(variants[at][0] for at in (*np.argsort(-log.counts)[:n], *by_length))}
        runs = (Run(log, trace_then_anything(trace, log.activities)) for trace in traces)
        cheat = np.max([[run.value(METRICS[metric]) for metric in RANKINGS] for run in runs], axis=0)
        pairs = (f"{a:.3f} {'>' if a > b else 'LOSES TO'} {b:.3f}" for a, b in zip(best, cheat, strict=True))
        print(f"{name:32}{len(traces):4}", *pairs, sep="    ", flush=True)


def models(logs):
    for log in logs.values():
        if len(log.activities) <= MOST_ACTIVITIES:
            yield from ((log, mined(miner, log)) for miner in ("inductive-infrequent", "split"))


def files(logs):
    gaps = []
    for log, output in models(logs):
        precision = Run(log, output).value(METRICS["precision"])
        for write in (write_pnml, write_bpmn):
            with suppress(InputError):
                copy = parse_model(write(as_model(output)))
                gaps.append(abs(Run(log, copy).value(METRICS["precision"]) - precision))
    print(f"{len(gaps)} files, of which {np.count_nonzero(gaps)} differ, by at most {max(gaps):.5f}")


def seconds(log, output, whole):
    run, started = Run(log, output), time.process_time()
    with suppress(Absent):
        run.shared(alignments) if whole else alignments(run, settles_ties=False)
        run.value(METRICS["precision" if whole else "prefix_precision"])
    return time.process_time() - started


def times(logs):
    spent = np.array(
        [[min(seconds(*case, whole) for _ in range(3)) for whole in (True, False)] for case in models(logs)]
    )
    (whole, prefixes), ratios = spent.sum(axis=0), spent[:, 0] / spent[:, 1]
    print(f"{len(spent)} models: {whole:.2f} s against {prefixes:.2f} s", end="; ")
    print(f"the median ratio is {np.median(ratios):.1f}, and the highest {ratios.max():.1f}")


if __name__ == "__main__":
    warm_up()
    parts, logs = {"cheats": cheats, "files": files, "time": times}, public_logs()
    for part in sys.argv[1:] or parts:
        parts[part](logs)
