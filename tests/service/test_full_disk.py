"""A user can make room on a disk that is really full. The disk is a small tmpfs in a namespace of its own."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest
from sqlalchemy import func
from sqlmodel import select

from app.storage.database import Database
from app.storage.disk_space import RESERVE_BYTES
from app.storage.tables import CheckpointRow, JobRow, LogRow, MeasurementRow, UploadRow
from tests.service.inputs import PNML, random_traces, refused, table
from tests.service.server import ROOT, Server, until

IN_NAMESPACE = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
MOUNT = 'mount -t tmpfs -o size=100m tmpfs "$0"'
LARGE = 3 * RESERVE_BYTES


def fill(disk):
    with (disk / "filler").open("ab", buffering=0) as file, pytest.raises(OSError) as full:
        while True:
            file.write(bytes(1 << 20))
    assert full.value.errno == errno.ENOSPC


def add_study(session, key):
    """Both its many rows and its one large row are larger than the reserve."""
    session.add(JobRow(key=key, type="study", request={}))
    session.flush()
    session.add(CheckpointRow(job=key, content=os.urandom(LARGE)))
    rows = [(key, position, "x" * 500) for position in range(LARGE // 1000)]
    insert = "INSERT INTO measurement (job, position, miner, metric, state, error) VALUES (?, ?, 0, 0, 0, ?)"
    session.connection().exec_driver_sql(insert, rows)


def cancel_and_delete_over_http(disk):
    with Server(disk / "data", workers=1, warm_up=False) as server:
        log, model = server.upload(table(random_traces(0, 20_000))), server.upload(PNML, "m", "/v1/models")
        request = {"log_id": log["id"], "miners": ["hanging"], "metrics": ["steps"]}
        jobs = [server.post("/v1/evaluations", request) for _ in range(8)]
        until(lambda: server.get(jobs[0]["url"])["status"] == "running")
        fill(disk)
        assert refused(server.http.post("/v1/logs", files={"file": table(["ab"])}), 507)
        for job in jobs[:4]:
            assert server.post(f"{job['url']}/cancel")["status"] == "cancelled"
            fill(disk)
    fill(disk)
    with server:
        before = (disk / "data/shaining.db").stat().st_size
        for url in (*(job["url"] for job in jobs), f"/v1/models/{model['id']}", f"/v1/logs/{log['id']}"):
            fill(disk)
            assert server.http.delete(url).status_code == 204
            assert refused(server.http.get(url), 404)
        assert (disk / "data/shaining.db").stat().st_size < before - 50_000
    assert not server.logged("request failed")


def delete_more_than_the_reserve_holds(disk):
    with closing(Database(disk)) as database:
        for key in (1, 2):
            with database.write() as session:
                add_study(session, key)
        database.shrink()
        fill(disk)
        with database.write(makes_room=True) as session:
            session.delete(session.get(JobRow, 1))
        database.shrink()
        assert shutil.disk_usage(disk).free > 1.4 * LARGE
    with closing(sqlite3.connect(database.path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        counts = connection.execute("SELECT job, count(*) FROM measurement GROUP BY job").fetchall()
        assert counts == [(2, LARGE // 1000)]


def delete_after_the_services_own_writes_filled_the_disk(disk):
    """A write that fits into the WAL, but then not into the database's file, must not block deleting."""
    with closing(Database(disk)) as database:
        with database.write() as session:
            add_study(session, 1)
        database.shrink()
        fill(disk)
        os.truncate(disk / "filler", (disk / "filler").stat().st_size - LARGE * 3 // 2)
        with suppress(OSError), database.write() as session:
            session.add(LogRow(id="log", is_recipe=False, content=os.urandom(LARGE)))
            session.flush()
            session.add(UploadRow(id="log", digest="log", name="log", summary={}))
        fill(disk)
        with database.write(makes_room=True) as session:
            session.delete(session.get(JobRow, 1))
        database.shrink()
        assert shutil.disk_usage(disk).free > 1.4 * LARGE


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        cancel_and_delete_over_http,
        delete_more_than_the_reserve_holds,
        delete_after_the_services_own_writes_filled_the_disk,
    ],
)
def test_room_can_be_made_on_a_full_disk(case, tmp_path, plugged):
    if not shutil.which("unshare") or subprocess.run([*IN_NAMESPACE, MOUNT, tmp_path]).returncode:
        pytest.skip("needs to mount a tmpfs in a user namespace")
    command = [*IN_NAMESPACE, f'{MOUNT} && "$1" -m {__name__} {case.__name__} "$0"', tmp_path, sys.executable]
    done = subprocess.run(command, env=os.environ | plugged, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_deletion_that_was_interrupted_is_finished_at_the_next_start(tmp_path):
    with closing(Database(tmp_path)) as database:
        with database.write() as session:
            add_study(session, 1)
        with database.write(makes_room=True) as session:
            session.delete(session.get(JobRow, 1))
    with closing(Database(tmp_path)) as database, database.read() as session:
        assert session.exec(select(func.count()).select_from(MeasurementRow)).one() == 0
        assert database.path.stat().st_size < 1 << 20


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
