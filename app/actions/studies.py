"""Starting and copying a study, and adding or removing its miners."""

from collections.abc import Sequence
from functools import partial

from sqlmodel import Session, select

from app.actions import logs
from app.errors import Conflict, NotFound
from app.jobs.study import StudyJob
from app.results import tasks
from app.results.shipped import REAL_LIFE
from app.service import Service
from app.storage import miner_removal
from app.storage.jobs import UNFINISHED, Attempt, check_queue, reopen
from app.storage.studies import FinishedStudy, finished_job, load_errors, spec_of, store_finished
from app.storage.study_record import StudyRecord
from app.storage.tables import JobRow, UploadRow
from shaining import schemas
from shaining.analyses.shipped_sample import borrowing_spec
from shaining.features import FEATURES
from shaining.measuring.trials import built_logs
from shaining.specs.kinds import GeneratedSpec, GridSpec
from shaining.specs.parts import GeneratorSpec, MinerSpec
from shaining.specs.sample import Sample
from shaining.studies.bins import sample_of
from shaining.studies.external import with_miners
from shaining.studies.kinds import resolve, resolve_for_log
from shaining.studies.plan import plan
from shaining.studies.request import AnyStudyRequest, FeaturesRequest, LogRequest, expanded


def dry_run(service: Service, request: AnyStudyRequest, notes: list[str]) -> schemas.DryRun:
    spec, _ = _prepared(service, request)
    planned = plan(spec, service.workers.executor.workers)
    return schemas.DryRun(**dict(planned), spec=spec, notes=notes)


def start(
    service: Service, request: AnyStudyRequest, notes: list[str], name: str | None, key: str | None
) -> JobRow:
    sent = service.attempt(key, "study", request, name)
    if job := service.earlier(sent):
        return job
    spec, borrowed = _prepared(service, request)
    row, inputs = StudyJob.new_row(spec, name), service.logs(spec.input_logs)
    notes = notes + plan(spec, service.workers.executor.workers).warnings
    if borrowed:
        borrowed.record.notes = notes
        return service.submit(row, sent, inputs, partial(store_finished, study=borrowed))
    row.set_result(StudyRecord(notes=notes))
    return service.submit(row, sent, inputs)


def _prepared(service: Service, request: AnyStudyRequest) -> tuple[GeneratedSpec, FinishedStudy | None]:
    """Return the spec, and any logs and measurements that the study takes over from `real-life`."""
    # The preset comes first, or the operator's limits would pass for the request's and replace it.
    request = expanded(request)
    spec, shipped = _resolved(service, service.limited(request)), service.shipped.get(REAL_LIFE)
    if not (shipped and isinstance(request, FeaturesRequest)):
        return spec, None
    if not (taken := borrowing_spec(request, spec, spec_of(shipped.job))):
        return spec, None
    log = logs.built(service, request.log_id)
    borrowed = service.workers.pages.call(partial(tasks.borrowed, shipped.source, REAL_LIFE, taken, log))
    assert isinstance(borrowed.spec, GeneratedSpec)
    return borrowed.spec, borrowed


def _resolved(service: Service, request: AnyStudyRequest) -> GeneratedSpec:
    if isinstance(request, LogRequest):
        # The request waits for this, so it has the lower of its limits and those for requests.
        pool = service.workers.inputs
        limits = request.limits.within(pool.limits)
        return pool.run(partial(resolve_for_log, request, logs.built(service, request.log_id), limits))
    if request.generator.name == "stored" and "log_ids" not in request.generator.options:
        with service.database.read() as session:
            uploads = {"log_ids": list(session.exec(select(UploadRow.id)))}
        generator = GeneratorSpec.model_validate(request.generator.model_dump() | uploads)
        request = request.model_copy(update={"generator": generator})
    return resolve(request, partial(_trial_sample, service))


def _trial_sample(service: Service, spec: GridSpec) -> Sample:
    sources = service.logs(spec.input_logs)
    with service.workers.inputs.batch() as batch:
        return sample_of(spec, batch, built_logs(sources, batch))


def copy(service: Service, study_id: str, name: str | None, key: str | None) -> JobRow:
    sent = Attempt.of(key, [("copy", study_id)], name)
    if job := service.earlier(sent):
        return job
    original = service.job("study", study_id)
    name = name or f"Copy of {original.name or study_id}"[:200]
    study = service.workers.inputs.call(service.source(study_id).for_copying)
    row, inputs = finished_job(study.spec, study.sample.n_logs, name), service.logs(study.spec.input_logs)
    return service.submit(row, sent, inputs, partial(store_finished, study=study))


def add_miners(service: Service, study_id: str, miners: Sequence[str | MinerSpec]) -> JobRow:
    def add(session: Session, job: JobRow) -> None:
        before = spec_of(job)
        spec = with_miners(before, miners)
        if spec.miners != before.miners:
            check_queue(session, service.settings.max_queued_jobs)
            job.request = spec.model_dump(mode="json")
            reopen(session, job)

    return service.change("study", study_id, add)


def remove_miners(service: Service, study_id: str, labels: Sequence[str]) -> JobRow:
    def remove(session: Session, job: JobRow) -> None:
        for label in set(labels) - set(spec_of(job).labels):
            raise NotFound("miner", label, f"/v1/studies/{study_id}").at("miner")
        # A run stores its measurements by position, and a cancelled one may still be storing its last.
        if job.status in UNFINISHED or (job.status == "cancelled" and service.runner.runs(study_id)):
            raise Conflict("The study is still at work. Wait until it ends, or cancel it.")
        check_queue(session, service.settings.max_queued_jobs)
        miner_removal.remove_miners(session, job, labels)

    job = service.change("study", study_id, remove, makes_room=True)
    service.database.shrink()
    return job


def errors(service: Service, study_id: str) -> list[schemas.Failure]:
    with service.database.read() as session:
        found = load_errors(session, service.job("study", study_id))
    return [schemas.Failure(**failure._asdict()) for failure in found]


def features_of_log(service: Service, study_id: str, log_id: str) -> dict[str, float | None]:
    """Compute the study's features of a log, except any that this server does not know."""
    names = spec_of(service.job("study", study_id)).kept_features
    return logs.features(service, log_id, [FEATURES[name] for name in names if name in FEATURES])
