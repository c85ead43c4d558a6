import re

from playwright.sync_api import expect

from tests.dashboard.browsing import fits_a_phone, press, settle, tab, visit


def test_the_form_starts_a_study_of_factors_whose_pages_speak_of_causes(page, server):
    visit(page, server, "/studies/new")
    page.get_by_role("radio", name="Factors").check()
    rows = page.get_by_role("group", name="A factor")
    expect(rows.first).to_contain_text("The share of cases that are recorded with a deviation")
    rows.first.get_by_label("Values").fill("0, 50")
    expect(page.locator("aside")).to_contain_text("Write 5 % as 0.05")
    rows.first.get_by_label("Values").fill("0.5")
    page.get_by_role("button", name="Remove this factor").last.click()
    rows.last.get_by_label("Factor", exact=True).select_option("inductive-infrequent.noise")
    expect(page.get_by_role("checkbox", name="Inductive infrequent", exact=True)).to_be_checked()
    for name in ("Inductive", "ILP", "Split"):
        page.get_by_role("checkbox", name=name, exact=True).uncheck()
    page.get_by_role("checkbox", name="True fitness", exact=True).check()
    page.get_by_text("More settings").click()
    page.get_by_label("Processes").fill("3")
    page.get_by_label("Most activities").fill("6")
    expect(page.locator("aside dd").last).to_have_text("≈ 24")
    assert fits_a_phone(page)

    press(page, "Start the study")
    expect(page.locator(".tabs")).to_be_visible()
    expect(page.locator("footer")).to_contain_text("The results are causes", use_inner_text=True)
    url = "/v1" + page.url.partition("#")[2]
    spec = server.ended(server.get(url))["spec"]
    assert spec["features"] == {"noise": [0.5], "inductive-infrequent.noise": [0.1, 0.2, 0.4]}
    assert spec["generator"]["activities"] == [5, 6]
    page.reload()
    settle(page)
    for name in page.locator(".tabs a").all_inner_texts():
        tab(page, name)
        assert not re.search("(?i)feature|noise alone|(than|from) noise", page.locator("main").inner_text())
    for name in ("Overview", "Effects", "Correlations", "Portfolio", "Setup", "Games"):
        tab(page, name)
        expect(page.locator("main")).to_contain_text("Inductive infrequent: noise")
        assert not re.search("feature|association", page.locator("body").inner_text(), re.IGNORECASE)

    page.locator("a.game").last.click()
    press(page, "See models")
    expect(page).to_have_url(re.compile("compare"))
    expect(page.locator("footer")).to_contain_text("association", use_inner_text=True)
    evaluation = server.get("/v1/evaluations/" + re.search(r"run=(\w+)", page.url)[1])
    assert evaluation["request"]["miners"][0]["params"] == {"noise": 0.4}
