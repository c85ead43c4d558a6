"""The features of one log."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from shaining import features
from shaining.defaults import none_as_default
from shaining.execution import Batch, Limits, LocalExecutor
from shaining.features import PAPER_FEATURES, Feature, find_feature
from shaining.features.worker_tasks import feature_values
from shaining.logs import Log
from shaining.specs.validation import parse, within


@none_as_default
def compute_features(
    log: Log,
    names: Iterable[str | Feature] = PAPER_FEATURES,
    limits: Limits | Mapping[str, Any] | None = None,
) -> dict[str, float | None]:
    """Features by their names. An undefined one, such as the skewness of equal counts, is None.

    With `limits`, they are computed in a worker process, and one that passes a limit raises `LimitError`.
    """
    if limits is None:
        return features.compute_features(log, names)
    chosen = [find_feature(name) if isinstance(name, str) else name for name in names]
    with within("limits"):
        allowed = parse(Limits, dict(limits))
    with LocalExecutor(1) as executor:
        return Batch(executor).run(partial(feature_values, log, chosen, allowed))
