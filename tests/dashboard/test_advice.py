import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import (
    MARKUP,
    card,
    cells,
    fits_a_phone,
    number,
    press,
    saved,
    settle,
    values,
    visit,
)
from tests.service.inputs import TRACES, table


def test_advice_leads_from_a_sentence_to_a_model_and_its_alternatives(page, server):
    log = server.upload(table([*TRACES, [MARKUP, *"abcd"]]), "orders.csv")
    visit(page, server, f"/logs/{log['id']}")
    page.get_by_role("link", name="Next: get advice").click()
    page.get_by_text("Miners and filters to try").click()
    for name in ("ILP", "Split", "Inductive infrequent", "Rare pairs", "Rare ends", "Rare starts"):
        page.get_by_role("checkbox", name=name, exact=True).uncheck()
    page.get_by_text("Activities to model").click()
    page.get_by_role("checkbox", name=f"Activity {MARKUP}", exact=True).uncheck()
    page.get_by_text("Activities that the model must have").click()
    page.get_by_role("checkbox", name="Require b", exact=True).check()
    assert fits_a_phone(page)
    press(page, "Get advice")
    expect(page.get_by_role("img", name="The process model of")).to_be_visible()
    (run,) = server.items("/v1/advice", log_id=log["id"])
    assert "rare_pairs" not in run["request"]["masks"]
    assert run["request"]["require_activities"] == ["b"] and run["best"]["masks"]["drop_activities"] == [
        MARKUP
    ]
    expect(page.locator(".answer h3")).to_have_text(run["sentence"])
    expect(page.locator(".answer")).to_contain_text(run["sought"])
    assert all(
        name in card(page, "What the model leaves out").inner_text()
        for name in run["best"]["missing_activities"]
    )
    drawn = list(values(card(page, "What each change adds to the score")).values())
    shares = [change["share"] for change in run["gain"]]
    assert drawn == pytest.approx(
        [run["default"]["score"], *sorted(shares, key=abs, reverse=True), run["best"]["score"]], abs=0.001
    )
    rows = cells(page, "Alternatives")[1:]
    offered = [run["best"], *run["alternatives"]]
    assert [number(row[-1]) for row in rows] == pytest.approx(
        [c["unseen"]["score"] for c in offered], abs=0.001
    )
    page.get_by_text("The whole Pareto front").click()
    scores = [number(row[-1]) for row in cells(page, "Pareto front")[1:]]
    assert scores == pytest.approx([c["score"] for c in run["front"]], abs=0.001)
    assert fits_a_phone(page)

    other = run["alternatives"][-1]
    page.get_by_role("region", name="Alternatives").get_by_role("link").last.click()
    expect(page.get_by_role("heading", name=other["description"], exact=True)).to_be_visible()
    settle(page)
    expect(page.get_by_role("link", name="Download PNML")).to_have_attribute(
        "download", re.compile(rf"-\d{{4}}-\d\d-\d\d-\d{{6}}-.*-choice-{len(rows)}\.pnml$")
    )
    assert saved(page, "PNML") == server.http.get(f"/v1/models/{other['model_id']}/file").content
