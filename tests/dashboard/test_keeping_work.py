"""What the user typed, chose or uploaded is not lost, and a mistake is shown where it was made."""

import io
import re

import pandas as pd
from playwright.sync_api import expect

from tests.dashboard.browsing import altered, as_file, card, cells, choose_file, drop, press, settle, visit
from tests.service.inputs import POOLS, TRACES, table

TWO_DATES = b"""case,activity,Entry date,Entry clock,Booking date,Clock
1,pay,2024-03-01,12:00:00,2024-01-02,09:00:00
1,order,2024-03-05,13:00:00,2024-01-01,10:00:00
1,ship,2024-03-03,14:00:00,2024-01-02,11:00:00
"""
COUNT_ESTIMATES = """() => {
    const send = window.fetch;
    window.estimates = 0;
    window.fetch = (url, ...more) => ((window.estimates += `${url}`.includes("dry_run")), send(url, ...more));
}"""


def away_and_back(page):
    page.get_by_role("link", name="Studies", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Studies")
    page.go_back()


def test_the_form_keeps_its_input_marks_mistakes_and_starts_one_study(page, server):
    visit(page, server, "/studies/new?preset=quick")
    row = page.get_by_role("group", name="A feature").first
    page.get_by_label("Name").fill("Only once")
    page.keyboard.press("Enter")
    row.get_by_label("Given as").select_option("list")
    values = row.get_by_role("textbox", name="Values")
    values.fill("2,5; 10,75")
    expect(row).to_contain_text("Values: 2.5, 10.75")
    row.get_by_label("Feature", exact=True).select_option("trace_len_mean")
    row.get_by_label("Given as").select_option("range")
    row.get_by_label("To", exact=True).fill("")
    expect(row.locator(".wrong")).to_have_text("Type a number.")
    expect(row.get_by_label("To", exact=True)).to_have_attribute("aria-invalid", "true")
    expect(page.locator("aside")).to_contain_text("Mean trace length, To: Type a number.")
    row.get_by_label("Given as").select_option("list")
    expect(values).to_have_value("2,5; 10,75")

    page.get_by_role("radio", name="Factors").check()
    expect(page.get_by_role("group", name="A factor").first).to_be_visible()
    page.go_back()
    page.reload()
    expect(values).to_have_value("2.5, 10.75")
    expect(page.get_by_label("Name")).to_have_value("Only once")

    page.get_by_text("More settings").click()
    seed = page.get_by_label("Seed", exact=True)
    seed.fill("-1")
    page.get_by_text("More settings").click()
    press(page, "Start the study")
    expect(seed).to_be_focused()
    expect(seed).to_be_in_viewport()
    seed.fill("1")

    # Start is pressed while an estimate is under way, which must not replace the failure.
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3600)
    seed.fill("2")
    keys = []
    page.route("**/v1/studies?name=*", lambda route: (keys.append(route.request.headers), route.abort()))
    for _ in range(2):
        with page.expect_event("requestfailed"):
            press(page, "Start the study")
        expect(page.locator("[type=submit]")).to_have_attribute("aria-busy", "false")
    page.evaluate(COUNT_ESTIMATES)
    page.clock.run_for(5000)
    assert page.evaluate("estimates") == 0
    page.clock.resume()
    assert "The server does not answer" in page.locator("aside").inner_text()
    first, second = (headers["idempotency-key"] for headers in keys)
    assert first == second
    assert "Only once" not in [study["name"] for study in server.items("/v1/studies")]


