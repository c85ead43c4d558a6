"""The contract of a store, over all its implementations."""

import random
from contextlib import closing

import numpy as np
import pytest

from app.jobs.journal import Journal
from app.jobs.store import DatabaseStore
from app.storage.database import Database
from app.storage.jobs import add_job
from app.storage.logs import packed_logs
from app.storage.tables import JobRow
from shaining import Estimate, Log
from shaining.api.file_store import MEASUREMENTS, FileStore
from shaining.execution import Batch
from shaining.measuring.trials import Measurement
from shaining.specs.causes import Cause
from shaining.specs.provenance import made_here
from shaining.specs.references import ReferenceScores
from shaining.specs.sample import Recipe, Sample, SampledLog
from shaining.specs.study import CAUSE_CODES, MEASURED, PENDING
from shaining.studies.kinds import resolve
from shaining.studies.run_loop import run
from shaining.studies.store import Measured, MemoryStore
from tests.studies.in_process import InProcess

REQUEST = {"features": {"nusa": [1, 2]}, "miners": ["inductive", "split"], "metrics": ["size", "cfc"]}
SPEC = resolve(REQUEST | {"base_sample": 6, "replicates": 2})
LOG = Log.from_traces(["ab", "ba"])
LOGS = [SampledLog(LOG.id, "base", LOG), *[SampledLog("0" * 16, "drawn", Recipe("native", 1, b"\n\0"))] * 2]
SAMPLE = Sample(LOGS, np.array([0, 1, 2], np.int32), np.array([0, 1, 2], np.int32))


@pytest.fixture(params=["memory", "file", "database"])
def reopen(request, tmp_path):
    """A function that gives the store as the next run finds it."""
    logs = {LOG.id: LOG}
    if request.param == "memory":
        store = MemoryStore(SPEC, logs)
        yield lambda: store
    elif request.param == "file":
        yield lambda: FileStore(SPEC, logs, tmp_path)
    else:
        with closing(Database(tmp_path)) as database:
            with database.write() as session:
                job = JobRow(type="study", request=SPEC.model_dump(mode="json"))
                add_job(session, job, packed_logs(logs))
            journal = Journal(database, job, batch=None)
            yield lambda: journal.commit() or DatabaseStore(journal)


def save(store, logs, miner, error=None, **outcomes):
    store.save_measured(Measured(logs, miner, Measurement(outcomes, error)).record_in(store.load()))


def test_a_new_store_has_the_spec_and_the_input_logs(reopen):
    store = reopen()
    assert (store.load(), store.checkpoint(), store.input_logs([LOG.id])) == (SPEC, None, {LOG.id: LOG})


def test_the_last_checkpoint_stays_until_the_sample_replaces_it(reopen):
    reopen().save_checkpoint(b"first")
    reopen().save_checkpoint(b"\xff\nsecond")
    assert (reopen().checkpoint(), reopen().load()) == (b"\xff\nsecond", SPEC)
    reopen().save_sample(SAMPLE)
    study = reopen().load()
    assert (reopen().checkpoint(), study.spec, study.sample.logs) == (None, SPEC, LOGS)
    assert study.sample.coalition_of.tolist() == study.sample.log_of.tolist() == [0, 1, 2]
    assert (study.states == PENDING).all() and study.provenance["versions"] == made_here()["versions"]


def test_measurements_and_provenance_come_back_exactly(reopen):
    reopen().save_sample(SAMPLE)
    save(reopen(), [1, 2], 1, "too slow", size=0.1 + 0.2, cfc=Cause.TIMEOUT)
    save(reopen(), [0], 0, size=7.0)
    reopen().save_provenance(provenance := made_here("test") | {"later_versions": [{"numpy": "9"}]})
    study, waits, late = reopen().load(), [PENDING, PENDING], [MEASURED, CAUSE_CODES[Cause.TIMEOUT]]
    assert study.states.tolist() == [[[MEASURED, PENDING], waits], [waits, late], [waits, late]]
    assert study.values[study.states == MEASURED].tolist() == [7, 0.1 + 0.2, 0.1 + 0.2]
    assert study.provenance == provenance


