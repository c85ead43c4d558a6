import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import (
    MARKUP,
    altered,
    as_file,
    card,
    cells,
    fits_a_phone,
    number,
    press,
    saved,
    saved_rows,
    settle,
    shown,
    tab,
    values,
    visit,
)

PAPER = "/v1/studies/paper"
NAMES = {
    "activities_q1": "Rare activity frequency",
    "n_unique_start_activities": "Number of start activities",
    "trace_len_variance": "Trace length variance",
}
VIEWS = {
    "Importance": ("importance", ".mark.tick"),
    "Effects": ("effects", ".plot polyline"),
    "Ranking": ("ranking", ".ranks circle"),
    "Correlations": ("correlations", ".heat"),
    "Interactions": ("interactions", ".mark.bar"),
    "Robustness": ("robustness", ".mark.bar"),
    "Feasibility": ("feasibility", ".columns i"),
    "Portfolio": ("portfolio", ".columns i"),
    "Games": ("shapley", ".game"),
}


def test_the_overview_says_which_features_matter_and_asks_no_other_host(page, server):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    visit(page, server, "/studies/paper")

    rows = server.items(f"{PAPER}/importance", miner="inductive", metric="precision")
    inductive = card(page, "Inductive")
    # This small study has a share above the noise floor, which is not enough for a leader.
    assert rows[0]["mean_abs_shapley"] > rows[0]["noise_floor"]
    expect(inductive).to_contain_text("no feature clearly leads")
    assert inductive.locator(".line .term").all_inner_texts() == [NAMES[row["feature"]] for row in rows]
    assert list(values(inductive).values()) == [round(100 * row["share"]) for row in rows]
    assert cells(page, "The leading features")[1][:2] == ["Fitness", "Same on every log"]

    inductive.get_by_text("Trace length variance", exact=True).hover()
    expect(page.get_by_role("tooltip")).to_contain_text("How much traces differ in length")
    expect(page.locator(".meanings")).to_contain_text("Higher is better")
    assert fits_a_phone(page)
    assert all(url.startswith(server.url) for url in asked)


def test_the_overview_names_a_leader_only_where_the_findings_have_one(page, server):
    def leading(answer):
        for row in answer["items"]:
            row["leads"] = (row["metric"], row["feature"]) == ("precision", "trace_len_variance")

    altered(page, "**/findings?*", leading)
    visit(page, server, "/studies/paper?miner=inductive")
    expect(card(page, "Inductive")).to_contain_text("Precision depends most on trace length variance")
    leaders = dict(cells(page, "The leading features")[1:])
    assert leaders["Precision"].startswith("Trace length variance")
    assert leaders["Model size"] == "No clear leader"


def test_a_trend_is_called_better_or_worse_by_its_metric(page, server):
    def rising(answer):
        answer["items"] = [row | {"rho": 0.9, "trend": "rises"} for row in answer["items"]]

    altered(page, "**/findings?*", rising)
    for metric, verdict in (("precision", "more is better"), ("size", "more is worse")):
        for view in ("overview", "importance"):
            visit(page, server, f"/studies/paper/{view}?metric={metric}&miner=split")
            assert page.locator(".line .badge").all_inner_texts() == [verdict] * 3


def test_a_trend_that_another_feature_reverses_has_no_direction_in_any_view(page, server):
    def reversing(answer):
        for row in answer["items"]:
            row.update(rho=0.9, trend=None, held_equal="reverses", note="It runs the other way.")

    altered(page, "**/correlations?*", reversing)
    altered(page, "**/findings?*", reversing)
    for view in ("overview", "importance"):
        visit(page, server, f"/studies/paper/{view}?miner=split")
        assert page.locator(".line .badge").all_inner_texts() == ["reverses"] * 3
        assert "more is" not in page.locator("main").inner_text()
    page.locator(".line .badge").first.hover()
    expect(page.get_by_role("tooltip")).to_contain_text("It runs the other way.")
    visit(page, server, "/studies/paper/correlations?metric=size&miner=split")
    assert [row[1] for row in cells(page, "Correlations for Model size")[1:]] == ["0.90 †"] * 3
    visit(page, server, "/studies/paper/effects?miner=split")
    expect(page.locator(".card").filter(has_text="runs the other way with the other")).to_have_count(3)


