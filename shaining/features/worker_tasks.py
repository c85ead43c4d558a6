"""Features under limits of time and memory, in a worker process."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from shaining.errors import LimitError
from shaining.execution import Limits, Worker, WorkerFailure
from shaining.features.catalogue import Feature
from shaining.features.compute import compute_features, prepare_feature
from shaining.logs import Log

# A feature's value, None where it is undefined, or what stopped it.
Outcome = float | WorkerFailure | None


def feature_outcomes(
    log: Log, features: Sequence[Feature], limits: Limits, worker: Worker
) -> dict[str, Outcome]:
    """Compute features in the worker. Each slow one has the limits to itself, and fails by itself."""
    outcomes: dict[str, Outcome] = {}
    for group in filter(None, [[f for f in features if f.fast], *([f] for f in features if not f.fast)]):
        prepare: dict[Hashable, Callable[[], object]] = {"features": warm_features}
        prepare |= {("feature", f.name): partial(prepare_feature, f) for f in group if not f.fast}
        try:
            outcomes |= worker.call(partial(compute_features, log, group), limits, prepare)
        except WorkerFailure as failure:
            outcomes |= dict.fromkeys((feature.name for feature in group), failure)
    return {feature.name: outcomes[feature.name] for feature in features}


def feature_values(
    log: Log, features: Sequence[Feature], limits: Limits, worker: Worker
) -> dict[str, float | None]:
    """Compute features in the worker, and raise a `LimitError` that names the first one that fails."""
    values = {}
    for name, outcome in feature_outcomes(log, features, limits, worker).items():
        if isinstance(outcome, WorkerFailure):
            raise LimitError(f"The feature {name} has no value. {outcome} Leave it out, or raise the limit.")
        values[name] = outcome
    return values


def warm_features() -> None:
    compute_features(Log.from_traces(["ab"]))
