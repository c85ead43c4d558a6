import pytest

import shaining
from tests.service import plugins
from tests.service.conftest import plugged, plugin_folder, plugins_installed
from tests.service.inputs import SMALL, TRACES
from tests.service.server import InProcessServer

__all__ = ["plugged", "plugin_folder", "plugins_installed"]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with InProcessServer(tmp_path_factory.mktemp("server") / "data", workers=1, warm_up=False) as running:
        yield running
    assert not running.logged("request failed")


@pytest.fixture(scope="session")
def client(server):
    with shaining.Client(server.url, api_key="") as connected:
        yield connected


@pytest.fixture(scope="session")
def log(client, plugin_folder):
    with plugins.installed(plugin_folder):
        return client.upload_log([list(trace) for trace in TRACES], "orders")


@pytest.fixture(scope="session")
def study(client, plugin_folder):
    """Its labels are what a CSV or a query string would mangle."""
    miners = [{"name": "freely", "label": label} for label in ("=1+1;a&b", "NA", " 007 ")]
    with plugins.installed(plugin_folder):
        return client.run_study(SMALL, miners=miners, progress=False)
