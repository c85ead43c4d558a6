import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import (
    MARKUP,
    as_file,
    card,
    cells,
    choose_file,
    drop,
    fits_a_phone,
    number,
    press,
    saved,
    settle,
    tab,
    values,
    visit,
)
from tests.service.inputs import POOLS, TRACES, table, xes

ODD_COLUMNS = f"colour,doing,who\nred,{MARKUP},ann\nblue,pack,ann\nred,ship,bob\n".encode()


def variants(page):
    settle(page)
    lines = page.get_by_role("region", name="Variants").locator("tbody tr").all()
    return sorted(line.locator(".step").all_inner_texts() for line in lines)


def test_a_wrong_time_column_marks_the_time_alone(page, server):
    visit(page, server, "/logs")
    drop(page, {"untimed.csv": ODD_COLUMNS})
    case, activity, time = (page.get_by_label(label, exact=True) for label in ("Case", "Activity", "Time"))
    expect(page.locator("[aria-invalid=true]")).to_have_count(2)
    case.select_option("who")
    activity.select_option("doing")
    for column in ("colour", "doing"):
        time.select_option(column)
        press(page, "Read it again")
        expect(page.locator(".wrong")).to_contain_text(column)
        expect(time).to_have_attribute("aria-invalid", "true")
        expect(page.locator("[aria-invalid=true]")).to_have_count(1)


def test_columns_that_are_not_found_can_be_chosen_and_then_corrected(page, server):
    visit(page, server, "/logs")
    drop(page, {"<x-evil>.csv": ODD_COLUMNS})
    expect(page.get_by_role("heading", name="Which columns does <x-evil>.csv use?")).to_be_visible()
    assert cells(page, "The first rows of the file")[1] == ["red", MARKUP, "ann"]
    assert fits_a_phone(page)

    page.get_by_label("Case", exact=True).select_option("who")
    page.get_by_label("Activity", exact=True).select_option("doing")
    press(page, "Read it again")
    expect(page.get_by_role("heading", name="Was it read right?")).to_be_visible()
    assert variants(page) == [[MARKUP, "pack"], ["ship"]]
    assert fits_a_phone(page)

    page.get_by_text("Correct the columns").click()
    page.get_by_label("Case", exact=True).select_option("colour")
    press(page, "Read it again")
    expect(page.locator("th", has_text="colour")).to_contain_text("Case")
    assert variants(page) == [[MARKUP, "ship"], ["pack"]]
    kept = [log for log in server.items("/v1/logs") if log["name"] == "<x-evil>.csv"]
    assert [log["reading"]["case_column"] for log in kept] == ["colour"]
    assert cells(page, "The first rows of the file")[1] == ["red", MARKUP, "ann"]
    assert "bob" not in page.evaluate("JSON.stringify([sessionStorage, localStorage, history.state])")

    page.reload()
    expect(page.get_by_text("The server keeps no rows of a file")).to_be_visible()
    assert page.locator(".player").all_inner_texts() == ["colour Case", "doing Activity"]

    press(page, "Delete this log")
    press(page, "Delete")
    expect(page.get_by_role("heading", name="Drop a log here")).to_be_visible()
    assert server.http.get(f"/v1/logs/{kept[0]['id']}").status_code == 404


def test_a_case_of_two_columns_can_be_chosen_and_a_guessed_encoding_is_shown(page, server):
    visit(page, server, "/logs")
    rows = "EBELN,EBELP,activity\n1,23,Cliënt\n12,3,b\n1,23,c\n1,24,d\n"
    choose_file(page, "Choose a file", "items.csv", rows.encode("cp1252"))
    page.get_by_label("Case", exact=True).select_option("EBELN")
    page.get_by_label("Second part of its id").select_option("EBELP")
    press(page, "Read it again")
    expect(page.get_by_text("guessed to be cp1252. That gives the name 'Cliënt'")).to_be_visible()
    assert variants(page) == [["Cliënt", "c"], ["b"], ["d"]]
    expect(page.locator("th", has_text="EBELP")).to_contain_text("Case")


def test_after_a_reload_a_correction_asks_for_the_file_again(page, server):
    content = xes(["ab", "ab"]).replace(b"<event>", b'<event><string key="org:resource" value="ann"/>')
    earlier = f"/logs/{server.upload(content, 'desk.xes')['id']}"
    visit(page, server, earlier)
    page.get_by_text("Correct the columns").click()
    page.get_by_label("Activity", exact=True).select_option("org:resource")
    page.get_by_label("The file", exact=True).set_input_files(as_file("desk.xes", content))
    press(page, "Read it again")
    press(page, "Keep it")
    expect(page.locator(".step")).to_have_text(["ann", "ann"])
    assert server.get(f"/v1{earlier}")["name"] == "desk.xes"


