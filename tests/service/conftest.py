import os
from contextlib import ExitStack

import pytest

import shaining
from tests.service import plugins
from tests.service.inputs import SMALL, TRACES, table
from tests.service.server import ROOT, InProcessServer, Server


@pytest.fixture(scope="session")
def plugin_folder(tmp_path_factory):
    return plugins.install(tmp_path_factory.mktemp("plugins"))


@pytest.fixture(scope="module", autouse=True)
def plugins_installed(plugin_folder):
    """The servers in this process have the miners and metrics of `plugins`. Other tests do not see them."""
    with plugins.installed(plugin_folder):
        yield


@pytest.fixture(scope="session")
def plugged(plugin_folder):
    """The environment in which another process has them."""
    return {"PYTHONPATH": f"{plugin_folder}{os.pathsep}{ROOT}"}


@pytest.fixture(scope="session")
def reference(plugin_folder):
    """The study SMALL as the library runs it: unbroken, on one worker, and with no database."""
    with plugins.installed(plugin_folder):
        results = shaining.run_study(SMALL, workers=1, progress=False)
        results.summaries()
        return results


@pytest.fixture(scope="session")
def paper_file(reference, tmp_path_factory):
    """A small stand-in for the precomputed study."""
    path = tmp_path_factory.mktemp("paper") / "paper.zip"
    shaining.save_study(reference.study, path, summaries=False)
    return path


@pytest.fixture(scope="session")
def server(tmp_path_factory, paper_file):
    """One server for all tests that need neither their own settings nor a process of its own."""
    data_dir = tmp_path_factory.mktemp("server") / "data"
    with InProcessServer(data_dir, workers=2, warm_up=False, paper_file=paper_file) as running:
        yield running
    assert not running.logged("request failed")


@pytest.fixture
def usual_settings(tmp_path, paper_file):
    return {"data_dir": tmp_path / "data", "workers": 2, "warm_up": False, "paper_file": paper_file}


@pytest.fixture
def launch(usual_settings):
    """Makes servers in this process on this test's own data directory, and stops them at its end."""
    with ExitStack() as stack:
        yield lambda **settings: stack.push(InProcessServer(**usual_settings | settings))


@pytest.fixture
def launch_process(usual_settings, plugged):
    """Like `launch`, for a test of the server's process: its signals, output, memory, limits or workers."""
    with ExitStack() as stack:
        yield lambda env=None, **settings: stack.push(
            Server(env=plugged | (env or {}), **usual_settings | settings)
        )


@pytest.fixture(scope="session")
def log(server, plugin_folder):
    # This runs before `plugins_installed`, and the worker that it starts serves later tests.
    with plugins.installed(plugin_folder):
        return server.upload(table(TRACES), "orders.csv")


@pytest.fixture(scope="session")
def study(server, plugin_folder):
    with plugins.installed(plugin_folder):
        return server.run("/v1/studies", SMALL, params={"name": "small"})
