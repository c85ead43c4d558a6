import json

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import (
    MARKUP,
    altered,
    card,
    cells,
    fits_a_phone,
    number,
    saved,
    settle,
    shown,
    tab,
    values,
    visit,
)
from tests.service.inputs import table

STUDY = "/v1/studies/real-life"
ACTIVITIES, DETOURS = ["under 5", "5 to 7", "8 or more"], ["under 5 %", "5 to 15 %", "15 to 100 %"]


@pytest.fixture(scope="module")
def usual_log(server):
    """One of the study's own, so that it is like them."""
    game = "n_unique_activities=6;detour_share=0.1"
    own = server.items(f"{STUDY}/logs", coalition=game)[0]["log_id"]
    return server.upload(server.http.get(f"/v1/logs/{own}/file").content, "usual.xes")


def explain(page, server, log):
    request = {"kind": "features", "log_id": log["id"], "miners": ["split"], "metrics": ["precision"]}
    study = server.run("/v1/studies", request)
    visit(page, server, f"/studies/{study['id']}")
    return server.get(f"{study['url']}/explanation")


def test_the_first_screen_has_its_evidence_and_the_paper_is_a_click_away(page, server):
    visit(page, server, "/")
    expect(page.locator(".lead")).to_contain_text("behave like real ones")
    expect(page.locator(".errors li")).to_have_text(
        [
            "Held back: off by 0.2 on average1 of 2 logs inside the interval",
            "Others: off by 0.05 on average1 of 1 log inside the interval",
        ]
    )
    plot = page.locator(".square")
    places = "dots => dots.map(({style}) => [style.left, style.top].map(parseFloat))"
    assert plot.locator(".dot:not(.hollow)").evaluate_all(places) == [[50, 40], [20, 50]]
    assert plot.locator(".hollow").evaluate_all(places) == [[90, 15]]
    expect(page.get_by_text("Unlike the study's logs").locator("xpath=ancestor::li")).to_contain_text(MARKUP)
    expect(page.get_by_text("Out of time").locator("xpath=ancestor::li")).to_contain_text("slow")
    link = page.locator("a[href*=validation]").first.get_attribute("href")
    assert len(server.http.get(link).text.splitlines()) == 1 + 5
    assert fits_a_phone(page)

    page.get_by_role("radio", name="Model size").check()
    expect(page.locator(".errors")).to_contain_text("off by 25 %")
    page.get_by_role("link", name="The paper's logs").click()
    expect(page.locator(".lead")).to_contain_text("no noise")
    expect(page.get_by_role("heading", name="What moves model size?")).to_be_visible()
    expect(page.get_by_text("Does it hold for real logs?")).to_have_count(0)


def test_a_bin_reads_as_its_interval(page, server):
    visit(page, server, "/studies/real-life/effects")
    expect(card(page, "Number of activities").locator(".x")).to_have_text(ACTIVITIES)
    expect(card(page, "Detours").locator(".x")).to_have_text(DETOURS)
    page.get_by_text("Show the numbers").click()
    expect(page.get_by_role("region", name="The numbers")).to_contain_text("5 to 7 activities")
    tab(page, "Portfolio")
    expect(page.get_by_role("img", name="At 8 or more activities:")).to_be_visible()
    tab(page, "Setup")
    assert cells(page, "Features")[1][:2] == ["Number of activities", " · ".join(ACTIVITIES)]


def test_a_games_value_within_two_errors_of_zero_is_unclear(page, server):
    def with_errors(answer):
        for row in answer["items"]:
            unclear = row["feature"] == "detour_share"
            row.update(std_error=0.1, shapley_value=-0.19 if unclear else 0.21, unclear=unclear)

    altered(page, "**/shapley?*", with_errors)
    visit(page, server, "/studies/real-life/games?miner=split")
    first = page.locator(".game").first
    expect(first.locator("> span", has_text="Detours")).to_have_text("Detours under 5 %−0.19 ± 0.1 unclear")
    expect(first.locator("> span", has_text="Number of")).to_contain_text("under 5 activities+0.21 ± 0.1")
    expect(first.locator(".badge")).to_have_count(1)
    first.click()
    steps = card(page, "Split").locator(".line")
    expect(steps.filter(has=page.locator(".unclear"))).to_have_text("Detours unclear−0.19 ± 0.1")