def test_hundreds_of_measurements_that_are_saved_at_once_come_back_as_they_were_recorded(reopen):
    rng, logs = random.Random(0), LOGS[1:] * 20
    reopen().save_sample(Sample(logs, np.zeros(40, np.int32), np.arange(40, dtype=np.int32)))
    study = (store := reopen()).load()
    for _ in range(555):
        outcomes = {
            name: rng.choice([rng.random(), Estimate(0.5, 0, 1), Cause.TIMEOUT, Cause.NOT_MEASURED])
            for name in SPEC.metrics
        }
        measured = Measured([rng.randrange(40)], rng.randrange(2), Measurement(outcomes))
        store.save_measured(measured.record_in(study))
    found = reopen().load()
    for name in ("values", "states", "bounds"):
        np.testing.assert_array_equal(getattr(found, name), getattr(study, name))


def test_references_come_back_exactly(reopen):
    reopen().save_sample(SAMPLE)
    assert reopen().load().references is None
    outcomes = [[0.1 + 0.2, Cause.BUDGET]]
    scores = ReferenceScores(miners=["flower"], metrics=["fscore", "size"], by_log={LOG.id: outcomes})
    reopen().save_references(scores)
    assert reopen().load().references == scores


def test_an_estimate_keeps_its_bounds_until_an_exact_value_replaces_it(reopen):
    reopen().save_sample(SAMPLE)
    save(reopen(), [0, 1], 0, size=Estimate(0.3, 0.1 + 0.1, 0.4), cfc=Estimate(2))
    save(reopen(), [1], 0, size=0.3)
    study = reopen().load()
    assert np.argwhere(study.estimated).tolist() == [[0, 0, 0], [0, 0, 1], [1, 0, 1]]
    assert study.bounds[0, 0].tolist() == [[0.1 + 0.1, 0.4], [-np.inf, np.inf]]
    assert study.values[0, 0].tolist() == [0.3, 2]


def test_a_limit_that_the_scoring_passed_is_not_the_miners_failure(reopen):
    reopen().save_sample(SAMPLE)
    for log, mined in enumerate((False, True)):
        store, late = reopen(), Measurement(dict.fromkeys(SPEC.metrics, Cause.TIMEOUT), mined=mined)
        store.save_measured(Measured([log], 0, late).record_in(store.load()))
    assert reopen().load().miner_failed[:2, 0].tolist() == [[True, True], [False, False]]


def test_a_run_that_is_interrupted_after_each_measurement_repeats_none_and_ends_the_same(reopen):
    batch, done = Batch(InProcess()), []

    def interrupt(step):
        if step.stage == "measuring" and step.total - step.done not in done:
            done.append(step.total - step.done)
            raise KeyboardInterrupt

    unbroken = run(MemoryStore(SPEC), batch, lambda _: None)
    for _ in range(2 * len(unbroken.sample.positions_by_id()) + 1):
        with pytest.raises(KeyboardInterrupt):
            run(reopen(), batch, interrupt)
    study = reopen().load()
    assert study.sample.logs == unbroken.sample.logs and not study.partial
    np.testing.assert_array_equal(study.values, unbroken.values)


def test_a_file_forgets_a_line_that_was_cut_short_and_a_miners_error(tmp_path):
    def reopen():
        return FileStore(SPEC, {}, tmp_path)

    reopen().save_sample(SAMPLE)
    save(reopen(), [0], 0, size=1.0, cfc=23.0)
    (tmp_path / MEASUREMENTS).write_bytes((tmp_path / MEASUREMENTS).read_bytes()[:-9])
    save(reopen(), [0], 1, "no licence", size=Cause.MINER_ERROR, cfc=Cause.MINER_ERROR)
    save(reopen(), [1, 2], 0, "too slow", size=2.0, cfc=Cause.TIMEOUT)
    assert (reopen().load().states != PENDING).all(axis=2).tolist() == [[0, 0], [1, 0], [1, 0]]
    assert reopen().failures == [("0" * 16, "inductive", "too slow")]
