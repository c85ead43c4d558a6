import re
from pathlib import Path

from playwright.sync_api import expect

from shaining.analyses.names import COLOURS, player_names
from shaining.specs.kinds import read_spec
from tests.dashboard.browsing import (
    altered,
    card,
    fits_a_phone,
    press,
    saved,
    settle,
    shown,
    tab,
    values,
    visit,
)

PAPER = "/v1/studies/paper"
PAIR = {"miner": "split", "versus": "inductive", "metric": "precision"}


def test_versus_makes_each_view_about_the_difference(page, server):
    visit(page, server, "/studies/paper/differences?miner=inductive&versus=split")
    page.get_by_label("Miner", exact=True).select_option("split")
    pair = card(page, "Split minus Inductive")
    expect(pair).to_be_visible()
    (row,) = server.items(f"{PAPER}/differences", **PAIR)
    assert values(pair.locator(".rows").first) == {"All logs": shown(row["mean_difference"])}
    assert saved(page, "LaTeX").count(b"Split minus Inductive") == 1
    assert fits_a_phone(page)

    tab(page, "Importance")
    sizes = [row["mean_abs_shapley"] for row in server.items(f"{PAPER}/importance", **PAIR)]
    assert list(values(card(page, "Split minus Inductive")).values()) == shown(sizes)
    for title in ("Ranking", "Portfolio", "Games"):
        tab(page, title)
        expect(page.locator(".notes").first).to_contain_text("Split minus Inductive")
    page.locator(".game").first.click()
    expect(card(page, "Split minus Inductive")).to_contain_text("With all of them")


def test_the_trend_of_a_difference_names_the_miner_that_it_favours(page, server):
    def rising(answer):
        for row in answer["items"]:
            row.update(rho=0.9, trend="rises", leads=True)

    altered(page, "**/findings?*", rising)
    for metric, favoured in (("precision", "Split"), ("size", "Inductive")):
        visit(page, server, f"/studies/paper?metric={metric}&miner=split&versus=inductive")
        expect(page.locator(".finding")).to_contain_text(f"more favours {favoured}.")


def test_a_figure_is_saved_as_pdf_in_the_size_that_is_asked(page, server):
    visit(page, server, "/studies/paper/differences")
    press(page, "PDF…")
    page.get_by_label("Width in inches").fill("1")
    press(page, "Download PDF")
    expect(page.get_by_role("dialog")).to_contain_text("needs a width")
    page.get_by_label("Width in inches").fill("5")
    with page.expect_download() as started:
        press(page, "Download PDF")
    assert re.search(rb"/MediaBox \[ 0 0 360 ", Path(started.value.path()).read_bytes())
    tab(page, "Setup")
    expect(card(page, "The method, for a paper")).to_contain_text("seed 0")


def test_the_page_has_the_colours_and_the_names_of_bins_that_the_figures_have(page, server):
    visit(page, server, "/studies/real-life/differences?feature=detour_share")
    settle(page)
    spec = read_spec(server.get("/v1/studies/real-life")["spec"])
    labels = [label.replace("\xa0", " ") for label in values(page.locator(".rows").first)]
    assert labels == list(player_names("detour_share", spec).values())
    red, green, blue = bytes.fromhex(COLOURS["series-0"][0][1:])
    expect(page.locator("h3 .swatch")).to_have_css("background-color", f"rgb({red}, {green}, {blue})")
