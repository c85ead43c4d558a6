"""The process that answers requests has one writer, so no job may work while it holds that."""

import sys
import threading
from contextlib import closing, contextmanager, suppress

import pytest

from app.jobs.advice import AdviceJob
from app.jobs.evaluation import EvaluationJob
from app.service import Service
from app.settings import Settings
from app.storage.database import Database
from app.storage.jobs import UNFINISHED, Attempt
from app.storage.tables import ScoreRow
from shaining import Log
from shaining.advice.request import AdviceRequest
from shaining.advice.summary import summarise
from shaining.execution import Cancelled
from shaining.logs.masks import Masks
from shaining.measuring.evaluation import EvaluationRequest, rank
from tests.service.inputs import TRACES
from tests.service.server import until

LOG = Log.from_traces([*TRACES, "advice"])
WATCHED = {work.__code__: work.__name__ for work in (summarise, Masks.apply, rank, Log.to_bytes)}


@pytest.fixture
def watched(tmp_path):
    """A service, and each call of `WATCHED` in this process, with whether it was inside a transaction."""
    calls, writers = set(), set()

    class Watched(Database):
        @contextmanager
        def write(self):
            with super().write() as session:
                writers.add(threading.get_ident())
                yield session
                writers.remove(threading.get_ident())

    def note(frame, event, _):
        if event == "call" and frame.f_code in WATCHED:
            calls.add((WATCHED[frame.f_code], threading.get_ident() in writers))

    absent = {"paper_file": tmp_path / "none", "real_life_file": tmp_path / "none"}
    settings = Settings(data_dir=tmp_path, workers=1, warm_up=False).model_copy(update=absent)
    with closing(Watched(tmp_path)) as database, closing(Service(settings, database)) as service:
        threading.setprofile(note)
        sys.setprofile(note)
        yield service, calls
        sys.setprofile(None)
        threading.setprofile(None)


def finished(service, row, fill=None):
    service.submit(row, Attempt.of(None), {LOG.id: LOG}, fill)
    until(lambda: service.job(row.type, row.id).status not in UNFINISHED)
    return service.answer(service.job(row.type, row.id))


def test_a_worker_ranks_the_trials_of_advice_and_masks_its_logs(watched):
    service, calls = watched
    request = AdviceRequest(log_id=LOG.id, miners=["inductive"], trials=8).resolved(LOG)
    advice = finished(service, AdviceJob.new_row(request, None))
    assert advice.best.masks and service.log(advice.best.log_id).id == advice.best.log_id != LOG.id
    assert calls == {("to_bytes", False)}


def test_an_evaluation_is_masked_in_a_worker_and_ranked_outside_any_transaction(watched):
    service, calls = watched
    asked = EvaluationRequest(
        log_id=LOG.id, miners=["inductive"], metrics=["size"], masks={"top_variants": 1}
    )
    row = EvaluationJob.new_row(asked.resolved(), None)
    evaluation = finished(service, row, lambda session, key: session.add(ScoreRow(job=key, position=0)))
    assert [result.rank for result in evaluation.results] == [1]
    assert calls == {("to_bytes", False), ("rank", False)}


def test_a_job_that_loses_its_worker_as_the_service_stops_stays_unfinished(watched, monkeypatch):
    service, _ = watched
    running = threading.Event()

    def run(job, journal, workers):
        running.set()
        with suppress(Cancelled):
            journal.wait_for(threading.Event())
        raise RuntimeError("The executor is closed.")

    monkeypatch.setattr(AdviceJob, "run", run)
    row = service.submit(AdviceJob.new_row(AdviceRequest(log_id=LOG.id), None), Attempt.of(None), {})
    until(running.is_set)
    service.runner.close()
    assert service.job("advice", row.id).status == "running"
