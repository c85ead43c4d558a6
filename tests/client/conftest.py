import os

import pytest

import shaining
from benchmarks.synthetic import synthetic_study
from shaining.archive import PAPER
from tests.service import plugins
from tests.service.inputs import SMALL, TRACES
from tests.service.server import ROOT, Server


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """No test may reach a server that the developer has configured."""
    for name in ("SERVER", "API_KEY", "API_KEYS", "WORKERS", "DATA_DIR", "DASK_SCHEDULER", "HOST"):
        monkeypatch.delenv(f"SHAINING_{name}", raising=False)


@pytest.fixture(scope="session")
def plugged(tmp_path_factory):
    return {"PYTHONPATH": f"{plugins.install(tmp_path_factory.mktemp('plugins'))}{os.pathsep}{ROOT}"}


@pytest.fixture(scope="session")
def server(tmp_path_factory, plugged):
    folder, settings = tmp_path_factory.mktemp("server"), {"workers": 1, "warm_up": False}
    if not PAPER.exists():
        settings["paper_file"] = folder / "paper.zip"
        stand_in = synthetic_study({"n_unique_start_activities": [1, 2], "trace_len_variance": [2, 10]})
        shaining.save_study(stand_in, settings["paper_file"], summaries=False)
    with Server(folder / "data", plugged, **settings) as running:
        yield running
    assert not running.logged("request failed")


@pytest.fixture(scope="session")
def client(server):
    with shaining.Client(server.url, api_key="") as connected:
        yield connected


@pytest.fixture(scope="session")
def log(client):
    return client.upload_log([list(trace) for trace in TRACES], "orders")


@pytest.fixture(scope="session")
def study(client):
    """Its labels are what a CSV or a query string would mangle."""
    miners = [{"name": "flower", "label": label} for label in ("=1+1;a&b", "NA", " 007 ")]
    return client.run_study(SMALL, miners=miners, progress=False)