def test_a_broken_file_is_refused_with_the_servers_reason(page, server):
    cut = xes(TRACES)[:-30]
    reason = server.http.post("/v1/logs", files={"file": ("cut.xes", cut)}).json()["detail"]
    visit(page, server, "/logs")
    choose_file(page, "Choose a file", "cut.xes", cut)
    expect(card(page, "cut.xes could not be read")).to_contain_text(reason)


def test_a_log_goes_from_its_miners_and_their_models_to_the_waterfall(page, server):
    visit(page, server, "/logs")
    choose_file(page, "Choose a file", "orders.csv", table(TRACES))
    tab(page, "Compare miners")
    page.get_by_role("checkbox", name="ILP", exact=True).uncheck()
    page.get_by_label("A model of your own").set_input_files(as_file("mine.bpmn", POOLS))
    page.get_by_label("Pool", exact=True).fill("Desk")
    assert fits_a_phone(page)
    press(page, "Compare")
    expect(page.get_by_text("Your model has labels that the log lacks (1): “<b>x”")).to_be_visible()

    picture = page.get_by_role("img", name="The process model of")
    expect(picture).to_be_visible()
    assert picture.evaluate("image => image.naturalWidth") > 100
    run = server.items("/v1/evaluations")[0]
    head, *lines = cells(page, "Scores")
    fitness = next(line for line in lines if line[0] == "Fitness")
    assert dict(zip(head[1:], map(number, fitness[1:]), strict=True)) == {
        (result["miner"] or "your model").capitalize(): pytest.approx(result["metrics"]["fitness"], abs=0.001)
        for result in run["results"]
    }
    page.get_by_role("radio", name="Your model").check()
    expect(page.get_by_role("img", name="The process model of Your model")).to_be_visible()
    assert saved(page, "PNML") == server.http.get(f"/v1/models/{run['request']['model_ids'][0]}/file").content
    assert fits_a_phone(page)

    tab(page, "Explain")
    expect(page.get_by_role("heading", name="What to expect of a log like this")).to_be_visible()
    assert fits_a_phone(page)
    press(page, "Get the waterfall")
    expect(page.get_by_role("heading", level=1)).to_have_text("Cleaning orders.csv")
    expect(page.locator(".job")).to_have_count(0)
    settle(page)
    study = server.items("/v1/studies", log_id=run["request"]["log_id"])[0]
    results = server.get(f"{study['url']}/explanation")["results"]
    found = next(r for r in results if (r["miner"], r["metric"]) == ("inductive", "precision"))
    steps = {f"Without {mask.replace('_', ' ')}": value for mask, value in found["contributions"].items()}
    ends = {"The log as it is": found["measured"], "Without all of them": found["masked"]}
    assert values(card(page, "Inductive")) == pytest.approx(steps | ends, abs=0.001)
    expect(card(page, "Inductive").locator(".finding")).to_contain_text(f"({found['best']['value']:.3g}")
    alone = card(page, "Inductive").locator("tbody td:nth-child(2)").all_inner_texts()
    assert list(map(number, alone)) == pytest.approx(list(found["alone"].values()), abs=0.001)
    assert any(abs(step) > 0.01 for step in steps.values())
    expect(page.get_by_role("heading", name="ILP")).to_have_count(0)
    assert fits_a_phone(page)


def test_a_miner_that_fails_is_shown_with_its_cause(page, server):
    log = server.upload(table(["ab", "ba"]))
    server.run("/v1/evaluations", {"log_id": log["id"], "miners": ["raising"], "metrics": ["size"]})
    visit(page, server, f"/logs/{log['id']}/compare")
    assert cells(page, "Scores")[-1] == ["Model size", "Miner failed"]
    expect(page.locator(".notes")).to_contain_text("no model today")


def test_a_table_without_a_header_is_read_whole_and_can_be_given_an_order(page, server):
    visit(page, server, "/logs")
    drop(page, {"bare.csv": b"7,ship,20\n7,pack,10\n"})
    expect(page.get_by_role("alert").filter(has_text="The table has no header")).to_be_visible()
    for label, at in (("Case", 1), ("Activity", 2), ("Order", 3)):
        page.get_by_label(label, exact=True).select_option(f"(column {at})")
    press(page, "Read it again")
    expect(page.locator("th", has_text="(column 3)")).to_contain_text("Order")
    assert variants(page) == [["pack", "ship"]]