def test_without_a_precomputed_study_the_first_screen_falls_back(page, server):
    def lacking(route):
        route.fulfill(status=404, json={"status": 404, "detail": "None."})

    page.route("**/v1/studies/real-life", lacking)
    visit(page, server, "/")
    expect(page.locator(".lead")).to_contain_text("like those of the SHAining paper")
    expect(page.locator(".switch")).to_have_count(0)

    page.route(f"**{PAPER}", lacking)
    visit(page, server, "/")
    expect(page.get_by_text("This server has no precomputed study")).to_be_visible()
    page.get_by_role("link", name="Add a log").click()
    expect(page.get_by_role("heading", name="Drop a log here")).to_be_visible()


def test_each_view_has_its_own_url_a_chart_and_its_table_to_download(page, server):
    visit(page, server, "/studies/paper?metric=size")
    urls = set()
    for title, (table, drawn) in VIEWS.items():
        tab(page, title)
        urls.add(page.url)
        assert page.locator(drawn).count() > 0, title
        assert fits_a_phone(page), title
        filters = {"metric": "size"} | ({"miner": "inductive"} if table == "shapley" else {})
        assert len(saved_rows(page)) == server.get(f"{PAPER}/{table}", **filters)["total"], title
    assert len(urls) == len(VIEWS)
    tab(page, "Setup")
    assert saved(page, "Archive").startswith(b"PK")
    expect(page.get_by_role("button", name="Delete this study")).to_have_count(0)


def test_filters_are_kept_in_the_url_and_choose_the_numbers(page, server):
    visit(page, server, "/studies/paper/importance")
    page.get_by_role("radio", name="Model size").check()
    page.get_by_label("Miner", exact=True).select_option("split")
    page.get_by_label("Baseline").select_option("zero")
    page.reload()
    settle(page)

    rows = server.items(f"{PAPER}/importance", miner="split", metric="size", baseline="zero")
    sizes, trends = page.locator(".rows").all()
    assert values(sizes) == {NAMES[row["feature"]]: shown(row["mean_abs_shapley"]) for row in rows}
    rhos = server.items(f"{PAPER}/correlations", miner="split", metric="size", baseline="zero")
    assert values(trends) == {NAMES[row["feature"]]: pytest.approx(row["rho"], abs=0.0051) for row in rhos}
    widths = [bar.bounding_box()["width"] for bar in sizes.locator(".bar").all()]
    lengths = [row["mean_abs_shapley"] for row in rows]
    assert [w / widths[0] for w in widths] == pytest.approx([n / lengths[0] for n in lengths], abs=0.01)
    assert b"<svg" in saved(page, "SVG")

    page.go_back()
    expect(page.get_by_label("Baseline")).to_have_value("prior")


def test_each_heat_map_has_its_labels_and_the_servers_correlations(page, server):
    visit(page, server, "/studies/paper/correlations")
    for metric, title in (("precision", "Precision"), ("size", "Model size")):
        head, *lines = cells(page, f"Correlations for {title}")
        rows = server.items(f"{PAPER}/correlations", metric=metric, miner="split")
        assert head[-1].splitlines()[0] == "Split"
        assert {line[0]: number(line[-1]) for line in lines} == {
            NAMES[row["feature"]]: pytest.approx(row["rho"], abs=0.0051) for row in rows
        }


