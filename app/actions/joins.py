"""Joining a finished study: a new study compares further miners with its miners, on a sample of its logs."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from app.errors import Conflict
from app.jobs.study import StudyJob
from app.results.sources import Source
from app.service import Service
from app.storage.studies import FinishedStudy, spec_of, store_finished
from app.storage.tables import JobRow
from shaining.execution import Limits
from shaining.specs.study import Study
from shaining.studies.join import JoinRequest, joined
from shaining.studies.join_plan import JoinPlan, Rehearsal

Packed = TypeVar("Packed")


def plan(service: Service, study_id: str, request: JoinRequest) -> JoinPlan:
    """Estimate a join, by timing its miners on the workers that the job would use."""
    rehearsal, executor = _joined_study(service, study_id, request, Rehearsal.of), service.workers.executor
    if obstacle := service.workers.obstacle:
        raise Conflict(f"No miner can be timed now. {obstacle}")
    with service.workers.inputs.batch() as batch:
        return batch.on(executor).run(partial(rehearsal.plan, executor.workers))


def join(service: Service, study_id: str, request: JoinRequest, name: str | None, key: str | None) -> JobRow:
    sent = service.attempt(key, "study", request, "join", study_id, name)
    if job := service.earlier(sent):
        return job
    study = _joined_study(service, study_id, request, FinishedStudy.of)
    spec = study.spec
    assert spec.cut
    new = ", ".join(label for label in spec.labels if label not in spec.cut.taken_over)
    row = StudyJob.new_row(spec, name or f"{new} in {spec.cut.study}"[:200])
    return service.submit(row, sent, service.logs(spec.input_logs), partial(store_finished, study=study))


def _joined_study(
    service: Service, study_id: str, request: JoinRequest, pack: Callable[[Study], Packed]
) -> Packed:
    job = service.job("study", study_id)
    if job.status != "succeeded":
        raise Conflict(f"The study is {job.status}. Only one that has succeeded can be joined.")
    limits = Limits(**spec_of(job).limits.model_dump() | request.limits.model_dump(exclude_unset=True))
    request = service.limited(request.model_copy(update={"limits": limits}))
    name = study_id if study_id in service.shipped else job.name or study_id
    return service.workers.inputs.call(partial(_packed, service.source(study_id), name, request, pack))


def _packed(source: Source, name: str, request: JoinRequest, pack: Callable[[Study], Packed]) -> Packed:
    return pack(joined(source.load().study, name, request))
