"""Joining a finished study with new miners, and taking miners out of a study."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from sqlmodel import Session

from app.errors import Conflict, NotFound
from app.jobs.study import StudyJob
from app.results.sources import Source
from app.service import Service
from app.storage import removing
from app.storage.jobs import UNFINISHED, check_queue
from app.storage.studies import FinishedStudy, spec_of, store_finished
from app.storage.tables import JobRow
from shaining.execution import Limits
from shaining.specs.study import Study
from shaining.studies.join import JoinRequest, joined
from shaining.studies.join_plan import JoinPlan, Rehearsal

Packed = TypeVar("Packed")


def plan(service: Service, study_id: str, request: JoinRequest) -> JoinPlan:
    """Estimate a join, by timing its miners on the workers that the job would use."""
    rehearsal, executor = _cut(service, study_id, request, Rehearsal.of), service.workers.executor
    if obstacle := service.workers.obstacle:
        raise Conflict(f"No miner can be timed now. {obstacle}")
    with service.workers.inputs.batch() as batch:
        return batch.on(executor).run(partial(rehearsal.plan, executor.workers))


def join(service: Service, study_id: str, request: JoinRequest, name: str | None, key: str | None) -> JobRow:
    sent = service.attempt(key, "study", request, "join", study_id, name)
    if job := service.earlier(sent):
        return job
    study = _cut(service, study_id, request, FinishedStudy.of)
    spec = study.spec
    assert spec.cut
    new = ", ".join(label for label in spec.labels if label not in spec.cut.taken_over)
    row = StudyJob.new_row(spec, name or f"{new} in {spec.cut.study}"[:200])
    return service.submit(row, sent, service.logs(spec.input_logs), partial(store_finished, study=study))


def _cut(service: Service, study_id: str, request: JoinRequest, pack: Callable[[Study], Packed]) -> Packed:
    job = service.job("study", study_id)
    if job.status != "succeeded":
        raise Conflict(f"The study is {job.status}. Only one that has succeeded can be joined.")
    limits = Limits(**spec_of(job).limits.model_dump() | request.limits.model_dump(exclude_unset=True))
    request = service.limited(request.model_copy(update={"limits": limits}))
    name = study_id if study_id in service.shipped else job.name or study_id
    return service.workers.inputs.call(partial(_packed, service.source(study_id), name, request, pack))


def _packed(source: Source, name: str, request: JoinRequest, pack: Callable[[Study], Packed]) -> Packed:
    return pack(joined(source.load().study, name, request))


def remove_miners(service: Service, study_id: str, labels: Sequence[str]) -> JobRow:
    def remove(session: Session, job: JobRow) -> None:
        for label in set(labels) - set(spec_of(job).labels):
            raise NotFound("miner", label, f"/v1/studies/{study_id}").at("miner")
        # A run stores its measurements by position, and a cancelled one may still be storing its last.
        if job.status in UNFINISHED or (job.status == "cancelled" and service.runner.runs(study_id)):
            raise Conflict("The study is still at work. Wait until it ends, or cancel it.")
        check_queue(session, service.settings.max_queued_jobs)
        removing.remove_miners(session, job, labels)

    job = service.change("study", study_id, remove, makes_room=True)
    service.database.shrink()
    return job
