from playwright.sync_api import expect

from tests.dashboard.browsing import cells, fits_a_phone, visit
from tests.service.inputs import table


def test_a_comparison_shows_what_no_mining_achieves_and_who_does_not_beat_it(page, server):
    log = server.upload(table(["abcd"] * 9 + ["acbd"] * 5 + ["ad"]))
    server.run("/v1/evaluations", {"log_id": log["id"], "miners": ["freely", "inductive"]})
    visit(page, server, f"/logs/{log['id']}/compare")
    assert [row[0] for row in cells(page, "References")[-3:]] == ["Top variant", "Flower", "Prefix tree"]
    expect(page.locator("main")).to_contain_text("freely: It does not beat the flower")
    assert fits_a_phone(page)


def test_a_join_shows_them_too(page, server):
    request = {"miners": ["freely"], "against": ["inductive"], "sample": 30, "metrics": ["fscore", "size"]}
    study = server.run("/v1/studies/paper/join", request)
    visit(page, server, f"/studies/{study['id']}/differences?miner=freely")
    assert cells(page, "References")[-1][:2] == ["Prefix tree", "1"]
    expect(page.locator("main")).to_contain_text("freely does not beat the flower")
    assert fits_a_phone(page)
    server.http.delete(study["url"])