def test_a_log_has_its_expectations_beside_what_the_same_miner_measured(page, server, usual_log):
    def precision():
        return page.get_by_role("row").filter(has_text="Precision").locator("td.number")

    miners = [{"name": "inductive", "label": "mine"}, {"name": "split", "params": {"eta": 0.9}}]
    run = server.run("/v1/evaluations", {"log_id": usual_log["id"], "miners": miners})

    def split_often_fails(answer):
        for row in answer["expected"]:
            row["share_measured"] = 0.6 if row["miner"] == "split" else 1
            row["often_unmeasured"] = row["miner"] == "split"

    altered(page, "**/lookup", split_often_fails)
    visit(page, server, f"/logs/{usual_log['id']}/explain")

    rows = server.post(f"{STUDY}/lookup?metric=precision", {"log_id": usual_log["id"]})["expected"]
    for cell, row in zip(precision().all(), rows, strict=True):
        texts = [cell.locator("strong").inner_text(), *cell.locator(".span").inner_text()[1:-1].split(" to ")]
        assert list(map(number, texts)) == [shown(row[key]) for key in ("value", "low", "high")]
    measured = next(result for result in run["results"] if result["miner"] == "mine")["metrics"]["precision"]
    assert number(precision().first.locator(".measured").inner_text().split()[-1]) == shown(measured)
    expect(precision().last.locator(".measured")).to_have_count(0)
    expect(precision().last).to_contain_text("for the 60 % that could be scored")
    expect(precision().first).not_to_contain_text("could be scored")
    assert fits_a_phone(page)


def test_the_bars_of_features_lead_to_the_expectation_and_on_to_the_measured_value(page, server, usual_log):
    found = explain(page, server, usual_log)
    (result,) = found["results"]
    steps = values(card(page, "Split"))
    assert list(steps)[-4:] == ["Other features", "Expected", "The rest", "Measured on this log"]
    ends = [steps.pop(name) for name in ("An average log", "Expected", "The rest", "Measured on this log")]
    assert ends == [shown(result[key]) for key in ("empty", "expected", "rest", "measured")]
    assert ends[0] + sum(steps.values()) == pytest.approx(ends[1], abs=0.003)
    assert json.loads(saved(page, "JSON")) == found
    assert b"the rest" in saved(page, "SVG")
    expect(page.locator(".finding")).to_have_text([result["finding"]] if result["finding"] else [])
    acted = page.get_by_role("region", name="Measured changes").locator("td.number strong").all_inner_texts()
    assert acted and list(map(number, acted)) == [
        shown(check["change"]) for check in result["checks"].values()
    ]
    assert fits_a_phone(page)

    def with_a_large_unclear_bar(answer):
        shares = {"rework_share": 0.3, "n_unique_activities": -0.2, "detour_share": 0.1}
        said = {"holds": False, "caution": "It does not hold here.", "finding": None}
        answer["results"][0].update(contributions=shares, unclear=["rework_share"], checks={}, **said)
        answer.update(warning="It does not hold for Split.", masks=[])

    altered(page, "**/explanation", with_a_large_unclear_bar)
    page.reload()
    settle(page)
    expect(page.locator(".notice.bad")).to_have_text(
        ["It does not hold for Split.", "It does not hold here."]
    )
    expect(page.locator(".finding")).to_have_count(0)
    expect(page.locator(".line:has(.unclear):has(.badge) .term")).to_have_text(["Rework"])


def test_a_log_unlike_the_studys_gets_the_reason_and_no_expectation(page, server):
    log = server.upload(table(["abcdefghijklmnopqrstuvwxyz"] * 3), "long.csv")
    reason = "Number of activities: 26, where the study's logs have"
    visit(page, server, f"/logs/{log['id']}/explain")
    expect(page.locator("main")).to_contain_text(reason)
    expect(page.get_by_role("region", name="Expected metrics")).to_have_count(0)

    explain(page, server, log)
    expect(page.locator("main")).to_contain_text(reason)
    expect(card(page, "Split")).to_contain_text("Measured on this log: 1")
    expect(page.locator(".line")).to_have_count(0)
