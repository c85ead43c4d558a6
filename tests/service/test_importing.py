"""Logs as JSON, and a study from its archive."""

import gzip
import json
import sqlite3
import zlib
from contextlib import closing
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shaining
from shaining.analyses.tables.stored import STORED
from shaining.archive import write_archive
from shaining.archive.foreign import read_archive
from shaining.errors import InputError, LimitError
from shaining.files.options import ReadLimits
from shaining.generators.recipes import ProcessRecipe
from shaining.logs import Log
from shaining.specs.kinds import read_spec
from shaining.specs.sample import Sample
from shaining.specs.study import MEASURED, PENDING, Study
from tests.service.inputs import SMALL, TRACES, refused
from tests.service.server import ROOT, until

IMPORT = "/v1/studies/import"


def test_a_log_comes_as_a_json_body_or_file(server, log):
    content = json.dumps({"traces": [list(trace) for trace in TRACES]}).encode()
    form = {"Content-Type": "application/x-www-form-urlencoded"}  # as from `curl -d`
    body = server.post("/v1/logs", content=content, headers=form, params={"name": "mine"})
    assert (body["digest"], body["name"], body["reading"]["format"]) == (log["digest"], "mine", "json")
    assert server.upload(gzip.compress(content), "log.json.gz")["digest"] == log["digest"]
    wrong = {"traces": [["a", None], 3]}
    for sent, pointers in (
        ({"json": wrong}, ["/traces/0/1", "/traces/1"]),
        ({"files": {"file": json.dumps(wrong)}}, ["/file", "/file"]),
    ):
        assert [own["pointer"] for own in server.http.post("/v1/logs", **sent).json()["errors"]] == pointers
    huge = {"variants": [{"activities": ["a"], "count": 10**30}]}
    assert "max_events" in refused(server.http.post("/v1/logs", json=huge), 413)


def archived(study, summaries=None):
    file = BytesIO()
    write_archive(study, file, None, summaries or {})
    return file.getvalue()


def fetched(server, job, folder):
    (folder / "back.zip").write_bytes(server.http.get(f"{job['url']}/archive").content)
    return shaining.load_study(folder / "back.zip")


@pytest.mark.parametrize("which", ["grid", "format_1_generated", "masks", "factors", "stored"])
def test_an_archive_comes_back_whole(server, paper_file, tmp_path, which):
    path = paper_file if which == "grid" else ROOT / f"tests/analyses/{which}.zip"
    if not path.exists():
        log = server.post("/v1/logs", {"traces": [["a", "a", which], ["a", "a", which], ["b"]]})
        request = {
            "masks": {"kind": "masks", "log_id": log["id"], "masks": ["repeats"]},
            "factors": {"factors": {"noise": [0, 0.1]}, "replicates": 2},
            "stored": {"features": {"nusa": [2]}, "generator": {"name": "stored", "log_ids": [log["id"]]}},
        }[which]
        job = server.run("/v1/studies", request | {"miners": ["freely"], "metrics": ["steps"]})
        (path := tmp_path / "own.zip").write_bytes(server.http.get(f"{job['url']}/archive").content)
        for url in (job["url"], f"/v1/logs/{log['id']}"):
            server.http.delete(url)
    with shaining.Client(server.url, api_key="") as client:
        job = dict(client.import_study(path))
    before, after = shaining.load_study(path), fetched(server, job, tmp_path)
    assert job["status"] == "succeeded"
    assert after.sample.logs == before.sample.logs and before.provenance.items() <= after.provenance.items()
    assert_array_equal(after.values, before.values)
    assert_array_equal(after.sample.feature_values, before.sample.feature_values)
    assert_array_equal(after.utilities().n_logs, before.utilities().n_logs)
    if before.spec.input_logs:
        assert after.spec.input_logs == [log["digest"]] == [server.get(f"/v1/logs/{log['digest']}")["id"]]
    else:
        assert after.spec == before.spec


def test_stored_summaries_are_not_believed(server, reference, study):
    forged = {key: own.replace(b"freely", b"forged") for key, own in reference.summaries().items()}
    job = server.upload(archived(reference.study, forged), "forged.zip", IMPORT)
    assert server.items(f"{job['url']}/importance") == server.items(f"{study['url']}/importance")


def test_summaries_are_stored_after_the_answer_though_nobody_asks(server, paper_file):
    job = server.upload(paper_file, url=IMPORT)
    count = "SELECT count(*) FROM summary JOIN job ON job.key = summary.job WHERE job.id = ?"
    with closing(sqlite3.connect(server.data_dir / "shaining.db")) as database:
        # With so few logs, `marginal` stores only that `conditional` answers for it, under each baseline.
        until(lambda: database.execute(count, [job["id"]]).fetchone() == (2 * len(STORED) + 2,))


def test_an_unfinished_study_runs_only_once_it_is_resumed(server, paper_file, tmp_path):
    study = shaining.load_study(paper_file)
    whole = study.values.copy()
    study.values[0], study.states[0] = np.nan, PENDING
    job = server.upload(archived(study), "part.zip", IMPORT)
    assert job["status"] == "cancelled" and server.get(f"{job['url']}/importance")["partial"]
    assert server.ended(server.post(f"{job['url']}/resume"))["status"] == "succeeded"
    assert_array_equal(fetched(server, job, tmp_path).values, whole)


def test_notes_and_the_messages_of_failures_move_with_a_study(server):
    miners = ["freely", "raising"]
    job = server.run(
        "/v1/studies",
        SMALL | {"miners": miners, "features": {"nusa": [1, 2, 99]}, "max_draws": 20, "search_draws": 0},
    )
    moved = server.upload(server.http.get(f"{job['url']}/archive").content, "moved.zip", IMPORT)
    assert moved["notes"] == job["notes"] != []
    assert server.items(f"{moved['url']}/errors") == server.items(f"{job['url']}/errors") != []
    assert server.items(f"{moved['url']}/measurements") == server.items(f"{job['url']}/measurements")


