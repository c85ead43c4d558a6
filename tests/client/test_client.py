"""The client against a real server, with the library as the second route."""

import io
import json
import re
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

import shaining
from shaining import client as types
from shaining.analyses import ANALYSES
from shaining.client import JobFailed, Refused, connection, tables
from shaining.client.client import DryRun, FeatureSelection
from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py
from shaining.progress import Bars
from tests.service.inputs import PNML, POOLS, SMALL, TRACES, UTILITIES, random_traces, table
from tests.service.server import ROOT

LOG = Log.from_traces(TRACES)


def test_importing_the_client_loads_nothing_heavy():
    script = "import shaining, sys; shaining.Client('http://localhost'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "httpx" in loaded.split()
    assert not {"pm4py", "numba", "pandas", "scipy", "app", "fastapi"} & set(loaded.split())


def test_the_types_have_the_fields_that_the_api_declares():
    schemas = json.loads((ROOT / "openapi.json").read_text())["components"]["schemas"]
    own = {"LogInfo": types.RemoteLog, "ModelInfo": types.RemoteModel, "Study": types.RemoteStudy}
    own |= {"Evaluation": types.Evaluation, "Extraction": types.Extraction, "DryRun": DryRun}
    for name, kind in (own | {"FeatureSelection": FeatureSelection}).items():
        assert set(kind.model_fields) == set(schemas[name]["properties"]), name


def test_every_form_of_a_log_has_the_same_digest(client, tmp_path):
    (path := tmp_path / "ö 1.csv").write_bytes(table(TRACES))
    for source in (path, str(path), pd.read_csv(path), to_pm4py(LOG), LOG):
        assert client.upload_log(source).digest == LOG.id
    assert client.upload_log(path).name == "ö 1.csv"


def test_unusual_names_and_empty_traces_arrive_as_the_library_reads_them(client):
    traces = [["NA", "a,b", '<"&>'], [], ["=1", "x\ny", "日本", "042"]]
    assert client.upload_log(traces).digest == shaining.read_log(traces).id


def test_reading_options_apply_to_a_file_and_to_a_frame(client, tmp_path):
    frame = pd.DataFrame({"x": [1, 1, 2], "y": ["a", "b", "a"]})
    frame.to_csv(path := tmp_path / "log.csv", index=False)
    for source in (path, frame):
        assert client.upload_log(source, case_column="x", activity_column="y").cases == 2
        with pytest.raises(shaining.InputError, match="case_colum"):
            client.upload_log(source, case_colum="x")
    with pytest.raises(shaining.InputError, match="No such file"):
        client.upload_log(tmp_path / "absent.csv")


def test_a_log_gives_its_variants_features_and_file(client, log, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "PAGE_ROWS", 4)
    variants = log.list_variants()
    assert Log.from_variants(zip(variants["activities"], variants["count"], strict=True)) == LOG
    assert log.features() == shaining.compute_features(LOG)
    assert log.features("nusa") == {"n_unique_start_activities": 2}
    assert log.start_extraction("nusa").wait(False).features == {"n_unique_start_activities": 2}
    assert client.extraction(client.extractions()["id"][0]).log_id == log.id
    assert shaining.read_log(log.download(tmp_path / "new" / "log.xes")) == LOG


def test_a_slow_feature_runs_as_a_job(log):
    assert log.features(["trace_len_max", "nusa"], progress=False)["trace_len_max"] == 10


def test_a_deleted_log_is_not_found(client):
    log = client.upload_log([["gone"]])
    assert log.id in set(client.logs()["id"])
    log.delete()
    for id in (log.id, "..", "", "a/b?c"):
        with pytest.raises(Refused) as caught:
            client.log(id)
        assert caught.value.status == 404


def test_an_evaluation_is_the_librarys(client, log, tmp_path):
    (path := tmp_path / "ab.pnml").write_bytes(PNML)
    request = {"miners": ["split", "inductive"], "metrics": ["size", "cfc"], "progress": False}
    local = shaining.evaluate(LOG, models=[path], workers=1, **request)
    remote = client.evaluate(log, models=[path], **request)
    pd.testing.assert_frame_equal(remote.drop(columns="model_id"), local.drop(columns="model"))
    again = client.evaluate(log, models={"drawn": local["model"]["split"]}, metrics="size", progress=False)
    assert again["size"]["drawn"] == local["size"]["split"]
    model = client.model(remote["model_id"]["ab.pnml"])
    assert b"<pnml" in model.file()
    assert "ab.pnml" in set(client.models()["name"])
    assert client.evaluation(client.evaluations(log_id=log.id)["id"][0]).status == "succeeded"


@pytest.mark.parametrize("page_rows", [10_000, 7])
def test_each_table_is_the_librarys_frame(study, page_rows, monkeypatch):
    for module in (connection, tables):
        monkeypatch.setattr(module, "PAGE_ROWS", page_rows)
    results = study.load()
    for name in ANALYSES:
        remote, local = getattr(study, name)(), results.table(name)
        pd.testing.assert_frame_equal(remote, local, check_exact=True, obj=name)
        assert remote.attrs == local.attrs
    for filters in ({"miner": "=1+1;a&b", "coalition": {"nusa": 2}}, {"coalition": {}, "metric": None}):
        assert len(study.utilities(**filters))
        pd.testing.assert_frame_equal(study.utilities(**filters), results.utilities(**filters))
    assert study.lookup({"nusa": np.int64(2), "tlv": np.nan}) == results.lookup({"nusa": 2, "tlv": None})
    with pytest.raises(Refused, match="minr"):
        study.importance(minr="NA")


