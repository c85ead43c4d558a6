"""Asking for a study, copying one, and adding miners to one."""

from collections.abc import Sequence
from functools import partial

from sqlmodel import Session, select

from app import schemas
from app.actions import jobs, logs
from app.results import tasks
from app.results.shipped import REAL_LIFE
from app.results.sources import StoredStudy
from app.service import Service
from app.storage.jobs import Attempt, check_queue, reopen
from app.storage.studies import FinishedStudy, finished_job, load_errors, spec_of, store_finished
from app.storage.tables import JobRow, UploadRow
from shaining.analyses.shipped_sample import can_borrow
from shaining.features import FEATURES
from shaining.measuring.trials import built_logs
from shaining.specs.kinds import GeneratedSpec, GridSpec
from shaining.specs.parts import GeneratorSpec, MinerSpec
from shaining.specs.sample import Sample
from shaining.studies.bins import sample_of
from shaining.studies.external import with_miners
from shaining.studies.one_log import resolve_for_log
from shaining.studies.planning import plan
from shaining.studies.request import AnyStudyRequest, FactorsRequest, FeaturesRequest, StudyRequest
from shaining.studies.resolving import resolve, with_preset


def dry_run(service: Service, request: AnyStudyRequest, notes: list[str]) -> schemas.DryRun:
    spec, _ = _prepared(service, request)
    service.logs(spec.input_logs)
    planned = plan(spec, service.workers.executor.workers)
    return schemas.DryRun(**dict(planned), spec=spec, notes=notes)


def start(
    service: Service, request: AnyStudyRequest, notes: list[str], name: str | None, key: str | None
) -> JobRow:
    sent = service.attempt(key, "study", request, name)
    if job := service.earlier(sent):
        return job
    spec, borrowed = _prepared(service, request)
    summary = {"notes": notes + plan(spec, service.workers.executor.workers).warnings}
    row = JobRow(type="study", name=name, request=spec.model_dump(mode="json"))
    row.summary = borrowed.about | summary if borrowed else summary
    fill = partial(store_finished, study=borrowed) if borrowed else None
    return service.submit(row, sent, service.logs(spec.input_logs), fill)


def _prepared(service: Service, request: AnyStudyRequest) -> tuple[GeneratedSpec, FinishedStudy | None]:
    """The spec, and the logs and measurements that the study takes over from `real-life`, if it can."""
    # The preset comes first, or the operator's limits would pass for the request's own and replace it.
    request = with_preset(request) if isinstance(request, StudyRequest | FactorsRequest) else request
    spec, shipped = _resolved(service, service.limited(request)), service.shipped.get(REAL_LIFE)
    if not (
        shipped and isinstance(request, FeaturesRequest) and can_borrow(request, spec, spec_of(shipped.job))
    ):
        return spec, None
    log = logs.built(service, request.log_id)
    borrowed = service.workers.pages.call(partial(tasks.borrowed, shipped.source, REAL_LIFE, spec, log))
    assert isinstance(borrowed.spec, GeneratedSpec)
    return borrowed.spec, borrowed


def _resolved(service: Service, request: AnyStudyRequest) -> GeneratedSpec:
    if isinstance(request, FactorsRequest):
        return resolve(request)
    if not isinstance(request, StudyRequest):
        # The request waits for this, so it has the lower of its own limits and those for requests.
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
    sent = Attempt.of_study(key, {"copy": study_id}, name)
    if job := service.earlier(sent):
        return job
    original = jobs.find(service, "study", study_id)
    shipped = service.shipped.get(study_id)
    source = shipped.source if shipped else StoredStudy(service.database.path, study_id)
    study = service.workers.inputs.call(source.for_copying)
    return _store(service, study, name or f"Copy of {original.name or study_id}"[:200], sent)


def _store(service: Service, study: FinishedStudy, name: str, sent: Attempt) -> JobRow:
    row = finished_job(study.spec, study.sample.n_logs, name)
    row.summary = study.about
    return service.submit(
        row, sent, service.logs(study.spec.input_logs), partial(store_finished, study=study)
    )


def add_miners(service: Service, study_id: str, miners: Sequence[str | MinerSpec]) -> JobRow:
    def add(session: Session, job: JobRow) -> None:
        before = spec_of(job)
        spec = with_miners(before, miners)
        if spec.miners != before.miners:
            check_queue(session, service.settings.max_queued_jobs)
            job.request = spec.model_dump(mode="json")
            reopen(session, job)

    return service.change("study", study_id, add)


def errors(service: Service, study_id: str) -> list[schemas.Failure]:
    with service.database.read() as session:
        found = load_errors(session, service.job(session, "study", study_id))
    return [schemas.Failure(**own._asdict()) for own in found]


def features_of_log(service: Service, study_id: str, log_id: str) -> dict[str, float | None]:
    """Those of the study's features that this server can compute."""
    names = spec_of(jobs.find(service, "study", study_id)).kept_features
    return logs.features(service, log_id, [FEATURES[name] for name in names if name in FEATURES])
