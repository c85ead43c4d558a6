"""Generation through GEDI: a base sample of its random configurations, then one optimisation per log.

GEDI's own verdict is not used. A log counts only if every feature is within the study's tolerance.
"""

import base64
import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from shaining.execution import Limits, Worker, WorkerFailure
from shaining.features import Feature, find_feature
from shaining.generators.base import GeneratorContext
from shaining.generators.options import GediOptions
from shaining.generators.targets import as_sample, coalitions_met, profiles
from shaining.logs import Log
from shaining.progress import Progress
from shaining.registry import call
from shaining.specs.sample import Origin, Sample, SampledLog

_CHECKPOINT_SECONDS = 10
# By name, so that only workers load GEDI.
_CALLS = "shaining.generators.gedi_calls"


class Attempt(NamedTuple):
    """The order for one log from GEDI. An order without targets is a plain random draw."""

    space: GediOptions
    features: list[Feature]
    targets: dict[str, tuple[float, float, float]]  # the value, and the least and the greatest that meet it
    seed: int


class Made(NamedTuple):
    log: Log
    values: list[float]  # of the attempt's features


def generate(context: GeneratorContext) -> Iterator[Progress | Sample]:
    spec, lattice = context.spec, context.spec.lattice
    made_so_far = _Attempts(context)
    features = [find_feature(name) for name in lattice.features]

    def attempt(coalition: int, number: int) -> Attempt:
        targets = {}
        for name, value in lattice.coalition(coalition).items():
            (lows, highs), at = spec.intervals(name), sorted(spec.features[name]).index(value)
            targets[name] = value, lows[at], highs[at]
        seed = int(np.random.SeedSequence([spec.seed, coalition, number]).generate_state(1)[0])
        measured = [f for f in features if f.name in targets or not targets]
        return Attempt(context.options, measured, targets, seed)

    logs, found_logs, takers, n_logs = [], [], [], Counter[int]()

    def keep(made: Made, origin: Origin, coalitions: np.ndarray) -> None:
        logs.append(SampledLog(made.log.id, origin, made.log))
        found_logs.append(made.log)
        takers.append(coalitions)
        n_logs.update(coalitions.tolist())

    yield from made_so_far.run("drawing", [attempt(0, number) for number in range(spec.base_sample)])
    for made in filter(None, made_so_far.latest):
        keep(made, "base", coalitions_met(spec, np.array(made.values)))
    for size in range(1, spec.max_players + 1 if spec.search_draws else 0):
        ready = [row[-1] for row in lattice.subcoalitions(size).tolist() if all(n_logs[c] for c in row[1:-1])]
        wanted = [(number, n) for number in ready for n in range(n_logs[number], spec.replicates)]
        yield from made_so_far.run(f"optimising coalitions of {size}", [attempt(*each) for each in wanted])
        for (number, _), found in zip(wanted, made_so_far.latest, strict=True):
            if found:
                keep(found, "searched", np.array([number]))
    yield as_sample(logs, takers, list(profiles(found_logs, context)))


class _Attempts:
    """What each attempt gave, in order. The attempts follow from this and the spec: it is all the state."""

    def __init__(self, context: GeneratorContext) -> None:
        self.latest: list[Made | None] = []
        self._context = context
        self._passed = 0
        self._entries = [
            entry and Made(Log.from_bytes(base64.b64decode(entry[0])), entry[1])
            for entry in json.loads(context.checkpoint or "[]")
        ]

    def run(self, stage: str, attempts: Sequence[Attempt]) -> Iterator[Progress]:
        """Run the attempts that the checkpoint lacks. Afterwards, `latest` has the result of each."""
        start, self._passed = self._passed, self._passed + len(attempts)
        limits, saved = self._context.spec.limits, time.monotonic()
        tasks = (partial(_supervise, attempt, limits) for attempt in attempts[len(self._entries) - start :])
        for made in self._context.batch.map(tasks, ordered=True):
            self._entries.append(made)
            progress = Progress(stage, len(self._entries) - start, len(attempts))
            if progress.done == progress.total or time.monotonic() - saved > _CHECKPOINT_SECONDS:
                progress, saved = progress._replace(checkpoint=self._to_bytes()), time.monotonic()
            yield progress
        self.latest = self._entries[start : self._passed]

    def _to_bytes(self) -> bytes:
        entries = [
            made and (base64.b64encode(made.log.to_bytes()).decode(), made.values) for made in self._entries
        ]
        return json.dumps(entries).encode()


def _supervise(attempt: Attempt, limits: Limits, worker: Worker) -> Made | None:
    """Run an attempt in the worker. Its folder is made here, so that it also goes if the child is killed."""
    with TemporaryDirectory(prefix="shaining-gedi-") as folder:
        try:
            make = partial(call, f"{_CALLS}:make", attempt, folder)
            return worker.call(make, limits, {"gedi": partial(call, f"{_CALLS}:warm_up")})
        except WorkerFailure:
            return None