def test_several_files_are_all_read_and_no_doubtful_column_is_preselected(page, server):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        pd.DataFrame({"case": [1, 1], "activity": ["a", "b"]}).to_excel(writer, sheet_name="May", index=False)
        pd.DataFrame({"trace": [1], "task": ["june"]}).to_excel(writer, sheet_name="June", index=False)
    visit(page, server, "/logs")
    drop(page, {"plain.csv": table(["xy"]), "dates.csv": TWO_DATES})
    expect(page.locator(".added")).to_have_text(re.compile("plain.csv was added"))
    time = page.get_by_label("Time", exact=True)
    expect(time).to_have_value("")
    expect(time).to_have_attribute("aria-invalid", "true")
    expect(page.locator("main")).not_to_contain_text("time_column")
    time.select_option("Booking date+Clock")
    away_and_back(page)
    press(page, "Read it again")
    expect(page.locator(".step")).to_have_text(["order", "pay", "ship"])

    page.get_by_role("link", name="Your logs").click()
    choose_file(page, "Choose a file", "months.xlsx", book.getvalue())
    sheet = page.get_by_label("Worksheet", exact=True)
    expect(sheet).to_have_value("")
    sheet.select_option("May")
    press(page, "Read it again")
    page.get_by_text("Correct the columns").click()
    sheet.select_option("June")
    away_and_back(page)
    expect(sheet).to_have_value("June")
    press(page, "Read it again")
    press(page, "Keep it")
    expect(page.locator(".step")).to_have_text(["june"])
    kept = [log["reading"]["sheet"] for log in server.items("/v1/logs") if log["name"] == "months.xlsx"]
    assert sorted(kept) == ["June", "May"]


def test_a_refusal_that_asks_for_another_column_has_a_menu_for_it(page, server):
    visit(page, server, "/logs")
    content = b"Case ID,order,activity\n4.50001E+11,x,a\n4.50001E+11,y,b\n"
    choose_file(page, "Choose a file", "rounded.csv", content)
    expect(page.locator(".notice.bad")).to_contain_text("set “Case” to another column")
    page.get_by_label("Case", exact=True).select_option("order")
    press(page, "Read it again")
    expect(page.locator(".above")).to_contain_text("2\xa0cases")


def test_a_chosen_file_outlasts_back_and_a_reload_says_that_it_is_lost(page, server):
    log = server.upload(table(TRACES))
    for address, label in (("/studies/import", "The file"), (f"/logs/{log['id']}/compare", "A model of")):
        visit(page, server, address)
        chooser = page.get_by_label(label)
        chooser.set_input_files(as_file("mine.xml", b"<x/>"))
        away_and_back(page)
        expect(chooser).to_have_value(re.compile("mine.xml$"))
        page.reload()
        expect(page.locator(".notice")).to_have_text("A reload loses chosen files. Choose mine.xml again.")
        chooser.set_input_files(as_file("mine.xml", b"<x/>"))
        expect(page.locator(".notice")).to_have_count(0)
    press(page, "Compare")
    expect(page.locator(".wrong")).to_have_text(re.compile("^mine.xml: "))


def test_an_import_asks_which_columns_are_features(page, server):
    visit(page, server, "/studies/import")
    content = b"miner,depth,width,size\nmine,1,,4\nmine,,2,6\nmine,1,2,12\n"
    page.get_by_label("The file").set_input_files(as_file("own.csv", content))
    press(page, "Import")
    expect(page.locator(".notice.bad")).to_contain_text("“Feature columns”")
    for name in ("depth", "width"):
        page.get_by_role("checkbox", name=name).check()
    press(page, "Import")
    expect(page.locator(".glossary dt")).to_have_text(["depth", "width"])


def test_a_comparison_shows_what_has_finished_with_its_settings(page, server):
    log = server.upload(table(TRACES), "waiting.csv")
    model = server.upload(POOLS, "spare.bpmn", "/v1/models", pool="Desk")
    miners = ["hanging", {"name": "inductive-infrequent", "params": {"noise": 0.35}}]
    run = server.post("/v1/evaluations", {"log_id": log["id"], "miners": miners, "metrics": ["size"]})
    try:
        visit(page, server, f"/logs/{log['id']}/compare")
        expect(page.get_by_text("Still to come: hanging")).to_be_visible()
        assert server.get(run["url"])["progress"]["seconds_left"] is None
        press(page, "Cancel")
        expect(page.get_by_text("Not finished: hanging")).to_be_visible()
    finally:
        server.http.post(f"{run['url']}/cancel")
    (done,) = server.get(run["url"])["finished"]
    assert cells(page, "Scores")[1:] == [
        ["Settings", "noise = 0.35"],
        ["Model size", f"{done['metrics']['size']:g}"],
    ]
    picture = page.get_by_role("img", name="The process model of")
    width = picture.bounding_box()["width"]
    press(page, "Zoom in")
    assert picture.bounding_box()["width"] > 1.5 * width
    press(page, "Fit")
    assert picture.bounding_box()["width"] == width

    page.get_by_role("link", name="Choose other miners").click()
    press(page, "Delete spare.bpmn")
    press(page, "Delete")
    expect(page.get_by_text("spare.bpmn")).to_have_count(0)
    assert server.http.get(f"/v1/models/{model['id']}").status_code == 404


