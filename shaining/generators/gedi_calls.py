"""In a worker: GEDI's tree generator, play-out and optimiser, without its process pool, files and prints."""

import io
import logging
import random
import warnings
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from shaining.features import compute_features
from shaining.features.compute import Profiler
from shaining.generators.gedi import Attempt, Made
from shaining.generators.options import GediOptions
from shaining.logs import Log


class _Met(BaseException):
    """Ends the optimisation at the first log that meets all targets. SMAC would swallow an `Exception`."""

    def __init__(self, made: Made) -> None:
        self.made = made


def config_space(space: GediOptions) -> dict[str, list[Any]]:
    """The generator's options as the configuration space that GEDI takes."""
    sizes = {"mode": sorted(set(space.activities)), "num_traces": sorted(set(space.traces))}
    return {str(name): span for name, span in space.config_space.items()} | sizes


class _Embedded:
    """What GEDI's optimiser calls. Its own generator has one fixed seed, and would give equal replicates."""

    def __init__(self, attempt: Attempt) -> None:
        from gedi.generation.generator import PTLGenerator

        self.configspace = PTLGenerator(config_space(attempt.space)).configspace
        self._attempt = attempt
        self._profiler = Profiler(attempt.features)

    def play(self, config: Mapping[str, Any]) -> Made:
        from gedi.generation.model import create_PTLG
        from gedi.generation.scheduler import play_log

        np.random.seed(self._attempt.seed)
        tree = create_PTLG(config, self._attempt.seed)
        random.seed(self._attempt.seed + 1)
        log = Log.from_traces([event["concept:name"] for event in trace] for trace in play_log(tree, config))
        return Made(log, self._profiler(log).tolist())

    def generate_log(self, config: Mapping[str, Any], **_: object) -> tuple[Log, dict[str, float]]:
        made = self.play(config)
        values = {f.name: value for f, value in zip(self._attempt.features, made.values, strict=True)}
        if all(low <= values[name] <= high for name, (_, low, high) in self._attempt.targets.items()):
            raise _Met(made)
        return made.log, values


def make(attempt: Attempt, folder: str) -> Made | None:
    with _quiet(), chdir(folder):
        from ConfigSpace import ConfigurationSpace
        from gedi import GediTask

        embedded = _Embedded(attempt)
        if not attempt.targets:
            return embedded.play(
                ConfigurationSpace(embedded.configspace, attempt.seed).sample_configuration()
            )
        targets = pd.Series({name: target for name, (target, _, _) in attempt.targets.items()})
        try:
            GediTask.HPOTask((0, targets), embedded).optimize({"n_trials": attempt.space.n_trials})
        except _Met as met:
            return met.made
        return None


def warm_up() -> None:
    with _quiet():
        import_module("gedi")
    compute_features(Log.from_traces(["ab"]))


@contextmanager
def _quiet() -> Iterator[None]:
    logging.disable()
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)
