"""The choice between a feature's own effect and the paper's method."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from shaining.games.lattice import format_coalition
from tests.dashboard.browsing import (
    altered,
    card,
    cells,
    fits_a_phone,
    number,
    settle,
    shown,
    tab,
    values,
    visit,
)

STUDY = "/v1/studies/real-life"
OWN, PAPER = "Own effect, other features held equal", "As in the paper"
WHY = "Its effect cannot be told from the others'."


def test_the_other_attribution_is_one_click_away_and_stays_across_views(page, server):
    visit(page, server, "/?attribution=marginal")
    expect(page.get_by_role("radio", name=OWN)).to_be_checked()
    expect(page.locator(".caution")).to_contain_text("other features are held equal")
    assert fits_a_phone(page)
    page.get_by_role("link", name="See it as in the paper").click()
    expect(page.locator(".caution")).to_contain_text("as in the paper, a feature can look good")
    tab(page, "Importance")
    expect(page.get_by_role("radio", name=PAPER)).to_be_checked()
    for name, method in ((PAPER, "conditional"), (OWN, "marginal")):
        page.get_by_role("radio", name=name).check()
        expect(page.locator(".caution a").first).not_to_have_attribute("href", re.compile(method))
        settle(page)
        rows = server.items(f"{STUDY}/importance", miner="split", metric="precision", attribution=method)
        sizes = values(card(page, "Split").locator(".rows"))
        assert list(sizes.values()) == [shown(row["mean_abs_shapley"]) for row in rows]


def test_a_game_adds_up_to_its_adjusted_utility_which_stands_beside_the_measured_one(page, server):
    chosen = {"miner": "split", "metric": "precision", "attribution": "marginal"}
    game = format_coalition(server.get(f"{STUDY}/shapley", limit=1, **chosen)["items"][0]["game"])
    visit(page, server, f"/studies/real-life/game?{urlencode(chosen | {'game': game})}")
    empty, *_, whole = server.items(f"{STUDY}/utilities", game=game, **chosen)
    start, *steps, end = values(card(page, "Split").locator(".rows")).values()
    assert (start, end) == (shown(empty["adjusted_value"]), shown(whole["adjusted_value"]))
    assert start + sum(steps) == pytest.approx(end, abs=0.002)
    adjusted, measured = cells(page, "Coalitions")[-1][-1].splitlines()[:2]
    assert number(adjusted) == shown(whole["adjusted_value"])
    assert number(measured.removeprefix("measured ")) == shown(whole["value"])


def test_an_entangled_feature_has_words_in_place_of_its_numbers(page, server):
    numbers = "share", "mean_shapley", "mean_abs_shapley", "shapley_value", "mean_interaction", "rho"

    def entangle(answer):
        for row in answer["items"]:
            if "detour_share" in (row["feature"], row.get("other_feature")):
                row |= {key: None for key in (*numbers, "ci_low", "ci_high", "trend") if key in row}
                row |= {"note": WHY, "effect": "entangled", "leads": False}

    altered(page, re.compile(r"/(importance|effects|findings|correlations|interactions|shapley)\?"), entangle)
    for view in ("overview", "importance", "interactions"):
        visit(page, server, f"/studies/real-life/{view}?miner=split&attribution=marginal")
        for line in page.locator(".line", has_text=re.compile("detours", re.I)).all():
            expect(line.locator(".value .term")).to_have_attribute("data-tip", WHY)
            expect(line.locator(".mark")).to_have_count(0)
        expect(page.locator(".line .value", has_text="entangled").first).to_be_visible()
    tab(page, "Effects")
    expect(card(page, "Detours")).to_contain_text(WHY)
    expect(card(page, "Detours").locator(".plot")).to_have_count(0)
    tab(page, "Games")
    page.locator("a.game", has_text="entangled").first.click()
    expect(page.locator(".line", has_text="Detours")).to_contain_text("entangled")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"share": None, "effect": "entangled"}, "The entangled features together have"),
        ({"effect": "entangled"}, "has the largest share, but its effect cannot be told"),
        ({"own_lead": False}, "does not clearly lead with the other features held equal"),
    ],
)
def test_the_overview_says_why_the_largest_share_does_not_lead(page, server, changes, said):
    def without_leader(answer):
        rows = [row for row in answer["items"] if row["metric"] == "precision"]
        rows[0] |= changes | {"leads": False, "trend": None, "note": WHY}
        answer["items"].sort(key=lambda row: row["share"] is None)

    altered(page, re.compile(r"/(importance|findings)\?"), without_leader)
    visit(page, server, "/studies/real-life/overview?miner=split&attribution=marginal")
    expect(card(page, "Split").locator(".finding")).to_contain_text(said)
