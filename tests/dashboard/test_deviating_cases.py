from playwright.sync_api import expect

from shaining.models.files import write_bpmn
from tests.dashboard.browsing import MARKUP, as_file, fits_a_phone, press, tab, visit
from tests.dashboard.test_filtering import downloaded
from tests.library.test_deviations import MODEL, TRACES
from tests.service.inputs import table

ODD = f"{MARKUP}, x"
ORIGINAL = table([[name.replace("x", ODD) for name in trace] for trace in TRACES])


def test_an_uploaded_model_leads_to_activities_variants_and_cases(page, server):
    visit(page, server, f"/logs/{server.upload(ORIGINAL, 'orders.csv')['id']}")
    tab(page, "Deviations")
    page.get_by_label("A model of your own").set_input_files(as_file("orders.bpmn", write_bpmn(MODEL)))
    press(page, "Show deviations")
    expect(page.locator(".answer h3")).to_have_text("13 of 43 cases (30 %) deviate from the model.")
    expect(page.get_by_role("img", name="with its deviations")).to_be_visible()
    cells = page.get_by_role("region", name="Deviations by activity").locator("td")
    expect(cells.nth(1)).to_have_text("10 cases23 %, 10 times")
    page.get_by_role("link", name=ODD).click()
    expect(page.locator(".step.skipped")).to_have_count(5)
    expect(page.locator(".step.skipped").first).to_have_text("skipped b")
    assert fits_a_phone(page)
    page.get_by_label("The original file").set_input_files(as_file("orders.csv", ORIGINAL))
    name, content = downloaded(page, "Download the deviating cases")
    assert (name, len(content.splitlines())) == ("orders-deviating-cases.csv", 14)

    page.get_by_text("Compare only some activities").click()
    page.get_by_label(f"Activity {ODD}").uncheck()
    press(page, "Align these")
    expect(page.locator(".answer h3")).to_contain_text("9 of 42 cases")


def test_chosen_activities_reach_the_filter_a_comparison_its_deviations_and_an_explanation(page, server):
    log = server.upload(ORIGINAL, "orders.csv")

    def keep_only_b(title):
        page.get_by_text(title).click()
        press(page, "Uncheck these")
        page.get_by_label("Activity b", exact=True).check()

    visit(page, server, f"/logs/{log['id']}")
    keep_only_b("Choose activities")
    page.get_by_label("The original file").set_input_files(as_file("orders.csv", ORIGINAL))
    assert downloaded(page, "Download the filtered log")[1] == table(["b"] * 30 + [""] * 7 + ["b"] * 3)
    tab(page, "Compare miners")
    keep_only_b("Mine and score only some activities")
    press(page, "Compare")
    expect(page.get_by_role("cell", name="Rank", exact=True)).to_be_visible()
    page.get_by_role("link", name="Show deviations").click()
    expect(page.locator(".answer h3")).to_have_text("All 33 cases fit the model.")
    tab(page, "Explain")
    keep_only_b("Also try it without some activities")
    press(page, "Get the waterfall")
    expect(page.locator("main")).to_contain_text("All but the activity 'b'.")
