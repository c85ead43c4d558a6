import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import shaining
from tests.dashboard.browsing import LAPTOP, REAL_LIFE_SPEC, SPEC, VALIDATION
from tests.service import plugins
from tests.service.server import Server


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or pytest.skip("there is no chromium on the PATH")


# Playwright runs an event loop while it is open, which other tests must not find.
@pytest.fixture(scope="module")
def browser(chromium):
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def server(chromium, tmp_path_factory):
    """With small studies in the place of the precomputed ones."""
    folder = tmp_path_factory.mktemp("dashboard")
    shaining.save_study(shaining.run_study(SPEC, workers=1, progress=False).study, folder / "paper.zip")
    real_life = shaining.run_study(REAL_LIFE_SPEC, workers=1, progress=False).study
    real_life.validation = VALIDATION
    shaining.save_study(real_life, folder / "real-life.zip")
    files = {"paper_file": folder / "paper.zip", "real_life_file": folder / "real-life.zip"}
    env = {"PYTHONPATH": str(plugins.install(folder / "plugins"))}
    with Server(folder / "data", env, workers=1, warm_up=False, **files) as running:
        yield running


@pytest.fixture
def page(browser):
    """Fails its test on a script error, a breach of the content policy, or a name that became markup."""
    faults = []

    def note(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with browser.new_context(viewport=LAPTOP, reduced_motion="reduce") as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", note)
        yield page
        assert page.locator("x-evil").count() == 0
    assert faults == []
