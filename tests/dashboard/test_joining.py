from playwright.sync_api import expect

from tests.dashboard.browsing import fits_a_phone, press, settle, tab, visit


def test_a_miner_joins_a_shipped_study_and_another_is_removed(page, server):
    visit(page, server, "/studies/paper")
    page.get_by_role("link", name="Add a miner").click()
    press(page, "Estimate")
    expect(page.locator("aside")).to_contain_text("Choose at least one of the miners")
    page.get_by_role("checkbox", name="Split").check()
    press(page, "Estimate")
    expect(page.locator(".wrong")).to_contain_text("Choose another, or change its settings.")
    page.get_by_role("checkbox", name="Split").uncheck()
    page.get_by_role("checkbox", name="freely").check()
    page.get_by_role("checkbox", name="Rare activity frequency").uncheck()
    page.get_by_label("Most logs").fill("15")
    press(page, "Estimate")
    expect(page.locator("aside")).to_contain_text("To be measured: freely.")
    assert fits_a_phone(page)

    press(page, "Start the comparison")
    expect(page.get_by_role("heading", level=1)).to_have_text("freely in paper")
    url = "/v1" + page.url.split("#")[1].split("/differences")[0]
    spec = server.ended({"url": url})["spec"]
    assert (len(spec["features"]), spec["cut"]["n_logs"] <= 15) == (2, True)
    page.reload()
    settle(page)
    expect(page.locator("main")).to_contain_text("on a random sample of paper")

    tab(page, "Setup")
    press(page, "Remove freely")
    press(page, "Delete")
    expect(page.locator(".above")).to_contain_text("2\xa0miners")
    assert server.ended({"url": url})["spec"]["miners"] == spec["miners"][:2]
    server.http.delete(url)
