import gc
import os
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.compiling import compile_kernels
from tests.pacing import Gate, stopped_clock

# Hypothesis would fail a test for being slow, which depends on the machine.
UNTIMED = {"deadline": None, "suppress_health_check": [HealthCheck.too_slow]}
settings.register_profile("seeded", derandomize=True, max_examples=50, database=None, **UNTIMED)
settings.load_profile("seeded")


def pytest_configure(config):
    # No test may reach a server or a data folder that the developer has configured.
    for name in [name for name in os.environ if name.startswith("SHAINING_")]:
        if name != "SHAINING_CACHE_DIR":
            del os.environ[name]
    # The other cores run other tests, which the threads of a linear algebra library would only hold up.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    if processes := config.getoption("numprocesses", None):
        from shaining.measuring.warming import kernels_compiled

        if not kernels_compiled():
            print("Compiling the kernels, once after installing.")
            compile_kernels(processes)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries that the tests import stay to the end, so the garbage collector need not search them.

    It also runs less often, since the oracles make millions of short-lived objects.
    """
    gc.disable()
    try:
        return (yield)
    finally:
        gc.collect()
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


def pytest_itemcollected(item):
    """Each test that needs the browser, or the proxy in front of the browser's server, is slow."""
    if {"chromium", "proxy"} & set(getattr(item, "fixturenames", ())):
        item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def pacing_folder(tmp_path_factory):
    os.environ["TEST_PACING"] = str(tmp_path_factory.mktemp("pacing"))


@pytest.fixture(scope="session", autouse=True)
def forked_workers(pacing_folder):
    """Has workers forked (see `tests.forking`), and gives the method that starts a new interpreter."""
    from shaining.execution import Worker
    from tests.forking import Template

    fresh = Worker._start
    with closing(Template()) as template, pytest.MonkeyPatch.context() as patch:
        if sys.platform == "linux":
            patch.setattr(Worker, "_start", lambda worker: template.start_worker(worker))
        yield fresh


@pytest.fixture(autouse=True)
def fresh_workers_if_marked(request, forked_workers, monkeypatch):
    if request.node.get_closest_marker("fresh_workers"):
        monkeypatch.setattr("shaining.execution.Worker._start", forked_workers)


@pytest.fixture
def gate():
    """Counts the calls of the miners `dawdling` and `hanging`, and can hold them up."""
    gate = Gate()
    yield gate
    gate.open()


@pytest.fixture
def clock():
    """Only work that calls `tests.pacing.hang` or `spend` can pass a limit of time."""
    with stopped_clock():
        yield


@pytest.fixture(scope="session")
def shared():
    """The reference logs and tables, which lie beside the checkout and are not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "logs").is_dir():
        pytest.skip("the reference data is absent")
    return folder