def test_a_model_that_is_too_large_to_draw_is_offered_as_a_file(page, server):
    log = server.upload(table([[f"step {n}" for n in range(800)]]))
    request = {"log_id": log["id"], "miners": ["freely"], "metrics": ["steps"]}
    (result,) = server.run("/v1/evaluations", request)["results"]
    visit(page, server, f"/logs/{log['id']}/compare?notation=petri")
    expect(page.locator(".state h3")).to_have_text("This model is too large to draw")
    expect(page.get_by_role("link", name="Download SVG")).to_have_count(0)
    expect(page.locator(".state").get_by_role("link", name="Download PNML")).to_have_attribute(
        "href", f"v1/models/{result['model_id']}/file?format=pnml"
    )


def test_filters_and_the_scroll_position_last_and_name_the_downloads(page, server):
    chosen = "metric=size&miner=split&feature=trace_len_variance"
    visit(page, server, f"/studies/paper/effects?{chosen}")
    with page.expect_download() as started:
        page.get_by_role("link", name="Download CSV").click()
    assert started.value.suggested_filename == "paper-effects-size-split-Trace-length-variance.csv"
    expect(page.get_by_role("link", name="Download Report")).to_have_attribute(
        "href", f"v1/studies/paper/report?{chosen}"
    )
    page.locator("#tab-portfolio").click()
    expect(page.locator(".reasons .caption").first).to_contain_text(re.compile(r"at .*, with \d"))
    page.locator("#tab-games").click()
    last = page.locator("a.game").last
    last.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    assert top > 100
    last.click()
    expect(page.get_by_role("heading", name="One game")).to_be_visible()
    assert all(part in page.url for part in chosen.split("&"))
    page.go_back()
    expect(last).to_be_visible()
    assert page.evaluate("scrollY") == top
    page.reload()
    expect(last).to_be_in_viewport()
    assert page.evaluate("scrollY") == top

    altered(page, "**/shapley?*game=*", lambda answer: answer["items"].clear())
    last.click()
    expect(card(page, "Split")).to_contain_text("This game is not complete for this miner")

    page.set_viewport_size({"width": 360, "height": 640})
    visit(page, server, "/studies/paper/robustness?metric=fitness")
    expect(page.locator(".line", has_text="Inductive")).to_contain_text("the same on every log")
    expect(page.locator(".line").first).to_be_in_viewport()
    page.get_by_text("Show the numbers").click()
    head, constant, _ = cells(page, "The numbers")
    row = dict(zip(head, constant, strict=True))
    assert (row["Mean scaled Shapley value"], row["Baseline"]) == ("–", "An average log")
    press(page, "Filters: Fitness · All miners")
    page.get_by_label("Miner", exact=True).select_option("split")
    settle(page)
    expect(page.get_by_label("Miner", exact=True)).to_be_visible()


def test_a_state_that_cannot_be_asked_for_is_not_shown_as_current(page, server):
    altered(page, "**/v1/studies?*", lambda answer: answer["items"][0].update(status="queued"))
    visit(page, server, "/studies")
    page.route("**/v1/studies?*", lambda route: route.abort())
    expect(page.locator(".badge").first).to_have_text("Not known")
    expect(page.get_by_text("The server does not answer")).to_be_visible()
