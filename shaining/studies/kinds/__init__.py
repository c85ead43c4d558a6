"""The kinds of study, a module for each. Their contract is in `base.py`."""

from collections.abc import Iterable, Mapping
from typing import Any

from shaining.errors import InputError
from shaining.execution import Limits, Worker
from shaining.logs import Log
from shaining.measuring.choices import CATALOGUES
from shaining.specs.fields import Context
from shaining.specs.kinds import GeneratedSpec
from shaining.specs.spec import StudySpec
from shaining.studies.bins import Sampler, sample_of
from shaining.studies.kinds.activities import ActivitiesKind
from shaining.studies.kinds.base import Kind
from shaining.studies.kinds.factors import FactorsKind
from shaining.studies.kinds.features import FeaturesKind
from shaining.studies.kinds.grid import Generated, GridKind
from shaining.studies.kinds.masks import MasksKind
from shaining.studies.kinds.table import TableKind
from shaining.studies.request import FactorsRequest, LogRequest, StudyRequest, check_study, expanded

KINDS: dict[str, type[Kind[Any]]] = {
    "grid": GridKind,
    "factors": FactorsKind,
    "features": FeaturesKind,
    "masks": MasksKind,
    "activities": ActivitiesKind,
    "table": TableKind,
}


def kind_of(spec: StudySpec) -> Kind[Any]:
    return KINDS[spec.kind](spec)


def resolve(
    request: StudyRequest | FactorsRequest | Mapping[str, Any] | str, sampler: Sampler = sample_of
) -> GeneratedSpec:
    """Return the spec for a request or a preset's name, or raise an `InputError` that says what to change.

    Plain data is checked first. The `sampler` is called only for bins, which need a trial sample of logs.
    """
    if isinstance(request, str | Mapping):
        given = {"preset": request} if isinstance(request, str) else request
        return resolve(check_study(given, Context(CATALOGUES), ("grid", "factors")), sampler)
    return KINDS[request.kind].resolve(expanded(request), sampler)


def resolve_for_log(request: LogRequest, log: Log, limits: Limits, worker: Worker) -> GeneratedSpec:
    """Return the spec that explains a log. This is a task, since a worker has to examine the log."""
    if not log.n_events:
        raise InputError("The log has no events, so there is nothing to explain. Check how it was read.").at(
            "log_id"
        )
    return KINDS[request.kind].resolve_for_log(request, log, limits, worker)


def with_given_logs(spec: Generated, given: Iterable[str], mend: str) -> Generated:
    """Return the spec if it names only the `given` logs, as it must without a server."""
    if set(spec.input_logs) - set(given):
        raise InputError(f"Only a server knows logs by their ids. {mend}")
    return spec
