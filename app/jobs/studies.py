"""What is left of a study: generate its logs, measure them, and score the models that were posted."""

from functools import partial

from sqlalchemy import delete
from sqlmodel import Session, select

from app.jobs.journal import Journal, Write
from app.jobs.logs import input_logs
from app.storage.studies import load_study, spec_of, store_measured, store_outcome, store_sample
from app.storage.tables import CheckpointRow, JobRow, SampleRow, SubmissionRow
from shaining.execution import Cancelled
from shaining.generators.base import GeneratorContext
from shaining.models import Model
from shaining.specs.sample import Sample
from shaining.specs.study import PENDING, Study
from shaining.studies.external import score_models
from shaining.studies.runner import count_measurements, generate, measure_pending

_MODELS_AT_ONCE = 200


def run_study(journal: Journal) -> Write:
    with journal.database.read() as session:
        generated = session.get(SampleRow, journal.job.key) is not None
    if not generated:
        _generate(journal)
    with journal.database.read() as session:
        # Miners may have been added meanwhile, and results posted for them.
        if not (job := session.get(JobRow, journal.job.key)):
            raise Cancelled
        study = load_study(session, job)
    _measure(journal, study)
    for label in study.spec.labels:
        _score_submissions(journal, study, label)
    return partial(store_outcome, journal.job.key, study)


def _generate(journal: Journal) -> None:
    key, spec = journal.job.key, spec_of(journal.job)
    with journal.database.read() as session:
        checkpoint = session.get(CheckpointRow, key)
    logs = input_logs(journal, spec.input_logs)
    for step in generate(
        GeneratorContext(spec, journal.batch, checkpoint.content if checkpoint else None, logs)
    ):
        if isinstance(step, Sample):
            journal.commit(partial(store_sample, key=key, sample=step))
        else:
            journal.progress(step.stage, step.done, step.total)
            if step.checkpoint:
                journal.add(partial(_store_checkpoint, key, step.checkpoint), replaces="checkpoint")


def _store_checkpoint(key: int, content: bytes, session: Session) -> None:
    session.merge(CheckpointRow(job=key, content=content))


def _measure(journal: Journal, study: Study) -> None:
    done, total = count_measurements(study)
    # What external miners owe is no work of this job.
    external = [miner.external for miner in study.spec.miners]
    total -= int((study.states[:, external] == PENDING).any(axis=2).sum())
    journal.progress("measuring", done, total)
    for measured in measure_pending(study, journal.batch):
        journal.add(partial(store_measured, journal.job.key, study.spec, measured))
        done += len(measured.logs)
        journal.progress("measuring", done, total)


def _score_submissions(journal: Journal, study: Study, miner: str) -> None:
    key = journal.job.key
    waiting = select(SubmissionRow).filter_by(job=key, miner=miner).limit(_MODELS_AT_ONCE)
    while True:
        with journal.database.read() as session:
            posted = {row.log_id: row.content for row in session.exec(waiting)}
        if not posted:
            return
        models = {log_id: Model.from_bytes(content) for log_id, content in posted.items()}
        for done, measured in enumerate(score_models(study, miner, models, journal.batch), 1):
            log_id = study.sample.logs[measured.logs[0]].log_id
            journal.add(partial(store_measured, key, study.spec, measured))
            journal.add(partial(_settle, key, miner, log_id, posted[log_id]))
            journal.progress("scoring", done, len(models))
        journal.commit()


def _settle(key: int, miner: str, log_id: str, content: bytes, session: Session) -> None:
    """Another model that was posted for the log meanwhile stays, and is scored next."""
    scored = delete(SubmissionRow).filter_by(job=key, miner=miner, log_id=log_id, content=content)
    session.connection().execute(scored)
