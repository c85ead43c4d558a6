"""A `features` study that a shipped study answers, so that only the user's log is left to measure."""

import numpy as np

from shaining.analyses.explanation.forecasts import forecast
from shaining.analyses.study_tables import StudyTables
from shaining.generators.targets import as_sample, meeting
from shaining.logs import Log
from shaining.numerics.arrays import Bools
from shaining.specs.kinds import FeaturesSpec, GeneratedSpec
from shaining.specs.provenance import SHIPPED_TIMES
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.studies.kinds.features import own_logs
from shaining.studies.request import FeaturesRequest

_BASE_SAMPLE = 100
# A request that sets one of these asks for logs of its own.
_ABOUT_LOGS = "features", "predictors", "generator", "seed", "base_sample", "max_draws", "search_draws"


def asks_for_own_logs(request: FeaturesRequest) -> bool:
    return any(getattr(request, key) != FeaturesRequest.model_fields[key].default for key in _ABOUT_LOGS)


def borrowing_spec(request: FeaturesRequest, spec: StudySpec, shipped: StudySpec) -> StudySpec | None:
    """Return the spec with which the shipped study can answer the request, or None if it cannot.

    What the request leaves open follows the shipped study: precision, attribution, controls and metrics.
    """
    if "precision" not in request.model_fields_set:
        spec = spec.model_copy(update={"precision": shipped.precision})
    controls = [name for name in spec.controls if name in shipped.kept_features]
    attribution = request.attribution or shipped.attribution
    spec = spec.model_copy(update={"controls": controls, "attribution": attribution})
    if request.metrics is None:
        scales = {name: scale for name, scale in spec.scales.items() if name in shipped.metrics}
        spec = spec.model_copy(update={"metrics": list(scales), "scales": scales})
    can_borrow = (
        isinstance(spec, FeaturesSpec)
        and not asks_for_own_logs(request)
        and spec.precision == shipped.precision
        and len(_same_miners(spec, shipped)) == len(spec.miners)
        and all(spec.scales[metric] == shipped.scales.get(metric) for metric in spec.metrics)
        and set(spec.kept_features) <= set(shipped.kept_features)
    )
    return spec if can_borrow else None


def _same_miners(spec: StudySpec, shipped: StudySpec) -> dict[str, str]:
    """Map the spec's labels to those of the shipped study's miners with the same name and parameters."""
    return {
        ours.label: theirs.label
        for ours in spec.miners
        for theirs in shipped.miners
        if not ours.external and (ours.name, ours.params) == (theirs.name, theirs.params)
    }


def borrowed_study(spec: StudySpec, log: Log, shipped: StudyTables, name: str) -> Study:
    """Return a study of the log with measurements from a shipped study, whose logs all inform the forecast.

    Its tables rest on the logs that its generator would have drawn: a base sample, and the first that meet
    each coalition. So it can be stored, extended and passed on like any other.
    """
    theirs, labels = shipped.study, _same_miners(spec, shipped.study.spec)
    assert isinstance(spec, FeaturesSpec)
    assert isinstance(theirs.spec, GeneratedSpec) and theirs.sample.feature_values is not None
    columns = [theirs.spec.kept_features.index(feature) for feature in spec.kept_features]
    values = theirs.sample.feature_values[: theirs.spec.base_sample, columns]
    counts = _counts_for(spec, values)
    logs = np.flatnonzero(counts.any(axis=0))
    sample = as_sample(
        [theirs.sample.logs[at]._replace(origin="base" if at < _BASE_SAMPLE else "drawn") for at in logs],
        [np.flatnonzero(counts[:, at]) for at in logs],
        list(values[logs]),
    )
    for extra in own_logs(spec, log):
        sample.add(extra)
    changes = {
        "forecast": forecast(shipped, name, spec, labels),
        "generator": theirs.spec.generator,
        "seed": theirs.spec.seed,
        "base_sample": min(_BASE_SAMPLE, len(values)),
        "max_draws": len(values),
        "search_draws": 0,
    }
    study = Study.unmeasured(spec.model_copy(update=changes), sample)
    study.provenance = theirs.provenance | {SHIPPED_TIMES: spec.labels}
    miners = [theirs.spec.labels.index(labels[label]) for label in spec.labels]
    cells = np.ix_(
        logs, np.array(miners), np.array([theirs.spec.metrics.index(name) for name in spec.metrics])
    )
    study.take_over(slice(len(logs)), theirs, cells)
    return study


def _counts_for(spec: FeaturesSpec, values: np.ndarray) -> Bools:
    """Return whether each log counts for each coalition, as a generator would decide: [coalition, log]."""
    met = meeting(spec, values)
    return np.asarray(
        met & ((np.arange(len(values)) < _BASE_SAMPLE) | (met.cumsum(axis=1) <= spec.replicates))
    )
