from contextlib import closing
from functools import partial

import pytest

from app.jobs.journal import Journal
from app.storage.database import Database
from app.storage.samples import PackedSample, store_sample
from app.storage.tables import CheckpointRow, JobRow, SampleRow
from shaining.specs.sample import Sample


def test_a_sample_replaces_a_checkpoint_that_is_still_queued(tmp_path):
    def checkpoint(content, session):
        session.merge(CheckpointRow(job=1, content=content))

    with closing(Database(tmp_path)) as database:
        with database.write() as session:
            session.add(JobRow(key=1, type="study", request={}))
        journal = Journal(database, JobRow(key=1, type="study", request={}), batch=None)
        journal.commit(partial(checkpoint, b"first"))
        journal.add(partial(checkpoint, b"second"))
        journal.commit(partial(store_sample, key=1, sample=PackedSample.of(Sample())))
        with database.read() as session:
            assert session.get(SampleRow, 1) and not session.get(CheckpointRow, 1)


def test_gathered_items_are_written_once_and_in_order_after_a_failed_transaction(tmp_path):
    written, failures = [], [RuntimeError("locked")]

    def prepare(items):
        def write(session):
            if failures:
                raise failures.pop()
            written.append(items)

        return write

    with closing(Database(tmp_path)) as database:
        with database.write() as session:
            session.add(JobRow(key=1, type="study", request={}))
        journal = Journal(database, JobRow(key=1, type="study", request={}), batch=None)
        journal.gather(prepare, 1)
        journal.gather(prepare, 2)
        with pytest.raises(RuntimeError, match="locked"):
            journal.commit()
        for item in (3, 4):
            journal.gather(prepare, item)
            journal.commit()
    assert written == [[1, 2], [3], [4]]
