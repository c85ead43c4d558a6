import errno
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy.exc import OperationalError
from sqlmodel import SQLModel

from app.errors import StartupError, is_disk_full
from app.storage.database import Database
from app.storage.disk_space import RESERVE_BYTES
from app.storage.jobs import find_job
from app.storage.summaries import load_utilities
from app.storage.tables import LogRow
from shaining.miners import MINERS, Miner
from tests.service import plugins
from tests.service.inputs import SMALL, expected, random_traces, refused, table, values
from tests.service.server import ROOT, until

FORMATS = sorted((Path(__file__).parent / "formats").glob("*.db"))
# The fixtures and the fingerprints have this name for the miner.
AS_RELEASED = SMALL | {"miners": ["flower"]}
SMALL_FINGERPRINT = "63c2a092ba6d081c43aecfeeb47b0b6b10dcf74358125fe00a2432fed17c03e9"


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


def size(server):
    return sum(path.stat().st_size for path in server.data_dir.rglob("*") if path.is_file())


def test_the_migrations_make_the_tables_that_the_code_declares(tmp_path):
    with closing(Database(tmp_path)) as database, database.read() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), SQLModel.metadata) == []
    assert query(tmp_path / "shaining.db", "SELECT * FROM alembic_version") == [(FORMATS[-1].stem,)]


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.stem)
def test_a_database_of_each_format_opens_with_all_that_it_holds(launch, stored, tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copy(stored, tmp_path / "data/shaining.db")
    server = launch().start()
    (log,) = server.items("/v1/logs")
    assert server.items(f"/v1/logs/{log['id']}/variants")[0] == {"activities": list("abcd"), "count": 20}
    assert b"<pnml" in server.http.get(f"/v1/models/{server.items('/v1/models')[0]['id']}/file").content
    assert [result["metrics"]["steps"] for result in server.items("/v1/evaluations")[0]["results"]] == [8, 2]
    studies = {study["name"]: study for study in server.items("/v1/studies")}
    assert [row["shapley_value"] for row in server.items(f"{studies['table']['url']}/shapley")] == [
        0.375,
        0.625,
    ]
    assert server.get(f"{studies['masks']['url']}/explanation")["results"][0]["masked"] == 6
    # A recipe must give the log that was measured, and work that was left must go on.
    grid = server.run(f"{studies['grid']['url']}/resume")
    rows = server.items(f"{grid['url']}/measurements", metric="weight")
    by_miner = {m: [row["value"] for row in rows if row["miner"] == m] for m in ("flower", "dawdling")}
    assert by_miner["flower"] == by_miner["dawdling"] != []


def test_a_built_in_miner_does_not_stand_in_for_an_earlier_one_of_the_user(launch, tmp_path):
    (tmp_path / "data").mkdir()
    path = shutil.copy(FORMATS[0], tmp_path / "data/shaining.db")
    query(path, "DELETE FROM measurement WHERE job = (SELECT key FROM job WHERE name = 'grid')")
    server = launch().start()
    (grid,) = (study for study in server.items("/v1/studies") if study["name"] == "grid")
    assert "'flower' was your own" in server.ended(server.post(f"{grid['url']}/resume"))["error"]
    again = {"log_id": server.items("/v1/logs")[0]["id"], "miners": grid["spec"]["miners"]}
    assert "'flower' was your own" in refused(server.http.post("/v1/evaluations", json=again), 422)
    MINERS.register(Miner("flower", plugins.freely))
    try:
        server.run(f"{grid['url']}/resume")
    finally:
        MINERS.unregister("flower")
    assert {row["cause"] for row in server.items(f"{grid['url']}/measurements")} == {None}


def test_an_upgrade_keeps_generated_logs_and_values_and_mends_what_was_left_broken(launch, tmp_path):
    """The studies `grid`, its `copy`, and `half`, which was cancelled while it measured `split`."""
    (tmp_path / "data").mkdir()
    path = shutil.copy(FORMATS[0].parent / "default_miners/0001.db", tmp_path / "data/shaining.db")
    of = "job = (SELECT key FROM job WHERE name = '{}')".format
    stored = query(path, f"SELECT value FROM measurement WHERE {of('grid')} ORDER BY position, miner, metric")
    ((old_spec,),) = query(path, "SELECT request FROM job WHERE name = 'grid'")
    # A copy that met POST /miners, and values that only the earlier Split Miner gave.
    query(path, f"DELETE FROM measurement WHERE {of('copy')} AND miner = 0")
    query(
        path, """UPDATE job SET summary = json_set(summary, '$.awaiting.inductive', 9) WHERE name = 'copy'"""
    )
    query(path, f"UPDATE measurement SET value = -1 WHERE {of('half')} AND state = 1")
    server = launch().start()
    studies = {study["name"]: study for study in server.items("/v1/studies")}

    def measured(name):
        return [row["value"] for row in server.items(f"{studies[name]['url']}/measurements")]

    assert measured("grid") == [value for (value,) in stored]
    for log in server.items(f"{studies['grid']['url']}/logs"):
        assert server.get(f"/v1/logs/{log['log_id']}")["digest"] == log["log_id"]
    assert studies["grid"]["spec"]["scales"]["size"]["higher_is_better"] is False
    asked_again = server.post("/v1/studies", content=old_spec, params={"dry_run": True})["spec"]
    as_then = {"predictors": [], "controls": [], "precision": "prefixes", "attribution": "conditional"}
    assert asked_again | as_then == studies["grid"]["spec"]
    # This format kept nothing that a request can be compared with.
    repeated = server.http.post("/v1/studies", content=old_spec, headers={"Idempotency-Key": "grid"})
    assert studies["grid"]["url"] in refused(repeated, 422)

    assert server.ended(studies["copy"])["awaiting"] == {}
    assert -1 in measured("half")
    server.run(f"{studies['half']['url']}/resume")
    assert -1 not in measured("half")


def test_a_database_from_a_newer_release_is_refused_untouched(tmp_path):
    Database(tmp_path / "data").close()
    path = tmp_path / "data/shaining.db"
    query(path, "UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()
    with pytest.raises(StartupError, match="newer release"):
        Database(tmp_path / "data")
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (tmp_path / "shaining.db").write_text("my notes " * 100)
    with pytest.raises(StartupError, match="backup"):
        Database(tmp_path)
    assert (tmp_path / "shaining.db").read_text() == "my notes " * 100


def test_a_second_process_on_one_data_directory_refuses(launch_process, server):
    assert "Another SHAining process" in launch_process(data_dir=server.data_dir).refusal()
    assert server.get("/readyz")["status"] == "ready"


@pytest.mark.slow
def test_a_full_disk_gives_a_clear_error_and_the_study_goes_on_once_there_is_room(
    launch_process, reference, gate
):
    gate.close()
    server = launch_process().start()
    kept = server.get(f"/v1/logs/{server.upload(table(['ab']))['id']}")
    job = server.post("/v1/studies", SMALL | {"miners": ["dawdling"]})
    # Both workers have started, so that they do not inherit the limit.
    until(lambda: len(gate.calls) == 2 and server.get(job["url"])["progress"]["stage"] == "measuring")
    # From here on, the kernel lets none of the server's files grow.
    room = server.process.rlimit(resource.RLIMIT_FSIZE)
    server.process.rlimit(resource.RLIMIT_FSIZE, (4096, room[1]))
    for traces in (["abc"], random_traces(0, 2000), random_traces(0, 40_000)):
        assert "disk" in refused(server.http.post("/v1/logs", files={"file": table(traces)}), 507)
    gate.open()
    assert "disk" in until(lambda: server.get(job["url"])["waiting"])
    assert "disk" in refused(server.http.get("/readyz"), 503)
    assert server.items("/v1/logs") == [kept]

    server.process.rlimit(resource.RLIMIT_FSIZE, room)
    assert values(server, server.ended(job)) == expected(reference)
    assert query(server.data_dir / "shaining.db", "PRAGMA integrity_check") == [("ok",)]


def test_sqlite_running_out_of_pages_counts_as_a_full_disk(tmp_path):
    with closing(Database(tmp_path)) as database:
        with pytest.raises(OperationalError) as caught, database.write() as session:
            session.connection().exec_driver_sql("PRAGMA max_page_count = 1")
            session.add(LogRow(id="big", is_recipe=False, content=bytes(1 << 20)))
        assert is_disk_full(caught.value)
    assert is_disk_full(OSError(errno.ENOSPC, "full"))
    assert not is_disk_full(OSError(errno.ENOENT, "absent"))


def test_deleting_frees_the_space_and_never_breaks_a_study_with_the_same_log(launch, reference):
    server = launch().start()
    log = server.upload(table(random_traces(0, 20_000)))
    request = {"kind": "masks", "log_id": log["id"], "miners": ["freely"], "metrics": ["steps"]}
    masks, first, second = (server.run("/v1/studies", spec) for spec in (request, SMALL, SMALL))
    for url in (f"/v1/logs/{log['id']}", first["url"]):
        assert server.http.delete(url).status_code == 204
    assert server.items("/v1/logs") == []
    for job in (masks, second):
        server.run(f"{job['url']}/miners", {"miners": ["dawdling"]})
        assert {row["cause"] for row in server.items(f"{job['url']}/measurements")} == {None}

    for job in (masks, second):
        server.http.delete(job["url"])
    assert refused(server.http.get(f"/v1/logs/{log['id']}"), 404)
    path = server.data_dir / "shaining.db"
    assert not any(query(path, f"SELECT * FROM {name}") for name in SQLModel.metadata.tables)
    with closing(Database(server.data_dir.with_name("empty"))) as empty:
        assert size(server) < empty.path.stat().st_size + RESERVE_BYTES + 200_000


def test_a_backup_of_a_running_service_is_whole_and_its_study_goes_on(launch, reference, gate, tmp_path):
    gate.close(after=5)
    server = launch().start()
    job = server.post("/v1/studies", SMALL | {"miners": ["dawdling"]})
    until(lambda: (now := server.get(job["url"])["progress"])["stage"] == "measuring" and now["done"])
    (tmp_path / "restored").mkdir()
    command = [Path(sys.executable).with_name("shaining"), "backup", tmp_path / "restored/shaining.db"]
    env = os.environ | {"SHAINING_DATA_DIR": str(server.data_dir)}
    subprocess.run(command, env=env, cwd=ROOT, check=True)
    assert b"exists" in subprocess.run(command, env=env, cwd=ROOT, capture_output=True).stderr
    server.stop()
    gate.open()
    with launch(data_dir=tmp_path / "restored") as restored:
        assert values(restored, restored.ended(job)) == expected(reference)

    with closing(Database(tmp_path / "restored")) as database, database.read() as session:
        stored = load_utilities(session, find_job(session, "study", job["id"]).key, reference.study.spec)
    for ours, theirs in zip(stored, reference.study.utilities(), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_a_key_from_before_an_upgrade_finds_its_job_only_for_the_same_request(launch, tmp_path):
    (tmp_path / "data").mkdir()
    stored = shutil.copy(FORMATS[0].with_stem("0002"), tmp_path / "data/shaining.db")
    query(stored, "UPDATE job SET idempotency_key = coalesce(name, type)")
    # The grid gets what the last release of this format stored for SMALL. The others have an older form.
    query(stored, f"UPDATE job SET fingerprint = 'study:{SMALL_FINGERPRINT}' WHERE name = 'grid'")
    server = launch().start()
    (log,), studies = server.items("/v1/logs"), {one["name"]: one for one in server.items("/v1/studies")}
    assert server.post("/v1/studies", AS_RELEASED, headers={"Idempotency-Key": "grid"}) == studies["grid"]
    for url, body, key in (
        ("/v1/studies", AS_RELEASED | {"seed": SMALL["seed"] + 1}, "grid"),
        ("/v1/studies", SMALL, "masks"),
        ("/v1/studies/paper/copy", None, "table"),
        ("/v1/studies", SMALL, "evaluation"),
        ("/v1/evaluations", {"log_id": log["id"]}, "grid"),
        ("/v1/evaluations", {"log_id": log["id"]}, "evaluation"),
    ):
        other = server.http.post(url, json=body, headers={"Idempotency-Key": key})
        assert "Idempotency-Key" in refused(other, 422)


def test_what_a_key_is_stored_with_stays_the_same_from_release_to_release(server):
    files, key = {"file": ("o.csv", "case,activity\n1,a\n1,b\n")}, {"Idempotency-Key": "upload"}
    log = server.http.post("/v1/logs", files=files, headers=key).json()
    assert log["id"] == "627d5ef2a29e0b0c17a30e03"
    request = {"log_id": log["id"], "miners": ["flower"], "metrics": ["steps"]}
    for url, body, fingerprint in (
        ("/v1/evaluations", request, "9187707fb583"),
        ("/v1/studies", request | {"kind": "masks"}, "c938710959d0"),
        ("/v1/studies", AS_RELEASED, SMALL_FINGERPRINT),
    ):
        job = server.run(url, body)
        ((found,),) = query(
            server.data_dir / "shaining.db", f"SELECT fingerprint FROM job WHERE id = '{job['id']}'"
        )
        assert found.startswith(fingerprint)
