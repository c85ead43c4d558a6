"""Which objective recovers known processes best: python -m benchmarks.objectives FOLDER [LOGS]

Each log's models are those of the grid with which advice starts, so that no objective steers the search.
FOLDER keeps their measures. LOGS is the number per family, by default 12. No held-back log is used.
"""

import sys
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.known_processes import FAMILIES, known_processes
from benchmarks.prediction import HELD_BACK, MOST_ACTIVITIES, public_logs
from shaining.advice.proposing import first_round
from shaining.advice.request import MODEL_METRICS, AdviceRequest
from shaining.advice.space import SearchSpace, parameter_values, thresholds_on
from shaining.logs.masks import Masks, masked
from shaining.metrics import METRICS, Absent, Run
from shaining.metrics.alignments import alignments
from shaining.metrics.generalization import on_unseen_cases
from shaining.metrics.quality import quality_of
from shaining.metrics.replay import complete_walk
from shaining.miners import MINERS
from shaining.registry import load

SEED, SETTINGS, CROSS_VALIDATED = 1, 400, 12


def bits_of_runs(run):
    """The bits that name each step of the aligned log among those that the model allows there."""
    aligned = run.shared(alignments).aligned_log()
    allowed, starts = (
        complete_walk(run.on(aligned)).n_allowed,
        aligned.offsets + np.arange(aligned.n_variants + 1),
    )
    return np.add.reduceat(np.log2(np.maximum(allowed, 1)), starts[:-1]) @ aligned.counts


def measures(log, accuracy=None):
    """A row per sound model. The best by F-score and by cases that fit are also scored on held-back cases."""
    request, masks, runs, rows = AdviceRequest(log_id=log.id).resolved(log), Masks(log), {}, {}
    space = SearchSpace(parameter_values(request), thresholds_on(log, request.thresholds()))
    for setting in first_round(space, 2 * SETTINGS):

        def mine(part, setting=setting):
            return load(MINERS[setting.miner].discover)(masked(setting.masks, part), **setting.params)

        if not masks.apply(setting.masks).n_events:
            continue
        run = Run(log, mine(log), None, request.limits.states, rediscover=mine)
        if runs.setdefault(run.model.id, mine) is not mine:
            continue
        with suppress(Absent):
            if run.value(METRICS["size"]) <= request.max_size and run.value(METRICS["soundness"]):
                row = {name: run.value(METRICS[name]) for name in (*MODEL_METRICS, "rejecting")}
                row |= {"setting": setting.key, "bits": bits_of_runs(run)}
                row["deviations"] = run.shared(alignments).costs[1:] @ log.counts
                rows[run.model.id] = row | {"accuracy": accuracy(run.model) if accuracy else np.nan}
    table = pd.DataFrame(rows.values(), rows)
    for weight in (0, 0.5):
        for id in (table["fscore"] + weight * table["fitting"]).nlargest(CROSS_VALIDATED).index:
            run = Run(log, None, None, request.limits.states, rediscover=runs[id])
            with suppress(Absent):
                for name in ("fscore", "fitting"):
                    table.loc[id, f"unseen_{name}"] = on_unseen_cases(METRICS[name], run)
    return table.assign(cases=log.n_cases, top_share=log.counts.max() / log.n_cases)


def tuning_logs(n_logs):
    """Yield each log's group and name, the log, and what judges a model of it."""
    for family in FAMILIES:
        for known in islice(known_processes(family, SEED), n_logs):
            yield family, known.name, known.log, known.accuracy
        for known in islice(known_processes(family, SEED + 1, 100), n_logs // 2):
            yield "100 cases", known.name, known.log, known.accuracy
    for name, log in public_logs().items():
        if not name.startswith(HELD_BACK) and len(log.activities) <= MOST_ACTIVITIES:
            yield "real", name, log, None


def code_length(t, per_deviation):
    return t["bits"] + per_deviation * t["deviations"] + 2 * t["size"] * np.log2(t["size"])


def quality(t, fscore=1, altered=1):
    """The default objective. With other weights of the F-score and of the altered cases, a variant of it."""
    separation = (t["fitting"] - altered * (1 - t["rejecting"])).clip(t["top_share"])
    per_node = quality_of(1, 1, 1, t["cases"].iloc[0], 0)
    return (fscore * t["fscore"] + separation) * per_node ** t["size"]


OBJECTIVES = {
    "F-score": lambda t: t["fscore"],
    "F-score on held-back cases": lambda t: t["unseen_fscore"],
    "most cases that fit within 0.015 of the best F-score": lambda t: t["fitting"].where(
        t["fscore"] >= t["fscore"].max() - 0.015
    ),
    "F-score and cases that fit, held back": lambda t: 2 * t["unseen_fscore"] + t["unseen_fitting"],
    "code length, 10 bits a deviation": lambda t: -code_length(t, 10),
    "code length, 30 bits a deviation": lambda t: -code_length(t, 30),
    "quality without the altered cases": partial(quality, fscore=2, altered=0),
    "quality without the F-score": partial(quality, fscore=0),
    "quality": quality,
    "the best by true accuracy": lambda t: t["accuracy"].fillna(quality(t)),
}


def compare(tables, objectives):
    """Per objective, the mean accuracy of its picks on each family, and what it picks on real logs."""
    rows = {}
    for name, objective in objectives.items():
        picks = pd.DataFrame([table.loc[objective(table).idxmax()] for table in tables])
        real = picks.loc[picks["group"] == "real", ["fscore", "fitting", "size"]].mean()
        rows[name] = {**picks.groupby("group")["accuracy"].mean().dropna(), **real}
    return pd.DataFrame(rows).T.round(3)


if __name__ == "__main__":
    folder, tables = Path(sys.argv[1]), []
    folder.mkdir(exist_ok=True)
    for group, name, log, accuracy in tuning_logs(int(sys.argv[2]) if sys.argv[2:] else 12):
        if not (path := folder / f"{name}.csv").exists():
            measures(log, accuracy).assign(group=group).to_csv(path)
        tables.append(pd.read_csv(path))
    print(compare(tables, OBJECTIVES).to_string())
