from contextlib import ExitStack

import pytest

import shaining
from shaining.metrics import METRICS
from shaining.miners import MINERS
from tests.service import plugins
from tests.service.inputs import SMALL, TRACES, table
from tests.service.server import Server


@pytest.fixture(scope="session")
def plugged(tmp_path_factory):
    """The environment of a server that has the miners and metrics of `plugins`."""
    return {"PYTHONPATH": str(plugins.install(tmp_path_factory.mktemp("plugins")))}


@pytest.fixture(scope="session")
def reference():
    """The study SMALL as the library runs it: unbroken, on one worker, and with no database."""
    parts = {"miners": [plugins.flower], "metrics": [plugins.steps, plugins.weight]}
    try:
        results = shaining.run_study(SMALL | parts, workers=1, progress=False)
        results.summaries()
        return results
    finally:
        for registry, names in ((MINERS, plugins.MINERS), (METRICS, plugins.METRICS)):
            for name in filter(registry.__contains__, names):
                registry.unregister(name)


@pytest.fixture(scope="session")
def paper_file(reference, tmp_path_factory):
    """A small stand-in for the precomputed study."""
    path = tmp_path_factory.mktemp("paper") / "paper.zip"
    shaining.save_study(reference.study, path, summaries=False)
    return path


@pytest.fixture(scope="session")
def server(tmp_path_factory, plugged, paper_file):
    """One server for all tests that neither kill it nor need their own settings."""
    data_dir = tmp_path_factory.mktemp("server") / "data"
    with Server(data_dir, plugged, workers=2, warm_up=False, paper_file=paper_file) as running:
        yield running
    assert not running.logged("request failed")


@pytest.fixture
def launch(tmp_path, plugged, paper_file):
    """Makes servers on this test's own data directory, and stops them at its end."""
    with ExitStack() as stack:

        def make(env=None, **settings):
            settings = {"workers": 2, "warm_up": False, "paper_file": paper_file} | settings
            made = Server(settings.pop("data_dir", tmp_path / "data"), plugged | (env or {}), **settings)
            stack.callback(lambda: made.process and made.stop())
            return made

        yield make


@pytest.fixture(scope="session")
def log(server):
    return server.upload(table(TRACES), "orders.csv")


@pytest.fixture(scope="session")
def study(server):
    return server.run("/v1/studies", SMALL, params={"name": "small"})
