"""Filtering over HTTP, and through the client."""

import gzip
import json
import sqlite3
from contextlib import closing, suppress
from http.client import HTTPConnection
from select import select

import pandas as pd
import psutil
import pyarrow as pa
import pytest

import shaining
from tests.service.inputs import TRACES, table
from tests.service.server import until

ODD = "who;doing;pay\n=1+1;a;secret\n007;b;2\n7;b;3\n7;b;4\n8;b;5\n".encode("utf-16")
COLUMNS = {"case_column": "who", "activity_column": "doing"}


def post(server, content=ODD, **form):
    form = {"masks": '{"top_variants": 1}'} | form
    return server.http.post("/v1/filter", files={"file": ("my log.csv", content)}, data=form)


def held_open(server, processes):
    paths = []
    for process in processes:
        with suppress(psutil.Error):
            paths += [file.path for file in process.open_files()]
    return [path for path in paths if path.startswith(str(server.data_dir / "scratch"))]


def left_behind(server):
    ours = psutil.Process()
    return [*(server.data_dir / "scratch").iterdir(), *held_open(server, [ours, *ours.children()])]


def test_the_client_warns_of_a_guessed_encoding_and_takes_arrow_tables(client, tmp_path):
    (path := tmp_path / "log.csv").write_text("case,activity\n1,Cliënt\n1,b\n", "cp1252")
    with pytest.warns(UnicodeWarning, match="'Cliënt'") as warned:
        log = client.upload_log(path)
        client.filter_log(path, "repeats")
    assert len(warned) == 2
    assert client.upload_log(pa.table({"case": [1, 1], "activity": ["Cliënt", "b"]})).digest == log.digest
    features = pd.DataFrame({"n_traces": [5, 9, 20, 11], "trace_len_max": [3, 8, 4, 30]})
    assert client.select_features(pa.table(features)) == client.select_features(features)


def test_an_upload_lends_its_options_and_refuses_another_file(server):
    log_id = server.upload(ODD, **COLUMNS)["id"]
    answer = post(server, log_id=log_id)
    assert answer.content.decode("utf-16") == "who;doing;pay\n007;b;2\n8;b;5\n"
    assert 'filename="my-log-filtered-top_variants-1.csv"' in answer.headers["content-disposition"]
    assert json.loads(answer.headers["x-filtered"])["cases_removed"] == 2
    assert post(server, log_id=log_id, answer="removed").text.splitlines() == [
        "case,position,outcome,masks,events,events_removed",
        "'=1+1,2,removed,top_variants,1,1",
        "7,4,removed,top_variants,2,2",
    ]
    for refused, status, words in [
        (post(server, ODD + "9;b;6".encode("utf-16-le"), log_id=log_id), 422, "not those of this log"),
        (post(server, log_id="absent"), 404, "no log"),
        (post(server, masks="[" * 1000), 422, "Give JSON"),
        (post(server, masks='["repeat"]'), 422, "Did you mean"),
        (post(server), 422, "case_column"),
        (post(server, b"<log>" + b"<a>" * 200), 413, "max_xml_depth"),
    ]:
        assert (refused.status_code, words in refused.json()["detail"]) == (status, True), refused.text
    until(lambda: not left_behind(server))


def test_an_upload_of_an_earlier_release_is_read_as_it_was(server):
    log_id = server.upload(ODD, **COLUMNS)["id"]
    (database,) = server.data_dir.glob("*.db")
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(
            "UPDATE upload SET summary = json_remove(summary, '$.options') WHERE id = ?", [log_id]
        )
    assert post(server, log_id=log_id, answer="summary").json()["cases_kept"] == 2


def test_a_broken_connection_leaves_nothing_behind(server):
    files = {"file": ("wide.csv", b"case,activity,text\n" + b"1,a,%b\n" % (b"x" * 100_000) * 300)}
    with server.http.stream("POST", "/v1/filter", files=files, data={"masks": "[]"}) as answer:
        assert answer.status_code == 200
    until(lambda: not left_behind(server))
    files = {"file": ("long.gz", gzip.compress(b"<log>" + b"<trace/>" * 5_000_000, 1))}
    request = server.http.build_request("POST", "/v1/filter", files=files, data={"masks": "[]"})
    with closing(HTTPConnection(request.url.host, request.url.port)) as connection:
        connection.request("POST", "/v1/filter", request.read(), dict(request.headers))
        # The client leaves while a worker reads the file, or at the latest when the answer begins.
        until(
            lambda: held_open(server, psutil.Process().children()) or select([connection.sock], [], [], 0)[0]
        )
    until(lambda: not left_behind(server))


@pytest.mark.parametrize("masks", [{"top_variants": 3, "repeats": True}, []])
def test_the_client_gives_what_the_library_gives(client, tmp_path, masks):
    (log := tmp_path / "log.csv").write_bytes(table(TRACES))
    here, there = (
        door.filter_log(log, masks, tmp_path / f"{name}.csv.gz", time_column="none")
        for name, door in [("here", shaining), ("there", client)]
    )
    assert (tmp_path / "there.csv.gz").read_bytes() == (tmp_path / "here.csv.gz").read_bytes()
    # A server shows the first rows only in its answer to an upload.
    assert there.model_dump() == here.model_dump() | {"reading": here.reading.model_dump() | {"preview": []}}
    for found in (there, client.filter_log(log, masks)):
        pd.testing.assert_frame_equal(found.removed, here.removed)
    assert len(client.filter_log(pd.read_csv(log), masks).frame) == here.events_kept
    with pytest.raises(shaining.InputError, match="never overwritten"):
        client.filter_log(log, masks, log)