def test_a_study_gives_its_files(study, log, tmp_path):
    assert study.figure(study.figures()["name"][0], "png", metric="steps").startswith(b"\x89PNG")
    assert len(pd.read_csv(study.download_table("shapley", tmp_path / "s.csv"))) == len(study.shapley())
    assert len(zipfile.ZipFile(study.download_logs(tmp_path / "logs.zip")).namelist()) == study.n_logs
    assert study.lookup(log).matched[0].value == 2
    assert list(study.errors().columns) == ["log_id", "miner", "error"]


def test_an_external_miner_posts_models_and_numbers(study, tmp_path):
    copy = study.clone("copy").add_miners({"name": "mine", "external": True}).wait(False)
    first, second = copy.logs()["log_id"][:2]
    (path := tmp_path / "model.xml").write_bytes(POOLS)
    copy.post_models("mine", {first: path}, pool="Desk").wait(False)
    copy.post_results("mine", [{"log_id": second, "metrics": {"steps": np.float32(3)}}]).wait(False)
    found = copy.measurements(miner="mine", metric="steps").set_index("log_id")["value"]
    assert (found[first], found[second]) == (len(shaining.read_model(path, pool="Desk").net.transitions), 3)


def test_a_job_can_be_left_cancelled_resumed_and_deleted(client, log):
    job, steps = client.start_evaluation(log, "hanging", metrics="steps", name="a\u2028b"), []
    assert next(job.events()).name == "a\u2028b"
    with pytest.raises(TimeoutError, match="goes on"):
        job.wait(steps.append, timeout=0.3)
    with pytest.raises(types.ApiError, match="no scores yet"):
        job.scores()
    with pytest.raises(JobFailed, match="was cancelled"):
        job.cancel().wait(False)
    assert job.resume().status in ("queued", "running")
    job.delete()
    assert job.id not in set(client.evaluations()["id"])


def test_an_interrupt_cancels_a_call_that_waits(client, log):
    def interrupt(step):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.evaluate(log, "hanging", metrics="steps", progress=interrupt, name="interrupted")
    assert "interrupted" in set(client.evaluations("cancelled")["name"])


def test_waiting_draws_a_bar_that_ends_full(client, capsys, gate, monkeypatch):
    draw = Bars.__call__

    def drawing(bars, step):
        draw(bars, step)
        if step.stage == "measuring":
            gate.open()

    # A stage that begins and ends between two polls gets no bar, so this one lasts until it has been seen.
    gate.close()
    monkeypatch.setattr(Bars, "__call__", drawing)
    client.run_study(SMALL, miners="dawdling", base_sample=4, replicates=1)
    assert re.search(r"measuring: 100%.* (\d+)/\1 \[.* left\]", capsys.readouterr().err)


def test_a_plan_takes_arrays_and_files_and_starts_nothing(client, tmp_path):
    before = len(client.studies())
    assert client.plan(features={"nusa": range(1, 4), "tlv": np.linspace(0, 9, 4)}).coalitions == 3 + 4 + 12
    (path := tmp_path / "spec.json").write_text(json.dumps(SMALL))
    assert client.plan(path, seed=3).spec.seed == 3
    (first,), (again,) = (client.plan(SMALL, logs=[LOG]).spec.generator.log_ids for _ in range(2))
    assert first == again != client.upload_log(LOG).id
    assert client.log(first).digest == LOG.id
    assert len(client.studies()) == before
    with pytest.raises(shaining.InputError, match="never code"):
        client.plan("quick", miners=[len])


def test_tables_are_imported_from_frames(client, study):
    imported = client.import_study(pd.read_csv(io.BytesIO(UTILITIES)))
    assert list(imported.shapley()["shapley_value"]) == [0.375, 0.625]
    again = client.import_study(study.utilities())
    assert list(again.shapley()["shapley_value"]) == pytest.approx(list(study.shapley()["shapley_value"]))


def test_features_are_selected_alike_from_logs_and_from_their_table(client):
    logs, names = [Log.from_traces(random_traces(seed, 8)) for seed in range(6)], ["aq1", "nusa", "tlv"]
    frame = pd.DataFrame([shaining.compute_features(log, names) for log in logs])
    from_logs = client.select_features(logs=logs, features=names, steps=3)
    assert len(from_logs.items) == 3
    assert from_logs == client.select_features(frame, steps=3)


def test_a_server_describes_itself(client, tmp_path):
    assert client.health()["version"] == shaining.__version__
    assert client.ready()
    assert "shaining_workers 1" in client.prometheus()
    assert client.catalogue("miners")["default"]["inductive"]
    with tarfile.open(client.download_source(tmp_path / "source.tgz")) as source:
        assert any(name.endswith("client/client.py") for name in source.getnames())
