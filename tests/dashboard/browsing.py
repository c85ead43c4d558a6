"""How the dashboard's tests open pages and read them."""

import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
# Were it markup, the page would have an element of this name.
MARKUP = "<x-evil onclick=alert(1)>&amp;</x-evil>"
SPEC = {
    "features": {"nusa": [1, 2, 3], "tlv": [2, 6, 10], "aq1": [5, 15, 25]},
    "max_players": 2,
    "miners": ["inductive", "split"],
    "metrics": ["fitness", "precision", "size"],
    "generator": {"traces": [10, 40], "activities": [5, 8]},
    "base_sample": 30,
    "replicates": 2,
    "max_draws": 2000,
    "search_draws": 0,
}
REAL_LIFE_SPEC = {
    "features": {
        "n_unique_activities": {"edges": [None, 5, 8, None], "values": [4, 6, 9]},
        "detour_share": {"edges": [None, 0.05, 0.15, 1], "values": [0.02, 0.1, 0.2]},
    },
    "miners": ["inductive", "split"],
    "generator": {"name": "realistic", "traces": [20, 60], "activities": [3, 10]},
    "base_sample": 80,
    "max_draws": 300,
    "search_draws": 0,
}
_LARGE_PRINT = """all => all.map(element =>
    [...element.childNodes].filter(n => !n.matches?.(".badge, small")).map(n => n.textContent).join(""))"""
_COLUMNS = "log", "held_back", "metric", "measured", "expected", "low", "high", "cause"
VALIDATION = [
    dict(zip(_COLUMNS, row, strict=True), miner="split", n_activities=12)
    for row in [
        ("near", True, "precision", 0.5, 0.6, 0.4, 0.7, None),
        ("far", True, "precision", 0.2, 0.5, 0.3, 0.8, None),
        ("seen", False, "precision", 0.9, 0.85, 0.8, 1, None),
        (MARKUP, True, "precision", None, None, None, None, "out_of_range"),
        ("slow", False, "precision", None, 0.5, 0.4, 0.6, "timeout"),
        ("near", True, "size", 40, 50, 30, 90, None),
    ]
]


def visit(page, server, fragment):
    """Load the page afresh, as a bookmark does."""
    page.goto("about:blank")
    page.goto(f"{server.url}/#{fragment}")
    settle(page)


def settle(page):
    expect(page.locator("main[aria-busy=false]")).to_be_visible()
    expect(page.locator(".loading")).to_have_count(0)


def tab(page, name):
    page.locator(".tabs").get_by_role("link", name=name).click()
    expect(page.locator(".tabs [aria-current]")).to_have_text(name)
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=title, exact=True)).first


def number(text):
    return float(text.replace("−", "-").replace(",", "").replace("%", "").replace("★", ""))


def values(chart):
    """Of a chart of rows, by label. Both are read without their badges and small print."""
    labels, texts = (
        chart.locator(f".line .{part}").evaluate_all(_LARGE_PRINT) for part in ("label", "value")
    )
    return {label.strip(): number(text) for label, text in zip(labels, texts, strict=True)}


def shown(value):
    return pytest.approx(value, rel=0.006, abs=1e-12)


def altered(page, pattern, change):
    """From now on, the page gets these answers as `change` leaves them."""

    def answer(route):
        body = route.fetch().json()
        change(body)
        route.fulfill(json=body)

    page.route(pattern, answer)


def cells(page, name):
    rows = page.get_by_role("region", name=name, exact=True).locator("tr").all_inner_texts()
    return [[cell.strip() for cell in row.split("\t")] for row in rows]


def saved(page, label):
    with page.expect_download() as started:
        page.get_by_role("link", name=f"Download {label}", exact=True).first.click()
    return Path(started.value.path()).read_bytes()


def saved_rows(page):
    return list(csv.DictReader(saved(page, "CSV").decode("utf-8-sig").splitlines()))


def as_file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def choose_file(page, button, name, content):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(as_file(name, content))


def drop(page, contents):
    files = page.evaluate_handle(
        """all => { const t = new DataTransfer();
            for (const [name, text] of all) t.items.add(new File([text], name)); return t }""",
        [[name, content.decode()] for name, content in contents.items()],
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": files})


def fits_a_phone(page):
    page.set_viewport_size(PHONE)
    fits = page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    page.set_viewport_size(LAPTOP)
    return fits
