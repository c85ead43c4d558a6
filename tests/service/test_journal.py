from contextlib import closing
from functools import partial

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