def test_a_game_leads_to_its_logs_and_their_models(page, server):
    visit(page, server, "/studies/paper/games?metric=size&miner=split")
    page.get_by_label("Value 1").select_option("2")
    page.get_by_label("Value 2").select_option("6")
    press(page, "Open this game")
    expect(page.get_by_role("heading", name="One game")).to_be_visible()

    game = "nusa=2;tlv=6"
    steps = values(card(page, "Split"))
    start, end = steps.pop("An average log"), steps.pop("With all of them")
    rows = server.items(f"{PAPER}/shapley", game=game, miner="split", metric="size")
    assert steps == {NAMES[row["feature"]]: shown(row["shapley_value"]) for row in rows}
    assert start + sum(steps.values()) == pytest.approx(end, abs=0.15)
    assert fits_a_phone(page)

    page.get_by_role("link", name="Any log").click()
    expect(page.get_by_text("1 to 15 of 30")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("1 to 15 of 30")).to_have_count(0)
    settle(page)
    logs = server.items(f"{PAPER}/logs", coalition=game)
    assert page.locator("td code").all_inner_texts() == [log["log_id"][:8] for log in logs][:15]
    in_study = cells(page, "Logs")[1][-1]

    press(page, "See models")
    expect(page.get_by_role("img", name="The process model of Split")).to_be_visible()
    head, *lines = cells(page, "Scores")
    (sizes,) = (line for line in lines if line[0] == "Model size")
    assert sizes[head.index("Split")] == in_study


def test_the_names_of_an_imported_table_stay_text_in_every_view(page, server):
    rows = ["1,,0.25", ",5,0.5", "1,5,1.0", "2,,0.3", "2,5,0.7"]
    table = "\n".join([f"miner,aq1,tlv,{MARKUP}", *(f"{MARKUP},{row}" for row in rows)])
    visit(page, server, "/studies")
    page.get_by_role("link", name="Import a study").click()
    page.get_by_label("The file").set_input_files(as_file("<x-evil>.csv", table.encode()))
    press(page, "Import")
    expect(page.get_by_role("heading", level=1)).to_have_text("<x-evil>.csv")
    for title in (*VIEWS, "Setup", "Overview"):
        tab(page, title)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("x-evil, .failed")).to_have_count(0)
        assert fits_a_phone(page), title


def test_a_wrong_address_or_a_lost_server_says_so_and_offers_a_way_on(page, server):
    for fragment, message in (
        ("/nowhere", "no page at this address"),
        ("/studies/0123", server.http.get("/v1/studies/0123").json()["detail"]),
        ("/studies/paper/effects?metric=precison", "Did you mean 'precision'?"),
    ):
        visit(page, server, fragment)
        expect(page.locator(".failed")).to_contain_text(message)

    page.route("**/v1/**", lambda route: route.abort())
    page.get_by_role("link", name="Studies").click()
    expect(page.get_by_role("heading", name="No connection")).to_be_visible()
    page.unroute("**/v1/**")
    press(page, "Try again")
    expect(page.get_by_role("link", name="The paper's study")).to_be_visible()


def test_the_keyboard_reaches_views_filters_and_explanations(page, server):
    def tab_to(wanted):
        for _ in range(40):
            page.keyboard.press("Tab")
            if wanted.and_(page.locator(":focus")).count():
                return
        pytest.fail(f"The keyboard never reached {wanted}.")

    visit(page, server, "/studies/paper")
    tab_to(page.get_by_role("button", name="Skip to the content"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_role("link", name="Importance"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="How much does each feature matter?")).to_be_visible()

    tab_to(page.get_by_role("radio", name="Precision"))
    page.keyboard.press("ArrowRight")
    expect(page.locator(".meanings")).to_contain_text("Model size")
    expect(page.get_by_role("radio", name="Model size")).to_be_focused()

    tab_to(page.locator(".term", has_text="Number of start activities"))
    expect(page.get_by_role("tooltip")).to_contain_text("How many different activities start a trace.")
    page.keyboard.press("Escape")
    expect(page.get_by_role("tooltip")).to_be_hidden()
    tab_to(page.get_by_text("Show the numbers"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="The numbers").locator("tbody tr")).to_have_count(6)