def test_a_study_that_was_saved_before_it_had_logs_makes_them_once_it_is_resumed(server, study):
    spec = read_spec(study["spec"])
    job = server.upload(archived(Study.unmeasured(spec, Sample())), "early.zip", IMPORT)
    assert (job["status"], job["n_logs"], job["spec"]) == ("cancelled", None, study["spec"])
    server.ended(server.post(f"{job['url']}/resume"))
    assert server.items(f"{job['url']}/shapley") == server.items(f"{study['url']}/shapley")
    for change, words in (
        ({"max_draws": 10**15}, "max_draws"),
        ({"generator": {"name": "stored", "log_ids": ["a"]}}, "lacks the uploads"),
    ):
        file = archived(Study.unmeasured(read_spec(study["spec"] | change), Sample()))
        assert words in refused(server.http.post(IMPORT, files={"file": file}), 422)


def test_what_an_earlier_split_miner_had_begun_is_measured_again_on_resuming(server, tmp_path):
    study = shaining.load_study(old := ROOT / "tests/analyses/format_1_generated.zip")
    split = study.spec.labels.index("split")
    study.values[:], study.states[:] = 12345, MEASURED
    study.values[0, split], study.states[0, split] = np.nan, PENDING
    with (
        ZipFile(old) as first,
        ZipFile(BytesIO(archived(study))) as ours,
        ZipFile(file := BytesIO(), "w") as new,
    ):
        for entry in first.namelist():
            new.writestr(entry, (ours if entry in ("values.npy", "states.npy") else first).read(entry))
    job = server.upload(file.getvalue(), "old.zip", IMPORT)
    assert_array_equal(fetched(server, job, tmp_path).values, study.values)
    assert server.ended(server.post(f"{job['url']}/resume"))["status"] == "succeeded"
    kept = fetched(server, job, tmp_path).values == 12345
    assert kept[:, :split].all() and not kept[:, split].any()


def test_only_the_logs_that_a_trusted_archive_has_as_they_are_go_unbuilt(paper_file, tmp_path, monkeypatch):
    monkeypatch.setattr("shaining.archive.foreign._FEW_LOGS", 0)
    study = shaining.load_study(paper_file)
    study.sample.logs[0] = study.sample.logs[0]._replace(source=study.sample.logs[1].source)
    (tmp_path / "s.zip").write_bytes(archived(study))
    with pytest.raises(InputError, match="other traces"):
        read_archive(tmp_path / "s.zip", "s.zip", ReadLimits(), [paper_file])
    monkeypatch.delattr("shaining.archive.foreign.build_log")
    assert read_archive(paper_file, "s.zip", ReadLimits(), [paper_file]).sample.logs


def test_an_archive_that_is_cut_off_is_known_as_one(server, paper_file):
    answer = server.http.post(IMPORT, files={"file": paper_file.read_bytes()[:2000]})
    assert "damaged study archive" in refused(answer, 422)


class Inflating(Log):
    def to_bytes(self):
        return zlib.compress(b" " * 5_000_000)


def recipe(nodes, n_traces):
    return ProcessRecipe(np.array(nodes, "<i2").tobytes(), n_traces, 0).stored("native")


AB = Log.from_traces(["ab"])


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        (AB, InputError, "other traces"),
        (recipe([0], 5), InputError, "other traces"),
        (recipe([0], 10**12), LimitError, "max_events"),
        (recipe([-2, 0, 1], 90_000), LimitError, "max_events"),
        (recipe([-2, 0], 5), InputError, "damaged"),
        (recipe([0], 5)._replace(generator="absent"), InputError, "plug-in"),
        (Log(AB.activities, AB.events, AB.offsets, AB.counts << 62), LimitError, "max_events"),
        (Log(AB.activities, AB.events + 5, AB.offsets, AB.counts), InputError, "damaged"),
        (Inflating(AB.activities, AB.events, AB.offsets, AB.counts), LimitError, "max_unpacked_bytes"),
    ],
    ids=range(9),
)
def test_a_log_must_be_what_it_claims_and_within_the_limits(paper_file, tmp_path, source, error, message):
    study = shaining.load_study(paper_file)
    study.sample.logs[0] = study.sample.logs[0]._replace(source=source)
    (tmp_path / "s.zip").write_bytes(archived(study))
    with pytest.raises(error, match=message):
        read_archive(tmp_path / "s.zip", "s.zip", ReadLimits(max_events=100_000, max_unpacked_bytes=10**6))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        (
            "values.npy",
            lambda own: own.replace(b"'shape': (", b"'shape': (999999,").replace(b" " * 7, b"", 1),
        ),
        ("study.json", lambda own: own.replace(b'"max_players": 2', b'"max_players": 99')),
        ("study.json", lambda own: own.replace(b'"versions": {', b'"versions": {"x": [],')),
        ("study.json", lambda own: own.replace(b'"command": "', b'"command": "\\ud800')),
    ],
)
def test_a_damaged_archive_is_refused_by_its_own_name(server, paper_file, name, change):
    file = BytesIO()
    with ZipFile(paper_file) as old, ZipFile(file, "w") as new:
        for entry in old.namelist():
            new.writestr(entry, change(old.read(entry)) if entry == name else old.read(entry))
    detail = refused(server.http.post(IMPORT, files={"file": ("mine.zip", file.getvalue())}), 422)
    assert detail.startswith("'mine.zip'") and "damaged" in detail
