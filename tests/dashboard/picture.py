"""Renews the picture of the first screen in the docs: python -m tests.dashboard.picture"""

import shutil
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

from tests.dashboard.browsing import LAPTOP, visit
from tests.service.server import ROOT, Server

_MARGIN = 12


def main():
    expect.set_options(timeout=120_000)
    with (
        TemporaryDirectory() as folder,
        Server(folder, workers=1, warm_up=False) as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=LAPTOP, device_scale_factor=1.5)
        visit(page, server, "/")
        evidence = page.locator(".cards.small").bounding_box()
        clip = {
            "x": 0,
            "y": 0,
            "width": LAPTOP["width"],
            "height": evidence["y"] + evidence["height"] + _MARGIN,
        }
        page.screenshot(path=ROOT / "docs" / "dashboard.png", full_page=True, clip=clip)


if __name__ == "__main__":
    main()
