from playwright.sync_api import expect

from tests.dashboard.browsing import card, cells, visit
from tests.service.inputs import SMALL, TRACES, table


def test_a_comparison_marks_its_estimates_and_names_no_single_best(page, server):
    log = server.upload(table(TRACES))
    request = {"log_id": log["id"], "miners": ["inductive", "split"], "metrics": ["guess"]}
    visit(page, server, f"/logs/{log['id']}/compare?run={server.run('/v1/evaluations', request)['id']}")
    expect(page.locator(".notice")).to_contain_text("No single best")
    expect(page.get_by_role("region", name="Scores").locator("tr").last).to_contain_text("≈65.5 to ?")
    assert ["Rank", "1", "1"] in cells(page, "Scores")


def test_a_study_says_beside_its_means_how_many_logs_are_estimated(page, server):
    study = server.run("/v1/studies", SMALL | {"miners": ["inductive", "split"], "metrics": ["guess"]})
    (row,) = server.items(f"{study['url']}/robustness", miner="split")
    gaps = f"of {row['n_logs']} logs: {round(100 * row['n_estimated'] / row['n_logs'])} % estimated"
    visit(page, server, f"/studies/{study['id']}/importance")
    expect(card(page, "Split")).to_contain_text(gaps)
    visit(page, server, f"/studies/{study['id']}/portfolio")
    expect(page.locator(".reasons").first).to_contain_text("No winner among Inductive and Split")
