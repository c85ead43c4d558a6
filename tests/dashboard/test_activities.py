from playwright.sync_api import expect

from tests.dashboard.browsing import MARKUP, card, fits_a_phone, press, saved_rows, shown, tab, values, visit
from tests.service.inputs import table


def test_the_activities_are_named_and_the_miners_compared_without_them(page, server):
    orderly, strays = list("abcd"), [[*"abcd"[:at], MARKUP, *"abcd"[at:]] for at in range(5)]
    log = server.upload(table([orderly] * 5 + strays))
    visit(page, server, f"/logs/{log['id']}/explain")
    press(page, "Name the activities")
    chart = card(page, "Directly-follows, all cases")
    expect(chart.locator(".finding")).to_contain_text(f"“{MARKUP}” costs the most precision")

    rows = [row for row in saved_rows(page) if row["miner"] != "inductive"]
    drawn = values(chart.locator(".rows").first)
    assert list(drawn.items()) == [(row["feature"], shown(float(row["shapley_value"]))) for row in rows]
    expect(chart.locator(".line").first).to_contain_text(f"dropped alone: +{float(rows[0]['alone']):.3f}")
    assert fits_a_phone(page)

    tab(page, "Feasibility")
    tab(page, "Setup")
    expect(page.locator("main")).to_contain_text("We measured 31 of")
    tab(page, "Activities")
    chart.get_by_role("button", name="Compare the miners").click()
    page.wait_for_url("**/compare?run=*")
    (run,) = server.items("/v1/evaluations", log_id=log["id"])
    assert run["request"]["masks"] == {"drop_activities": [MARKUP]}
