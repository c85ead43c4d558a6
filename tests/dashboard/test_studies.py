import json
import re
from pathlib import Path

from playwright.sync_api import expect

from shaining.studies.presets import PRESETS
from tests.dashboard.browsing import MARKUP, altered, fits_a_phone, press, settle, tab, visit


def coalitions(page):
    return page.locator("aside dd").first


def test_the_form_shows_the_size_of_what_is_typed_and_names_its_mistakes(page, server):
    visit(page, server, "/studies/new")
    expect(coalitions(page)).to_have_text("63")
    expect(page.locator(".estimate")).to_contain_text(re.compile(r"About \d+\s(second|minute)"))
    assert fits_a_phone(page)

    page.get_by_label("Steps").first.fill("5")
    expect(coalitions(page)).to_have_text(str(6 * 4 * 4 - 1))
    expect(page.get_by_text("Values: 5, 15, 25, 35, 45")).to_be_visible()
    with page.expect_download() as started:
        press(page, "Save the spec")
    spec = json.loads(Path(started.value.path()).read_text())
    assert server.post("/v1/studies?dry_run=true", spec)["coalitions"] == 95

    listed = page.get_by_role("textbox", name="Values").last
    listed.fill("1, 1")
    expect(page.locator("aside")).to_contain_text("is repeated")
    listed.fill("1, 90")
    expect(page.locator("aside")).to_contain_text("No log can meet number of start activities = 90")
    page.get_by_label("Feature", exact=True).last.select_option("activities_q1")
    expect(page.locator("aside")).to_contain_text("Rare activity frequency is chosen twice")
    page.get_by_label("Feature", exact=True).last.select_option("two_way_edge_share")
    (share,) = server.items("/v1/features", feature="two_way_edge_share")
    row, usual = page.get_by_role("group", name="A feature").last, share["usual"]["native"]
    low, high = (f"{100 * usual[end]:.5g}" for end in ("low", "high"))
    expect(row).to_contain_text(f"{share['description']} Usually {low} to {high} %")
    expect(row).to_contain_text(re.compile(rf"Values: {low}\s%, [\d.]+\s%, {high}\s%"))
    expect(page.get_by_role("checkbox", name="Generalization")).not_to_be_checked()
    page.get_by_role("button", name="Remove this feature").last.click()
    expect(coalitions(page)).to_have_text(str(6 * 4 - 1))

    page.get_by_role("radio", name="Paper").check()
    expect(coalitions(page)).to_have_text("58,880")


def test_the_form_takes_bins_and_edges_and_the_sizes_of_the_chosen_generator(page, server):
    def spec():
        with page.expect_download() as started:
            press(page, "Save the spec")
        return json.loads(Path(started.value.path()).read_text())

    def with_one_usual_range(answer):
        for feature in answer["items"]:
            feature["usual"] = {"native": {"low": 0, "high": 0.2}}
            if feature["name"] == "rework_share":
                feature["usual"]["realistic"] = {"low": 0.1, "high": 0.5}

    visit(page, server, "/studies/new?from=real-life")
    row = page.get_by_role("group", name="A feature").first
    expect(row).to_contain_text("Bins: under 5 · 5 to 7 · 8 or more")
    edges = server.get("/v1/studies/real-life")["spec"]["edges"]
    assert spec()["features"] == {name: {"edges": own} for name, own in edges.items()}
    assert fits_a_phone(page)

    row.get_by_role("textbox", name="Edges").fill("3, 4, 10")
    expect(row).to_contain_text("Bins: 3 · 4 to 10")
    row.get_by_label("Given as").select_option("bins")
    row.get_by_label("Number of bins").fill("2")
    expect(row).to_contain_text(re.compile(r"Bins: under (\d+) · \1 or more"))
    expect(coalitions(page)).to_have_text(str(3 * 4 - 1))

    # From here on, only the form matters, and a trial sample would take seconds.
    page.route("**/v1/studies?dry_run=true", lambda route: route.abort())
    altered(page, "**/v1/features?*", with_one_usual_range)
    visit(page, server, "/studies/new?from=paper")
    page.get_by_label("Generator", exact=True).select_option("realistic")
    page.get_by_text("More settings").click()
    page.get_by_label("Most activities").fill("40")
    for at, name in enumerate(("rework_share", "detour_share")):
        page.get_by_label("Feature", exact=True).nth(at).select_option(name)
    asked = spec()
    assert asked["generator"] == {"name": "realistic", "activities": [3, 40]}
    assert asked["features"]["rework_share"] == {"min": 0.1, "max": 0.5, "steps": 3}
    assert asked["features"]["detour_share"] == {"bins": 3}

    page.get_by_role("radio", name="Real-life").check()
    expect(page.get_by_role("group", name="A feature")).to_have_count(8)
    asked, preset = spec(), PRESETS["real-life"]
    assert asked["preset"] == "real-life"
    assert all(asked[key] == preset[key] for key in ("features", "generator", "metrics", "base_sample"))


def test_a_study_is_built_watched_cancelled_resumed_and_deleted(page, server, gate):
    gate.close(after=5)
    visit(page, server, "/studies/new?from=paper")
    page.get_by_label("Name").fill(MARKUP)
    for name in ("Inductive", "Split", "Fitness", "Precision"):
        page.get_by_role("checkbox", name=name, exact=True).uncheck()
    page.get_by_role("checkbox", name="Dawdling").check()
    press(page, "Start the study")

    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    url = "/v1" + page.url.partition("#")[2]
    expect(page.locator(".job")).to_contain_text(re.compile(r"Mining and measuring[1-9]\d* of \d+"))
    assert fits_a_phone(page)
    press(page, "Cancel")
    expect(page.get_by_role("heading", name="This job was cancelled")).to_be_visible()
    study = server.get(url)
    assert study["status"] == "cancelled"
    assert 0 < study["progress"]["done"] < study["progress"]["total"]
    assert ([miner["name"] for miner in study["spec"]["miners"]], study["spec"]["metrics"]) == (
        ["dawdling"],
        ["size"],
    )
    assert study["spec"]["features"] == server.get("/v1/studies/paper")["spec"]["features"]

    page.get_by_role("link", name="Studies").click()
    expect(page.get_by_role("row").filter(has_text=MARKUP).filter(has_text="Dawdling")).to_contain_text(
        "Cancelled"
    )
    assert fits_a_phone(page)
    page.go_back()
    gate.open()
    press(page, "Resume")
    expect(page.locator(".job")).to_have_count(0)
    settle(page)
    assert server.get(url)["status"] == "succeeded"
    expect(page.locator(".finding")).to_be_visible()

    tab(page, "Setup")
    press(page, "Delete this study")
    press(page, "Keep it")
    assert server.http.get(url).status_code == 200
    press(page, "Delete this study")
    press(page, "Delete")
    expect(page.get_by_role("heading", level=1)).to_have_text("Studies")
    assert server.http.get(url).status_code == 404


def test_a_study_without_a_complete_game_says_why(page, server):
    spec = {"features": {"nusa": [90]}, "miners": ["freely"], "metrics": ["size"], "base_sample": 2}
    study = server.run("/v1/studies", spec | {"max_draws": 10, "search_draws": 0})
    visit(page, server, f"/studies/{study['id']}")
    expect(page.locator(".state")).to_contain_text("No game is complete")
    page.get_by_role("link", name="See what was scored").click()
    expect(page.locator(".legend")).to_contain_text("No log found")
    expect(page.locator(".hole")).to_have_count(1)
