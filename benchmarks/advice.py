"""How good advice is: python -m benchmarks.advice real [NAME ...] | groups | known [SEED [LOGS [FAMILY ...]]]

`real` takes the public logs whose names start with a NAME, and `groups` the three groups of activities of
BPIC 2012. `known` takes LOGS noisy logs of each family of known processes. Seeds 1 and 2 shaped the objective
and the miners. `seconds` is the wall-clock time of a call that starts its own workers, and `cpu` their work.
"""

import os
import sys
import time
from itertools import islice

import pandas as pd

import shaining
from benchmarks.known_processes import FAMILIES, known_processes
from benchmarks.prediction import HELD_BACK, MOST_ACTIVITIES, public_logs
from shaining.execution import LocalExecutor
from shaining.generators import build_log
from shaining.metrics import Absent
from shaining.miners import MINERS
from shaining.registry import load


def advised(name, log, judge=None, **options):
    started, before = time.monotonic(), sum(os.times()[:4])
    advice = shaining.advise(log, progress=False, **options)
    row = {
        "seconds": time.monotonic() - started,
        "cpu": sum(os.times()[:4]) - before,
        "trials": advice.n_trials,
    }
    best = advice.best
    row |= {key: best.metrics[key] for key in ("fscore", "fitting", "size")}
    row |= {f"unseen {key}": best.unseen.metrics[key] for key in ("fscore", "fitting")}
    row |= {"floor": advice.floor_metrics["fscore"], "late": advice.unscored.get("timeout", 0)}
    row |= judge(advice.model()) if judge else {}
    print(
        name,
        {key: round(value, 3) for key, value in row.items()},
        best.miner,
        best.params,
        best.masks,
        flush=True,
    )
    return row


def real(*names):
    logs = {name: log for name, log in public_logs().items() if name.startswith(names or "")}
    table = pd.DataFrame({name: advised(name, log) for name, log in logs.items()}).T
    small = table[[len(log.activities) <= MOST_ACTIVITIES for log in logs.values()]]
    print(
        small.groupby(small.index.str.startswith(HELD_BACK))
        .mean()
        .rename_axis("held back")
        .round(3)
        .to_string()
    )
    print(f"all {len(small)} of up to {MOST_ACTIVITIES} activities:", small.mean().round(3).to_dict())
    print("below the most frequent variant alone:", list(table.index[table["fscore"] < table["floor"]]))


def groups():
    log = public_logs()["bpic2012"]
    for start in ("A_", "O_", "W_"):
        advised(
            start, log, masks={"keep_activities": [name for name in log.activities if name.startswith(start)]}
        )


def accuracies(process):
    """Return what judges a model, beside the infrequent Inductive Miner and the plain one without noise."""
    infrequent = MINERS["inductive-infrequent"]

    def judge(model):
        others = {
            "infrequent": load(infrequent.discover)(process.log, **infrequent.complete({})),
            "inductive, no noise": load(infrequent.discover)(build_log(process.process)),
        }
        found = {}
        for name, one in ({"accuracy": model} | others).items():
            try:
                found[name] = process.accuracy(one)
            except Absent:
                found[name] = float("nan")
        return found

    return judge


def known(seed="3", n_logs="16", *families):
    with LocalExecutor() as executor:
        for family in families or FAMILIES:
            processes = islice(known_processes(family, int(seed)), int(n_logs))
            table = pd.DataFrame(
                [advised(one.name, one.log, accuracies(one), workers=executor) for one in processes]
            )
            print(family, table.mean().round(3).to_dict(), "without a value:", int(table.isna().sum().sum()))


if __name__ == "__main__":
    {"real": real, "groups": groups, "known": known}[sys.argv[1]](*sys.argv[2:])
