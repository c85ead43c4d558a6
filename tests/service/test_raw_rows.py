"""Only the order of activities is kept of a file. Its other cells are in the answer to its upload alone."""

import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from app.storage.database import Database

FORMATS = Path(__file__).parent / "formats"
SECRET = "zqsecret"
ROWS = pd.DataFrame(
    {
        "case": [f"{SECRET}{case}" for case in (1, 1, 1, 2, 2, 2)],
        "activity": list("aababc"),
        "diagnosis": f"{SECRET} fièvre à Liège",
    }
)
STAGES = ["start", "complete", SECRET, "complete", "complete", "complete"]
XES = f"""<log><trace><string key="concept:name" value="{SECRET}"/><event>
<string key="concept:name" value="a"/>
<string key="lifecycle:transition" value="{SECRET}"/></event></trace></log>"""


def written(write):
    write(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_no_cell_of_an_upload_is_stored_logged_or_served_again(launch_process):
    server = launch_process(log_level="debug").start()
    for content in (
        ROWS.to_csv(index=False).encode(),
        ROWS.to_csv(index=False).encode("cp1252"),
        ROWS.assign(lifecycle=SECRET).to_csv(index=False).encode(),
        ROWS.assign(**{"lifecycle:transition": STAGES}).to_csv(index=False).encode(),
        written(ROWS.to_parquet),
        written(ROWS.to_excel),
        XES.encode(),
    ):
        first, again = (
            server.post("/v1/logs", files={"file": content}, headers={"Idempotency-Key": "k"}) for _ in "12"
        )
        assert SECRET in str(first["reading"]["preview"])
        assert again == first
    refusal = server.http.post("/v1/logs", files={"file": f"x,y\n{SECRET},1\n".encode()})
    assert refusal.json()["reading"]["preview"] == [[SECRET, "1"]]
    assert SECRET not in server.http.get("/v1/logs").text
    assert SECRET.encode() not in stored_bytes(server.data_dir)
    server.stop()
    assert SECRET not in "".join(server.lines)


def test_the_id_of_an_upload_is_no_digest_of_its_rows(server):
    files = ({"file": rows.to_csv(index=False)} for rows in (ROWS, ROWS.assign(diagnosis="none")))
    first, second = (server.post("/v1/logs", files=one, headers={"Idempotency-Key": "k"}) for one in files)
    assert first["id"] == second["id"]
    assert second["reading"]["preview"][0][2] == "none"


def test_the_summary_of_a_filtered_file_has_no_rows(server):
    form = {"masks": '{"top_variants": 1}', "answer": "zip"}
    answer = server.http.post("/v1/filter", files={"file": ("a.csv", ROWS.to_csv(index=False))}, data=form)
    assert (
        json.loads(zipfile.ZipFile(io.BytesIO(answer.content)).read("summary.json"))["reading"]["preview"]
        == []
    )


@pytest.fixture(params=["0001", "0002"])
def released(request, tmp_path):
    """A data folder with cells in an upload's reading, in the unused part of a page, and in the WAL."""
    (folder := tmp_path / "data").mkdir()
    path = shutil.copy(FORMATS / f"{request.param}.db", tmp_path / "shaining.db")
    cells = {
        "preview": [[SECRET]],
        "left_out": {"events with lifecycle start": 1, f"events with lifecycle {SECRET}": 2},
        "notes": [f"The values of 'stage (x)' ('{SECRET}') do not say when an activity completes."],
    }
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA secure_delete = OFF")
        connection.execute("INSERT INTO model VALUES ('gone', ?, 0, x'')", [SECRET * 9])
        connection.execute("DELETE FROM model WHERE id = 'gone'")
        connection.execute(
            "UPDATE upload SET summary = json_patch(summary, ?)", [json.dumps({"reading": cells})]
        )
        for file in tmp_path.glob("shaining.db*"):
            shutil.copy(file, folder)
    assert SECRET.encode() in stored_bytes(folder)
    return folder


def test_the_upgrade_erases_the_cells_that_were_stored(released):
    with closing(Database(released)) as database, database.read() as session:
        assert SECRET.encode() not in stored_bytes(released)
        summary = json.loads(session.connection().exec_driver_sql("SELECT summary FROM upload").scalar_one())
    assert (summary["cases"], summary["reading"]["columns"]) == (40, ["case", "activity"])
    assert summary["reading"]["notes"] == ["The values of 'stage (x)' do not say when an activity completes."]
    assert summary["reading"]["left_out"] == {
        "events with lifecycle start": 1,
        "events with an unknown lifecycle": 2,
    }


def test_an_erasure_that_was_interrupted_is_finished_at_the_next_start(released, monkeypatch):
    with monkeypatch.context() as interrupted:
        interrupted.setattr(Database, "_finish_erasure", lambda _: None)
        Database(released).close()
    assert SECRET.encode() in stored_bytes(released)
    with closing(Database(released)):
        assert SECRET.encode() not in stored_bytes(released)


def test_the_key_of_an_upload_from_before_the_upgrade_finds_it(launch, tmp_path):
    """The row is what the release of format 0002 stored for this request."""
    (tmp_path / "data").mkdir()
    path = shutil.copy(FORMATS / "0002.db", tmp_path / "data/shaining.db")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript((FORMATS / "upload_0002.sql").read_text())
    server = launch().start()
    files = {"file": ("o.csv", "case,activity\n1,a\n1,b\n")}
    same, other = (
        server.post("/v1/logs", files=files, headers={"Idempotency-Key": k}) for k in ("upload", "x")
    )
    assert same["id"] == "0b7c55456e037d8690361101" != other["id"]
